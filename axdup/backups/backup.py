"""Make each backup a plain mirror of its archive."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from axdup.backups.backup_difference import ListingExtras, find_difference
from axdup.backups.backup_pairs import choose_pairs
from axdup.backups.backup_planner import plan_backup
from axdup.backups.drives import open_store
from axdup.backups.learn_memory import once_mended
from axdup.backups.memory import drive_at, name_drive, write_memory
from axdup.backups.mirror_plan import Mirrored, MirrorPlan
from axdup.backups.refresh_drive import DriveUpdate, refresh_drive
from axdup.backups.unfinished_copies import unfinished_copies
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.record_file import read_header
from axdup.catalogue.state_folder import State, as_state
from axdup.change import file_writes, recovery
from axdup.display import counted, quote
from axdup.fs.errors import reason
from axdup.fs.spelling import ignores_case
from axdup.fs.volumes import disk_of
from axdup.model import json_text
from axdup.model.arguments import StrPath, as_paths
from axdup.model.cleaning import Cleaned, Operation
from axdup.model.drives import FEW_FILES, MOST_SHARE, Drive, is_too_many
from axdup.model.errors import AxdupError
from axdup.model.packed import Packed
from axdup.model.report import Skipped
from axdup.model.settings import DEFAULT_READERS

FOREIGN = "Only on the backup"


@dataclass(frozen=True)
class BackupPair:
    """The `operations` that make one `backup` follow its `archive`.

    `foreign`: put or changed on the backup alone, and left there.
    `skipped`: not backed up, each with the reason.
    `same_disk`: whether it lies on the archive's own disk.
    `refusal`: why none of its operations is done without `allow_many`, or else empty.
    """

    archive: str
    backup: str
    operations: Sequence[Operation]
    foreign: tuple[str, ...]
    skipped: tuple[Skipped, ...]
    same_disk: bool
    refusal: str

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "archive", "backup", "foreign", "same_disk", "refusal")


@dataclass(frozen=True, kw_only=True)
class BackedUp(Cleaned):
    """What a backup did, or would do. Its other fields are those of `Cleaned`.

    `operations`: "copy", "rename", "replace" or "quarantine". The file at `path` goes `to` there,
        and `keeper` is the archive's. The sequence is compressed, so read it in order.
    `applied`: whether they were to be carried out.
    `backups`: the same for each backup by itself.
    `skipped`: the files that were not backed up.
    `left_out`: the symlinks and empty folders, which no backup gets.
    `damaged`, `unexplained`: such files of the archives and the backups.
    `away`: the drives that are not plugged in.
    `warnings`: sentences to read.
    """

    applied: bool
    backups: tuple[BackupPair, ...]
    damaged: tuple[Skipped, ...]
    unexplained: tuple[Skipped, ...]
    left_out: tuple[Skipped, ...]
    away: tuple[str, ...]
    warnings: tuple[str, ...]


def backup(
    archive: StrPath | None = None,
    backups: StrPath | Iterable[StrPath] = (),
    *,
    allow_many: bool = False,
    apply: bool = False,
    readers: int = DEFAULT_READERS,
    state: StrPath | None = None,
) -> BackedUp:
    """Make each backup a mirror of the archive, as `axdup backup` does.

    Each is a path or a drive's name. With none, serve every known pair that is plugged in.
    Without `apply`, only say what would be done. With it, AxdupError says that every backup
    was refused.
    """
    state, backups = as_state(state), as_paths(backups)
    if archive is None and backups:
        raise AxdupError("No archive to back up was given.")
    with open_store(state, with_unnamed=True) as store:
        chosen = choose_pairs(store, None if archive is None else os.fsdecode(archive), backups)
        if apply:
            with state.explaining():
                recovery.recover(state.journals)
        run = _BackupRun(state, store, readers, allow_many, apply)
        for top, folders in chosen.backups.items():
            run.plan(top, folders)
        name = run.carry_out() if apply else None
        return run.result(name, chosen.away)


@dataclass
class _PlannedPair:
    plan: MirrorPlan
    told: BackupPair
    unfinished: Collection[str] = ()  # within the backup, the copies that a kill has left
    device: int = 0  # of the backup, once its folder is there


@dataclass
class _BackupRun:
    state: State
    store: DriveStore
    readers: int
    allow_many: bool
    apply: bool
    pairs: list[_PlannedPair] = field(default_factory=list)
    updates: dict[str, DriveUpdate] = field(default_factory=dict)  # the latest, by folder
    left_out: list[Skipped] = field(default_factory=list)
    drives: dict[str, Drive] = field(default_factory=dict)  # by folder
    warnings: list[str] = field(default_factory=list)

    def plan(self, archive: str, backups: Sequence[str]) -> None:
        if not self.allow_many and not os.listdir(archive):  # before that counts as deletions
            for top in backups:
                self._refuse(archive, top, _no_files(archive))
            return
        in_archive = ListingExtras(archive, keeps_names=any(map(ignores_case, backups)))
        self._refresh(in_archive, next(filter(os.path.isdir, backups), None))
        in_backups = list(map(ListingExtras, backups))
        for in_backup in in_backups:
            if os.path.isdir(in_backup.top):
                self._refresh(in_backup, archive)
        if self.updates[archive].unexplained:  # a copy that was just found may explain it
            self._refresh(in_archive, None)
        self.left_out += in_archive.left_out
        for in_backup in in_backups:
            self._plan_one(in_archive, in_backup)

    def _plan_one(self, in_archive: ListingExtras, in_backup: ListingExtras) -> None:
        top = in_backup.top
        archive, drive = self.drives[in_archive.top], self.drives.get(top)
        found = plan_backup(find_difference(self.store, archive, drive, in_archive, in_backup))
        plan = MirrorPlan(in_archive.top, top, found.steps)
        skipped = {os.path.join(plan.archive, x): why for x, why in sorted(found.blocked.items())}
        for side in filter(None, map(self.updates.get, (plan.archive, top))):
            skipped.update((item.path, item.reason) for item in side.skipped)
        refusal = ""
        if not self.allow_many:
            refusal = self._why_too_many(archive, drive, plan, len(found.foreign))
        unfinished = unfinished_copies(plan, in_backup.working_files)
        foreign = [*found.foreign, *(x for x in in_backup.working_files if x not in unfinished)]
        told = BackupPair(
            archive=plan.archive,
            backup=top,
            operations=() if self.apply else Packed(map(plan.summary, plan.steps)),
            foreign=tuple(os.path.join(top, path) for path in sorted(foreign)),
            skipped=tuple(Skipped(*item) for item in skipped.items()),
            same_disk=disk_of(top) == disk_of(plan.archive)
            or bool(drive and drive.disk == self.store.reread(archive).disk),
            refusal=refusal,
        )
        self.pairs.append(_PlannedPair(plan, told, unfinished))

    def _refuse(self, archive: str, top: str, why: str) -> None:
        told = BackupPair(archive, top, (), (), (), same_disk=False, refusal=why)
        self.pairs.append(_PlannedPair(MirrorPlan(archive, top), told))

    def _why_too_many(
        self, archive: Drive, drive: Drive | None, plan: MirrorPlan, foreign: int
    ) -> str:
        if not archive.files:
            return _no_files(plan.archive)
        if not drive:
            return ""
        going = sum(step.action in ("replace", "quarantine") for step in plan.steps)
        update = self.updates[plan.archive]
        amiss = len(update.damaged) + len(update.unexplained)
        if is_too_many(going, drive.files, amiss):
            besides = f", and the archive has {counted(amiss, 'damaged or unexplained file')}"
            return (
                f"That would remove or replace {going:,} of the {drive.files:,} files in"
                f" {quote(plan.backup)}{besides if amiss else ''}. Look at the archive first. If"
                " you made those changes, add --allow-many."
            )
        memory = MemoryStore(self.store)
        owner = memory.archive_of(drive)
        if owner and (known := memory.drive_of(owner)) and known.id == archive.id:
            return ""
        if owner and foreign > drive.files * MOST_SHARE:
            return (
                f"{quote(plan.backup)} is the backup of {quote(owner.name)}. To make it that of"
                f" {quote(plan.archive)}, add --allow-many."
            )
        if foreign > max(FEW_FILES, archive.files):
            return (
                f"{quote(plan.backup)} has {counted(foreign, 'file')} that {quote(plan.archive)}"
                " lacks. The archive comes first. If that is the right order, add --allow-many."
            )
        return ""

    def _refresh(self, extras: ListingExtras, other_side: str | None) -> None:
        drive = self.drives.get(extras.top) or drive_at(self.store, extras.top)
        self.updates[extras.top] = update = refresh_drive(
            self.state,
            self.store,
            drive,
            readers=self.readers,
            allow_empty=True,
            other_side=other_side,
            on_walk=extras.take,
        )
        self.warnings += update.warnings
        self.drives[extras.top] = self.store.reread(drive)

    def carry_out(self) -> str | None:
        """Returns the name of its journal."""
        pairs = [pair for pair in self.pairs if not pair.told.refusal and self._prepare(pair)]
        if not pairs:
            causes = dict.fromkeys(_why_not_served(pair.told) for pair in self.pairs)
            raise AxdupError(f"Nothing was backed up. {' '.join(causes)}")
        self._remember(pair.plan.archive for pair in pairs)
        # One that is about to change is written afterwards. Until then it need only tell its role.
        self._remember(x.plan.backup for x in pairs if not (x.plan.steps and self._tells_role(x)))
        if not (pairs := [pair for pair in pairs if pair.plan.steps]):
            return None
        from axdup.backups.run_mirror import run_mirrors  # slow to load, and often not needed

        name, results = run_mirrors(self.state, [pair.plan for pair in pairs])
        for pair in pairs:
            pair.plan.steps = ()  # the listings need their memory
        for pair, done in zip(pairs, results, strict=True):
            skipped = (*pair.told.skipped, *done.skipped)
            pair.told = replace(pair.told, operations=done.operations, skipped=skipped)
            try:
                self._enter(pair, done)
            except (AxdupError, OSError) as error:  # as when its cable was pulled
                _add_failure(pair, error)
        return name

    def result(self, name: str | None, away: Sequence[str]) -> BackedUp:
        pairs = tuple(pair.told for pair in self.pairs)
        operations = Packed(x for pair in pairs if not pair.refusal for x in pair.operations)
        skipped = tuple(dict.fromkeys(item for pair in pairs for item in pair.skipped))
        foreign = (Skipped(path, FOREIGN) for pair in pairs for path in pair.foreign)
        return BackedUp(
            name=name,
            operations=operations,
            left=(*skipped, *foreign, *self.left_out),
            skipped=skipped,
            reclaimable_bytes=sum(x.size for x in operations if x.action == "quarantine"),
            applied=self.apply,
            backups=pairs,
            damaged=tuple(x for drive in self.updates.values() for x in drive.damaged),
            unexplained=tuple(x for drive in self.updates.values() for x in drive.unexplained),
            left_out=tuple(self.left_out),
            away=tuple(away),
            warnings=tuple(dict.fromkeys(self.warnings)),
            _state=str(self.state.path),
        )

    def _prepare(self, pair: _PlannedPair) -> bool:
        """Makes the folder and remembers the pair. Returns whether the backup can be written."""
        store, plan = self.store, pair.plan
        try:
            os.makedirs(plan.backup, exist_ok=True)
            pair.device = os.stat(plan.backup).st_dev
            for path in pair.unfinished:  # first, since they may have filled the disk
                file_writes.discard(os.path.join(plan.backup, path))
            if plan.backup not in self.updates:
                self._refresh(ListingExtras(plan.backup), plan.archive)
            for top in plan.archive, plan.backup:
                self.drives[top] = name_drive(store, self.drives[top])
            MemoryStore(store).add_pair(self.drives[plan.archive], self.drives[plan.backup])
        except (AxdupError, OSError) as error:
            _add_failure(pair, error)
            return False
        return True

    def _tells_role(self, pair: _PlannedPair) -> bool:
        header, archive = read_header(pair.plan.backup), self.drives[pair.plan.archive]
        return bool(header and header.archive and header.archive.identity == archive.identity)

    def _remember(self, tops: Iterable[str]) -> None:
        """An archive that cannot be written is still backed up, and a full backup still tidied."""
        for top in dict.fromkeys(tops):
            try:
                write_memory(self.store, self.drives[top])
            except AxdupError as error:
                self.warnings.append(str(error))
            else:
                self.warnings = list(once_mended(self.warnings, top))

    def _enter(self, pair: _PlannedPair, done: Mirrored) -> None:
        """What was just written and read back is not read again."""
        store, plan = self.store, pair.plan
        if done.unequal:
            self._examine(plan.archive, done.unequal)
        if os.stat(plan.backup).st_dev != pair.device:
            raise AxdupError("It is no longer there. Plug it in, and back up again")
        self.updates[plan.backup] = refresh_drive(
            self.state,
            store,
            self.drives[plan.backup],
            readers=self.readers,
            allow_empty=True,
            written=done.written,
        )
        self.drives[plan.backup] = store.reread(self.drives[plan.backup])
        self._remember([plan.backup])

    def _examine(self, archive: str, paths: Sequence[str]) -> None:
        """These had other bytes under their old stamps, which no listing shows."""
        from axdup.backups.examine_files import Examiner  # which loads the decoders

        drive = self.drives[archive]
        files = (self.store.file_at(drive, os.path.relpath(path, archive)) for path in paths)
        Examiner(self.store, self.readers).examine(list(filter(None, files)), again=True)
        self._refresh(ListingExtras(archive), None)


def _add_failure(pair: _PlannedPair, error: AxdupError | OSError) -> None:
    why = reason(error) if isinstance(error, OSError) else str(error)
    pair.told = replace(pair.told, skipped=(*pair.told.skipped, Skipped(pair.plan.backup, why)))


def _why_not_served(told: BackupPair) -> str:
    return told.refusal or f"{quote(told.backup)}: {told.skipped[-1].reason.rstrip('.')}."


def _no_files(archive: str) -> str:
    return (
        f"{quote(archive)} has no files. Is it mounted? If its backups are to be emptied too,"
        " add --allow-many."
    )
