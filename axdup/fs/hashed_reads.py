"""Read a file in any order, and learn its digest from what passes by."""

import io
import os
from typing import TYPE_CHECKING

from blake3 import blake3

from axdup.fs.opened import CHUNK, Opened

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_SHORT_GAP = 4 * CHUNK  # a reader that skips less than this is taken to be on its way through


class HashedReads(io.FileIO):
    """It has no path, so nothing that reads it can look for other files beside it."""

    def __init__(self, opened: Opened, digest: str | None = None) -> None:
        """With a digest that is known already, nothing is hashed."""
        super().__init__(opened.descriptor, closefd=False)
        self._opened, self._digest = opened, digest
        self._hasher, self._hashed = blake3(), 0
        self._error: OSError | None = None

    def readinto(self, buffer: "WriteableBuffer") -> int:
        offset = self.tell()
        try:
            count = super().readinto(buffer) or 0
            if not self._digest and offset - _SHORT_GAP <= self._hashed < offset + count:
                self._catch_up(offset)
                self._hasher.update(memoryview(buffer)[self._hashed - offset : count])
                self._hashed = offset + count
        except OSError as error:
            self._error = error
            raise
        return count

    def digest(self) -> str:
        """Reads the rest. A failed read is raised again, since the reader may have gone on."""
        if self._error:
            raise self._error
        if not self._digest:
            self._catch_up(self._opened.status.st_size)
            self._digest = self._hasher.hexdigest()
        return self._digest

    def _catch_up(self, end: int) -> None:
        while self._hashed < end:
            chunk = os.pread(self.fileno(), min(CHUNK, end - self._hashed), self._hashed)
            if not chunk:
                return
            self._hasher.update(chunk)
            self._hashed += len(chunk)
