"""What a clean would do after a choice in bulk, beside what it would do now."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from axdup.cleaning.review_decisions import name_of
from axdup.review.bulk import Proposal
from axdup.review.review import Review

_SAMPLE = 6  # groups
# The dialog waits for the totals, so more groups than this, or slower ones, are not planned.
_MOST_PLANNED = 1000
_PATIENCE = 2  # seconds


class Amount(NamedTuple):
    files: int
    size: int
    at_most: bool  # it is what is marked to go, of which a clean may leave some


class Preview:
    """Make it while no choice is being made. The slow part, the plans, can come after that."""

    def __init__(self, review: Review, proposal: Proposal) -> None:
        self.before, self.after = review, review.supposing(proposal.changes)
        self.numbers = list(proposal.changes)
        proposal.after = self.after

    def sample(self) -> list[int]:
        """From the first to the last, so that it is not only the largest that are looked at."""
        count = min(len(self.numbers), _SAMPLE)
        return [self.numbers[n * len(self.numbers) // count] for n in range(count)]

    def removed(self, review: Review) -> Amount:
        """From the groups that change, `before` or `after`."""
        if len(self.numbers) <= _MOST_PLANNED and (planned := _planned(review, self.numbers)):
            return planned
        return _marked(review, self.numbers, review.against)

    def left_to_the_rule(self) -> Amount:
        outcomes = self.after.outcomes
        return _marked(self.after, self.numbers, lambda number: outcomes[number].by_rule)

    def reversed(self) -> list[str]:
        """For each group in which an earlier choice kept a file that is now to go, that file."""
        found = []
        for number in self.numbers:
            group = self.before.groups[number]
            if not (decisions := self.before.decisions.about(group)):
                continue
            kept = {name for earlier in decisions for name in earlier.kept}
            newly = self.after.against(number) - self.before.against(number)
            if places := [place for place in newly if name_of(group, group.files[place]) in kept]:
                found.append(self.before.path(number, min(places)))
        return found


def _planned(review: Review, numbers: Sequence[int]) -> Amount | None:
    """None if it takes too long."""
    deadline = time.monotonic() + _PATIENCE
    sizes: list[int] = []
    for some in review.savings.batches(numbers):
        if time.monotonic() > deadline:
            return None
        for number, plan in zip(some, review.savings.planned(some), strict=True):
            sizes += review.frees_of(number, plan).values()
    return Amount(len(sizes), sum(sizes), at_most=False)


def _marked(
    review: Review, numbers: Sequence[int], going: Callable[[int], frozenset[int]]
) -> Amount:
    files = review.files
    rows = files.rows_at(np.array(numbers, np.intp), list(map(going, numbers)))
    return Amount(len(rows), int(files.size[rows[~files.is_link[rows]]].sum()), at_most=True)
