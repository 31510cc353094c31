"""The usual ways to make a picture smaller."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from PIL import Image

cv2.setNumThreads(1)

Size = tuple[int, int]
Filter = Callable[[Image.Image, Size], Image.Image]


def _pillow(resample: Image.Resampling, image: Image.Image, size: Size) -> Image.Image:
    return image.resize(size, resample)


def _opencv(interpolation: int, image: Image.Image, size: Size) -> Image.Image:
    return Image.fromarray(cv2.resize(np.asarray(image), size, interpolation=interpolation))


def _halved_first(image: Image.Image, size: Size) -> Image.Image:
    """As Android does it, which decodes a JPEG at a half, a quarter or an eighth."""
    factor = 1 << (max(1, image.width // size[0]).bit_length() - 1)
    return _opencv(cv2.INTER_LINEAR, image.reduce(factor), size)


nearest: Filter = partial(_pillow, Image.Resampling.NEAREST)

# The first is the one that is nearest to all.
_COMMONEST = Image.Resampling.BICUBIC, Image.Resampling.LANCZOS, Image.Resampling.BILINEAR
COMMON_FILTERS: tuple[Filter, ...] = tuple(partial(_pillow, one) for one in _COMMONEST)

FILTERS: tuple[Filter, ...] = (
    *COMMON_FILTERS,
    *(partial(_pillow, one) for one in Image.Resampling if one not in _COMMONEST),
    partial(_opencv, cv2.INTER_AREA),
    # These do not smooth first, and so leave jagged edges of their own.
    partial(_opencv, cv2.INTER_LINEAR),
    partial(_opencv, cv2.INTER_CUBIC),
    partial(_opencv, cv2.INTER_NEAREST),
    _halved_first,
)
