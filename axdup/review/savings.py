"""What a clean would do with the choices so far: its plan, made in parts as they are asked for."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import compress, count
from operator import ne
from typing import Self

from axdup.catalogue.state_folder import State
from axdup.cleaning.clean_options import Request
from axdup.cleaning.file_facts import DiskFacts
from axdup.cleaning.plain_copies import PlainCopies
from axdup.cleaning.prepare_plan import follow_choices
from axdup.cleaning.review_decisions import Decisions, Outcome
from axdup.model.plan import DetailedPlan
from axdup.model.report import Group, Report


@dataclass(frozen=True, eq=False)
class Foreseen:
    """A part of the plan, by path."""

    going: Mapping[str, int]  # with the bytes that each frees
    versions: frozenset[str]  # those that go although no exact copy stays
    left: Mapping[str, str]  # why a file that was to go does not

    @classmethod
    def of(cls, plan: DetailedPlan) -> "Foreseen":
        operations = [item for item in plan.operations if not item.carries]
        return cls(
            going={item.path: plan.frees[item.path] for item in operations},
            versions=frozenset(item.path for item in operations if item.reviewed),
            left={item.path: item.reason for item in (*plan.staying, *plan.skipped)},
        )


class Savings:
    """A group goes by its place in `groups`. It is planned with all the groups that bear on it."""

    def __init__(self, report: Report, groups: Sequence[Group], state: State) -> None:
        self._report, self._groups, self._state = report, groups, state
        self._digests: dict[str, str] = {}  # by path
        self._holders: dict[str, list[int]] = defaultdict(list)  # the groups that have a digest
        for number, group in enumerate(groups):
            self._digests.update((file.path, file.digest or group.digest) for file in group.files)
            for digest in _contents(group):
                self._holders[digest].append(number)
        self._lock = threading.Lock()

    def start(
        self, outcomes: Sequence[Outcome], decisions: Decisions, pinned: Mapping[str, str]
    ) -> None:
        """Forget all plans. From now on, a change in `outcomes` drops only those it bears on."""
        with self._lock:
            self._outcomes, self._decisions, self._pinned = outcomes, decisions, pinned
            self._as_planned = list(outcomes)
            self._plans: list[Foreseen | None] = [None] * len(self._groups)
            self._together: dict[int, set[int]] = {}  # only groups that are tied to others
            self._linked: dict[str, set[int]] = defaultdict(set)  # by a hard link's identity
            self._special = {*pinned, *decisions.doubted}
            self._forget(())

    def following(self, outcomes: Sequence[Outcome], decisions: Decisions) -> Self:
        """Another that plans for these choices, and shares what has been read of the files."""
        other = copy(self)
        other._lock = threading.Lock()
        other.start(outcomes, decisions, self._pinned)
        return other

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
                self._forget(numbers)
            elif len(numbers) > 1:  # one group is as soon planned in full
                self._plan_plain(number for number in numbers if not self._plans[number])
            if unplanned := [number for number in numbers if not self._plans[number]]:
                self._plan(unplanned)
            return [plan for number in numbers if (plan := self._plans[number])]

    def _follow_choices(self) -> None:
        if self._outcomes != self._as_planned:
            now = list(self._outcomes)
            self._forget(compress(count(), map(ne, now, self._as_planned)))
            self._as_planned = now

    def _forget(self, numbers: Iterable[int]) -> None:
        """With what was seen of the folders, so that their new plans rest on a new look."""
        self._plain = PlainCopies(self._decisions.places, self._special, self._report._written_ns)
        for number in numbers:
            for other in self._together.get(number, (number,)):
                self._plans[other] = None
                self._together.pop(other, None)

    def _plan_plain(self, wanted: Iterable[int]) -> None:
        """Those that need no planner, as most do not."""
        groups, outcomes = self._groups, self._as_planned
        numbers = [
            number
            for number in wanted
            if groups[number].kind == "exact" and len(self._holders[groups[number].digest]) == 1
        ]
        if not numbers:
            return
        going = [outcomes[number].going for number in numbers]
        are_plain = self._plain.among([groups[number] for number in numbers], going)
        frees: dict[str, int] = {}
        foreseen = Foreseen(frees, frozenset(), {})
        for number in compress(numbers, are_plain):
            self._plans[number] = foreseen
            for place in outcomes[number].going:
                file = groups[number].files[place]
                frees[file.path] = file.size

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

    def needs_decoding(self, number: int) -> bool:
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
            yield from self._holders[digest]
        for file in group.files:
            with suppress(OSError):
                if len(family := facts.family(file.path)) == 1:
                    continue
                for member in family:
                    yield from self._holders.get(self._digests.get(member, ""), ())
                    # Such a companion frees its bytes only once all of its names go.
                    if (storage := facts.storage(member)) and storage.links > 1:
                        self._linked[storage.identity].add(number)
                        yield from self._linked[storage.identity]


def _contents(group: Group) -> set[str]:
    return {file.digest or group.digest for file in group.files}
