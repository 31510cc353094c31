"""Quarantine whole folders whose every file has a copy in an archive."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from axdup.catalogue.state_folder import State, as_state
from axdup.change import journal, recovery
from axdup.change.executor import execute
from axdup.comparing.compare_scan import scan_to_compare
from axdup.comparing.missing_drives import ask_drives, folders_and_drives
from axdup.comparing.scanned_files import ScannedFiles
from axdup.comparing.source_libraries import survey_libraries
from axdup.display import command_line, quote
from axdup.fs.mounts import mount_points
from axdup.fs.spelling import true_path
from axdup.model.arguments import StrPath, as_paths
from axdup.model.cleaning import Cleaned, Operation
from axdup.model.errors import AxdupError
from axdup.model.filetypes import ANY_EXTENSION, MEDIA_EXTENSIONS
from axdup.model.paths import is_within, nearest
from axdup.model.plan import DetailedPlan, PlannedOperation
from axdup.model.settings import ScanOptions
from axdup.retiring.retire_operations import RETIRE_KINDS
from axdup.retiring.retire_planner import RETIRE, RetirementPlan, Scanned, plan_retirement
from axdup.scanning.scan_settings import make_settings, resolve_roots


@dataclass(frozen=True, kw_only=True)
class Retired(Cleaned):
    """What retiring did, or would do. Its other fields are those of `Cleaned`.

    `folders`: those that were asked for.
    `operations`: "quarantine" for each file, and "rmdir" for each folder.
    `safe`: whether nothing stands in the way.
    `left`, `skipped`: all that stands in the way, and the part of it that no import would mend.
    `applied`: whether the folders went to quarantine.
    `import_command`: for a shell. It brings the missing files into the archive.
    `warnings`: sentences to read first.
    """

    folders: tuple[str, ...]
    safe: bool
    applied: bool
    import_command: str | None
    warnings: tuple[str, ...]


def retire(
    folders: StrPath | Iterable[StrPath],
    archives: StrPath | Iterable[StrPath],
    *,
    apply: bool = False,
    state: StrPath | None = None,
) -> Retired:
    """Quarantine whole folders whose every file has a copy in an archive, as `axdup retire` does.

    An archive is a folder, or the name of a drive that is plugged in.
    Without `apply`, only say what would go. If the result is not `safe`, `left` says why.
    """
    state = as_state(state)
    archives = _folders_of(state, as_paths(archives))
    if not archives:
        raise AxdupError("No archive to look in was given.")
    tops = _topmost(as_paths(folders))
    first_archive, archives = true_path(archives[0]), resolve_roots(archives)
    for top in tops:
        _check(top, archives, true_path(str(state.path)))
    settings = make_settings([*tops, *archives], ScanOptions(), default_extensions=ANY_EXTENSION)
    with state.locked():
        if apply:
            with state.explaining():
                recovery.recover(state.journals)
        # As references, the folders are walked first, and so are known by their own paths.
        settings = replace(settings, references=tops)
        compared = scan_to_compare(state, settings, sources=tops, every_file=True)
        reads, journals = compared.reads, journal.load_all(state.journals)
        libraries = compared.libraries()

        def answer(scanned: ScannedFiles) -> RetirementPlan:
            files = (*scanned.files, *reads.unscanned)
            known = {file.path: Scanned(file.size, file.content) for file in files}
            return plan_retirement(tops, archives, known, journals, libraries)

        scanned, plan = reads.confirm(compared.scanned, answer, _rests_on)
        relied_on = set(_rests_on(scanned, plan))
        if unread := [item for item in scanned.skipped if item.path in relied_on]:
            plan = RetirementPlan(plan.folders, obstacles=unread)
        if absent := survey_libraries(state, tops, (), compared, ()).absent:
            plan = replace(plan, unit=[], freed=0, obstacles=[*plan.obstacles, *absent])
        warnings = [
            f"Part of the archive was not read: {quote(item.path)}: {item.reason}."
            for item in scanned.skipped
            if not nearest(item.path, tops)
        ]
        warnings += [
            f"The archive's {quote(path)} is damaged, and is no copy."
            for path in compared.possibly_corrupt
        ]
        planned = as_planned(plan, first_archive, warnings)
        return carry_out(state, plan, planned) if apply and planned.safe else planned


def _folders_of(state: State, archives: Sequence[str]) -> Sequence[str]:
    folders, names = folders_and_drives(state, archives)
    drives = ask_drives(state, names)
    if drives.away:
        raise AxdupError(
            f"The drive {quote(drives.away[0].name)} is away. Plug it in, so that its files can be"
            " compared."
        )
    return [*folders, *drives.folders]


def _rests_on(_scanned: ScannedFiles, plan: RetirementPlan) -> list[str]:
    return [path for item in plan.unit if item.keeper for path in (item.path, item.keeper)]


def carry_out(state: State, plan: RetirementPlan, planned: Retired) -> Retired:
    """The caller holds the state's lock."""
    with state.explaining():
        whole = DetailedPlan(RETIRE, [plan.unit])
        executed = execute(whole, state.journals, stage="Comparing", kinds=RETIRE_KINDS)
    changed = bool(executed.done) or executed.in_doubt
    return replace(
        planned,
        name=executed.name if changed else None,
        operations=_as_told(executed.done),
        left=tuple(executed.skipped),
        skipped=tuple(executed.skipped),
        reclaimable_bytes=plan.freed if executed.done else 0,
        safe=bool(executed.done),
        applied=bool(executed.done),
        _state=str(state.path),
    )


