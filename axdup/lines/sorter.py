"""The external sort: blocks become runs, and runs are merged until one pass is left."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

from axdup.fs import progress
from axdup.fs.system import give_back
from axdup.lines import merge
from axdup.lines.budget import Budget
from axdup.lines.filtering import Cleaner
from axdup.lines.inputs import Block
from axdup.lines.kernel import Kernel, Sorted, Write, kernel_for
from axdup.lines.records import IN_RUN, LEFT_OUT, PADDING, Form, Layout
from axdup.lines.runs import Run, Store
from axdup.lines.seen import Seen

T = TypeVar("T")
R = TypeVar("R")


class Taken(NamedTuple):
    """Numbers of lines."""

    sorted: int = 0
    skipped: int = 0


def _with_turns(items: Iterable[T]) -> Iterator[tuple[T, threading.Event, threading.Event]]:
    """Each item with an event to wait for, and one to set for the next item."""
    turn = threading.Event()
    turn.set()
    for item in items:
        yield item, turn, (turn := threading.Event())


def _result(future: Future[R]) -> R:
    """Python misses a signal that comes just as a wait begins, until that wait ends."""
    while not wait([future], timeout=0.1).done:
        pass
    return future.result()


@dataclass
class Sorter:
    layout: Layout
    budget: Budget
    folder: str  # for temporary files

    def __post_init__(self) -> None:
        self._kernel = kernel_for(self.layout, self.budget)
        self._on_disk: list[Run] = []
        self._held: list[Run] = []
        self._spilling = False
        self._seen: Seen | None = None
        self._stores: list[Store] = []
        self._local = threading.local()
        self._pool = ThreadPoolExecutor(self.budget.threads)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        for store in self._stores:
            store.close()

    def block_size(self) -> int:
        """While runs or lines are held in memory, the blocks leave room for them."""
        if seen := self._seen:
            return seen.budget.block
        return self.budget.block // (1 if self._spilling else 6)

    def read(self, blocks: Iterable[Block], cleaner: Cleaner) -> Taken:
        total = Taken()
        for runs, taken in self._in_order(partial(self._cleaned_runs, cleaner), blocks):
            total = Taken(total.sorted + taken.sorted, total.skipped + taken.skipped)
            was_spilling = self._spilling
            self._keep(runs)
            if self._spilling and not was_spilling and self.budget.compiled:
                self._kernel.rest()
                self._seen = None if self.layout.tagged else Seen(self.layout, self.budget)
            elif self._seen and self._seen.has_left(len(self._on_disk)):
                self._seen = None
        self._seen = None
        self._kernel.rest()
        return total

    def add_records(self, padded: memoryview, size: int) -> None:
        """Tagged ones, from another sorter."""
        runs, _ = self._make_runs(self._kernel, padded, size, IN_RUN)
        self._keep(runs)

    def write(self, write: Write, form: Form, stage: str = "Writing") -> int:
        """Returns the number of lines."""
        runs = self._narrow(self._on_disk + self._held, 0 if self._spilling else self.budget.held)
        progress.stage(stage, sum(run.end - run.start for run in runs), "B")
        written, _ = self._merge(runs, write, form, progress.advance)
        self._release(runs)
        self._kernel.rest()
        return written

    def _keep(self, runs: list[Run]) -> None:
        for run in runs:
            (self._on_disk if run.store.on_disk else self._held).append(run)
        if sum(run.end - run.start for run in self._held) > self.budget.held:
            # Repeats may shrink them enough to go on without the disk.
            held, self._held = self._held, []
            run = self._merge_to_run(held, 0 if self._spilling else self.budget.held // 2)
            self._spilling |= run.store.on_disk
            give_back()  # the blocks may now grow into that room
            (self._on_disk if run.store.on_disk else self._held).append(run)

    def _cleaned_runs(self, cleaner: Cleaner, block: Block) -> tuple[list[Run], Taken]:
        size, skipped = cleaner.clean(block)
        kernel, repeats = self._kernel, 0
        if size and (seen := self._seen):
            kernel, (size, repeats) = seen.kernel, seen.drop_from(block.buffer, size)
        runs, lines = self._make_runs(kernel, memoryview(block.buffer), size, block.place)
        return runs, Taken(lines + repeats, skipped)

    def _make_runs(
        self, kernel: Kernel, padded: memoryview, size: int, place: int
    ) -> tuple[list[Run], int]:
        """Also returns the number of lines."""
        runs = []
        done = lines = 0
        while done < size:
            store = self._store_for_run()
            start, here = store.size, place if place in (IN_RUN, LEFT_OUT) else place + done
            found = kernel.sort(
                padded[done:], size - done, here, self.layout.run_form, store.write, whole=False
            )
            runs.append(Run(store, start, store.size, found.longest, found.shortest))
            done, lines = done + found.consumed, lines + found.read
        return runs, lines

    def _store_for_run(self) -> Store:
        if not self._spilling:
            return Store(self.folder, limit=2**62)  # `_keep` bounds these
        if not hasattr(self._local, "store"):
            self._local.store = self._new_store(0)
        store: Store = self._local.store
        return store

    def _narrow(self, runs: list[Run], limit: int) -> list[Run]:
        """Merge in levels, until the runs are few enough to be merged at once."""
        while len(groups := merge.groups(runs, self.budget)) > 1:
            store = self._new_store(limit)
            merged = [self._append_merged(group, store) for group in groups]
            self._release(runs)
            runs = merged
        return runs

    def _merge_to_run(self, runs: list[Run], limit: int) -> Run:
        runs = self._narrow(runs, 2 * self.budget.held)
        run = self._append_merged(runs, self._new_store(limit))
        self._release(runs)
        return run

    def _append_merged(self, runs: list[Run], store: Store) -> Run:
        start = store.size
        _, longest = self._merge(runs, store.write, self.layout.run_form, lambda _: None)
        progress.advance(0)
        return Run(store, start, store.size, longest, min(run.shortest for run in runs))

    def _merge(
        self, runs: list[Run], write: Write, form: Form, advance: Callable[[int], None]
    ) -> tuple[int, int]:
        """Returns the number of lines, and the length of the longest."""

        def sort(task: tuple[bytes, threading.Event, threading.Event]) -> Sorted:
            block, turn, done = task

            def write_in_turn(data: bytes | memoryview) -> None:
                turn.wait()  # writing here leaves the main thread free to read the runs
                write(data)

            try:
                size = len(block) - PADDING
                view = memoryview(block)
                return self._kernel.sort(view, size, IN_RUN, form, write_in_turn, whole=True)
            finally:
                turn.wait()  # it may have had nothing to write
                done.set()

        lines = longest = 0
        ranges = merge.ranges(runs, self.layout, self.budget)
        for found in self._in_order(sort, _with_turns(ranges)):
            lines, longest = lines + found.written, max(longest, found.longest)
            advance(found.consumed)
        return lines, longest

    def _in_order(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Like `map`, with one item at most waiting for a thread."""
        if not self.budget.compiled:
            yield from map(function, items)
            return
        pending: deque[Future[R]] = deque()
        try:
            for item in items:
                pending.append(self._pool.submit(function, item))
                if len(pending) > self.budget.threads:
                    yield _result(pending.popleft())
            while pending:
                yield _result(pending.popleft())
        finally:
            wait(pending)  # no thread may write once the output is closed

    def _new_store(self, limit: int) -> Store:
        store = Store(self.folder, limit)
        self._stores.append(store)
        return store

    def _release(self, runs: list[Run]) -> None:
        for store in {run.store for run in runs}:
            store.close()


def write_in_first_order(by_key: Sorter, write: Write, form: Form) -> int:
    """For --keep-order: sort again, by where each line first appeared. Returns their number."""
    layout = replace(by_key.layout, by_place=True, field=0)
    # The first sorter holds its own runs and ranges meanwhile.
    budget = replace(by_key.budget, held=by_key.budget.held // 2)
    with closing(Sorter(layout, budget, by_key.folder)) as by_place:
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
