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
    """A file of a source that is not copied, since the archive has it or gets it from another."""

    path: str
    size: int
    at: str  # the path in the archive
    kind: str  # "exact", "merged", or the kind of the equal or better version that is there

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "size", "kind", "at")


@dataclass(frozen=True, slots=True)
class Superseded:
    """A file of the archive, which stays there although a better version of it is imported."""

    path: str
    by: str


@dataclass(frozen=True, kw_only=True)
class Imported:
    """What an import did, or would do. Only `safe` says that the sources can be wiped."""

    name: str | None  # as in `axdup history`; None if nothing was changed
    applied: bool
    archive: str
    operations: tuple[Operation, ...]
    present: tuple[PresentFile, ...]
    superseded: tuple[Superseded, ...]
    left: tuple[Skipped, ...]
    skipped: tuple[Skipped, ...]  # those of `left` that were left because something is wrong
    needed_bytes: int
    free_bytes: int  # before the import
    # As `missing` gives them. There is no verdict on a plan that is still to be carried out.
    safe: bool | None
    verdict: str | None
    missing: tuple[MissingFile, ...]
    possibly_corrupt: tuple[str, ...] = ()  # copies in the archive that were found damaged
    new_folders: tuple[str, ...] = ()  # those that are made for photos
    damaged: tuple[Skipped, ...] = ()  # the sources' new files that are, and what became of each
    deleted: tuple[Skipped, ...] = ()  # left out, since they were deleted or edited in the archive
    _state: str | None = field(default=None, repr=False, compare=False)