def _topmost(folders: Sequence[str]) -> tuple[str, ...]:
    for folder in folders:
        if os.path.islink(folder.rstrip("/")):
            raise AxdupError(f"{quote(folder)} is a symlink. Name the folder that it leads to.")
    real = resolve_roots(folders)
    return tuple(folder for folder in real if not nearest(folder, set(real) - {folder}))


def _check(folder: str, archives: Sequence[str], state: str) -> None:
    parent = os.path.dirname(folder)
    for archive in archives:
        if is_within(archive, folder) or os.path.samefile(archive, folder):
            raise AxdupError(f"The archive {quote(archive)} would go with {quote(folder)}.")
    if is_within(state, folder) or is_within(folder, state):
        raise AxdupError(f"The state folder {quote(state)} would change with {quote(folder)}.")
    if folder in mount_points() or os.path.ismount(folder):
        raise AxdupError(f"{quote(folder)} is a mount point. Retire the folders in it.")
    if not os.access(parent, os.W_OK):
        raise AxdupError(f"Cannot retire {quote(folder)}: you may not change {quote(parent)}.")


def as_planned(plan: RetirementPlan, archive: str, warnings: Sequence[str]) -> Retired:
    left = sorted(plan.missing + plan.obstacles, key=lambda item: item.path)
    return Retired(
        name=None,
        operations=_as_told(plan.unit),
        left=tuple(left),
        skipped=tuple(plan.obstacles),
        reclaimable_bytes=plan.freed,
        folders=plan.folders,
        safe=not left,
        applied=False,
        import_command=_import_command(plan, archive),
        warnings=tuple(warnings),
    )


def _as_told(operations: Iterable[Operation | PlannedOperation]) -> tuple[Operation, ...]:
    """To a user, each file goes to quarantine, and each folder is removed."""
    told = []
    for item in operations:
        if item.action != "folder":
            action = "rmdir" if item.action == "rmdir" else "quarantine"
            told.append(Operation(action, item.path, item.keeper, item.size, item.to))
    return tuple(told)


def _import_command(plan: RetirementPlan, archive: str) -> str | None:
    """None if no import would help. It takes no source that lies inside its archive."""
    paths = [item.path for item in plan.missing if not is_within(item.path, archive)]
    if not paths:
        return None
    holding = {nearest(path, plan.folders) for path in paths}
    words = ["axdup", "import", *(folder for folder in plan.folders if folder in holding)]
    words += ["--into", archive]
    if any(path.rpartition(".")[2].lower() not in MEDIA_EXTENSIONS for path in paths):
        words.append("--all-files")
    return command_line([*words, "--apply"])
