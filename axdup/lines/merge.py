"""Cut sorted runs into key ranges, which can then be sorted apart and written one after another."""

from collections.abc import Iterator, Sequence

from axdup.lines.budget import Budget
from axdup.lines.inputs import PADDING
from axdup.lines.runs import Run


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
    """The next whole lines of a run."""

    def __init__(self, run: Run, size: int) -> None:
        self.run, self.size = run, max(size, run.longest + 1)
        self.position = run.start
        self.load()

    def load(self) -> None:
        left = self.run.end - self.position
        self.data = data = self.run.store.read(self.position, min(self.size, left))
        self.end = data.rfind(b"\n") + 1
        self.first = data[: data.find(b"\n")]
        self.last = data[data.rfind(b"\n", 0, self.end - 1) + 1 : self.end - 1]
        self.is_final = self.end == left

    def take(self, bound: bytes | None) -> memoryview:
        """The lines up to and including `bound`."""
        data, low, high = self.data, 0, self.end
        if bound is None or self.last <= bound:
            low = high
        else:
            while low < high:
                start = data.rfind(b"\n", low, (low + high) >> 1) + 1 or low
                end = data.find(b"\n", start)
                if data[start:end] <= bound:
                    low = end + 1
                else:
                    high = start
        self.position += low
        self.load()
        return memoryview(data)[:low]


def ranges(runs: Sequence[Run], budget: Budget) -> Iterator[bytes]:
    """Padded blocks of lines. Every line in one sorts before every line in the next."""
    total = sum(run.end - run.start for run in runs)
    # Windows in proportion to their runs tend to end at about the same key.
    windows = [
        _Window(run, max(budget.smallest_read // 2, budget.range * (run.end - run.start) // total))
        for run in runs
        if run.end > run.start
    ]
    parts: list[memoryview] = []
    size = 0
    while windows:
        # No run can have an unread line at or below this.
        bound = min((window.last for window in windows if not window.is_final), default=None)
        giving = [window for window in windows if bound is None or window.first <= bound]
        size += sum(len(window.data) for window in giving)  # each part holds on to all of it
        parts += [window.take(bound) for window in giving]
        windows = [window for window in windows if window.end]
        if size >= budget.range // 2 or not windows:
            block = b"".join([*parts, bytes(PADDING)])
            parts, size = [], 0
            yield block
