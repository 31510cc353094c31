"""Read the plugged-in drives again, tell what has decayed, and mend it."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from axdup.backups.drives import open_store
from axdup.backups.examine_files import Examiner
from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.drive_store import Run
from axdup.catalogue.state_folder import State, as_state
from axdup.change import recovery
from axdup.change.executor import execute
from axdup.change.journal import REPAIR
from axdup.display import counted, quote
from axdup.fs.tree import walk_tree
from axdup.model import json_text
from axdup.model.arguments import StrPath, as_duration, as_strings
from axdup.model.cleaning import Operation
from axdup.model.decay import UNOPENABLE
from axdup.model.drives import Drive, DriveFile, Lapse, time_text, update_command
from axdup.model.errors import AxdupError
from axdup.model.filters import is_system_folder
from axdup.model.plan import Damage, DetailedPlan, PlannedOperation
from axdup.model.report import Skipped

DEFAULT_READERS = 8
_MOST_READERS = 256


@dataclass(frozen=True)
class GoodCopy:
    """A file that had the right bytes when it was last read.

    `drive`, `online`: its drive's name, and whether that is plugged in.
    `path`: where it is now, or else where its drive was last seen.
    `as_of`: when it was last verified, or else when its drive was updated.
    """

    drive: str
    path: str
    online: bool
    as_of: str | None

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "drive", "online", "as_of")


@dataclass(frozen=True)
class Damaged:
    """The `path` of a file that is damaged or whose change is unexplained, and the `reason`.

    `drive`, `online`: its drive's name, and whether that is plugged in.
    `good`: the copies that can repair it.
    """

    drive: str
    path: str
    online: bool
    reason: str
    good: tuple[GoodCopy, ...]

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "drive", "online", "reason", "good")


@dataclass(frozen=True)
class VerifyStats:
    """What verifying cost, in `bytes_read` and `seconds`.

    `files`: those that were read and are right.
    `remaining`: those that were due, and for which there was no time.
    """

    files: int
    bytes_read: int
    remaining: int
    seconds: float


@dataclass(frozen=True)
class Verification:
    """What reading the drives again found.

    `damaged`, `unexplained`: the files that still are, after any repair.
    `changed`, `gone`: the paths that were edited, and those that are no longer there.
    `skipped`: could not be checked, for a cause that is not damage.
    `away`: the drives that were not checked.
    `operations`, `applied`: the repairs that were done or else would be, and whether any was done.
    `left`: the damaged files that were not repaired, with the reason.
    `name`: of the repair, which `undo` takes, or None.
    `stats`, `warnings`: the totals, and sentences to read.
    """

    damaged: tuple[Damaged, ...]
    changed: tuple[str, ...]
    gone: tuple[str, ...]
    skipped: tuple[Skipped, ...]
    away: tuple[str, ...]
    stats: VerifyStats
    operations: tuple[Operation, ...] = ()
    left: tuple[Skipped, ...] = ()
    applied: bool = False
    name: str | None = None
    warnings: tuple[str, ...] = ()
    unexplained: tuple[Damaged, ...] = ()


def verify(
    names: str | Iterable[str] = (),
    *,
    older_than: str | timedelta | None = None,
    duration: str | timedelta | None = None,
    repair: bool = False,
    apply: bool = False,
    readers: int = DEFAULT_READERS,
    state: StrPath | None = None,
) -> Verification:
    """Read drives again, as `axdup verify` does. `duration` is its `--for`."""
    age = None if older_than is None else as_duration(older_than)
    limit = None if duration is None else as_duration(duration).total_seconds()
    state, names = as_state(state), as_strings(names)
    if apply and not repair:
        raise AxdupError("--apply goes with --repair.")
    if not 1 <= readers <= _MOST_READERS:
        raise AxdupError(f"--readers must be between 1 and {_MOST_READERS}.")
    with open_store(state) as store:
        started = time.monotonic()
        chosen = [store.named(name) for name in dict.fromkeys(names)] or store.drives()
        if not chosen:
            raise AxdupError("There are no drives. Add one with: axdup drives add NAME PATH")
        if apply:
            with state.explaining():
                recovery.recover(state.journals)
        examiner, ids = Examiner(store, readers), {drive.id for drive in chosen}
        known = [file for file in store.damaged() if file.drive in ids]
        examiner.examine(file for file in known if repair or examiner.may_be_mended(file))
        runs = [run for drive in chosen if examiner.has(drive.id) for run in store.runs(drive)]
        deadline = None if limit is None else started + limit
        remaining = examiner.examine_runs(_due(runs, age), ids, deadline)
        stats = VerifyStats(
            examiner.right, examiner.bytes_read, remaining, time.monotonic() - started
        )
        result = Verification((), (), (), (), (), stats)
        if repair:
            result = _repair(state, examiner, ids, result, apply=apply)
        amiss = examiner.amiss(ids)
        return replace(
            result,
            damaged=tuple(_told(examiner, x) for x in amiss if not x.is_unexplained),
            unexplained=tuple(_told(examiner, x) for x in amiss if x.is_unexplained),
            changed=tuple(sorted({*examiner.edited, *examiner.being_written})),
            gone=tuple(sorted(examiner.gone)),
            skipped=(*examiner.skipped, *_unchecked(examiner, chosen)),
            away=tuple(drive.name for drive in chosen if not examiner.has(drive.id)),
            warnings=(*_warnings(examiner, chosen), *result.warnings),
        )


def _warnings(examiner: Examiner, chosen: Sequence[Drive]) -> Iterator[str]:
    for drive in chosen:
        if doubt := examiner.places[drive.id].doubt:
            yield doubt
        if drive.updated is None:
            yield f"{quote(drive.name)} was never read to its end. Add it again to finish that."
        if examiner.found[drive.id, Lapse.CHANGED] and not examiner.found[drive.id, Lapse.NONE]:
            yield (
                f"All the files that were due on {quote(drive.name)} were edited, so later damage"
                f" to them may go unseen. To take them in, run: {update_command(drive.name)}"
            )


def _unchecked(examiner: Examiner, chosen: Sequence[Drive]) -> Iterator[Skipped]:
    """What was passed over, and is not a file that the catalogue could name."""
    if not any(examiner.has(drive.id) for drive in chosen):
        for drive in chosen:
            yield Skipped(drive.seen_at, f"The drive {quote(drive.name)} is away")
    for drive in chosen:
        if drive.unread and (top := examiner.places[drive.id].path):
            unread = counted(drive.unread, "file or folder", "files or folders")
            advice = f"To try again, run: {update_command(drive.name)}"
            yield Skipped(top, f"The last update could not read {unread} in it. {advice}")


def _due(runs: list[Run], older_than: timedelta | None) -> list[Run]:
    """Longest unverified first. What was never verified has waited longest."""
    now = time.time()
    # A time in the future comes from a wrong clock, and must not put a file off until then.
    runs = [run._replace(verified=None) if (run.verified or 0) > now else run for run in runs]
    if older_than:
        limit = now - older_than.total_seconds()
        runs = [run for run in runs if run.verified is None or run.verified <= limit]
    return sorted(runs, key=lambda run: (run.verified or 0, run.drive, run.first_file))


def _told(examiner: Examiner, file: DriveFile) -> Damaged:
    good = []
    for copy in examiner.good_copies(file):
        drive = examiner.drives[copy.drive]
        as_of = time_text(copy.verified or drive.updated)
        good.append(GoodCopy(drive.name, examiner.path_of(copy), examiner.has(drive.id), as_of))
    name, online = examiner.drives[file.drive].name, examiner.has(file.drive)
    reason = file.damage or ""
    if file.lapse == Lapse.GONE:
        reason += ", and it has since been moved or deleted"
    return Damaged(name, examiner.path_of(file), online, reason, tuple(good))


def _repair(
    state: State, examiner: Examiner, ids: set[int], result: Verification, *, apply: bool
) -> Verification:
    damaged = examiner.amiss(ids)
    plan, warnings = _plan_repairs(examiner, damaged)
    result = replace(result, left=tuple(plan.staying), warnings=tuple(warnings))
    if not apply or not plan.units:
        return replace(result, operations=tuple(planned.summary for planned in plan.operations))
    try:
        with state.explaining():
            executed = execute(plan, state.journals, stage="Repairing")
    finally:
        examiner.examine(damaged, again=True)
    return replace(
        result,
        operations=tuple(executed.done),
        left=(*result.left, *executed.skipped),
        applied=bool(executed.done),
        name=executed.name if executed.done else None,
    )


def _plan_repairs(examiner: Examiner, damaged: list[DriveFile]) -> tuple[DetailedPlan, list[str]]:
    plan, warnings, places = DetailedPlan(REPAIR), [], places_now()
    names: dict[tuple[int, int], list[str]] = {}  # of each damaged file, so far
    links: dict[tuple[int, int], int] = {}
    other_names = _hard_links(examiner, damaged)
    # A drive may lie within another.
    for path, file in {examiner.path_of(file): file for file in damaged}.items():
        copies = examiner.good_copies(file)
        sources = tuple(examiner.path_of(copy) for copy in copies if examiner.has(copy.drive))
        reading, root = examiner.damaged.get(path), examiner.places[file.drive].path
        if file.is_unexplained:
            plan.staying.append(Skipped(path, "Its change is unexplained, and may be an edit"))
        elif not root or not reading:
            plan.staying.append(Skipped(path, _why_out_of_reach(examiner, file)))
        elif why := places.of(path).why_closed:
            plan.staying.append(Skipped(path, f"It is {why}. Restore it with that program"))
        elif not copies:
            plan.staying.append(Skipped(path, "No drive has a good copy"))
        elif not sources:
            away = quote(examiner.drives[copies[0].drive].name)
            plan.staying.append(Skipped(path, f"Plug in {away}, which has a good copy"))
        else:
            status = reading.status
            identity = status.st_dev, status.st_ino
            twins, links[identity] = names.setdefault(identity, []), status.st_nlink
            damage = Damage(file.digest.hex(), reading.digest, status.st_mtime_ns)
            for name in path, *other_names.get((root, status.st_ino), ()):
                if name not in twins and not places.of(name).why_closed:
                    planned = PlannedOperation(REPAIR, name, sources[0], status.st_size, root)
                    linked = damage._replace(twins=tuple(twins))
                    plan.units.append([planned._replace(sources=sources, damage=linked)])
                    twins.append(name)
    for identity, paths in names.items():
        if (others := links[identity] - len(paths)) > 0:
            warnings.append(
                f"{quote(paths[0])} has {counted(others, 'hard link')} outside the drives that"
                " were verified, or in a program's own store. A repair leaves the damaged bytes"
                " there."
            )
    return plan, warnings


def _hard_links(examiner: Examiner, damaged: list[DriveFile]) -> dict[tuple[str, int], list[str]]:
    """By drive and inode. A drive lists such a file once, but each of its names needs mending."""
    names: dict[tuple[str, int], list[str]] = {}
    for file in damaged:
        reading = examiner.damaged.get(examiner.path_of(file))
        root = examiner.places[file.drive].path
        if root and reading and reading.status.st_nlink > 1:
            names[root, reading.status.st_ino] = []
    for root in {root for root, _ in names}:
        for entry in _within_drive(root):
            if (root, entry.inode()) in names and not entry.is_dir(follow_symlinks=False):
                names[root, entry.inode()].append(entry.path)
    return {file: sorted(paths) for file, paths in names.items()}


def _within_drive(top: str) -> Iterator[os.DirEntry[str]]:
    """Other file systems, trash, snapshots and folders that cannot be read are left out."""
    device = os.stat(top).st_dev
    return walk_tree(top, lambda x: not is_system_folder(x) and os.stat(x).st_dev == device)


def _why_out_of_reach(examiner: Examiner, file: DriveFile) -> str:
    if file.lapse == Lapse.GONE:
        return (
            f"It is gone. If you moved it, run: {update_command(examiner.drives[file.drive].name)}"
        )
    if file.damage == UNOPENABLE and examiner.has(file.drive):
        return "Its file system needs mending first, as with fsck"
    return "It cannot be reached"
