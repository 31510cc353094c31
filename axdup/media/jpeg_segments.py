"""The segments at the head of a JPEG, before its picture data."""

from collections.abc import Iterator
from typing import NamedTuple

BASELINE_FRAME, HUFFMAN_TABLES, START_OF_SCAN, RESTART_INTERVAL = 0xC0, 0xC4, 0xDA, 0xDD


class Segment(NamedTuple):
    marker: int
    start: int  # of the marker
    end: int

    def body(self, data: bytes) -> bytes:
        return data[self.start + 4 : self.end]


def segments(data: bytes) -> Iterator[Segment]:
    """The last one starts the first scan, unless the file is damaged before that."""
    place = 2
    while len(head := data[place : place + 4]) == 4 and head[0] == 0xFF:
        segment = Segment(head[1], place, place + 2 + int.from_bytes(head[2:]))
        yield segment
        if segment.marker == START_OF_SCAN:
            return
        place = segment.end
