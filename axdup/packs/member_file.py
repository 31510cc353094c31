"""A member as a file that can be looked into while it is hashed."""

import io
from collections import deque
from collections.abc import Callable

from blake3 import blake3

from axdup.fs.errors import Refused
from axdup.packs.reader import Pack

_WINDOW = 32  # chunks that are held. A header seldom points further back than that


class MemberFile(io.BufferedIOBase):
    """It can seek anywhere, but a step back beyond its window starts the member anew."""

    def __init__(self, pack: Pack, number: int, on_chunk: Callable[[], None]) -> None:
        self._pack, self._number, self._on_chunk = pack, number, on_chunk
        self._position = 0
        self._refusal: Refused | None = None
        self._start()

    def _start(self) -> None:
        self._chunks, self._hasher = self._pack.chunks(self._number), blake3()
        self._window: deque[tuple[int, bytes]] = deque(maxlen=_WINDOW)  # each with its offset
        self._end = 0  # of what was hashed

    def _advance(self) -> bytes:
        if self._refusal:  # or the end of the chunks would pass for that of the member
            raise self._refusal
        try:
            chunk = next(self._chunks, b"")
        except Refused as error:
            self._refusal = error
            raise
        self._hasher.update(chunk)
        self._end += len(chunk)
        self._on_chunk()
        return chunk

    def digest(self) -> str:
        """Reads the rest, and ends the looking."""
        self._window.clear()
        while self._advance():
            pass
        return self._hasher.hexdigest()

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            raise io.UnsupportedOperation("A member may not fit in memory")
        start, stop = self._position, self._position + size
        if self._window and start < self._window[0][0]:
            self._start()
        parts = [_part(held, start, stop) for held in self._window]
        while self._end < stop and (chunk := self._advance()):
            self._window.append((self._end - len(chunk), chunk))
            parts.append(_part(self._window[-1], start, stop))
        data = b"".join(parts)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence != io.SEEK_SET or offset < 0:
            raise io.UnsupportedOperation("A member seeks only from its start")
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position


def _part(held: tuple[int, bytes], start: int, stop: int) -> bytes:
    offset, chunk = held
    return chunk[max(0, start - offset) : max(0, stop - offset)]
