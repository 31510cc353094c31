"""What a person decided in `axdup review`, and what that means for a later report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from axdup.catalogue.decisions import Changes, DecisionStore
from axdup.model.keeper import Protection
from axdup.model.plan import Dropped
from axdup.model.report import Group, Member, Report
from axdup.model.review import Decision, Outcome, Step, Subject


def name_of(group: Group, file: Member) -> str:
    """What a decision knows the file by."""
    return file.path if group.kind == "exact" else file.digest or ""


class Log(NamedTuple):
    recent: Sequence[Step] = ()  # the latest first
    to_take_back: Step | None = None
    to_redo: Step | None = None


class Decisions:
    def __init__(self, folder: str, protection: Protection) -> None:
        self._folder, self._protection = folder, protection
        self._copies: dict[str, Decision] = {}
        self._versions: dict[str, Decision] = {}  # under each digest that it names
        self._listed: tuple[int, set[Subject]] = 0, set()  # a step, and what it is about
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
                for name in gone.names:
                    self._versions.pop(name, None)
        for (exact, digest), decision in changes.items():
            if decision and exact:
                self._copies[digest] = decision
            elif decision:
                self._versions |= dict.fromkeys(decision.names, decision)

    def _about_versions(self, group: Group) -> list[Decision]:
        found = (self._versions.get(file.digest or "") for file in group.files)
        return list({decision.kept[0]: decision for decision in found if decision}.values())

    def about(self, group: Group) -> list[Decision]:
        """Several, if a later scan joined groups of versions."""
        if group.kind != "exact":
            return self._about_versions(group)
        return [self._copies[group.digest]] if group.digest in self._copies else []

    def get(self, group: Group) -> Decision | None:
        return next(iter(self.about(group)), None)

    def are_about(self, digest: str) -> bool:
        """Whether a person has chosen among this content's copies, or its versions."""
        decision = self._versions.get(digest)
        is_named = decision is not None and digest not in decision.by_rule
        return is_named or self.are_about_copies(digest)

    def are_about_copies(self, digest: str) -> bool:
        """To accept the scan's suggestion is not to choose among them."""
        return digest in self._copies and not self._copies[digest].accepted

    def why_kept(self, group: Group, file: Member) -> str | None:
        """What a person's choice has to do with a file that stays. None if it is not about it."""
        exact = group.kind == "exact"
        decision = (
            self._copies.get(group.digest) if exact else self._versions.get(file.digest or "")
        )
        if not decision:
            return None
        if decision.distinct:
            is_named = name_of(group, file) in decision.kept
            return "your choice" if is_named else "in a group that you marked as not duplicates"
        if not exact and not {other.digest for other in group.files}.issuperset(decision.kept):
            return None  # it has lapsed
        if name_of(group, file) in decision.kept:
            return "the suggestion that you accepted" if decision.accepted else "your choice"
        if exact and file.path not in decision.dropped and self.outcome(group).status == "decided":
            return "it may be the copy that you kept, moved"
        return None

    def keeps_several(self, group: Group) -> bool:
        if group.kind != "exact":
            return any(len(decision.kept) > 1 for decision in self._about_versions(group))
        decision = self._copies.get(group.digest, Decision(()))
        return decision.distinct or len({f.path for f in group.files} & {*decision.kept}) > 1

    def save(
        self,
        changes: Iterable[tuple[Group, Decision | None]],
        description: str = "",
        *,
        in_bulk: bool = False,
    ) -> Step | None:
        """As one step of the log, unless nothing changes. None takes a group's decision back."""
        old: dict[Subject, Decision | None] = {}
        new: dict[Subject, Decision | None] = {}
        groups = 0
        for group, decision in changes:
            earlier = self.about(group)
            if earlier != ([decision] if decision else []):
                groups += 1
                old |= {_subject(group, other): None for other in earlier}
                if decision:
                    new[_subject(group, decision)] = decision
        if not groups:
            return None
        with DecisionStore(self._folder) as store:
            step = store.add(old | new, description, in_bulk, groups)
        self._take_in(old | new)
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
        return any((False, file.digest) in touched for file in group.files)

    def outcome(self, group: Group) -> Outcome:
        return self.outcome_with(group, self.about(group))

    def outcome_with(self, group: Group, decisions: Sequence[Decision]) -> Outcome:
        """What would become of the group if these were the decisions about it."""
        if group.kind == "exact":
            found = self._of_copies(group, decisions[0] if decisions else None)
        else:
            found = self._of_versions(group, decisions)
        if found.status == "open" and group.kind == "exact":
            return found
        # A file stays or goes with all its hard links.
        staying = {
            file.link_of or file.path
            for number, file in enumerate(group.files)
            if number not in found.going or self._protection.of(file.path)
        }
        going = (n for n, f in enumerate(group.files) if (f.link_of or f.path) not in staying)
        return found._replace(going=frozenset(going))

    def _of_copies(self, group: Group, decision: Decision | None) -> Outcome:
        files = group.files
        kept = [number for number, file in enumerate(files) if file.keep]
        status: Literal["open", "decided"] = "open"
        if decision:
            if decision.distinct:
                return Outcome("distinct", 0, frozenset())
            numbers = {file.path: number for number, file in enumerate(files)}
            chosen = [numbers[path] for path in decision.kept if path in numbers]
            known = {*decision.kept, *decision.dropped}
            new = [number for path, number in numbers.items() if path not in known]
            if len(chosen) < len(decision.kept):
                chosen += new  # one of them may be the kept file, moved
            if chosen:
                kept, status = chosen, "decided"
        return Outcome(status, kept[0] if kept else 0, frozenset(range(len(files))) - set(kept))

    def _of_versions(self, group: Group, decisions: Sequence[Decision]) -> Outcome:
        numbers = {file.digest: number for number, file in enumerate(group.files)}
        for decision in decisions:
            # Any of the kept ones may have been the reason for dropping the others.
            if decision.distinct or numbers.keys() >= set(decision.kept):
                going = frozenset(numbers[d] for d in decision.dropped if d in numbers)
                keeper = numbers.get(decision.kept[0], 0)
                by_rule = frozenset(
                    numbers[digest]
                    for digest in decision.by_rule
                    if digest in numbers and not self.are_about_copies(digest)
                )
                if numbers.keys() - set(decision.names):
                    return Outcome("open", keeper, going, by_rule)
                status: Literal["distinct", "decided"]
                status = "distinct" if decision.distinct else "decided"
                return Outcome(status, keeper, going, by_rule)
        return Outcome("open", 0, frozenset())

    def applied_to(self, report: Report) -> tuple[Report, list[Dropped]]:
        """The report with the chosen copies kept, and the dropped versions."""
        if self.is_empty:
            return report, []
        groups, dropped = [], []
        for group in report.groups:
            status, keeper, going, _ = self.outcome(group)
            if group.kind != "exact":
                dropped += [self._dropped(group, n, keeper) for n in sorted(going)]
            elif status != "open":
                files = [replace(f, keep=n not in going) for n, f in enumerate(group.files)]
                group = replace(group, files=(files.pop(keeper), *files))
            groups.append(group)
        return replace(report, groups=tuple(groups)), dropped

    def _dropped(self, group: Group, number: int, keeper: int) -> Dropped:
        kept = self._versions[group.files[number].digest or ""].kept
        others = (f for n, f in enumerate(group.files) if n != keeper and f.digest in kept)
        return Dropped(group.files[number], [group.files[keeper], *others])


def _subject(group: Group, decision: Decision) -> Subject:
    if group.kind == "exact":
        return Subject(True, group.digest)
    return Subject(False, decision.kept[0])
