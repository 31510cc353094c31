"""What a person decided in `axdup review`, and what that means for a later report."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple, Self, TypeAlias

import msgspec

from axdup.catalogue.decision_store import Changes, DecisionStore
from axdup.cleaning.moved_copies import Kept, kept_copies
from axdup.cleaning.planner import Dropped
from axdup.model.carrying import opened_group
from axdup.model.places import Places
from axdup.model.report import BURST, INSIDE, RELATED_KINDS, Group, Member, Report
from axdup.model.review import Decision, Step, Subject

# No digest looks like this. Stored as a decision, the choice to carry is a step like any other.
_CARRYING = Subject(True, "carry")
_MAY_BE_MOVED = "it may be the copy that you kept, moved"

Status: TypeAlias = Literal["open", "decided", "distinct"]


def name_of(group: Group, file: Member) -> str:
    """What a decision knows the file by."""
    return file.path if group.kind == "exact" else file.digest or ""


def _scope_of(group: Group) -> str:
    """A content has at most one group of versions and one burst, but may show many photos."""
    if group.kind == INSIDE:
        return f"{INSIDE} {group.digest} "
    return f"{BURST} " if group.kind == BURST else ""


class Outcome(NamedTuple):
    """Files go by their place in the group."""

    status: Status
    keeper: int
    going: frozenset[int]
    by_rule: frozenset[int] = frozenset()  # not among `going`: a clean judges them from the files


class Log(NamedTuple):
    recent: Sequence[Step] = ()  # the latest first
    to_take_back: Step | None = None
    to_redo: Step | None = None


class Decisions:
    def __init__(self, folder: str, places: Places, doubted: frozenset[str] = frozenset()) -> None:
        self._folder, self.places = folder, places
        self.doubted = doubted  # files that may no longer be as the report says
        self._copies: dict[str, Decision] = {}
        self._versions: dict[str, Decision] = {}  # under each of its `scoped_names`
        self._scopes: dict[str, set[str]] = {}  # all in which a digest was ever named
        self.carries = False  # whether every clean does as with `--carry`
        self._listed: tuple[int, set[Subject]] = 0, set()  # a step, and what it is about
        self._unsaved: tuple[Changes, int] = {}, 0  # what was only supposed, as `_as_stored`
        if DecisionStore.exists_in(folder):
            with DecisionStore(folder) as store:
                self._take_in(store.load())

    @property
    def is_empty(self) -> bool:
        return not (self._copies or self._versions)

    def _take_in(self, changes: Changes) -> None:
        for exact, digest in changes:
            if exact:
                self._copies.pop(digest, None)
            elif gone := self._versions.get(digest):
                for name in gone.scoped_names:
                    self._versions.pop(name, None)
        for subject, decision in changes.items():
            if subject == _CARRYING:
                self.carries = decision is not None
            elif decision and subject.exact:
                self._copies[subject.digest] = decision
            elif decision:
                self._versions |= dict.fromkeys(decision.scoped_names, decision)
                for digest in decision.names:
                    self._scopes.setdefault(digest, set()).add(decision.scope)

    def _about_versions(self, group: Group) -> list[Decision]:
        found = self._in_scope(_scope_of(group), group)
        if found or group.kind != BURST:
            return found
        # An earlier scan may have shown these frames as similar photos.
        frames = {file.digest for file in group.files}
        return [
            decision
            for decision in self._in_scope("", group)
            if len(frames.intersection([*decision.kept, *decision.dropped])) > 1
        ]

    def _in_scope(self, scope: str, group: Group) -> list[Decision]:
        found = (self._versions.get(f"{scope}{file.digest}") for file in group.files)
        return list({decision.kept[0]: decision for decision in found if decision}.values())

    def _naming(self, group: Group, file: Member) -> Decision | None:
        """The decision about a version, or about a related picture, in this group."""
        if group.kind not in RELATED_KINDS:
            return self._versions.get(file.digest or "")
        return next((one for one in self.about(group) if file.digest in one.names), None)

    def about(self, group: Group) -> list[Decision]:
        """Several, if a later scan joined groups of versions."""
        if group.kind != "exact":
            return self._about_versions(group)
        return [self._copies[group.digest]] if group.digest in self._copies else []

    def get(self, group: Group) -> Decision | None:
        found = self.about(group)
        return found[0] if found else None

    def are_about(self, digest: str) -> bool:
        """Whether a person has chosen among this content's copies, or its versions."""
        decision = self._versions.get(digest)
        if decision and not decision.accepted and digest not in decision.by_rule:
            return True
        return self.come_before_the_rule(digest)

    def come_before_the_rule(self, digest: str) -> bool:
        """Whether a person chose among its copies, or picked it among related pictures."""
        by_hand = (one for one in self._in_any_scope(digest) if one.scope and not one.in_bulk)
        return self.are_about_copies(digest) or any(digest in one.chosen for one in by_hand)

    def against_related(self, digest: str) -> list[Decision]:
        """Those that drop it from a burst, or from the pictures that show a photo."""
        return [one for one in self._in_any_scope(digest) if one.scope and digest in one.dropped]

    def _in_any_scope(self, digest: str) -> list[Decision]:
        found = (self._versions.get(x + digest) for x in sorted(self._scopes.get(digest, ())))
        return [decision for decision in found if decision]

    def are_about_copies(self, digest: str) -> bool:
        """To accept the scan's suggestion is not to choose among them."""
        return digest in self._copies and not self._copies[digest].accepted

    def is_given_up(self, digest: str) -> bool:
        """Whether a choice among its versions is against this content, with all its copies."""
        decision = self._versions.get(digest)
        return decision is not None and digest not in decision.kept

    def by_hand_among_versions(self, digest: str) -> Decision | None:
        """Or among related pictures. Of several, one that picked it."""
        if digest not in self._scopes:
            return None
        by_hand = [decision for decision in self._in_any_scope(digest) if not decision.in_bulk]
        return max(by_hand, key=lambda decision: digest in decision.chosen, default=None)

    def picked_by_hand(self, groups: Iterable[Group]) -> set[str]:
        """The contents that stay, whatever was chosen in another group that has them."""
        return {
            digest
            for group in (() if self.is_empty else groups)
            if group.kind != "exact"
            for decision in self.about(group)
            if not decision.in_bulk
            for digest in decision.chosen
        }

    def _picked_as_version(self, group: Group) -> Kept | None:
        """The copy that was shown when its content was picked by hand among its versions.

        Only a choice by hand among the copies themselves comes before that.
        """
        decision = self.by_hand_among_versions(group.digest)
        if not (decision and decision.shown and (shown := decision.shown.get(group.digest))):
            return None
        if (own := self._copies.get(group.digest)) and not own.in_bulk:
            return None
        return kept_copies(shown, [file.path for file in group.files])

    def why_kept(self, group: Group, file: Member) -> str | None:
        """What a person's choice has to do with a file that stays. None if it is not about it."""
        exact = group.kind == "exact"
        picked = self._picked_as_version(group) if exact else None
        if picked and file.path in picked.paths:
            return "your choice" if picked.is_sure else _MAY_BE_MOVED
        decision = self._copies.get(group.digest) if exact else self._naming(group, file)
        if not decision:
            return None
        if decision.distinct:
            is_named = name_of(group, file) in decision.kept
            return "your choice" if is_named else "in a group that you marked as not duplicates"
        if _has_lapsed(decision, group):
            return None
        if name_of(group, file) in decision.unchosen:
            return file.reason or "you did not remove it"
        if name_of(group, file) in decision.kept:
            return "the suggestion that you accepted" if decision.accepted else "your choice"
        if exact and file.path in kept_copies(decision, [f.path for f in group.files]).paths:
            return _MAY_BE_MOVED
        return None

    def keeps_several(self, group: Group) -> bool:
        if group.kind != "exact":
            return any(len(decision.kept) > 1 for decision in self._about_versions(group))
        decision = self._copies.get(group.digest, Decision(()))
        if _has_lapsed(decision, group):
            return False
        return decision.distinct or len({f.path for f in group.files} & {*decision.kept}) > 1

    def save(
        self, changes: Iterable[tuple[Group, Decision | None]], description: str = ""
    ) -> Step | None:
        """As one step of the log, unless nothing changes. None takes a group's decision back."""
        stored, groups = self._as_stored(changes)
        return self._add(stored, description, groups) if groups else None

    def keep_too(
        self, digest: str, path: str, staying: Sequence[str], best: str | None, description: str
    ) -> Step:
        """A file that need not be in any report, beside those of its copies that are `staying`.

        `best` is the version that was kept in its place, if it went as a version.
        """
        changes: dict[Subject, Decision | None] = {}
        copies = self._copies.get(digest)
        if not copies or copies.accepted:
            copies = Decision(staying, unchosen=staying)
        changes[Subject(True, digest)] = copies.with_chosen(path)
        related = self.against_related(digest)
        for decision in related:
            changes[Subject(False, decision.scope + decision.kept[0])] = decision.with_chosen(
                digest
            )
        if (best and not related) or self.is_given_up(digest):
            versions = self._versions.get(digest) or self._versions.get(best or digest)
            versions = versions or Decision([best or digest], unchosen=[best or digest])
            changes[Subject(False, versions.kept[0])] = versions.with_chosen(digest)
        return self._add(changes, description, 1)

    def set_carrying(self, wanted: bool) -> Step | None:
        if wanted == self.carries:
            return None
        description = "Carry tags over" if wanted else "Do not carry tags over"
        return self._add({_CARRYING: Decision(()) if wanted else None}, description, 0)

    def supposing(self, changes: Iterable[tuple[Group, Decision | None]]) -> Self:
        """As they would be after `save`. Nothing is stored."""
        other = copy(self)
        other._copies, other._versions = dict(self._copies), dict(self._versions)
        other._unsaved = self._as_stored(changes)
        other._take_in(other._unsaved[0])
        return other

    def save_as(self, supposed: Self, description: str) -> Step | None:
        """As one choice in bulk. Nothing may have been saved since they were supposed."""
        changes, groups = supposed._unsaved
        if not groups:
            return None
        step = self._store(changes, description, True, groups)
        self._copies, self._versions = dict(supposed._copies), dict(supposed._versions)
        return step

    def _as_stored(self, changes: Iterable[tuple[Group, Decision | None]]) -> tuple[Changes, int]:
        """With the number of groups for which they make a difference."""
        old: dict[Subject, Decision | None] = {}
        new: dict[Subject, Decision | None] = {}
        groups = 0
        for group, decision in changes:
            earlier = self.about(group)
            if decision and group.kind in RELATED_KINDS:
                decision = msgspec.structs.replace(decision, scope=_scope_of(group))
            if earlier != ([decision] if decision else []):
                groups += 1
                for other in earlier:
                    old[_subject(group, other)] = None
                if decision:
                    new[_subject(group, decision)] = decision
        return old | new, groups

    def _add(self, changes: Changes, description: str, groups: int) -> Step:
        step = self._store(changes, description, False, groups)
        self._take_in(changes)
        return step

    def _store(self, changes: Changes, description: str, in_bulk: bool, groups: int) -> Step:
        with DecisionStore(self._folder) as store:
            step = store.add(changes, description, in_bulk, groups)
        self._listed = 0, set()  # the new step may have been asked for before it existed
        return step

    def take_back(self, wanted: int | None = None) -> Step:
        with DecisionStore(self._folder) as store:
            step, changes = store.take_back(wanted)
        self._take_in(changes)
        return step

    def redo(self) -> Step:
        with DecisionStore(self._folder) as store:
            step, changes = store.redo()
        self._take_in(changes)
        return step

    def log(self, most: int) -> Log:
        if not DecisionStore.exists_in(self._folder):
            return Log()
        with DecisionStore(self._folder) as store:
            return Log(store.recent(most), store.to_take_back(), store.to_redo())

    def changed_by(self, step: int | str, group: Group) -> bool:
        """`step` may be as an address has it. One that does not exist changed nothing."""
        if isinstance(step, str):
            step = int(step) if step.isascii() and step.isdecimal() and len(step) < 12 else 0
        listed, touched = self._listed
        if listed != step and DecisionStore.exists_in(self._folder):
            with DecisionStore(self._folder) as store:
                touched = store.touched_by(step)
            self._listed = step, touched
        if group.kind == "exact":
            return (True, group.digest) in touched
        scopes = {_scope_of(group), ""} if group.kind == BURST else {_scope_of(group)}
        return any((False, f"{x}{file.digest}") in touched for x in scopes for file in group.files)

    def outcome(self, group: Group) -> Outcome:
        if group.kind == "exact":
            found = self._of_copies(group, self._copies.get(group.digest))
            if group.digest in self._scopes:
                found = self._with_picked_copy(group, found)
            if found.status == "open" and not self.differs_from_scan(group, found):
                return found
        else:
            standing = [one for one in self._about_versions(group) if not _has_lapsed(one, group)]
            found = self._of_versions(group, standing)
        # A file stays or goes with all its hard links.
        files, going, staying = group.files, found.going, set()
        for number, file in enumerate(files):
            if number not in going or file.library or self.places.of(file.path).why_fixed:
                staying.add(file.link_of or file.path)
        for number in going:
            if (files[number].link_of or files[number].path) in staying:
                found = found._replace(going=found.going - {number})
        return found

    def differs_from_scan(self, group: Group, outcome: Outcome) -> bool:
        """For exact copies. Even an open group may, for a moved copy or one picked as a version."""
        is_named = group.digest in self._copies or group.digest in self._scopes
        return is_named and outcome != self._suggested(group, outcome.status)

    def _of_copies(self, group: Group, decision: Decision | None) -> Outcome:
        if not decision:
            return self._suggested(group, "open")
        if decision.accepted:
            return self._suggested(group, "open" if _has_lapsed(decision, group) else "decided")
        if decision.distinct:
            return Outcome("distinct", 0, frozenset())
        paths = [file.path for file in group.files]
        kept, is_sure = kept_copies(decision, paths)
        if not kept:
            return self._suggested(group, "open")
        return _keeping("decided" if is_sure else "open", len(paths), *map(paths.index, kept))

    def _suggested(self, group: Group, status: Status) -> Outcome:
        files = opened_group(group).files if self.carries else group.files
        return _keeping(status, len(files), *[n for n, file in enumerate(files) if file.keep])

    def _with_picked_copy(self, group: Group, found: Outcome) -> Outcome:
        if not (picked := self._picked_as_version(group)) or not picked.paths:
            return found
        places = [n for n, file in enumerate(group.files) if file.path in picked.paths]
        if found.going.isdisjoint(places):
            return found._replace(keeper=places[0])
        return _keeping(found.status if picked.is_sure else "open", len(group.files), *places)

    def _of_versions(self, group: Group, decisions: Sequence[Decision]) -> Outcome:
        if not decisions:
            return Outcome("open", 0, frozenset())
        decision = decisions[0]
        numbers = {file.digest: number for number, file in enumerate(group.files)}
        going = frozenset(numbers[digest] for digest in decision.dropped if digest in numbers)
        keeper = numbers.get(decision.kept[0], 0)
        by_rule = frozenset(
            numbers[digest]
            for digest in (() if group.kind in RELATED_KINDS else decision.by_rule)
            if digest in numbers and not self.come_before_the_rule(digest)
        )
        if numbers.keys() - set(decision.names):
            return Outcome("open", keeper, going, by_rule)
        return Outcome("distinct" if decision.distinct else "decided", keeper, going, by_rule)

    def applied_to(self, report: Report) -> tuple[Report, list[Dropped]]:
        """The report with the chosen copies kept, and the dropped versions."""
        if self.is_empty:
            return report, []
        groups, dropped = [], []
        for group in report.groups:
            outcome = self.outcome(group)
            if group.kind != "exact":
                dropped += [self._dropped(group, n, outcome.keeper) for n in sorted(outcome.going)]
            elif (
                outcome.status != "open" and self.are_about_copies(group.digest)
            ) or self.differs_from_scan(group, outcome):
                group = _with_chosen_copies(group, outcome)
            groups.append(group)
        return replace(report, groups=tuple(groups)), dropped

    def copies_dropped_by_hand(self, report: Report) -> set[str]:
        """The person saw where each of them lies, which nobody does in a choice in bulk."""
        decisions = (self._copies.get(group.digest) for group in report.groups)
        return {path for one in decisions if one and not one.in_bulk for path in one.dropped}

    def _dropped(self, group: Group, number: int, keeper: int) -> Dropped:
        kept = (self._naming(group, group.files[number]) or Decision(())).kept
        others = (f for n, f in enumerate(group.files) if n != keeper and f.digest in kept)
        return Dropped(
            group.files[number], [group.files[keeper], *others], related=group.kind in RELATED_KINDS
        )


