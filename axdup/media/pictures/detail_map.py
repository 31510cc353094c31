"""How much detail each part of a picture has, for telling which frame of a burst is sharp."""

import numpy as np
from numpy.typing import NDArray

from axdup.media.pictures.decode import decode
from axdup.model.bursts import DETAIL_CELLS, DetailMap

_LEAST_SIDE = 300  # from 8 megapixels, a JPEG's block means are enough, which is much quicker
_NOISE_GAIN = 0.02 / 36  # the energy of white noise in the fine waves, against the finest

_Shades = NDArray[np.float32]


def detail_map(data: bytes, name: str) -> DetailMap:
    """In two bands of waves. The very finest are left out, since they are mostly noise."""
    shades = np.asarray(decode(data, name, _LEAST_SIDE).image.convert("L"), np.float32)
    if short := max(0, 4 * DETAIL_CELLS - min(shades.shape)):
        shades = np.pad(shades, short, "edge")
    smooth = _smoothed(shades)
    smoother = _smoothed(smooth)
    fine = _by_cell(np.square(smooth[1:-1, 1:-1] - smoother))
    half = _smoothed(smoother[::2, ::2])
    coarse = _by_cell(np.square(half[2:-2, 2:-2] - _smoothed(_smoothed(half))))
    finest = _by_cell(np.square(np.diff(np.diff(shades, 2, axis=0), 2, axis=1)))
    grain = _NOISE_GAIN * float(np.sort(finest, axis=None)[finest.size // 2])
    return DetailMap(fine.tobytes(), coarse.tobytes(), grain)


def _smoothed(shades: _Shades) -> _Shades:
    """By 1, 2, 1 each way, which takes a pixel off each edge."""
    pairs = shades[1:] + shades[:-1]
    down = pairs[1:] + pairs[:-1]
    pairs = down[:, 1:] + down[:, :-1]
    return np.asarray((pairs[:, 1:] + pairs[:, :-1]) / 16, np.float32)


def _by_cell(values: _Shades) -> _Shades:
    down, across = (np.arange(DETAIL_CELLS + 1) * side // DETAIL_CELLS for side in values.shape)
    sums = np.add.reduceat(np.add.reduceat(values, across[:-1], axis=1), down[:-1])
    return np.asarray(sums / np.outer(np.diff(down), np.diff(across)), np.float32)
