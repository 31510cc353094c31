"""JPEGs as cameras write them, with a thumbnail in their EXIF data."""

import io
import struct

from PIL import Image, ImageOps

_SHORT, _LONG, _TEXT = 3, 4, 2


def jpeg(image: Image.Image, quality: int = 90) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def thumbnail_of(image: Image.Image) -> bytes:
    """160 x 120 pixels, with black bars if the picture has another shape."""
    return jpeg(ImageOps.pad(image, (160, 120), color="black"), 75)


def with_exif(
    data: bytes,
    size: tuple[int, int],
    thumbnail: bytes = b"",
    orientation: int = 1,
    software: str = "Firmware 1.0",
) -> bytes:
    """The same picture, whatever the size and the thumbnail say."""
    text = software.encode() + b"\0"
    first, camera, embedded, values = 8, 62, 92, 122  # where each part starts
    tiff = b"II*\0" + struct.pack("<I", first)
    tiff += _directory(
        (272, _TEXT, 2, ord("X")),
        (274, _SHORT, 1, orientation),
        (305, _TEXT, len(text), values),
        (34665, _LONG, 1, camera),
        following=embedded if thumbnail else 0,
    )
    tiff += _directory((40962, _LONG, 1, size[0]), (40963, _LONG, 1, size[1]))
    tiff += _directory((513, _LONG, 1, values + len(text)), (514, _LONG, 1, len(thumbnail)))
    segment = b"Exif\0\0" + tiff + text + thumbnail
    return data[:2] + b"\xff\xe1" + struct.pack(">H", len(segment) + 2) + segment + data[2:]


def _directory(*entries: tuple[int, int, int, int], following: int = 0) -> bytes:
    packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return struct.pack("<H", len(entries)) + packed + struct.pack("<I", following)


def shot(image: Image.Image, shown: Image.Image | None = None, orientation: int = 1) -> bytes:
    """`shown` is what its thumbnail shows, if not the picture."""
    return with_exif(jpeg(image), image.size, thumbnail_of(shown or image), orientation)
