"""Drop repeats before they are sorted and written to a run. `seen.h` has the table."""

import mmap

from axdup.fs.system import scratch
from axdup.lines.budget import Budget
from axdup.lines.kernel import kernel_for
from axdup.lines.records import Layout


class Seen:
    """For plain lines, of which any one can stand for its equals. It only saves work."""

    def __init__(self, layout: Layout, budget: Budget) -> None:
        self.budget = budget.beside_seen()
        self.kernel = kernel_for(layout, self.budget)
        self._table, self._end = scratch(budget.seen), layout.end
        self._missed = 0.0  # the share of the latest block that was neither dropped nor remembered

    def drop_from(self, padded: mmap.mmap, size: int) -> tuple[int, int]:
        """In place. Returns the block's new size, and how many lines were dropped."""
        from axdup.lines._kernel import drop_seen

        kept, dropped, unremembered = drop_seen(padded, size, self._table, self._end)
        self._missed = unremembered / size
        return kept, dropped

    def pays(self, runs: int) -> bool:
        """It makes the runs short. Once they are many, it must be worth a second merge."""
        are_many = runs * self.budget.smallest_read > self.budget.range // 2
        return self._missed <= (0.25 if are_many else 0.75)
