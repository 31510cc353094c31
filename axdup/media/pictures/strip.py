"""Cut the rows out of a picture in which its history of resizing and compression is read."""

import numpy as np
from PIL import ExifTags, Image

from axdup.media.pictures.decode import Decoded, decode, open_image
from axdup.media.turns import swaps_sides, turned
from axdup.model.pictures import Strip

_ROWS = 512
WHOLE = 2**31  # pixels a side, so that nothing is reduced
_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations


def strip(data: bytes, name: str, turn: int = 0) -> Strip:
    """`turn` makes it stand as the picture that it will be compared with."""
    picture = decode(data, name, WHOLE)
    if turn:
        grey = turned(np.asarray(picture.image.convert("L")), turn)
        picture = picture._replace(image=Image.fromarray(grey))
    found = strip_of(picture, data)
    if swaps_sides(turn) and found.steps:
        return found._replace(steps=tuple(np.reshape(found.steps, (8, 8)).T.ravel().tolist()))
    return found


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
