"""Guess from two outlines whether one video lies in the other, and where. Nothing is decoded."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from axdup.match.videos.motion import Frames, unit
from axdup.media.turns import TURNS, turned
from axdup.model.videos import KEY_GAP, RATE, SIDE, Outline

_COARSE = 8  # pixels each way; finer frames are unlike as soon as the camera moves
_ASKED = 12  # key frames of the part
_STEP = 0.25  # seconds between the starts that are tried
_ALIKE = 0.55
_SEARCHED_WHOLE = 20  # seconds; a range of starts up to this long needs no guess
_GUESSES = 3  # from key frames, and as many from activity
_SMOOTHED = 4  # steps, over which large and small packets take turns
_MOST_ACTIVITY = 30 * RATE  # steps of the part that are looked for


class Window(NamedTuple):
    """The times in the whole at which the part may start."""

    earliest: float
    latest: float


class Keys:
    """The little of an outline that searching needs."""

    def __init__(self, outline: Outline) -> None:
        self.seconds, self.times = outline.traits.seconds, np.array(outline.key_times)
        self._activity = outline.activity
        shape = -1, _COARSE, SIDE // _COARSE, _COARSE, SIDE // _COARSE
        frames = np.frombuffer(outline.key_frames, np.uint8).reshape(shape)
        self.frames: Frames = frames.mean(axis=(2, 4), dtype=np.float32)
        self.colours = _palettes(outline.key_colours)
        self.asked = np.linspace(0, len(frames) - 1, min(len(frames), _ASKED)).astype(int)

    @cached_property
    def activity(self) -> Frames:
        sizes = np.exp2(np.frombuffer(self._activity or b"\0", np.uint8) / np.float32(10))
        ahead = np.pad(sizes, (0, _SMOOTHED - 1), mode="edge")
        return np.asarray(np.log(np.convolve(ahead, np.ones(_SMOOTHED), "valid")), np.float32)


def _palettes(key_colours: bytes) -> Frames:
    """Each frame's shares of 54 colours, as a unit vector. A pan or a turn changes it little."""
    rgb = np.frombuffer(key_colours, np.uint8).reshape(-1, (SIDE // 2) ** 2, 3).astype(np.float32)
    light = rgb @ np.array([0.299, 0.587, 0.114], np.float32)
    blue, red = (((rgb[..., channel] - light) / 24).clip(-1, 1) + 1 for channel in (2, 0))
    # A pixel counts towards its two nearest bins, so that a slight change moves it only slightly.
    lights, blues, reds = (
        (1 - np.abs(values[..., None] - np.arange(bins, dtype=np.float32))).clip(min=0)
        for values, bins in ((light * (5 / 255), 6), (blue, 3), (red, 3))
    )
    hues = (blues[..., None] * reds[..., None, :]).reshape(len(rgb), rgb.shape[1], 9)
    counts = (lights.transpose(0, 2, 1) @ hues).reshape(len(rgb), 54)
    return np.asarray(np.sqrt(counts / rgb.shape[1]), np.float32)


class Beside(NamedTuple):
    """For each start, the part's key frames against those of the whole beside them."""

    likeness: Frames  # by start, key frame and turn
    seconds_apart: NDArray[np.floating]  # by start and key frame

    def looks(self) -> Frames:
        """For each start, how alike they are."""
        return np.asarray(self.likeness.mean(axis=1).max(axis=1))

    def rules_out(self) -> bool:
        """Whether, at every start, most of them have one near, and are unlike it."""
        is_near = self.seconds_apart <= KEY_GAP
        if (is_near.mean(axis=1) < 0.5).any():
            return False
        return bool(self.likeness.mean(axis=1, where=is_near[..., None]).max() < _ALIKE)


def beside(whole: Keys, part: Keys) -> Beside:
    starts = np.arange(0, max(0, whole.seconds - part.seconds) + _STEP, _STEP)
    times = starts[:, None] + part.times[part.asked]
    after = np.searchsorted(whole.times, times)
    before, after = (after - 1).clip(min=0), after.clip(max=len(whole.times) - 1)
    asked = np.concatenate([turned(part.frames[part.asked], turn) for turn in TURNS])
    alike = (unit(whole.frames) @ unit(asked).T).reshape(len(whole.times), len(TURNS), -1)
    columns = np.arange(len(part.asked))
    likeness = np.maximum(alike[before, :, columns], alike[after, :, columns])
    distance = np.minimum(np.abs(times - whole.times[before]), np.abs(times - whole.times[after]))
    return Beside(likeness, distance)


def rhythms(whole: Keys, part: Keys) -> NDArray[np.floating]:
    """For each step as a start, how alike the sizes of their packets rise and fall."""
    theirs = whole.activity.astype(float)
    ours = part.activity[: min(_MOST_ACTIVITY, len(theirs))]
    ours = ours - ours.mean()
    ones = np.ones(len(ours))
    sums, squares = (np.correlate(values, ones) for values in (theirs, theirs**2))
    spread = np.sqrt((squares - sums**2 / len(ours)).clip(min=0) * (ours @ ours))
    found = np.correlate(theirs, ours) / (spread + 1e-6)
    return np.asarray(found[: max(1, len(theirs) - len(part.activity) + 1)])


def windows(whole: Keys, part: Keys) -> list[Window]:
    """The likeliest first."""
    slack = max(0, whole.seconds - part.seconds)
    if slack <= _SEARCHED_WHOLE:
        return [Window(0, slack)]
    by_looks = _peaks(beside(whole, part).looks(), _STEP)
    by_rhythm = _peaks(rhythms(whole, part), 1 / RATE)
    return [window for pair in zip(by_looks, by_rhythm, strict=True) for window in pair]


def _peaks(values: NDArray[np.floating], step: float) -> list[Window]:
    """Each is as wide as its top is flat, since a key frame stands for all the time around it."""
    values, found = values.copy(), []
    reach, margin = round(_SEARCHED_WHOLE / step), round(0.5 / step)
    for _ in range(_GUESSES):
        first = last = peak = int(values.argmax())
        level = values[peak] - 1e-3
        while last + 1 < len(values) and values[last + 1] >= level and last - first < reach:
            last += 1
        while first > 0 and values[first - 1] >= level and last - first < reach:
            first -= 1
        first, last = max(0, first - margin), last + margin
        values[first : last + 1] = -1
        found.append(Window(first * step, last * step))
    return found
