"""For --keep-order: sort the unique lines again, by the places where they first appeared."""

from contextlib import closing
from dataclasses import replace

from axdup.lines.kernel import Write
from axdup.lines.records import PADDING, Form
from axdup.lines.sorter import Sorter


def write_in_first_order(by_key: Sorter, write: Write, form: Form) -> int:
    """Returns the number of lines."""
    layout = replace(by_key.layout, by_place=True, field=0)
    # The first sorter holds its own runs and ranges meanwhile.
    budget = replace(by_key.budget, held=by_key.budget.held // 2)
    with closing(Sorter(layout, budget, by_key.folder, by_key.listener)) as by_place:
        feed = _Feed(by_place)
        by_key.write(feed.write, Form.TAGGED, "Merging")
        feed.flush()
        return by_place.write(write, form)


class _Feed:
    """Gathers records into blocks."""

    def __init__(self, sorter: Sorter) -> None:
        self._sorter, self._pending = sorter, bytearray()

    def write(self, data: bytes | memoryview) -> None:
        self._pending += data
        is_whole = self._pending.endswith(self._sorter.layout.end)  # a long line comes in parts
        if is_whole and len(self._pending) >= self._sorter.block_size() // 2:
            self.flush()

    def flush(self) -> None:
        block, self._pending = self._pending, bytearray()
        size = len(block)
        block += bytes(PADDING)
        self._sorter.add_records(memoryview(block), size)
