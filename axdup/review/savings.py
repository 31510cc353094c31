"""What a clean would do with the choices so far: its plan, made in parts as they are asked for."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import compress, count
from operator import ne
from typing import Self, TypeAlias

from axdup.cleaning.carry_plan import Carrier
from axdup.cleaning.file_facts import DiskFacts, Reads
from axdup.cleaning.planner import Rule, make_plan
from axdup.cleaning.review_decisions import Decisions, Outcome
from axdup.cleaning.rule_candidates import accepted_in_review
from axdup.match.judge_version import Judge
from axdup.media.read_assets import add_sidecars, read_assets
from axdup.model.assets import Assets
from axdup.model.carrying import opened_report
from axdup.model.pictures import Failure
from axdup.model.plan import DEFAULT_ACTION, DetailedPlan, Dropped
from axdup.model.report import Group, Report

Judging: TypeAlias = Callable[[Sequence[Dropped]], AbstractContextManager[Judge]]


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

    def __init__(self, report: Report, groups: Sequence[Group], judging: Judging) -> None:
        self._report, self._groups, self._judging = report, groups, judging
        self._digests: dict[str, str] = {}  # by path
        self._holders: dict[str, list[int]] = defaultdict(list)  # the groups that have a digest
        for number, group in enumerate(groups):
            self._digests.update((file.path, file.digest or group.digest) for file in group.files)
            for digest in _contents(group):
                self._holders[digest].append(number)
        self._reads = Reads.remembering()
        self._embedded: dict[str, Assets] = {}  # by digest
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
            if unplanned := [number for number in numbers if not self._plans[number]]:
                self._plan(unplanned)
            return [plan for number in numbers if (plan := self._plans[number])]

    def _follow_choices(self) -> None:
        if self._outcomes != self._as_planned:
            now = list(self._outcomes)
            self._forget(compress(count(), map(ne, now, self._as_planned)))
            self._as_planned = now

    def _forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            for other in self._together.get(number, (number,)):
                self._plans[other] = None
                self._together.pop(other, None)

    def _plan(self, wanted: Iterable[int]) -> None:
        facts = DiskFacts(self._reads, self._decisions.doubted)
        numbers: set[int] = set()
        for number in wanted:
            if number not in numbers:
                together = self._with_neighbours(number, facts)
                numbers |= together
                if len(together) > 1:
                    self._together.update(dict.fromkeys(together, together))
        groups = tuple(self._groups[number] for number in sorted(numbers))
        plan = Foreseen.of(self._plan_of(replace(self._report, groups=groups), facts))
        for number in numbers:
            self._plans[number] = plan

    def _plan_of(self, part: Report, facts: DiskFacts) -> DetailedPlan:
        carry, places = self._decisions.carries, self._decisions.places
        decided, dropped = self._decisions.applied_to(opened_report(part) if carry else part)
        accepted = accepted_in_review(part, self._decisions)
        with self._judging(accepted) if accepted else nullcontext() as judge:
            digests = {item.version.digest or "" for item in accepted}
            rule = Rule((), judge, digests) if judge else None
            return make_plan(
                decided,
                DEFAULT_ACTION,
                self._pinned,
                dropped + accepted,
                facts=facts,
                rule=rule,
                carrier=Carrier(facts, places, judge, self._assets) if carry else None,
                places=places,
                by_hand=self._decisions.copies_dropped_by_hand(part),
            )

    def _assets(self, path: str, digest: str) -> Assets | Failure:
        """A content is decoded once, however often it is planned. Its sidecars may change."""
        found = self._embedded.get(digest) or read_assets(path, digest, sidecars=())
        if isinstance(found, Failure):
            return found
        self._embedded[digest] = found
        return add_sidecars(found, path)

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
