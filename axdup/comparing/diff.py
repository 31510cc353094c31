"""What differs between two scans of the history."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache

from axdup.catalogue import history
from axdup.catalogue.catalogue import Catalogue, Listed
from axdup.catalogue.scans import ScanStore, StoredScan
from axdup.catalogue.state_folder import as_state
from axdup.model import json_text
from axdup.model.arguments import StrPath
from axdup.model.errors import AxdupError
from axdup.model.filters import Filter
from axdup.model.paths import with_parents
from axdup.model.report import RELATED_KINDS, Report
from axdup.model.settings import Settings
from axdup.model.videos import VIDEO_KINDS


@dataclass(frozen=True)
class Duplicate:
    """The `path` of a file that is in its group in only one of the two scans.

    `digest`, `size`: of the group's keeper.
    `group_size`: how many files the group has.
    """

    path: str
    digest: str
    size: int
    group_size: int

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "digest")


@dataclass(frozen=True)
class Move:
    """A content that left its `old_path` and came to `path`."""

    path: str
    old_path: str

    def _json(self) -> json_text.Fields:
        return {"path": self.path, "from": self.old_path}


@dataclass(frozen=True, kw_only=True)
class Diff:
    """The differences in what both scans looked at. `differs` is what `--exit-code` tells.

    `old`, `new`: the scans' numbers in the history.
    `old_time`, `new_time`: ISO 8601, in UTC.
    `appeared`, `gone`: duplicates.
    `added`, `removed`, `moved`, `changed`: files. They are None unless both scans were full.
    `possibly_corrupt`: files that may be damaged. Between full scans, that includes a changed file
        that kept its size and modification time.
    `not_compared`: how many known files only one of the scans looked for.
    `unplugged`: the folders that look so in the newer scan.
    """

    old: int
    new: int
    old_time: str
    new_time: str
    appeared: tuple[Duplicate, ...]
    gone: tuple[Duplicate, ...]
    added: tuple[str, ...] | None = None
    removed: tuple[str, ...] | None = None
    moved: tuple[Move, ...] | None = None
    changed: tuple[str, ...] | None = None
    possibly_corrupt: tuple[str, ...]
    not_compared: int
    unplugged: tuple[str, ...]

    @property
    def differs(self) -> bool:
        files = self.added, self.removed, self.moved, self.changed, self.possibly_corrupt
        return any((self.appeared, self.gone, *files))


class _Coverage:
    """What a scan looked at. Of anything else it cannot say that it is absent."""

    def __init__(self, settings: Settings, unseen: Iterable[str] = ()) -> None:
        """`unseen` are folders that the scan wanted, but did not get to see."""
        self._similar, self._videos = settings.similar, settings.videos
        self._min_size = settings.min_size
        self._filter = Filter(settings)
        self._unseen = set(unseen)
        self._covers_folder = cache(self._saw_folder)

    def looked_for(self, kind: str) -> bool:
        """For a kind of version."""
        return self._videos if kind in VIDEO_KINDS else self._similar

    def covers(self, path: str, size: int) -> bool:
        folder, name = os.path.split(path)
        return (
            size >= self._min_size
            and self._covers_folder(folder)
            and bool(self._filter.wanted_files(path.removesuffix(name), [name]))
        )

    def _saw_folder(self, folder: str) -> bool:
        return self._filter.reaches_folder(folder) and self._unseen.isdisjoint(with_parents(folder))


@dataclass(frozen=True, kw_only=True)
class _Side:
    """One of the two scans."""

    number: int
    time: str
    report: Report
    coverage: _Coverage
    files: Mapping[str, Listed] | None  # by path, if both scans were full
    unplugged: tuple[str, ...]


def diff(
    old: int | str | None = None,
    new: int | str | None = None,
    *,
    allow_empty: bool = False,
    state: StrPath | None = None,
) -> Diff:
    """Tell what changed between two scans, as `axdup diff` does.

    `old` and `new` are numbers or times from the history. By default `new` is the latest scan,
    and `old` the one before it of the same folders. `allow_empty` says that a folder which looks
    unplugged was emptied.
    """
    with as_state(state).locked() as locked, ScanStore(str(locked.workdir)) as store:
        scans = store.scans()
        after = history.find(scans, None if new is None else str(new))
        before = _previous(scans, after) if old in (None, "") else history.find(scans, str(old))
        with_files = not before.settings.quick and not after.settings.quick
        old_side = _side(store, before, with_files=with_files, allow_empty=allow_empty)
        new_side = _side(store, after, with_files=with_files, allow_empty=allow_empty)
    return _compare(old_side, new_side)


def _previous(scans: list[StoredScan], latest: StoredScan) -> StoredScan:
    for scan in reversed(scans):
        if scan.number < latest.number and scan.settings.roots == latest.settings.roots:
            return scan
    raise AxdupError(
        "No earlier scan of the same folders. Scan again, or name two from `axdup history`."
    )


def _side(store: ScanStore, scan: StoredScan, *, with_files: bool, allow_empty: bool) -> _Side:
    report, seen = store.report_of(scan), store.coverage(scan.report)
    unread = {item.path for item in report.skipped}
    unplugged = tuple(item.path for item in scan.unplugged)
    if allow_empty:
        unread.difference_update(unplugged)
        unplugged = ()
    files = None
    if with_files:
        with Catalogue(store.workdir) as catalogue:
            unhashed = set(seen.unread)
            files = {  # with each hard link under its own path
                path: file
                for file in catalogue.listed(scan.listing)
                if file.digest and file.path not in unhashed
                for path in (file.path, *seen.links.get(file.path, ()))
            }
    return _Side(
        number=scan.number,
        time=scan.summary().time,
        report=report,
        coverage=_Coverage(scan.settings, [*unread, *seen.left_out]),
        files=files,
        unplugged=unplugged,
    )


def _compare(old: _Side, new: _Side) -> Diff:
    """Only what both scans looked at is compared."""
    hidden = _hidden_from(old, new) | _hidden_from(new, old)
    found = Diff(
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
        return found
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
        found,
        added=tuple(added),
        removed=tuple(removed),
        moved=tuple(sorted(moved, key=lambda move: move.old_path)),
        changed=tuple(changed),
        possibly_corrupt=tuple(sorted(corrupt.union(found.possibly_corrupt))),
    )


def _hidden_from(side: _Side, other: _Side) -> set[str]:
    """The other scan's files that this one did not look for."""
    seen = _sizes(side)
    return {
        path
        for path, size in _sizes(other).items()
        if path not in seen and not side.coverage.covers(path, size)
    }


def _sizes(side: _Side) -> dict[str, int]:
    sizes = {file.path: file.size for group in side.report.groups for file in group.files}
    if side.files:
        sizes.update((path, file.size) for path, file in side.files.items())
    return sizes


def _duplicates_only_in(side: _Side, other: _Side, hidden: set[str]) -> tuple[Duplicate, ...]:
    known = {
        (group.kind, group.digest, file.path)
        for group in other.report.groups
        for file in group.files
    }
    # Versions are grouped around their keeper, so without one of them the rest may regroup.
    regrouped = {
        file.path
        for group in (*side.report.groups, *other.report.groups)
        if group.kind not in ("exact", *RELATED_KINDS)
        and any(file.path in hidden for file in group.files)
        for file in group.files
    }
    duplicates = []
    for group in side.report.groups:
        if group.kind in RELATED_KINDS:  # these are no duplicates
            continue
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


def _unread(side: _Side) -> set[str]:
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
