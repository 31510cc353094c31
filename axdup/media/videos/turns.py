"""The eight ways to turn a frame. 0 to 3 are quarter turns anticlockwise; 4 to 7 mirror first."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

TURNS = range(8)

_Value = TypeVar("_Value", bound=np.generic)


def turned(frames: NDArray[_Value], turn: int, axes: tuple[int, int] = (-2, -1)) -> NDArray[_Value]:
    """`axes` are those of the rows and the columns."""
    if turn >= 4:
        frames = np.flip(frames, axes[1])
    return np.rot90(frames, turn % 4, axes)


def swaps_sides(turn: int) -> bool:
    return turn % 2 == 1


def undoing(turn: int) -> int:
    return turn if turn >= 4 else -turn % 4
