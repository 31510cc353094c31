"""Carry out a plan: check, journal, confirm, do. In batches, which share one sync."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from axdup.change import journal, quarantine, registry
from axdup.change.batching import batches
from axdup.change.compare_with_keeper import Unequal
from axdup.change.hard_links import HardLinks
from axdup.change.journal import Journal
from axdup.change.link_targets import LinkTargets
from axdup.change.operation import Batch, BecomesKeeper, Context, Executable, RefusedFor
from axdup.change.restore import NameTaken, Restorer
from axdup.fs.aliases import Aliases
from axdup.fs.errors import Refused, explain
from axdup.fs.progress import Listener
from axdup.fs.system import sync_all_disks
from axdup.fs.volumes import Volumes
from axdup.importing.import_batches import Arrivals
from axdup.importing.import_plan import Arrival, ImportPlan
from axdup.importing.move_sources import plan_moves
from axdup.model.cleaning import Operation
from axdup.model.errors import AxdupError
from axdup.model.journal import Intent, Repeat
from axdup.model.plan import DetailedPlan, Learnt, PlannedOperation, Unit
from axdup.model.report import Skipped


@dataclass
class Executed:
    name: str  # of its journal
    done: list[Operation] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)  # because something is wrong
    staying: list[Skipped] = field(default_factory=list)  # as further keepers
    learnt: list[Learnt] = field(default_factory=list)
    unequal: set[tuple[str, str]] = field(default_factory=set)  # copies, each with its keeper
    in_doubt: bool = False  # whether a file that failed may have been changed all the same


class _Checked(NamedTuple):
    planned: PlannedOperation
    operation: Executable
    intent: Intent


def execute(
    plan: DetailedPlan,
    journals: Path,
    elsewhere: str | None = None,
    listener: Listener | None = None,
) -> Executed:
    """`elsewhere` is the folder for the quarantine, if it is not to lie beside the files."""
    sync_all_disks()  # a keeper that is only in the page cache would not survive a power cut
    log = journal.begin(journals, plan.action)
    stage = "Repairing" if plan.action == journal.REPAIR else "Cleaning"
    result = _run_units(plan, log, journals, elsewhere, stage, listener)
    _close(log, result)
    return result


def execute_import(plan: ImportPlan, journals: Path, listener: Listener | None = None) -> Executed:
    """The files arrive, and then the sources that are to move go to quarantine."""
    log = journal.begin(journals, journal.IMPORT)
    log.add_repeats([Repeat(item.source.path, item.at) for item in plan.present])
    if listener:
        listener.stage("Copying", plan.needed_bytes, "B")
    arrivals = Arrivals(log, plan.families, listener.advance if listener else lambda amount: None)
    arrivals.run()
    result = Executed(log.name)
    if plan.moves or plan.amendments:
        sync_all_disks()
        rest = plan_moves(plan, arrivals.done)
        rest.units[:0] = ([_amending(sidecar, plan.archive)] for sidecar in plan.amendments)
        result = _run_units(
            rest, log, journals, None, "Moving" if plan.moves else "Tagging", listener
        )
    result.done[:0] = (item.as_done() for item in arrivals.done)
    result.skipped[:0] = arrivals.skipped
    result.learnt = [learnt for item in arrivals.done for learnt in item.learnt]
    result.in_doubt |= arrivals.in_doubt
    _close(log, result)
    return result


def _amending(sidecar: Arrival, archive: str) -> PlannedOperation:
    source, to, xmp = sidecar.source.path, sidecar.to, sidecar.xmp
    return PlannedOperation("write", source, to, len(xmp), archive, to=to, xmp=xmp)


def _run_units(
    plan: DetailedPlan,
    log: Journal,
    journals: Path,
    elsewhere: str | None,
    stage: str,
    listener: Listener | None,
) -> Executed:
    if listener:
        listener.stage(stage, _size_of(plan.operations), "B")
    with Aliases() as aliases:
        context = Context(
            aliases=aliases,
            volumes=Volumes(),
            places=quarantine.QuarantinePlaces(log, elsewhere),
            hard_links=HardLinks(plan.copies, journals),
            link_targets=LinkTargets(plan.pinned, journals, aliases),
        )
        executor = _Executor(log, context)
        for batch in batches(plan.units, lambda unit: (len(unit), _size_of(unit))):
            executor.run(batch)
            if listener:
                listener.advance(sum(map(_size_of, batch)))
    quarantine.tidy(log)
    return executor.result


def _close(log: Journal, result: Executed) -> None:
    if result.in_doubt:
        return  # it counts as interrupted, so the next clean looks at it again
    if result.done:
        log.note("finished")
    else:
        log.remove()  # so that `undo` means the last clean that did something


def _size_of(operations: list[PlannedOperation]) -> int:
    return sum(operation.size for operation in operations)


class _Executor:
    def __init__(self, log: Journal, context: Context) -> None:
        self.result = Executed(log.name)
        self._log = log
        self._context = context
        self._next_keepers: dict[str, str] = {}  # for keepers whose place another file has taken
        self._not_done: list[Intent] = []

    def run(self, batch: list[Unit]) -> None:
        for has_stages, units in groupby(batch, key=lambda unit: all(_stages(unit))):
            if has_stages:
                for unit in units:
                    self._run_in_stages(unit)
            else:
                self._run_together(list(units))

    def _run_in_stages(self, unit: Unit) -> None:
        """Alone, since the next unit may build on what this one makes, or takes back."""
        additions, removals = _stages(unit)
        with self._skipping(unit):
            made = self._do(self._prepare(additions))
            try:
                removed = self._do(self._prepare(removals))
            except (Refused, OSError, AxdupError, KeyboardInterrupt):
                # While nothing is gone, what was made is the only holder of nothing.
                self._roll_back(made if self.result.in_doubt else list(map(_without_sources, made)))
                raise
            self.result.done += map(_as_done, made + removed)
        self._take_back()

    def _prepare(self, unit: Unit) -> list[_Checked]:
        with Batch() as batch:
            checked = _checked(unit, [self._open(planned, batch) for planned in unit])
        self._record([item.intent for item in checked])
        return checked

    def _run_together(self, batch: list[Unit]) -> None:
        while batch:
            checked_units = self._check([self._with_next_keepers(unit) for unit in batch])
            self._record([item.intent for checked in checked_units for item in checked])
            batch = []
            for checked in checked_units:
                unit = [item.planned for item in checked]
                if any(planned.keeper in self._next_keepers for planned in unit):
                    self._not_done += [item.intent for item in checked]
                    batch.append(unit)
                    continue
                with self._skipping(unit):
                    self.result.done += map(_as_done, self._do(checked))
            self._take_back()

    def _take_back(self) -> None:
        quarantine.tidy_after(self._not_done)  # first, since no undo will come for these
        self._log.take_back(self._not_done)
        self._not_done = []

    def _with_next_keepers(self, unit: Unit) -> Unit:
        updated = []
        for planned in unit:
            keeper = planned.keeper
            while keeper in self._next_keepers:
                keeper = self._next_keepers[keeper]
            if keeper == planned.keeper:
                updated.append(planned)
            elif not _are_linked(planned.path, keeper):
                updated.append(planned._replace(keeper=keeper))
        return updated

    @contextmanager
    def _skipping(self, unit: Unit) -> Iterator[None]:
        try:
            yield
        except RefusedFor as error:
            self.result.skipped.append(Skipped(error.path, str(error)))
        except (Refused, OSError) as error:
            if isinstance(error, Unequal):
                self.result.unequal.add(error.paths)
            why, paths = explain(error), dict.fromkeys(planned.path for planned in unit)
            if len(paths) > 1:
                why += " (it, or a companion)"
            self.result.skipped += [Skipped(path, why) for path in paths]

    def _check(self, units: list[Unit]) -> list[list[_Checked]]:
        """All are opened first, so that the reads overlap. None stays open."""
        opened, checked = [], []
        with Batch() as batch:
            for unit in units:
                with self._skipping(unit):
                    opened.append((unit, [self._open(planned, batch) for planned in unit]))
            for unit, operations in opened:
                with self._skipping(unit):
                    checked.append(_checked(unit, operations))
        return checked

    def _open(self, planned: PlannedOperation, batch: Batch) -> Executable:
        operation = registry.KINDS[planned.action](planned, self._context)
        operation.open(batch)
        return operation

    def _record(self, intents: list[Intent]) -> None:
        self._log.add(intents, self._context.hard_links.take_found())

    def _do(self, unit: list[_Checked]) -> list[_Checked]:
        """Companions go together: if one cannot, the others come back."""
        begun: list[_Checked] = []
        try:
            for item in unit:
                with item.operation.confirmed():
                    begun.append(item)
                    try:
                        item.operation.do()
                    except BecomesKeeper as why:
                        self._make_keeper(begun.pop(), str(why))
        except (Refused, OSError):
            names = {item.intent.temporary for item in begun}
            self._not_done += [item.intent for item in unit if item.intent.temporary not in names]
            self._roll_back(begun)
            raise
        except KeyboardInterrupt:
            self._roll_back(begun)
            raise
        return begun

    def _make_keeper(self, item: _Checked, why: str) -> None:
        self._next_keepers[item.planned.keeper] = item.planned.path
        self._not_done.append(item.intent)
        self.result.staying.append(Skipped(item.planned.path, f"{why}, so it is a keeper too"))

    def _roll_back(self, begun: list[_Checked]) -> None:
        """An error says little about what was done, so the undo looks."""
        restorer = Restorer(self._log, [], self._context.volumes, self._context.aliases)
        for item in reversed(begun):
            intent = item.intent
            try:
                registry.undo(intent, restorer)
            except NameTaken:
                if intent.stored and os.path.lexists(intent.stored):
                    self.result.in_doubt = True
                else:
                    self._not_done.append(intent)  # it was edited, which is why it stays
            except (Refused, OSError):
                self.result.in_doubt = True
            else:
                self._not_done.append(intent)


def _stages(unit: Unit) -> tuple[Unit, Unit]:
    """A removal cannot be checked until the files that it relies on have been made."""
    additions = [planned for planned in unit if planned.carries]
    return additions, [planned for planned in unit if not planned.carries]


def _checked(unit: Unit, operations: list[Executable]) -> list[_Checked]:
    return [
        _Checked(planned, operation, intent)
        for planned, operation in zip(unit, operations, strict=True)
        if (intent := operation.check())
    ]


def _without_sources(item: _Checked) -> _Checked:
    return item._replace(intent=replace(item.intent, sources={}))


def _as_done(item: _Checked) -> Operation:
    planned, intent = item.planned, item.intent
    to = planned.to or intent.stored
    return Operation(intent.action, planned.path, planned.keeper, intent.size, to)


def _are_linked(path: str, other: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(path, other)
    return False
