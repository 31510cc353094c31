"""A closer look at a few frames, for what small ones hide: a line of text, or a slight movement."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from axdup.match.videos.motion import Frames

# The other video is looked at around each moment, since a new frame rate shifts frames.
NEARBY = np.arange(-4, 5) / 30
_CELL = 4  # pixels
_SHIFT = 0.7  # pixels by which scalers and bars disagree on where a pixel is
_BETWEEN = 0.5  # of the change from frame to frame, for one that falls between two


class Glimpse(NamedTuple):
    spot: float  # the largest difference in one cell, in levels of 255
    noise: float  # what all but a hundredth of the cells stay within
    ours: Frames  # by cell
    theirs: Frames  # the nearby frame that fits best


def glimpse(frame: Frames, nearby: Frames) -> Glimpse:
    nearby = nearby[[0, *(1 + np.flatnonzero(np.diff(nearby, axis=0).any(axis=(1, 2))))]]
    ours = _blurred(frame)
    differences, cells = [], []
    for theirs in map(_blurred, nearby):
        # A conversion may change the levels a little.
        theirs = (theirs - theirs.mean()) * (ours.std() + 1) / (theirs.std() + 1) + ours.mean()
        slope = np.minimum(_slope(ours), _slope(theirs))
        differences.append(_cells((np.abs(ours - theirs) - _SHIFT * slope).clip(min=0)))
        cells.append(_cells(theirs))
    best = int(np.argmin(np.mean(differences, axis=(1, 2))))
    change = np.abs(np.array(cells[max(0, best - 1) : best + 2]) - cells[best]).max(axis=0)
    left = (np.min(differences, axis=0) - _BETWEEN * change).clip(min=0)
    return Glimpse(float(left.max()), float(np.quantile(left, 0.99)), _cells(ours), cells[best])


def fine_movement(glimpses: Sequence[Glimpse]) -> tuple[float, float]:
    """How much the stiller of the two changes between the glimpses, and how alike they do."""
    ours, theirs = (np.array(frames) for frames in zip(*(g[2:] for g in glimpses), strict=True))
    ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    alike = (ours * theirs).mean() / (ours.std() * theirs.std() + 1e-6)
    return float(min(ours.std(), theirs.std())), float(alike)


def _blurred(frame: Frames) -> Frames:
    rows = frame[:-2] + 2 * frame[1:-1] + frame[2:]
    return np.asarray((rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 16)


def _slope(frame: Frames) -> Frames:
    down, across = np.gradient(frame)
    return np.asarray(np.abs(down) + np.abs(across))


def _cells(frame: Frames) -> Frames:
    height, width = (side - side % _CELL for side in frame.shape)
    rows = sum(frame[row:height:_CELL, :width] for row in range(_CELL))
    return np.asarray(sum(np.asarray(rows)[:, column::_CELL] for column in range(_CELL)) / _CELL**2)
