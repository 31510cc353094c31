"""Make what a survey found a drive's files, without taking rotten bytes for an edit.

A file that has other bytes is entered as unexplained, with its right digest. The caller then has
it judged, so an update that is cut short has adopted nothing.
"""

import operator
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from axdup.backups.learn_memory import Recalled
from axdup.backups.moved_files import Move, MovedFiles, NewFile
from axdup.backups.moved_folders import MovedFolders
from axdup.catalogue.drive_store import DriveStore, Run, add_damage, add_departures
from axdup.fs import system
from axdup.fs.errors import tells_of_decay
from axdup.model import decay
from axdup.model.changes import Hint, Kind, hint_of_dates
from axdup.model.drives import Departure, Drive, DriveFile, Fate, Lapse
from axdup.model.files import Files
from axdup.model.paths import with_parents
from axdup.model.report import Skipped

_NEVER = -1.0  # in place of a time of verification

# Later rows of a damaged file. The earliest damage knows the right digest, and so comes last.
_SUCCESSORS = """
SELECT later.id, damage.digest, later.digest, right_size
FROM damage JOIN files AS old ON old.id = damage.file
CROSS JOIN files AS later ON later.folder = old.folder AND later.name = old.name
WHERE later.id > old.id AND later.digest IS NOT NULL AND later.size = old.size
    AND later.mtime_ns = old.mtime_ns AND later.ctime_ns = old.ctime_ns
    AND later.id NOT IN (SELECT file FROM damage)
ORDER BY old.id DESC
"""


def _name_and_digest(file: DriveFile | NewFile) -> tuple[str, bytes | None]:
    return os.path.basename(file.path), file.digest


class Counts(NamedTuple):
    """A file with a new row counts as added, and its old row as removed, even if it only moved."""

    added: int = 0
    removed: int = 0
    moved: int = 0
    new: int = 0
    deleted: int = 0


class Explanations(NamedTuple):
    """What is known of the changes before their bytes are looked at."""

    recalled: Recalled
    is_ours: Callable[[NewFile], bool]  # whether axdup put these bytes at this path
    undone: Collection[str]  # the absolute paths from which an import was taken back


def update_files(
    store: DriveStore,
    drive: Drive,
    found: Files,
    skipped: Sequence[Skipped],
    hidden: Collection[str],
    when: float,
    known: Explanations,
) -> Counts:
    """`found` all lie in `drive.seen_at`, and have digests unless they were `skipped`.

    What the drive had in the paths that were skipped, or are `hidden` by a mount, stays as unread.
    """
    system.give_back()  # what the survey has freed
    old_runs, is_read, recalled = store.runs(drive), found.have("digest"), known.recalled
    verified, is_new = _earlier_times(old_runs, found.rows["id"])
    folders = MovedFolders(store, drive, old_runs, found, is_new)
    unseen = {*(item.path for item in skipped), *hidden}
    if not recalled.departed:
        folders.follow_contents(unseen)
    open_runs = [run for run in old_runs if run.prefix not in folders.followed]
    departed = list(_gone(store, open_runs, found.rows["id"][is_read]))
    known_already = {(file.path, file.digest) for file in departed}
    departed += (x for x in recalled.departed if (x.path, x.digest) not in known_already)
    comparison = _Comparison(store, drive.seen_at, departed, skipped, unseen, known)
    comparison.added = int(np.count_nonzero(is_new & is_read))
    comparison.removed += int(np.count_nonzero(is_new & ~folders.unknown))
    arrived = is_new & ~recalled.unchanged if not old_runs else folders.unknown
    new = int(np.count_nonzero(arrived & is_read))
    with store.db as db:
        if departed:
            numbers = np.flatnonzero(arrived | recalled.changed | ~is_read)
            comparison.take(list(_new_files(drive, found, numbers)))
            new = comparison.count_new()
        moved = add_departures(db, drive.identity, folders.departures(when))
        departures = comparison.departures(when)
        # Whoever deletes a damaged file has decided nothing about its good copies.
        damaged = {x.path for x in departed if x.damage and not x.is_unexplained}
        decided = (x for x in departures if x.fate != Fate.DELETED or x.path not in damaged)
        add_departures(db, drive.identity, decided)
        for number, right, wrong, size in {x[0]: x for x in db.execute(_SUCCESSORS)}.values():
            if right != wrong:
                add_damage(
                    db, number, right, wrong, decay.OTHER_BYTES, Kind.UNEXPLAINED, None, size
                )
    taken = is_read | np.isin(found.rows["id"], comparison.unreadable)
    kept = [
        (file if file.id else store.with_a_row(file))._replace(lapse=Lapse.UNREAD)
        for file in comparison.kept.values()
    ]
    runs = [*_runs(drive, found.only(taken), verified[taken]), *map(_run_of, kept)]
    lapsed = store.lapsed(drive.id)
    is_as_stored = runs == old_runs and drive.bytes == found.rows["size"].sum()
    if not is_as_stored or departed or lapsed or skipped or drive.unread:
        # Where such a file still has its row, only `verify` has seen its bytes.
        changed = [file for file in lapsed if file.lapse == Lapse.CHANGED]
        store.set_files(drive, runs, when, [*changed, *kept], len(skipped) or len(kept))
    fates = Counter(departure.fate for departure in departures)
    moved += fates[Fate.MOVED]
    return Counts(comparison.added, comparison.removed, moved, new, fates[Fate.DELETED])


