"""What a video's tracks hold besides the picture that plays."""

from __future__ import annotations  # only the stubs make Packet generic

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.packet import Packet
from av.stream import Disposition, Stream
from av.video.frame import VideoFrame
from blake3 import blake3

from axdup.media.metadata import values
from axdup.media.videos.open_video import is_movie, opened, origin, picture_stream
from axdup.media.videos.parts.pieces import PROJECTION, STEREO_3D
from axdup.media.videos.payloads import payload_of, remarks_reader
from axdup.model.assets import Footage, Part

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


def ways_to_show(frame: VideoFrame) -> Iterator[Part]:
    """What tells a player that this is no plain, flat picture. It is there or not."""
    if frame.side_data.get("SPHERICAL") is not None:
        yield Part(PROJECTION)
    stereo = frame.side_data.get("STEREO3D")
    if stereo is not None and np.frombuffer(bytes(stereo), np.int32, 1)[0] not in _FLAT:
        yield Part(STEREO_3D)
    if frame.side_data.get("DYNAMIC_HDR_PLUS") is not None:
        yield Part("HDR10+")


def further_tracks(container: InputContainer) -> Iterator[Part]:
    """With what lies among the picture's frames, since the same packets pass by."""
    if chapters := container.chapters():
        marks = [
            (
                round(float(mark["start"] * (mark["time_base"] or 0)), 1),
                {name.lower(): values.text(value) for name, value in mark["metadata"].items()},
            )
            for mark in chapters
        ]
        yield Part("chapters", blake3(ascii(marks).encode()).hexdigest())
    picture = picture_stream(container)
    main = {picture.index, *(stream.index for stream in container.streams.audio[:1])}
    tracks = {
        stream.index: _Track(stream, origin(picture))
        for stream in container.streams
        if stream.index not in main and not (chapters and _has_chapter_titles(stream))
    }
    remarks, read_remarks = defaultdict[str, blake3](blake3), remarks_reader(picture)
    for packet in container.demux():
        if packet.size and packet.stream_index in tracks:
            tracks[packet.stream_index].add(packet)
        elif packet.size and packet.stream_index == picture.index and read_remarks:
            for name, data in read_remarks(bytes(packet)):
                remarks[name].update(data)
    yield from (track.part() for track in tracks.values())
    yield from (Part(name, hasher.hexdigest()) for name, hasher in remarks.items())


class _Track:
    def __init__(self, stream: Stream, zero: float) -> None:
        self._stream, self._zero = stream, zero
        self._payload = payload_of(stream)
        self._is_cover = Disposition.attached_pic in stream.disposition
        self._times: list[int] = []  # in tenths of a second

    def add(self, packet: Packet[Stream]) -> None:
        self._payload.add(bytes(packet))
        # Each subtitle has a time of its own. Other packets follow from the first.
        if not self._is_cover and (self._stream.type == "subtitle" or not self._times):
            time = float((packet.pts or 0) * (packet.time_base or 0))
            self._times.append(round(10 * (time - self._zero)))

    def part(self) -> Part:
        stream = self._stream
        name = "cover picture" if self._is_cover else _TRACKS.get(stream.type, "telemetry")
        header = getattr(stream, "data", b"")  # an attachment's contents
        if stream.type == "subtitle" and stream.codec_context:
            header = stream.codec_context.extradata or b""  # its styles
        whole = header + self._payload.digest() + ascii(self._times).encode()
        return Part(name, blake3(whole).hexdigest())


def _has_chapter_titles(stream: Stream) -> bool:
    return stream.type == "data" and stream.metadata.get("handler_name") == _CHAPTER_TITLES
