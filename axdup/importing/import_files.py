"""Import: copy into an archive what it lacks, and say whether the sources can then be wiped."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import IO

from axdup.catalogue.state_folder import State
from axdup.change import journal, recovery
from axdup.change.executor import Executed
from axdup.cleaning.version_judge import judges_in
from axdup.comparing.archive_versions import judged_files
from axdup.comparing.compare import confirmed_backups
from axdup.comparing.missing_files import check_backups
from axdup.comparing.missing_records import BackupCheck
from axdup.comparing.missing_text import verdict
from axdup.comparing.scanned_files import ScannedFiles
from axdup.display import quote
from axdup.fs.mounts import bare_mount_point, nearest_existing
from axdup.fs.opened import drop_from_cache
from axdup.fs.progress import Listener, shown_to
from axdup.importing import import_checks
from axdup.importing.import_moves import add_moves
from axdup.importing.import_plan import ImportPlan, ImportRequest
from axdup.importing.import_planner import plan_import
from axdup.importing.import_result import Imported, PresentFile, Superseded
from axdup.importing.import_stock import Days, Surveyed, take_stock
from axdup.importing.import_tags import TagReader, add_sidecars
from axdup.importing.import_versions import ImportVersions
from axdup.importing.layout import Layout
from axdup.importing.run_import import carry_out
from axdup.media.judge_version import Judge
from axdup.model.cleaning import Operation
from axdup.model.errors import AxdupError
from axdup.model.extras import require
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.plan import DEFAULT_ACTION
from axdup.model.settings import ScanOptions, Settings
from axdup.packs.hashing import folders_and_packs, hash_packs
from axdup.scanning import history, unplugged
from axdup.scanning.scan_settings import resolve_roots


def import_files(
    state: State,
    request: ImportRequest,
    options: ScanOptions,
    *,
    apply: bool,
    allow_empty: bool = False,
    listener: Listener | None = None,
) -> Imported:
    """Of the options, only `readers` and `ignore_inodes` count."""
    layout, days, tags = Layout(request.layout), Days(), TagReader()

    def look(path: str, member: IO[bytes]) -> None:
        days.look(path, member)
        if request.carry:
            tags.look(path, member)

    archive = import_checks.resolve_archive(request.archive, str(state.path))
    typed_folders, packs = folders_and_packs(request.sources)
    folders = resolve_roots(typed_folders) if typed_folders or not packs else ()
    _check(request, folders, archive, apply=apply)
    with state.locked(), ExitStack() as stack:
        if not allow_empty:
            _require_mounted(state, archive)
        if apply:
            with state.explaining():
                recovery.recover(state.journals)
        # Only now: an archive that an interrupted import made and left empty has just been removed.
        settings = _settings(request, options, folders, archive)
        drop_from_cache(packs)
        with shown_to(listener):
            packed = hash_packs(packs, look)
        surveyed = take_stock(state, settings, archive, packed, listener)
        judges = None
        if surveyed.compared.groups:
            judges = stack.enter_context(judges_in(state, videos=request.videos))

        def answer(scanned: ScannedFiles) -> ImportPlan:
            if listener:
                listener.stage("Planning", 0, "")
            return _plan(state, request, surveyed.with_files(scanned), layout, days, judges)

        with shown_to(listener):
            scanned, plan = surveyed.compared.reads.confirm(surveyed.scanned, answer, _rests_on)
        surveyed = surveyed.with_files(scanned)
        if request.carry:
            add_sidecars(plan, surveyed.stock().sources, tags)
        import_checks.require_room(plan)
        executed = check = None
        if apply:
            if plan.families:
                import_checks.require_writable(nearest_existing(archive), "The archive")
            executed = carry_out(state, plan, listener)
        if apply or not (plan.families or plan.moves or plan.amendments):
            with shown_to(listener):
                check = _backups(surveyed, plan, executed or Executed(""), judges)
        imported = _account(state, plan, executed, check)
        damaged = {*surveyed.compared.possibly_corrupt, *(x.path for x in scanned.files if x.lost)}
        return replace(imported, possibly_corrupt=tuple(sorted(damaged)))


def _check(request: ImportRequest, folders: Sequence[str], archive: str, *, apply: bool) -> None:
    if request.similar:
        require("similar", "--similar")
    if request.videos:
        require("video", "--videos")
    import_checks.require_apart(folders, archive)
    for folder in folders:
        if not os.listdir(folder):
            raise AxdupError(f"{quote(folder)} is empty. Is it mounted?")
        if request.move and apply:
            import_checks.require_writable(folder, "--move cannot work, since the source")


def _settings(
    request: ImportRequest, options: ScanOptions, folders: tuple[str, ...], archive: str
) -> Settings:
    """As for `missing`: a copy counts under any extension, and the sources are walked first."""
    roots = [*folders, *(resolve_roots([archive]) if os.path.exists(archive) else ())]
    return Settings(
        roots=tuple(sorted(roots)),
        references=folders,
        extensions=ANY_EXTENSION,
        quick=True,
        similar=request.similar,
        videos=request.videos,
        ignore_inodes=options.ignore_inodes,
        readers=options.readers,
    )


def _require_mounted(state: State, archive: str) -> None:
    """Or the photos would fill the system's disk, and be hidden once the real one is mounted."""
    places = unplugged.survey(Settings((archive,)), history.sessions(state))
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


