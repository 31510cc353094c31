"""The answer of `axdup diff`, as text and as JSON."""

from collections.abc import Iterator

from axdup.comparing.diff import Diff, Duplicate
from axdup.display import counted, listing, quote, size
from axdup.model import json_text
from axdup.scanning.report_text import to_the_second


def render_text(diff: Diff) -> Iterator[str]:
    follows_files = diff.added is not None
    yield f"From scan {diff.old} ({to_the_second(diff.old_time)})"
    yield f" to scan {diff.new} ({to_the_second(diff.new_time)}).\n"
    sections = _sections(diff)
    yield from (listing(title, lines) for title, lines in sections.items())
    if not any(sections.values()):
        yield "No differences.\n" if follows_files else "No differences in the duplicates.\n"
    if diff.not_compared:
        count = counted(diff.not_compared, "file")
        yield f"\nNot compared: {count} that only one of the two scans looked at.\n"
    for path in diff.unplugged:
        yield f"{quote(path)} had files and is now empty, so its drive is probably unplugged.\n"
    if diff.unplugged:
        yield "If you emptied it yourself, add --allow-empty.\n"
    if not follows_files:
        yield "\nBetween two scans made with --full, every file is followed too.\n"


def _sections(diff: Diff) -> dict[str, list[str]]:
    corrupt = [quote(path) for path in diff.possibly_corrupt]
    return {
        "Duplicates that appeared": [_duplicate_line(file) for file in diff.appeared],
        "Duplicates that went": [_duplicate_line(file) for file in diff.gone],
        "Added": [quote(path) for path in diff.added or ()],
        "Removed": [quote(path) for path in diff.removed or ()],
        "Moved": [f"{quote(move.old_path)} -> {quote(move.path)}" for move in diff.moved or ()],
        "Changed": [quote(path) for path in diff.changed or ()],
        "Possible corruption: other bytes, with the same size and time": corrupt,
    }


def _duplicate_line(file: Duplicate) -> str:
    return f"{quote(file.path)}  ({size(file.size)}, one of {file.group_size})"


def render_json(diff: Diff) -> Iterator[str]:
    return json_text.document(
        "axdup-diff",
        **json_text.pick(diff, "old", "new", "appeared", "gone"),
        added=None if diff.added is None else json_text.paths(diff.added),
        removed=None if diff.removed is None else json_text.paths(diff.removed),
        moved=diff.moved,
        changed=None if diff.changed is None else json_text.paths(diff.changed),
        possibly_corrupt=json_text.paths(diff.possibly_corrupt),
        not_compared=diff.not_compared,
        unplugged=json_text.paths(diff.unplugged) or None,
    )
