"""What differs between two scans."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from axdup.catalogue.catalogue import Catalogue
from axdup.formats import as_json
from axdup.model.display import counted, quote, size
from axdup.model.inventory import Inventory
from axdup.model.report import Group, Report
from axdup.query.coverage import Coverage


class Version(NamedTuple):
    digest: str
    size: int
    mtime_ns: int


@dataclass(frozen=True)
class Side:
    """One of the two scans."""

    report: Report
    coverage: Coverage
    catalogue: Mapping[str, Version] | None  # of a full scan
    unplugged: list[str]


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
    not_compared: int  # known files that only one of the scans looked for
    unplugged: list[str]  # in the newer scan


def versions_of(catalogue: Catalogue, inventory: Inventory) -> dict[str, Version]:
    """A full scan's files, under all their names."""
    unread = {item.path for item in inventory.skipped}
    return {
        name: Version(file.digest, file.size, file.mtime_ns)
        for file in catalogue.listed(inventory.listing)
        if file.digest and file.path not in unread
        for name in (file.path, *inventory.links.get(file.path, ()))
    }


def compare(old: Side, new: Side) -> Changes:
    """Only what both scans looked at is compared."""
    corrupt = set(new.report.possibly_corrupt)
    files = None
    hidden = _hidden_from(old, new) | _hidden_from(new, old)
    if old.catalogue is not None and new.catalogue is not None:
        before, after = old.catalogue, new.catalogue
        changed = sorted(p for p in before if p in after and before[p].digest != after[p].digest)
        corrupt.update(path for path in changed if before[path][1:] == after[path][1:])
        files = _file_changes(
            {p: before[p].digest for p in _unexplained(before, after, new.report, hidden)},
            {p: after[p].digest for p in _unexplained(after, before, old.report, hidden)},
            changed,
        )
    return Changes(
        appeared=_only_in(new, old, hidden),
        gone=_only_in(old, new, hidden),
        files=files,
        possibly_corrupt=sorted(corrupt),
        not_compared=len(hidden),
        unplugged=new.unplugged,
    )


def _hidden_from(side: Side, other: Side) -> set[str]:
    """The other scan's files that this one did not look for."""
    sizes = {file.path: file.size for group in other.report.groups for file in group.files}
    sizes.update((path, version.size) for path, version in (other.catalogue or {}).items())
    seen = {file.path for group in side.report.groups for file in group.files}
    seen.update(side.catalogue or ())
    return {
        path
        for path, size in sizes.items()
        if path not in seen and not side.coverage.covers(path, size)
    }


def _only_in(side: Side, other: Side, hidden: set[str]) -> list[GroupChange]:
    known = {(g.kind, g.digest, file.path) for g in other.report.groups for file in g.files}
    # Versions are grouped around their keeper, so without one of them the rest may regroup.
    regrouped = {
        file.path
        for group in (*side.report.groups, *other.report.groups)
        if group.kind != "exact" and any(file.path in hidden for file in group.files)
        for file in group.files
    }
    changes = []
    for group in side.report.groups:
        files = [file for file in group.files if file.path not in hidden]
        if group.kind != "exact":
            if not other.coverage.similar or any(file.path in regrouped for file in files):
                continue
        elif len({file.link_of or file.path for file in files}) < 2:
            continue
        if paths := [f.path for f in files if (group.kind, group.digest, f.path) not in known]:
            changes.append(GroupChange(group, paths))
    return changes


def _unexplained(
    these: Mapping[str, Version],
    those: Mapping[str, Version],
    their_report: Report,
    hidden: set[str],
) -> list[str]:
    """A file that the other scan could not read may have been there all along."""
    unread = {item.path for item in their_report.skipped}
    return sorted(p for p in these if p not in those and p not in unread and p not in hidden)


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
    if changes.not_compared:
        count = counted(changes.not_compared, "file")
        yield f"\nNot compared: {count} that only one of the two scans looked at.\n"
    for path in changes.unplugged:
        yield f"{quote(path)} held files and is now empty, so its drive is probably unplugged.\n"
    if changes.unplugged:
        yield "If you emptied it yourself, add --allow-empty.\n"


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
    fields["not_compared"] = changes.not_compared
    if changes.unplugged:
        fields["unplugged"] = as_json.path_items(changes.unplugged)
    return as_json.document(fields, "axdup-diff")
