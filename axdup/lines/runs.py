"""Runs of sorted, unique lines, in memory or in temporary files that have no name."""

import os
import tempfile
from typing import IO, NamedTuple

from axdup.display import quote
from axdup.fs.blocks import punch_hole
from axdup.fs.errors import reason
from axdup.model.errors import AxdupError

_HOLE = 2**20  # the unit in which room is given back; a multiple of any page size


class Store:
    """Bytes that are appended by one thread at a time. Past `limit`, they move to disk."""

    def __init__(self, folder: str, limit: int = 0) -> None:
        self._folder, self._limit = folder, limit
        self._memory = bytearray()
        self._file: IO[bytes] | None = None
        self.size = 0

    @property
    def on_disk(self) -> bool:
        return self._file is not None

    def write(self, data: bytes | memoryview) -> None:
        self.size += len(data)
        if self.size <= self._limit:
            self._memory += data
            return
        try:
            if not self._file:
                self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
            for part in memoryview(self._memory), memoryview(data):
                while part:
                    part = part[os.write(self._file.fileno(), part) :]
            self._memory = bytearray()
        except OSError as error:
            raise AxdupError(
                f"Cannot write temporary files in {quote(self._folder)}: {reason(error)}."
                " Choose another folder with --tmp-dir."
            ) from None

    def read(self, start: int, size: int) -> bytes:
        if self._file:
            return os.pread(self._file.fileno(), size, start)
        return bytes(memoryview(self._memory)[start : start + size])

    def discard(self, start: int, end: int) -> int:
        """Give back the room of bytes that will not be read again. Returns where to go on from.

        The output then takes over their disk blocks and cache pages, instead of needing new ones.
        """
        first, last = start + -start % _HOLE, end - end % _HOLE
        if not self._file or first >= last:
            return start
        punch_hole(self._file.fileno(), first, last - first)
        return last

    def close(self) -> None:
        self._memory = bytearray()
        if self._file:
            self._file.close()


class Run(NamedTuple):
    store: Store
    start: int
    end: int
    longest: int  # line
    shortest: int  # no line but an empty one is shorter
