"""Answer whether every archive has a current, sound backup on another disk. No photo is read."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from axdup.backups.backlog import Backlog, RecentChanges, backlog_of, recent_changes
from axdup.backups.backup_advice import ANOTHER_DISK, backup_command, state_options
from axdup.backups.count_copies import Census, Count, Place
from axdup.backups.drives import read_store
from axdup.backups.refresh_drive import DriveStatus, drive_status
from axdup.catalogue.drive_mounts import locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.history import scans
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.record_file import has_memory, read_header
from axdup.catalogue.state_folder import State, as_state
from axdup.change.quarantine import quarantines_in
from axdup.display import command_line, counted, quote, size
from axdup.fs.tree import walk_tree
from axdup.model.arguments import StrPath
from axdup.model.drives import Drive, Side, is_too_many
from axdup.model.filters import MEMORY, is_litter

_VERIFY_EVERY = 180  # days


@dataclass(frozen=True)
class Problem:
    """Something that needs doing.

    `what`: in words.
    `command`: one line for a shell. You choose what stands for a /path/... in it.
    """

    what: str
    command: str


@dataclass(frozen=True)
class DriveSafety(DriveStatus):
    """A drive as `axdup status` lists it. Its other fields are those of `DriveStatus`.

    `archive`: the name of the drive of which it is a backup.
    `backlog`: only a backup has one, and only if its archive is known.
    """

    archive: str | None = None
    backlog: Backlog | None = None


@dataclass(frozen=True)
class Status:
    """Whether your photos are safe. `ok` is true if there are no problems.

    `drives`: each archive, followed by its backups.
    `problems`: what needs doing.
    `reminders`: these put no photo at risk.
    """

    drives: tuple[DriveSafety, ...]
    problems: tuple[Problem, ...]
    reminders: tuple[Problem, ...]

    @property
    def ok(self) -> bool:
        return not self.problems


def status(*, state: StrPath | None = None) -> Status:
    """Say whether your photos are safe, as `axdup status` does. It waits for no other command."""
    state = as_state(state)
    scanned = [scan.settings.roots for scan in scans(state)]
    findings = _Findings(state)
    with read_store(state, with_unnamed=True) as store:
        if store:
            store.db.execute("BEGIN")  # a backup may run meanwhile
            _Inspection(store, findings).run()
    if not findings.drives:
        source = scanned[-1][0] if scanned and len(scanned[-1]) == 1 else "/path/to/your/photos"
        what = "axdup knows of no archive and no backup yet. Make the first backup."
        findings.problem(what, backup_command(source, ANOTHER_DISK))
    tops = [drive.path for drive in findings.drives if drive.online]
    for top in dict.fromkeys([*tops, *(root for roots in scanned for root in roots)]):
        if sizes := list(_sizes_in_quarantine(top)):
            waiting = f"{counted(len(sizes), 'file')} ({size(sum(sizes))})"
            findings.remind(
                f"The quarantine of {quote(top)} has {waiting}. This shows a plan to empty it,"
                " and says whether any of them exists nowhere else.",
                ["axdup", "purge", top, "--last-copies"],
            )
    return Status(tuple(findings.drives), tuple(findings.problems), tuple(findings.reminders))


def _sizes_in_quarantine(top: str) -> Iterator[int]:
    with suppress(OSError):  # as while a purge runs
        for quarantine in quarantines_in(top):
            for entry in walk_tree(quarantine.folder):
                if not entry.is_dir(follow_symlinks=False):
                    yield entry.stat(follow_symlinks=False).st_size


class _Findings:
    def __init__(self, state: State) -> None:
        self._options = state_options(state)
        self.drives: list[DriveSafety] = []
        self.problems: list[Problem] = []
        self.reminders: list[Problem] = []

    def problem(self, what: str, words: Iterable[str]) -> None:
        self.problems.append(Problem(what, command_line([*words, *self._options])))

    def remind(self, what: str, words: Iterable[str]) -> None:
        self.reminders.append(Problem(what, command_line([*words, *self._options])))


class _Inspection:
    def __init__(self, store: DriveStore, findings: _Findings) -> None:
        self._store, self._memory, self._findings = store, MemoryStore(store), findings
        # Of those with no name, an archive that `import` keeps counts, and a mere plan does not.
        self._drives = [x for x in store.drives() if x.is_named or self._memory.keys(x).record]
        self._where = {drive.id: locate(store, drive) for drive in self._drives}
        self._pairs = self._memory.pairs()
        self._count: Count | None = None

    def run(self) -> None:
        backups = {pair.backup.identity for pair in self._pairs}
        for drive in self._drives:
            if drive.identity not in backups:
                self._inspect_archive(drive)
        for pair in self._pairs:
            backup = self._memory.drive_of(pair.backup)
            if backup and not self._memory.drive_of(pair.archive):
                self._list(backup, pair.archive.name)
                what = f"{quote(backup.name)} is a backup of {quote(pair.archive.name)}, which"
                self._findings.problem(f"{what} this computer has not seen.", _add(pair.archive))
        self._remind_of_verifying()

    def _inspect_archive(self, archive: Drive) -> None:
        store, findings, name = self._store, self._findings, quote(archive.name)
        self._list(archive)
        recent = recent_changes(store, archive, self._where[archive.id].path)
        if recent.unread:
            unread = counted(recent.unread, "file or folder", "files or folders")
            what = f"{unread} on {name} cannot be read, and so cannot be backed up. See which."
            findings.problem(what, self._update(archive))
        sides = [x.backup for x in self._pairs if x.archive.identity == archive.identity]
        is_safe, elsewhere = False, False
        behind: list[tuple[str, Iterable[str]]] = []
        for side in sides:
            if not (backup := self._memory.drive_of(side)):
                what = (
                    f"{name} has the backup {quote(side.name)}, which this computer has not seen."
                )
                behind.append((f"{what} Plug it in.", _add(side)))
                elsewhere = True
                continue
            backlog = backlog_of(store, archive, recent, backup, self._where[backup.id].path)
            self._list(backup, archive.name, backlog)
            if backlog:
                behind.append(self._to_catch_up(archive, backup, backlog))
            elsewhere |= backup.disk != archive.disk
            is_safe |= backup.disk != archive.disk and not backlog
        for what, words in behind:
            (findings.remind if is_safe else findings.problem)(what, words)
        if elsewhere:
            return
        command = backup_command(archive.name, ANOTHER_DISK)
        if sides:
            what = f"Every backup of {name} is on the same disk as it, and would be lost with it."
            findings.problem(f"{what} Choose a folder on another disk.", command)
        elif alone := self._on_one_disk(archive, recent):
            what = f"{name} has no backup, and {counted(alone, 'file')} on no other disk."
            if not self._where[archive.id].path:
                forget = command_line(["axdup", "drives", "forget", archive.name])
                what += f" Plug it in, or if it is gone for good, run `{forget}`."
            findings.problem(f"{what} Choose a folder on another disk.", command)

    def _to_catch_up(
        self, archive: Drive, backup: Drive, backlog: Backlog
    ) -> tuple[str, Iterable[str]]:
        name, command = quote(backup.name), backup_command(archive.name, backup.name)
        said = []
        if changes := backlog.changes:
            said.append(f"{quote(archive.name)} has changes that are not backed up on {name}:")
            said.append(f"{changes}.")
        if backlog.touched:
            touched = counted(backlog.touched, "file was", "files were")
            said.append(f"{touched} touched or put back, with the same size and date.")
            said.append(f"Only a backup can tell whether {name} has the same bytes.")
        if backlog.lost:
            said.append(f"{name} has lost {counted(backlog.lost, 'file')}.")
        if backlog.altered:
            altered = counted(backlog.altered, "file was", "files were")
            said.append(f"{altered} changed on {name} alone. The plan lists what to move away.")
        told = drive_status(self._store, archive, self._where[archive.id])
        going, amiss = backlog.edited + backlog.deleted, told.damaged + told.unexplained
        if is_too_many(going, backup.files, amiss):
            said.append("Much of the archive has changed, so read the plan before you apply it.")
            command = backup_command(archive.name, backup.name, apply=False)
        if away := [quote(x.name) for x in (archive, backup) if not self._where[x.id].path]:
            said.append(f"Plug in {' and '.join(away)}.")
        return " ".join(said), command

    def _on_one_disk(self, drive: Drive, recent: RecentChanges) -> int:
        """A drive needs no backup of its own if other disks have all its files."""
        store = self._store
        if not self._count:
            census = Census(store, [run for x in self._drives for run in store.runs(x)])
            places = {x.id: Place(x.id, x.seen_at, False, x) for x in self._drives}
            self._count = Count(census, places, {x.id: [b""] for x in self._drives}, 2)
        census = self._count.census
        is_its_own = census.contents_of(census.drive == drive.id)
        known = np.count_nonzero(is_its_own & census.contents_of(self._count.files))
        before = set(recent.went.values())
        new = (path for path, stamp in recent.came.items() if stamp not in before)
        return int(known) + sum(not is_litter(path) for path in new)

    def _list(
        self, drive: Drive, archive: str | None = None, backlog: Backlog | None = None
    ) -> None:
        """With what is wrong on the drive itself."""
        findings, name, where = self._findings, quote(drive.name), self._where[drive.id]
        told = drive_status(self._store, drive, where)
        findings.drives.append(DriveSafety(**vars(told), archive=archive, backlog=backlog))
        plug_in = "" if where.path else " Plug it in."
        # `verify` knows only the drives that have a name.
        verify = ["axdup", "verify", drive.name] if drive.is_named else self._update(drive)
        if told.damaged:
            what = f"{name} has {counted(told.damaged, 'damaged file')}.{plug_in}"
            findings.problem(what, [*verify, "--repair", "--apply"] if drive.is_named else verify)
        if told.unexplained:
            what = f"{name} has {counted(told.unexplained, 'file')} with an unexplained change."
            findings.problem(f"{what} Only you can tell whether that is an edit.{plug_in}", verify)
        if drive.updated is None:
            findings.problem(f"{name} has not been read to the end.{plug_in}", self._update(drive))
        if where.path and (archive or has_memory(where.path)) and not read_header(where.path):
            pair = next(iter(self._memory.pairs_of(drive)), None)
            sides = (pair.archive.name, pair.backup.name) if pair else (drive.name, ANOTHER_DISK)
            what = f"The record in {quote(os.path.join(where.path, MEMORY))} is damaged or gone."
            findings.problem(what, backup_command(*sides))

    def _update(self, drive: Drive) -> list[str]:
        if drive.is_named:
            return ["axdup", "drives", "update", drive.name]
        return _add(replace(drive.side, name=os.path.basename(drive.seen_at)))

    def _remind_of_verifying(self) -> None:
        limit = time.time() - _VERIFY_EVERY * 86_400
        named = (x for x in self._drives if x.is_named and x.files)
        # A new drive's files were read, or written and read back, when it was added.
        due = [x for x in named if (x.verified or x.added) < limit]
        if due:
            names = ", ".join(quote(drive.name) for drive in due)
            self._findings.remind(
                f"Damage shows only when files are read. Not verified in half a year: {names}.",
                ["axdup", "verify", "--older-than", f"{_VERIFY_EVERY}d"],
            )


def _add(side: Side) -> list[str]:
    return ["axdup", "drives", "add", side.name, side.path]
