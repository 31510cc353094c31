"""The one executor: check, journal, confirm, do. In batches, which share their syncs.

A unit is a list of operations that are done together or not at all, as for a family.
"""

import errno
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import Path
from typing import TypeAlias, TypeVarTuple

from msgspec.structs import replace

from axdup.change import additions, journal, quarantine, recovery, removals, repairs
from axdup.change.compare_with_keeper import Unequal
from axdup.change.operation import Batch, BecomesKeeper, Context, Copying, Executable, Planned
from axdup.change.restore import NameTaken, Restorer
from axdup.fs import progress
from axdup.fs.aliases import Aliases
from axdup.fs.atomic import sync_folder
from axdup.fs.errors import Refused, explain
from axdup.fs.system import most_open_files, sync_all_disks
from axdup.fs.volumes import Volumes
from axdup.model.cleaning import Operation
from axdup.model.journal import Intent, Verified
from axdup.model.plan import DetailedPlan
from axdup.model.report import Skipped

Kinds: TypeAlias = Mapping[str, type[Planned]]  # by action

KINDS: Kinds = {
    "quarantine": removals.Quarantine,
    "trash": removals.Trash,
    "delete": removals.Delete,
    "hardlink": removals.Hardlink,
    "symlink": removals.Symlink,
    "reflink": removals.Reflink,
    "copy": additions.Copy,
    "write": additions.WriteSidecar,
    "repair": repairs.Repair,
}

_Given = TypeVarTuple("_Given")

_BATCH_FILES = 256
_BATCH_BYTES = 256 * 2**20
_FULL = (errno.ENOSPC, errno.EDQUOT)


@dataclass
class Executed:
    name: str  # of its journal
    done: list[Operation] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)  # because something is wrong
    staying: list[Skipped] = field(default_factory=list)  # as further keepers
    unequal: set[tuple[str, str]] = field(default_factory=set)  # copies, each with its keeper
    in_doubt: bool = False  # whether a file that failed may have been changed all the same


def execute(
    plan: DetailedPlan,
    journals: Path,
    elsewhere: str | None = None,
    *,
    stage: str = "Cleaning",
    kinds: Kinds = KINDS,
) -> Executed:
    """`elsewhere` is the folder for the quarantine, if it is not to lie beside the files."""
    with executing(journals, plan.action) as executor:
        sync_all_disks()  # a keeper that is only in the page cache would not survive a power cut
        executor.run_plan(stage, plan, elsewhere, kinds)
    return executor.result


@contextmanager
def executing(journals: Path, action: str) -> Iterator["Executor"]:
    """All that is run inside has one journal, and so one undo."""
    with Aliases() as aliases:
        executor = Executor(journals, action, aliases)
        yield executor
    if executor.result.in_doubt:
        return  # it counts as interrupted, so the next clean looks at it again
    if executor.has_done_any:
        executor.log.note("finished")
    else:
        executor.log.remove()  # so that `undo` means the last clean that did something


class _Unit:
    def __init__(self, operations: Sequence[Executable]) -> None:
        self.operations = operations
        self.unchecked = len(operations)
        self.waiting: dict[Executable, None] = {}  # in the journal, but not begun
        self.begun: list[Executable] = []
        self.carried: Sequence[Executable] = ()  # those of them that the others were checked with
        self.has_failed = False

    @property
    def is_ready(self) -> bool:
        return not self.unchecked or all(operation.carries for operation in self.waiting)


_Step: TypeAlias = tuple[_Unit, Executable]


