"""Pairs of videos that are worth decoding, from their outlines alone.

Whole copies are found first, so that the search for parts need not wade through them.
"""

from collections.abc import Iterable

import numpy as np

from axdup.match.versions import Leads, with_twins
from axdup.match.videos.keys import Keys, beside, rhythms, windows
from axdup.match.videos.motion import Frames, unit
from axdup.media.turns import TURNS, turned
from axdup.model.videos import SIDE, Outline

_SAME_LENGTH = 0.4  # seconds
_SAME_OPENING = 0.85
_EQUAL_LEADS = 4
_BLOCK = 128  # videos

_SAME_SCENE = 0.9  # the cosine of two palettes
_NEW_SCENE = 0.995  # a key frame that is more like the last one adds nothing to the index
_RANKED = 96  # videos, for each part
_RHYTHM = 0.1  # its weight in the ranking, beside that of looks
# These bound the work where thousands look alike, as takes from a fixed camera do.
_PART_LEADS = 48
_SEARCHED = 240  # seconds of other videos, for each part


def leads_of_equal_length(outlines: Iterable[Outline]) -> Leads:
    """For each video, earlier ones that are as long and open alike, or have the same packets."""
    streams, lengths, frames = [], [], []
    for outline in outlines:
        streams.append(outline.streams)
        lengths.append(outline.traits.seconds)
        frames.append(outline.key_frames[: SIDE**2].ljust(SIDE**2, b"\0"))
    seconds = np.array(lengths)
    shape = -1, SIDE // 2, 2, SIDE // 2, 2
    openings = np.frombuffer(b"".join(frames), np.uint8).reshape(shape).mean((2, 4), np.float32)
    leads = {}
    for start in range(0, len(seconds), _BLOCK):
        numbers = np.arange(start, min(start + _BLOCK, len(seconds)))
        may_equal = np.abs(seconds[numbers, None] - seconds[: numbers[-1] + 1]) <= _SAME_LENGTH
        may_equal &= np.arange(numbers[-1] + 1) < numbers[:, None]
        if not len(others := np.flatnonzero(may_equal.any(axis=0))):
            continue
        theirs = unit(openings[others]).T
        alike = np.max([unit(turned(openings[numbers], turn)) @ theirs for turn in TURNS], axis=0)
        for number, row in zip(numbers.tolist(), alike * may_equal[:, others], strict=True):
            if len(best := _highest(row, _SAME_OPENING, _EQUAL_LEADS)):
                leads[number] = sorted(others[best].tolist())
    return with_twins(leads, streams)


def leads_of_parts(outlines: Iterable[Outline]) -> Leads:
    """For each video, earlier ones that it may lie in."""
    videos = [Keys(outline) for outline in outlines]
    index = _SceneIndex(videos)
    leads = {}
    for number, part in enumerate(videos):
        scores = {other: _score(videos[other], part) for other in index.search(part, number)}
        chosen: list[int] = []
        searched = 0.0
        for other in sorted(scores, key=lambda other: -scores[other])[:_PART_LEADS]:
            if not scores[other] or searched > _SEARCHED:
                break
            chosen.append(other)
            searched += sum(1 + last - first for first, last in windows(videos[other], part))
        if chosen:
            leads[number] = sorted(chosen)
    return leads


def _score(whole: Keys, part: Keys) -> float:
    """0 if the part cannot lie in it."""
    if part.seconds > whole.seconds + _SAME_LENGTH:
        return 0
    key_frames = beside(whole, part)
    if key_frames.rules_out():
        return 0
    return 2 + float(key_frames.looks().max() + _RHYTHM * rhythms(whole, part).max())


class _SceneIndex:
    """The palettes of all key frames, which hold for longer than the frames themselves."""

    def __init__(self, videos: list[Keys]) -> None:
        scenes = [_scenes(video.colours) for video in videos]
        self._ends = np.cumsum([0, *map(len, scenes)])
        self._palettes = np.array([palette for found in scenes for palette in found])

    def search(self, part: Keys, count: int) -> list[int]:
        """Those of the first so many videos that have its scenes."""
        if not count or not len(part.times):
            return []
        cosines = self._palettes[: self._ends[count]] @ part.colours[part.asked].T
        nearest = np.maximum.reduceat(cosines, self._ends[:count]).mean(axis=1)
        return list(_highest(nearest, _SAME_SCENE, _RANKED).tolist())


def _scenes(palettes: Frames) -> list[Frames]:
    """At least one, which for a blank video is like no other."""
    scenes = list(palettes[:1]) or [np.zeros(palettes.shape[1], np.float32)]
    for palette in palettes:
        if palette @ scenes[-1] < _NEW_SCENE:
            scenes.append(palette)
    return scenes


def _highest(values: Frames, least: float, most: int) -> np.typing.NDArray[np.intp]:
    places = np.flatnonzero(values >= least)
    return places[np.argsort(-values[places], kind="stable")[:most]]
