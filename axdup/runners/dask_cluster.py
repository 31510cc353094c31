"""Run a function on many batches, on those workers of a Dask cluster that have earned trust."""

import asyncio
import pickle
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from importlib.metadata import version
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from distributed import get_worker

from axdup.display import quote
from axdup.model.errors import AxdupError
from axdup.model.settings import ClusterSettings
from axdup.runners.dask_client import Connection, connected, words

_SHORTEST, _LONGEST = 0.3, 1.0  # seconds

_UNDER_WAY = 3  # batches for each thread
_WATCH_SECONDS = 1.0

Request = TypeVar("Request")
Result = TypeVar("Result")


class Batches:
    """Cuts the work into batches that outlast Dask's overhead, and still end together."""

    def __init__(self, costs: Iterable[float]) -> None:
        """In seconds, as a guess. The workers' own times then correct it."""
        self._before = [*accumulate(costs, initial=0.0)]
        self._next, self._timed = 0, False
        self._guessed = self._taken = 0.1

    def __bool__(self) -> bool:
        return self._next < len(self._before) - 1

    def take(self, threads: int) -> slice:
        start, slowness = self._next, self._taken / self._guessed
        left = (self._before[-1] - self._before[start]) * slowness
        seconds = min(_LONGEST, max(_SHORTEST, left / (4 * threads)))
        goal = self._before[start] + seconds / slowness
        self._next = bisect_left(self._before, goal, start + 1, len(self._before) - 1)
        if not self._timed:  # the guess may be far too low, so leave some for every thread
            self._next = min(self._next, start + 1 + len(self._before) // (3 * threads))
        return slice(start, self._next)

    def learn(self, batch: slice, seconds: float) -> None:
        self._timed = True
        self._guessed = 0.8 * self._guessed + self._before[batch.stop] - self._before[batch.start]
        self._taken = 0.8 * self._taken + seconds


class Trial(NamedTuple):
    """What a worker must pass, besides having our version, before its results are used."""

    task: Callable[[], object]  # runs on the worker
    fault_in: Callable[[Any], str | None]  # its answer; ends the sentence "The worker ..."


class Cluster:
    def __init__(self, settings: ClusterSettings, trial: Trial) -> None:
        self._settings, self._trial = settings, trial
        self._trusted: set[str] = set()

    def check(self) -> None:
        """Raises an AxdupError unless the scheduler and its workers can be used."""
        with connected(self._settings) as connection:
            self._check(connection)

    def map(
        self,
        function: Callable[[Sequence[Request]], list[Result]],
        requests: Sequence[Request],
        costs: Iterable[float],
    ) -> Iterator[tuple[slice, list[Result]]]:
        """Each batch's place and results, as they come. One that killed its workers is left out.

        `costs` guesses the seconds that each request takes.
        """
        if not requests:
            return
        batches, pending = Batches(costs), dict[Future[bytes | None], slice]()
        with connected(self._settings) as connection:
            threads, watched = self._check(connection), time.monotonic()
            while batches or pending:
                while batches and len(pending) < _UNDER_WAY * threads:
                    batch = batches.take(threads)
                    payload = pickle.dumps((function, requests[batch]))
                    pending[connection.start(connection.submit(_perform, payload))] = batch
                done, _ = wait(pending, _WATCH_SECONDS, FIRST_COMPLETED)
                for future in sorted(done, key=lambda x: bool(x.exception())):  # errors last
                    batch = pending.pop(future)
                    if (data := future.result()) is None:
                        continue
                    worker, seconds, results = pickle.loads(data)
                    if worker not in self._trusted:  # it has just joined
                        threads = self._admit_workers(connection)
                    if worker in self._trusted:
                        batches.learn(batch, seconds)
                        yield batch, results
                if pending and time.monotonic() - watched > _WATCH_SECONDS:
                    threads, watched = self._admit_workers(connection), time.monotonic()

    def _check(self, connection: Connection) -> int:
        """The scheduler unpickles the tasks, and so needs axdup too."""
        theirs = connection.start(connection.call(None, version, "axdup")).result()
        if fault := _wrong_version(theirs):
            raise AxdupError(f"The Dask scheduler at {connection.address} {fault}")
        return self._admit_workers(connection)

    def _admit_workers(self, connection: Connection) -> int:
        """Checks any that are new. Returns the number of threads of all."""
        workers = connection.start(connection.workers()).result()
        new = sorted(set(workers) - self._trusted)
        trials = [connection.start(self._fault_of(worker, connection)) for worker in new]
        faults = [trial.result() for trial in trials]
        if any(faults):  # one that was killed meanwhile is not at fault
            time.sleep(0.5)
            workers = connection.start(connection.workers()).result()
        for worker, fault in zip(new, faults, strict=True):
            if not fault:
                self._trusted.add(worker)
            elif worker in workers:
                raise AxdupError(f"The Dask worker at {quote(worker)} {fault}")
        return sum(workers.values())

    async def _fault_of(self, worker: str, connection: Connection) -> str | None:
        if fault := _wrong_version(await connection.call(worker, version, "axdup")):
            return fault
        answer = await connection.call(worker, _in_a_thread, self._trial.task)
        if isinstance(answer, Exception):
            return f"cannot look at the files: {words(answer)}."
        return self._trial.fault_in(answer)


def _wrong_version(theirs: object) -> str | None:
    ours = version("axdup")
    if isinstance(theirs, ImportError):
        return f"does not have axdup. Install axdup {ours} there."
    if isinstance(theirs, Exception):
        return f"cannot be checked: {words(theirs)}."
    if theirs != ours:
        return f"has axdup {quote(str(theirs))}. Install axdup {ours} there."
    return None


# These run on the workers.


def threads_of_this_worker() -> int:
    return int(get_worker().state.nthreads)


def _perform(payload: bytes) -> bytes:
    """One batch. It is pickled both ways, or Dask would search every tuple for futures."""
    function, requests = pickle.loads(payload)
    started = time.monotonic()
    results = function(requests)
    return pickle.dumps((get_worker().address, time.monotonic() - started, results))


async def _in_a_thread(task: Callable[[], object]) -> object:
    """A mount that hangs must not stop the worker."""
    return await asyncio.to_thread(task)
