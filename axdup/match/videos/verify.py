"""Whether one video shows a stretch of another. Each stage decodes only if the last was passed."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from axdup.catalogue.video_store import VideoStore
from axdup.match.videos import compare_stills, motion
from axdup.match.videos.compare_stills import Stills
from axdup.match.videos.keys import Keys, windows
from axdup.match.videos.motion import OVERHANG, Agreement, Frames, Placement
from axdup.media.turns import swaps_sides, turned
from axdup.media.videos import video_calls
from axdup.model.keeper import Content
from axdup.model.pictures import Failure
from axdup.model.videos import PART_OF, RATE, SAME_VIDEO, SIDE, STRETCH_SECONDS, VideoMatch

_LENGTH = STRETCH_SECONDS * RATE

_PROBE = 6 * RATE  # steps of the version by which it is placed
_PIECE = 10 * RATE  # steps that are compared at a time
_ALL_PIECES = 6  # of a longer video, the ends and every fourth piece are compared
_RAGGED = 2  # steps at either end, in which a converter may repeat a frame
_SHORTEST_PART = 0.8  # seconds
_SAME_END = 0.15  # seconds
_LONGEST_BLANK = 10 * RATE  # steps at either end

_USUAL, _WORST, _MOVING = 0.9, 0.8, 0.92  # correlations
_WORST_MOVING = 0.7
# What moves less than this, in levels of 255, is largely hidden by compression.
_FAINT, _FAINTLY_MOVING, _UNEXPLAINED = 2.5, 0.85, 1.0

_MOMENTS = (0.1, 0.5, 0.9)  # of the version, for the closer look
_CLOSEST = 1280  # pixels
_ALIVE, _FINELY_MOVING = 0.5, 0.2


class Undecoded(Exception):
    def __init__(self, content: Content, failure: Failure) -> None:
        self.content, self.failure = content, failure


class Footage:
    """Of a video that has an outline. Raises Undecoded."""

    def __init__(self, content: Content, store: VideoStore) -> None:
        outline = store.outline(content.digest)
        assert outline
        self.content, self.outline, self.traits = content, outline, outline.traits
        self._store, self._file = store, content.file

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.outline)

    def frames(self, start: int, stop: int) -> Frames:
        """The small frames of those of these steps that it has."""
        start, stop = max(0, start), min(stop, self.traits.steps)
        numbers = range(start // _LENGTH, -(-stop // _LENGTH))
        found = self._store.stretches(self.content.digest, numbers.start, len(numbers))
        if missing := [number for number in numbers if number not in found]:
            first, count = missing[0], missing[-1] + 1 - missing[0]
            decoded = self._checked(video_calls.stretches(*self._file, self.traits, first, count))
            self._store.add_stretches(self.content.digest, first, decoded)
            found.update(enumerate(decoded, first))
        frames = _as_frames([found[number] for number in numbers], (SIDE, SIDE))
        return frames[start % _LENGTH :][: max(0, stop - start)].astype(np.float32)

    def stills(self, times: Sequence[float], size: tuple[int, int]) -> Stills:
        times = [max(0.0, float(time)) for time in times]
        return _as_frames(
            self._checked(video_calls.stills(*self._file, self.traits, times, size)), size
        )

    def _checked(self, answer: list[bytes] | Failure) -> list[bytes]:
        if isinstance(answer, Failure):
            raise Undecoded(self.content, answer)
        return answer


def _as_frames(parts: list[bytes], size: tuple[int, int]) -> Stills:
    width, height = size
    return np.frombuffer(b"".join(parts), np.uint8).reshape(-1, height, width)


def compare(whole: Footage, version: Footage) -> VideoMatch | None:
    """The whole is no shorter than the version."""
    if not (whole.outline.key_times and version.outline.key_times):
        return None  # a blank video is like any other
    for placement in _placements(whole, version):
        if (pieces := _agreeing_pieces(whole, version, placement)) is None:
            continue
        moves = any(map(_moves_alike, pieces.values()))
        if not moves:  # so nothing tells where it lies
            placement = placement._replace(step=0)
        start = placement.step / RATE
        is_all = _covers(whole, version, start)
        if not is_all and not (moves and version.traits.seconds >= _SHORTEST_PART):
            continue
        if _passes_closer_look(whole, version, placement, pieces, moves):
            score = round(min(1, float(np.median([piece.usual for piece in pieces.values()]))), 3)
            kind = SAME_VIDEO if is_all else PART_OF
            return VideoMatch(kind, score, round(max(0, start), 2), placement.turn)
    return None


def _placements(whole: Footage, version: Footage) -> Iterator[Placement]:
    """Of the version's first frame, by its liveliest stretch."""
    activity = version.keys.activity
    first = int(np.convolve(activity, np.ones(min(_PROBE, len(activity))), "valid").argmax())
    probe = version.frames(first, first + _PROBE)
    for window in windows(whole.keys, version.keys):
        earliest = max(0, math.floor(window.earliest * RATE) + first - OVERHANG)
        latest = math.ceil(window.latest * RATE) + first + OVERHANG
        found = motion.place(whole.frames(earliest, latest + len(probe)), probe)
        if found and found.likeness >= _WORST * (1 - motion.is_faint(probe).mean()):
            step = earliest + found.step - first
            if -OVERHANG <= step <= whole.traits.steps - version.traits.steps + OVERHANG:
                yield found._replace(step=step)


