"""What a clean would do."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from axdup.model import space
from axdup.model.report import Member, Skipped
from axdup.model.space import Storage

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
    # `freed`, by file of the report. A companion that is in no group counts with its photo.
    frees: Counter[str] = field(default_factory=Counter)
    storage: dict[str, Storage] = field(default_factory=dict)  # of the steps, and their copies
    roots: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    unfollowed: list[Skipped] = field(default_factory=list)  # edits to the report's `keep`

    @property
    def steps(self) -> list[Step]:
        return [step for unit in self.units for step in unit]

    def freed_by(self, steps: Sequence[Step]) -> dict[str, int]:
        """What each path frees, if only these steps are done."""
        return space.freed_by([step.path for step in steps], self.storage)
