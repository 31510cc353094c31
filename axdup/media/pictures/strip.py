"""Cut the rows out of a picture in which its history of resizing and compression is read."""

import numpy as np
from PIL import ExifTags

from axdup.media.pictures.decode import Decoded, decode, open_image
from axdup.model.pictures import Strip

_ROWS = 512
WHOLE = 2**31  # pixels a side, so that nothing is reduced
_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations


def strip(data: bytes, name: str) -> Strip:
    return strip_of(decode(data, name, WHOLE), data)


def strip_of(picture: Decoded, data: bytes) -> Strip:
    width, height = picture.image.size
    top = max(0, height - _ROWS) // 16 * 8
    rows = picture.image.crop((0, top, width, min(height, top + _ROWS))).convert("L")
    steps = _steps(data) if picture.format == "JPEG" else ()
    return Strip(rows.tobytes(), width, height, top, steps)


def _steps(data: bytes) -> tuple[int, ...]:
    image = open_image(data)
    tables = getattr(image, "quantization", {})
    if 0 not in tables:
        return ()
    steps = np.maximum(np.reshape(tables[0], (8, 8)), 1)
    if image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS:
        steps = steps.T
    return tuple(steps.ravel().tolist())
