"""Drives: named folders that stay in the catalogue while they are unplugged."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import IntEnum, StrEnum
from typing import NamedTuple

from axdup.display import command_line

LONGEST_NAME = 64
FEW_FILES = 20  # which may always leave a backup
MOST_SHARE = 1 / 5  # of a backup's files


class Lapse(IntEnum):
    """What the last look at a file found in its place. The catalogue stores these numbers."""

    NONE = 0
    UNREAD = 1
    GONE = 2
    CHANGED = 3  # by an edit


class Fate(StrEnum):
    MOVED = "moved"
    EDITED = "edited"
    DELETED = "deleted"
    UNDONE = "undone"  # an import was taken back, which decides nothing about the photo


class Departure(NamedTuple):
    """A content has left a path of a drive. It may have come back since."""

    path: str  # within the drive
    digest: bytes
    size: int
    fate: Fate
    when: float  # it was noticed
    new_path: str | None = None
    new_digest: bytes | None = None


class Written(NamedTuple):
    """A file that axdup has just put in place, and so need not read."""

    digest: bytes
    size: int
    mtime_ns: int


@dataclass(frozen=True)
class Side:
    """An archive or a backup, as `.axdup/` knows it."""

    identity: str
    name: str
    path: str  # where it was last seen


@dataclass(frozen=True)
class Pair:
    archive: Side
    backup: Side


@dataclass(frozen=True)
class Drive:
    """As the catalogue has it. Times are seconds since 1970."""

    id: int
    name: str
    volume: str
    inner_path: str  # from the top of the volume
    seen_at: str  # the absolute path that it last had
    disk: str  # drives with the same value count as one copy
    hardware: str  # what tells its disk from a clone; empty if nothing does
    updated: float | None  # None until its first reading is complete
    verified: float | None  # when the file that waited longest was verified, once all had been
    files: int
    bytes: int
    unverified: int  # files that were never verified
    unread: int  # files and folders that the last update could not read
    identity: str  # the same on every computer, once it has `.axdup/`
    is_named: bool  # if not, only `import` and `backup` know it, and its name is its path
    added: float  # when this catalogue came to know it; 0 if that is not known

    @property
    def side(self) -> Side:
        return Side(self.identity, self.name, self.seen_at)


class DriveFile(NamedTuple):
    id: int  # its row in `files`. Two drives share it if one lies inside the other
    drive: int
    path: str  # within the drive
    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int
    digest: bytes  # of the bytes that it should have
    settled: bool  # if not, it was hashed so soon after a write that other bytes are no damage
    verified: float | None
    damage: str | None  # the cause, while it is damaged or unexplained
    lapse: Lapse  # it lasts until an update takes the file in, or `verify` reads it
    is_unexplained: bool = False  # its `damage` may be an edit, so nothing repairs it

    @property
    def counts(self) -> bool:
        """Whether it may be counted as a copy."""
        return self.damage is None and not self.lapse


@dataclass(frozen=True)
class Whereabouts:
    """Where a drive is now."""

    path: str | None  # None while it is away
    # If not, inode numbers and ctimes say nothing about whether a file has changed.
    has_lasting_inodes: bool = False
    doubt: str = ""  # a sentence on why something that looks like the drive was not taken for it

    def path_of(self, file: DriveFile) -> str:
        if self.path is None:
            raise ValueError("the drive is away")
        return os.path.join(self.path, file.path)


def is_too_many(going: int, files: int, amiss: int = 0) -> bool:
    """Whether removing or replacing that many of a backup's files takes `--allow-many`.

    The archive's files that are `amiss` count too: their cause may be that of the other changes.
    """
    return bool(going) and going + amiss > max(FEW_FILES, files * MOST_SHARE)


def changes_text(moved: int, edited: int, new: int, deleted: int) -> str:
    """As in "65 moved, 12 deleted". Empty if there are none."""
    counts = {"moved": moved, "edited": edited, "new": new, "deleted": deleted}
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)


def time_text(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def update_command(name: str, *path: str) -> str:
    return command_line(["axdup", "drives", "update", name, *path])
