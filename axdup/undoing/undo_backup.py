"""What the undo of a backup needs besides its operations."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from axdup.backups.memory import write_memory
from axdup.backups.mirror_plan import FileStamp, MirrorPlan, MirrorStep
from axdup.backups.refresh_drive import refresh_drive
from axdup.backups.run_mirror import run_mirrors
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_mounts import locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.state_folder import State
from axdup.change.quarantine import Quarantine, held_at
from axdup.display import quote
from axdup.fs.errors import Refused
from axdup.fs.opened import digest_at, status_at
from axdup.fs.tree import walk_tree
from axdup.model.errors import AxdupError
from axdup.model.journal import Intent
from axdup.model.paths import is_within, with_parents
from axdup.model.report import Skipped


def note_undone_backup(state: State, intents: Sequence[Intent]) -> None:
    """Makes the catalogue and `.axdup/` true again. If it cannot, the next backup does."""
    if not Catalogue.exists_in(str(state.workdir)):
        return
    paths = {intent.path for intent in intents}
    folders = set(map(os.path.dirname, paths))
    with suppress(AxdupError, OSError), Catalogue(str(state.workdir)) as catalogue:
        store = DriveStore(catalogue)
        for drive in filter(MemoryStore(store).archive_of, store.drives()):
            top = locate(store, drive).path
            if top and any(is_within(folder, top) for folder in folders):
                with suppress(AxdupError, OSError):
                    drive = replace(drive, seen_at=top)
                    refresh_drive(state, store, drive, allow_empty=True, undone=paths)
                    write_memory(store, drive)


def make_way(
    state: State, folders: Iterable[Quarantine], intents: Sequence[Intent]
) -> list[Skipped]:
    """Without a whole journal, what took a quarantined file's name cannot be traced.

    So it goes to a quarantine of its own. Returns where each such file is now.
    """
    plans = []
    for folder in folders:
        steps = {}
        for intent in intents:
            if (stored := held_at(intent)) and is_within(stored, folder.folder):
                with suppress(Refused, OSError):  # the undo will tell of it
                    for path in _in_the_way(stored, intent.path):
                        steps[path] = _leaving(path, folder.base)
        plans.append(MirrorPlan(folder.folder, folder.base, list(steps.values())))
    moved = (operation for done in run_mirrors(state, plans)[1] for operation in done.operations)
    return [Skipped(x.path, f"The newer file was moved to {quote(x.to or '')}") for x in moved]


def _in_the_way(stored: str, origin: str) -> Iterator[str]:
    path = next(filter(status_at, with_parents(origin)))
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        if path != origin or digest_at(path) != digest_at(stored):
            yield path
    elif path == origin:
        yield from (x.path for x in walk_tree(path) if x.is_file(follow_symlinks=False))


def _leaving(path: str, backup: str) -> MirrorStep:
    stamp = FileStamp.of(os.lstat(path))
    return MirrorStep("quarantine", os.path.relpath(path, backup), stamp.size, "", stamp)
