"""Parts of an open file, which are read only when they are needed."""

import errno
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

_NO_END = 2**62  # we never ask for a file's size: a zip member would be unpacked to find it
_MOST_READ = 2**18  # bytes at once, whatever a header claims
_MOST_PARTS = 256


@dataclass(frozen=True, slots=True)
class Span:
    file: IO[bytes]
    start: int = 0
    end: int = _NO_END

    def read(self, offset: int = 0, size: int = _MOST_READ) -> bytes:
        start = self.start + offset
        size = min(size, self.end - start, _MOST_READ)
        if size <= 0:
            return b""
        try:
            self.file.seek(start)
        except OSError as error:
            if error.errno != errno.EINVAL:  # beyond the largest file that the volume can hold
                raise
            return b""
        return self.file.read(size)

    def part(self, offset: int, size: int = _NO_END) -> "Span":
        return Span(self.file, self.start + offset, min(self.start + offset + size, self.end))

    def boxes(self) -> Iterator[tuple[bytes, "Span"]]:
        """The type and the contents of each, as in MP4, MOV, HEIF, CR3 and JPEG XL."""
        place = 0
        for _ in range(_MOST_PARTS):
            if len(head := self.read(place, 8)) < 8:
                return
            size, header = int.from_bytes(head[:4]) or _NO_END, 8
            if size == 1:
                size, header = int.from_bytes(self.read(place + 8, 8)), 16
            if size < header:
                return
            yield head[4:], self.part(place + header, size - header)
            place += size

    def box(self, wanted: bytes) -> "Span":
        """The first of this type, or an empty span."""
        return next((inner for kind, inner in self.boxes() if kind == wanted), self.part(0, 0))

    def jpeg_segments(self) -> Iterator[tuple[int, "Span"]]:
        """The marker and the contents of each, up to the picture."""
        place = 2
        for _ in range(_MOST_PARTS):
            head = self.read(place, 4)
            if len(head) < 4 or head[0] != 0xFF or head[1] == 0xDA:
                return
            if head[1] == 0xFF:  # padding
                place += 1
                continue
            size = int.from_bytes(head[2:])
            yield head[1], self.part(place + 4, size - 2)
            place += 2 + size

    def png_chunks(self) -> Iterator[tuple[bytes, "Span"]]:
        place = 8
        for _ in range(_MOST_PARTS):
            if len(head := self.read(place, 8)) < 8:
                return
            size = int.from_bytes(head[:4])
            yield head[4:], self.part(place + 8, size)
            place += 12 + size

    def riff_chunks(self) -> Iterator[tuple[bytes, "Span"]]:
        place = 12
        for _ in range(_MOST_PARTS):
            if len(head := self.read(place, 8)) < 8:
                return
            size = int.from_bytes(head[4:], "little")
            yield head[:4], self.part(place + 8, size)
            place += 8 + size + size % 2
