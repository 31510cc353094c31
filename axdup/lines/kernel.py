"""Sort one block of lines. `_kernel.c` does this work, unless the install had no compiler."""

import mmap
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from itertools import groupby, islice
from typing import NamedTuple, TypeAlias

from axdup.fs.system import scratch
from axdup.lines.budget import BYTES_TO_SORT, Budget
from axdup.lines.records import IN_RUN, LEFT_OUT, NUMBER, TAG, Form, Layout, packed, unpacked

Write: TypeAlias = Callable[[bytes | memoryview], object]  # it must not hold on to a view

IS_COMPILED = find_spec("axdup.lines._kernel") is not None


class Sorted(NamedTuple):
    consumed: int  # bytes
    read: int  # lines
    written: int
    longest: int  # record that was written
    shortest: int = 0  # no record but an empty one is shorter


class Kernel:
    def __init__(self, layout: Layout, budget: Budget) -> None:
        self.layout, self._budget = layout, budget

    def sort(
        self, padded: memoryview, size: int, place: int, form: Form, write: Write, *, whole: bool
    ) -> Sorted:
        """Writes the first line of each key in `padded[:size]`, in order.

        Unless `whole`, it takes only as many lines as the budget allows. `place` is that of the
        first byte in the input, or LEFT_OUT or IN_RUN.
        """
        end = self.layout.end
        *lines, rest = bytes(padded[:size]).split(end, -1 if whole else self._budget.block_lines)
        consumed = size - len(rest)
        del rest
        if self.layout.tagged:
            records = self._first_lines(lines, place, form)
        else:
            lines.sort()
            records = (line for line, _ in groupby(lines))
        written = longest = 0
        while some := list(islice(records, 2048)):  # `join` takes 80 bytes for each item
            written, longest = written + len(some), max(longest, *map(len, some))
            write(end.join([*some, b""]))
        return Sorted(consumed, len(lines), written, longest)

    def _first_lines(self, lines: list[bytes], place: int, form: Form) -> Iterator[bytes]:
        found = sorted(self._parsed(lines, place))
        for _, equals in groupby(found, lambda record: record.key):
            first, *others = equals
            times = first.times + sum(other.times for other in others)
            if form == Form.TAGGED:
                yield packed(first.place) + packed(times) + first.line
            elif first.place != LEFT_OUT:
                yield b"%7d %b" % (times, first.line) if form == Form.COUNTED else first.line

    def _parsed(self, lines: Iterable[bytes], place: int) -> Iterator["_Record"]:
        for line in lines:
            if place == IN_RUN:
                numbers = unpacked(line[:NUMBER]), unpacked(line[NUMBER:TAG])
                yield _Record(self.layout.key_of_record(line), *numbers, line[TAG:])
            else:
                yield _Record(self.layout.key_of_line(line), place, 1, line)
                if place != LEFT_OUT:
                    place += len(line) + 1

    def rest(self) -> None:
        """Gives back the memory that it keeps from one block to the next."""


class _Record(NamedTuple):
    key: bytes
    place: int
    times: int
    line: bytes


class CompiledKernel(Kernel):
    def __init__(self, layout: Layout, budget: Budget) -> None:
        super().__init__(layout, budget)
        self._idle: list[tuple[mmap.mmap, mmap.mmap]] = []  # new pages would cost a third more

    def sort(
        self, padded: memoryview, size: int, place: int, form: Form, write: Write, *, whole: bool
    ) -> Sorted:
        from axdup.lines._kernel import sort

        layout, room = self.layout, size if whole else self._budget.block_lines
        try:
            work, out = self._idle.pop()
        except IndexError:
            work, out = scratch(room * BYTES_TO_SORT), scratch(self._budget.range + 2**12)
        if len(work) < room * BYTES_TO_SORT:
            work = scratch((room + room // 4) * BYTES_TO_SORT)
        is_tagged = layout.tagged and place == IN_RUN
        shape = layout.end, layout.delimiter, layout.field, layout.quoted, layout.by_place
        found = Sorted(*sort(padded, size, work, room, out, write, *shape, is_tagged, place, form))
        self._idle.append((work, out))
        return found

    def rest(self) -> None:
        self._idle.clear()


def kernel_for(layout: Layout, budget: Budget) -> Kernel:
    return CompiledKernel(layout, budget) if budget.compiled else Kernel(layout, budget)
