"""Import: copy into an archive what it lacks, and say whether the sources can then be wiped."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from axdup.catalogue.state_folder import State, as_state
from axdup.change import recovery
from axdup.change.executor import Executed
from axdup.comparing.archive_versions import judged_files
from axdup.comparing.scanned_files import ScannedFiles, as_files
from axdup.comparing.verdict import verdict
from axdup.fs import progress
from axdup.fs.mounts import nearest_existing
from axdup.importing import import_checks
from axdup.importing.best_files import BestFiles
from axdup.importing.deleted_files import Deletions, deleted_files
from axdup.importing.import_memory import deletions_in, remember_import
from axdup.importing.import_moves import add_moves
from axdup.importing.import_plan import Imported, ImportPlan, PresentFile, Superseded
from axdup.importing.import_planner import ImportVersions, plan_import
from axdup.importing.import_scan import ImportScan, scanning_for_import
from axdup.importing.import_tags import add_sidecars
from axdup.importing.import_verdict import check_backups
from axdup.importing.layout import DEFAULT_LAYOUT, Layout
from axdup.importing.run_import import carry_out
from axdup.model.arguments import StrPath, as_paths
from axdup.model.cleaning import Operation
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.plan import DEFAULT_ACTION
from axdup.model.report import Skipped
from axdup.model.settings import DEFAULT_READERS, Settings
from axdup.packs.hash_packs import folders_and_packs
from axdup.scanning.scan_settings import resolve_roots


def import_files(
    sources: StrPath | Iterable[StrPath],
    into: StrPath,
    *,
    layout: str = DEFAULT_LAYOUT,
    libraries: StrPath | Iterable[StrPath] = (),
    move: bool = False,
    similar: bool = False,
    videos: bool = False,
    carry: bool = True,
    again: bool = False,
    all_files: bool = False,
    ignore_inodes: bool = False,
    readers: int = DEFAULT_READERS,
    allow_empty: bool = False,
    apply: bool = False,
    state: StrPath | None = None,
) -> Imported:
    """Copy into an archive the photos and videos that it lacks, as `axdup import` does.

    Nothing is changed unless `apply` is true. AxdupError means that the import was refused.
    """
    state, template = as_state(state), Layout(layout)
    archive = import_checks.resolve_archive(os.fsdecode(into), str(state.path))
    typed_folders, packs = folders_and_packs(as_paths(sources))
    folders = resolve_roots(typed_folders) if typed_folders or not packs else ()
    # As for `missing`: a copy counts under any extension, and the sources are walked first.
    settings = Settings(
        roots=folders,
        references=folders,
        libraries=as_paths(libraries),
        extensions=ANY_EXTENSION,
        quick=True,
        similar=similar,
        videos=videos,
        ignore_inodes=ignore_inodes,
        readers=readers,
    )
    settings.require_extras()
    import_checks.require_usable_sources(folders, archive, to_move=move and apply)
    with state.locked(), ExitStack() as stack:
        if not allow_empty:
            import_checks.require_mounted(state, archive)
        if apply:
            with state.explaining():
                recovery.recover(state.journals)
        scan = stack.enter_context(
            scanning_for_import(state, settings, archive, packs, all_files=all_files)
        )
        best = stack.enter_context(
            BestFiles(scan, stack.enter_context(state.scratch()) if packs else "")
        )
        make_plan = partial(_plan, best=best, layout=template, all_files=all_files)
        scan, plan = _confirmed_plan(best.scan, make_plan)
        # Only now, so that a card which brings nothing costs no second look at the archive.
        if plan.families:
            deletions = deletions_in(state, archive, readers)
            if not again and (hashed := _with_digests(scan, deletions)):
                scan, plan = _confirmed_plan(hashed, partial(make_plan, deletions=deletions))
        add_sidecars(
            plan, scan.stock, scan.tags, scan.possibly_corrupt, scan.libraries.tags, carry=carry
        )
        if move:
            add_moves(plan, folders, packs, scan.journals(), scan.compared.libraries())
        import_checks.require_room(plan)
        executed = _apply(state, plan, best, readers) if apply else None
        return _account(state, scan, plan, executed, best)


def _confirmed_plan(
    scan: ImportScan, make_plan: Callable[[ImportScan], ImportPlan]
) -> tuple[ImportScan, ImportPlan]:
    """It is made again if a file that it rests on turns out to have other bytes."""

    def answer(scanned: ScannedFiles) -> ImportPlan:
        nonlocal scan
        scan = scan.with_files(scanned)
        return make_plan(scan)

    _, plan = scan.compared.reads.confirm(scan.scanned, answer, _rests_on)
    return scan, plan


def _with_digests(scan: ImportScan, deletions: Deletions) -> ImportScan | None:
    """Those of the sources' files that may be deleted ones. None if there is no such file."""
    sizes = {gone.size for gone in deletions.values()}
    if not (alike := [file for file in scan.stock.sources if file.size in sizes]):
        return None
    paths = [file.path for file in alike if not file.packed]
    scanned, _ = scan.compared.reads.confirm(scan.scanned, lambda _: None, lambda *_: paths)
    return scan.with_files(scanned)


