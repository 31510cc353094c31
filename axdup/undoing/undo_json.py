"""What `axdup undo` and `axdup purge` did, as JSON."""

from collections.abc import Iterator

from axdup.model import json_text
from axdup.model.cleaning import Purged, Undone
from axdup.model.report import Skipped

_UNKNOWN = "This state folder has no journal of it"


def render_undone(undone: Undone) -> Iterator[str]:
    return json_text.document(
        "axdup-undo",
        **json_text.pick(undone, "name", "restored", "taken_back", "skipped", "lost"),
        **json_text.pick(undone, "incomplete", "kept", "awaits_sources", "damage"),
    )


def render_purged(purged: Purged, *, applied: bool) -> Iterator[str]:
    return json_text.document(
        "axdup-purge",
        **json_text.pick(purged, "operations", "skipped", "versions", "recent"),
        unknown=[Skipped(path, _UNKNOWN) for path in purged.unknown],
        damage=purged.damage,
        applied=applied,
        reclaimable_bytes=purged.reclaimable_bytes,
    )
