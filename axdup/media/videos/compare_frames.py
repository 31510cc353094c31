"""Play a version and its keeper to their ends, and compare every frame of the version."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from axdup.media.turns import TURNS, swaps_sides, turned
from axdup.media.videos.compare_sound import sound_finding
from axdup.media.videos.display import is_transparent
from axdup.media.videos.fields import as_fields
from axdup.media.videos.fine_detail import BLOCK, FineDetail, FineFrame
from axdup.media.videos.frame_differences import Differences, Run
from axdup.media.videos.frames import Shown, converted, scaled, still_levels
from axdup.media.videos.open_video import frame_seconds, opened, origin, picture_stream
from axdup.media.videos.sound_track import plays_whole
from axdup.model.video_rule import SLACK, VideoFinding
from axdup.model.videos import Bars, VideoTraits

_LONG_SIDE = 480  # pixels, at most, at which colours and tones are compared
_SAME_SHAPE = 0.025
_RIM = 2  # pixels beside a bar, into which the picture and the bar bleed
_PLAIN = 48  # levels, by which a bar may vary
_GLANCE = 32  # pixels each way, at which turns are told

# Ordinary re-encodes stay within these.
_OVERALL = 4
_SPOT = 14
_LASTING = 5
_TONE = 2.7  # a change from full to limited range may shift the levels by 2
_TINT = 4
_SATURATION = 1.2
_DETAIL = (0.55, 1.35)
_BLURRED = 0.3


class _Stop(Exception):
    """The argument is the finding."""


class _Frame(NamedTuple):
    time: float
    image: Image.Image
    small: NDArray[np.float32]
    fine: FineFrame  # at the full size of the smaller video


def compare(
    version: BinaryIO, keeper: BinaryIO, ours: VideoTraits, theirs: VideoTraits
) -> VideoFinding:
    finding = _picture_finding(version, keeper, ours, theirs)
    if finding != VideoFinding.DERIVED:
        return VideoFinding.TURNED if _is_turned(version, keeper, ours, theirs) else finding
    if not plays_whole(keeper):
        return VideoFinding.KEEPER_DAMAGED
    try:
        return sound_finding(version, keeper, ours, theirs) or finding
    except av.FFmpegError:
        return VideoFinding.DAMAGED


def _is_turned(version: BinaryIO, keeper: BinaryIO, ours: VideoTraits, theirs: VideoTraits) -> bool:
    times = [share * ours.seconds for share in (0.2, 0.5, 0.8)]
    our = still_levels(version, ours, times, (_GLANCE, _GLANCE)).astype(float)
    their = still_levels(keeper, theirs, times, (_GLANCE, _GLANCE)).astype(float)
    upright, *others = (np.abs(turned(our, turn) - their).mean() for turn in TURNS)
    return bool(min(others) < upright / 2)


def _picture_finding(
    version: BinaryIO, keeper: BinaryIO, ours: VideoTraits, theirs: VideoTraits
) -> VideoFinding:
    fine = FineDetail()
    try:
        for differences in _runs(version, keeper, ours, theirs, fine):
            if finding := _finding(differences):
                return finding
            if fine.end_run():
                return VideoFinding.SPOT
    except _Stop as stop:
        return VideoFinding(stop.args[0])
    if fine.has_own_noise():
        return VideoFinding.NOISE
    return VideoFinding.DERIVED if fine.follows_keeper() else VideoFinding.STILL


def _finding(found: Differences) -> VideoFinding | None:
    least, most = sorted(found.colours)
    if most > 4 and least < most / 3:
        return VideoFinding.COLOUR
    if found.overall > max(_OVERALL, found.tone):
        return VideoFinding.DETAILS
    if found.tone > _TONE or found.tint > _TINT or most > _SATURATION * least + 1:
        return VideoFinding.TONE
    if not _DETAIL[0] < found.detail < _DETAIL[1]:
        return VideoFinding.SHARPNESS
    if found.spot > _SPOT or found.lasting > _LASTING or found.blurred < _BLURRED:
        return VideoFinding.SPOT
    return None


def _runs(
    version: BinaryIO, keeper: BinaryIO, ours: VideoTraits, theirs: VideoTraits, fine: FineDetail
) -> Iterator[Differences]:
    """For each second or so. Each frame is compared with the keeper's likest near its time."""
    ours, theirs = _framed_alike(ours, theirs)
    size = min(ours.inner_size, theirs.inner_size)
    rim = _RIM if any(ours.bars) or any(theirs.bars) else 0
    played = _decoded_strictly(keeper, theirs, VideoFinding.KEEPER_DAMAGED)
    if theirs.display.interlaced and not ours.display.interlaced:
        played = chain.from_iterable(as_fields(played))  # a converter takes frames, or fields
    keepers = (_frame(shown, theirs, size, rim, is_keeper=True) for shown in played)
    near: deque[_Frame] = deque()
    run, run_start = Run(), 0.0
    for shown in _decoded_strictly(version, ours, VideoFinding.DAMAGED):
        frame = _frame(shown, ours, size, rim, is_keeper=False)
        while (not near or near[-1].time < frame.time + SLACK) and (later := next(keepers, None)):
            near.append(later)
            while len(near) > 1 and near[1].time < frame.time - SLACK:
                near.popleft()
        if frame.time >= run_start + 1 and frame.time < ours.seconds - 0.5 and run.frames:
            yield run.differences()
            run, run_start = Run(), frame.time
        errors = [np.square(frame.small - other.small).sum() for other in near]
        likest = near[int(np.argmin(errors))]
        run.add(frame.image, likest.image)
        fine.add(frame.fine, likest.fine)
    yield run.differences()
    deque(keepers, maxlen=0)  # it must play to its end


