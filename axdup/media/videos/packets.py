"""What a video's packets tell without being decoded."""

from __future__ import annotations  # only the stubs make Packet generic

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.packet import Packet
from av.video.stream import VideoStream
from blake3 import blake3

from axdup.media.videos.open_video import frame_seconds, origin
from axdup.media.videos.payloads import Payload, payload_of
from axdup.model.videos import PACES, RATE

_SLACK = 0.3  # seconds, by which a whole file may fall short of what it claims
_LEVELS = 10  # of activity, for each doubling


@dataclass
class _Track:
    payload: Payload
    times: array[float] = field(default_factory=lambda: array("d"))


class Packets:
    """`read` comes first."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container, self._stream = container, stream
        self._picture = _Track(payload_of(stream))
        self._sounds = {sound.index: _Track(payload_of(sound)) for sound in container.streams.audio}
        self._played: list[tuple[float, int]] = []  # time and size; 0 for a key frame
        self._end = 0.0  # of any stream
        self._fault = ""
        self.seconds = 0.0

    def read(self) -> Iterator[tuple[Packet[VideoStream], float]]:
        """Yields those of the picture, with their times."""
        zero, usual = origin(self._stream), frame_seconds(self._stream)
        tracks = {self._stream.index: self._picture, **self._sounds}
        units = {stream.index: float(stream.time_base or 0) for stream in self._container.streams}
        for packet in self._packets():
            ticks = packet.dts if packet.pts is None else packet.pts
            unit = units.get(packet.stream_index, 0)
            time = self.seconds if ticks is None else ticks * unit - zero
            end = time + ((packet.duration or 0) * unit or usual)
            self._end = max(self._end, end + zero)
            if packet.is_corrupt:
                self._fault = "a packet is broken"
            if not (track := tracks.get(packet.stream_index)):
                continue
            if packet.size and not track.payload.add(bytes(packet)):
                continue  # so a file that ends in zeros is as short as what is left of it
            if track is self._picture and not packet.is_discard:
                self.seconds = max(self.seconds, end)
            if not packet.size:
                continue
            track.times.append(time)
            if track is self._picture:
                if not packet.is_discard:
                    self._played.append((time, 0 if packet.is_keyframe else packet.size))
                yield cast("Packet[VideoStream]", packet), time

    def _packets(self) -> Iterator[Packet[av.stream.Stream]]:
        try:
            for packet in self._container.demux():
                if packet.size or packet.dts is not None:  # else it only marks the end
                    yield packet
        except (av.InvalidDataError, av.EOFError):
            self._fault = "its packets cannot be read to the end"

    @property
    def frames(self) -> int:
        return len(self._played)

    @property
    def picture_bytes(self) -> int:
        return self._picture.payload.size

    @property
    def sound_bytes(self) -> int:
        return sum(track.payload.size for track in self._sounds.values())

    def damage(self, claimed_seconds: float) -> str:
        start = min(0, (self._container.start_time or 0) / av.time_base)
        is_short = self._end - start < 0.99 * claimed_seconds - _SLACK
        if is_short:
            return "truncated"
        if any(track.payload.is_zeroed for track in (self._picture, *self._sounds.values())):
            return "partly overwritten with zeros"
        return self._fault

    def digest(self) -> str:
        return blake3(b"".join(track.payload.digest() for track in self._tracks())).hexdigest()

    def pace(self) -> tuple[float, ...]:
        """The picture's come first."""
        found: list[float] = []
        for track in self._tracks():
            places = np.linspace(0, len(track.times) - 1, PACES).astype(int)
            found += np.sort(track.times)[places].round(4).tolist()
        return tuple(found)

    def _tracks(self) -> list[_Track]:
        return [track for track in (self._picture, *self._sounds.values()) if track.times]

    def activity(self) -> bytes:
        """Key frames are left out: they are large because of when they come."""
        played = sorted((time, size) for time, size in self._played if size)
        steps = round(self.seconds * RATE)
        if len(played) < 2:
            return bytes(steps)
        times, sizes = np.array(played).T
        # The bytes so far, as if a key frame were as large as its neighbours.
        sizes = np.interp([time for time, _ in sorted(self._played)], times, sizes)
        times = np.array([*sorted(time for time, _ in self._played), self.seconds])
        so_far = np.interp(np.arange(steps + 1) / RATE, times, np.append(0, sizes.cumsum()))
        levels = _LEVELS * np.log2(1 + np.diff(so_far).clip(min=0))
        return bytes(levels.clip(max=255).astype(np.uint8))
