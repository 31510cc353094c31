"""Import: copy into an archive what it lacks, and say whether the sources can then be wiped."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import IO

from axdup.catalogue import history
from axdup.catalogue.state_folder import State, as_state
from axdup.change import journal, recovery
from axdup.change.executor import Executed
from axdup.comparing.archive_versions import judged_files
from axdup.comparing.member_versions import with_judges
from axdup.comparing.missing_files import BackupCheck, BackupSearch, MissingFile
from axdup.comparing.scanned_files import File, ScannedFiles, as_files
from axdup.comparing.takeouts import TakeoutReader
from axdup.comparing.verdict import verdict
from axdup.display import quote
from axdup.fs import progress
from axdup.fs.mounts import bare_mount_point, nearest_existing
from axdup.fs.opened import drop_from_cache
from axdup.importing import import_checks
from axdup.importing.best_files import BestFiles
from axdup.importing.days import Days
from axdup.importing.import_moves import add_moves
from axdup.importing.import_plan import Imported, ImportPlan, PresentFile, Superseded
from axdup.importing.import_planner import ImportVersions, plan_import
from axdup.importing.import_scan import ImportScan, scan_for_import
from axdup.importing.import_tags import add_sidecars
from axdup.importing.layout import DEFAULT_LAYOUT, Layout
from axdup.importing.run_import import carry_out
from axdup.importing.tag_reader import TagReader
from axdup.match.judge_version import Judge
from axdup.model.arguments import StrPath, as_paths
from axdup.model.cleaning import Operation
from axdup.model.errors import AxdupError
from axdup.model.extras import require
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.journal import ImportIntent
from axdup.model.plan import DEFAULT_ACTION
from axdup.model.settings import DEFAULT_READERS, Settings
from axdup.model.source_files import SOUND_COPY
from axdup.packs.hash_packs import folders_and_packs, hash_packs
from axdup.scanning import unplugged
from axdup.scanning.scan_settings import resolve_roots


def import_files(
    sources: StrPath | Iterable[StrPath],
    into: StrPath,
    *,
    layout: str = DEFAULT_LAYOUT,
    move: bool = False,
    similar: bool = False,
    videos: bool = False,
    carry: bool = True,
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
    state, template, days, tags = as_state(state), Layout(layout), Days(), TagReader()
    takeouts = TakeoutReader()

    def look(path: str, member: IO[bytes]) -> None:
        takeouts.look(path, member)
        days.look(path, member)
        tags.look(path, member)

    archive = import_checks.resolve_archive(os.fsdecode(into), str(state.path))
    typed_folders, packs = folders_and_packs(as_paths(sources))
    folders = resolve_roots(typed_folders) if typed_folders or not packs else ()
    if similar:
        require("similar", "--similar")
    if videos:
        require("video", "--videos")
    import_checks.require_usable_sources(folders, archive, to_move=move and apply)
    with state.locked(), ExitStack() as stack:
        if not allow_empty:
            _require_mounted(state, archive)
        if apply:
            with state.explaining():
                recovery.recover(state.journals)
        # Only now: an archive that an interrupted import made and left empty has just been removed.
        roots = [*folders, *(resolve_roots([archive]) if os.path.exists(archive) else ())]
        # As for `missing`: a copy counts under any extension, and the sources are walked first.
        settings = Settings(
            roots=tuple(sorted(roots)),
            references=folders,
            extensions=ANY_EXTENSION,
            quick=True,
            similar=similar,
            videos=videos,
            ignore_inodes=ignore_inodes,
            readers=readers,
        )
        drop_from_cache(packs)
        first = scan_for_import(state, settings, archive, hash_packs(packs, look))
        in_sources = [*first.in_folders, *as_files(first.packed.files)]
        first = replace(first, takeouts=takeouts.survey(in_sources, all_files=all_files))
        compared, judges = stack.enter_context(
            with_judges(state, settings, first.compared, first.packed.files)
        )
        scratch = stack.enter_context(state.scratch()) if packs else ""
        first = replace(first, compared=compared)
        best = stack.enter_context(BestFiles(first, first.stock(days), scratch))
        first, groups, reads = best.scan, compared.groups, compared.reads

        imported_before = cache(partial(_imported_before, state, archive))

        def answer(scanned: ScannedFiles) -> ImportPlan:
            progress.stage("Planning", 0, "")
            scan, versions = first.with_files(scanned), None
            if judges:
                ours = [*scan.in_folders, *as_files(scan.packed.files)]
                versions = ImportVersions(groups, ours, scan.in_archive, judges())
            stock = replace(scan.stock(days), imported=imported_before)
            ranked = best.ranked(stock, scan.in_archive)
            plan = plan_import(
                ranked, archive, template, days.of, all_files=all_files, versions=versions
            )
            best.settle(plan, stock)
            plan.left += scan.takeouts.notes
            plan.skipped += [*scanned.skipped, *scan.packed.skipped, *scan.not_to_copy]
            folders_used = {os.path.dirname(family[0].to) for family in plan.families}
            plan.new_folders = {folder for folder in folders_used if not os.path.isdir(folder)}
            plan.free_bytes = shutil.disk_usage(nearest_existing(archive)).free
            return plan

        scanned, plan = reads.confirm(first.scanned, answer, _rests_on)
        scan = first.with_files(scanned)
        damaged = {*scan.compared.possibly_corrupt, *(x.path for x in scanned.files if x.lost)}
        stock = replace(scan.stock(days), imported=imported_before)
        add_sidecars(plan, stock, tags, damaged, carry=carry)
        if move:
            add_moves(plan, folders, packs, journal.load_all(state.journals))
        import_checks.require_room(plan)
        executed = check = None
        if apply:
            if plan.families:
                import_checks.require_writable(nearest_existing(archive), "The archive")
            if move:
                best.wait()  # or its files would be gone
            executed = carry_out(state, plan)
        if apply or not (plan.families or plan.moves or plan.amendments):
            check = _backups(scan, plan, executed or Executed(""), judges, tags)
        imported = _account(state, plan, executed, check)
        return replace(
            imported, possibly_corrupt=tuple(sorted(damaged)), damaged=best.damaged(plan)
        )


def _imported_before(state: State, archive: str) -> list[ImportIntent]:
    """What earlier imports brought into this archive, but for those that were undone."""
    logs = (log for log in journal.load_all(state.journals) if "undone" not in log.status)
    top = os.path.join(archive, "")
    return [intent for log in logs for intent in log.imports if intent.path.startswith(top)]


def _require_mounted(state: State, archive: str) -> None:
    """Or the photos would fill the system's disk, and be hidden once the real one is mounted."""
    places = unplugged.survey(Settings((archive,)), history.scans(state))
    bare = next((place.path for place in places if place.unplugged), bare_mount_point(archive))
    holds_files = any(place.path == archive for place in places)
    if not bare and not holds_files:
        journals = journal.load_all(state.journals)
        bare = archive if import_checks.was_on_another_volume(archive, journals) else None
    if bare:
        raise AxdupError(
            f"{quote(bare)} has no files, and looks like the place of a disk that is not mounted."
            " Mount it, or add --allow-empty to import there all the same."
        )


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


