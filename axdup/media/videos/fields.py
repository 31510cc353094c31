"""Interlaced video, in which the even and the odd lines of a frame are two moments: its fields."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from typing import BinaryIO

import av
import numpy as np
from av.filter import Graph
from av.video.frame import VideoFrame
from numpy.typing import NDArray
from PIL import Image

from axdup.media.turns import turned
from axdup.media.videos.frames import Shown, playing, scaled
from axdup.media.videos.open_video import opened
from axdup.model.videos import EncodingClues, VideoTraits

_FRAMES, _FEWEST = 24, 5
_WIDTH = 360  # pixels; it is the lines that matter
_OWN_LINES = 1.7  # times the error in a field's lines
_ALTERNATION = 0.003


def as_fields(frames: Iterable[Shown]) -> Iterator[tuple[Shown, Shown, Shown]]:
    """Each frame, and its two fields with their missing lines filled in."""
    graph: Graph | None = None
    waiting: deque[Shown] = deque()
    filled: deque[VideoFrame] = deque()
    for number, shown in enumerate(chain(frames, [None])):
        if shown:
            shown.frame.pts, shown.frame.time_base = number, Fraction(1)
            graph = graph or _deinterlacer(shown.frame)
            waiting.append(shown)
        if graph is None:
            return
        graph.vpush(shown.frame if shown else None)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                filled.append(graph.vpull())
        while len(filled) >= 2:
            start, end, _ = whole = waiting.popleft()
            middle = (start + end) / 2
            first, second = filled.popleft(), filled.popleft()
            yield whole, Shown(start, middle, first), Shown(middle, end, second)


def _deinterlacer(frame: VideoFrame) -> Graph:
    graph = Graph()
    graph.threads = 1
    source = graph.add(
        "buffer",
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1"
        f":colorspace={frame.colorspace}:range={frame.color_range}",
    )
    graph.link_nodes(source, graph.add("yadif", "send_field"), graph.add("buffersink")).configure()
    return graph


def with_fields(
    clues: EncodingClues,
    progressive: BinaryIO,
    interlaced: BinaryIO,
    ours: VideoTraits,
    theirs: VideoTraits,
) -> EncodingClues:
    """Adds whether the first was made from the second. Most are, unless they show more than it."""
    if ours.is_smaller_than(theirs):
        return clues._replace(deinterlaced=not clues.enlarged and not _is_faster(ours, theirs))
    start, size = max(theirs.seconds / 2 - 0.5, 0), (_WIDTH, theirs.height)
    fields, frames = _grey(interlaced, theirs, start, size), _grey(progressive, ours, start, size)
    if _is_faster(ours, theirs) or min(len(fields), len(frames)) < _FEWEST:
        return clues
    is_no_finer = clues.enlarged or not theirs.is_smaller_than(ours)
    if not ours.has_each_field_of(theirs):
        return clues._replace(deinterlaced=is_no_finer and _are_two_moments(fields))
    if _alternation(frames) > _ALTERNATION:
        return clues._replace(deinterlaced=True, filled_in=True)
    return clues._replace(deinterlaced=is_no_finer and _own_lines(frames, fields) < _OWN_LINES)


def _is_faster(progressive: VideoTraits, interlaced: VideoTraits) -> bool:
    return progressive.frame_rate > 1.25 * interlaced.field_rate


def _grey(
    file: BinaryIO, traits: VideoTraits, start: float, size: tuple[int, int]
) -> NDArray[np.float32]:
    """Frames that follow each other, or fields."""
    found = []
    with opened(file) as container:
        frames = playing(container, start)
        if traits.display.interlaced:
            frames = (field for _, *fields in as_fields(frames) for field in fields)
        for _, _, frame in islice(frames, _FRAMES):
            grey = turned(scaled(frame, (frame.width, frame.height), colour=False), traits.flag)
            found.append(np.asarray(Image.fromarray(grey).resize(size, Image.Resampling.LANCZOS)))
    return np.array(found, np.float32)


def _are_two_moments(fields: NDArray[np.float32]) -> bool:
    """They are one where a progressive video was only stored as an interlaced one."""
    steps = np.square(np.diff(fields, axis=0)).mean(axis=(1, 2))
    return bool(steps[::2].mean() > 0.5 * steps[1::2].mean())


def _alternation(frames: NDArray[np.float32]) -> float:
    """Lines that were filled in are smoother, and they are the even and the odd ones in turn."""
    bends = np.square(np.diff(frames, 2, axis=1)).clip(max=100).mean(axis=2)[:, 4:-4]
    even, odd = bends[:, ::2].mean(axis=1), bends[:, 1::2].mean(axis=1)
    swings = np.diff((even - odd) / (even + odd + 1e-6)) / 2
    return abs(float(np.median(swings * (-1) ** np.arange(len(swings)))))


def _own_lines(frames: NDArray[np.float32], fields: NDArray[np.float32]) -> float:
    """A source has true lines where a field has none, so it differs more from the field there."""
    ratios = []
    for frame in frames[2:-2:3]:
        likest = np.square(fields[:, :, ::4] - frame[:, ::4]).sum(axis=(1, 2)).argmin()
        errors = np.square(fields[likest] - frame).mean(axis=1)
        least, most = sorted((errors[::2].mean(), errors[1::2].mean()))
        ratios.append((most + 0.1) / (least + 0.1))
    return float(np.median(ratios))
