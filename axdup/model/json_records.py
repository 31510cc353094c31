"""The JSON that users read, field for field and in order. A field at its default is left out.

JSON holds only Unicode, so a path that is not UTF-8 has a `_base64` twin with its exact bytes.
In a document, a list has one item on each line, and a tuple stays on one line.
"""

from typing import Generic, TypeVar

from msgspec import Struct, field

from axdup.model.report import Run, Stats

REPORT = "axdup-report"
VERSION = 1

_Group = TypeVar("_Group")


class _Record(Struct, omit_defaults=True, gc=False):
    pass


class PathJson(_Record):
    path: str
    path_base64: str | None = None


class SkippedJson(PathJson, kw_only=True):
    reason: str


class MemberJson(PathJson, kw_only=True):
    size: int
    keep: object  # checked on reading, where numbers may be text but this must be a boolean
    reason: str | None = None
    note: str | None = None
    link_of: str | None = None
    link_of_base64: str | None = None
    digest: str | None = None
    kind: str | None = None
    score: float | None = None
    width: int | None = None
    height: int | None = None
    holds: tuple[str, ...] | None = None
    lacks: tuple[str, ...] | None = None
    damaged: str | None = None
    seconds: float | None = None
    start: float | None = None


class GroupJson(_Record):
    kind: str
    digest: str
    reclaimable_bytes: int
    files: list[MemberJson]


class Document(Struct):
    format: str
    version: int


class _OfRoots(Document):
    roots: tuple[str, ...]
    roots_base64: tuple[str, ...] | None = None


class ReportJson(_OfRoots, Generic[_Group], kw_only=True):
    """Groups are read as records, and written as the text that each slice has made of its own."""

    references: tuple[str, ...] | None = None
    references_base64: tuple[str, ...] | None = None
    stats: Stats
    groups: list[_Group]
    skipped: list[SkippedJson]
    warnings: tuple[str, ...] | None = None
    entangled: tuple[str, ...] | None = None


class ReportEndJson(Struct):
    """What one run adds to a stored report."""

    possibly_corrupt: list[PathJson] | None
    run: Run


class MissingFileJson(PathJson, kw_only=True):
    size: int
    reason: str | None = None


class PresentVersionJson(PathJson, kw_only=True):
    size: int
    kind: str
    version: str
    version_base64: str | None = None


class AskedDriveJson(PathJson, kw_only=True):
    name: str
    online: bool
    as_of: str | None


class MissingJson(_OfRoots, kw_only=True):
    stats: Stats
    missing: list[MissingFileJson]
    versions: list[PresentVersionJson] | None
    safe: bool
    verdict: str
    skipped: list[SkippedJson]
    run: Run
    drives: list[AskedDriveJson] | None = None
    remembered: int | None = None


class RepeatedFolderJson(_Record):
    path: str
    other: str
    relation: str
    share: float
    bytes: int
    reclaimable_bytes: int
    path_base64: str | None = None
    other_base64: str | None = None


class FoldersJson(_OfRoots, kw_only=True):
    stats: Stats
    folders: list[RepeatedFolderJson]
    skipped: list[SkippedJson]
    run: Run


class DuplicateJson(PathJson, kw_only=True):
    digest: str


class MoveJson(PathJson, kw_only=True):
    old_path: str = field(name="from")
    old_path_base64: str | None = field(name="from_base64", default=None)


class DiffJson(Document, kw_only=True):
    old: int
    new: int
    appeared: list[DuplicateJson]
    gone: list[DuplicateJson]
    added: list[PathJson] | None
    removed: list[PathJson] | None
    moved: list[MoveJson] | None
    changed: list[PathJson] | None
    possibly_corrupt: list[PathJson]
    not_compared: int
    unplugged: list[PathJson] | None


class ScanJson(_Record, kw_only=True):
    id: int
    time: str
    mode: str
    roots: tuple[str, ...]
    roots_base64: tuple[str, ...] | None = None
    stats: Stats
    groups: int
    skipped: int
    run: Run


class CleanJson(_Record):
    id: str
    time: str
    action: str
    files: int
    status: str


class OperationJson(_Record, kw_only=True):
    action: str
    path: str
    path_base64: str | None = None
    to: str | None
    to_base64: str | None = None
    size: int
    keeper: str
    keeper_base64: str | None = None


class PlanJson(Document, kw_only=True):
    operations: list[OperationJson]
    left: list[SkippedJson]
    applied: bool
    reclaimable_bytes: int
    warnings: list[str]


class HistoryJson(Document):
    scans: list[ScanJson]
    cleans: list[CleanJson]