def _new_files(drive: Drive, files: Files, numbers: NDArray[np.intp]) -> Iterator[NewFile]:
    top, is_read = os.path.join(drive.seen_at, ""), files.have("digest")
    for number, path in zip(numbers.tolist(), files.paths(numbers), strict=True):
        row = files.rows[number]
        yield NewFile(
            id=int(row["id"]),
            path=path.removeprefix(top),
            inode=int(row["inode"]) if files.folders[row["folder"]].inode else 0,
            size=int(row["size"]),
            mtime_ns=int(row["mtime_ns"]),
            ctime_ns=int(row["ctime_ns"]),
            digest=row["digest"].tobytes() if is_read[number] else None,
        )


class _Comparison:
    """Of the files that have left a drive with those that have come. It passes damage on."""

    def __init__(
        self,
        store: DriveStore,
        top: str,
        departed: Sequence[DriveFile],
        skipped: Sequence[Skipped],
        unseen: set[str],
        known: Explanations,
    ) -> None:
        self._store, self._top, self._known = store, top, known
        self._decayed = {item.path for item in skipped if tells_of_decay(item.reason)}
        self.kept = {
            file.path: file
            for file in departed
            if not unseen.isdisjoint(with_parents(self._path_of(file)))
        }
        self._departed = {file.path: file for file in departed if file.path not in self.kept}
        wrong_digests = dict(store.db.execute("SELECT file, wrong_digest FROM damage"))
        self._rotten = {wrong_digests.get(file.id): file for file in departed if file.damage}
        self.unreadable: list[int] = []  # the ids of files that are taken in, with no digest
        self.added, self.removed = 0, len(self._departed)
        self._successors: dict[str, str] = {}  # by its old path, where each file went on
        self._arrivals: dict[str, NewFile] = {}  # with other bytes than their paths should have

    def take(self, new_files: Sequence[NewFile]) -> None:
        moves = MovedFiles(self._departed.values(), new_files)
        paths = {new.path for new in new_files}
        for new in new_files:
            old = self._departed.get(new.path)
            if old and old.digest == new.digest:
                self._successors[old.path] = new.path
            elif new.digest and new.path not in self.kept:
                self._arrivals[new.path] = new
        came = {new.digest for new in self._arrivals.values()}
        went = {x.digest for x in self._departed.values() if x.path not in self._successors}
        for new in new_files:
            if new.path in self.kept:
                continue
            old = self._departed.get(new.path)
            move = moves.of(new, old)
            if new.digest is None:
                if move:
                    self._take_unread(new, move, paths)
                continue
            if old:
                self.added -= 1
                self.removed -= 1
            elif rotten := self._rotten.get(new.digest):
                move = Move(rotten, is_sure=True)
            if move and new.digest != move.origin.digest:
                self._take_changed(new, move.origin, is_sure=move.is_sure)
            elif old and not move and new.digest != old.digest:
                have_both_moved = new.digest in went and old.digest in came  # as in a swap
                if not have_both_moved:
                    self._take_changed(new, old, is_sure=True)
        self._follow_contents()

    def _follow_contents(self) -> None:
        """A file has moved if its bytes have arrived elsewhere. A namesake is the likeliest."""
        claimed: set[str] = set()
        for key in _name_and_digest, operator.attrgetter("digest"):
            free = defaultdict(list)
            for new in reversed(self._arrivals.values()):
                if new.path not in claimed:
                    free[key(new)].append(new.path)
            for old in self._departed.values():
                is_open = old.path not in self._successors and old.path not in self.kept
                if is_open and free.get(key(old)):
                    self._successors[old.path] = path = free[key(old)].pop()
                    claimed.add(path)

    def count_new(self) -> int:
        return len(self._arrivals.keys() - self._successors.values() - self._departed.keys())

    def departures(self, when: float) -> list[Departure]:
        """An edit that is still to be judged is none yet."""
        found = []
        for path, old in self._departed.items():
            new_path, new = self._successors.get(path), self._arrivals.get(path)
            if new_path == path or path in self.kept:
                continue
            size = self._store.right_size(old) if old.damage else old.size
            gone = Departure(path, old.digest, size, Fate.DELETED, when)
            if new_path:
                gone = gone._replace(fate=Fate.MOVED, new_path=new_path)
            elif self._path_of(old) in self._known.undone:
                gone = gone._replace(fate=Fate.UNDONE)
            elif new:
                gone = gone._replace(fate=Fate.EDITED)
            found.append(gone)
        return found

    def _take_unread(self, new: NewFile, move: Move, taken_paths: Collection[str]) -> None:
        old = move.origin
        is_damaged = old.damage or self._path_of(new) in self._decayed
        if is_damaged and move.is_sure:
            cause, size = old.damage or decay.UNREADABLE, self._store.right_size(old)
            add_damage(self._store.db, new.id, old.digest, None, cause, right_size=size)
            self.unreadable.append(new.id)
            self._successors.setdefault(old.path, new.path)
            self.added += 1
        elif old.path not in self.kept and old.path not in taken_paths:
            self.kept[old.path] = old  # so that a later update can compare the two
            self.removed -= 1

    def _take_changed(self, new: NewFile, old: DriveFile, *, is_sure: bool) -> None:
        assert new.digest
        if self._known.is_ours(new):
            return
        self._successors.setdefault(old.path, new.path)
        if not is_sure:
            hint = Hint.PERHAPS_ANOTHER
        elif old.settled and new.is_untouched_since(old):
            hint = Hint.UNTOUCHED
        else:
            hint = hint_of_dates(old.mtime_ns, new.mtime_ns)
        store = self._store
        judged = Kind.UNEXPLAINED, store.hint_for(old, new.digest, hint), store.right_size(old)
        add_damage(store.db, new.id, old.digest, new.digest, decay.OTHER_BYTES, *judged)

    def _path_of(self, file: NewFile | DriveFile) -> str:
        return os.path.join(self._top, file.path)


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


def _gone(store: DriveStore, runs: list[Run], present: NDArray[np.int64]) -> Iterator[DriveFile]:
    ids = np.sort(present)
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
