"""A picture's local features: OpenCV's SIFT, spread over the picture and cut down to 128 bits."""

import math

import cv2
import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from axdup.media.pictures.decode import decode
from axdup.model.local_features import Features

cv2.setNumThreads(1)

_LEAST_SIDE = 320  # so that a JPEG of 12 megapixels is decoded at an eighth
_MOST_PIXELS = 110_000  # SIFT doubles each side, and its time goes by the pixels
_MOST_FEATURES = 600
_CELLS = 6  # a side
_LEAST_CONTRAST = 0.012  # a third of the usual, since a crop may show only haze or skin
_BLUR = 1.3  # less than the usual 1.6, which finds smaller spots and describes them sooner
_QUALITY = 85

# The mean descriptor of photos, in thousandths, for 4 x 4 cells of 8 directions each.
_MEAN = (
    np.array(
        [
            [72, 62, 53, 56, 61, 48, 42, 52, 115, 82, 56, 55, 59, 50, 50, 77],
            [115, 73, 48, 50, 60, 57, 61, 88, 72, 51, 41, 48, 64, 60, 58, 66],
            [88, 67, 57, 66, 75, 58, 47, 58, 155, 94, 61, 66, 74, 60, 55, 93],
            [154, 90, 53, 60, 77, 69, 65, 100, 87, 58, 47, 61, 80, 70, 60, 69],
            [88, 58, 46, 58, 75, 66, 58, 67, 155, 93, 54, 60, 74, 66, 61, 95],
            [153, 99, 65, 70, 77, 60, 53, 90, 87, 70, 61, 70, 81, 61, 47, 58],
            [72, 52, 41, 48, 62, 57, 54, 63, 115, 77, 50, 50, 60, 55, 57, 83],
            [114, 88, 61, 57, 61, 50, 49, 73, 71, 66, 58, 60, 64, 48, 41, 51],
        ]
    ).ravel()
    / 1000
)
# A rotation that mixes all 128 numbers into each bit: Hadamard's matrix, with fixed random signs.
_SIGNS = np.unpackbits(np.frombuffer(blake3(b"signs").digest(16), np.uint8))
_MIX = (-1.0) ** (np.bitwise_count(np.arange(128)[:, None] & np.arange(128)) + _SIGNS[:, None])


def find_features(data: bytes, name: str) -> Features:
    grey = np.asarray(decode(data, name, _LEAST_SIDE).image.convert("L"))
    if (scale := math.sqrt(_MOST_PIXELS / grey.size)) < 1:
        size = [math.ceil(side * scale) for side in grey.shape[::-1]]
        grey = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA))
    _, jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])
    sift = cv2.SIFT.create(
        contrastThreshold=_LEAST_CONTRAST, sigma=_BLUR, enable_precise_upscale=True
    )
    if not (found := sift.detect(grey)):
        return Features(b"", b"", jpeg.tobytes())
    rows = np.array([(*spot.pt, spot.size, spot.angle, spot.response) for spot in found])
    chosen = _most_useful(rows, grey.shape)
    _, descriptors = sift.compute(grey, [found[number] for number in chosen])
    spots = rows[chosen, :4].astype("<f2")
    return Features(_codes(np.asarray(descriptors, np.float32)), spots.tobytes(), jpeg.tobytes())


def _most_useful(rows: NDArray[np.float64], shape: tuple[int, ...]) -> NDArray[np.intp]:
    """From each cell in turn, so that any crop has some. Large ones outlast shrinking."""
    (height, width), (x, y, size, _, contrast) = shape, rows.T
    cells = (y * _CELLS // height) * _CELLS + x * _CELLS // width
    order = np.lexsort((-size * np.sqrt(contrast), cells))
    turns = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return order[np.argsort(turns, kind="stable")[:_MOST_FEATURES]]


def _codes(descriptors: NDArray[np.float32]) -> bytes:
    # With square roots, one strong edge does not outweigh all else.
    roots = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-9))
    return np.packbits((roots - _MEAN) @ _MIX > 0, axis=1).tobytes()