def _plan(
    state: State,
    request: ImportRequest,
    surveyed: Surveyed,
    layout: Layout,
    days: Days,
    judges: Callable[[], Judge] | None,
) -> ImportPlan:
    archive, versions = surveyed.archive, None
    if judges:
        versions = ImportVersions(
            surveyed.compared.groups, surveyed.in_folders, surveyed.in_archive, judges()
        )
    plan = plan_import(
        surveyed.stock(), archive, layout, days.of, all_files=request.all_files, versions=versions
    )
    plan.skipped += [*surveyed.scanned.skipped, *surveyed.packed.skipped, *surveyed.not_to_copy]
    if request.move:
        add_moves(plan, surveyed.folders, surveyed.packed.packs, journal.load_all(state.journals))
    plan.free_bytes = shutil.disk_usage(nearest_existing(archive)).free
    return plan


def _rests_on(_scanned: ScannedFiles, plan: ImportPlan) -> Iterator[str]:
    """What the plan leaves out because the archive has it, or is to get it from another file."""
    to_come = {arrival.to: arrival.source for arrival in plan.arrivals}
    for source, at, kind in plan.present:
        if kind != "exact":
            yield from judged_files(source.path, to_come[at].path if at in to_come else at)
            continue
        if not source.packed:
            yield source.path
        if at not in to_come:
            yield at


def _backups(
    surveyed: Surveyed, plan: ImportPlan, executed: Executed, judges: Callable[[], Judge] | None
) -> BackupCheck | None:
    """What `missing` would find now. Each copy was read back, so no second scan is needed."""
    members, unread = surveyed.in_packs, surveyed.packed.skipped
    if not surveyed.in_folders and not members and not unread:
        return None
    files, reads = {file.path: file for file in surveyed.scanned.files}, surveyed.compared.reads
    sources = files | {file.path: file for file in members}
    for operation in executed.done:
        if operation.to and operation.action != "write":
            moved = sources[operation.path]._replace(path=operation.to, pack="")
            if operation.action == "copy":
                files[operation.to] = moved._replace(first_link=operation.to)
                reads.take_as_read([moved, files[operation.to]])
            else:  # it is looked for in its place in quarantine
                files[operation.path] = moved
    refused = {item.path for item in executed.skipped}
    for move in (move for family in plan.moves for move in family if move.source.path in refused):
        reads.doubt(files[path] for path in (move.source.path, move.keeper) if path in files)
    roots = tuple({*surveyed.scanned.roots, surveyed.archive})
    after = surveyed.with_files(
        replace(surveyed.scanned, roots=roots, files=sorted(files.values()))
    )
    check = partial(
        check_backups,
        sources=surveyed.folders,
        suffixes=("",),
        filtered=False,
        members=members,
        unread_members=unread,
    )
    return confirmed_backups(after.compared, judges, check)


def _planned(plan: ImportPlan) -> list[Operation]:
    arrivals = [
        Operation("write" if xmp else "copy", source.path, to, len(xmp) or source.size, to)
        for source, to, xmp, *_ in (*plan.arrivals, *plan.amendments)
    ]
    moves = (move for family in plan.moves for move in family)
    return arrivals + [
        Operation(DEFAULT_ACTION, move.source.path, move.keeper, move.source.size) for move in moves
    ]


def _account(
    state: State, plan: ImportPlan, executed: Executed | None, check: BackupCheck | None
) -> Imported:
    operations = executed.done if executed else _planned(plan)
    made = {operation.to for operation in operations}
    failed = {arrival.to for arrival in plan.arrivals if not arrival.xmp} - made
    skipped = (*plan.skipped, *(executed.skipped if executed else ()))
    return Imported(
        name=executed.name if executed and executed.done else None,
        applied=executed is not None,
        archive=plan.archive,
        operations=tuple(operations),
        present=tuple(
            PresentFile(item.source.path, item.source.size, item.at, item.kind)
            for item in plan.present
            if item.at not in failed
        ),
        superseded=tuple(
            Superseded(path, arrival.to)
            for arrival in plan.arrivals
            for path in arrival.supersedes
            if arrival.to in made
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
