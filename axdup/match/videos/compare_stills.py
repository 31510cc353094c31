"""A closer look at a few frames, for what small ones hide: a line of text, or a slight movement."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from axdup.match.videos.motion import Frames

Stills: TypeAlias = NDArray[np.uint8]

# Seconds from each moment. A new frame rate drops and shifts frames, so several are tried.
TRIED = (0, -0.05, 0.05)
NEARBY = tuple(step / 30 for step in range(-4, 5))
_CELL = 4  # pixels
_SHIFT = 0.7  # pixels by which scalers and bars disagree on where a pixel is
_BETWEEN = 0.5  # of the change from frame to frame, for one that falls between two
_SPOT, _NOISES = 12, 3  # a larger difference than _SPOT + _NOISES * noise is no compression


class Glimpse(NamedTuple):
    spot: float  # the largest difference in one cell, in levels of 255
    noise: float  # what all but a hundredth of the cells stay within
    ours: Frames  # by cell
    theirs: Frames


def agreeing_glimpse(tried: Stills, nearby: Stills) -> Glimpse | None:
    """Of the first of the tried frames that differs from a nearby one by compression alone."""
    cells = np.array([_cells(_blurred(frame)) for frame in nearby])
    glimpses = (_glimpse(_blurred(frame), nearby, cells) for frame in tried)
    return next((one for one in glimpses if one.spot <= _SPOT + _NOISES * one.noise), None)


def _glimpse(ours: Frames, nearby: Stills, cells: Frames) -> Glimpse:
    our_cells = _cells(ours)
    best = int((cells - our_cells).std(axis=(1, 2)).argmin())
    theirs = _blurred(nearby[best])
    # A conversion may change the levels a little.
    theirs = (theirs - theirs.mean()) * (ours.std() + 1) / (theirs.std() + 1) + ours.mean()
    slope = np.minimum(_slope(ours), _slope(theirs))
    difference = _cells((np.abs(ours - theirs) - _SHIFT * slope).clip(min=0))
    change = np.abs(cells[max(0, best - 1) : best + 2] - cells[best]).max(axis=0)
    left = (difference - _BETWEEN * change).clip(min=0)
    return Glimpse(float(left.max()), float(np.quantile(left, 0.99)), our_cells, cells[best])


def fine_movement(glimpses: Sequence[Glimpse]) -> tuple[float, float]:
    """How much the stiller of the two changes between the glimpses, and how alike they do."""
    ours = np.array([glimpse.ours for glimpse in glimpses])
    theirs = np.array([glimpse.theirs for glimpse in glimpses])
    ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    alike = (ours * theirs).mean() / (ours.std() * theirs.std() + 1e-6)
    return float(min(ours.std(), theirs.std())), float(alike)


def _blurred(still: Stills) -> Frames:
    frame = still.astype(np.float32)
    rows = frame[:-2] + 2 * frame[1:-1] + frame[2:]
    return np.asarray((rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 16)


def _slope(frame: Frames) -> Frames:
    down, across = np.gradient(frame)
    return np.asarray(np.abs(down) + np.abs(across))


def _cells(frame: Frames) -> Frames:
    height, width = (side - side % _CELL for side in frame.shape)
    rows = sum(frame[row:height:_CELL, :width] for row in range(_CELL))
    return np.asarray(sum(np.asarray(rows)[:, column::_CELL] for column in range(_CELL)) / _CELL**2)
