"""The work on one block of lines, in plain Python for budgets that numpy and Arrow would fill."""

from collections.abc import Callable, Sequence
from itertools import groupby, islice
from typing import NamedTuple, TypeAlias

from axdup.lines.patterns import as_characters, compile_all

Write: TypeAlias = Callable[[bytes | memoryview], object]


class Written(NamedTuple):
    lines: int
    longest: int


class Kernel:
    """Every argument is whole lines, each with its newline."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.patterns = patterns
        self._searches = compile_all(patterns)

    def count(self, lines: memoryview) -> int:
        return bytes(lines).count(b"\n")

    def drop_matches(self, lines: bytes) -> bytes:
        pairs = zip(lines.split(b"\n")[:-1], as_characters(lines).split(b"\n"), strict=False)
        kept = [line for line, text in pairs if not any(search(text) for search in self._searches)]
        return b"\n".join([*kept, b""])

    def sort(self, padded: memoryview, size: int, write: Write) -> Written:
        """Write the unique lines of `padded[:size]` in order. Sixteen more bytes must follow."""
        lines = bytes(padded[:size]).split(b"\n")
        lines.pop()
        lines.sort()
        unique = (line for line, _ in groupby(lines))
        count = 0
        while some := list(islice(unique, 2048)):  # `join` takes 80 bytes for each item
            count += len(some)
            write(b"\n".join([*some, b""]))
        return Written(count, max(map(len, lines), default=0))
