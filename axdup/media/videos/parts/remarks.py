"""What a camera or an editor has put among the coded frames, and a re-encode drops."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from av.stream import Stream

from axdup.media.containers.jpeg_segments import segments
from axdup.media.metadata import how_written
from axdup.media.videos.parts.pieces import DOLBY_VISION
from axdup.media.videos.payloads import header_units, units

_MAKERS_DATA = "data among its frames"
_USER_DATA = re.compile(rb"\0\0\x01\xb2(.*?)(?=\0\0\x01|\Z)", re.DOTALL)
_SUPPLEMENTS = {"h264": (6,), "hevc": (39, 40)}  # the kinds of unit that hold messages
_FIRST_UNSPECIFIED = {"h264": 24, "hevc": 48}
_DOLBY_UNITS = 62, 63
# Messages for a decoder, and those on how to show the picture, which is compared.
_FOR_DECODERS = 0, 1, 3, 6, 45, 47, 129, 132, 137, 144, 147
_UNREGISTERED = 5  # a message that starts with its maker's UUID

Reader: TypeAlias = Callable[[bytes], Iterator[tuple[str, bytes]]]  # of a packet: names and data


def reader_for(stream: Stream) -> Reader | None:
    """None if its codec has no room for any, or we do not know where."""
    codec = stream.codec_context.codec.canonical_name
    if codec in _SUPPLEMENTS:
        width, _ = header_units(stream.codec_context.extradata or b"", is_hevc=codec == "hevc")
        return partial(_in_units, codec, width)
    if codec in ("mpeg1video", "mpeg2video", "mpeg4"):
        return _user_data
    return {"mjpeg": _segments, "dvvideo": _of_tape}.get(codec)


def _in_units(codec: str, width: int, packet: bytes) -> Iterator[tuple[str, bytes]]:
    for unit in filter(None, units(packet, width)):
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
