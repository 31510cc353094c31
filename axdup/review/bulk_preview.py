"""What a choice in bulk would change: the plan of a clean after it, beside the plan before."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from axdup.model.review import Decision
from axdup.review.review import Review
from axdup.review.savings import Foreseen

_SAMPLE = 6  # groups
_FEW = 2000  # groups, at whose files a new look takes no time to speak of


class Removal(NamedTuple):
    digest: str
    files: int  # with the companions that are in no group
    size: int


Removals: TypeAlias = dict[str, Removal]  # by path


@dataclass
class Removed:
    """What one of the plans removes from the groups that the choice bears on."""

    files: int = 0
    size: int = 0
    # Of the files in groups:
    by_path: Removals = field(default_factory=dict)  # but not those of plain groups
    only_plain: int = 0  # how many of those the other plan leaves

    def more_than(self, other: "Removed") -> int:
        """How many files only this plan removes."""
        own = (one.files for path, one in self.by_path.items() if path not in other.by_path)
        return self.only_plain + sum(own)


@dataclass
class Reversals:
    """Files for which the plan would no longer do what an earlier choice said."""

    groups: int = 0
    now_going: list[str] = field(default_factory=list)
    now_staying: list[str] = field(default_factory=list)


class Preview:
    """Make it while no choice is being made. Its figures hold once `compare` leaves nothing."""

    def __init__(self, review: Review, changes: Mapping[int, Decision | None]) -> None:
        self._pending = set(review.touched_with(changes))
        if len(self._pending) <= _FEW:
            review.savings.follow(self._pending)
        self.before, self.after = review, review.supposing(changes)
        self.numbers = list(changes)
        self.changed: list[int] = []  # the groups in which the two plans differ
        self.removed_before, self.removed_after = Removed(), Removed()
        self.reversals = Reversals()
        self.spared = 0  # files that would be marked to go, and that a clean would leave
        self._compared: set[int] = set()
        self._differing: list[tuple[int, Removals, Removals]] = []  # groups, before and after
        self._lock = threading.Lock()

    def compare(self, seconds: float = float("inf")) -> int:
        """For about so long at most. Returns how many groups are left for the next call."""
        deadline = time.monotonic() + seconds
        with self._lock:
            while self._pending:
                for some in self.after.savings.batches(sorted(self._pending)):
                    for few in self.before.savings.batches(some):
                        self._compare(few)
                    if self._pending and time.monotonic() > deadline:
                        return len(self._pending)
            self._note_changes()
            return 0

    def sample(self) -> list[int]:
        """From the first to the last, so that it is not only the largest that are looked at."""
        numbers = sorted(self.changed) or self.numbers
        count = min(len(numbers), _SAMPLE)
        return [numbers[n * len(numbers) // count] for n in range(count)]

    def _compare(self, numbers: list[int]) -> None:
        plain, outcomes = [], self.before.outcomes
        plans = self.before.savings.planned(numbers), self.after.savings.planned(numbers)
        for number, before, after in zip(numbers, *plans, strict=True):
            if before.is_plain and after.is_plain and outcomes[number].status == "open":
                plain.append(number)
            else:
                self._compare_in_full(number, before, after)
        self._compare_plain(plain)
        self._compared.update(numbers)
        self._pending.difference_update(numbers)
        # A choice may free or hold a companion in another group.
        self._pending |= self.after.savings.tied_to(numbers) - self._compared

    def _compare_plain(self, numbers: list[int]) -> None:
        """Each file that is marked to go does go, and there is no choice to reverse."""
        files, wanted = self.before.files, np.array(numbers, np.intp)
        before, after = (
            files.rows_at(wanted, [review.outcomes[number].going for number in numbers])
            for review in (self.before, self.after)
        )
        differing = np.setxor1d(before, after, assume_unique=True)
        for removed, rows in (self.removed_before, before), (self.removed_after, after):
            removed.files += len(rows)
            removed.size += int(files.size[rows].sum())
            removed.only_plain += int(np.isin(rows, differing).sum())
        self.changed += np.unique(files.group[differing]).tolist()

    def _compare_in_full(self, number: int, old_plan: Foreseen, new_plan: Foreseen) -> None:
        before = _removals(self.before, number, old_plan)
        after = _removals(self.after, number, new_plan)
        for removed, removals in (self.removed_before, before), (self.removed_after, after):
            removed.files += sum(one.files for one in removals.values())
            removed.size += sum(one.size for one in removals.values())
            removed.by_path |= removals
        self.spared += sum(path in new_plan.left for _, path in self.after.marked_paths(number))
        if before != after:
            self._differing.append((number, before, after))

    def _note_changes(self) -> None:
        """At the end, since a file may go as a version in one plan, and as a copy in the other."""
        old, new = self.removed_before.by_path, self.removed_after.by_path
        contents = {(new.get(path) or old[path]).digest for path in old.keys() ^ new.keys()}
        while self._differing:
            number, before, after = self._differing.pop()
            if any(one.digest in contents for one in (*before.values(), *after.values())):
                self.changed.append(number)
            going = {path: one for path, one in after.items() if path not in old}
            staying = {path: one for path, one in before.items() if path not in new}
            self._note_reversals(number, going, staying)

    def _note_reversals(self, number: int, going: Removals, staying: Removals) -> None:
        decisions = self.before.decisions
        earlier = decisions.about(self.before.groups[number])
        kept = {name for decision in earlier for name in decision.kept}
        dropped = {name for decision in earlier for name in decision.dropped}
        now_going = sorted(path for path, one in going.items() if {path, one.digest} & kept)
        now_staying = sorted(
            path
            for path, one in staying.items()
            if path in dropped or decisions.is_given_up(one.digest)
        )
        self.reversals.groups += bool(now_going or now_staying)
        self.reversals.now_going += now_going
        self.reversals.now_staying += now_staying


def _removals(review: Review, number: int, plan: Foreseen) -> Removals:
    group = review.groups[number]
    digests = [file.digest or group.digest for file in group.files]
    return {
        path: Removal(digests[place], 1 + plan.companions[path], plan.going[path])
        for place, path in review.marked_paths(number)
        if path in plan.going
    }