def _framed_alike(ours: VideoTraits, theirs: VideoTraits) -> tuple[VideoTraits, VideoTraits]:
    """With the bars to take off each. Their shapes tell those better than their dark edges do."""
    our_whole, their_whole = replace(ours, bars=Bars()), replace(theirs, bars=Bars())
    wider = (ours.width / ours.height) / (theirs.width / theirs.height)
    added, removed = _bars_for(wider), _bars_for(1 / wider)
    if abs(wider - 1) < _SAME_SHAPE:
        if all(abs(a - b) < 0.04 for a, b in zip(ours.bars, theirs.bars, strict=True)):
            return our_whole, their_whole
    elif _has_bars(ours, added):
        return replace(ours, bars=added), their_whole
    elif _has_bars(theirs, removed):
        return our_whole, replace(theirs, bars=removed)
    (width, height), (its_width, its_height) = ours.inner_size, theirs.inner_size
    if abs(width / height / (its_width / its_height) - 1) < 2 * _SAME_SHAPE:
        return ours, theirs
    if abs(wider - 1) < _SAME_SHAPE:
        return our_whole, their_whole
    raise _Stop(VideoFinding.SHAPE)


def _bars_for(wider: float) -> Bars:
    """Those that make a picture so many times as wide for its height."""
    return Bars(sides=(1 - 1 / wider) / 2) if wider > 1 else Bars(top=(1 - wider) / 2)


def _has_bars(traits: VideoTraits, bars: Bars) -> bool:
    return all(found > wanted - 0.02 for found, wanted in zip(traits.bars, bars, strict=True))


def _frame(
    shown: Shown, traits: VideoTraits, size: tuple[int, int], rim: int, *, is_keeper: bool
) -> _Frame:
    """`size` is that of the smaller video, without bars."""
    if is_transparent(shown.frame):
        raise _Stop(VideoFinding.TRANSPARENT)
    scale = min(1, _LONG_SIDE / max(size))
    stored, bars = _framing(traits, size, scale)
    rgb = turned(scaled(shown.frame, stored, colour=True), traits.flag, (0, 1))
    if not is_keeper and not _has_plain_bars(rgb, *(bar - 2 * _RIM for bar in bars)):
        raise _Stop(VideoFinding.SPOT)  # subtitles often stand in a bar
    left, top = (bar + rim for bar in bars)
    box = left, top, rgb.shape[1] - left, len(rgb) - top
    image = Image.fromarray(rgb).crop(box).convert("YCbCr")
    small = np.asarray(image.getchannel(0).reduce(3), np.float32)

    def fine(pixel_format: str, share: float) -> NDArray[np.uint8]:
        stored, bars = _framing(traits, size, share)
        planes = turned(converted(shown.frame, stored, pixel_format, "BICUBIC"), traits.flag)
        left, top = (bar + round(rim * share / scale) for bar in bars)
        return planes[..., top : planes.shape[-2] - top, left : planes.shape[-1] - left]

    _, blue, red = fine("yuv444p", 0.5)
    return _Frame(shown.start, image, small, FineFrame(fine("gray", 1), blue, red))


def _framing(
    traits: VideoTraits, size: tuple[int, int], scale: float
) -> tuple[tuple[int, int], tuple[int, int]]:
    """The size to give its frames before they are turned, and the pixels that each bar then has."""
    width, height = (max(round(side * scale), 3 * BLOCK) for side in size)
    left, top = (
        round(side * bar / (1 - 2 * bar))
        for side, bar in zip((width, height), traits.bars, strict=True)
    )
    whole = width + 2 * left, height + 2 * top
    return (whole[1], whole[0]) if swaps_sides(traits.flag) else whole, (left, top)


def _has_plain_bars(rgb: NDArray[np.uint8], left: int, top: int) -> bool:
    bars = [rgb[:, :left], rgb[:, -left:]] if left > 0 else []
    bars += [rgb[:top], rgb[-top:]] if top > 0 else []
    return all(np.ptp(bar[..., 1]) <= _PLAIN for bar in bars)


def _decoded_strictly(
    file: BinaryIO, traits: VideoTraits, damaged: VideoFinding
) -> Iterator[Shown]:
    """Players hide an error under parts of other frames, and so would `frames.playing`."""
    count, time = 0, 0.0
    with opened(file) as container:
        stream = picture_stream(container)
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
        zero, usual = origin(stream), frame_seconds(stream)
        packets = (packet for packet in container.demux(stream) if packet.size)
        try:
            for frame in chain.from_iterable(map(stream.decode, chain(packets, [None]))):
                if frame.is_corrupt:
                    raise _Stop(damaged)
                if frame.pts is not None and stream.time_base:
                    time = max(time, float(frame.pts * stream.time_base) - zero)
                else:
                    time += usual
                count += 1
                yield Shown(time, time + usual, frame)
        except av.FFmpegError:
            raise _Stop(damaged) from None
    # A camcorder's fields come two to a frame, and its first frames may refer to an earlier file.
    if not count or (count < traits.frames - 3 and abs(2 * count - traits.frames) > 6):
        raise _Stop(damaged)
