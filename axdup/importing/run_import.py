"""Carry out an import's plan, and let the catalogue learn what that read."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.stamps import files_from, folder_at
from axdup.catalogue.state_folder import State
from axdup.change import journal
from axdup.change.executor import Executed, Executor, executing
from axdup.fs import batches, progress, statuses
from axdup.fs.errors import Refused
from axdup.fs.system import sync_all_disks
from axdup.fs.volumes import Volumes
from axdup.importing.import_operation import Archive, Import, Learnt
from axdup.importing.import_plan import ImportPlan
from axdup.importing.read_sources import Sources, reading_order
from axdup.model.errors import AxdupError
from axdup.model.files import KNOWN, UNSETTLED, Files
from axdup.model.journal import Repeat
from axdup.model.plan import DEFAULT_ACTION, DetailedPlan, PlannedOperation

_READ_AHEAD = 4  # files


def carry_out(state: State, plan: ImportPlan) -> Executed:
    """The caller holds the state's lock, and called `recovery.recover` before it planned.

    Nothing was changed, and there is no journal, if the result's `done` is empty.
    """
    if not plan.families and not plan.moves and not plan.amendments:
        return Executed("")
    with state.explaining(), executing(state.journals, journal.IMPORT) as executor:
        executor.log.add_lines([Repeat(item.source.path, item.at) for item in plan.present])
        arrived = _copy(executor, plan)
        if plan.moves or plan.amendments:
            sync_all_disks()  # no source goes for a keeper that a power cut could take
            executor.run_plan("Moving" if plan.moves else "Tagging", _the_rest(plan, arrived))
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
        imports.sort(key=lambda item: reading_order(item.new_file.source.packed))
        for item, later in zip(imports, imports[_READ_AHEAD:], strict=False):
            item.later = later.new_file
        executor.run(families, order=imports)
    made = {operation.to for operation in executor.result.done}
    return [item for item in imports if item.new_file.to in made]


def _the_rest(plan: ImportPlan, arrived: Sequence[Import]) -> DetailedPlan:
    """Sidecars are added to, and the sources that are to move go to quarantine.

    A family stays where it is if something of it did not arrive.
    """
    digests = {item.new_file.to: item.copy.digest for item in arrived}
    failed = [new_file for new_file in plan.new_files if new_file.to not in digests]
    absent, needed = {item.to for item in failed}, {item.source.path for item in failed}
    units = [
        [PlannedOperation("write", source.path, to, len(xmp), plan.archive, to=to, xmp=xmp)]
        for source, to, xmp, _ in plan.amendments
    ]
    copies: dict[str, list[str]] = defaultdict(list)
    for family in plan.moves:
        if any(move.keeper in absent or move.source.path in needed for move in family):
            continue
        units.append(
            [
                PlannedOperation(DEFAULT_ACTION, source.path, keeper, source.size, root)
                for source, keeper, root in family
            ]
        )
        for source, keeper, _ in family:
            if digest := source.digest or digests.get(keeper):
                copies[digest].append(source.path)
    by_digest = {digest: tuple(paths) for digest, paths in copies.items()}
    return DetailedPlan(DEFAULT_ACTION, units, copies=by_digest)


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
