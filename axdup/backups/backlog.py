"""Tell how far a backup is behind its archive, from the catalogue and from names and times."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from axdup.backups.backup_names import plain_path
from axdup.backups.compare_drives import differences
from axdup.backups.drive_listing import list_drive
from axdup.backups.mirror_plan import FileStamp
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.memory_store import MemoryStore
from axdup.fs.statuses import clamped
from axdup.model import json_text
from axdup.model.changes import Hint, hint_of_dates
from axdup.model.drives import Drive, DriveFile, Lapse, changes_text
from axdup.model.filters import is_litter
from axdup.model.paths import with_parents

_STAMPS = "SELECT name, size, mtime_ns, inode, ctime_ns FROM files WHERE id BETWEEN ? AND ?"
_COARSEST_CLOCK = 3  # seconds


@dataclass(frozen=True)
class Backlog:
    """How many of the archive's files a backup has yet to follow.

    `new`, `edited`, `moved`, `deleted`: in the archive.
    `lost`: the backup had them, and no longer has.
    `altered`: changed on the backup alone, where `axdup backup` leaves them.
    `touched`: written again or put back, with the size and date that they had.
    """

    new: int = 0
    edited: int = 0
    moved: int = 0
    deleted: int = 0
    lost: int = 0
    altered: int = 0
    touched: int = 0

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def changes(self) -> str:
        """Those made in the archive, in words. Empty if there are none."""
        return changes_text(self.moved, self.edited, self.new, self.deleted)

    def _json(self) -> json_text.Fields:
        return dict(vars(self))


@dataclass(frozen=True)
class RecentChanges:
    """To a drive since its last update, by path within it. An edited file is in both."""

    came: dict[str, FileStamp] = field(default_factory=dict)
    went: dict[str, FileStamp] = field(default_factory=dict)
    unread: int = 0  # files and folders


def recent_changes(store: DriveStore, drive: Drive, top: str | None) -> RecentChanges:
    """`top` is where it is plugged in. Without one, all that is known is what `verify` saw."""
    changes = _listed_changes(store, drive, top) if top else RecentChanges(unread=drive.unread)
    for file in store.lapsed(drive.id):
        if file.lapse == Lapse.CHANGED or (file.lapse == Lapse.GONE and not top):
            changes.went[file.path] = FileStamp(file.size, file.mtime_ns)
        if file.lapse == Lapse.CHANGED and (not top or os.path.lexists(f"{top}/{file.path}")):
            changes.came.setdefault(file.path, FileStamp(file.size, 0))
    return changes


def _listed_changes(store: DriveStore, drive: Drive, top: str) -> RecentChanges:
    _, found, files, key = list_drive(store, replace(drive, seen_at=top))
    unread = {item.path for item in found.skipped}
    changes = RecentChanges(unread=len(unread) or drive.unread)
    if key == store.listing_key(drive):
        return changes
    runs = store.runs_by_folder(drive)

    def compare(prefix: str, listed: Iterable[tuple[Any, ...]], width: int) -> None:
        rows = (store.db.execute(_STAMPS, run[1:3]) for run in runs.pop(os.fsencode(prefix), ()))
        now, before = set(listed), {row[:width] for row in chain.from_iterable(rows)}
        for into, stamps in (changes.came, now - before), (changes.went, before - now):
            for name, size, mtime_ns, *_ in stamps:
                path = prefix + os.fsdecode(name)
                if not unread or unread.isdisjoint(with_parents(os.path.join(top, path))):
                    into[path] = FileStamp(size, mtime_ns)

    for folder, span in files.by_folder():
        fields = ("size", "mtime_ns", "inode", "ctime_ns") if folder.inode else ("size", "mtime_ns")
        columns = (files.rows[name][span].tolist() for name in fields)
        prefix = folder.prefix.removeprefix(os.path.join(top, ""))
        compare(prefix, zip(files.names_in(span), *columns, strict=True), 1 + len(fields))
    for prefix in list(map(os.fsdecode, runs)):
        compare(prefix, (), 3)
    return changes


def backlog_of(
    store: DriveStore, archive: Drive, recent: RecentChanges, backup: Drive, top: str | None
) -> Backlog:
    """`top` is where the backup is plugged in. Damage is no backlog, and system files are none."""
    lacking, surplus = differences(store, archive, backup)
    held = {(plain_path(x.path), x.digest) for x in surplus}  # perhaps under a respelled name
    if held:
        lacking = [x for x in lacking if (plain_path(x.path), x.digest) not in held]
    fates = _known_fates(MemoryStore(store), archive, lacking, surplus)
    only_there = {x.path: x for x in surplus}
    for file, is_there in _not_as_written(store, backup, top):
        if file.path not in only_there:
            fates[file.path] = "altered" if is_there else "lost"
    _add_recent(fates, recent, only_there)
    return Backlog(**Counter(fate for path, fate in fates.items() if not is_litter(path)))


def _known_fates(
    memory: MemoryStore, archive: Drive, lacking: list[DriveFile], surplus: list[DriveFile]
) -> dict[str, str]:
    """By path, a field of `Backlog`. Removing a duplicate leaves a backup as good as it was."""
    deletions = memory.deletions(archive) if surplus else {}
    fates, spare, foreign = {}, Counter[bytes](), set()
    for file in surplus:
        deleted = deletions.get(file.digest)
        was_there = memory.departure(archive, file.path, file.digest) or (
            deleted and plain_path(deleted.path) == plain_path(file.path)
        )
        if not was_there:
            foreign.add(file.path)
        if not deleted:
            spare[file.digest] += 1
        elif was_there:
            fates[file.path] = "deleted"
    taken = {file.path for file in surplus}
    for file in lacking:
        if file.damage:
            continue
        if file.path in foreign:
            fates[file.path] = "altered"
        elif spare[file.digest]:
            spare[file.digest] -= 1
            fates[file.path] = "moved"
        else:
            fates[file.path] = "edited" if file.path in taken else "new"
    return fates


def _add_recent(
    fates: dict[str, str], recent: RecentChanges, only_in_backup: dict[str, DriveFile]
) -> None:
    vanished: dict[FileStamp, list[str]] = defaultdict(list)
    for path, stamp in recent.went.items():
        if fates.get(path) == "new":  # the backup never had it
            del fates[path]
        elif recent.came.get(path) == stamp:
            fates.setdefault(path, "touched")
        else:
            fates[path] = "deleted"
            vanished[stamp].append(path)
    for path, stamp in recent.came.items():
        if path in fates and recent.went.get(path) == stamp:
            continue
        if (held := only_in_backup.get(path)) and _looks_like(held, stamp.size, stamp.mtime_ns):
            fates[path] = "touched"
        elif origins := vanished.get(stamp):
            if (origin := origins.pop()) not in recent.came:
                del fates[origin]
            fates[path] = "moved"
        else:
            fates[path] = "edited" if path in fates else "new"


def _not_as_written(
    store: DriveStore, backup: Drive, top: str | None
) -> Iterator[tuple[DriveFile, bool]]:
    """Each with whether another file is in its place.

    Removing or replacing a file changes its folder's time, so other folders need no look.
    """
    yield from ((x, x.lapse == Lapse.CHANGED) for x in store.lapsed(backup.id))
    if not top:
        return
    since = (backup.updated or 0) - _COARSEST_CLOCK
    for run in store.runs(backup):
        with suppress(OSError):
            if os.stat(os.path.join(top, os.fsdecode(run.prefix))).st_ctime < since:
                continue
        for file in filter(lambda x: not x.damage, store.files_in(run)):
            try:
                status = os.lstat(os.path.join(top, file.path))
            except OSError:
                yield file, False
                continue
            if not _looks_like(file, status.st_size, clamped(status.st_mtime_ns)):
                yield file, True


def _looks_like(file: DriveFile, size: int, mtime_ns: int) -> bool:
    return size == file.size and hint_of_dates(file.mtime_ns, mtime_ns) == Hint.SAME_DATE
