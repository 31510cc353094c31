"""A plan of changes to files, in full."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from axdup.model import space
from axdup.model.cleaning import Operation
from axdup.model.listed import Listed
from axdup.model.report import Skipped
from axdup.model.space import Storage

DEFAULT_ACTION = "quarantine"
REMOVING = (DEFAULT_ACTION, "trash", "delete")
ACTIONS = (*REMOVING, "hardlink", "symlink", "reflink")


class Stays(Exception):
    """A rule says that a file is not to go. The message says why."""


class Digests(NamedTuple):
    """Of a version that was dropped, in a review or by the rule, and of the one that was kept."""

    copy: str
    keeper: str


class Damage(NamedTuple):
    """A damaged file, as it was just read."""

    right_digest: str
    wrong_digest: str | None  # None if it could not be read
    mtime_ns: int
    twins: tuple[str, ...] = ()  # its hard links that are repaired before it


class PlannedOperation(NamedTuple):
    action: str
    path: str
    keeper: str
    size: int
    root: str  # the scanned folder that the path is in
    reviewed: Digests | None = None  # if its keeper is no exact copy
    by_rule: bool = False  # whether the rule dropped that version, and not a person
    related: bool = False  # whether its keeper is another picture, such as a frame of its burst
    to: str | None = None  # the path beside the keeper that a carrying operation makes
    xmp: bytes = b""  # what the sidecar there is to say, besides what it says already
    sources: tuple[str, ...] = ()  # the files that must be back before an undo takes it away
    named_by: tuple[str, ...] = ()  # those that need only be there, as it was their names it took
    replaces: str = ""  # the digest of a sidecar of which `xmp` says all, and so takes the place
    joined: bool = False  # whether it is an XMP sidecar that goes since the keeper's says the same
    damage: Damage | None = None  # what a repair mends, from the first good one of `sources`

    @property
    def carries(self) -> bool:
        """Such an operation frees nothing."""
        return self.to is not None

    @property
    def summary(self) -> Operation:
        """What programs see of it."""
        return Operation(self.action, self.path, self.keeper, self.size, self.to)


Unit: TypeAlias = list[PlannedOperation]  # done together or not at all, as for a family


class Crossing(NamedTuple):
    """Copies whose keepers are on another volume, so that they may be a backup."""

    root: str
    keepers_root: str
    files: int


@dataclass
class DetailedPlan:
    action: str
    units: list[Unit] = field(default_factory=list)
    staying: list[Skipped] = field(default_factory=list)  # by rule
    skipped: list[Skipped] = field(default_factory=list)  # because something is wrong
    freed: int = 0
    # For each digest of an exact group, all its paths in the report.
    copies: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # `freed`, by file of the report. A companion that is in no group counts with its photo.
    frees: Counter[str] = field(default_factory=Counter)
    counts_with: dict[str, str] = field(default_factory=dict)  # that photo, by such a companion
    storage: dict[str, Storage] = field(default_factory=dict)  # of its files, and their copies
    pinned: Mapping[str, str] = field(default_factory=dict)  # symlinks' targets, with the reason
    roots: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # the scan's
    unfollowed: list[Skipped] = field(default_factory=list)  # edits to the report's `keep`
    crossings: list[Crossing] = field(default_factory=list)
    carry: bool = False  # as was asked for, or chosen in a review
    listed: Mapping[str, Listed] = field(default_factory=dict)  # the keepers that a library has
    # By path, for files that a choice in a review is against:
    losses: Mapping[str, Sequence[str]] = field(default_factory=dict)  # what no kept file has
    overruled: Mapping[str, str] = field(default_factory=dict)  # the reason that `--keep` gave

    @property
    def operations(self) -> list[PlannedOperation]:
        return [operation for unit in self.units for operation in unit]

    def freed_by(self, operations: Sequence[PlannedOperation]) -> dict[str, int]:
        """What each path frees, if only these operations are done."""
        # Of the companions that move to one place, one still takes up space.
        moved = set({item.to: item.path for item in operations if item.action == "copy"}.values())
        going = [item.path for item in operations if not item.carries and item.path not in moved]
        return space.freed_by(going, self.storage)
