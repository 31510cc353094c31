"""What an import returns."""

from dataclasses import dataclass, field

from axdup.comparing.missing_files import MissingFile
from axdup.model import json_text
from axdup.model.cleaning import Operation
from axdup.model.report import Skipped


@dataclass(frozen=True, slots=True)
class PresentFile:
    """A file of a source that is not copied, since the archive has it or gets it from another."""

    path: str
    size: int
    at: str  # the path in the archive
    kind: str  # "exact", or the kind of the equal or better version that is there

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
    _state: str | None = field(default=None, repr=False, compare=False)
