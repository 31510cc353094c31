"""What a clean would free with the choices so far. The planner runs only where it must."""

import threading
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from axdup.change.decisions import Decisions
from axdup.change.edits import is_edited
from axdup.change.facts import DiskFacts
from axdup.change.pins import pinned_by_symlinks
from axdup.change.plan import make_plan
from axdup.model.plan import DEFAULT_ACTION
from axdup.model.report import Group, Report
from axdup.model.review import Outcome


class Savings:
    """A group goes by its place in `groups`. The disk is looked at once, when first needed."""

    def __init__(self, report: Report, groups: Sequence[Group], pinned: Mapping[str, str]) -> None:
        self._report, self._groups, self._pinned_by_cleans = report, groups, pinned
        self._entangled = None if report.entangled is None else set(report.entangled)
        self._facts = DiskFacts()
        self._lock = threading.Lock()
        self._outcomes: list[Outcome | None] = [None] * len(groups)  # as they were planned
        self._frees: dict[int, Mapping[str, int]] = {}

    def planned(
        self, outcomes: Sequence[Outcome], decisions: Decisions
    ) -> Mapping[int, Mapping[str, int]]:
        """For each group that needs the planner, what it credits to each path."""
        with self._lock:
            outcomes = list(outcomes)
            if outcomes != self._outcomes:
                changed = (n for n, now in enumerate(outcomes) if now != self._outcomes[n])
                stale = [n for n in changed if self._needs_planner(n, outcomes[n])]
                if stale:
                    self._plan(self._with_neighbours(stale), decisions)
                self._outcomes = list(outcomes)
            return self._frees

    def _needs_planner(self, number: int, outcome: Outcome) -> bool:
        group = self._groups[number]
        if number in self._frees:
            return True
        if group.kind != "exact":
            return bool(outcome.going)
        if self._entangled is None or group.digest in self._entangled:
            return True
        return any(is_edited(file) or file.path in self._pinned_by_cleans for file in group.files)

    def _plan(self, numbers: set[int], decisions: Decisions) -> None:
        groups = tuple(self._groups[number] for number in sorted(numbers))
        decided, dropped = decisions.applied_to(replace(self._report, groups=groups))
        plan = make_plan(decided, DEFAULT_ACTION, self._pinned, dropped, facts=self._facts)
        self._frees.update(dict.fromkeys(numbers, plan.frees))

    @cached_property
    def _pinned(self) -> dict[str, str]:
        return {**self._pinned_by_cleans, **pinned_by_symlinks(self._report)}

    def _with_neighbours(self, numbers: Iterable[int]) -> set[int]:
        """These groups, and all whose plans may bear on theirs."""
        found = set(numbers)
        pending = list(found)
        while pending:
            for tie in self._ties(pending.pop()):
                new = self._tied.get(tie, set()) - found
                found |= new
                pending += new
        return found

    @cached_property
    def _tied(self) -> dict[Hashable, set[int]]:
        tied = defaultdict(set)
        for number in range(len(self._groups)):
            for tie in self._ties(number):
                tied[tie].add(number)
        return tied

    def _ties(self, number: int) -> set[Hashable]:
        """A group is tied to others by its contents, and by the files of its families."""
        group = self._groups[number]
        ties: set[Hashable] = {file.digest or group.digest for file in group.files}
        entangled = self._entangled
        if group.kind == "exact" and entangled is not None and group.digest not in entangled:
            return ties
        for file in group.files:
            with suppress(OSError):
                if len(family := self._facts.family(file.path)) > 1:
                    stored = filter(None, map(self._facts.storage, family))
                    ties.update(storage.identity for storage in stored)
        return ties
