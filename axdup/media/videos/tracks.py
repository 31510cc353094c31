"""What a video's tracks hold besides the picture that plays."""

from collections.abc import Iterator
from contextlib import suppress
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
from axdup.model.assets import Footage

_TRACKS = {
    "audio": "sound tracks",
    "video": "picture tracks",
    "subtitle": "subtitles",
    "attachment": "attachments",
}
_CHAPTER_TITLES = "SubtitleHandler"  # an MP4 keeps them in a track of data
_HIDDEN = 0.5  # seconds; an ordinary edit list hides a frame or two
_FLAT = (0, 8)  # FFmpeg's kinds of stereo picture that say "none" and "not known"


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
