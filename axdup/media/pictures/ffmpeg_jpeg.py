"""How FFmpeg makes a JPEG, which is unlike other programs.

It scales each channel as it is stored, without going through RGB, and it has a rounding of its own.
"""

import numpy as np

from axdup.media.pictures.descriptors import Floats
from axdup.media.pictures.jpeg_blocks import Plane

_FIRST_STEPS = np.array([16, 19, 22, 26, 27, 29, 34])  # MPEG's, which it multiplies by its quality


def is_ffmpegs(steps: Floats) -> bool:
    expected = np.minimum(_FIRST_STEPS * steps[1] // _FIRST_STEPS[0], 255)
    return bool(steps[0] == 8 and np.array_equal(steps[1:8], expected))


def biased(waves: Floats, steps: Floats) -> Floats:
    """It takes an eighth of a step off each wave but the first, and then rounds to the nearest."""
    bias = np.append(0, steps[1:] / 8)
    return np.asarray(waves - waves.clip(-bias, bias), np.float32)


def scaled(plane: Plane, shape: tuple[int, ...]) -> Plane:
    """With its bicubic filter, which is a little sharper than Pillow's."""
    for side in shape:
        ratio = max(1, len(plane) / side)
        centres = (np.arange(side) + 0.5) * len(plane) / side - 0.5
        reach = int(2 * ratio) + 1
        taps = np.floor(centres).astype(int) + np.arange(1 - reach, 1 + reach)[:, None]
        far = np.minimum(np.abs(taps - centres) / ratio, 2).astype(np.float32)
        weights = np.where(
            far < 1, (1.4 * far - 2.4) * far**2 + 1, 0.6 * (1 - far) * (far - 2) ** 2
        )
        weights /= weights.sum(axis=0)
        total = np.zeros((side, plane.shape[1]), np.float32)
        for rows, shares in zip(taps.clip(0, len(plane) - 1), weights, strict=True):
            total += plane[rows] * shares[:, None]
        plane = np.ascontiguousarray(total.T)
    return plane.clip(0, 255)
