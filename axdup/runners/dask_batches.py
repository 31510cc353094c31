"""Cut the work into batches that outlast Dask's overhead, and still end together."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate

_SHORTEST, _LONGEST = 0.3, 1.0  # seconds


class Batches:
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
