"""Outline a video in one pass over its packets, decoding about one key frame a second."""

from __future__ import annotations  # only the stubs make Packet generic

import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, cast

import av
import numpy as np
from av.container import InputContainer
from av.packet import Packet
from av.video.frame import VideoFrame
from av.video.stream import VideoStream
from blake3 import blake3
from numpy.typing import NDArray
from PIL import Image

from axdup.media.turns import swaps_sides, turned
from axdup.media.videos.display import DisplayNotes, rotation_flag
from axdup.media.videos.frames import playing, scaled, without_bars
from axdup.media.videos.open_video import frame_seconds, opened, origin, picture_stream
from axdup.media.videos.payloads import Payload, payload_of
from axdup.model.pictures import UndecodableError
from axdup.model.videos import BLANK, KEY_GAP, PACES, RATE, SIDE, Bars, Outline, VideoTraits

_MOST_KEYS = 2000
_LONGEST_FADE = 4  # seconds that are searched for a first frame with something in it
_FINE = 320  # pixels each way, at which bars are found
_HELD = 80  # and at which key frames wait for that
_LONGEST = 24  # hours

_BLACK = 5  # of 255; compression leaves a bar a little above 0
_STRAY = 0.05  # of a line in a bar, which may be lit all the same
_RINGING = 3  # lines beside the picture, into which compression spills it
_WIDEST_BAR = 0.42  # a tall picture in a wide frame has bars of 0.35

_SLACK = 0.3  # seconds, by which a whole file may fall short of what it claims
_LEVELS = 10  # of activity, for each doubling


def outline(file: BinaryIO) -> Outline:
    with opened(file) as container:
        stream = picture_stream(container)
        stream.codec_context.options = {"skip_loop_filter": "all"}  # too fine to show
        claimed = (container.duration or 0) / av.time_base
        packets, keys = _Packets(container, stream), _Keys(stream, claimed)
        for packet, time in packets.read():
            keys.offer(packet, time)
        if packets.seconds > _LONGEST * 3600:
            raise UndecodableError(f"Over the limit of {_LONGEST} hours for a video")
        keys.add_opening(container)
        traits = _traits(stream, packets, keys, packets.damage(claimed) or keys.damage)
    images = [keys.images[time] for time in sorted(keys.images)]
    half = SIDE // 2
    return Outline(
        traits=traits,
        streams=packets.digest(),
        pace=packets.pace(),
        activity=packets.activity(),
        key_times=tuple(sorted(keys.images)),
        key_frames=b"".join(_reduced(image.convert("L"), traits.bars, SIDE) for image in images),
        key_colours=b"".join(_reduced(image, traits.bars, half) for image in images),
    )


def _reduced(image: Image.Image, bars: Bars, side: int) -> bytes:
    return without_bars(image, bars, (side, side)).tobytes()


def _traits(stream: VideoStream, packets: _Packets, keys: _Keys, damage: str) -> VideoTraits:
    if (frame := keys.first) is None:
        raise UndecodableError("Its frames cannot be decoded")
    flag = rotation_flag(frame)
    width, height = round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height
    if swaps_sides(flag):
        width, height = height, width
    return VideoTraits(
        width=width,
        height=height,
        seconds=packets.seconds,
        frames=len(packets.played),
        codec=stream.codec_context.codec.canonical_name,
        picture_bytes=packets.picture.payload.size,
        bit_depth=max(component.bits for component in frame.format.components),
        sound_bytes=sum(track.payload.size for track in packets.sounds.values()),
        flag=flag,
        bars=Bars(sides=_bar(keys.brightest.T), top=_bar(keys.brightest)),
        damage=damage,
        display=keys.notes.display(),
    )


