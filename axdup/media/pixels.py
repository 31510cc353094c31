"""A digest of a picture's decoded pixels: every frame, at full depth."""

import io
from collections.abc import Iterator

import numpy as np
from blake3 import blake3
from PIL import ExifTags, Image, ImageOps, ImageSequence
from PIL.TiffImagePlugin import TiffImageFile

from axdup.media.decode import check_size, open_image


def pixel_digest(data: bytes) -> str:
    """Empty where the full depth cannot be read, since then nothing is proved."""
    hasher, frames = blake3(), 0
    for about, pixels in _frames(data):
        hasher.update(repr(about).encode() + pixels)
        frames += 1
    return hasher.hexdigest() if frames else ""


def _frames(data: bytes) -> Iterator[tuple[object, bytes]]:
    image = open_image(data)
    if _bits(image, data) <= 8 or image.mode[0] in "IF":
        for frame in ImageSequence.Iterator(image):
            check_size(*frame.size)
            upright = ImageOps.exif_transpose(frame)
            if frame.mode[0] in "IF":
                yield upright.size, np.asarray(upright, np.float64).tobytes()
            else:
                mode = frame.mode if frame.mode in ("CMYK", "LAB") else "RGBA"
                yield (upright.size, mode), upright.convert(mode).tobytes()
    elif image.format == "HEIF":  # Pillow would cut this and the next to 8 bits
        import pillow_heif

        for part in pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False):
            yield (part.size, part.mode), np.asarray(part).tobytes()
    elif image.format in ("PNG", "TIFF"):
        import cv2

        _, arrays = cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        turn = image.getexif().get(ExifTags.Base.Orientation, 1)
        yield from (((array.shape, turn), array.tobytes()) for array in arrays)


def _bits(image: Image.Image, data: bytes) -> int:
    if image.format == "PNG":
        return data[24]
    if isinstance(image, TiffImageFile):
        return int(max(image.tag_v2.get(ExifTags.Base.BitsPerSample, (1,))))
    if image.format == "AVIF":  # the high_bitdepth flag of the codec's configuration
        return 10 if data[data.find(b"av1C") + 6] & 0x40 else 8
    return 16 if image.format in ("JPEG2000", "PSD") else int(image.info.get("bit_depth", 8))
