"""The segments of a JPEG, and where its picture ends."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from axdup.media.containers.boxes import is_cut_short
from axdup.media.containers.spans import Span

BASELINE_FRAME, HUFFMAN_TABLES, START_OF_SCAN, RESTART_INTERVAL = 0xC0, 0xC4, 0xDA, 0xDD
END_OF_PICTURE, END = 0xD9, b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\0\xff\xd0-\xd8\x01]")  # that has a length, or ends the picture
_FRAMES = set(range(0xC0, 0xD0)) - {HUFFMAN_TABLES, 0xC8, 0xCC}


class Frame(NamedTuple):
    width: int
    height: int
    sampling: list[tuple[int, int]]  # of each component, across and down


class Segment(NamedTuple):
    marker: int
    start: int  # of the marker
    end: int

    def body(self, data: bytes) -> bytes:
        return data[self.start + 4 : self.end]


def all_segments(jpeg: bytes | Span) -> Iterator[Segment]:
    """Also those between the scans. The last is the end marker, unless the file is cut short."""
    file, place = jpeg if isinstance(jpeg, Span) else Span.whole(jpeg), 2
    for _ in range(file.most_pieces):
        if not _MARKER.match(head := file.read(place, 4)):  # coded pixels, padding or junk
            if (found := file.find(_MARKER, place)) is None:
                return
            place, head = found, file.read(found, 4)
        if head[1] == END_OF_PICTURE:
            yield Segment(END_OF_PICTURE, place, place + 2)
            return
        # Each is stepped over, since a thumbnail in one has an end of its own.
        start, place = place, place + 2 + int.from_bytes(head[2:])
        yield Segment(head[1], start, place)


def segments(jpeg: bytes | Span) -> Iterator[Segment]:
    """Those of its head. The last starts the first scan, unless the file is damaged before that."""
    for segment in all_segments(jpeg):
        yield segment
        if segment.marker == START_OF_SCAN:
            return


def frame_of(data: bytes) -> Frame | None:
    for segment in segments(data):
        if segment.marker in _FRAMES:
            body = segment.body(data)
            sampling = [divmod(both, 16) for both in body[7::3]]
            return Frame(int.from_bytes(body[3:5]), int.from_bytes(body[1:3]), sampling)
    return None


def end_of(data: bytes) -> int | None:
    return next((end for marker, _, end in all_segments(data) if marker == END_OF_PICTURE), None)


def after_picture(data: bytes) -> bytes:
    return data[end_of(data) or len(data) :]


def has_cut_clip(data: bytes) -> bool:
    """Of the clip that a phone puts after the picture."""
    clip = data.find(b"ftyp", end_of(data) or len(data)) - 4
    return clip > 0 and is_cut_short(Span(data, clip, len(data)))


def with_end_marker(data: bytes) -> bytes:
    """Samsung's panoramas have none before their trailer. Damage is still seen, in the pixels."""
    if not (data.endswith(b"SEFT") and data.startswith(b"\xff\xd8")):
        return data
    # It ends with a directory, whose entries say how far before it their data starts.
    directory = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    if directory < 0 or not data.startswith(b"SEFH", directory):
        return data
    count = int.from_bytes(data[directory + 8 : directory + 12], "little")
    table = data[directory + 12 : -8]
    entries = struct.iter_unpack("<4xI4x", table[: 12 * min(count, len(table) // 12)])
    start = directory - max((distance for (distance,) in entries), default=0)
    if start <= 0 or end_of(data[:start]):
        return data
    return data[:start] + END + data[start:]
