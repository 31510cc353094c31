"""The sums of a review's savings. After a choice, only the groups that it touched are counted."""

import threading
import time
from collections import Counter
from itertools import compress
from operator import is_not
from typing import NamedTuple

import numpy as np

from axdup.review.file_columns import Sizes, sums_by
from axdup.review.review import Review
from axdup.review.savings import Foreseen


class Share(NamedTuple):
    """What bytes are summed under."""

    kind: str
    folder: str
    ready: bool  # for a clean, or else waiting for a choice
    version: bool  # it goes although no exact copy of it stays


_READY, _VERSION, _WAITING = _STANDINGS = range(3)


class Sums(NamedTuple):
    sizes: Counter[Share]
    uncounted: int  # groups that are missing from the sizes, or in them as they were before


class Totals:
    def __init__(self, review: Review) -> None:
        self._review = review
        files, kinds = review.files, dict[str, int]()
        kind = np.array([kinds.setdefault(g.kind, len(kinds)) for g in review.groups], np.intp)
        self.kinds, self._kind = list(kinds), kind[files.group]
        self._lock = threading.Lock()
        # For each file as last counted: the bytes that a clean would free, or that wait.
        self._sizes = np.zeros(len(files.group), np.int64)
        self._standing = np.zeros(len(files.group), np.intp)
        self._counted_from: list[Foreseen | bool] = [False] * len(review.groups)

    def count(self, seconds: float = float("inf")) -> int:
        """For about so long at most. Returns how many groups are left for the next call."""
        deadline = time.monotonic() + seconds
        with self._lock:
            # Planning some groups may plan others again, which were counted already.
            while stale := self._stale():
                left = len(stale)
                for some in self._review.savings.batches(stale):
                    self._count(some)
                    left -= len(some)
                    if left and time.monotonic() > deadline:
                        return left
            return 0

    def sums(self, seconds: float = float("inf")) -> Sums:
        uncounted, files = self.count(seconds), self._review.files
        shape = len(self.kinds), len(files.folders), len(_STANDINGS)
        with self._lock:
            cells = (self._kind * shape[1] + files.folder) * shape[2] + self._standing
            sums = sums_by(cells, self._sizes, int(np.prod(shape))).reshape(shape)
        sizes: Counter[Share] = Counter()
        for kind, folder, standing in np.argwhere(sums).tolist():
            ready, version = standing != _WAITING, standing == _VERSION
            share = Share(self.kinds[kind], files.folders[folder].rstrip("/"), ready, version)
            sizes[share] = int(sums[kind, folder, standing])
        return Sums(sizes, uncounted)

    def by_file(self) -> Sizes:
        """As last counted."""
        with self._lock:
            return self._sizes.copy()

    def _stale(self) -> list[int]:
        plans = self._review.savings.known()
        return list(compress(range(len(plans)), map(is_not, plans, self._counted_from)))

    def _count(self, numbers: list[int]) -> None:
        review, files, plain = self._review, self._review.files, []
        plans = review.savings.planned(numbers)
        self._sizes[files.rows_of(np.array(numbers))] = 0
        for number, plan in zip(numbers, plans, strict=True):
            if plan.is_plain:
                plain.append(number)
            else:
                self._count_in_full(number, plan)
            self._counted_from[number] = plan
        going = files.rows_at(np.array(plain, np.intp), [review.outcomes[n].going for n in plain])
        self._sizes[going], self._standing[going] = files.size[going], _READY

    def _count_in_full(self, number: int, plan: Foreseen) -> None:
        review, files = self._review, self._review.files
        for place, size in review.frees_of(number, plan).items():
            row = files.first[number] + place
            self._sizes[row] = size
            self._standing[row] = _VERSION if files.path[row] in plan.versions else _READY
        for place in review.waiting(number):
            spots = review.same_content(number, place)
            if any(spot.number < number and review.is_waiting(*spot) for spot in spots):
                continue  # a collage waits in several groups, and counts in one
            row = files.first[number] + place
            self._sizes[row], self._standing[row] = files.size[row], _WAITING
