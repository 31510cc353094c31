"""The files that an import takes, and the plan that says where each is to go."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from axdup.model.report import Skipped
from axdup.model.source_files import SourceFile


class PlannedFile(NamedTuple):
    """One file that an import makes. Its folders may not exist yet.

    It is refused if the source no longer has the size, mtime or digest that it was planned with.
    """

    source: SourceFile
    to: str
    xmp: bytes = b""  # if given, `to` is a sidecar that is to say this about the source's picture
    supersedes: tuple[str, ...] = ()  # the archive's lesser versions of it, which stay


Family: TypeAlias = tuple[PlannedFile, ...]  # they come together or not at all; the photo first


class Present(NamedTuple):
    """A file that is not copied, since the archive has it, or gets it from another source file."""

    source: SourceFile
    at: str  # the path in the archive
    kind: str = "exact"  # or the kind of the equal or better version that is there


class Move(NamedTuple):
    """A source file to quarantine, once it has been compared with its copy in the archive."""

    source: SourceFile
    keeper: str
    root: str  # the source folder that it is in


@dataclass
class ImportPlan:
    archive: str
    families: list[Family] = field(default_factory=list)
    amendments: list[PlannedFile] = field(
        default_factory=list
    )  # sidecars that exist and are added to
    present: list[Present] = field(default_factory=list)
    moves: list[tuple[Move, ...]] = field(
        default_factory=list
    )  # by family, after all the new files
    left: list[Skipped] = field(default_factory=list)  # by rule
    skipped: list[Skipped] = field(default_factory=list)  # because something is wrong
    free_bytes: int = 0

    @property
    def new_files(self) -> list[PlannedFile]:
        return [new_file for family in self.families for new_file in family]

    @property
    def needed_bytes(self) -> int:
        return sum(len(new_file.xmp) or new_file.source.size for new_file in self.new_files)
