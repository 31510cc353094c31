"""Carry out the plans of backups, in an order in which each name is free when it is needed."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import zip_longest

from axdup.backups.mirror_operations import Mirror, MirrorCopy, MirrorQuarantine, MirrorRename
from axdup.backups.mirror_plan import Mirrored, MirrorPlan, MirrorStep
from axdup.catalogue.state_folder import State
from axdup.change import journal, quarantine
from axdup.change.executor import Executor, executing
from axdup.change.operation import Executable
from axdup.fs import progress
from axdup.fs.atomic import sync_folder
from axdup.fs.spelling import folded, true_path
from axdup.model.cleaning import Operation

_READ_AHEAD = 4  # files


def run_mirrors(state: State, plans: Sequence[MirrorPlan]) -> tuple[str | None, list[Mirrored]]:
    """Returns the name of their one journal, or None if nothing was done, and what each did.

    The caller holds the state's lock, and called `recovery.recover` before it planned.
    """
    if not any(plan.steps for plan in plans):
        return None, [Mirrored() for _ in plans]
    progress.stage("Backing up", sum(step.size for plan in plans for step in plan.steps), "B")
    with state.explaining(), executing(state.journals, journal.BACKUP) as executor:
        places = quarantine.QuarantinePlaces(executor.log, None)
        results = [_Run(executor, Mirror(plan, places)).run() for plan in plans]
        quarantine.tidy(executor.log.all_intents)
    return executor.result.name if executor.result.done else None, results


class _Run:
    def __init__(self, executor: Executor, mirror: Mirror) -> None:
        self._executor, self._mirror, self._plan = executor, mirror, mirror.plan
        self._done: dict[str, Operation] = {}  # by the path that it tells of

    def run(self) -> Mirrored:
        """A file whose new name is not yet free waits in quarantine, where a kill loses nothing."""
        mirror, skipped_before = self._mirror, len(self._executor.result.skipped)
        renames, leaving = self._steps("rename"), self._steps("quarantine")
        waiting = _blocked(renames)
        leaving += map(_as_quarantine, waiting)
        self._run(MirrorQuarantine(step, mirror) for step in leaving)
        self._remove_emptied(step.path for step in leaving)
        self._run(MirrorRename(step, mirror) for step in renames if step not in waiting)
        self._remove_emptied(step.old_path for step in renames)
        self._respell_folders(step.path for step in waiting)
        held = ((step, self._done.get(mirror.path_of(step.old_path))) for step in waiting)
        self._run(MirrorRename(step, mirror, place.to) for step, place in held if place)
        self._sync_moves()
        copies = self._steps("copy", "replace")
        ahead = zip_longest(copies, copies[_READ_AHEAD:])
        self._run(MirrorCopy(step, mirror, later) for step, later in ahead)
        result = self._result()
        result.skipped = self._executor.result.skipped[skipped_before:]
        return result

    def _steps(self, *actions: str) -> list[MirrorStep]:
        return [step for step in self._plan.steps if step.action in actions]

    def _run(self, operations: Iterable[Executable]) -> None:
        done = self._executor.result.done
        before = len(done)
        self._mirror.new_folder.cache_clear()
        self._executor.run([operation] for operation in operations)
        self._done.update((operation.path, operation) for operation in done[before:])

    def _remove_emptied(self, paths: Iterable[str]) -> None:
        """But for those that are empty in the archive too. Another spelling may need the name."""
        for folder in sorted(_folders_of(paths), reverse=True):
            with suppress(OSError):
                own = self._mirror.path_of(folder)
                if not os.listdir(own) and not _is_empty(os.path.join(self._plan.archive, folder)):
                    os.rmdir(own)

    def _respell_folders(self, paths: Iterable[str]) -> None:
        """A disk that ignores case would go on using a folder that a stray file has kept."""
        for folder in map(self._mirror.path_of, sorted(_folders_of(paths))):
            with suppress(OSError):
                listed = true_path(folder)
                if listed != folder and folded(listed) == folded(folder):
                    os.rename(listed, folder)

    def _sync_moves(self) -> None:
        """A move that a power cut undoes loses nothing, and the next backup does it again."""
        paths = (path for x in self._done.values() for path in (x.path, x.to) if path)
        for folder in set(map(os.path.dirname, paths)):
            with suppress(OSError):
                sync_folder(folder)

    def _result(self) -> Mirrored:
        mirror = self._mirror
        result = Mirrored(stamps=mirror.stamps, unequal=mirror.unequal)
        for step in self._plan.steps:
            if not (operation := self._done.get(self._plan.summary(step).path)):
                continue
            if operation.action != step.action:
                step = _as_quarantine(step)
            elif step.action == "copy" and not step.digest:
                step = step._replace(digest=mirror.digests[step.path])
            result.steps.append(step)
            result.operations.append(operation)
        return result


def _as_quarantine(rename: MirrorStep) -> MirrorStep:
    return MirrorStep("quarantine", rename.old_path, rename.size, rename.digest, rename.old)


def _blocked(renames: Sequence[MirrorStep]) -> dict[MirrorStep, None]:
    """Those whose new path needs a name that a rename has yet to free, as some disk spells it."""
    files = {folded(step.old_path) for step in renames}
    old_folders = _folders_of(step.old_path for step in renames)
    folders = set(map(folded, old_folders))
    blocked_folders = {
        folder
        for folder in _folders_of(step.path for step in renames) - old_folders
        if folded(folder) in files or folded(folder) in folders
    }
    names = files | folders
    return dict.fromkeys(
        step
        for step in renames
        if folded(step.path) in names or not blocked_folders.isdisjoint(_folders_of([step.path]))
    )


def _folders_of(paths: Iterable[str]) -> set[str]:
    """All that lie between the top and these."""
    folders: set[str] = set()
    for path in paths:
        while (path := os.path.dirname(path)) and path not in folders:
            folders.add(path)
    return folders


def _is_empty(path: str) -> bool:
    """By this very spelling."""
    folder, name = os.path.split(path)
    return os.path.isdir(path) and name in os.listdir(folder) and not os.listdir(path)
