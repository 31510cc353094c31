"""Read the inputs as blocks of whole lines."""

import codecs
import glob
import mmap
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from itertools import cycle
from typing import NamedTuple, cast

from axdup.display import quote
from axdup.fs import progress
from axdup.fs.errors import reason
from axdup.fs.system import scratch
from axdup.lines.compression import WrongFormat, damage, decompressing
from axdup.lines.records import LEFT_OUT, PADDING, Layout
from axdup.model.errors import AxdupError

STDIN = "-"
MAX_LINE = 64 * 2**20
_READ = 2**20  # bytes at a time
_SAMPLE = 2**16  # bytes at the start of an input, in which its line ends are judged


class Block(NamedTuple):
    buffer: mmap.mmap
    size: int  # up to and including the last line end
    place: int  # of its first byte among all the input, or LEFT_OUT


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


def status_of(path: str) -> os.stat_result:
    return os.fstat(0) if path == STDIN else os.stat(path)


def total_size(paths: Sequence[str]) -> int | None:
    """None if a pipe is among the inputs. A missing input is refused here, before any work."""
    sizes = []
    for path in paths:
        try:
            status = status_of(path)
        except OSError as error:
            raise _unreadable(path, reason(error)) from None
        if stat.S_ISDIR(status.st_mode):
            raise _unreadable(path, "it is a folder")
        sizes.append(status.st_size if stat.S_ISREG(status.st_mode) else -1)
    return None if -1 in sizes else sum(sizes)


def _unreadable(path: str, why: str) -> AxdupError:
    return AxdupError(f"Cannot read {name_of(path)}: {why}.")


def name_of(path: str) -> str:
    return "standard input" if path == STDIN else quote(path)


class _Input:
    """One open input. Whatever goes wrong in reading it becomes an error that names it."""

    def __init__(self, path: str, file: BufferedReader, raw: bool) -> None:
        self.path, self._file, self._told = path, file, 0
        self.lines = file if raw else decompressing(file, path)

    def progress(self, plain_bytes: int) -> int:
        """The bytes of the file itself that were read since the last call."""
        if self.lines is self._file or not self._file.seekable():
            return plain_bytes
        before, self._told = self._told, self._file.tell()
        return self._told - before


@contextmanager
def _opened(path: str, raw: bool) -> Iterator[_Input]:
    name = sys.stdin.fileno() if path == STDIN else path
    try:
        with open(name, "rb", _SAMPLE, closefd=path != STDIN) as file:
            yield _Input(path, cast(BufferedReader, file), raw)
    except (AxdupError, MemoryError, Warning):
        raise
    except Exception as error:  # noqa: BLE001 - each decompressor has its own
        if isinstance(error, OSError) and error.errno:
            raise _unreadable(path, reason(error)) from None
        hint = ". If it is plain text, use --raw" if isinstance(error, WrongFormat) else ""
        raise _unreadable(path, damage(error) + hint) from None


@dataclass
class Reader:
    """Fills a ring of buffers in turn, so a block is valid until `buffers` more are read."""

    buffers: int
    capacity: int
    layout: Layout
    raw: bool
    warn: Callable[[str], object]
    on_keyless: Callable[[str], object]  # with an input in which no line has the key's field

    @property
    def end(self) -> bytes:
        return self.layout.end

    def blocks(
        self, paths: Sequence[str], size: Callable[[], int], *, left_out: bool = False
    ) -> Iterator[Block]:
        # Pages are taken only when touched, so the room for the longest line costs nothing.
        room = self.capacity + MAX_LINE + 2 * PADDING
        ring = cycle([scratch(room) for _ in range(self.buffers)])
        buffer, filled, place = next(ring), 0, LEFT_OUT + 1
        for path in paths:
            with _opened(path, self.raw) as source:
                start, has_more = self._start_of(source), True
                first, has_lines, has_key = filled, False, self.layout.field < 2
                buffer[filled : filled + len(start)] = start
                filled += len(start)
                while has_more:
                    before, wanted = filled, max(filled, size(), 1)
                    filled = self._fill(source, buffer, filled, wanted)
                    progress.advance(source.progress(filled - before))
                    has_lines = has_lines or filled > first
                    has_key = has_key or self._has_key(buffer, first, filled)
                    if has_more := filled >= wanted:
                        yield Block(buffer, filled, LEFT_OUT if left_out else place)
                        buffer, first, filled, place = next(ring), 0, 0, place + filled
            if has_lines and not has_key:
                self.on_keyless(path)
        yield Block(buffer, filled, LEFT_OUT if left_out else place)

    def _has_key(self, buffer: mmap.mmap, start: int, stop: int) -> bool:
        """Whether any of these lines has the field."""
        while (delimiter := buffer.find(self.layout.delimiter, start, stop)) >= 0:
            first = max(start, buffer.rfind(self.end, start, delimiter) + 1)
            start = buffer.find(self.end, delimiter, stop)
            line = buffer[first:start]
            if self.layout.has_key(line if self.raw else line.removesuffix(b"\r")):
                return True
        return False

    def _start_of(self, source: _Input) -> bytes:
        if self.raw or self.end != b"\n":
            return b""
        start = _without_bom(source.lines.read(3), source.path)
        sample = start + source.lines.peek(_SAMPLE)[:_SAMPLE]
        if sample.count(b"\r") - sample.count(b"\r\n") > sample.count(b"\n"):
            self.warn(
                f"The lines of {name_of(source.path)} seem to end in CR alone, which does not end"
                " a line here. Convert it with `tr '\\r' '\\n'`."
            )
        return start

    def _fill(self, source: _Input, buffer: mmap.mmap, filled: int, wanted: int) -> int:
        """Up to a line's end. It stops short of `wanted` only at the end of the input."""
        view = memoryview(buffer)
        # A decompressor makes a copy of all that it is asked for.
        while count := source.lines.readinto(view[filled : min(wanted, filled + _READ)]):
            filled += count
        start = buffer.rfind(self.end, 0, filled) + 1
        while start < filled and buffer[filled - 1 : filled] != self.end:
            line, end, _ = source.lines.peek(1).partition(self.end)
            # An input's last line is not glued to the next's first.
            part = source.lines.read(len(line + end)) or self.end
            if filled + len(line) - start > MAX_LINE:
                raise _too_long(source.path)
            buffer[filled : filled + len(part)] = part
            filled += len(part)
        start = 0
        while filled - start > MAX_LINE:
            start = buffer.rfind(self.end, start, start + MAX_LINE + 1) + 1
            if not start:
                raise _too_long(source.path)
        return filled


def _too_long(path: str) -> AxdupError:
    return _unreadable(path, f"it has a line over the limit of {MAX_LINE // 2**20} MiB")


def _without_bom(start: bytes, path: str) -> bytes:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _unreadable(
            path, "it is UTF-16. Convert it with `iconv -f UTF-16 -t UTF-8`, or use --raw"
        )
    return start.removeprefix(codecs.BOM_UTF8)
