"""What `axdup verify` returns. Times are in UTC, as in 2024-05-01T12:00:00Z."""

from dataclasses import dataclass

from axdup.model import json_text
from axdup.model.cleaning import Operation
from axdup.model.report import Skipped


@dataclass(frozen=True)
class GoodCopy:
    """A file that had the right bytes when it was last read."""

    drive: str
    path: str  # where it is now, or else where its drive was last seen
    online: bool
    as_of: str | None  # when it was last verified, or else when its drive was updated

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "drive", "online", "as_of")


@dataclass(frozen=True)
class Damaged:
    """A file that is damaged, or whose change is unexplained."""

    drive: str
    path: str
    online: bool
    reason: str
    good: tuple[GoodCopy, ...]

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "drive", "online", "reason", "good")


@dataclass(frozen=True)
class VerifyStats:
    files: int  # that were read and are right
    bytes_read: int
    remaining: int  # files that were due, and for which there was no time
    seconds: float


@dataclass(frozen=True)
class Verification:
    damaged: tuple[Damaged, ...]  # still, after any repair
    changed: tuple[str, ...]  # by an edit
    gone: tuple[str, ...]
    skipped: tuple[Skipped, ...]  # could not be checked, for a cause that is not damage
    away: tuple[str, ...]  # the drives that were not checked
    stats: VerifyStats
    operations: tuple[Operation, ...] = ()  # the repairs that were done, or else would be
    left: tuple[Skipped, ...] = ()  # the damaged files that were not repaired, with the reason
    applied: bool = False
    name: str | None = None  # of the repair, as in `axdup history`
    warnings: tuple[str, ...] = ()
    unexplained: tuple[Damaged, ...] = ()