@lru_cache(1024)  # most groups end in one of a few ways
def _keeping(status: Status, files: int, *kept: int) -> Outcome:
    return Outcome(status, kept[0] if kept else 0, frozenset(range(files)).difference(kept))


def _has_lapsed(decision: Decision, group: Group) -> bool:
    """To accept a suggestion says nothing of another, such as a later `--keep` makes."""
    if decision.distinct:
        return False
    if group.kind == "exact":
        return decision.accepted and {f.path for f in group.files if f.keep} != {*decision.kept}
    # Any of the kept ones may have been the reason for dropping the others.
    if not {file.digest for file in group.files}.issuperset(decision.kept):
        return True
    return decision.accepted and (
        group.files[0].digest != decision.kept[0]
        or any(file.keep and file.digest in decision.by_rule for file in group.files)
    )


def _with_chosen_copies(group: Group, outcome: Outcome) -> Group:
    is_distinct = outcome.status == "distinct"
    reason = "you marked them as not duplicates" if is_distinct else "you chose to keep them"
    files = [
        replace(file, keep=place not in outcome.going, reason=reason)
        for place, file in enumerate(group.files)
    ]
    return replace(group, files=(files.pop(outcome.keeper), *files))


def _subject(group: Group, decision: Decision) -> Subject:
    if group.kind == "exact":
        return Subject(True, group.digest)
    return Subject(False, decision.scope + decision.kept[0])
