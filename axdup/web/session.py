"""A report under review: its groups, and the choices that a person can make about them."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache

from axdup.change import journal
from axdup.change.decisions import Decision, Outcome, name_of
from axdup.change.prepare import decisions_for, pinned_by_cleans
from axdup.engine.state import State
from axdup.model.companions import families
from axdup.model.errors import AxdupError
from axdup.model.keeper import Protection
from axdup.model.paths import is_within, nearest
from axdup.model.report import Group, Report
from axdup.model.space import freed_by_plain
from axdup.web.savings import Savings

Changes = dict[int, Decision | None]


def companions(path: str) -> list[str]:
    folder, name = os.path.split(path)
    with suppress(OSError):
        family = _families(folder, os.stat(folder).st_mtime_ns).get(name, ())
        return [os.path.join(folder, other) for other in family if other != name]
    return []


@lru_cache(1024)
def _families(folder: str, _mtime_ns: int) -> dict[str, tuple[str, ...]]:
    return families(os.listdir(folder))


def _can_be_reviewed(group: Group) -> bool:
    known = group.kind == "exact" or all(file.digest for file in group.files)
    return known and len(group.files) > 1


class Session:
    """A group goes by its place in `groups`, and a file by its place in the group."""

    def __init__(self, report: Report, state: State) -> None:
        self.report, self.state = report, state
        self.protection = Protection(report.roots, report.references)
        self.groups = sorted(
            filter(_can_be_reviewed, report.groups), key=lambda group: -group.reclaimable_bytes
        )
        self.exact = {g.digest: n for n, g in enumerate(self.groups) if g.kind == "exact"}
        self.versions = {
            file.digest: (number, place)
            for number, group in enumerate(self.groups)
            if group.kind != "exact"
            for place, file in enumerate(group.files)
        }
        self._before: Changes = {}
        self._cleans: object = None
        self.refresh()

    def refresh(self) -> None:
        """Take in what other commands have decided or cleaned."""
        self._decisions = decisions_for(self.report, self.state)
        self.outcomes: list[Outcome] = [*map(self._decisions.outcome, self.groups)]
        journals = journal.load_all(self.state.journals)
        standing = [j for j in journals if j.intents and "undone" not in j.events]
        self.last_clean = standing[-1] if standing else None
        self.cleaned = {
            intent.path
            for earlier in standing
            for intent in earlier.intents
            if (intent.digest in self.exact or intent.digest in self.versions)
            and _is_gone_or_linked(intent.path, intent.keeper)
        }
        cleans = [earlier.name for earlier in standing], self.cleaned
        if cleans != self._cleans:
            self._savings = Savings(self.report, self.groups, pinned_by_cleans(journals))
            self._cleans = cleans

    def savings(self, numbers: Iterable[int]) -> Iterator[dict[int, int]]:
        """For each of these groups, what a clean would free by each file that is to go."""
        planned = self._savings.planned(self.outcomes, self._decisions)
        for number in numbers:
            files, going = self.groups[number].files, self.outcomes[number].going
            if (frees := planned.get(number)) is not None:
                yield {place: self._credit(frees, number, place) for place in going}
            else:
                left = (place for place in going if files[place].path not in self.cleaned)
                yield {place: freed_by_plain(files[place]) for place in left}

    def _credit(self, frees: Mapping[str, int], number: int, place: int) -> int:
        """A version counts with its kept copies. Its others count in their own group."""
        group = self.groups[number]
        file = group.files[place]
        if group.kind == "exact" or file.digest not in self.exact:
            return frees.get(file.path, 0)
        copies = self.exact[file.digest]
        return sum(
            frees.get(copy.path, 0)
            for its_place, copy in enumerate(self.groups[copies].files)
            if its_place not in self.outcomes[copies].going
        )

    @cached_property
    def _places(self) -> dict[str, tuple[int, int]]:
        return {
            file.path: (number, place)
            for number in self.exact.values()
            for place, file in enumerate(self.groups[number].files)
        }

    def path(self, number: int, place: int) -> str:
        """For a version of a photo, whichever of its exact copies is kept."""
        file = self.groups[number].files[place]
        if self.groups[number].kind == "exact" or file.digest not in self.exact:
            return file.path
        copies = self.exact[file.digest]
        return self.groups[copies].files[self.outcomes[copies].keeper].path

    def content(self, number: int, place: int) -> tuple[str, list[str]]:
        """A file's digest, and the paths that had it."""
        group = self.groups[number]
        digest = group.digest if group.kind == "exact" else group.files[place].digest or ""
        copies = self.groups[self.exact[digest]].files if digest in self.exact else ()
        return digest, [file.path for file in copies or [group.files[place]]]

    def trouble(self, number: int, place: int) -> str | None:
        """Why the file cannot be the one that is kept, if so."""
        if (path := self.path(number, place)) in self.cleaned:
            return "cleaned"
        try:
            size = os.lstat(path).st_size
        except OSError:
            return "missing"
        return None if size == self.groups[number].files[place].size else "changed"

    def places(self, number: int) -> list[int]:
        """Further hard links follow their first name, and have no say of their own."""
        return [n for n, file in enumerate(self.groups[number].files) if not file.link_of]

    def keep_only(self, number: int, place: int, seen: Collection[int]) -> None:
        changes: Changes = {number: self._decision(number, [place], seen)}
        if self.groups[number].kind == "exact":
            changes |= self._revived(number)
            # Companions move as one, so keepers in two folders would leave both in place.
            for other, its_place in self._companions(number, place):
                if not self._is_settled(other) and not self.trouble(other, its_place):
                    changes.setdefault(other, self._decision(other, [its_place], ()))
        self._save(changes)

    def toggle(self, number: int, place: int, seen: Collection[int]) -> None:
        """Keep a file that was to go, or the reverse."""
        if self.goes_as_version(number, place):
            self._save(self._revived(number))
        else:
            self._save({number: self._toggled(number, place, seen)})

    def goes_as_version(self, number: int, place: int) -> bool:
        """Whether this is the one kept copy of a version that was dropped."""
        staying = set(self.places(number)) - self.outcomes[number].going
        return staying == {place} and self._dropped_at(number) is not None

    def _dropped_at(self, number: int) -> tuple[int, int] | None:
        group = self.groups[number]
        found = self.versions.get(group.digest) if group.kind == "exact" else None
        return found if found and found[1] in self.outcomes[found[0]].going else None

    def _revived(self, number: int) -> Changes:
        """To keep a copy of a dropped version is to keep that version."""
        found = self._dropped_at(number)
        return {found[0]: self._toggled(*found, ())} if found else {}

    def _toggled(self, number: int, place: int, seen: Collection[int]) -> Decision:
        group, (_, keeper, going) = self.groups[number], self.outcomes[number]
        if place not in going and (why := self.protection.of(self.path(number, place))):
            raise AxdupError(f"This file is {why}, and is never changed.")
        earlier = self._decisions.get(group) or Decision(())
        kept = [
            n
            for n in sorted(self.places(number), key=lambda n: n != keeper)
            if (n in going) == (n == place)
            and (group.kind == "exact" or n in seen or group.files[n].digest in earlier.kept)
        ]
        if place in going:
            kept = [*(n for n in kept if n != place), place]
        return self._decision(number, kept, [place])

    def mark_distinct(self, number: int) -> None:
        group = self.groups[number]
        self._save({number: Decision([name_of(group, f) for f in group.files], distinct=True)})

    def reset(self, number: int) -> None:
        changes: Changes = {number: None}
        if self.groups[number].kind == "exact":
            others = (other for other, _ in self._companions(number, self.outcomes[number].keeper))
            changes |= {other: None for other in others if not self._is_settled(other)}
        self._save(changes)

    def reaching(self, folder: str) -> Iterator[tuple[int, list[int]]]:
        """The groups that preferring a folder bears on, each with its files in there."""
        for number in range(len(self.groups)):
            places = self.places(number)
            inside = [n for n in places if self._lies_in(folder, number, n)]
            if 0 < len(inside) < len(places) and not self._is_settled(number):
                yield number, inside

    def _lies_in(self, folder: str, number: int, place: int) -> bool:
        """A version lies wherever one of its exact copies does."""
        group = self.groups[number]
        paths = (
            [group.files[place].path] if group.kind == "exact" else self.content(number, place)[1]
        )
        return any(is_within(path, folder) for path in paths)

    def prefer(self, folder: str, *, versions: bool) -> int:
        """Returns the number of groups that were decided."""
        changes: Changes = {}
        for number, inside in self.reaching(folder):
            inside.sort(key=self.outcomes[number].keeper.__ne__)  # the keeper first
            sound = next((n for n in inside if not self.trouble(number, n)), None)
            if sound is not None and self.groups[number].kind == "exact":
                changes[number] = self._decision(number, [sound], ())
            elif sound is not None and versions:
                changes[number] = self._decision(number, inside, self.places(number))
        self._save(changes)
        return len(changes)

    def take_back(self) -> None:
        if not self._before:
            raise AxdupError("There is no choice to take back.")
        self._save(self._before)
        self._before = {}

    def _is_settled(self, number: int) -> bool:
        """A choice to keep more than one is never overridden by a choice made elsewhere."""
        return self._decisions.keeps_several(self.groups[number])

    def _companions(self, number: int, place: int) -> list[tuple[int, int]]:
        paths = companions(self.path(number, place))
        return [self._places[path] for path in paths if path in self._places]

    def _decision(self, number: int, kept: list[int], seen: Iterable[int]) -> Decision:
        """All other exact copies go. Of versions, only those that the person has seen."""
        group = self.groups[number]
        keeper = next((n for n in kept if not self.trouble(number, n)), None)
        if keeper is None:
            raise AxdupError("One file must stay, and it must be there as the scan saw it.")
        exact = group.kind == "exact"
        dropped = set(range(len(group.files)) if exact else {*seen, *self.outcomes[number].going})
        kept = [keeper, *(n for n in kept if n != keeper)]
        earlier = self._decisions.get(group) if exact else None
        # What was kept in a review of other folders stays kept.
        unseen = [p for p in earlier.kept if not nearest(p, self.report.roots)] if earlier else []
        return Decision(
            [*(name_of(group, group.files[n]) for n in kept), *unseen],
            [name_of(group, group.files[n]) for n in sorted(dropped - set(kept))],
        )

    def _save(self, changes: Changes) -> None:
        before = {number: self._decisions.get(self.groups[number]) for number in changes}
        self._decisions.save((self.groups[n], decision) for n, decision in changes.items())
        self._before = before
        for number in changes:
            self.outcomes[number] = self._decisions.outcome(self.groups[number])


def _is_gone_or_linked(path: str, keeper: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(path, keeper)
    return not os.path.exists(path)
