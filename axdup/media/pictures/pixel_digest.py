"""A digest of a picture's decoded pixels: every frame, at full depth."""

import io
from collections.abc import Iterator

import numpy as np
from blake3 import blake3
from PIL import ExifTags, ImageSequence

from axdup.media.pictures import jxl
from axdup.media.pictures.decode import (
    bit_depth,
    check_size,
    exif_of,
    frame_count,
    open_image,
    upright,
)


def pixel_digest(data: bytes, _name: str = "") -> str:
    """Empty where the full depth cannot be read, since then nothing is proved."""
    hasher, frames = blake3(), 0
    for about, pixels in _frames(data):
        hasher.update(repr(about).encode() + pixels)
        frames += 1
    return hasher.hexdigest() if frames else ""


def _frames(data: bytes) -> Iterator[tuple[object, bytes]]:
    image = open_image(data)
    # Pillow cuts these two to 8 bits, and shows a layer of a PSD as a frame.
    bits = 16 if image.format in ("JPEG2000", "PSD") else bit_depth(image, data)
    if image.format == "JXL" and (bits > 8 or frame_count(image) > 1):
        yield from ((pixels.shape, pixels.tobytes()) for pixels in jxl.frames(data))
    elif bits <= 8 or image.mode[0] in "IF":
        for frame in ImageSequence.Iterator(image):
            check_size(*frame.size)
            shown = upright(frame)
            if frame.mode[0] in "IF":
                yield shown.size, np.asarray(shown, np.float64).tobytes()
            else:
                mode = frame.mode if frame.mode in ("CMYK", "LAB") else "RGBA"
                yield (shown.size, mode), shown.convert(mode).tobytes()
    elif image.format == "HEIF":  # Pillow would cut this and the next to 8 bits
        import pillow_heif

        for part in pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False):
            yield (part.size, part.mode), np.asarray(part).tobytes()
    elif image.format in ("PNG", "TIFF"):
        import cv2

        _, arrays = cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        turn = exif_of(image).get(ExifTags.Base.Orientation, 1)
        yield from (((array.shape, turn), array.tobytes()) for array in arrays)
