"""Tell text, icons and a phone's controls from a photo, block by block."""

import numpy as np
from numpy.typing import NDArray

from axdup.media.pictures.descriptors import Floats

_PLAIN = 0.03  # of a block's range of shades


def is_drawn(square: Floats, grid: int) -> NDArray[np.bool_]:
    """For each of grid x grid blocks, whether a third of it is a plain ground, with ink on it."""
    side = len(square) // grid
    blocks = square.reshape(grid, side, grid, side).swapaxes(1, 2).reshape(grid, grid, -1)
    shades, third = np.sort(blocks, axis=2), side**2 // 3
    narrowest = (shades[..., third:] - shades[..., :-third]).min(axis=2)
    return np.asarray(narrowest < _PLAIN * (shades[..., -1] - shades[..., 0]))
