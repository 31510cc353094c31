"""The eight ways to rotate and mirror a picture or a frame.

A turn's bits say what is done, in this order: 1 flips the rows, 2 the columns, and 4 transposes.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

TURNS = range(8)

_Value = TypeVar("_Value", bound=np.generic)


def turned(image: NDArray[_Value], turn: int, axes: tuple[int, int] = (-2, -1)) -> NDArray[_Value]:
    """`axes` are those of the rows and the columns."""
    rows, columns = axes
    if turn & 1:
        image = np.flip(image, rows)
    if turn & 2:
        image = np.flip(image, columns)
    return np.ascontiguousarray(image.swapaxes(rows, columns) if swaps_sides(turn) else image)


def swaps_sides(turn: int) -> bool:
    return bool(turn & 4)


def undoing(turn: int) -> int:
    """Each undoes itself, but for the two quarter turns."""
    return {5: 6, 6: 5}.get(turn, turn)
