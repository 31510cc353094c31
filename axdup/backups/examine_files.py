"""Read files of drives from the disk, judge each, and save the verdicts as they come."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event
from typing import NamedTuple

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_mounts import has_its_stamp, locate
from axdup.catalogue.drive_store import DriveStore, Run
from axdup.catalogue.state_folder import State
from axdup.display import quote
from axdup.fs import progress
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import Decayed, Gone, Opened, digest_on_disk
from axdup.fs.statuses import clamped, signed
from axdup.media.judge_change import judge_change
from axdup.model.changes import Hint, Kind, hint_of_dates
from axdup.model.decay import OTHER_BYTES, UNOPENABLE, UNREADABLE
from axdup.model.drives import DriveFile, Lapse, Whereabouts
from axdup.model.journal import RepairIntent
from axdup.model.report import Skipped

_SAVE_EVERY = 2  # seconds
_FILES_AT_ONCE = 2_000
_PROBES = 16  # files that are tried before a disk is said to have failed


class Reading(NamedTuple):
    status: os.stat_result
    digest: str | None  # None if the disk has lost some of its bytes


class _BeingWritten(Refused):
    pass


class Examiner:
    """Only the reading is done in threads."""

    def __init__(self, store: DriveStore, readers: int) -> None:
        self._store, self._readers = store, readers
        self.drives = {drive.id: drive for drive in store.drives()}
        self.places = {drive.id: locate(store, drive) for drive in self.drives.values()}
        self.right = self.bytes_read = 0
        self.damaged: dict[str, Reading] = {}
        self.unexplained: dict[str, Reading] = {}
        self.edited: dict[str, Reading] = {}
        self.being_written: set[str] = set()
        self.gone: set[str] = set()
        self.skipped: list[Skipped] = []
        self.found: Counter[tuple[int, Lapse]] = Counter()  # files, by drive and lapse
        self._readings = 0
        self._not_right: set[tuple[int, str]] = set()  # by id and path
        self._unsaved: list[DriveFile] = []
        self._renewed: list[tuple[DriveFile, os.stat_result]] = []
        self._lapses: list[DriveFile] = []
        self._started = self._saved = time.time()
        self._stop = Event()

    def has(self, drive: int) -> bool:
        return self.places[drive].path is not None

    def path_of(self, file: DriveFile) -> str:
        top = self.places[file.drive].path or self.drives[file.drive].seen_at
        return os.path.join(top, file.path)

    def may_be_mended(self, file: DriveFile) -> bool:
        """Whether something has touched this damaged file, which takes no reading to tell."""
        with suppress(OSError):
            if self.has(file.drive):
                return not has_its_stamp(
                    file, os.lstat(self.path_of(file)), self.places[file.drive]
                )
        return True

    def good_copies(self, file: DriveFile) -> list[DriveFile]:
        """Those that are plugged in come first."""
        copies = [x for x in self._store.with_digest(file.digest) if x.counts]
        return sorted(copies, key=lambda copy: (not self.has(copy.drive), self.path_of(copy)))

    def amiss(self, drives: set[int]) -> list[DriveFile]:
        """The damaged and the unexplained. Their copies are read first, as they may be damaged too.

        One that is gone may only have moved, and so stays among them until an update finds out.
        """
        store = self._store
        digests = {file.digest for file in store.damaged() if file.drive in drives}
        self.examine(x for digest in digests for x in store.with_digest(digest) if not x.damage)
        found = (x for x in store.damaged() if x.drive in drives and x.lapse != Lapse.CHANGED)
        return sorted(found, key=self.path_of)

    def examine_runs(self, runs: Sequence[Run], drives: set[int], deadline: float | None) -> int:
        """Returns how many files of the runs there was no time for.

        A file that is begun is finished, and there is always one, so each call gets further.
        The drives' files that are known to be amiss come last, due or not. Otherwise a failing
        disk would take up all the time, night after night.
        """
        remaining = sum(run.last_file - run.first_file + 1 for run in runs)
        progress.stage("Verifying", remaining, "files")

        readings_before = self._readings

        def is_late() -> bool:
            has_got_further = self._readings > readings_before
            return deadline is not None and time.monotonic() > deadline and has_got_further

        def in_time() -> Iterator[DriveFile]:
            nonlocal remaining
            for file in self._files_in(runs):
                if is_late():
                    return
                remaining -= 1
                progress.advance(1)
                if not file.damage and file.lapse != Lapse.CHANGED:
                    yield file

        self.examine(in_time())
        amiss = [file for drive in sorted(drives) for file in self._store.lapsed(drive)]
        amiss += [x for x in self._store.damaged() if x.drive in drives and not x.lapse]
        self.examine(file for file in amiss if not is_late())
        return remaining

    def _files_in(self, runs: Sequence[Run]) -> Iterator[DriveFile]:
        for run in runs:
            for first in range(run.first_file, run.last_file + 1, _FILES_AT_ONCE):
                last = min(run.last_file, first + _FILES_AT_ONCE - 1)
                yield from self._store.files_in(run._replace(first_file=first, last_file=last))

    def examine(self, files: Iterable[DriveFile], *, again: bool = False) -> None:
        pending: dict[Future[Reading], DriveFile] = {}
        with ThreadPoolExecutor(self._readers) as pool:
            try:
                for file in files:
                    if self.has(file.drive) and (again or not self._was_examined(file)):
                        pending[pool.submit(self._read, self.path_of(file))] = file
                    while len(pending) >= self._readers:
                        self._take_finished(pending)
                while pending:
                    self._take_finished(pending)
            except BaseException:
                self._stop.set()
                raise
            finally:
                self._save()

    def _was_examined(self, file: DriveFile) -> bool:
        is_fresh = self._started <= (file.verified or 0) <= time.time() and file.counts
        return is_fresh or (file.id, self.path_of(file)) in self._not_right

    def _read(self, path: str) -> Reading:
        with Opened(path) as opened:
            digest = digest_on_disk(opened, self._go_on)
            try:
                opened.require_untouched()
            except Refused:
                raise _BeingWritten from None
        return Reading(opened.status, digest)

    def _go_on(self, _amount: int) -> None:
        if self._stop.is_set():
            raise Refused("Interrupted")

    def _take_finished(self, pending: dict[Future[Reading], DriveFile]) -> None:
        for future in wait(pending, _SAVE_EVERY, FIRST_COMPLETED).done:
            self._take(pending.pop(future), future)
        if abs(time.time() - self._saved) >= _SAVE_EVERY:
            self._save()

    def _save(self) -> None:
        self._saved = time.time()
        self._store.save_lapses(self._lapses)
        self._store.mark_verified(self._unsaved, self._saved)
        self._store.mark_sound(self._renewed)
        self._lapses, self._unsaved, self._renewed = [], [], []

    def _take(self, file: DriveFile, future: Future[Reading]) -> None:
        self._not_right.add((file.id, self.path_of(file)))
        for found in self.damaged, self.unexplained, self.edited:
            found.pop(self.path_of(file), None)
        try:
            reading = future.result()
        except _BeingWritten:
            self.being_written.add(self.path_of(file))
            self._note_lapse(file, Lapse.CHANGED)
        except (Refused, OSError) as error:
            if self._is_still_plugged_in(file, has_failed=isinstance(error, Decayed)):
                self._note_failure(file, error)
        else:
            self._readings += 1
            self.bytes_read += reading.status.st_size
            if reading.digest == file.digest.hex():
                self._note_right(file, reading)
            else:
                self._note_wrong(file, reading)

    def _note_failure(self, file: DriveFile, error: Refused | OSError) -> None:
        path = self.path_of(file)
        if isinstance(error, Decayed):
            self._note_damage(file, UNOPENABLE)
        elif isinstance(error, Gone):
            self.gone.add(path)
            self._note_lapse(file, Lapse.GONE)
        else:
            self.skipped.append(Skipped(path, explain(error)))
            self._note_lapse(file, Lapse.UNREAD)

    def _note_right(self, file: DriveFile, reading: Reading) -> None:
        self.right += 1
        self._not_right.discard((file.id, self.path_of(file)))
        self._note_lapse(file, Lapse.NONE)
        # With its ctime of today, later decay is known to be no edit.
        is_as_stored = file.settled and has_its_stamp(file, reading.status, self.places[file.drive])
        if file.damage or not is_as_stored:
            self._renewed.append((file, reading.status))
        else:
            self._unsaved.append(file)

    def _note_wrong(self, file: DriveFile, reading: Reading) -> None:
        if reading.digest is None:
            if self._is_still_plugged_in(file, has_failed=True):
                self._note_unreadable(file, reading)
            return
        store, path, wrong = self._store, self.path_of(file), bytes.fromhex(reading.digest)
        if not store.is_known_edit(file.digest, wrong):
            hint = store.hint_for(file, wrong, self._hint(file, reading.status))
            others = sorted(store.with_digest(file.digest), key=lambda copy: not copy.counts)
            copies = (self.path_of(x) for x in others if self.has(x.drive) and x.id != file.id)
            right = file.digest.hex(), store.right_size(file)
            kind, reason = judge_change(path, reading.digest, *right, copies, hint)
            if kind != Kind.EDITED:
                store.mark_damaged(file, reason, wrong, kind, hint)
                (self.damaged if kind == Kind.DAMAGED else self.unexplained)[path] = reading
                self._note_lapse(file, Lapse.NONE)
                return
            store.note_edit(file.digest, wrong)
        self.edited[path] = reading
        self._note_lapse(file, Lapse.CHANGED)

    def _note_unreadable(self, file: DriveFile, reading: Reading) -> None:
        is_known = file.damage and reading.status.st_size == file.size
        may_be_edited = file.is_unexplained or file.lapse == Lapse.CHANGED
        if not may_be_edited and (is_known or self._hint(file, reading.status) != Hint.NEW_DATE):
            self._note_damage(file, UNREADABLE)
            self.damaged[self.path_of(file)] = reading
        else:  # a repair would take the edit back
            self._store.mark_damaged(
                file, f"it has changed, and {UNREADABLE}", None, Kind.UNEXPLAINED
            )
            self._note_lapse(file, Lapse.NONE)

    def _note_damage(self, file: DriveFile, cause: str) -> None:
        self._store.mark_damaged(file, cause)
        self._note_lapse(file, Lapse.NONE)

    def _note_lapse(self, file: DriveFile, lapse: Lapse) -> None:
        """A drive that lies within another has the same file, which is not examined twice."""
        self.found[file.drive, lapse] += 1
        if lapse != file.lapse:
            self._lapses += [
                same._replace(lapse=lapse)
                for same in self._store.with_digest(file.digest)
                if same.id == file.id and self.path_of(same) == self.path_of(file)
            ]

    def _hint(self, file: DriveFile, status: os.stat_result) -> Hint:
        """Its size is left out, since a file system's fault can change that."""
        stamp = signed(status.st_ino), clamped(status.st_mtime_ns), clamped(status.st_ctime_ns)
        has_ctime = file.settled and self.places[file.drive].has_lasting_inodes
        if has_ctime and stamp == (file.inode, file.mtime_ns, file.ctime_ns):
            return Hint.UNTOUCHED
        return hint_of_dates(file.mtime_ns, clamped(status.st_mtime_ns))

    def _is_still_plugged_in(self, file: DriveFile, *, has_failed: bool) -> bool:
        """A drive that is pulled out, or fails as a whole, fails every read. That is no damage."""
        drive, place = self.drives[file.drive], self.places[file.drive]
        if not place.path:
            return False
        now = locate(self._store, drive)
        with suppress(OSError):
            if now.path == place.path:
                os.listdir(place.path)
                if not has_failed or not self._fails_throughout(file):
                    return True
        doubt = f"{quote(drive.name)} stopped answering, so it counts as away. Check its disk."
        self.places[file.drive] = Whereabouts(None, doubt=now.doubt or doubt)
        return False

    def _fails_throughout(self, file: DriveFile) -> bool:
        """Whether the disk has lost each of some other files too."""
        sample = self._store.sample(self.drives[file.drive], _PROBES)
        failed = False
        for other in sorted(sample, key=lambda x: x.size):
            if other.id == file.id or not other.size:
                continue
            try:
                if self._read(self.path_of(other)).digest:
                    return False
            except Decayed:
                pass
            except (Refused, OSError):
                continue
            failed = True
        return failed


def note_undone_repairs(state: State, intents: Sequence[RepairIntent]) -> None:
    """These files are damaged again. Nothing else would tell before the next `verify`."""
    if not intents or not Catalogue.exists_in(str(state.workdir)):
        return
    with Catalogue(str(state.workdir)) as catalogue:
        store = DriveStore(catalogue)
        examiner = Examiner(store, 1)
        for intent in intents:
            for file in store.with_digest(bytes.fromhex(intent.digest)):
                if examiner.path_of(file) == intent.path:
                    _note_if_wrong(store, file, intent)


def _note_if_wrong(store: DriveStore, file: DriveFile, intent: RepairIntent) -> None:
    with suppress(Refused, OSError), Opened(intent.path) as opened:
        digest = digest_on_disk(opened)
        has_its_time = opened.status.st_mtime_ns == intent.mtime_ns
        is_back = has_its_time and not os.path.lexists(intent.stored or "")
        if digest is None:
            store.mark_damaged(file, UNREADABLE)
        elif digest != intent.digest and is_back:
            store.mark_damaged(file, OTHER_BYTES, bytes.fromhex(digest))