class Executor:
    def __init__(self, journals: Path, action: str, aliases: Aliases) -> None:
        self.log = journal.begin(journals, action)
        self.result = Executed(self.log.name)
        self.has_done_any = False
        self._on_done: Callable[[Executable], None] = self._list_as_done
        self._journals, self._aliases, self._volumes = journals, aliases, Volumes()
        self._unfinished: dict[_Unit, None] = {}  # those with something in the journal
        self._not_done: list[Intent] = []
        self._disk_full: OSError | None = None

    def run_plan(
        self, stage: str, plan: DetailedPlan, elsewhere: str | None = None, kinds: Kinds = KINDS
    ) -> None:
        progress.stage(stage, sum(planned.size for planned in plan.operations), "B")
        places = quarantine.QuarantinePlaces(self.log, elsewhere)
        context = Context(plan, self._journals, places, self._aliases, self._volumes)
        self.run([kinds[x.action](x, context) for x in unit] for unit in plan.units)
        quarantine.tidy(self.log.all_intents)

    def run(
        self,
        units: Iterable[Sequence[Executable]],
        order: Sequence[Executable] = (),
        on_done: Callable[[Executable], None] | None = None,
    ) -> None:
        """With an `order` of all their operations, a unit may span batches. Its copies then wait
        under their temporary names until the last has been read back.

        What is done goes to `on_done`, or else into the result.
        """
        self._on_done = on_done or self._list_as_done
        self._disk_full = None  # these may go to another disk
        parts: Iterable[list[_Step]] = (
            [(unit, operation) for operation in unit.operations] for unit in map(_Unit, units)
        )
        if order:
            unit_of = {operation: unit for part in parts for unit, operation in part}
            parts = ([(unit_of[operation], operation)] for operation in order)
        try:
            for batch in chain.from_iterable(map(_in_stages, _batches(parts))):
                self._run_batch(batch)
                progress.advance(sum(operation.unshown for _, operation in batch))
        except (Exception, KeyboardInterrupt):
            for unit in list(self._unfinished):
                self._roll_back(unit)
            self._take_back()
            raise
        finally:
            self.result.in_doubt |= not recovery.tidy_new_folders(self.log.taken_back)

    def skip(self, operations: Sequence[Executable], error: Refused | OSError) -> None:
        why, paths = explain(error), dict.fromkeys(operation.path for operation in operations)
        if len(paths) > 1:
            why += " (it, or a file that goes with it)"
        self.result.skipped += [Skipped(path, why) for path in paths]

    def _run_batch(self, steps: list[_Step]) -> None:
        self._check(steps)
        self._copy(steps)
        done, outdated = [], []
        for unit in dict.fromkeys(unit for unit, _ in steps):
            if unit.has_failed:
                self._roll_back(unit)
            elif any(operation.is_outdated() for operation in unit.waiting):
                outdated += [(unit, operation) for operation in unit.waiting]
                unit.unchecked += len(unit.waiting)
                self._roll_back(unit)
            elif unit.is_ready and self._do(unit):
                done.append(unit)
        folders = Batch()
        for unit in done:
            self._finish(unit, folders)
        self._take_back()
        if outdated:
            self._run_batch(outdated)

    def _check(self, steps: list[_Step]) -> None:
        batch, checked = Batch(), []
        for unit, operation in steps:
            unit.unchecked -= 1
            self._require_room(unit, operation)
            if self._attempt(unit, operation, operation.check, batch):
                checked.append((unit, operation))
        checked = [(unit, operation) for unit, operation in checked if not unit.has_failed]
        links = [operation.links for _, operation in steps if operation.links]
        self.log.add([operation.intent for _, operation in checked], links)
        for unit, operation in checked:
            self._unfinished[unit] = unit.waiting[operation] = None

    def _copy(self, steps: list[_Step]) -> None:
        copies = [(unit, x) for unit, x in steps if isinstance(x, Copying) and x in unit.waiting]
        with Batch() as batch:
            for unit, operation in copies:
                self._require_room(unit, operation)
                self._attempt(unit, operation, operation.write, batch)
            for unit, operation in copies:
                self._attempt(unit, operation, operation.sync)
        for unit, operation in copies:
            self._attempt(unit, operation, operation.read_back)
        verified = (operation for unit, operation in copies if not unit.has_failed)
        self.log.add_lines([Verified(x.intent.temporary, x.copy.digest) for x in verified])

    def _do(self, unit: _Unit) -> bool:
        """Whether the whole unit is done. If one operation fails, the others come back at once."""
        for operation in unit.operations:
            if operation in unit.waiting:
                self._attempt(unit, operation, self._do_one, unit, operation)
        if unit.has_failed:
            self._roll_back(unit)
            return False
        if unit.unchecked:
            unit.carried = tuple(unit.begun)
            return False
        self._unfinished.pop(unit, None)
        return True

    def _do_one(self, unit: _Unit, operation: Executable) -> None:
        with operation.confirmed():
            unit.begun.append(operation)
            del unit.waiting[operation]
            try:
                operation.do()
            except BecomesKeeper as why:
                self._not_done.append(unit.begun.pop().intent)
                self.result.staying.append(Skipped(operation.path, f"{why}, so it is a keeper too"))

    def _finish(self, unit: _Unit, folders: Batch) -> None:
        for operation in unit.begun:
            for folder in operation.changed_folders() if isinstance(operation, Copying) else ():
                self._attempt(unit, operation, folders.once, sync_folder, folder)
        if unit.has_failed:
            self._roll_back(unit)
            return
        for operation in unit.begun:
            self.has_done_any = True
            self._on_done(operation)

    def _list_as_done(self, operation: Executable) -> None:
        self.result.done.append(operation.as_done())

    def _attempt(
        self, unit: _Unit, operation: Executable, step: Callable[[*_Given], object], *given: *_Given
    ) -> object:
        """What the step returns. None if it fails, or if its unit has failed before."""
        try:
            return None if unit.has_failed else step(*given)
        except (Refused, OSError) as error:
            self._fail(unit, operation, error)
            return None

    def _require_room(self, unit: _Unit, operation: Executable) -> None:
        """Or each further copy would fill the disk again."""
        if self._disk_full and isinstance(operation, Copying) and not unit.has_failed:
            self._fail(unit, operation, self._disk_full)

    def _fail(self, unit: _Unit, operation: Executable, error: Refused | OSError) -> None:
        unit.has_failed = True
        if isinstance(error, Unequal):
            self.result.unequal.add(error.paths)
        if isinstance(operation, Copying) and isinstance(error, OSError) and error.errno in _FULL:
            self._disk_full = error
        self.skip([operation] if operation.is_told_alone else unit.operations, error)

    def _roll_back(self, unit: _Unit) -> None:
        restorer = Restorer(self.log, [], self._volumes, self._aliases)
        for operation in unit.waiting:
            # Until it is begun, only a copy can have left anything on the disk.
            if not isinstance(operation, Copying) or self._rolls_back(operation, restorer):
                self._not_done.append(operation.intent)
        # An undo will go back from a step that is stuck, so the journal keeps those before it.
        is_clear = True
        for operation in reversed(unit.begun):
            if operation in unit.carried and not self.result.in_doubt:
                # While nothing is gone, what was made is the only holder of nothing.
                operation.intent = replace(operation.intent, sources={})
            is_clear &= self._rolls_back(operation, restorer)
            if is_clear:
                self._not_done.append(operation.intent)
        unit.waiting, unit.begun = {}, []
        self._unfinished.pop(unit, None)

    def _rolls_back(self, operation: Executable, restorer: Restorer) -> bool:
        try:
            operation.roll_back(restorer)
        except NameTaken:
            if not quarantine.held_at(operation.intent):
                return True  # it was edited, which is why it stays
        except (Refused, OSError):
            pass
        else:
            return True
        self.result.in_doubt = True
        return False

    def _take_back(self) -> None:
        quarantine.tidy(self._not_done)  # first, since no undo will come for these
        self.log.take_back(self._not_done)
        self._not_done = []


def _batches(parts: Iterable[list[_Step]]) -> Iterator[list[list[_Step]]]:
    """How many operations share one sync. No part is cut."""
    most = min(_BATCH_FILES, most_open_files() // 4)  # its copies are all open at once
    batch, count, size = [], 0, 0
    for part in parts:
        batch.append(part)
        count += len(part)
        size += sum(operation.size for _, operation in part)
        if count >= most or size >= _BATCH_BYTES:
            yield batch
            batch, count, size = [], 0, 0
    if batch:
        yield batch


def _in_stages(batch: list[list[_Step]]) -> Iterator[list[_Step]]:
    """A removal cannot be checked until the files that it relies on have been made.

    Such a unit runs alone, since the next may build on what this one makes, or takes back.
    """
    for has_stages, parts in groupby(batch, lambda part: len({x.carries for _, x in part}) > 1):
        if not has_stages:
            yield list(chain.from_iterable(parts))
            continue
        for part in parts:
            yield [(unit, operation) for unit, operation in part if operation.carries]
            yield [(unit, operation) for unit, operation in part if not operation.carries]
