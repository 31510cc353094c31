"""The sums of a review's savings. After a choice, only the groups that it touched are counted."""

import threading
import time
from collections import Counter
from functools import lru_cache
from itertools import compress, count
from operator import is_not
from typing import NamedTuple

from axdup.review.review import Review
from axdup.review.savings import Foreseen


class Share(NamedTuple):
    """What bytes are summed under."""

    kind: str
    folder: str
    ready: bool  # for a clean, or else waiting for a choice
    version: bool  # it goes although no exact copy of it stays


_share = lru_cache(2**14)(Share)  # one for all the files of a folder


class Sums(NamedTuple):
    sizes: Counter[Share]
    uncounted: int  # groups that are missing from the sizes, or in them as they were before


class Totals:
    def __init__(self, review: Review) -> None:
        self._review = review
        self.kinds = {group.kind for group in review.groups}
        self._lock = threading.Lock()
        self._sizes: Counter[Share] = Counter()
        self._parts: list[tuple[tuple[Share, int], ...]] = [()] * len(review.groups)
        self._counted_from: list[Foreseen | bool] = [False] * len(review.groups)

    def sums(self, seconds: float = float("inf")) -> Sums:
        """Counts for about so long at most. The next call goes on from there."""
        deadline = time.monotonic() + seconds
        with self._lock:
            # Planning some groups may plan others again, which were counted already.
            while stale := self._stale():
                left = len(stale)
                for some in self._review.batches(stale):
                    self._count(some)
                    left -= len(some)
                    if left and time.monotonic() > deadline:
                        return Sums(+self._sizes, left)
            return Sums(+self._sizes, 0)

    def of_group(self, number: int) -> tuple[tuple[Share, int], ...]:
        """As `sums` last counted it."""
        return self._parts[number]

    def _stale(self) -> list[int]:
        return list(
            compress(count(), map(is_not, self._review.savings.known(), self._counted_from))
        )

    def _count(self, numbers: list[int]) -> None:
        for number, plan in zip(numbers, self._review.savings.planned(numbers), strict=True):
            for share, size in self._parts[number]:
                self._sizes[share] -= size
            parts = self._shares(number, plan)
            for share, size in parts:
                self._sizes[share] += size
            self._parts[number], self._counted_from[number] = parts, plan

    def _shares(self, number: int, plan: Foreseen) -> tuple[tuple[Share, int], ...]:
        """Of each file that a clean would remove, or that waits for a choice."""
        group, found = self._review.groups[number], []
        for place, size in self._review.frees_of(number, plan).items():
            path = group.files[place].path
            share = _share(group.kind, path.rpartition("/")[0], True, path in plan.versions)
            found.append((share, size))
        for place in self._review.waiting(number):
            file = group.files[place]
            found.append(
                (_share(group.kind, file.path.rpartition("/")[0], False, False), file.size)
            )
        return tuple(found)
