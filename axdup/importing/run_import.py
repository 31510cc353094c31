"""Carry out an import's plan, and let the catalogue learn what that read."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.stamps import files_from, folder_at
from axdup.catalogue.state_folder import State
from axdup.change import journal
from axdup.change.executor import Executed, Executor, executing
from axdup.change.joined_sidecars import digests_if_said
from axdup.fs import batches, progress, statuses
from axdup.fs.errors import Refused, explain
from axdup.fs.system import sync_all_disks
from axdup.fs.volumes import Volumes
from axdup.importing.import_operation import Archive, Import, Learnt
from axdup.importing.import_plan import ImportPlan, Move
from axdup.importing.read_sources import Sources
from axdup.model.companions import is_xmp
from axdup.model.errors import AxdupError
from axdup.model.files import KNOWN, UNSETTLED, Files
from axdup.model.journal import Repeat
from axdup.model.plan import DEFAULT_ACTION, DetailedPlan, PlannedOperation
from axdup.model.report import Skipped
from axdup.model.source_files import SourceFile
from axdup.packs.open_packs import reading_order

_READ_AHEAD = 4  # files


def carry_out(state: State, plan: ImportPlan) -> Executed:
    """The caller holds the state's lock, and called `recovery.recover` before it planned.

    Nothing was changed, and there is no journal, if the result's `done` is empty.
    """
    if not plan.changes_anything:
        return Executed("")
    with state.explaining(), executing(state.journals, journal.IMPORT) as executor:
        executor.log.add_lines([Repeat(item.source.path, item.at) for item in plan.present])
        arrived = _copy(executor, plan)
        if plan.amendments:
            executor.run_plan("Tagging", _amendments(plan, [x.new_file.to for x in arrived]))
        if plan.moves:
            sync_all_disks()  # no source goes for a keeper that a power cut could take
            executor.run_plan("Moving", _moves(plan, arrived, executor.result))
    if learnt := [learnt for item in arrived for learnt in item.learnt]:
        with suppress(AxdupError, OSError):  # the next scan then reads the files
            state.workdir.mkdir(parents=True, exist_ok=True)
            with Catalogue(str(state.workdir)) as catalogue:
                catalogue.save(_as_files(learnt))
    return executor.result


def _copy(executor: Executor, plan: ImportPlan) -> list[Import]:
    """Returns those that arrived. A family's photo is named first, so a kill leaves no sidecar
    without it.
    """
    progress.stage("Copying", plan.needed_bytes, "B")
    archive, families = Archive(), []
    with Sources() as sources:
        for number, new_files in enumerate(plan.families):
            family = [Import(new_file, number, archive, sources) for new_file in new_files]
            try:
                archive.expect(new_files)
            except (Refused, OSError) as error:
                executor.skip(family, error)
            else:
                families.append(family)
        imports = [item for family in families for item in family]
        for item in imports:
            if item.new_file.xmp:
                item.named_by = _on_disk(plan.tellers[item.new_file.to])
        imports.sort(key=lambda item: reading_order(item.new_file.source.packed))
        for item, later in zip(imports, imports[_READ_AHEAD:], strict=False):
            item.later = later.new_file
        executor.run(families, order=imports)
    made = {operation.to for operation in executor.result.done}
    return [item for item in imports if item.new_file.to in made]


def _amendments(plan: ImportPlan, made: Collection[str]) -> DetailedPlan:
    absent, units = {new_file.to for new_file in plan.new_files} - {*made}, []
    for source, to, xmp, replaces in plan.amendments:
        tellers = plan.tellers[to]
        write = PlannedOperation("write", source.path, to, len(xmp), plan.archive, to=to, xmp=xmp)
        write = write._replace(
            replaces=replaces,
            sources=tuple(file.path for file in tellers if is_xmp(file.name) and not file.packed),
            named_by=_on_disk(tellers),
        )
        if to not in absent:
            units.append([write])
    return DetailedPlan(DEFAULT_ACTION, units)


def _on_disk(files: Iterable[SourceFile]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(file.packed.pack if file.packed else file.path for file in files))


def _moves(plan: ImportPlan, arrived: Sequence[Import], result: Executed) -> DetailedPlan:
    """A family stays where it is if something of it did not arrive."""
    digests = {item.new_file.to: item.copy.digest for item in arrived}
    failed = [new_file for new_file in plan.new_files if new_file.to not in digests]
    absent, needed = {item.to for item in failed}, {item.source.path for item in failed}
    needed.update(file.path for file in plan.without_tags(result.done))
    units = []
    copies: dict[str, list[str]] = defaultdict(list)
    for family in plan.moves:
        if any(move.keeper in absent or move.source.path in needed for move in family):
            continue
        try:
            units.append(list(map(_as_operation, family)))
        except (Refused, OSError) as error:
            why = f"{explain(error)} (it, or a file that goes with it)"
            result.skipped += [Skipped(move.source.path, why) for move in family]
            continue
        for source, keeper, *_ in family:
            if digest := source.digest or digests.get(keeper):
                copies[digest].append(source.path)
    by_digest = {digest: tuple(paths) for digest, paths in copies.items()}
    return DetailedPlan(DEFAULT_ACTION, units, copies=by_digest)


def _as_operation(move: Move) -> PlannedOperation:
    source, keeper, root, is_merged = move
    reviewed = digests_if_said(source.path, keeper) if is_merged else None
    return PlannedOperation(
        DEFAULT_ACTION, source.path, keeper, source.size, root, reviewed, joined=is_merged
    )


def _as_files(learnt: Iterable[Learnt]) -> Files:
    by_folder: dict[str, list[Learnt]] = defaultdict(list)
    for item in sorted(learnt, key=lambda item: item.path):
        by_folder[os.path.dirname(item.path)].append(item)
    volumes, folders, names, items = Volumes(), [], [], []
    for path, inside in by_folder.items():
        try:
            status = os.stat(path)
            folders.append(folder_at(path, statuses.signed(status.st_ino), status.st_dev, volumes))
        except OSError:
            continue  # the card was pulled
        names.append(batches.pack([os.path.basename(item.path) for item in inside]))
        items += inside
    packed = b"".join(statuses.packed(item.status) for item in items)
    files = files_from(folders, names, np.frombuffer(packed, statuses.STATUS))
    digests = b"".join(bytes.fromhex(item.digest) for item in items)
    files.rows["digest"] = np.frombuffer(digests, "V32")
    files.rows["digest_state"] = [KNOWN if item.settled else UNSETTLED for item in items]
    return files
