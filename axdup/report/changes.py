"""What differs between two scans."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from axdup.display import quote, size
from axdup.paths import with_parents
from axdup.report import as_json
from axdup.report.model import Group, Report


class Version(NamedTuple):
    digest: str
    size: int
    mtime_ns: int


@dataclass(frozen=True)
class GroupChange:
    group: Group
    paths: list[str]  # the members that are duplicates in only this one of the two scans


@dataclass(frozen=True)
class FileChanges:
    added: list[str]
    removed: list[str]
    moved: list[tuple[str, str]]
    changed: list[str]


@dataclass(frozen=True)
class Changes:
    appeared: list[GroupChange]
    gone: list[GroupChange]
    files: FileChanges | None  # only between two full scans
    possibly_corrupt: list[str]


def compare(
    old: Report, new: Report, catalogues: Sequence[Mapping[str, Version]] | None
) -> Changes:
    corrupt = set(new.possibly_corrupt)
    files = None
    if catalogues:
        before, after = catalogues
        changed = sorted(p for p in before if p in after and before[p].digest != after[p].digest)
        corrupt.update(path for path in changed if before[path][1:] == after[path][1:])
        files = _file_changes(
            {p: before[p].digest for p in _unexplained(before, after, new)},
            {p: after[p].digest for p in _unexplained(after, before, old)},
            changed,
        )
    return Changes(_only_in(new, old), _only_in(old, new), files, sorted(corrupt))


def _only_in(report: Report, other: Report) -> list[GroupChange]:
    known = {(g.kind, g.digest, file.path) for g in other.groups for file in g.files}
    changes = (
        GroupChange(g, [f.path for f in g.files if (g.kind, g.digest, f.path) not in known])
        for g in report.groups
    )
    return [change for change in changes if change.paths]


def _unexplained(
    these: Mapping[str, Version], those: Mapping[str, Version], their_report: Report
) -> list[str]:
    """A file that the other scan could not read may have been there all along."""
    unread = {item.path for item in their_report.skipped}
    return sorted(p for p in these if p not in those and unread.isdisjoint(with_parents(p)))


def _file_changes(left: dict[str, str], came: dict[str, str], changed: list[str]) -> FileChanges:
    moved = []
    # Among equal files, one that kept its name is the likelier move.
    for same_name in True, False:
        waiting = defaultdict(list)
        for path, digest in reversed(left.items()):
            waiting[digest, os.path.basename(path) if same_name else ""].append(path)
        for path, digest in list(came.items()):
            if sources := waiting[digest, os.path.basename(path) if same_name else ""]:
                moved.append((sources[-1], path))
                del left[sources.pop()], came[path]
    return FileChanges(list(came), list(left), sorted(moved), changed)


def render_text(changes: Changes) -> Iterator[str]:
    sections = {
        title: [
            f"{quote(path)}  ({size(c.group.files[0].size)}, one of {len(c.group.files)})"
            for c in groups
            for path in c.paths
        ]
        for title, groups in (
            ("Duplicates that appeared", changes.appeared),
            ("Duplicates that went", changes.gone),
        )
    }
    if files := changes.files:
        sections["Added"] = [*map(quote, files.added)]
        sections["Removed"] = [*map(quote, files.removed)]
        sections["Moved"] = [f"{quote(old)} -> {quote(new)}" for old, new in files.moved]
        sections["Changed"] = [*map(quote, files.changed)]
    sections["Possible corruption: other bytes, with the same size and time"] = [
        *map(quote, changes.possibly_corrupt)
    ]
    for title, lines in sections.items():
        if lines:
            yield f"\n{title} ({len(lines):,}):\n"
            yield from (f"  {line}\n" for line in lines)
    if not any(sections.values()):
        yield "No differences.\n" if files else "No differences in the duplicates.\n"


def render_json(changes: Changes, old: int, new: int) -> Iterator[str]:
    fields: dict[str, Any] = {"old": old, "new": new}
    for key, groups in ("appeared", changes.appeared), ("gone", changes.gone):
        fields[key] = (
            json.dumps({**as_json.path_fields(path), "digest": change.group.digest})
            for change in groups
            for path in change.paths
        )
    if files := changes.files:
        fields["added"] = as_json.path_items(files.added)
        fields["removed"] = as_json.path_items(files.removed)
        fields["moved"] = (
            json.dumps({**as_json.path_fields(new), **as_json.path_fields(old, "from")})
            for old, new in files.moved
        )
        fields["changed"] = as_json.path_items(files.changed)
    fields["possibly_corrupt"] = as_json.path_items(changes.possibly_corrupt)
    return as_json.document(fields, "axdup-diff")
