"""What a video's tracks hold besides the picture that plays."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.frame import VideoFrame
from blake3 import blake3

from axdup.media.metadata import values
from axdup.media.videos.boxes import PROJECTION, STEREO_3D
from axdup.media.videos.container import is_movie, opened, picture_stream
from axdup.media.videos.payloads import payload_of
from axdup.media.videos.sound import SILENT
from axdup.model.assets import Footage, Sound

_TRACKS = {
    "audio": "sound tracks",
    "video": "picture tracks",
    "subtitle": "subtitles",
    "attachment": "attachments",
}
_CHAPTER_TITLES = "SubtitleHandler"  # an MP4 keeps them in a track of data
_MEASURED = 1000  # packets of sound, which play for about 20 seconds
# What a bit is worth, beside one of AAC. These are rules of thumb.
_WORTH = {"opus": 1.4, "mp3": 0.75, "ac3": 0.6, "mp2": 0.5}
_HIDDEN = 0.5  # seconds; an ordinary edit list hides a frame or two
_FLAT = (0, 8)  # FFmpeg's kinds of stereo picture that say "none" and "not known"


def sound_of(file: BinaryIO) -> Sound | None:
    """That of its first sound track. None if it has none, or one that is silent throughout."""
    with opened(file) as container:
        if not container.streams.audio:
            return None
        if container.streams.audio[0].codec_context is None:
            return Sound(1, 0, 0)
        if _is_silent(container):
            return None
    with opened(file) as container:
        stream = container.streams.audio[0]
        payload, seconds = payload_of(stream), 0.0
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in islice(container.demux(stream), _MEASURED):
                payload.add(bytes(packet))
                seconds += float((packet.duration or 0) * (stream.time_base or 0))
        bit_rate = 8 * payload.size / seconds if seconds else stream.bit_rate or 0
        worth = _WORTH.get(stream.codec_context.codec.canonical_name, 1)
        return Sound(stream.channels, stream.sample_rate, round(worth * bit_rate))


def _is_silent(container: InputContainer) -> bool:
    """It is decoded only up to the first sound. What cannot be decoded may hold any."""
    as_floats = av.AudioResampler("fltp")
    try:
        for frame in container.decode(audio=0):
            for piece in as_floats.resample(frame):
                if np.square(piece.to_ndarray()).mean(axis=1).max() > SILENT**2:
                    return False
    except (av.FFmpegError, ValueError):
        return False
    return True


def footage_of(file: BinaryIO) -> Footage:
    with opened(file) as container:
        stream = picture_stream(container)
        shown = float((stream.duration or 0) * (stream.time_base or 0))
        shown = shown or (container.duration or 0) / av.time_base
        if not (is_movie(container) and stream.average_rate):
            return Footage(shown)
        stored = float(stream.frames / stream.average_rate)  # which no edit list changes
        if stored < shown + _HIDDEN:
            return Footage(shown)
        payload, played = payload_of(stream), 0
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in container.demux(stream):
                payload.add(bytes(packet))
                played += bool(packet.size) and not packet.is_discard
        # With an uneven frame rate, the two lengths may differ although every frame plays.
        return Footage(stored, payload.digest().hex()) if played < stream.frames else Footage(shown)


def ways_to_show(frame: VideoFrame) -> Iterator[tuple[str, str]]:
    """What tells a player that this is no plain, flat picture. It is there or not."""
    if frame.side_data.get("SPHERICAL") is not None:
        yield PROJECTION, ""
    stereo = frame.side_data.get("STEREO3D")
    if stereo is not None and np.frombuffer(bytes(stereo), np.int32, 1)[0] not in _FLAT:
        yield STEREO_3D, ""


def further_tracks(container: InputContainer) -> Iterator[tuple[str, str]]:
    """The name of each as an asset, and a digest."""
    if chapters := container.chapters():
        marks = [
            (
                round(float(mark["start"] * (mark["time_base"] or 0)), 1),
                {name.lower(): values.text(value) for name, value in mark["metadata"].items()},
            )
            for mark in chapters
        ]
        yield "chapters", blake3(ascii(marks).encode()).hexdigest()
    main = {picture_stream(container).index, *(s.index for s in container.streams.audio[:1])}
    streams = [
        stream
        for stream in container.streams
        if stream.index not in main and not (chapters and _has_chapter_titles(stream))
    ]
    payloads = {stream.index: payload_of(stream) for stream in streams}
    for packet in container.demux(streams) if streams else ():
        if packet.size:
            payloads[packet.stream.index].add(bytes(packet))
    for stream in streams:
        is_cover = Disposition.attached_pic in stream.disposition
        name = "cover picture" if is_cover else _TRACKS.get(stream.type, "telemetry")
        attached = getattr(stream, "data", b"")
        yield name, blake3(attached + payloads[stream.index].digest()).hexdigest()


def _has_chapter_titles(stream: Stream) -> bool:
    return stream.type == "data" and stream.metadata.get("handler_name") == _CHAPTER_TITLES
