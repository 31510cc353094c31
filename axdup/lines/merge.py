"""Cut sorted runs into key ranges, which can then be sorted apart and written one after another."""

from collections.abc import Iterator, Sequence

from axdup.lines.budget import Budget
from axdup.lines.records import PADDING, Layout
from axdup.lines.runs import Run

_READ_AHEAD = 4  # windows; with hundreds of runs, a read for each one is mostly overhead
_DISCARDS = 8  # for each run; one may wait for the disk, however little it frees


def groups(runs: Sequence[Run], budget: Budget) -> list[list[Run]]:
    """As many runs in each group as can be merged at once, and at least two."""
    found: list[list[Run]] = [[]]
    width = 0
    for run in runs:
        need = max(budget.smallest_read, run.longest)
        if len(found[-1]) >= 2 and width + need > budget.range:
            found.append([])
            width = 0
        found[-1].append(run)
        width += need
    return found


class _Window:
    """The next whole lines of a run: `data[start:end]`."""

    def __init__(self, run: Run, size: int, layout: Layout) -> None:
        self._line_end, self._key = layout.end, layout.key_of_record
        self.run, self.size = run, max(size, run.longest + 1)
        self._read_size = max(size * _READ_AHEAD, self.size)
        self.data, self.start = b"", 0
        self._offset = run.start  # of `data` in the store
        self._kept_from = run.start
        self._slide()

    def _slide(self) -> None:
        left = self.run.end - self._offset - self.start
        if len(self.data) - self.start < min(self.size, left):
            self._offset, self.start = self._offset + self.start, 0
            if self._offset - self._kept_from >= (self.run.end - self.run.start) // _DISCARDS:
                self._kept_from = self.run.store.discard(self._kept_from, self._offset)
            self.data = self.run.store.read(self._offset, min(self._read_size, left))
        data, start, line_end = self.data, self.start, self._line_end
        self.end = end = data.rfind(line_end, start, start + self.size) + 1 or start
        self.first = self._key(data[start : data.find(line_end, start)])
        self.last = self._key(data[data.rfind(line_end, start, end - 1) + 1 or start : end - 1])
        self.is_final = end - start == left

    def take(self, bound: bytes | None) -> memoryview:
        """The lines whose keys are up to and including `bound`."""
        data, low, high = self.data, self.start, self.end
        if bound is None or self.last <= bound:
            low = high
        while bound is not None and low < high:
            start = data.rfind(self._line_end, low, (low + high) >> 1) + 1 or low
            end = data.find(self._line_end, start)
            if self._key(data[start:end]) <= bound:
                low = end + 1
            else:
                high = start
        taken, self.start = memoryview(data)[self.start : low], low
        self._slide()
        return taken


def ranges(runs: Sequence[Run], layout: Layout, budget: Budget) -> Iterator[bytes]:
    """Padded blocks of lines. Every line in one sorts before every line in the next.

    This uses the runs up.
    """
    total = sum(run.end - run.start for run in runs)
    least = budget.smallest_read // 2
    on_disk = sum(run.store.on_disk for run in runs)  # those in memory need the room themselves
    width = budget.range_for(on_disk, min((run.shortest for run in runs), default=0))
    # Windows in proportion to their runs tend to end at about the same key.
    windows = [
        _Window(run, max(least, width * (run.end - run.start) // total), layout)
        for run in runs
        if run.end > run.start
    ]
    parts: list[memoryview] = []
    size = 0
    while windows:
        # No run can have an unread line at or below this.
        bound = min((window.last for window in windows if not window.is_final), default=None)
        giving = [window for window in windows if bound is None or window.first <= bound]
        parts += [window.take(bound) for window in giving]
        size += sum(map(len, parts[-len(giving) :]))
        windows = [window for window in windows if window.start < window.end]
        if size >= width // 4 or not windows:
            block = b"".join([*parts, bytes(PADDING)])
            parts, size = [], 0
            yield block
