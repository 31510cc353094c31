"""Say where the copies of files are, and what has too few. Nothing here writes to a drive."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from axdup.backups.backup_advice import state_options
from axdup.backups.copy_advice import CopyAdvice
from axdup.backups.count_copies import Census, Count, FolderCopies, Place, deleted_files
from axdup.backups.drives import read_store
from axdup.catalogue.drive_mounts import has_its_stamp, locate
from axdup.catalogue.drive_store import DriveStore, Run
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.state_folder import State, as_state
from axdup.display import counted, quote
from axdup.fs.errors import Refused, reason
from axdup.fs.mounts import mount_of
from axdup.fs.opened import Opened
from axdup.fs.spelling import true_path
from axdup.model import json_text
from axdup.model.arguments import StrPath, as_paths
from axdup.model.drives import Drive, DriveFile, Lapse, time_text, update_command
from axdup.model.errors import AxdupError
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.paths import is_within
from axdup.model.report import Skipped
from axdup.model.settings import Settings
from axdup.scanning.scan_settings import resolve_roots

_NO_DRIVES = "There are no drives to count copies on. Add each with: axdup drives add NAME PATH"
_LAPSES = {
    Lapse.UNREAD: "it could not be read",
    Lapse.GONE: "it is gone",
    Lapse.CHANGED: "it has changed since the last update",
}


@dataclass(frozen=True)
class Copy:
    """One file with a content.

    `drive`, `online`: the drive's name, or None for a file on no drive, and whether it is plugged
        in.
    `path`: where it is now, or else where its drive was last seen.
    `as_of`: when its drive was last updated.
    `problem`: why it does not count, or None.
    """

    drive: str | None
    path: str
    online: bool
    as_of: str | None
    problem: str | None = None

    def _json(self) -> json_text.Fields:
        return {
            "path": self.path,
            "drive": self.drive,
            "online": self.online,
            "as_of": self.as_of,
            "problem": self.problem,
        }


@dataclass(frozen=True)
class Content:
    """The `files` that have one `digest` and `size`.

    `copies`: the number of volumes on which a drive has it, undamaged.
    """

    digest: str
    size: int
    copies: int
    files: tuple[Copy, ...]

    def _json(self) -> json_text.Fields:
        files = json_text.Flat(map(Copy._json, self.files))
        return {"digest": self.digest, "size": self.size, "copies": self.copies, "files": files}


@dataclass(frozen=True)
class DriveShare:
    """A drive's `name`, whether it is `online`, and when it was `updated`.

    `files`: how many of the files in `Copies.folders` it has.
    """

    name: str
    online: bool
    updated: str | None
    files: int


@dataclass(frozen=True)
class Copies:
    """Where the copies are. `too_few` says whether anything has too few.

    `fewer_than`: if it was given, only what has fewer copies is listed.
    `contents`: all in memory, where the command streams them.
    `folders`, `drives`: where they lie, with the largest folder first.
    `commands`: the words of each command that would make the copies, in order.
    `advice`: on what the commands need, and what they cannot mend.
    `warnings`, `skipped`: what was not checked.
    """

    fewer_than: int | None
    contents: tuple[Content, ...]
    folders: tuple[FolderCopies, ...]
    drives: tuple[DriveShare, ...]
    commands: tuple[tuple[str, ...], ...]
    advice: tuple[str, ...]
    warnings: tuple[str, ...]
    skipped: tuple[Skipped, ...]

    @property
    def too_few(self) -> bool:
        return self.fewer_than is not None and bool(self.contents or self.folders)


def copies(
    paths: StrPath | Iterable[StrPath] = (),
    *,
    fewer_than: int | None = None,
    state: StrPath | None = None,
) -> Copies:
    """Count the copies of files or folders, or of all that is on drives, as `axdup copies` does."""
    with find_copies(as_state(state), as_paths(paths), fewer_than) as (answer, contents):
        return replace(answer, contents=tuple(contents))


@contextmanager
def find_copies(
    state: State, paths: Sequence[str], fewer_than: int | None
) -> Iterator[tuple[Copies, Iterator[Content]]]:
    """The answer's `contents` are those of the files that were named. The iterator has them all.

    It takes the state's lock only to read a folder that is on no drive.
    """
    if fewer_than is not None and fewer_than < 1:
        raise AxdupError(f"--fewer-than must be 1 or more, not {fewer_than}.")
    with read_store(state) as store, ExitStack() as stack:
        if not store or not store.drives():
            raise AxdupError(_NO_DRIVES)
        question = _Question(store)
        for path in paths:
            question.ask_about(path)
        if not paths:
            question.ask_about_all()
        if question.outside:
            stack.enter_context(state.locked())
            question.read_outside(state)
        store.db.execute("BEGIN")  # an update may run meanwhile
        yield question.answer(state, fewer_than)


class _Question:
    def __init__(self, store: DriveStore) -> None:
        self._store = store
        self._drives = {drive.id: drive for drive in store.drives()}
        self._where = {drive.id: locate(store, drive) for drive in self._drives.values()}
        self._places: dict[int, Place] = {}
        for drive in self._drives.values():
            path = self._where[drive.id].path
            self._places[drive.id] = Place(drive.id, path or drive.seen_at, bool(path), drive)
        self._named: dict[bytes, int] = {}  # the digests and sizes of the files that were named
        self._prefixes: dict[int, list[bytes]] = defaultdict(list)  # of folders, by place
        self.outside: list[str] = []  # the folders that are on no drive
        self._outside_runs: list[Run] = []
        self._outside_files: dict[bytes, set[str]] = defaultdict(set)  # by digest
        self._skipped: list[Skipped] = []

    def ask_about_all(self) -> None:
        self._prefixes.update({number: [b""] for number in self._drives})

    def ask_about(self, typed: str) -> None:
        if not typed or "\0" in typed:
            raise AxdupError(f"{quote(typed) or repr('')} is not a path.")
        path = true_path(typed)
        try:
            status = os.stat(path)
        except OSError as error:
            if not self._recall(path, self._holding(path)):
                raise AxdupError(
                    f"Cannot read {quote(path)}: {reason(error)}. No drive remembers it either."
                ) from None
            return
        if stat.S_ISDIR(status.st_mode):
            self._ask_about_folder(path)
        else:
            self._ask_about_file(path, status)

    def _holding(self, path: str) -> list[Drive]:
        return [x for x in self._drives.values() if is_within(path, self._places[x.id].path)]

    def _inner(self, path: str, drive: Drive) -> str:
        return path.removeprefix(self._places[drive.id].path).lstrip("/")

    def _recall(self, path: str, drives: Sequence[Drive]) -> bool:
        """Whether one of the drives remembers a file or a folder there."""
        is_known = False
        for drive in drives:
            inner = self._inner(path, drive)
            prefix = os.fsencode(os.path.join(inner, ""))
            if self._store.has_folder(drive, prefix):
                self._prefixes[drive.id].append(prefix)
                is_known = True
            elif file := self._store.file_at(drive, inner):
                self._named[file.digest] = file.size
                is_known = True
        return is_known

    def _ask_about_folder(self, path: str) -> None:
        here = [x for x in self._holding(path) if self._places[x.id].online]
        device = mount_of(path).device
        own = [x for x in here if mount_of(self._places[x.id].path).device == device]
        is_known = self._recall(path, own)
        if not is_known and not os.listdir(resolve_roots([path])[0]):  # a bare mount point
            is_known = self._recall(path, [x for x in self._holding(path) if x not in here])
        if not is_known:
            self.outside.append(path)
        for drive in self._drives.values():
            place = self._places[drive.id]
            if is_within(place.path, path) and place.path != path:
                self._prefixes[drive.id].append(b"")

    def _ask_about_file(self, path: str, status: os.stat_result) -> None:
        for drive in self._holding(path):
            where = self._where[drive.id]
            file = self._store.file_at(drive, self._inner(path, drive)) if where.path else None
            if file and has_its_stamp(file, status, where):
                self._named[file.digest] = file.size
                return
        try:
            with Opened(path, quote(path)) as opened:
                digest = bytes.fromhex(opened.digest())
        except Refused as error:
            raise AxdupError(f"{error}.") from None
        except OSError as error:
            raise AxdupError(f"Cannot read {quote(path)}: {reason(error)}.") from None
        self._named[digest] = status.st_size
        self._outside_files[digest].add(path)

    def read_outside(self, state: State) -> None:
        """The caller holds the state's lock."""
        from axdup.scanning.survey import survey_here  # slow to import, and rarely needed

        for number, top in enumerate(self.outside, start=1):
            survey = survey_here(Settings(resolve_roots([top]), ANY_EXTENSION), str(state.workdir))
            self._skipped += survey.inventory.skipped
            files = survey.hashed.only(survey.hashed.have("digest"))
            holds_drives = any(is_within(self._places[x].path, top) for x in self._drives)
            if not len(files) and not survey.inventory.skipped and not holds_drives:
                raise AxdupError(f"{quote(top)} has no files. Is it mounted?")
            self._places[-number] = Place(-number, top, online=True)
            self._prefixes[-number].append(b"")
            for row, path in zip(files.rows, files.paths(np.arange(len(files))), strict=True):
                folder, slash, _ = path.removeprefix(top).lstrip("/").rpartition("/")
                file = int(row["id"])
                self._outside_runs.append(
                    Run(-number, file, file, os.fsencode(folder + slash), None)
                )
                self._outside_files[row["digest"].tobytes()].add(path)

    def answer(self, state: State, fewer_than: int | None) -> tuple[Copies, Iterator[Content]]:
        named = [self._content(*file, look=True) for file in self._named.items()]
        answer = Copies(
            fewer_than=fewer_than,
            contents=tuple(x for x in named if fewer_than is None or x.copies < fewer_than),
            folders=(),
            drives=tuple(self._share(drive, 0) for drive in self._drives.values()),
            commands=(),
            advice=(),
            warnings=tuple(self._warnings()),
            skipped=tuple(self._skipped),
        )
        if not self._prefixes:
            return answer, iter(answer.contents)
        runs = [*chain.from_iterable(map(self._store.runs, self._drives.values()))]
        census = Census(self._store, runs + self._outside_runs)
        memory = MemoryStore(self._store)
        deleted = None if fewer_than is None else deleted_files(census, memory)
        count = Count(census, self._places, self._prefixes, fewer_than, deleted)
        listed = census.contents_of(count.files)
        shares = (self._share(x, int((listed & count.on_drives([x])).sum())) for x in count.drives)
        answer = replace(answer, folders=tuple(count.folders()), drives=tuple(shares))
        if fewer_than is not None and answer.folders:
            advised = CopyAdvice(count, fewer_than, memory)
            commands = tuple(command + state_options(state) for command in advised.commands)
            answer = replace(answer, commands=commands, advice=tuple(advised.advice))
        return answer, chain(answer.contents, self._contents(count, answer.contents))

    def _contents(self, count: Count, named: Sequence[Content]) -> Iterator[Content]:
        given = {bytes.fromhex(content.digest) for content in named}
        census, files, places = count.census, count.files, self._places
        tops = {number: os.path.join(place.path, "") for number, place in places.items()}
        as_of = {number: time_text(drive.updated) for number, drive in self._drives.items()}

        def listed(run: Run, name: bytes) -> Copy:
            place, path = places[run.drive], tops[run.drive] + os.fsdecode(run.prefix + name)
            return Copy(place.name, path, place.online, as_of[run.drive])

        digests = map(np.void.tobytes, census.digest[files])
        sizes, disks = map(int, census.size[files]), map(int, count.copies[census.content[files]])
        for digest, size, copies, found in zip(
            digests, sizes, disks, census.copies_of(files), strict=True
        ):
            if digest in given:
                continue
            sound = [listed(run, name) for run, name, ok in found if ok and run.drive in as_of]
            if len(sound) == len(found):
                yield Content(digest.hex(), size, copies, tuple(sound))
            else:  # the census does not say what the problem is
                yield self._content(digest, size, look=False)

    def _content(self, digest: bytes, size: int, *, look: bool) -> Content:
        files, disks = [], set()
        for file in self._store.with_digest(digest):
            if file.drive not in self._drives:  # it was added while we waited for the lock
                continue
            drive, place = self._drives[file.drive], self._places[file.drive]
            path = os.path.join(place.path, file.path)
            problem = self._problem(file, path if look and place.online else None)
            files.append(Copy(drive.name, path, place.online, time_text(drive.updated), problem))
            if not problem:
                disks.add(drive.disk)
        outside = self._outside_files.get(digest, set()) - {x.path for x in files if x.online}
        files += [Copy(None, path, True, None, "no drive lists it") for path in sorted(outside)]
        return Content(digest.hex(), size, len(disks), tuple(files))

    def _problem(self, file: DriveFile, look_at: str | None) -> str | None:
        if file.damage and file.lapse != Lapse.CHANGED:
            return "it has an unexplained change" if file.is_unexplained else "it is damaged"
        if file.lapse:
            return _LAPSES[file.lapse]
        try:
            if look_at and not has_its_stamp(file, os.lstat(look_at), self._where[file.drive]):
                return _LAPSES[Lapse.CHANGED]
        except OSError as error:
            return _LAPSES[Lapse.GONE] if isinstance(error, FileNotFoundError) else reason(error)
        return None

    def _share(self, drive: Drive, files: int) -> DriveShare:
        return DriveShare(
            drive.name, self._places[drive.id].online, time_text(drive.updated), files
        )

    def _warnings(self) -> Iterator[str]:
        for drive in self._drives.values():
            if drive.id not in self._prefixes:
                continue
            update = update_command(drive.name)
            if drive.updated is None:
                yield f"{quote(drive.name)} has not been read to the end. Run: {update}"
            elif drive.unread:
                unread = counted(drive.unread, "file or folder", "files or folders")
                yield f"{unread} on {quote(drive.name)} could not be read. Run: {update}"
