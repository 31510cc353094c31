"""The plan of an import, which says where each file is to go, and what an import returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from axdup.comparing.missing_files import MissingFile
from axdup.model import json_text
from axdup.model.cleaning import Operation
from axdup.model.report import Skipped
from axdup.model.source_files import SourceFile

MERGED = "merged"  # the kind of an XMP sidecar that is in the archive as a part of another


class PlannedFile(NamedTuple):
    """One file that an import makes. Its folders may not exist yet.

    It is refused if the source no longer has the size, mtime or digest that it was planned with.
    """

    source: SourceFile
    to: str
    xmp: bytes = b""  # if given, `to` is a sidecar that is to say this about the source's picture
    supersedes: tuple[str, ...] = ()  # the archive's lesser versions of it, which stay

    @property
    def size(self) -> int:
        return len(self.xmp) or self.source.size

    @property
    def summary(self) -> Operation:
        action = "write" if self.xmp else "copy"
        return Operation(action, self.source.path, self.to, self.size, self.to)


class Amendment(NamedTuple):
    """A sidecar that the archive has, or has just got, is to say more."""

    source: SourceFile
    to: str
    xmp: bytes  # all that it is to say
    replaces: str  # the digest that it was planned with

    @property
    def summary(self) -> Operation:
        return Operation("write", self.source.path, self.to, len(self.xmp), self.to)


Family: TypeAlias = tuple[PlannedFile, ...]  # they come together or not at all; the photo first


class Present(NamedTuple):
    """A file that is not copied, since the archive has it, or gets it from another source file."""

    source: SourceFile
    at: str  # the path in the archive
    kind: str = "exact"  # or MERGED, or the kind of the equal or better version that is there

    @property
    def is_version(self) -> bool:
        return self.kind not in ("exact", MERGED)


class Move(NamedTuple):
    """A source file to quarantine, once it has been compared with its copy in the archive."""

    source: SourceFile
    keeper: str
    root: str  # the source folder that it is in
    is_merged: bool = False  # whether it is a sidecar whose keeper has other bytes, and says more


@dataclass
class ImportPlan:
    archive: str
    families: list[Family] = field(default_factory=list)
    amendments: list[Amendment] = field(default_factory=list)
    # For each sidecar that is written, the sources' files whose names or tags it gets.
    tellers: dict[str, tuple[SourceFile, ...]] = field(default_factory=dict)
    not_carried: dict[SourceFile, str] = field(default_factory=dict)  # each with the reason
    names_left_behind: bool = False  # whether there was something to carry, with carrying off
    present: list[Present] = field(default_factory=list)
    deleted: dict[SourceFile, str] = field(default_factory=dict)  # left out, each with the reason
    moves: list[tuple[Move, ...]] = field(default_factory=list)  # by family, after the new files
    left: list[Skipped] = field(default_factory=list)  # by rule
    skipped: list[Skipped] = field(default_factory=list)  # because something is wrong
    new_folders: set[str] = field(default_factory=set)  # those that get photos
    free_bytes: int = 0

    @property
    def new_files(self) -> list[PlannedFile]:
        return [new_file for family in self.families for new_file in family]

    @property
    def changes_anything(self) -> bool:
        return bool(self.families or self.amendments or self.moves)

    @property
    def needed_bytes(self) -> int:
        return sum(new_file.size for new_file in self.new_files)

    def without_tags(self, done: Iterable[Operation]) -> dict[SourceFile, str]:
        """The files whose names or tags are not in the archive after that, each with the reason."""
        written = {operation.to for operation in done if operation.action == "write"}
        failed = (file for to, files in self.tellers.items() if to not in written for file in files)
        return dict.fromkeys(failed, "Its sidecar was not written") | self.not_carried


@dataclass(frozen=True, slots=True)
class PresentFile:
    """The `path` and `size` of a source's file that the archive has, or gets from another.

    `at`: the path in the archive.
    `kind`: "exact", "merged" for an XMP sidecar that the one there has taken in, "sound-copy" for a
        damaged file, or the kind of the equal or better version that is there.
    """

    path: str
    size: int
    at: str
    kind: str

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "size", "kind", "at")


@dataclass(frozen=True, slots=True)
class Superseded:
    """The archive's file at `path` stays there, although it is bettered `by` an imported one."""

    path: str
    by: str


@dataclass(frozen=True, kw_only=True)
class Imported:
    """What an import into an `archive` did, or would do.

    `name`, `applied`: its name in `axdup history`, or None if nothing was changed, and whether it
        was to be carried out.
    `operations`: a "copy" or "write" goes from the source's `path` `to` the archive. Moving adds
        "quarantine".
    `present`: the files that need no copy.
    `superseded`: the archive's lesser versions of what is imported.
    `left`: the files that are left out, not moved or only partly understood.
    `skipped`: those of `left` with which something is wrong.
    `damaged`: the sources' new files that are damaged, and what became of each.
    `deleted`: left out, since they were deleted or edited in the archive. They are not missing, but
        the sources are not safe.
    `new_folders`: those that are made for photos.
    `needed_bytes`, `free_bytes`: the size of the new files, and the space that was free before.
    `possibly_corrupt`: copies in the archive that were found damaged.
    `safe`, `verdict`, `missing`: as in a `MissingReport`. Only `safe` says that the sources can be
        wiped. The first two are None for a plan that is still to be carried out.
    """

    name: str | None
    applied: bool
    archive: str
    operations: tuple[Operation, ...]
    present: tuple[PresentFile, ...]
    superseded: tuple[Superseded, ...]
    left: tuple[Skipped, ...]
    skipped: tuple[Skipped, ...]
    needed_bytes: int
    free_bytes: int
    safe: bool | None
    verdict: str | None
    missing: tuple[MissingFile, ...]
    possibly_corrupt: tuple[str, ...] = ()
    new_folders: tuple[str, ...] = ()
    damaged: tuple[Skipped, ...] = ()
    deleted: tuple[Skipped, ...] = ()
    _state: str | None = field(default=None, repr=False, compare=False)
