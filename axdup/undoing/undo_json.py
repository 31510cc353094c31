"""What `axdup undo` and `axdup purge` did, as JSON."""

from collections.abc import Iterator

from axdup.cleaning.plan_text import operation_record
from axdup.model import json_text
from axdup.model.cleaning import Purged, Undone
from axdup.model.json_records import VERSION, Document, OperationJson, SkippedJson
from axdup.model.report import Skipped
from axdup.scanning.report_json import skipped_records

_UNKNOWN = "This state folder has no journal of it"


class _UndoJson(Document, kw_only=True):
    name: str
    restored: int
    taken_back: int
    skipped: list[SkippedJson]
    lost: list[SkippedJson]
    incomplete: list[SkippedJson]
    kept: list[SkippedJson]
    awaits_sources: bool
    damage: str


class _PurgeJson(Document, kw_only=True):
    operations: list[OperationJson]
    skipped: list[SkippedJson]
    versions: list[OperationJson]
    recent: list[OperationJson]
    unknown: list[SkippedJson]
    damage: str
    applied: bool
    reclaimable_bytes: int


def render_undone(undone: Undone) -> Iterator[str]:
    return json_text.document(
        _UndoJson(
            format="axdup-undo",
            version=VERSION,
            name=undone.name,
            restored=undone.restored,
            taken_back=undone.taken_back,
            skipped=skipped_records(undone.skipped),
            lost=skipped_records(undone.lost),
            incomplete=skipped_records(undone.incomplete),
            kept=skipped_records(undone.kept),
            awaits_sources=undone.awaits_sources,
            damage=undone.damage,
        )
    )


def render_purged(purged: Purged, *, applied: bool) -> Iterator[str]:
    return json_text.document(
        _PurgeJson(
            format="axdup-purge",
            version=VERSION,
            operations=list(map(operation_record, purged.operations)),
            skipped=skipped_records(purged.skipped),
            versions=list(map(operation_record, purged.versions)),
            recent=list(map(operation_record, purged.recent)),
            unknown=skipped_records([Skipped(path, _UNKNOWN) for path in purged.unknown]),
            damage=purged.damage,
            applied=applied,
            reclaimable_bytes=purged.reclaimable_bytes,
        )
    )
