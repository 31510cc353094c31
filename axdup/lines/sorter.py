"""The external sort: blocks become runs, and runs are merged until one pass is left."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TypeVar

from axdup.fs.progress import Listener
from axdup.lines import merge
from axdup.lines.budget import Budget
from axdup.lines.inputs import PADDING, Block, Reader
from axdup.lines.kernel import Kernel, Write, Written
from axdup.lines.runs import Run, Store

T = TypeVar("T")
R = TypeVar("R")


def _with_turns(items: Iterable[T]) -> Iterator[tuple[T, threading.Event, threading.Event]]:
    """Each item with an event to wait for, and one to set for the next item."""
    turn = threading.Event()
    turn.set()
    for item in items:
        yield item, turn, (turn := threading.Event())


@dataclass
class Sorter:
    kernel: Kernel
    budget: Budget
    folder: str  # for temporary files
    raw: bool
    listener: Listener | None = None

    def __post_init__(self) -> None:
        self.runs: list[Run] = []
        self.lines_read = self.lines_skipped = 0
        self._spilling = False
        self._stores: list[Store] = []
        self._local = threading.local()
        self._pool = ThreadPoolExecutor(self.budget.threads)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        for store in self._stores:
            store.close()

    def read(self, paths: Sequence[str], size: int | None) -> None:
        budget = self.budget
        self._stage("Reading", size or 0)
        reader = Reader(budget.threads + 1, budget.block, self._advance)
        # While runs are held in memory, the blocks leave room for them.
        blocks = reader.blocks(
            paths, self.raw, lambda: budget.block // (1 if self._spilling else 6)
        )
        held: list[Run] = []
        for runs, read, kept in self._in_order(self._make_runs, blocks):
            self.lines_read += read
            self.lines_skipped += read - kept
            for run in runs:
                (self.runs if run.store.on_disk else held).append(run)
            if sum(run.end - run.start for run in held) > budget.held:
                # Repeats may shrink them enough to go on without the disk.
                run = self._merge_to_run(held, 0 if self._spilling else budget.held // 2)
                self._spilling |= run.store.on_disk
                held = []
                (self.runs if run.store.on_disk else held).append(run)
        self.runs += held

    def write(self, write: Write) -> int:
        """Returns the number of lines."""
        runs = self._narrow(self.runs, 0 if self._spilling else self.budget.held)
        self._stage("Writing", sum(run.end - run.start for run in runs))
        return self._merge(runs, write, self._advance).lines

    def _make_runs(self, block: Block) -> tuple[list[Run], int, int]:
        """Also returns the lines read, and those not skipped."""
        buffer, size = block
        view = memoryview(buffer)
        runs = []
        read = kept = lines = 0
        end = position = 0  # view[:end] is cleaned, and not sorted yet
        while position < size:
            stop = buffer.find(b"\n", min(position + self.budget.block_lines // 2, size - 1)) + 1
            piece = view[position:stop]
            count = self.kernel.count(piece)
            read += count
            if not self.raw and buffer.find(b"\r", position, stop) >= 0:
                piece = memoryview(bytes(piece).replace(b"\r\n", b"\n"))
            if self.kernel.patterns:
                piece = memoryview(self.kernel.drop_matches(bytes(piece)))
                count = self.kernel.count(piece)
            if lines + count > self.budget.block_lines:
                runs.append(self._sort_to_run(view, end))
                end = lines = 0
            if end + len(piece) != stop:
                view[end : end + len(piece)] = piece
            end, position = end + len(piece), stop
            lines, kept = lines + count, kept + count
        if lines:
            runs.append(self._sort_to_run(view, end))
        return runs, read, kept

    def _sort_to_run(self, padded: memoryview, size: int) -> Run:
        if not self._spilling:
            store = Store(self.folder, limit=size)
        elif not (store := getattr(self._local, "store", None)):  # type: ignore[assignment]
            store = self._local.store = self._new_store(0)
        start = store.size
        written = self.kernel.sort(padded, size, store.write)
        return Run(store, start, store.size, written.longest)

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
        written = self._merge(runs, store.write, lambda _: self._advance(0))
        return Run(store, start, store.size, written.longest)

    def _merge(self, runs: list[Run], write: Write, advance: Callable[[int], None]) -> Written:
        def sort(task: tuple[bytes, threading.Event, threading.Event]) -> tuple[Written, int]:
            block, turn, done = task
            parts: list[bytes | memoryview] = []
            try:
                written = self.kernel.sort(memoryview(block), len(block) - PADDING, parts.append)
                turn.wait()  # writing here leaves the main thread free to read the runs
                while parts:
                    write(parts.pop(0))
            finally:
                done.set()
            return written, len(block) - PADDING

        lines = longest = 0
        for written, size in self._in_order(sort, _with_turns(merge.ranges(runs, self.budget))):
            lines, longest = lines + written.lines, max(longest, written.longest)
            advance(size)
        return Written(lines, longest)

    def _in_order(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Like `map`, with one item at most waiting for a thread."""
        if not self.budget.vectorised:
            yield from map(function, items)
            return
        pending: deque[Future[R]] = deque()
        try:
            for item in items:
                pending.append(self._pool.submit(function, item))
                if len(pending) > self.budget.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            wait(pending)  # no thread may write once the output is closed

    def _new_store(self, limit: int) -> Store:
        store = Store(self.folder, limit)
        self._stores.append(store)
        return store

    def _release(self, runs: list[Run]) -> None:
        for store in {run.store for run in runs}:
            store.close()

    def _stage(self, name: str, total: int) -> None:
        if self.listener:
            self.listener.stage(name, total, "B")

    def _advance(self, amount: int) -> None:
        if self.listener:
            self.listener.advance(amount)
