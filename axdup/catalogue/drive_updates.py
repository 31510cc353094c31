"""Make what a survey found a drive's files, without taking rotten bytes for an edit."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from axdup.catalogue.drives import DriveStore, Run, add_damage
from axdup.model.drives import OTHER_BYTES, Drive, DriveFile
from axdup.model.files import Files
from axdup.model.paths import with_parents

_NEVER = -1.0  # in place of a time of verification

# Later rows of a damaged file. The earliest damage knows the right digest, and so comes last.
_SUCCESSORS = """
SELECT later.id, damage.digest, later.digest
FROM damage JOIN files AS old ON old.id = damage.file
CROSS JOIN files AS later ON later.folder = old.folder AND later.name = old.name
WHERE later.id > old.id AND later.digest IS NOT NULL AND later.size = old.size
    AND later.mtime_ns = old.mtime_ns AND later.ctime_ns = old.ctime_ns
ORDER BY old.id DESC
"""


@dataclass
class Changes:
    added: int = 0
    changed: int = 0
    removed: int = 0
    # Changed files that kept their size and modification time, so that only the ctime tells.
    quietly_changed: list[str] = field(default_factory=list)


def update_files(
    store: DriveStore,
    drive: Drive,
    files: Files,
    unread: Collection[str],
    hidden: Collection[str],
    when: float,
) -> Changes:
    """`files` all have digests, and lie in `drive.seen_at`.

    What the drive had in the paths that are `unread`, or `hidden` by a mount, stays as unread.
    """
    old_runs = store.runs(drive)
    unseen = {*unread, *hidden}
    verified, is_new = _earlier_times(old_runs, files.rows["id"])
    gone = {os.path.join(drive.seen_at, x.path): x for x in _gone(store, old_runs, files)}
    numbers = np.flatnonzero(is_new)
    changes = Changes(added=len(numbers))
    with store.db as db:
        for number, right, wrong in {row[0]: row for row in db.execute(_SUCCESSORS)}.values():
            if right != wrong:
                add_damage(db, number, right, wrong, OTHER_BYTES)
        if gone:
            _compare(store, gone, files, numbers, changes)
    kept = [file for path, file in gone.items() if not unseen.isdisjoint(with_parents(path))]
    changes.removed = len(gone) - len(kept)
    runs = [*_runs(drive, files, verified), *map(_run_of, kept)]
    store.set_files(drive, runs, when, kept, len(unread) or len(kept))
    return changes


def _compare(
    store: DriveStore,
    gone: dict[str, DriveFile],
    files: Files,
    numbers: NDArray[np.intp],
    changes: Changes,
) -> None:
    """Take the files that have a successor among `numbers` out of `gone`, and pass damage on."""
    wrong_digests = dict(store.db.execute("SELECT file, wrong_digest FROM damage"))
    rotten = {wrong_digests.get(file.id): file for file in gone.values() if file.damage}
    for number, path in zip(numbers.tolist(), files.paths(numbers), strict=True):
        row = files.rows[number]
        digest = row["digest"].tobytes()
        old = gone.pop(path, None)
        if old is None:
            if moved := rotten.get(digest):
                add_damage(store.db, int(row["id"]), moved.digest, digest, OTHER_BYTES)
            continue
        changes.added -= 1
        if digest == old.digest:
            continue
        looks_alike = (old.size, old.mtime_ns) == (row["size"], row["mtime_ns"])
        has_ctimes = files.folders[row["folder"]].inode and old.ctime_ns
        was_written = has_ctimes and (old.inode, old.ctime_ns) != (row["inode"], row["ctime_ns"])
        has_rotted = looks_alike and (old.damage or (old.settled and not was_written))
        if has_rotted or store.was_damaged(old, digest):
            add_damage(store.db, int(row["id"]), old.digest, digest, OTHER_BYTES)
            continue
        changes.changed += 1
        if looks_alike and old.settled:
            changes.quietly_changed.append(path)


def _earlier_times(
    runs: list[Run], ids: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """When each file was verified, and whether it is new to the drive."""
    firsts = np.array([0, *(run.first_file for run in runs)])
    lasts = np.array([0, *(run.last_file for run in runs)])
    times = np.array([_NEVER, *(_NEVER if x.verified is None else x.verified for x in runs)])
    places = np.searchsorted(firsts, ids, "right") - 1
    is_new = ids > lasts[places]
    return np.where(is_new, _NEVER, times[places]), is_new


def _gone(store: DriveStore, runs: list[Run], files: Files) -> Iterator[DriveFile]:
    ids = np.sort(files.rows["id"])
    for run in runs:
        start, stop = np.searchsorted(ids, [run.first_file, run.last_file + 1])
        if stop - start <= run.last_file - run.first_file:
            staying = set(ids[start:stop].tolist())
            yield from (file for file in store.files_in(run) if file.id not in staying)


def _runs(drive: Drive, files: Files, verified: NDArray[np.float64]) -> Iterator[Run]:
    ids, order = np.unique(files.rows["id"], return_index=True)
    folders, times = files.rows["folder"][order], verified[order]
    continues = (np.diff(ids) == 1) & (np.diff(folders) == 0) & (np.diff(times) == 0)
    firsts = np.flatnonzero(np.concatenate([[True], ~continues])[: len(ids)])
    lasts = np.flatnonzero(np.concatenate([~continues, [True]])[: len(ids)])
    top = os.path.join(drive.seen_at, "")
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        prefix = os.fsencode(files.folders[folders[first]].prefix.removeprefix(top))
        time = None if times[first] == _NEVER else float(times[first])
        yield Run(drive.id, int(ids[first]), int(ids[last]), prefix, time)


def _run_of(file: DriveFile) -> Run:
    folder, slash, _ = file.path.rpartition("/")
    return Run(file.drive, file.id, file.id, os.fsencode(folder + slash), file.verified)
