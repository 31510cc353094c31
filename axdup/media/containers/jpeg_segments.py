"""The segments of a JPEG."""

import re
from collections.abc import Iterator
from typing import NamedTuple

BASELINE_FRAME, HUFFMAN_TABLES, START_OF_SCAN, RESTART_INTERVAL = 0xC0, 0xC4, 0xDA, 0xDD
END_OF_PICTURE = 0xD9
_MARKER = re.compile(rb"\xff[^\0\xff\xd0-\xd8\x01]")  # that has a length, or ends the picture


class Segment(NamedTuple):
    marker: int
    start: int  # of the marker
    end: int

    def body(self, data: bytes) -> bytes:
        return data[self.start + 4 : self.end]


def all_segments(data: bytes) -> Iterator[Segment]:
    """Also those between the scans. The last is the end marker, unless the file is cut short."""
    place = 2
    while marker := _MARKER.search(data, place):
        if marker[0][1] == END_OF_PICTURE:
            yield Segment(END_OF_PICTURE, *marker.span())
            return
        # Each is stepped over, since a thumbnail in one has an end of its own.
        place = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        yield Segment(marker[0][1], marker.start(), place)


def segments(data: bytes) -> Iterator[Segment]:
    """Those of its head. The last starts the first scan, unless the file is damaged before that."""
    for segment in all_segments(data):
        yield segment
        if segment.marker == START_OF_SCAN:
            return