def _plan(
    scan: ImportScan,
    best: BestFiles,
    layout: Layout,
    *,
    all_files: bool,
    deletions: Deletions | None = None,
) -> ImportPlan:
    progress.stage("Planning", 0, "")
    versions = None
    if scan.judges:
        ours = [*scan.in_folders, *as_files(scan.packed.files)]
        versions = ImportVersions(scan.compared.groups, ours, scan.in_archive, scan.judges())
    ranked = best.ranked(scan.stock, scan.in_archive)
    deleted = deleted_files(scan, ranked, deletions) if deletions else {}
    wanted = replace(ranked, sources=[file for file in ranked.sources if file not in deleted])
    plan = plan_import(
        wanted, scan.archive, layout, scan.days.of, all_files=all_files, versions=versions
    )
    plan.deleted = deleted
    best.settle(plan, scan.stock)
    plan.left = [*scan.libraries.notes(plan.left), *scan.takeouts.notes]
    plan.skipped += [*scan.scanned.skipped, *scan.packed.skipped, *scan.not_to_copy]
    folders_used = {os.path.dirname(family[0].to) for family in plan.families}
    plan.new_folders = {folder for folder in folders_used if not os.path.isdir(folder)}
    plan.free_bytes = shutil.disk_usage(nearest_existing(scan.archive)).free
    return plan


def _rests_on(_scanned: ScannedFiles, plan: ImportPlan) -> Iterator[str]:
    """What the plan leaves out because the archive has it, or is to get it from another file."""
    to_come = {new_file.to: new_file.source for new_file in plan.new_files}
    for source, at, kind in plan.present:
        if kind != "exact":
            if not source.packed:
                yield from judged_files(source.path)
            if at not in to_come or not to_come[at].packed:
                yield from judged_files(to_come[at].path if at in to_come else at)
            continue
        if not source.packed:
            yield source.path
        if at not in to_come:
            yield at


def _apply(state: State, plan: ImportPlan, best: BestFiles, readers: int) -> Executed:
    if plan.families:
        import_checks.require_writable(nearest_existing(plan.archive), "The archive")
    if plan.moves:
        best.wait()  # or its files would be gone
    executed = carry_out(state, plan)
    remember_import(state, plan, executed, readers)
    return executed


def _planned(plan: ImportPlan) -> list[Operation]:
    new_files = [new_file.summary for new_file in plan.new_files]
    new_files += (amendment.summary for amendment in plan.amendments)
    moves = (move for family in plan.moves for move in family)
    return new_files + [
        Operation(DEFAULT_ACTION, move.source.path, move.keeper, move.source.size) for move in moves
    ]


def _account(
    state: State, scan: ImportScan, plan: ImportPlan, executed: Executed | None, best: BestFiles
) -> Imported:
    corrupt, check = tuple(sorted(scan.possibly_corrupt)), None
    if executed or not plan.changes_anything:
        check = check_backups(scan, plan, executed or Executed(""))
    operations = executed.done if executed else _planned(plan)
    made = {operation.to for operation in operations}
    failed = {new_file.to for new_file in plan.new_files if not new_file.xmp} - made
    skipped = (*plan.skipped, *(executed.skipped if executed else ()))
    return Imported(
        name=executed.name if executed and executed.done else None,
        applied=executed is not None,
        archive=plan.archive,
        operations=tuple(operations),
        new_folders=tuple(sorted(plan.new_folders & {os.path.dirname(to) for to in made if to})),
        present=tuple(
            PresentFile(item.source.path, item.source.size, item.at, item.kind)
            for item in plan.present
            if item.at not in failed
        ),
        superseded=tuple(
            Superseded(path, new_file.to)
            for new_file in plan.new_files
            for path in new_file.supersedes
            if new_file.to in made
        ),
        left=(*plan.left, *(executed.staying if executed else ()), *skipped),
        skipped=skipped,
        needed_bytes=plan.needed_bytes,
        free_bytes=plan.free_bytes,
        safe=check.safe if check else None,
        verdict=verdict(check) if check else None,
        missing=check.missing if check else (),
        possibly_corrupt=corrupt,
        deleted=tuple(sorted(Skipped(file.path, why) for file, why in plan.deleted.items())),
        damaged=best.damaged(plan),
        _state=str(state.path),
    )
