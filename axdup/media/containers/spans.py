"""A stretch of bytes in memory, or of an open file that is read only where it is needed."""

import errno
import io
import os
import re
from dataclasses import dataclass
from typing import IO, Literal

_NO_END = 2**62
_MOST_READ = 2**18  # bytes of a file at once, whatever a header claims
_MOST_SEARCHED = 2**12  # bytes of a file


@dataclass(slots=True)
class Span:
    """As `Span(file)` it is for a look at the header, and gives up after a few hundred pieces.

    That never asks for the file's size: a zip member would be unpacked to find it.
    """

    source: bytes | IO[bytes]
    start: int = 0
    end: int = _NO_END
    most_pieces: int = 256  # that a walker meets in it

    @classmethod
    def whole(cls, source: bytes | IO[bytes]) -> "Span":
        """To be walked to its end."""
        size = len(source) if isinstance(source, bytes) else source.seek(0, os.SEEK_END)
        return cls(source, 0, size, _NO_END)

    @property
    def file(self) -> IO[bytes]:
        return io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source

    @property
    def is_in_memory(self) -> bool:
        return isinstance(self.source, bytes)

    @property
    def size(self) -> int:
        return max(0, self.end - self.start)

    def part(self, offset: int, size: int = _NO_END) -> "Span":
        start = self.start + offset
        return Span(self.source, start, min(start + size, self.end), self.most_pieces)

    def in_memory(self) -> "Span":
        """To go back in a zip member is to unpack it again from its start."""
        return self if self.is_in_memory else Span.whole(self.read())

    def read(self, offset: int = 0, size: int = _NO_END) -> bytes:
        start = self.start + offset
        if (size := min(size, self.end - start)) <= 0:
            return b""
        if isinstance(self.source, bytes):
            return self.source[start : start + size]
        try:
            self.source.seek(start)
        except OSError as error:
            if error.errno != errno.EINVAL:  # beyond the largest file that the volume can hold
                raise
            return b""
        return self.source.read(min(size, _MOST_READ))

    def number(self, offset: int, size: int, order: Literal["big", "little"] = "big") -> int:
        return int.from_bytes(self.read(offset, size), order)

    def find(self, pattern: re.Pattern[bytes], offset: int) -> int | None:
        """Where it next matches. In a file, only close by."""
        if isinstance(self.source, bytes):
            match = pattern.search(self.source, self.start + offset, self.end)
            return match.start() - self.start if match else None
        match = pattern.search(self.read(offset, _MOST_SEARCHED))
        return offset + match.start() if match else None
