"""Carry out the plans of backups, in an order in which each name is free when it is needed."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from axdup.backups.mirror_operations import (
    Mirror,
    MirrorCopy,
    MirrorOperation,
    MirrorQuarantine,
    MirrorRename,
)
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
    return executor.result.name if executor.has_done_any else None, results


class _Run:
    def __init__(self, executor: Executor, mirror: Mirror) -> None:
        self._executor, self._mirror, self._plan = executor, mirror, mirror.plan
        self._result = Mirrored(unequal=mirror.unequal)
        self._held: dict[str, Operation] = {}  # by its old path, what waits for its new name
        self._moved_in: set[str] = set()  # folders

    def run(self) -> Mirrored:
        """A file whose new name is not yet free waits in quarantine, where a kill loses nothing."""
        mirror, steps = self._mirror, self._steps
        skipped_before = len(self._executor.result.skipped)
        waiting = _blocked(lambda: steps("rename"))
        self._run((MirrorQuarantine(step, mirror) for step in steps("quarantine")), self._take)
        self._run((MirrorQuarantine(_as_quarantine(x), mirror) for x in waiting), self._hold)
        self._remove_emptied(
            chain((step.path for step in steps("quarantine")), (x.old_path for x in waiting))
        )
        free = (step for step in steps("rename") if step not in waiting)
        self._run((MirrorRename(step, mirror) for step in free), self._take)
        self._remove_emptied(step.old_path for step in steps("rename"))
        self._respell_folders(step.path for step in waiting)
        held = ((step, self._held.get(mirror.path_of(step.old_path))) for step in waiting)
        self._run((MirrorRename(step, mirror, x.to) for step, x in held if x), self._take)
        self._sync_moves()
        later = islice(steps("copy", "replace"), _READ_AHEAD, None)
        copies = (MirrorCopy(step, mirror, next(later, None)) for step in steps("copy", "replace"))
        self._run(copies, self._take)
        self._result.operations.extend(self._held.values())
        self._result.skipped = self._executor.result.skipped[skipped_before:]
        return self._result

    def _steps(self, *actions: str) -> Iterator[MirrorStep]:
        return (step for step in self._plan.steps if step.action in actions)

    def _run(self, operations: Iterable[Executable], on_done: Callable[[Executable], None]) -> None:
        self._mirror.new_folder.cache_clear()
        self._executor.run(([operation] for operation in operations), on_done=on_done)

    def _take(self, operation: Executable) -> None:
        assert isinstance(operation, MirrorOperation)
        done = operation.as_done()
        self._result.operations.append(done)
        if operation.written:
            self._result.written.add(operation.intent.path, operation.written)
        if not isinstance(operation, MirrorCopy):
            self._held.pop(done.path, None)
            self._note_move(done)

    def _hold(self, operation: Executable) -> None:
        self._held[operation.path] = done = operation.as_done()
        self._note_move(done)

    def _note_move(self, move: Operation) -> None:
        self._moved_in.update(os.path.dirname(path) for path in (move.path, move.to) if path)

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
        for folder in self._moved_in:
            with suppress(OSError):
                sync_folder(folder)


def _as_quarantine(rename: MirrorStep) -> MirrorStep:
    return MirrorStep("quarantine", rename.old_path, rename.size, rename.digest, rename.old)


def _blocked(renames: Callable[[], Iterator[MirrorStep]]) -> dict[MirrorStep, None]:
    """Those whose new path needs a name that a rename has yet to free, as some disk spells it."""
    old_folders = _folders_of(step.old_path for step in renames())
    new_folders = _folders_of(step.path for step in renames())
    filled = _folders_of(folded(step.path) for step in renames()) | {""}
    old_paths = (folded(step.old_path) for step in renames())
    files = {path for path in old_paths if path.rpartition("/")[0] in filled}  # no other is needed
    folders = set(map(folded, old_folders))
    blocked_folders = {
        folder
        for folder in new_folders - old_folders
        if folded(folder) in files or folded(folder) in folders
    }
    names = files | folders
    return dict.fromkeys(
        step
        for step in renames()
        if folded(step.path) in names or not blocked_folders.isdisjoint(_folders_of([step.path]))
    )


def _folders_of(paths: Iterable[str]) -> set[str]:
    """All that lie between the top and these."""
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def _is_empty(path: str) -> bool:
    """By this very spelling."""
    folder, name = os.path.split(path)
    return os.path.isdir(path) and name in os.listdir(folder) and not os.listdir(path)