def _backups(
    scan: ImportScan,
    plan: ImportPlan,
    executed: Executed,
    judges: Callable[[], Judge] | None,
    tags: TagReader,
) -> BackupCheck | None:
    """What `missing` would find now. Each copy was read back, so no second scan is needed."""
    members, unread = as_files(scan.packed.files), scan.packed.skipped
    if not scan.in_folders and not members and not unread:
        return None
    files, reads = {file.path: file for file in scan.scanned.files}, scan.compared.reads
    sources = files | {file.path: file for file in members}
    for operation in executed.done:
        if (to := operation.to) and operation.action == "write":
            files[to] = File(to, operation.size, content=to, first_link=to)
        elif operation.to:
            moved = sources[operation.path]._replace(path=operation.to, pack="")
            if operation.action == "copy":
                files[operation.to] = moved._replace(first_link=operation.to)
                reads.take_as_read([moved, files[operation.to]])
            else:  # it is looked for in its place in quarantine
                files[operation.path] = moved
    refused = {item.path for item in executed.skipped}
    for move in (move for family in plan.moves for move in family if move.source.path in refused):
        reads.doubt(files[path] for path in (move.source.path, move.keeper) if path in files)
    roots = tuple({*scan.scanned.roots, scan.archive})
    after = scan.with_files(replace(scan.scanned, roots=roots, files=sorted(files.values())))
    sound = {item.source.path: item.at for item in plan.present if item.kind == SOUND_COPY}
    search = BackupSearch(
        scan.folders, members, unread, scan.takeouts, tags.packed_sidecars, sound_copies=sound
    )
    return _with_tags(search.confirmed(after.compared, judges), plan, executed)


def _with_tags(check: BackupCheck, plan: ImportPlan, executed: Executed) -> BackupCheck:
    """A file whose names or tags have not arrived is missing too."""
    known = {file.path for file in check.missing}
    lacking = [
        MissingFile(file.path, file.size, why)
        for file, why in plan.without_tags(executed.done).items()
        if file.path not in known
    ]
    return replace(
        check,
        missing=(*check.missing, *lacking),
        without_tags=len(lacking),
        names_left_behind=plan.names_left_behind,
    )


def _planned(plan: ImportPlan) -> list[Operation]:
    new_files = [new_file.summary for new_file in plan.new_files]
    new_files += (amendment.summary for amendment in plan.amendments)
    moves = (move for family in plan.moves for move in family)
    return new_files + [
        Operation(DEFAULT_ACTION, move.source.path, move.keeper, move.source.size) for move in moves
    ]


def _account(
    state: State, plan: ImportPlan, executed: Executed | None, check: BackupCheck | None
) -> Imported:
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
        _state=str(state.path),
    )
