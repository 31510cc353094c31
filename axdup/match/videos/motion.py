"""Line up the small frames of two videos, and measure how well they agree.

Looks alone would pair any two takes from a fixed camera, so what moves is compared apart.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from axdup.media.turns import TURNS, turned
from axdup.model.videos import BLANK, RATE

Frames: TypeAlias = NDArray[np.float32]  # time, rows, columns

OVERHANG = 3  # steps by which a version may stick out at either end
_SMOOTHED = 3  # steps
_SAMPLES = 6  # frames by which turns are ruled out
_CLOSE_TURN = 0.03


class Placement(NamedTuple):
    step: float  # at which the part's first frame lies in the whole
    turn: int
    likeness: float  # the mean correlation of the frames there


class Agreement(NamedTuple):
    usual: float  # the median correlation of frames
    worst: float  # the mean in the worst second
    moving: float  # the correlation of what is left without each one's mean picture
    movement: float  # the deviation of that, in levels of 255, for the one that moves more
    unexplained: float  # the deviation of their difference in that
    worst_moving: float  # in the worst second, that difference over what is allowed there
    oddest: int  # the step with the largest difference in one place


def is_blank(frames: Frames) -> NDArray[np.bool_]:
    return np.asarray(frames.std(axis=(1, 2)) < BLANK)


def is_faint(frames: Frames) -> NDArray[np.bool_]:
    """Too nearly blank for a correlation to mean much."""
    return np.asarray(frames.std(axis=(1, 2)) < 2 * BLANK)


def unit(frames: Frames) -> Frames:
    """As rows whose products are correlations. A blank frame counts for little."""
    rows = frames.reshape(len(frames), -1)
    rows = rows - rows.mean(axis=1, keepdims=True)
    floor = BLANK * np.sqrt(rows.shape[1])
    return np.asarray(
        rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=floor), np.float32
    )


def place(whole: Frames, part: Frames) -> Placement | None:
    """Where it fits best. None if it is too long."""
    overhang = min(OVERHANG, len(part) // 4)
    starts = np.arange(-overhang, len(whole) - len(part) + overhang + 1)
    if not len(starts):
        return None
    rows, steps = unit(whole), np.arange(len(part))
    places = starts[:, None] + steps
    inside = (places >= 0) & (places < len(whole))
    found = []
    for turn in _likely_turns(rows, part):
        correlations = (rows @ unit(turned(part, turn)).T)[places.clip(0, len(whole) - 1), steps]
        means = (correlations * inside).sum(axis=1) / inside.sum(axis=1)
        best = int(means.argmax())
        found.append(
            Placement(float(starts[best] + _fraction(means, best)), turn, float(means[best]))
        )
    return max(found, key=lambda placement: placement.likeness)


def _likely_turns(rows: Frames, part: Frames) -> list[int]:
    some = part[np.linspace(0, len(part) - 1, _SAMPLES).astype(int)]
    fits = [(rows @ unit(turned(some, turn)).T).max(axis=0).mean() for turn in TURNS]
    return [turn for turn in TURNS if fits[turn] >= max(fits) - _CLOSE_TURN]


def _fraction(values: NDArray[np.floating], peak: int) -> float:
    """How far beside its highest value a parabola has its top."""
    if not 0 < peak < len(values) - 1:
        return 0
    before, top, after = values[peak - 1 : peak + 2]
    return float((after - before) / (2 * (2 * top - before - after) + 1e-9))


def between(frames: Frames, first: float, count: int) -> Frames:
    """Frames from a step that need not be whole. The ends repeat."""
    steps = (first + np.arange(count)).clip(0, len(frames) - 1)
    low = steps.astype(int)
    share = (steps - low).astype(np.float32)[:, None, None]
    return np.asarray(frames[low] * (1 - share) + frames[np.ceil(steps).astype(int)] * share)


def agreement(ours: Frames, theirs: Frames) -> Agreement:
    """Of two runs of frames that are lined up."""
    ours, theirs = _running_mean(ours, _SMOOTHED), _running_mean(theirs, _SMOOTHED)
    correlations = (unit(ours) * unit(theirs)).sum(axis=1)
    correlations[is_faint(ours) & is_faint(theirs)] = 1
    theirs = theirs * (ours.std() + 1) / (theirs.std() + 1)
    ours, theirs = _moving(ours), _moving(theirs)
    movement = np.maximum(_power(ours), _power(theirs))
    difference = ours - theirs
    unexplained = _power(difference)
    allowed = 1 + 0.5 * np.sqrt(_running_mean(movement, RATE))
    return Agreement(
        usual=float(np.median(correlations)),
        worst=float(_running_mean(correlations, RATE).min()),
        moving=float((ours * theirs).mean() / (ours.std() * theirs.std() + 1e-6)),
        movement=float(np.sqrt(movement.mean())),
        unexplained=float(np.sqrt(unexplained.mean())),
        worst_moving=float((np.sqrt(_running_mean(unexplained, RATE)) / allowed).max()),
        oddest=int(np.abs(difference).max(axis=(1, 2)).argmax()) + _SMOOTHED // 2,
    )


def _moving(frames: Frames) -> Frames:
    """Without the mean picture, and without flicker, which lamps give to every take."""
    frames = frames - frames.mean(axis=0)
    return np.asarray(frames - frames.mean(axis=(1, 2), keepdims=True))


def _power(frames: Frames) -> Frames:
    return np.asarray((frames * frames).mean(axis=(1, 2)))


def _running_mean(values: Frames, count: int) -> Frames:
    count = min(count, len(values))
    return np.asarray(np.lib.stride_tricks.sliding_window_view(values, count, axis=0).mean(axis=-1))
