"""What `import` and `backup` ask of an archive or a backup: its drive, and its `.axdup/`."""

import os
from dataclasses import replace
from itertools import chain, count

from axdup.backups import drive_folders
from axdup.catalogue.drive_mounts import locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.record_file import has_memory, keys_of, read_header, write_record
from axdup.display import quote
from axdup.fs.errors import reason
from axdup.model.drives import LONGEST_NAME, Drive
from axdup.model.errors import AxdupError
from axdup.model.filters import MEMORY


def drive_at(store: DriveStore, path: str) -> Drive:
    """The drive whose top this real path is, or else a new one with no name."""
    read_header(path)  # which refuses a later release's
    here = [x for x in store.all_drives() if locate(store, x, [path]).path == path]
    drive = max(here, key=lambda x: x.is_named, default=None)
    # With no `.axdup/`, this may be a new folder in the place of one that was thrown away.
    if drive and (drive.is_named or has_memory(path)):
        return replace(drive, seen_at=path)
    name = path.encode(errors="replace").decode()
    for other in store.all_drives():
        if not other.is_named and (other in here or other.name == name):
            store.forget(other)
    return drive_folders.enter(store, name, path, is_named=False)[0]


def name_drive(store: DriveStore, drive: Drive) -> Drive:
    """One with no name gets that which it had on another computer, or else its folder's."""
    if drive.is_named:
        return drive
    sides = (side for x in MemoryStore(store).pairs_of(drive) for side in (x.archive, x.backup))
    earlier = [side.name for side in sides if side.identity == drive.identity]
    parent, folder = map(os.path.basename, os.path.split(drive.seen_at))
    plain = _as_name(folder)
    names = chain(
        map(_as_name, (*earlier, folder, f"{parent}-{folder}")),
        (f"{plain[: LONGEST_NAME - 4]}-{number}" for number in count(2)),
    )
    taken = {other.name for other in store.drives()}
    return store.give_name(drive, next(name for name in names if name not in taken))


def _as_name(text: str) -> str:
    printable = "".join(char for char in text if char.isprintable() and char != "/")
    return printable[:LONGEST_NAME].strip("- ") or "drive"


def write_memory(store: DriveStore, drive: Drive) -> bool:
    """Makes `.axdup/` say what the catalogue knows. False if it already did.

    The drive must have been refreshed under the same lock, so that nothing on the disk is news.
    """
    memory, top = MemoryStore(store), drive.seen_at
    drive = store.reread(drive)
    if memory.contents_key(drive) and memory.keys(drive) == keys_of(top):
        return False
    departures = memory.to_remember(drive)
    pairs, folders = memory.pairs_of(drive), memory.folders(drive)
    try:
        memory.save_keys(drive, *write_record(top, drive.identity, pairs, folders, departures))
    except OSError as error:
        folder = os.path.join(top, MEMORY)
        raise AxdupError(f"Cannot write {quote(folder)}: {reason(error)}.") from None
    return True
