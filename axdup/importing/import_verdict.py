"""Whether the sources can be wiped once an import is done."""

from dataclasses import replace

from axdup.change.executor import Executed
from axdup.comparing.missing_files import BackupCheck, BackupSearch, MissingFile
from axdup.comparing.scanned_files import File, as_files
from axdup.importing.import_plan import ImportPlan
from axdup.importing.import_scan import ImportScan
from axdup.model.source_files import SOUND_COPY


def check_backups(scan: ImportScan, plan: ImportPlan, executed: Executed) -> BackupCheck | None:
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
        scan.folders,
        members,
        unread,
        scan.takeouts,
        scan.libraries,
        scan.tags.packed_sidecars,
        sound_copies=sound,
    )
    check = _without_deleted(search.confirmed(after.compared, scan.judges), plan)
    return _with_tags(check, plan, executed)


def _without_deleted(check: BackupCheck, plan: ImportPlan) -> BackupCheck:
    """They are not to be imported. But the source may have their last copy, so it is not safe."""
    paths = {file.path for file in plan.deleted}
    missing = tuple(file for file in check.missing if file.path not in paths)
    deleted = [file for file in check.missing if file.path in paths]
    checked = replace(
        check.checked,
        files=check.checked.files - len(deleted),
        bytes=check.checked.bytes - sum(file.size for file in deleted),
    )
    return replace(check, checked=checked, missing=missing, deleted=len(deleted))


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
        without_tags=check.without_tags + len(lacking),
        names_left_behind=plan.names_left_behind,
    )
