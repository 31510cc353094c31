"""What differs between two scans."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from axdup.catalogue.catalogue import Catalogue, Listed
from axdup.comparing.coverage import Coverage
from axdup.comparing.diff_records import Diff, Duplicate, Move
from axdup.model.inventory import Inventory
from axdup.model.report import Report


@dataclass(frozen=True, kw_only=True)
class Side:
    """One of the two scans."""

    number: int
    time: str
    report: Report
    coverage: Coverage
    files: Mapping[str, Listed] | None  # by path, if both scans were full
    unplugged: tuple[str, ...]


def hashed_files(catalogue: Catalogue, inventory: Inventory) -> dict[str, Listed]:
    """A full scan's files, with each hard link under its own path."""
    unread = {item.path for item in inventory.skipped}
    return {
        path: file
        for file in catalogue.listed(inventory.listing)
        if file.digest and file.path not in unread
        for path in (file.path, *inventory.links.get(file.path, ()))
    }


def compare(old: Side, new: Side) -> Diff:
    """Only what both scans looked at is compared."""
    hidden = _hidden_from(old, new) | _hidden_from(new, old)
    diff = Diff(
        old=old.number,
        new=new.number,
        old_time=old.time,
        new_time=new.time,
        appeared=_duplicates_only_in(new, old, hidden),
        gone=_duplicates_only_in(old, new, hidden),
        possibly_corrupt=tuple(sorted(new.report.possibly_corrupt)),
        not_compared=len(hidden),
        unplugged=new.unplugged,
    )
    if old.files is None or new.files is None:
        return diff
    before, after = old.files, new.files
    in_both = before.keys() & after.keys()
    changed = sorted(path for path in in_both if before[path].digest != after[path].digest)
    corrupt = {path for path in changed if _looks_unchanged(before[path], after[path])}
    # A file that the other scan could not read may have been there all along.
    removed = _without(before, in_both | hidden | _unread(new))
    added = _without(after, in_both | hidden | _unread(old))
    # Among equal files, one that kept its name is the likelier move.
    moved = _take_moves(removed, added, os.path.basename)
    moved += _take_moves(removed, added, lambda path: "")
    return replace(
        diff,
        added=tuple(added),
        removed=tuple(removed),
        moved=tuple(sorted(moved, key=lambda move: move.old_path)),
        changed=tuple(changed),
        possibly_corrupt=tuple(sorted(corrupt.union(diff.possibly_corrupt))),
    )


def _hidden_from(side: Side, other: Side) -> set[str]:
    """The other scan's files that this one did not look for."""
    seen = _sizes(side)
    return {
        path
        for path, size in _sizes(other).items()
        if path not in seen and not side.coverage.covers(path, size)
    }


def _sizes(side: Side) -> dict[str, int]:
    sizes = {file.path: file.size for group in side.report.groups for file in group.files}
    if side.files:
        sizes.update((path, file.size) for path, file in side.files.items())
    return sizes


def _duplicates_only_in(side: Side, other: Side, hidden: set[str]) -> tuple[Duplicate, ...]:
    known = {
        (group.kind, group.digest, file.path)
        for group in other.report.groups
        for file in group.files
    }
    # Versions are grouped around their keeper, so without one of them the rest may regroup.
    regrouped = {
        file.path
        for group in (*side.report.groups, *other.report.groups)
        if group.kind != "exact" and any(file.path in hidden for file in group.files)
        for file in group.files
    }
    duplicates = []
    for group in side.report.groups:
        files = [file for file in group.files if file.path not in hidden]
        if group.kind != "exact":
            looked_for = other.coverage.looked_for(group.kind)
            if not looked_for or any(file.path in regrouped for file in files):
                continue
        elif len({file.link_of or file.path for file in files}) < 2:
            continue
        duplicates += [
            Duplicate(file.path, group.digest, group.files[0].size, group_size=len(group.files))
            for file in files
            if (group.kind, group.digest, file.path) not in known
        ]
    return tuple(duplicates)


def _looks_unchanged(before: Listed, after: Listed) -> bool:
    return before.size == after.size and before.mtime_ns == after.mtime_ns


def _unread(side: Side) -> set[str]:
    return {item.path for item in side.report.skipped}


def _without(files: Mapping[str, Listed], paths: set[str]) -> dict[str, Listed]:
    return {path: files[path] for path in sorted(files.keys() - paths)}


def _take_moves(
    removed: dict[str, Listed], added: dict[str, Listed], trait: Callable[[str], str]
) -> list[Move]:
    """Pair off files with the same content and trait, in path order, and take them out of both."""
    waiting = defaultdict(list)
    for path, file in reversed(removed.items()):
        waiting[file.digest, trait(path)].append(path)
    moves = []
    for path, file in list(added.items()):
        if old_paths := waiting[file.digest, trait(path)]:
            move = Move(path, old_path=old_paths.pop())
            del removed[move.old_path], added[move.path]
            moves.append(move)
    return moves