def _agreeing_pieces(
    whole: Footage, version: Footage, placement: Placement
) -> dict[int, Agreement] | None:
    """By their first steps in the version. None as soon as one disagrees."""
    first = max(0, round(-placement.step))
    stop = min(version.traits.steps, round(whole.traits.steps - placement.step))
    if stop - first > 8 * _RAGGED:
        first, stop = first + _RAGGED, stop - _RAGGED
    edges = np.linspace(first, stop, 1 + math.ceil((stop - first) / _PIECE)).astype(int).tolist()
    pieces = list(pairwise(edges))
    if len(pieces) > _ALL_PIECES:
        pieces = [pieces[-1], *pieces[:-1:4]]
    found = {}
    for start, end in pieces:
        at = placement.step + start
        base = max(0, math.floor(at))
        theirs = motion.between(whole.frames(base, base + end - start + 1), at - base, end - start)
        piece = motion.agreement(turned(version.frames(start, end), placement.turn), theirs)
        is_still = piece.movement < _FAINT and piece.unexplained < _UNEXPLAINED
        looks_alike = piece.usual >= _USUAL and piece.worst >= _WORST
        if not looks_alike or piece.worst_moving > _WORST_MOVING:
            return None
        if not (is_still or _moves_alike(piece)):
            return None
        found[start] = piece
    return found or None


def _moves_alike(piece: Agreement) -> bool:
    return piece.moving >= (_FAINTLY_MOVING if piece.movement < _FAINT else _MOVING)


def _covers(whole: Footage, version: Footage, start: float) -> bool:
    """Whether it leaves out no more of the whole than blank ends, or a frame or two."""
    rate = min(whole.traits.frame_rate, version.traits.frame_rate)
    leeway = max(_SAME_END, 2.6 / max(rate, 5))
    end = start + version.traits.seconds
    for first, last in (0, start - leeway), (end + leeway, whole.traits.seconds):
        if first >= last:
            continue
        steps = range(min(math.floor(first * RATE), whole.traits.steps - 1), math.ceil(last * RATE))
        has_key = any(first <= time < last for time in whole.outline.key_times)
        if has_key or len(steps) > _LONGEST_BLANK:
            return False
        if not motion.is_blank(whole.frames(steps.start, steps.stop)).all():
            return False
    return True


def _passes_closer_look(
    whole: Footage,
    version: Footage,
    placement: Placement,
    pieces: dict[int, Agreement],
    moves: bool,
) -> bool:
    first, oddest = max(pieces.items(), key=lambda item: item[1].worst_moving)
    times = [share * version.traits.seconds for share in _MOMENTS]
    times.append((first + oddest.oddest + 0.5) / RATE)
    ours, theirs = _Stills(version, 0, placement.turn), _Stills(whole, placement.step / RATE, 0)
    scale = min(1, min(_CLOSEST, max(version.traits.inner_size)) / max(whole.traits.inner_size))
    width, height = (max(16, round(scale * side)) for side in whole.traits.inner_size)
    # The one with fewer frames has none that the other lacks.
    if whole.traits.frame_rate < version.traits.frame_rate:
        ours, theirs = theirs, ours
    glimpses = []
    for tried, nearby in zip(
        ours.around(times, compare_stills.TRIED, (width, height)),
        theirs.around(times, compare_stills.NEARBY, (width, height)),
        strict=True,
    ):
        if (glimpse := compare_stills.agreeing_glimpse(tried, nearby)) is None:
            return False
        glimpses.append(glimpse)
    # Two takes of a scene in which nothing happens still differ in their grain.
    movement, alike = compare_stills.fine_movement(glimpses)
    return moves or movement < _ALIVE or alike >= _FINELY_MOVING


class _Stills(NamedTuple):
    """A video, by the version's clock and the whole's way up."""

    footage: Footage
    start: float
    turn: int

    def around(
        self, times: list[float], offsets: Sequence[float], size: tuple[int, int]
    ) -> list[compare_stills.Stills]:
        wanted = [self.start + time + offset for time in times for offset in offsets]
        width, height = size
        found = self.footage.stills(wanted, (height, width) if swaps_sides(self.turn) else size)
        return np.split(turned(found, self.turn), len(times))
