"""What `axdup copies` returns. Times are in UTC, as in 2024-05-01T12:00:00Z."""

from dataclasses import dataclass

from axdup.model import json_text
from axdup.model.report import Skipped

MOST_FOLDERS = 20  # in a list that a person can act on


@dataclass(frozen=True)
class Copy:
    drive: str | None  # None for a file that was asked about, and is on no drive
    path: str  # where it is now, or else where its drive was last seen
    online: bool
    as_of: str | None  # when its drive was last updated
    problem: str | None = None  # why it does not count

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "drive", "online", "as_of", "problem")


@dataclass(frozen=True)
class Content:
    digest: str
    size: int
    copies: int  # the volumes on which a drive has it, undamaged
    files: tuple[Copy, ...]


@dataclass(frozen=True)
class FolderCopies:
    """Each content is counted once, in one of the folders that have it."""

    drive: str | None
    path: str
    files: int
    bytes: int
    copies: int  # the fewest that any of them has

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "drive", "files", "bytes", "copies")


@dataclass(frozen=True)
class DriveShare:
    name: str
    online: bool
    updated: str | None
    files: int  # how many of the files in `Copies.folders` it has


@dataclass(frozen=True)
class Copies:
    """With `fewer_than`, it holds only what has too few copies."""

    fewer_than: int | None
    contents: tuple[Content, ...]
    folders: tuple[FolderCopies, ...]  # largest first
    drives: tuple[DriveShare, ...]
    commands: tuple[tuple[str, ...], ...]  # that would make the copies, in order
    advice: tuple[str, ...]  # on what the commands need, and what they cannot mend
    warnings: tuple[str, ...]  # on what was not checked
    skipped: tuple[Skipped, ...]

    @property
    def too_few(self) -> bool:
        return self.fewer_than is not None and bool(self.contents or self.folders)
