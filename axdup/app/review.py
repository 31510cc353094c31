"""A report under review: its groups, and what becomes of each file with the choices so far."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Literal

from axdup.app.cleaning import report_for
from axdup.change import journal
from axdup.change.pins import pinned_by_cleans
from axdup.change.prepare import decisions_for
from axdup.change.savings import Savings
from axdup.engine.state import State
from axdup.model.companions import families
from axdup.model.keeper import Protection
from axdup.model.paths import is_within, nearest, with_parents
from axdup.model.report import Group, Report
from axdup.model.review import Content, Fate, Outcome, Reach, Saving, Spot
from axdup.model.space import freed_by_plain


class Review:
    """A group goes by its number in `groups`, and a file by its place in the group."""

    def __init__(self, report: Report, state: State) -> None:
        self.report, self.state = report, state
        self.protection = Protection(report.roots, report.references)
        self.groups = sorted(
            filter(_can_be_reviewed, report.groups), key=lambda group: -group.reclaimable_bytes
        )
        self._exact: dict[str, int] = {}  # by digest
        self._versions: dict[str, Spot] = {}  # by digest
        for number, group in enumerate(self.groups):
            if group.kind == "exact":
                self._exact[group.digest] = number
            else:
                for place, file in enumerate(group.files):
                    self._versions[file.digest or ""] = Spot(number, place)
        self._cleans_counted: tuple[list[str], set[str]] | None = None
        self.refresh()

    def refresh(self) -> None:
        """Take in what other commands have decided or cleaned."""
        self.decisions = decisions_for(self.report, self.state.path)
        self.outcomes: list[Outcome] = [self.decisions.outcome(group) for group in self.groups]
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
        cleans = [earlier.name for earlier in standing], self.cleaned
        if cleans != self._cleans_counted:
            self._savings = Savings(self.report, self.groups, pinned_by_cleans(journals))
            self._cleans_counted = cleans

    def number_of(self, key: str) -> int | None:
        """The reverse of `key_of`."""
        sort, _, digest = key.partition("-")
        if sort == "copies":
            return self._exact.get(digest)
        spot = self._versions.get(digest) if sort == "versions" else None
        return spot.number if spot else None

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
        return Content(digest, [copy.path for copy in self.groups[self._exact[digest]].files])

    def _copies_of_version(self, number: int, place: int) -> int | None:
        """The number of the exact group that a version has, if it has one."""
        group = self.groups[number]
        if group.kind == "exact":
            return None
        return self._exact.get(group.files[place].digest or "")

    def trouble(self, number: int, place: int) -> Literal["cleaned", "missing", "changed"] | None:
        """Why the file cannot be the one that is kept, if so."""
        path = self.path(number, place)
        if path in self.cleaned:
            return "cleaned"
        try:
            size = os.lstat(path).st_size
        except OSError:
            return "missing"
        return None if size == self.groups[number].files[place].size else "changed"

    def fate(self, number: int, place: int) -> Fate:
        group, outcome = self.groups[number], self.outcomes[number]
        file = group.files[place]
        if place in outcome.going:
            return Fate("remove")
        if self.goes_as_version(number, place):
            return Fate("remove", "you kept another version")
        is_open = outcome.status == "open"
        if is_open and group.kind != "exact" and not outcome.going:
            return Fate("suggested" if place == outcome.keeper else "undecided", file.reason)
        reason = file.reason
        if not is_open or group.kind != "exact":
            reason = self.protection.of(file.path) or "your choice"
        if place == outcome.keeper and outcome.status != "distinct":
            return Fate("keeper", reason)
        return Fate("keep", reason)

    def goes_as_version(self, number: int, place: int) -> bool:
        """Whether this is the one kept copy of a version that was dropped."""
        staying = set(self.places(number)) - self.outcomes[number].going
        return staying == {place} and self.dropped_at(number) is not None

    def dropped_at(self, number: int) -> Spot | None:
        """Where the content of this exact group was dropped as a version, if it was."""
        group = self.groups[number]
        spot = self._versions.get(group.digest) if group.kind == "exact" else None
        if spot and spot.place in self.outcomes[spot.number].going:
            return spot
        return None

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

    def savings(self) -> Iterator[Saving]:
        """Of each file that is to go, or that waits for a choice."""
        for number, frees in enumerate(self.frees(range(len(self.groups)))):
            group, outcome = self.groups[number], self.outcomes[number]
            for place, size in frees.items():
                yield Saving(group.kind, group.files[place].path, size, ready=True)
            if outcome.status == "open" and group.kind != "exact":
                for place, file in enumerate(group.files):
                    if not (file.keep or place in outcome.going or file.path in self.cleaned):
                        yield Saving(group.kind, file.path, file.size, ready=False)

    def frees(self, numbers: Iterable[int]) -> Iterator[dict[int, int]]:
        """For each of these groups, what a clean would free by each file that is to go."""
        planned = self._savings.planned(self.outcomes, self.decisions)
        for number in numbers:
            files, going = self.groups[number].files, self.outcomes[number].going
            if number in planned:
                yield {place: self._credit(planned[number], number, place) for place in going}
            else:
                left = (place for place in going if files[place].path not in self.cleaned)
                yield {place: freed_by_plain(files[place]) for place in left}

    def _credit(self, frees: Mapping[str, int], number: int, place: int) -> int:
        """A version counts with its kept copies. Its others count in their own group."""
        copies = self._copies_of_version(number, place)
        if copies is None:
            return frees.get(self.groups[number].files[place].path, 0)
        return sum(
            frees.get(copy.path, 0)
            for its_place, copy in enumerate(self.groups[copies].files)
            if its_place not in self.outcomes[copies].going
        )

    def folders_of(self, number: int, place: int) -> list[str]:
        """The file's folder, and those above it as far as the scanned one."""
        path = self.path(number, place)
        root = nearest(path, self.report.roots) or "/"
        return [folder for folder in with_parents(os.path.dirname(path)) if is_within(folder, root)]

    def reaches(self, number: int, place: int) -> list[Reach]:
        """The folders of a file that are worth preferring, its own first."""
        found: list[Reach] = []
        for folder in self.folders_of(number, place):
            kinds = [self.groups[reached].kind for reached in self.reached_by(folder)]
            if found and not kinds:
                break
            exact = kinds.count("exact")
            found.append(Reach(folder, exact=exact, versions=len(kinds) - exact))
        return found

    def reached_by(self, folder: str) -> dict[int, list[int]]:
        """The groups that preferring a folder bears on, each with its files in there."""
        reached = {}
        for number in range(len(self.groups)):
            places = self.places(number)
            inside = [place for place in places if self._lies_in(folder, number, place)]
            if 0 < len(inside) < len(places) and not self.is_settled(number):
                reached[number] = inside
        return reached

    def _lies_in(self, folder: str, number: int, place: int) -> bool:
        """A version lies wherever one of its exact copies does."""
        group = self.groups[number]
        if group.kind == "exact":
            return is_within(group.files[place].path, folder)
        return any(is_within(path, folder) for path in self.content(number, place).paths)


def key_of(group: Group) -> str:
    """Names a group by its content, so that the name holds in any order and after a rescan."""
    return f"copies-{group.digest}" if group.kind == "exact" else f"versions-{group.digest}"


def open_review(state: State, report: str | None) -> Review:
    """The state folder is locked only while loading, so that scans and cleans can go on."""
    with state.locked():
        return Review(report_for(state, report), state)


def companions(path: str) -> list[str]:
    folder, name = os.path.split(path)
    try:
        family = _families(folder, os.stat(folder).st_mtime_ns).get(name, ())
    except OSError:
        return []
    return [os.path.join(folder, other) for other in family if other != name]


@lru_cache(1024)
def _families(folder: str, _mtime_ns: int) -> Mapping[str, Sequence[str]]:
    return families(os.listdir(folder))


def _can_be_reviewed(group: Group) -> bool:
    known = group.kind == "exact" or all(file.digest for file in group.files)
    return known and len(group.files) > 1


def _is_gone_or_linked(path: str, keeper: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(path, keeper)
    return not os.path.exists(path)
