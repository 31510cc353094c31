"""What a clean would do. Making the plan changes nothing."""

import os
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from axdup.cleanup.keep import Protection
from axdup.cleanup.verify import Refused, explain, have_equal_bytes
from axdup.display import quote
from axdup.errors import reason
from axdup.paths import nearest
from axdup.report.model import Group, Member, Report
from axdup.scanning.companions import families, is_sidecar
from axdup.scanning.model import Skipped

REMOVING = ("quarantine", "trash", "delete")
ACTIONS = (*REMOVING, "hardlink", "symlink", "reflink")


class Step(NamedTuple):
    path: str
    keeper: str
    size: int
    root: str  # the scanned folder that the path is in


@dataclass
class Plan:
    action: str
    units: list[list[Step]] = field(default_factory=list)  # a copy and its companions
    staying: list[Skipped] = field(default_factory=list)  # by rule
    skipped: list[Skipped] = field(default_factory=list)  # because something is wrong
    freed: int = 0

    @property
    def steps(self) -> list[Step]:
        return [step for unit in self.units for step in unit]


class _Stays(Exception):
    """A rule says that this copy is not to go."""


def make_plan(report: Report, action: str, pinned: Mapping[str, str]) -> Plan:
    """`pinned` has files that must stay although the report does not say so, with the reason."""
    planner = _Planner(report, action, pinned)
    for group in report.groups:
        if group.kind == "exact":
            planner.add(group)
    return planner.plan


class _Planner:
    def __init__(self, report: Report, action: str, pinned: Mapping[str, str]) -> None:
        self.plan = Plan(action)
        self._protection = Protection(report.roots, report.references)
        self._pinned = pinned
        exact = [group for group in report.groups if group.kind == "exact"]
        self._digests = {file.path: group.digest for group in exact for file in group.files}
        self._kept = {file.path for group in exact for file in group.files if file.keep}
        self._going: set[str] = set()
        self._names_going: dict[tuple[int, int], int] = {}
        self._families: dict[str, dict[str, tuple[str, ...]]] = {}

    def add(self, group: Group) -> None:
        keepers = [file.path for file in group.files if file.keep]
        for file in group.files:
            if file.keep or file.path in self._going:
                continue
            try:
                self._add_copy(file, keepers)
            except _Stays as why:
                self.plan.staying.append(Skipped(file.path, str(why)))
            except (Refused, OSError) as error:
                self.plan.skipped.append(Skipped(file.path, explain(error)))

    def _add_copy(self, file: Member, keepers: Sequence[str]) -> None:
        try:
            status = os.lstat(file.path)
        except FileNotFoundError:
            return None  # cleaned already
        if stat.S_ISLNK(status.st_mode):
            return None
        if status.st_size != file.size:
            raise Refused("It has changed since the scan")
        if not keepers:
            raise Refused("The report keeps no file of its group")
        # The first keeper, or another whose companions cover this copy's.
        objections = []
        for keeper in keepers:
            try:
                return self._accept(self._pairs(file.path, keeper))
            except _Stays as why:
                objections.append(why)
        raise objections[0]

    def _family(self, path: str) -> list[str]:
        folder, name = os.path.split(path)
        if folder not in self._families:
            self._families[folder] = families(os.listdir(folder))
        return [os.path.join(folder, n) for n in self._families[folder].get(name, (name,))]

    def _pairs(self, path: str, keeper: str) -> list[tuple[str, str]]:
        """The copy and each companion, with its equal beside the keeper."""
        try:
            os.lstat(keeper)
        except OSError as error:
            raise Refused(f"Its keeper {quote(keeper)}: {reason(error)}") from None
        pairs = []
        for member in self._family(path):
            who = "It" if member == path else f"Its companion {quote(os.path.basename(member))}"
            if why := self._protection.of(member) or self._pinned.get(member):
                raise _Stays(f"{who} is {why}")
            if member in self._kept:
                raise _Stays(f"{who} is kept")
            equals = [keeper] if member == path else self._equals(member, keeper)
            if not equals:
                raise _Stays(f"{who} has no equal beside the keeper")
            pairs.append((member, equals[0]))
        if {member for member, _ in pairs} & {equal for _, equal in pairs}:
            raise _Stays("It is a companion of its keeper")
        return pairs

    def _equals(self, path: str, keeper: str) -> list[str]:
        digest = self._digests.get(path)
        return [
            other
            for other in self._family(keeper)
            if other not in self._going
            and ((digest and digest == self._digests.get(other)) or have_equal_bytes(path, other))
        ]

    def _accept(self, pairs: list[tuple[str, str]]) -> None:
        linked = {
            path for path, keeper in pairs if os.path.samestat(os.lstat(path), os.lstat(keeper))
        }
        if linked and len(linked) < len(pairs) and self.plan.action in REMOVING:
            raise _Stays("It or a companion is a hard link to its keeper")
        unit = []
        for path, keeper in sorted(pairs, key=lambda pair: is_sidecar(pair[0])):
            status = os.lstat(path)
            if path in linked:
                continue
            # A link leaves every name in place. Linked sidecars would be edited together.
            if self.plan.action not in REMOVING and len(pairs) > 1 and is_sidecar(path):
                continue
            root = nearest(path, self._protection.roots) or os.path.dirname(path)
            unit.append(Step(path, keeper, status.st_size, root))
            identity = status.st_dev, status.st_ino
            self._names_going[identity] = self._names_going.get(identity, 0) + 1
            if self._names_going[identity] == status.st_nlink:
                self.plan.freed += status.st_size
        self._going.update(path for path, _ in pairs)
        self._kept.update(keeper for _, keeper in pairs)
        if unit:
            self.plan.units.append(unit)
