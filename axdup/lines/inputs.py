"""Read the inputs as blocks of whole lines."""

import codecs
import glob
import mmap
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

from axdup.fs.errors import reason
from axdup.model.display import quote
from axdup.model.errors import AxdupError

STDIN = "-"
MAX_LINE = 64 * 2**20
PADDING = 16  # after a block: room for a last newline, and for reading its last bytes as a word


class Block(NamedTuple):
    buffer: mmap.mmap
    size: int  # up to and including the last newline


def expand(patterns: Iterable[str]) -> list[str]:
    """A name that exists stands for itself, even if it holds `*` or `[`."""
    paths = []
    for pattern in patterns:
        if pattern == STDIN or os.path.lexists(pattern):
            paths.append(pattern)
        elif found := sorted(p for p in glob.glob(pattern) if not os.path.isdir(p)):
            paths += found
        else:
            raise AxdupError(f"No file matches {quote(pattern) or repr('')}.")
    return paths


def total_size(paths: Sequence[str]) -> int | None:
    """None if a pipe is among the inputs. A missing input is refused here, before any work."""
    sizes = []
    for path in paths:
        try:
            status = os.fstat(0) if path == STDIN else os.stat(path)
        except OSError as error:
            raise _unreadable(path, reason(error)) from None
        if stat.S_ISDIR(status.st_mode):
            raise _unreadable(path, "it is a folder")
        sizes.append(status.st_size if stat.S_ISREG(status.st_mode) else -1)
    return None if -1 in sizes else sum(sizes)


def _unreadable(path: str, why: str) -> AxdupError:
    return AxdupError(f"Cannot read {'standard input' if path == STDIN else quote(path)}: {why}.")


class Reader:
    """Fills a ring of buffers in turn, so a block is valid until `buffers` more are read."""

    def __init__(self, buffers: int, capacity: int, on_read: Callable[[int], object]) -> None:
        # Pages are taken only when touched, so the room for the longest line costs nothing.
        room = capacity + MAX_LINE + 2 * PADDING
        self._ring = cycle([mmap.mmap(-1, room, mmap.MAP_PRIVATE) for _ in range(buffers)])
        self._on_read = on_read

    def blocks(self, paths: Sequence[str], raw: bool, size: Callable[[], int]) -> Iterator[Block]:
        buffer, filled = next(self._ring), 0
        for path in paths:
            try:
                with open(
                    sys.stdin.fileno() if path == STDIN else path, "rb", -1, closefd=path != STDIN
                ) as file:
                    start = file.read(3)
                    start = start if raw else _without_bom(start, path)
                    buffer[filled : filled + len(start)] = start
                    filled += len(start)
                    while True:
                        filled += file.readinto(memoryview(buffer)[filled : max(filled, size())])
                        line_start = buffer.rfind(b"\n", 0, filled) + 1
                        if line_start < filled:
                            filled = self._finish_line(
                                file.readline, buffer, filled, line_start, path
                            )
                        if filled < size():
                            break
                        if filled > MAX_LINE:
                            _check_lengths(buffer, filled, path)
                        self._on_read(filled)
                        yield Block(buffer, filled)
                        buffer, filled = next(self._ring), 0
            except OSError as error:
                raise _unreadable(path, reason(error)) from None
        if filled > MAX_LINE:
            _check_lengths(buffer, filled, paths[-1])
        self._on_read(filled)
        yield Block(buffer, filled)

    @staticmethod
    def _finish_line(
        readline: Callable[[int], bytes], buffer: mmap.mmap, filled: int, start: int, path: str
    ) -> int:
        while buffer[filled - 1] != ord("\n"):
            part = readline(2**20) or b"\n"  # an input's last line is not glued to the next's first
            if filled + len(part.removesuffix(b"\n")) - start > MAX_LINE:
                raise _too_long(path)
            buffer[filled : filled + len(part)] = part
            filled += len(part)
        return filled


def _check_lengths(buffer: mmap.mmap, size: int, path: str) -> None:
    start = 0
    while start < size:
        start = buffer.rfind(b"\n", start, min(size, start + MAX_LINE + 1)) + 1
        if not start:
            raise _too_long(path)


def _too_long(path: str) -> AxdupError:
    return _unreadable(path, f"it has a line over the limit of {MAX_LINE // 2**20} MiB")


def _without_bom(start: bytes, path: str) -> bytes:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _unreadable(
            path, "it is UTF-16. Convert it with `iconv -f UTF-16 -t UTF-8`, or use --raw"
        )
    return start.removeprefix(codecs.BOM_UTF8)
