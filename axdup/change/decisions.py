"""What a person decided in `axdup review`, and what that means for a later report."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from axdup.catalogue.decisions import DecisionStore
from axdup.model.keeper import Protection
from axdup.model.plan import Dropped
from axdup.model.report import Group, Member, Report
from axdup.model.review import Decision, Outcome, Subject


def name_of(group: Group, file: Member) -> str:
    """What a decision knows the file by."""
    return file.path if group.kind == "exact" else file.digest or ""


class Decisions:
    def __init__(self, folder: str, protection: Protection) -> None:
        self._folder, self._protection = folder, protection
        self._copies: dict[str, Decision] = {}
        self._versions: dict[str, Decision] = {}  # under each digest that it names
        if DecisionStore.exists_in(folder):
            with DecisionStore(folder) as store:
                for subject, decision in store.load().items():
                    self._index(subject, decision)

    def _index(self, subject: Subject, decision: Decision) -> None:
        if subject.exact:
            self._copies[subject.digest] = decision
        else:
            self._versions |= dict.fromkeys([*decision.kept, *decision.dropped], decision)

    def _about_versions(self, group: Group) -> list[Decision]:
        found = (self._versions.get(file.digest or "") for file in group.files)
        return list({decision.kept[0]: decision for decision in found if decision}.values())

    def get(self, group: Group) -> Decision | None:
        if group.kind == "exact":
            return self._copies.get(group.digest)
        return next(iter(self._about_versions(group)), None)

    def are_about(self, digest: str) -> bool:
        """Whether a person has chosen among this content's copies, or its versions."""
        return digest in self._versions or digest in self._copies

    def keeps_several(self, group: Group) -> bool:
        if group.kind != "exact":
            return any(len(decision.kept) > 1 for decision in self._about_versions(group))
        decision = self._copies.get(group.digest, Decision(()))
        return decision.distinct or len({f.path for f in group.files} & {*decision.kept}) > 1

    def save(self, changes: Iterable[tuple[Group, Decision | None]]) -> None:
        """All or nothing, and synced. None takes a group's decision back."""
        old = []
        new = {}
        for group, decision in changes:
            exact = group.kind == "exact"
            if exact:
                old.append(Subject(exact, group.digest))
            else:
                old += [Subject(exact, other.kept[0]) for other in self._about_versions(group)]
            if decision:
                new[Subject(exact, group.digest if exact else decision.kept[0])] = decision
        with DecisionStore(self._folder) as store:
            store.replace(old, new)
        for exact, digest in old:
            if exact:
                self._copies.pop(digest, None)
            elif gone := self._versions.get(digest):
                for name in *gone.kept, *gone.dropped:
                    self._versions.pop(name, None)
        for subject, decision in new.items():
            self._index(subject, decision)

    def outcome(self, group: Group) -> Outcome:
        found = self._of_copies(group) if group.kind == "exact" else self._of_versions(group)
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

    def _of_copies(self, group: Group) -> Outcome:
        files = group.files
        kept = [number for number, file in enumerate(files) if file.keep]
        status: Literal["open", "decided"] = "open"
        if decision := self._copies.get(group.digest):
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

    def _of_versions(self, group: Group) -> Outcome:
        numbers = {file.digest: number for number, file in enumerate(group.files)}
        for decision in self._about_versions(group):
            # Any of the kept ones may have been the reason for dropping the others.
            if decision.distinct or numbers.keys() >= set(decision.kept):
                going = frozenset(numbers[d] for d in decision.dropped if d in numbers)
                keeper = numbers.get(decision.kept[0], 0)
                if numbers.keys() - {*decision.kept, *decision.dropped}:
                    return Outcome("open", keeper, going)
                return Outcome("distinct" if decision.distinct else "decided", keeper, going)
        return Outcome("open", 0, frozenset())

    def applied_to(self, report: Report) -> tuple[Report, list[Dropped]]:
        """The report with the chosen copies kept, and the dropped versions."""
        if not (self._copies or self._versions):
            return report, []
        groups, dropped = [], []
        for group in report.groups:
            status, keeper, going = self.outcome(group)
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
