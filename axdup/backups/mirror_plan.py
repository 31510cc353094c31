"""The steps that make one backup a mirror of its archive, and what became of them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from axdup.backups.written_files import WrittenFiles
from axdup.fs.statuses import clamped
from axdup.model.cleaning import Operation
from axdup.model.packed import Packed
from axdup.model.report import Skipped


class FileStamp(NamedTuple):
    """A step is refused if its file no longer has the stamp with which it was listed."""

    size: int
    mtime_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "FileStamp":
        return cls(status.st_size, clamped(status.st_mtime_ns))


class MirrorStep(NamedTuple):
    """Its paths are within the archive and the backup.

    A `copy` or a `rename` may go to a name that a `rename` or a `quarantine` frees.
    """

    action: Literal["copy", "rename", "replace", "quarantine"]
    path: str  # in the backup; for a rename, the new one
    size: int  # of the archive's file; for a quarantine, of the backup's
    digest: str  # the right one. Only a quarantine may have an empty one
    old: FileStamp | None = None  # the backup's file that is renamed, replaced or quarantined
    old_path: str = ""  # of a rename
    source: str = ""  # the archive's path, if the backup has to spell it otherwise
    old_digest: str | None = None  # of the file that is replaced, for an undo to check


@dataclass
class MirrorPlan:
    archive: str  # real paths, of folders that exist once the plan is carried out
    backup: str
    steps: Sequence[MirrorStep] = ()  # in any order

    def source_of(self, step: MirrorStep) -> str:
        return os.path.join(self.archive, step.source or step.path)

    def summary(self, step: MirrorStep) -> Operation:
        """What programs see of a step: the file at `path` is copied or moved `to` there."""
        path, source = os.path.join(self.backup, step.path), self.source_of(step)
        if step.action == "quarantine":
            return Operation(step.action, path, "", step.size)
        start = os.path.join(self.backup, step.old_path) if step.action == "rename" else source
        return Operation(step.action, start, source, step.size, path)


@dataclass
class Mirrored:
    """What was done to one backup."""

    # A rename that got only halfway is a quarantine of its old path.
    operations: Packed[Operation] = field(default_factory=Packed)
    written: WrittenFiles = field(default_factory=WrittenFiles)  # those that were renamed too
    skipped: list[Skipped] = field(default_factory=list)
    unequal: list[str] = field(default_factory=list)  # archive files that lacked their right bytes
