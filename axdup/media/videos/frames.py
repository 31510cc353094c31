"""Decode the frames of a part of a video, for matching or as a preview."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray
from PIL import Image

from axdup.media.turns import swaps_sides, turned
from axdup.media.videos.display import rotation_flag
from axdup.media.videos.open_video import frame_seconds, opened, origin, picture_stream
from axdup.model.pictures import Preview, UndecodableError
from axdup.model.videos import RATE, SIDE, STRETCH_SECONDS, Bars, VideoTraits

_FINER = 4  # bars are cut at this many times the wanted size, since they seldom end on a pixel
_SEEK_MARGINS = (0, 3, 30)  # seconds; in a file without an index, a seek may land too late
_NEAR = 2  # seconds ahead, within which decoding on is cheaper than seeking
_scalers: dict[tuple[int, int, str, str], VideoReformatter] = {}  # setting one up is slow

_POSTER_SECONDS = 1  # past a fade from black, and still near the first key frame


class Shown(NamedTuple):
    start: float
    end: float
    frame: VideoFrame


def playing(container: InputContainer, start: float) -> Iterator[Shown]:
    """The frames from the one that plays at this time. Undecodable ones are left out."""
    stream = picture_stream(container)
    for margin in (*_SEEK_MARGINS, start):
        target = max(start - margin, 0)
        _seek(container, stream, target)
        frames = _decoded(container, stream)
        first = next(frames, None)
        if target == 0 or (first and first.start <= start):
            break
    if first and first.end > start:
        yield first
    yield from (shown for shown in frames if shown.end > start)


def _seek(container: InputContainer, stream: VideoStream, seconds: float) -> None:
    assert stream.time_base
    # The first packet may be due before the first frame plays.
    time = origin(stream) + (seconds or -1)
    try:
        container.seek(int(time / stream.time_base), stream=stream)
    except av.FFmpegError:
        with suppress(av.FFmpegError):
            container.seek(stream.start_time or 0, stream=stream)


def _decoded(container: InputContainer, stream: VideoStream) -> Iterator[Shown]:
    """A frame lasts until the next, however long its packet says."""
    zero, usual = origin(stream), frame_seconds(stream)
    last: Shown | None = None
    for frame in _frames(container, stream):
        ticks = frame.dts if frame.pts is None else frame.pts
        time = last.end if last else 0.0
        if ticks is not None and stream.time_base:
            time = float(ticks * stream.time_base) - zero
        if last:
            time = max(time, last.start)
            yield last._replace(end=time)
        last = Shown(time, time + usual, frame)
    if last:
        yield last


def _frames(container: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    with suppress(av.InvalidDataError, av.EOFError):  # a file that is cut short ends here
        for packet in container.demux(stream):
            if packet.size:  # an empty one repeats a frame, but would end the decoder
                with suppress(av.InvalidDataError):
                    yield from stream.decode(packet)
    with suppress(av.InvalidDataError, av.EOFError):
        yield from stream.decode(None)


def scaled(frame: VideoFrame, size: tuple[int, int], colour: bool) -> NDArray[np.uint8]:
    """As it is stored, bars and all."""
    return converted(frame, size, "rgb24" if colour else "gray", "AREA")


def converted(
    frame: VideoFrame, size: tuple[int, int], pixel_format: str, method: str
) -> NDArray[np.uint8]:
    if len(_scalers) > 8:
        _scalers.clear()
    scaler = _scalers.setdefault((*size, pixel_format, method), VideoReformatter())
    small = scaler.reformat(
        frame, *size, pixel_format, interpolation=method, dst_color_range="JPEG", threads=1
    )
    return np.asarray(small.to_ndarray(), np.uint8)


def without_bars(image: Image.Image, bars: Bars, size: tuple[int, int]) -> NDArray[np.uint8]:
    left, top = bars.sides * image.width, bars.top * image.height
    box = left, top, image.width - left, image.height - top
    if left or top:  # or else scaling would blend the bars into the picture's edge
        rows, columns = math.ceil(top), math.ceil(left)
        inner = np.asarray(image)[rows : image.height - rows, columns : image.width - columns]
        margins = [(rows, rows), (columns, columns), (0, 0)][: inner.ndim]
        image = Image.fromarray(np.pad(inner, margins, mode="edge"))
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR, box))


def pixels(
    frame: VideoFrame, traits: VideoTraits, size: tuple[int, int], colour: bool = False
) -> NDArray[np.uint8]:
    """As it is shown, without bars, at this width and height."""
    width, height = size
    width = round(_FINER * width / (1 - 2 * traits.bars.sides))
    height = round(_FINER * height / (1 - 2 * traits.bars.top))
    if swaps_sides(traits.flag):
        width, height = height, width
    finer = scaled(frame, (min(width, frame.width), min(height, frame.height)), colour)
    return without_bars(Image.fromarray(turned(finer, traits.flag, (0, 1))), traits.bars, size)


def stretches(file: BinaryIO, traits: VideoTraits, first: int, count: int) -> list[bytes]:
    """Each of their frames is the mean of what plays in its time, whatever the frame rate."""
    length = STRETCH_SECONDS * RATE
    begin = first * length
    total = max(0, min(count * length, traits.steps - begin))
    sums, weights = np.zeros((total, SIDE, SIDE), np.float32), np.zeros(total, np.float32)
    with opened(file) as container:
        for shown in playing(container, begin / RATE):
            start, end = shown.start * RATE - begin, shown.end * RATE - begin
            if start >= total:
                break
            small = pixels(shown.frame, traits, (SIDE, SIDE))
            for step in range(max(0, int(start)), min(total, int(end) + 1)):
                weight = min(end, step + 1) - max(start, step)
                sums[step] += np.float32(weight) * small
                weights[step] += weight
    filled = np.flatnonzero(weights > 1e-3)
    if total and not len(filled):
        raise UndecodableError("Its frames cannot be decoded")
    # A step in which nothing plays shows the next frame, or else the last.
    nearest = filled[np.searchsorted(filled, np.arange(total)).clip(max=len(filled) - 1)]
    frames = (sums[nearest] / weights[nearest, None, None]).round().astype(np.uint8)
    return [frames[number * length : (number + 1) * length].tobytes() for number in range(count)]


def stills(
    file: BinaryIO, traits: VideoTraits, times: Sequence[float], size: tuple[int, int]
) -> list[bytes]:
    """The grey frame that plays at each time."""
    found, scaled_last, still = {}, None, b""
    with opened(file) as container:
        frames: Iterator[Shown] = iter(())
        shown: Shown | None = None
        for time in sorted(times):
            if shown is None or time > shown.end + _NEAR:
                frames = playing(container, time)
                shown = next(frames, shown)
            while shown and shown.end <= time and (later := next(frames, None)):
                shown = later
            if shown is None:
                raise UndecodableError("Its frames cannot be decoded")
            if shown is not scaled_last:  # one frame may play at several of the times
                scaled_last, still = shown, pixels(shown.frame, traits, size).tobytes()
            found[time] = still
    return [found[time] for time in times]


def still_levels(
    file: BinaryIO, traits: VideoTraits, times: Sequence[float], size: tuple[int, int]
) -> NDArray[np.float32]:
    """The `stills`, by time, row and column."""
    data = b"".join(stills(file, traits, times, size))
    return np.frombuffer(data, np.uint8).reshape(-1, size[1], size[0]).astype(np.float32)


def preview(file: BinaryIO, side: int, times: Sequence[float]) -> Preview:
    """The frames at these times in a row, or one from near its start, as a JPEG for a browser."""
    with opened(file) as container:
        stretch = picture_stream(container).sample_aspect_ratio or 1
        poster = min(_POSTER_SECONDS, (container.duration or 0) / av.time_base / 2)
        row: list[NDArray[np.uint8]] = []
        for time in times or [poster]:
            frame = _frame_at(container, time)
            if not row:  # a video may change its size as it plays
                width, height = round(frame.width * stretch), frame.height
                flag, share = rotation_flag(frame), min(1, side / max(width, height))
                size = max(1, round(width * share)), max(1, round(height * share))
            row.append(turned(scaled(frame, size, colour=True), flag, (0, 1)))
    if swaps_sides(flag):
        width, height = height, width
    buffer = io.BytesIO()
    Image.fromarray(np.hstack(row)).save(buffer, "JPEG", quality=90)
    return Preview(buffer.getvalue(), width, height, taken=None)


def _frame_at(container: InputContainer, time: float) -> VideoFrame:
    """Or the first, for a time past its end: its sound may last longer than its picture."""
    shown = next(playing(container, time), None) or next(playing(container, 0), None)
    if shown is None:
        raise UndecodableError("Its frames cannot be decoded")
    return shown.frame
