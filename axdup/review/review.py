"""A report under review: its groups, and what becomes of each file with the choices so far."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple, Self

import numpy as np

from axdup.catalogue.disk_companions import names_in
from axdup.catalogue.state_folder import State
from axdup.change import journal
from axdup.change.symlink_pins import pinned_by_cleans, pinned_by_symlinks
from axdup.cleaning.clean import report_for
from axdup.cleaning.file_facts import DiskFacts
from axdup.cleaning.prepare_plan import decisions_for
from axdup.cleaning.review_decisions import Outcome
from axdup.model.families import Families, Names
from axdup.model.files import Mask
from axdup.model.paths import is_within, nearest, with_parents
from axdup.model.report import INSIDE, RELATED_KINDS, Group, Report
from axdup.model.review import Decision, Step
from axdup.review.file_columns import FileColumns
from axdup.review.savings import Foreseen, Savings


class Spot(NamedTuple):
    """Where a file is in a review."""

    number: int  # of its group
    place: int  # in that group


class Content(NamedTuple):
    digest: str
    paths: list[str]  # that had it


class Fate(NamedTuple):
    name: Literal["keeper", "keep", "remove", "stays", "suggested", "undecided"]
    reason: str | None = None


class Review:
    """A group goes by its number in `groups`, and a file by its place in the group."""

    def __init__(self, report: Report, state: State) -> None:
        self.report, self.state = report, state
        self.groups = sorted(
            filter(_can_be_reviewed, report.groups), key=lambda group: -group.reclaimable_bytes
        )
        self._exact: dict[str, int] = {}  # by digest
        self._versions: dict[str, list[Spot]] = {}  # by digest, in all groups but exact ones
        for number, group in enumerate(self.groups):
            if group.kind == "exact":
                self._exact[group.digest] = number
            else:
                for place, file in enumerate(group.files):
                    self._versions.setdefault(file.digest or "", []).append(Spot(number, place))
        self.revision = 0  # it rises whenever the outcomes may have changed
        self.files = FileColumns(self.groups)
        self.savings = Savings(report, self.groups, self.files, self._exact, state)
        self.refresh()

    def refresh(self) -> None:
        """Take in what other commands have decided or cleaned, and what has become of the files."""
        journals = journal.load_all(self.state.journals)
        standing = [earlier for earlier in journals if earlier.can_be_undone]
        undoable = [earlier for earlier in standing if earlier.action != journal.IMPORT]
        self.last_clean = undoable[-1] if undoable else None
        self.cleaned = {
            intent.path
            for earlier in standing
            for intent in earlier.removals
            if (intent.digest in self._exact or intent.digest in self._versions)
            and _is_gone_or_linked(intent.path, intent.keeper)
        }
        self._pinned = pinned_by_cleans(journals)
        if self.groups:
            self._pinned |= pinned_by_symlinks(self.report)
        self.decisions = decisions_for(self.report, self.state.path, stays_open=True)
        self.follow_all()

    def follow_all(self) -> None:
        """After a change in the decisions that may bear on any group."""
        self.outcomes: list[Outcome] = [self.decisions.outcome(group) for group in self.groups]
        self.savings.start(self.outcomes, self.decisions, self._pinned)
        self.revision += 1

    def follow(self, numbers: Collection[int]) -> None:
        """After a change in the decisions about these groups."""
        self.revision += 1
        touched = self.touched_with(numbers)
        self._work_out(touched)
        self.savings.follow(touched)

    def _work_out(self, numbers: Collection[int]) -> None:
        for number in numbers:
            self.outcomes[number] = self.decisions.outcome(self.groups[number])

    def touched_with(self, numbers: Collection[int]) -> Collection[int]:
        """A choice bears on all the groups that have one of its contents."""
        if not self._versions:
            return numbers
        touched = set(numbers)
        for group in map(self.groups.__getitem__, numbers):
            for digest in {file.digest or group.digest for file in group.files}:
                touched.update(spot.number for spot in self._versions.get(digest, ()))
                if digest in self._exact:
                    touched.add(self._exact[digest])
        return touched

    def supposing(self, changes: Mapping[int, Decision | None]) -> Self:
        """The review as it would be with these decisions, by group. It is only to be looked at."""
        other, touched = copy(self), self.touched_with(changes)
        other.decisions = self.decisions.supposing((self.groups[n], changes[n]) for n in changes)
        other.outcomes = list(self.outcomes)
        other._work_out(touched)
        other.savings = self.savings.supposing(other.outcomes, other.decisions, list(touched))
        return other

    def save_as(self, supposed: Self, description: str) -> Step | None:
        """Makes what was supposed hold, if no choice has been made since."""
        step = self.decisions.save_as(supposed.decisions, description)
        self.revision += 1
        self.outcomes[:] = supposed.outcomes
        self.savings.take_over(supposed.savings)
        return step

    def are_open(self) -> Mask:
        """For each group."""
        return np.array([outcome.status == "open" for outcome in self.outcomes], np.bool_)

    def versions_with_copies(self) -> Iterator[tuple[Spot, int]]:
        """Each with the number of its exact group."""
        for digest in filter(self._exact.__contains__, self._versions):
            yield from ((spot, self._exact[digest]) for spot in self._versions[digest])

    def same_content(self, number: int, place: int) -> Sequence[Spot]:
        """Wherever the file's content is a version or a related picture."""
        group = self.groups[number]
        return self._versions.get(group.files[place].digest or group.digest, ())

    def why_fixed(self, path: str) -> str | None:
        """Why no choice can remove the file, if so."""
        return self.decisions.places.of(path).why_fixed

    def number_of(self, key: str) -> int | None:
        """The reverse of `key_of`."""
        sort, _, digest = key.partition("-")
        if sort == "copies":
            return self._exact.get(digest)
        for number, place in self._versions.get(digest, ()):
            if _sort_of(self.groups[number]) == sort and not (sort == INSIDE and place):
                return number
        return None

    def places(self, number: int) -> list[int]:
        """Further hard links follow their first name, and have no say of their own."""
        return [place for place, file in enumerate(self.groups[number].files) if not file.link_of]

    def path(self, number: int, place: int) -> str:
        """For a version of a photo, whichever of its exact copies is kept."""
        copies = self._copies_of_version(number, place)
        if copies is None:
            return self.groups[number].files[place].path
        return self.groups[copies].files[self.outcomes[copies].keeper].path

    def content(self, number: int, place: int) -> Content:
        group = self.groups[number]
        file = group.files[place]
        digest = group.digest if group.kind == "exact" else file.digest or ""
        if digest not in self._exact:
            return Content(digest, [file.path])
        return Content(digest, [other.path for other in self.groups[self._exact[digest]].files])

    def _copies_of_version(self, number: int, place: int) -> int | None:
        """The number of the exact group that a version has, if it has one."""
        group = self.groups[number]
        if group.kind == "exact":
            return None
        return self._exact.get(group.files[place].digest or "")

    def trouble(self, number: int, place: int) -> Literal["cleaned", "missing", "changed"] | None:
        """Why the file cannot be the one that is kept, if so."""
        path, file = self.path(number, place), self.groups[number].files[place]
        reported_ns = self.report._written_ns
        if path in self.cleaned:
            return "cleaned"
        try:
            status = os.lstat(path)
            if status.st_size != file.size:
                return "changed"
            # Only a version has a digest. An edited exact copy is left to the plan to explain.
            is_newer = reported_ns is not None and status.st_mtime_ns > reported_ns
            if file.digest and is_newer and DiskFacts(remembering=True).digest(path) != file.digest:
                return "changed"
        except OSError:
            return "missing"
        return None

    def is_dropped(self, number: int, place: int) -> bool:
        """Whether the choices so far are against the file. A clean may leave it all the same."""
        if place in self.against(number):
            return True
        group, spots = self.groups[number], self.same_content(number, place)
        if any(spot.place in self.outcomes[spot.number].by_rule for spot in spots):
            return not self.why_fixed(group.files[place].path)
        if group.kind == "exact":
            return self.goes_as_version(number, place)
        # It may have been removed in another group, which a choice by hand in this one outweighs.
        return any(spot.place in self.outcomes[spot.number].going for spot in spots) and (
            group.files[place].digest not in self.decisions.picked_by_hand([group])
        )

    def against(self, number: int) -> frozenset[int]:
        """The files that the group's own decision, or else the scan, marks to go."""
        _, _, going, by_rule = self.outcomes[number]
        return going | by_rule if by_rule else going

    def fate(self, number: int, place: int, plan: Foreseen) -> Fate:
        if not self.is_dropped(number, place):
            return self._fate_of_kept(number, place)
        paths = self._kept_paths(number, place)
        if any(path in plan.going or path in self.cleaned for path in paths):
            if place in self.outcomes[number].by_rule:
                return Fate("remove", "a lesser version with nothing of its own")
            if place in self.outcomes[number].going:
                return Fate("remove")
            if self._is_among_related(number, place):
                return Fate("remove", "your choice in another group")
            return Fate("remove", "you kept another version")
        for path in (*paths, self.groups[number].files[place].path):
            if path in plan.left:
                return Fate("stays", plan.left[path])
        # The plan passes over these in silence, since there is nothing to free.
        return Fate("stays", None if self.trouble(number, place) else "It is a link to its keeper")

    def _is_among_related(self, number: int, place: int) -> bool:
        spots = self.same_content(number, place)
        return any(self.groups[spot.number].kind in RELATED_KINDS for spot in spots)

    def _fate_of_kept(self, number: int, place: int) -> Fate:
        group, outcome = self.groups[number], self.outcomes[number]
        file, decision = group.files[place], self.decisions.get(group)
        is_distinct = bool(decision and decision.distinct)
        name: Literal["keeper", "keep"]
        name = "keeper" if place == outcome.keeper and not is_distinct else "keep"
        chosen = self.decisions.why_kept(group, file)
        if not chosen and outcome.status == "open":
            if group.kind == "exact":
                return Fate(name, file.reason)
            if group.whole:
                return Fate("keep", file.reason)
            return Fate("suggested" if place == outcome.keeper else "undecided", file.reason)
        return Fate(name, self.why_fixed(file.path) or chosen)

    def goes_as_version(self, number: int, place: int) -> bool:
        """Whether this is the one kept copy of a version that was dropped."""
        staying = set(self.places(number)) - self.outcomes[number].going
        return staying == {place} and bool(self.dropped_at(number))

    def dropped_at(self, number: int) -> list[Spot]:
        """Where the content of this exact group was dropped as a version or a related picture."""
        group = self.groups[number]
        spots = self._versions.get(group.digest, ()) if group.kind == "exact" else ()
        return [spot for spot in spots if spot.place in self.outcomes[spot.number].going]

    def is_settled(self, number: int) -> bool:
        """A choice to keep more than one is never overridden by a choice made elsewhere."""
        return self.decisions.keeps_several(self.groups[number])

    def companion_spots(self, number: int, place: int) -> list[Spot]:
        """Those of the file's companions that have exact copies."""
        paths = companions(self.path(number, place))
        return [self._spots[path] for path in paths if path in self._spots]

    @cached_property
    def _spots(self) -> dict[str, Spot]:
        return {
            file.path: Spot(number, place)
            for number in self._exact.values()
            for place, file in enumerate(self.groups[number].files)
        }

    def marked_paths(self, number: int) -> Iterator[tuple[int, str]]:
        """With their places. A version counts with its kept copies only, and in one group."""
        is_exact = self.groups[number].kind == "exact"
        for place in self.against(number):
            spots = () if is_exact else self.same_content(number, place)
            if not any(x.number < number and x.place in self.against(x.number) for x in spots):
                for path in self._kept_paths(number, place):
                    yield place, path

    def frees_of(self, number: int, plan: Foreseen) -> dict[int, int]:
        found: dict[int, int] = {}
        for place, path in self.marked_paths(number):
            if path in plan.going:
                found[place] = found.get(place, 0) + plan.going[path]
        return found

    def waiting(self, number: int) -> list[int]:
        """The versions that stay only because nobody has chosen yet."""
        group, outcome = self.groups[number], self.outcomes[number]
        if outcome.status != "open" or group.kind == "exact":
            return []
        return [place for place in range(len(group.files)) if self.is_waiting(number, place)]

    def is_waiting(self, number: int, place: int) -> bool:
        if self.groups[number].files[place].keep or self.is_dropped(number, place):
            return False
        is_undecided = self._fate_of_kept(number, place).name == "undecided"
        return is_undecided and not self.trouble(number, place)

    def _kept_paths(self, number: int, place: int) -> list[str]:
        """The file itself, or for a version, those of its exact copies that are kept."""
        copies = self._copies_of_version(number, place)
        if copies is None:
            return [self.groups[number].files[place].path]
        going = self.outcomes[copies].going
        return [file.path for n, file in enumerate(self.groups[copies].files) if n not in going]

    def folders_to_prefer(self, number: int, place: int) -> list[str]:
        """The file's folder, and those above it for as long as preferring one changes something."""
        path = self.path(number, place)
        root = nearest(path, self.report.roots) or "/"
        own, *above = with_parents(os.path.dirname(path))
        scanned = (folder for folder in above if is_within(folder, root))
        return [own, *takewhile(self._divides_a_group, scanned)]

    def _divides_a_group(self, folder: str) -> bool:
        for number in range(len(self.groups)):
            files = (self.paths_of(number, place) for place in self.places(number))
            inside = {any(is_within(path, folder) for path in paths) for paths in files}
            if inside == {True, False} and not self.is_settled(number):
                return True
        return False

    def paths_of(self, number: int, place: int) -> list[str]:
        """A version lies wherever one of its exact copies does."""
        group = self.groups[number]
        if group.kind == "exact":
            return [group.files[place].path]
        return self.content(number, place).paths


def key_of(group: Group) -> str:
    """Names a group by its content, so that the name holds in any order and after a rescan."""
    return f"{_sort_of(group)}-{group.digest}"


def _sort_of(group: Group) -> str:
    if group.kind in RELATED_KINDS:
        return group.kind
    return "copies" if group.kind == "exact" else "versions"


def open_review(state: State, report: str | None) -> Review:
    """The state folder is locked only while loading, so that scans and cleans can go on."""
    with state.locked():
        return Review(report_for(state, report), state)


def companions(path: str) -> list[str]:
    families = Families(lambda folder: _names_in(folder, os.stat(folder).st_mtime_ns))
    try:
        return [other for other in families.of(path) if other != path]
    except OSError:
        return []


@lru_cache(1024)
def _names_in(folder: str, _mtime_ns: int) -> Names:
    return names_in(folder)


def _can_be_reviewed(group: Group) -> bool:
    known = group.kind == "exact" or all(file.digest for file in group.files)
    return known and len(group.files) > 1


def _is_gone_or_linked(path: str, keeper: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(path, keeper)
    return not os.path.exists(path)
