"""Keep an archive's `.axdup/` true through an import and its undo, and ask what was deleted."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from blake3 import blake3

from axdup.backups.memory import drive_at, write_memory
from axdup.backups.refresh_drive import refresh_drive
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_mounts import locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.record_file import has_memory, remove_record
from axdup.catalogue.state_folder import State
from axdup.change import recovery
from axdup.change.executor import Executed
from axdup.change.journal import Journal
from axdup.fs.errors import Refused
from axdup.fs.opened import digest_at
from axdup.importing.deleted_files import Deletions
from axdup.importing.import_plan import ImportPlan
from axdup.model.drives import Written
from axdup.model.errors import AxdupError
from axdup.model.filters import MEMORY
from axdup.model.journal import AdditionIntent
from axdup.model.paths import with_parents
from axdup.model.report import Skipped


@contextmanager
def _store(state: State) -> Iterator[DriveStore]:
    """The caller holds the state's lock."""
    with state.explaining():
        state.workdir.mkdir(parents=True, exist_ok=True)
        with Catalogue(str(state.workdir)) as catalogue:
            yield DriveStore(catalogue, with_unnamed=True)


def deletions_in(state: State, archive: str, readers: int) -> Deletions:
    """With those that no update has seen yet. Nothing is written to the archive."""
    if not os.path.isdir(archive):
        return {}
    with _store(state) as store:
        named = (locate(store, drive, [archive]).path for drive in store.drives() if drive.is_named)
        if not has_memory(archive) and archive not in named:
            return {}
        drive = drive_at(store, archive)
        refresh_drive(state, store, drive, readers=readers, allow_empty=True)
        deletions = MemoryStore(store).deletions(store.reread(drive))
    return {digest.hex(): gone for digest, gone in deletions.items()}


def remember_import(state: State, plan: ImportPlan, executed: Executed, readers: int) -> None:
    """The files have arrived, so a failure here is only added to what was skipped."""
    made = {operation.to for operation in executed.done if operation.action != "quarantine"}
    if not made:
        return
    # The catalogue has the digests of the copies already.
    sidecars = (item for item in plan.new_files if item.xmp)
    documents = {x.to: x.xmp for x in sidecars} | {x.to: x.xmp for x in plan.amendments}
    written = _as_written({to: blake3(documents[to]).hexdigest() for to in documents if to in made})
    try:
        with _store(state) as store:
            drive = drive_at(store, plan.archive)
            refresh_drive(state, store, drive, readers=readers, written=written)
            write_memory(store, drive)
    except AxdupError as error:
        why = f"It is not up to date. {str(error).removesuffix('.')}"
        executed.skipped.append(Skipped(os.path.join(plan.archive, MEMORY), why))


def _as_written(digests: Mapping[str, str]) -> dict[str, Written]:
    written = {}
    for path, digest in digests.items():
        with suppress(OSError):
            status = os.lstat(path)
            written[path] = Written(bytes.fromhex(digest), status.st_size, status.st_mtime_ns)
    return written


def note_undone_import(state: State, log: Journal) -> None:
    """To take an import back decides nothing about its photos. An undo needs no catalogue."""
    additions = [intent for intent in log.intents if isinstance(intent, AdditionIntent)]
    paths = {intent.path for intent in (*log.imports, *additions)}
    folders = {
        above for folder in set(map(os.path.dirname, paths)) for above in with_parents(folder)
    }
    restored = {}
    for intent in additions:
        with suppress(Refused, OSError):
            if intent.before and digest_at(intent.path) == intent.before.digest:
                restored[intent.path] = intent.before.digest
    for archive in filter(has_memory, sorted(folders)):
        with suppress(AxdupError, OSError), _store(state) as store:
            drive, memory = drive_at(store, archive), MemoryStore(store)
            written = _as_written(restored)
            refresh_drive(state, store, drive, allow_empty=True, written=written, undone=paths)
            drive = store.reread(drive)
            if drive.files or drive.is_named or memory.pairs_of(drive) or memory.deletions(drive):
                write_memory(store, drive)
            else:  # it has nothing to remember, so a folder that the import made can go too
                remove_record(archive)
                store.forget(drive)
                recovery.tidy_new_folders(log.all_intents)
