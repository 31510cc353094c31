"""Drop repeats before they are sorted and written to a run. `seen.h` has the table."""

import mmap
import weakref

from axdup.fs.system import scratch
from axdup.lines.budget import Budget
from axdup.lines.kernel import kernel_for
from axdup.lines.records import Layout


class Seen:
    """For plain lines, of which any one can stand for its equals. It only saves work."""

    def __init__(self, layout: Layout, budget: Budget) -> None:
        self.budget = budget.beside_seen()
        self.kernel = kernel_for(layout, self.budget)
        self._end, table = layout.end, scratch(budget.seen)
        self._table: mmap.mmap | None = table
        self._in_use = weakref.ref(table)
        self._missed = 0.0  # the share of the latest block that was neither dropped nor remembered

    def drop_from(self, padded: mmap.mmap, size: int) -> tuple[int, int]:
        """In place. Returns the block's new size, and how many lines were dropped."""
        from axdup.lines._kernel import drop_seen

        if (table := self._table) is None:
            return size, 0
        kept, dropped, unremembered = drop_seen(padded, size, table, self._end)
        self._missed = unremembered / size
        return kept, dropped

    def has_left(self, runs: int) -> bool:
        """The table goes once it does not pay. Its room is free when no thread is using it."""
        if not self._pays(runs):
            self._table = None
        return self._in_use() is None

    def _pays(self, runs: int) -> bool:
        """It makes the runs short. Once they are many, it must be worth a second merge."""
        are_many = runs * self.budget.smallest_read > self.budget.range // 2
        return self._missed <= (0.25 if are_many else 0.75)