class _Keys:
    def __init__(self, stream: VideoStream, claimed_seconds: float) -> None:
        self._stream = stream
        self._gap, self._last = max(KEY_GAP, claimed_seconds / _MOST_KEYS), -math.inf
        self.images: dict[float, Image.Image] = {}  # by time, as they are shown
        self.brightest: NDArray[np.uint8] = np.zeros((_FINE, _FINE), np.uint8)  # of each pixel
        self.first: VideoFrame | None = None
        self.notes = DisplayNotes(stream)
        self.damage = ""

    def offer(self, packet: Packet[VideoStream], time: float) -> None:
        if not packet.is_keyframe or packet.is_discard or time < self._last + self._gap:
            return
        self._last = time
        decoder = self._stream.codec_context
        try:
            frames = decoder.decode(packet) or decoder.decode(None)
        except av.InvalidDataError:
            frames, self.damage = [], "a key frame cannot be decoded"
        decoder.flush_buffers()
        if frames:
            self._add(frames[0], time)

    def add_opening(self, container: InputContainer) -> None:
        """Where the first key frame is blank, or an edit list hides it."""
        if min(self.images, default=math.inf) < 0.05:
            return
        for shown in playing(container, 0):
            is_last = shown.end >= _LONGEST_FADE
            if self._add(shown.frame, shown.start) or is_last:
                return

    def _add(self, frame: VideoFrame, time: float) -> bool:
        """False if it is blank."""
        self.first = self.first or frame
        self.notes.add(frame)
        fine = turned(scaled(frame, (_FINE, _FINE), colour=True), rotation_flag(self.first), (0, 1))
        image = Image.fromarray(fine)
        grey = np.asarray(image.convert("L"))
        if grey[::4, ::4].std() < BLANK:
            return False
        self.brightest = np.maximum(self.brightest, grey)
        self.images[time] = image.reduce(_FINE // _HELD)
        return True


def _bar(brightest: NDArray[np.uint8]) -> float:
    """The share that the top bar takes. It has a twin, and a straight edge, as a shadow has not."""
    lit = brightest > _BLACK
    rows = np.flatnonzero(lit.mean(axis=1) > _STRAY)
    if not len(rows):
        return 0
    inner = brightest[:, lit.any(axis=0)]
    dark = min(rows[0], len(lit) - 1 - rows[-1])
    if not 1 < dark <= _WIDEST_BAR * len(lit):
        return 0
    edges = [edge for side in (inner, inner[::-1]) if (edge := _edge(side, dark)) is not None]
    return float(min(edges)) / len(lit) if edges else 0


def _edge(brightest: NDArray[np.uint8], dark: int) -> float | None:
    """Where the picture begins, to a fraction of a line."""
    inside = brightest[dark + _RINGING]
    if (inside > _BLACK).mean() < 0.5:
        return None
    shares = brightest[dark - 1 : dark + _RINGING].mean(axis=1) / inside.mean()
    return float(dark + _RINGING - shares.clip(max=1).sum())


@dataclass
class _Track:
    payload: Payload
    times: array[float] = field(default_factory=lambda: array("d"))


class _Packets:
    """What they tell without being decoded. `read` comes first."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container, self._stream = container, stream
        self.picture = _Track(payload_of(stream))
        self.sounds = {sound.index: _Track(payload_of(sound)) for sound in container.streams.audio}
        self.played: list[tuple[float, int]] = []  # time and size; 0 for a key frame
        self._end = 0.0  # of any stream
        self._fault = ""
        self.seconds = 0.0

    def read(self) -> Iterator[tuple[Packet[VideoStream], float]]:
        """Yields those of the picture, with their times."""
        zero, usual = origin(self._stream), frame_seconds(self._stream)
        tracks = {self._stream.index: self.picture, **self.sounds}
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
            if track is self.picture and not packet.is_discard:
                self.seconds = max(self.seconds, end)
            if not packet.size:
                continue
            track.times.append(time)
            if track is self.picture:
                if not packet.is_discard:
                    self.played.append((time, 0 if packet.is_keyframe else packet.size))
                yield cast("Packet[VideoStream]", packet), time

    def _packets(self) -> Iterator[Packet[av.stream.Stream]]:
        try:
            for packet in self._container.demux():
                if packet.size or packet.dts is not None:  # else it only marks the end
                    yield packet
        except (av.InvalidDataError, av.EOFError):
            self._fault = "its packets cannot be read to the end"

    def damage(self, claimed_seconds: float) -> str:
        start = min(0, (self._container.start_time or 0) / av.time_base)
        is_short = self._end - start < 0.99 * claimed_seconds - _SLACK
        if is_short:
            return "truncated"
        if any(track.payload.is_zeroed for track in (self.picture, *self.sounds.values())):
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
        return [track for track in (self.picture, *self.sounds.values()) if track.times]

    def activity(self) -> bytes:
        """Key frames are left out: they are large because of when they come."""
        played = sorted((time, size) for time, size in self.played if size)
        steps = round(self.seconds * RATE)
        if len(played) < 2:
            return bytes(steps)
        times, sizes = np.array(played).T
        # The bytes so far, as if a key frame were as large as its neighbours.
        sizes = np.interp([time for time, _ in sorted(self.played)], times, sizes)
        times = np.array([*sorted(time for time, _ in self.played), self.seconds])
        so_far = np.interp(np.arange(steps + 1) / RATE, times, np.append(0, sizes.cumsum()))
        levels = _LEVELS * np.log2(1 + np.diff(so_far).clip(min=0))
        return bytes(levels.clip(max=255).astype(np.uint8))
