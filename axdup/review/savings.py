"""What a clean would do with the choices so far: its plan, made in parts as they are asked for."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from axdup.catalogue.state_folder import State
from axdup.cleaning.clean_options import Request
from axdup.cleaning.file_facts import DiskFacts
from axdup.cleaning.prepare_plan import follow_choices
from axdup.cleaning.review_decisions import Decisions, Outcome
from axdup.model.plan import DetailedPlan
from axdup.model.report import Group, Report
from axdup.review.file_columns import FileColumns
from axdup.review.plain_copies import PlainCopies

_LOOKED_AT_ONCE, _PLANNED_AT_ONCE = 2000, 200  # groups


@dataclass(frozen=True, eq=False)
class Foreseen:
    """A part of the plan, by path."""

    going: Mapping[str, int]  # with the bytes that each frees
    versions: frozenset[str]  # those that go although no exact copy stays
    left: Mapping[str, str]  # why a file that was to go does not
    # For a file that goes, how many companions go with it that the report has in no group.
    companions: Counter[str] = field(default_factory=Counter)
    is_plain: bool = False  # each file that is to go does go, and frees its size

    @classmethod
    def of(cls, plan: DetailedPlan) -> "Foreseen":
        operations = [item for item in plan.operations if not item.carries]
        return cls(
            going={item.path: plan.frees[item.path] for item in operations},
            versions=frozenset(item.path for item in operations if item.reviewed),
            left={item.path: item.reason for item in (*plan.staying, *plan.skipped)},
            companions=Counter(
                plan.counts_with[item.path]
                for item in operations
                if plan.counts_with.get(item.path, item.path) != item.path
            ),
        )


class _Contents:
    """Which groups have each content."""

    def __init__(self, groups: Sequence[Group], exact: Mapping[str, int]) -> None:
        """`exact` has an exact group for each digest. Most contents are in no other."""
        self._groups, self._exact = groups, exact
        self.shared: dict[str, set[int]] = defaultdict(set)
        for number, group in enumerate(groups):
            if group.kind != "exact" or exact[group.digest] != number:
                for digest in _contents(group):
                    self.shared[digest] |= {number, exact.get(digest, number)}

    def holders(self, digest: str) -> Collection[int]:
        if digest in self.shared:
            return self.shared[digest]
        return [self._exact[digest]] if digest in self._exact else []

    @cached_property
    def by_path(self) -> dict[str, str]:
        return {f.path: f.digest or group.digest for group in self._groups for f in group.files}


class Savings:
    """A group goes by its place in `groups`. It is planned with all the groups that bear on it."""

    def __init__(
        self,
        report: Report,
        groups: Sequence[Group],
        files: FileColumns,
        exact: Mapping[str, int],
        state: State,
    ) -> None:
        self._report, self._groups, self._files, self._state = report, groups, files, state
        self._contents = _Contents(groups, exact)
        self._is_alone = files.is_exact.copy()  # no other group has its content
        self._is_alone[[n for numbers in self._contents.shared.values() for n in numbers]] = False
        self._lock = threading.Lock()

    def start(
        self, outcomes: Sequence[Outcome], decisions: Decisions, pinned: Mapping[str, str]
    ) -> None:
        """Forget all plans."""
        with self._lock:
            self._outcomes, self._decisions, self._pinned = outcomes, decisions, pinned
            self._plans: list[Foreseen | None] = [None] * len(self._groups)
            self._chosen: deque[list[int]] = deque()  # groups whose plans are still to be dropped
            self._to_look_at = self._is_alone.copy()  # those that may turn out to be plain
            self._together: dict[int, set[int]] = {}  # only groups that are tied to others
            self._linked: dict[str, set[int]] = defaultdict(set)  # by a hard link's identity
            special, reported_ns = {*pinned, *decisions.doubted}, self._report._written_ns
            self._plain = PlainCopies(self._files, decisions.places, special, reported_ns)

    def supposing(
        self, outcomes: Sequence[Outcome], decisions: Decisions, numbers: list[int]
    ) -> Self:
        """Another for choices that differ in these groups. The two share a look at the files."""
        with self._lock:
            self._follow_choices()
            other = copy(self)
            other._outcomes, other._decisions, other._chosen = outcomes, decisions, deque()
            other._copy_plans(self)
            other._drop_plans(numbers)
        return other

    def take_over(self, supposed: Self) -> None:
        """Once its choices have been made."""
        with self._lock:
            self._copy_plans(supposed)

    def _copy_plans(self, other: Self) -> None:
        self._plans, self._together = list(other._plans), dict(other._together)
        self._to_look_at = other._to_look_at.copy()

    def tied_to(self, numbers: Iterable[int]) -> set[int]:
        """The groups whose plans bear on those of these, which have been planned."""
        with self._lock:
            return {other for number in numbers for other in self._together.get(number, ())}

    def follow(self, numbers: Iterable[int]) -> None:
        """After a choice about these groups. It does not wait for a plan that is being made."""
        self._chosen.append(list(numbers))

    def known(self) -> list[Foreseen | None]:
        """For each group, its plan if that has been made and still holds."""
        with self._lock:
            self._follow_choices()
            return list(self._plans)

    def planned(self, numbers: Sequence[int], *, afresh: bool = False) -> list[Foreseen]:
        """With `afresh`, the files of these groups are looked at again."""
        with self._lock:
            self._follow_choices()
            if afresh:
                self._forget(list(numbers))
            if unplanned := [number for number in numbers if not self._plans[number]]:
                self._plan(unplanned)
            return [plan for number in numbers if (plan := self._plans[number])]

    def batches(self, numbers: Sequence[int]) -> Iterator[list[int]]:
        """Parts that are soon `planned`, so that other requests get their turn."""
        files, wanted = self._files, np.array(numbers, np.intp)
        wanted = wanted[np.argsort(files.folder[files.first[wanted]], kind="stable")]
        for start in range(0, len(wanted), _LOOKED_AT_ONCE):
            near = wanted[start : start + _LOOKED_AT_ONCE].tolist()
            with self._lock:
                self._follow_choices()
                self._plan_plain(near)
                plans = self._plans
                ready, rest = [n for n in near if plans[n]], [n for n in near if not plans[n]]
            if ready:
                yield ready
            some = []
            for number in rest:
                some.append(number)
                is_full = len(some) == _PLANNED_AT_ONCE or self._needs_decoding(number)
                if is_full or number == rest[-1]:
                    yield some
                    some = []

    def _follow_choices(self) -> None:
        while self._chosen:
            self._forget(self._chosen.popleft())

    def _forget(self, numbers: list[int]) -> None:
        """With what was seen of the files, so that their new plans rest on a new look."""
        self._plain.forget(np.array(numbers, np.intp))
        self._drop_plans(numbers)

    def _drop_plans(self, numbers: list[int]) -> None:
        self._to_look_at[numbers] = self._is_alone[numbers]
        for number in numbers:
            for other in self._together.get(number, (number,)):
                self._plans[other] = None
                self._together.pop(other, None)

    def _plan_plain(self, wanted: Iterable[int]) -> None:
        """Those that need no planner, as most do not."""
        files, numbers = self._files, np.array([n for n in wanted if not self._plans[n]], np.intp)
        numbers = numbers[self._to_look_at[numbers]]
        if not len(numbers):
            return
        self._to_look_at[numbers] = False
        going = files.rows_at(numbers, [self._outcomes[n].going for n in numbers.tolist()])
        plain = numbers[self._plain.among(numbers, going)]
        going = going[np.isin(files.group[going], plain)]
        frees = dict(zip(files.path[going].tolist(), files.size[going].tolist(), strict=True))
        foreseen = Foreseen(frees, frozenset(), {}, is_plain=True)
        for number in plain.tolist():
            self._plans[number] = foreseen

    def _plan(self, wanted: Iterable[int]) -> None:
        facts = DiskFacts(self._decisions.doubted, remembering=True)
        numbers: set[int] = set()
        for number in wanted:
            if number not in numbers:
                together = self._with_neighbours(number, facts)
                numbers |= together
                if len(together) > 1:
                    self._together.update(dict.fromkeys(together, together))
        part = replace(self._report, groups=tuple(self._groups[n] for n in sorted(numbers)))
        plan = follow_choices(self._state, part, Request(), self._decisions, self._pinned, facts)
        foreseen = Foreseen.of(plan)
        for number in numbers:
            self._plans[number] = foreseen

    def _needs_decoding(self, number: int) -> bool:
        """To judge a version, or to carry from it, takes as long as to plan hundreds of groups."""
        outcome = self._outcomes[number]
        is_carried = self._decisions.carries and self._groups[number].kind != "exact"
        return bool(outcome.by_rule or (is_carried and outcome.going))

    def _with_neighbours(self, number: int, facts: DiskFacts) -> set[int]:
        """This group, and all whose plans may bear on its own."""
        found, pending = {number}, [number]
        while pending:
            new = set(self._neighbours(pending.pop(), facts)) - found
            found |= new
            pending += new
        return found

    def _neighbours(self, number: int, facts: DiskFacts) -> Iterator[int]:
        """A group is tied to others by its contents, and by the files of its families."""
        group = self._groups[number]
        for digest in _contents(group):
            yield from self._contents.holders(digest)
        for file in group.files:
            with suppress(OSError):
                if len(family := facts.family(file.path)) == 1:
                    continue
                for member in family:
                    yield from self._contents.holders(self._contents.by_path.get(member, ""))
                    # Such a companion frees its bytes only once all of its names go.
                    if (storage := facts.storage(member)) and storage.links > 1:
                        self._linked[storage.identity].add(number)
                        yield from self._linked[storage.identity]


def _contents(group: Group) -> set[str]:
    return {file.digest or group.digest for file in group.files}
