"""What a clean would do. Making the plan changes nothing."""

import os
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeAlias

from axdup.cleanup.keep import Protection
from axdup.cleanup.verify import Refused, digest_of, explain, have_equal_bytes
from axdup.display import quote
from axdup.errors import reason
from axdup.paths import nearest
from axdup.report.model import Group, Member, Report
from axdup.scanning.companions import families, is_sidecar
from axdup.scanning.model import Skipped

REMOVING = ("quarantine", "trash", "delete")
ACTIONS = (*REMOVING, "hardlink", "symlink", "reflink")

_Digests: TypeAlias = tuple[str, str]


class Step(NamedTuple):
    path: str
    keeper: str
    size: int
    root: str  # the scanned folder that the path is in
    action: str
    reviewed: _Digests | None = None  # its digest and its keeper's, where they differ


class Dropped(NamedTuple):
    """A version of a photo that a person chose to be rid of."""

    version: Member
    kept: Sequence[Member]  # the keeper first


@dataclass
class Plan:
    action: str
    units: list[list[Step]] = field(default_factory=list)  # a copy and its companions
    staying: list[Skipped] = field(default_factory=list)  # by rule
    skipped: list[Skipped] = field(default_factory=list)  # because something is wrong
    freed: int = 0
    # For each digest of an exact group, all its paths in the report.
    copies: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def steps(self) -> list[Step]:
        return [step for unit in self.units for step in unit]


class _Stays(Exception):
    """A rule says that this copy is not to go."""


def make_plan(
    report: Report,
    action: str,
    pinned: Mapping[str, str],
    dropped: Sequence[Dropped] = (),
) -> Plan:
    """`pinned` has files that must not be removed, with the reason."""
    planner = _Planner(report, action, pinned)
    planned = {version.digest for version, kept in dropped if planner.add_version(version, kept)}
    for group in report.groups:
        if group.kind == "exact" and group.digest not in planned:
            planner.add(group)
    return planner.plan


class _Planner:
    def __init__(self, report: Report, action: str, pinned: Mapping[str, str]) -> None:
        self.plan = Plan(action)
        self._protection = Protection(report.roots, report.references)
        self._pinned = pinned
        exact = [group for group in report.groups if group.kind == "exact"]
        self._copies = {group.digest: group.files for group in exact}
        self.plan.copies = {g.digest: tuple(file.path for file in g.files) for g in exact}
        self._digests = {file.path: group.digest for group in exact for file in group.files}
        self._kept = {file.path for group in exact for file in group.files if file.keep}
        self._going: set[str] = set()
        self._relied_on: set[str] = set()  # as the keeper of something that goes
        self._names_going: dict[tuple[int, int], int] = {}
        self._digest_of = cache(digest_of)
        self._families: dict[str, dict[str, tuple[str, ...]]] = {}

    def add(self, group: Group) -> None:
        keepers = [file.path for file in group.files if file.keep]
        for file in group.files:
            if not file.keep:
                self._try(file, keepers, None)

    def add_version(self, version: Member, kept: Sequence[Member]) -> bool:
        """Its exact copies go with it. If one of them must stay, they are plain copies: False."""
        # The keeper is checked at the moment of the move.
        for other in kept[1:]:
            if all(self._digest_of(path) != other.digest for path in self._kept_copies(other)):
                why = f"{quote(other.path)}, which you kept, has changed since the review"
                self.plan.skipped.append(Skipped(version.path, why))
                return False
        digests, keepers = (version.digest or "", kept[0].digest or ""), self._kept_copies(kept[0])
        copies, own = self._copies.get(digests[0], (version,)), self._kept_copies(version)
        released = (
            self._kept & {*own} if sum(f.keep and not f.link_of for f in copies) == 1 else set()
        )
        self._kept -= released
        for file in sorted(copies, key=lambda file: file.path not in own):
            self._try(file, keepers, digests)
            if file.path in own and file.path not in self._going and os.path.lexists(file.path):
                self._kept |= released
                return False
        return True

    def _kept_copies(self, version: Member) -> list[str]:
        copies = self._copies.get(version.digest or "", ())
        return [file.path for file in copies if file.keep] or [version.path]

    def _try(self, file: Member, keepers: Sequence[str], reviewed: _Digests | None) -> None:
        try:
            if file.path not in self._going:
                self._add_copy(file, keepers, reviewed)
        except _Stays as why:
            self.plan.staying.append(Skipped(file.path, str(why)))
        except (Refused, OSError) as error:
            self.plan.skipped.append(Skipped(file.path, explain(error)))

    def _add_copy(self, file: Member, keepers: Sequence[str], reviewed: _Digests | None) -> None:
        action = "quarantine" if reviewed else self.plan.action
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
                pairs = self._pairs(file.path, keeper, action)
                return self._accept(pairs, action, {file.path: reviewed})
            except _Stays as why:
                objections.append(why)
        raise objections[0]

    def _family(self, path: str) -> list[str]:
        folder, name = os.path.split(path)
        if folder not in self._families:
            self._families[folder] = families(os.listdir(folder))
        return [os.path.join(folder, n) for n in self._families[folder].get(name, (name,))]

    def _pairs(self, path: str, keeper: str, action: str) -> list[tuple[str, str]]:
        """The copy and each companion, with its equal beside the keeper."""
        try:
            os.lstat(keeper)
        except OSError as error:
            raise Refused(f"Its keeper {quote(keeper)}: {reason(error)}") from None
        if keeper in self._going:
            raise _Stays("Its keeper goes with a companion")
        pairs = []
        for member in self._family(path):
            who = "It" if member == path else f"Its companion {quote(os.path.basename(member))}"
            pin = self._pinned.get(member) if action in REMOVING else None
            if why := self._protection.of(member) or pin:
                raise _Stays(f"{who} is {why}")
            if member in self._kept or member in self._relied_on:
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

    def _accept(
        self, pairs: list[tuple[str, str]], action: str, reviewed: Mapping[str, _Digests | None]
    ) -> None:
        linked = {
            path for path, keeper in pairs if os.path.samestat(os.lstat(path), os.lstat(keeper))
        }
        if linked and len(linked) < len(pairs) and action in REMOVING:
            raise _Stays("It or a companion is a hard link to its keeper")
        unit = []
        for path, keeper in sorted(pairs, key=lambda pair: is_sidecar(pair[0])):
            status = os.lstat(path)
            if path in linked:
                continue
            # A link leaves every name in place. Linked sidecars would be edited together.
            if action not in REMOVING and len(pairs) > 1 and is_sidecar(path):
                continue
            root = nearest(path, self._protection.roots) or os.path.dirname(path)
            unit.append(Step(path, keeper, status.st_size, root, action, reviewed.get(path)))
            identity = status.st_dev, status.st_ino
            self._names_going[identity] = self._names_going.get(identity, 0) + 1
            if self._names_going[identity] == status.st_nlink:
                self.plan.freed += status.st_size
        self._going.update(path for path, _ in pairs)
        self._relied_on.update(keeper for _, keeper in pairs)
        if unit:
            self.plan.units.append(unit)
