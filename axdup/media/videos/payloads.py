"""What a stream's packets carry, apart from the way in which a container frames it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

from av.stream import Stream
from blake3 import blake3

from axdup.media.containers.jpeg_segments import segments
from axdup.media.metadata import how_written
from axdup.media.videos.parts.pieces import DOLBY_VISION

_START = b"\0\0\1"  # of each unit in an MTS file; MP4 and MKV give its length instead
_HOLE = bytes(64)  # a coded picture never has even three zeros in a row
_NEVER_BLANK = {"av1", "mjpeg", "mpeg4", "prores", "vp9"}
_HABIT = 0.1  # of the packets; an encoder that pads with zeros does so all the time

_MAKERS_DATA = "data among its frames"
_USER_DATA = re.compile(rb"\0\0\x01\xb2(.*?)(?=\0\0\x01|\Z)", re.DOTALL)
_SUPPLEMENTS = {"h264": (6,), "hevc": (39, 40)}  # the kinds of unit that hold messages
_FIRST_UNSPECIFIED = {"h264": 24, "hevc": 48}
_DOLBY_UNITS = 62, 63
# Messages for a decoder, and those on how to show the picture, which is compared.
_FOR_DECODERS = 0, 1, 3, 6, 45, 47, 129, 132, 137, 144, 147
_UNREGISTERED = 5  # a message that starts with its maker's UUID

Reader: TypeAlias = Callable[[bytes], Iterator[tuple[str, bytes]]]  # of a packet: names and data


class Payload:
    """Give `add` each packet, in order."""

    def __init__(self, *, may_be_blank: bool = False) -> None:
        self.size = 0
        self._hasher = blake3()
        self._may_be_blank, self._has_hole = may_be_blank, False

    def add(self, packet: bytes) -> bool:
        """False if zeros have taken the place of the whole packet."""
        self._take(packet)
        if self._may_be_blank or not packet.startswith(_HOLE) or packet.count(0) < len(packet):
            return True
        self._has_hole = True
        return False

    def digest(self) -> bytes:
        return self._hasher.digest()

    @property
    def is_zeroed(self) -> bool:
        """Whether zeros stand in place of some of it, as after a failed copy or a recovery."""
        return self._has_hole

    def _take(self, packet: bytes) -> None:
        self._count(packet)

    def _count(self, data: bytes) -> None:
        self._hasher.update(data)
        self.size += len(data)


def payload_of(stream: Stream) -> Payload:
    if stream.type not in ("audio", "video") or stream.codec_context is None:
        return Payload(may_be_blank=True)
    codec = stream.codec_context.codec.canonical_name
    if codec in ("h264", "hevc"):
        return _Units(stream.codec_context.extradata or b"", is_hevc=codec == "hevc")
    payload = _Aac() if codec == "aac" else Payload(may_be_blank=codec not in _NEVER_BLANK)
    if codec == "opus" and any(gain := (stream.codec_context.extradata or b"")[16:18]):
        payload.add(gain)  # its header makes the same packets louder or softer
    return payload


class _Aac(Payload):
    """In an MTS file each packet has a header, which may end in a checksum."""

    def _take(self, packet: bytes) -> None:
        if int.from_bytes(packet[:2]) & 0xFFF6 == 0xFFF0:
            packet = packet[7 if packet[1] & 1 else 9 :]
        self._count(packet)


class _Units(Payload):
    """H.264 and HEVC, whose packets are made of units."""

    def __init__(self, header: bytes, *, is_hevc: bool) -> None:
        super().__init__()
        self._is_hevc = is_hevc
        self._packets = self._padded = 0
        # One container has the settings in its header, and another repeats them at each key frame.
        self._settings: set[bytes] = set()
        self._width, settings = _header_units(header, is_hevc=is_hevc)
        for unit in settings:
            self._take_unit(unit.rstrip(b"\0"))

    def digest(self) -> bytes:
        return blake3(b"".join([super().digest(), *sorted(self._settings)])).digest()

    @property
    def is_zeroed(self) -> bool:
        return self._has_hole or 0 < self._padded <= max(1, _HABIT * self._packets)

    def _take(self, packet: bytes) -> None:
        self._packets += 1
        if self._width and packet.endswith(_HOLE):
            self._padded += 1
        for unit in _units(packet, self._width):
            self._take_unit(unit.rstrip(b"\0"))

    def _take_unit(self, unit: bytes) -> None:
        if not unit:
            return
        if self._is_hevc:
            kind = unit[0] >> 1 & 63
            is_picture, is_filler = kind < 32, kind in (35, 38)
            is_setting = kind in (32, 33, 34, 39)
        else:
            kind = unit[0] & 31
            is_picture, is_filler = kind <= 5, kind in (9, 12)
            is_setting = kind in (6, 7, 8)
        if is_setting:
            self._settings.add(blake3(unit).digest())
        elif not is_filler:
            self._count(unit)
            self._has_hole |= is_picture and _HOLE in unit


def _header_units(header: bytes, *, is_hevc: bool) -> tuple[int, Iterable[bytes]]:
    """The width of a unit's length, or 0 where none is given, and the header's own units."""
    if header.startswith(b"\1") and len(header) > (22 if is_hevc else 6):
        width = 1 + (header[21 if is_hevc else 4] & 3)
        return width, _hevc_settings(header) if is_hevc else _h264_settings(header)
    return 0, header.split(_START)


def _units(packet: bytes, width: int) -> Iterable[bytes]:
    return _by_length(packet, width) if width else packet.split(_START)


def _by_length(packet: bytes, width: int) -> Iterator[bytes]:
    place = 0
    while length := int.from_bytes(packet[place : place + width]):
        yield packet[place + width : place + width + length]
        place += width + length
    yield packet[place:]  # nothing, or else what follows a length of zero


def _h264_settings(header: bytes) -> Iterator[bytes]:
    first, place = _listed(header, 6, header[5] & 31)
    second, _ = _listed(header, place + 1, int.from_bytes(header[place : place + 1]))
    return iter(first + second)


def _hevc_settings(header: bytes) -> Iterator[bytes]:
    place = 23
    for _ in range(header[22]):
        found, place = _listed(header, place + 3, int.from_bytes(header[place + 1 : place + 3]))
        yield from found


def _listed(header: bytes, place: int, count: int) -> tuple[list[bytes], int]:
    """So many units from this place, and where they end."""
    found = []
    for _ in range(count):
        end = place + 2 + int.from_bytes(header[place : place + 2])
        found.append(header[place + 2 : end])
        place = end
    return found, place


def remarks_reader(stream: Stream) -> Reader | None:
    """Of what a camera or an editor has put among the coded frames, and a re-encode drops.

    None if its codec has no room for any, or we do not know where.
    """
    codec = stream.codec_context.codec.canonical_name
    if codec in _SUPPLEMENTS:
        width, _ = _header_units(stream.codec_context.extradata or b"", is_hevc=codec == "hevc")
        return partial(_in_units, codec, width)
    if codec in ("mpeg1video", "mpeg2video", "mpeg4"):
        return _user_data
    return {"mjpeg": _segments, "dvvideo": _of_tape}.get(codec)


def _in_units(codec: str, width: int, packet: bytes) -> Iterator[tuple[str, bytes]]:
    for unit in filter(None, _units(packet, width)):
        kind, header = (unit[0] >> 1 & 63, 2) if codec == "hevc" else (unit[0] & 31, 1)
        if kind in _SUPPLEMENTS[codec]:
            yield from _messages(unit[header:].replace(b"\0\0\3", b"\0\0").rstrip(b"\0"))
        elif kind >= _FIRST_UNSPECIFIED[codec]:
            yield DOLBY_VISION if kind in _DOLBY_UNITS else _MAKERS_DATA, unit.rstrip(b"\0")


def _messages(data: bytes) -> Iterator[tuple[str, bytes]]:
    while len(data) > 1:  # a last byte closes them
        kind, data = _number(data)
        size, data = _number(data)
        message, data = data[:size], data[size:]
        is_mark = kind == _UNREGISTERED and how_written.VIDEO_ENCODERS.match(message)
        if kind not in _FOR_DECODERS and not is_mark:
            yield _MAKERS_DATA, message


def _number(data: bytes) -> tuple[int, bytes]:
    """The sum of its bytes up to the first that is not 255, and what follows."""
    rest = data.lstrip(b"\xff")
    return 255 * (len(data) - len(rest)) + int.from_bytes(rest[:1]), rest[1:]


def _user_data(packet: bytes) -> Iterator[tuple[str, bytes]]:
    for data in _USER_DATA.findall(packet):
        if not how_written.VIDEO_ENCODERS.match(data):
            yield _MAKERS_DATA, data


def _segments(jpeg: bytes) -> Iterator[tuple[str, bytes]]:
    """Comments and those of applications, but for the first, which only names the format."""
    for segment in segments(jpeg):
        if segment.marker > 0xE0 and not how_written.VIDEO_ENCODERS.match(segment.body(jpeg)):
            yield _MAKERS_DATA, segment.body(jpeg)


def _of_tape(frame: bytes) -> Iterator[tuple[str, bytes]]:
    """Five blocks of 80 bytes follow a frame's header, with its timecode, date and exposure."""
    yield "the camcorder's record of each frame", frame[80:480]
