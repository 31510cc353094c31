"""Which files of a source have no copy in an archive."""

from dataclasses import dataclass
from enum import IntEnum, auto

from axdup.model import json_text
from axdup.model.report import Run, Skipped, Stats


class Backup(IntEnum):
    """What a copy is worth, from the least to the most."""

    NONE = auto()
    HIDES_ANOTHER = auto()  # the source's path stands for more than the file that was looked for
    DAMAGED = auto()
    SNAPSHOT = auto()
    MIRRORED = auto()
    UNSURE = auto()
    REMEMBERED = auto()  # on a drive that is away. From here on, the file is not missing
    SAME_DISK = auto()
    OTHER_DISK = auto()


@dataclass(frozen=True)
class AskedDrive:
    """A drive that `missing` was asked to look in."""

    name: str
    path: str  # where it is now, or else where it was last updated
    online: bool
    as_of: str | None = None  # if it is away, when it was last updated, in UTC
    doubt: str = ""  # why something that looks like it was not taken for it

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "name", "online", "as_of")


@dataclass(frozen=True)
class MissingFile:
    """A file of the source with no copy in the archive."""

    path: str
    size: int
    reason: str | None = None  # why a copy or version that the archive does have is no backup


@dataclass(frozen=True)
class PresentVersion:
    """A file of the source that the archive has only in an equal or better version."""

    path: str
    size: int
    version: str  # the path in the archive
    kind: str  # same-pixels, same-photo, same-streams or same-video

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "size", "kind", "version")


@dataclass(frozen=True, kw_only=True)
class BackupCheck:
    """All that a verdict rests on."""

    checked: Stats  # the source's files that were looked for
    missing: tuple[MissingFile, ...]
    versions: tuple[PresentVersion, ...] = ()
    unsure: int  # missing files whose copy may be the file itself
    on_same_disk: int  # files whose every copy is on their own disk
    skipped: tuple[Skipped, ...]  # in the source and in the archive
    skipped_in_source: int
    left_out: tuple[str, ...]  # trash, quarantine and state in the source
    filtered: bool
    remembered: int = 0  # files whose every copy is on a drive that is away
    rests_on: tuple[str, ...] = ()  # the paths of the files that were found, and of their backups
    is_read: bool = False  # whether all of those were read from the disk in this run

    @property
    def safe(self) -> bool:
        return self.is_read and not (
            self.missing or self.skipped or self.left_out or self.filtered or self.remembered
        )


@dataclass(frozen=True, kw_only=True)
class MissingReport:
    """Whether a source can be wiped. Only `safe` says so: what was not checked is not `missing`."""

    safe: bool
    verdict: str
    missing: tuple[MissingFile, ...]
    skipped: tuple[Skipped, ...]
    roots: tuple[str, ...]
    stats: Stats  # of the source's files that were checked
    run: Run
    possibly_corrupt: tuple[str, ...]
    versions: tuple[PresentVersion, ...] | None = None  # None unless they were looked for
    drives: tuple[AskedDrive, ...] = ()
    remembered: int = 0  # files whose every copy is on a drive that is away
