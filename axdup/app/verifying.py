"""Read the plugged-in drives again, tell what has decayed, and mend it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from axdup.app import drives as drive_cases
from axdup.app.examining import Examiner
from axdup.catalogue.drives import DriveStore, Run
from axdup.change import recovery
from axdup.change.executor import execute
from axdup.change.journal import REPAIR
from axdup.engine.state import State
from axdup.fs.progress import Listener
from axdup.model.cleaning import Operation
from axdup.model.display import counted, quote
from axdup.model.drives import DriveFile
from axdup.model.errors import AxdupError
from axdup.model.plan import Damage, DetailedPlan, PlannedOperation
from axdup.model.report import Skipped
from axdup.model.verifying import Damaged, GoodCopy, Verification, VerifyStats

DEFAULT_READERS = 8
_MOST_READERS = 256


def verify(
    state: State,
    names: Sequence[str] = (),
    *,
    older_than: timedelta | None = None,
    duration: timedelta | None = None,
    repair: bool = False,
    apply: bool = False,
    readers: int = DEFAULT_READERS,
    listener: Listener | None = None,
) -> Verification:
    if apply and not repair:
        raise AxdupError("--apply goes with --repair.")
    if not 1 <= readers <= _MOST_READERS:
        raise AxdupError(f"--readers must be between 1 and {_MOST_READERS}.")
    with drive_cases._opened(state) as store:
        started = time.monotonic()
        chosen = [store.named(name) for name in dict.fromkeys(names)] or store.drives()
        if not chosen:
            raise AxdupError("There are no drives. Add one with: axdup drives add NAME PATH")
        if apply:
            with state.explaining():
                recovery.recover(state.journals)
        examiner, ids = Examiner(store, readers, listener), {drive.id for drive in chosen}
        # Known damage is always looked at, since it may have been mended by hand.
        examiner.examine(file for file in store.damaged() if file.drive in ids)
        runs = [run for drive in chosen if examiner.has(drive.id) for run in store.runs(drive)]
        deadline = None if duration is None else started + duration.total_seconds()
        remaining = examiner.examine_runs(_due(runs, older_than), deadline)
        stats = VerifyStats(
            examiner.right, examiner.bytes_read, remaining, time.monotonic() - started
        )
        result = Verification((), (), (), (), (), stats)
        if repair:
            result = _repair(state, store, examiner, ids, result, listener, apply=apply)
        doubts = (examiner.places[drive.id].doubt for drive in chosen)
        return replace(
            result,
            damaged=tuple(_told(store, examiner, x) for x in _damaged(store, examiner, ids)),
            changed=tuple(sorted(examiner.changed)),
            gone=tuple(sorted(examiner.gone)),
            skipped=tuple(examiner.skipped),
            away=tuple(drive.name for drive in chosen if not examiner.has(drive.id)),
            warnings=(*filter(None, doubts), *result.warnings),
        )


def _due(runs: list[Run], older_than: timedelta | None) -> list[Run]:
    """Longest unverified first. What was never verified has waited longest."""
    if older_than:
        limit = time.time() - older_than.total_seconds()
        runs = [run for run in runs if run.verified is None or run.verified <= limit]
    return sorted(runs, key=lambda run: (run.verified or 0, run.drive, run.first_file))


def _damaged(store: DriveStore, examiner: Examiner, ids: set[int]) -> list[DriveFile]:
    found = (file for file in store.damaged() if file.drive in ids and examiner.is_there(file))
    return sorted(found, key=examiner.path_of)


def _good_copies(store: DriveStore, examiner: Examiner, file: DriveFile) -> list[DriveFile]:
    """Those that are plugged in come first. Each of them is read, unless it just was."""
    examiner.examine(copy for copy in store.with_digest(file.digest) if copy.counts)
    copies = [x for x in store.with_digest(file.digest) if x.counts and examiner.is_there(x)]
    return sorted(copies, key=lambda copy: (not examiner.has(copy.drive), examiner.path_of(copy)))


def _told(store: DriveStore, examiner: Examiner, file: DriveFile) -> Damaged:
    good = []
    for copy in _good_copies(store, examiner, file):
        drive = examiner.drives[copy.drive]
        as_of = drive_cases._as_text(copy.verified or drive.updated)
        good.append(GoodCopy(drive.name, examiner.path_of(copy), examiner.has(drive.id), as_of))
    name, online = examiner.drives[file.drive].name, examiner.has(file.drive)
    return Damaged(name, examiner.path_of(file), online, file.damage or "", tuple(good))


def _repair(
    state: State,
    store: DriveStore,
    examiner: Examiner,
    ids: set[int],
    result: Verification,
    listener: Listener | None,
    *,
    apply: bool,
) -> Verification:
    damaged = _damaged(store, examiner, ids)
    plan, warnings = _plan(store, examiner, damaged)
    result = replace(result, left=tuple(plan.staying), warnings=tuple(warnings))
    if not apply or not plan.units:
        planned = (Operation(REPAIR, x.path, x.keeper, x.size) for x in plan.operations)
        return replace(result, operations=tuple(planned))
    try:
        with state.explaining():
            executed = execute(plan, state.journals, listener=listener)
    finally:
        examiner.examine(damaged, again=True)
    return replace(
        result,
        operations=tuple(executed.done),
        left=(*result.left, *executed.skipped),
        applied=bool(executed.done),
        name=executed.name if executed.done else None,
    )


def _plan(
    store: DriveStore, examiner: Examiner, damaged: list[DriveFile]
) -> tuple[DetailedPlan, list[str]]:
    plan, warnings = DetailedPlan(REPAIR), []
    names: dict[tuple[int, int], list[str]] = {}  # of each damaged file, so far
    links: dict[tuple[int, int], int] = {}
    # A drive may lie within another.
    for path, file in {examiner.path_of(file): file for file in damaged}.items():
        copies = _good_copies(store, examiner, file)
        sources = tuple(examiner.path_of(copy) for copy in copies if examiner.has(copy.drive))
        reading, root = examiner.damaged.get(path), examiner.places[file.drive].path
        if not root or not reading:
            plan.staying.append(Skipped(path, "It cannot be reached"))
        elif not copies:
            plan.staying.append(Skipped(path, "No drive has a good copy"))
        elif not sources:
            away = quote(examiner.drives[copies[0].drive].name)
            plan.staying.append(Skipped(path, f"Plug in {away}, which has a good copy"))
        else:
            status = reading.status
            identity = status.st_dev, status.st_ino
            twins, links[identity] = names.setdefault(identity, []), status.st_nlink
            damage = Damage(file.digest.hex(), reading.digest, status.st_mtime_ns, tuple(twins))
            twins.append(path)
            planned = PlannedOperation(REPAIR, path, sources[0], file.size, root)
            plan.units.append([planned._replace(sources=sources, damage=damage)])
    for identity, paths in names.items():
        if (others := links[identity] - len(paths)) > 0:
            warnings.append(
                f"{quote(paths[0])} has {counted(others, 'hard link')} outside the drives that"
                " were verified. A repair leaves the damaged bytes there."
            )
    return plan, warnings
