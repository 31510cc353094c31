"""List, add, update and forget drives. Nothing here writes to one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from axdup.backups import drive_folders
from axdup.backups.refresh_drive import DriveStatus, DriveUpdate, drive_status, refresh_drive
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_mounts import is_recognised, locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.record_file import has_memory, read_header
from axdup.catalogue.state_folder import State, as_state
from axdup.display import quote
from axdup.fs.spelling import true_path
from axdup.model.arguments import StrPath, as_paths
from axdup.model.drives import (
    LONGEST_NAME,
    Drive,
)
from axdup.model.errors import AxdupError
from axdup.model.paths import is_within
from axdup.model.settings import DEFAULT_READERS, Settings
from axdup.scanning.scan_settings import resolve_roots


def drives(*, state: StrPath | None = None) -> tuple[DriveStatus, ...]:
    """List the drives by name, as `axdup drives` does."""
    with read_store(as_state(state)) as store:
        return (
            tuple(drive_status(store, x, locate(store, x)) for x in store.drives()) if store else ()
        )


def add_drive(
    name: str,
    path: StrPath,
    *,
    readers: int = DEFAULT_READERS,
    state: StrPath | None = None,
) -> DriveUpdate:
    """Read every file in a folder, and remember it under a name, as `axdup drives add` does."""
    state = as_state(state)
    _check_name(name)
    (path,) = Settings(resolve_roots(as_paths(path)), readers=readers).roots
    read_header(path)  # which refuses a later release's, before the name is taken
    with open_store(state) as store:
        for drive in store.drives():
            is_here = locate(store, drive).path == path
            if is_here and drive.name == name:  # it takes up where it was interrupted, or updates
                return refresh_drive(state, store, replace(drive, seen_at=path), readers=readers)
            if is_here and (is_recognised(drive) or drive.hardware):  # or it may be a mirror
                raise AxdupError(f"{quote(path)} is already the drive {quote(drive.name)}.")
            if drive.name == name:
                raise AxdupError(
                    f"There is already a drive named {quote(name)}, last seen at"
                    f" {quote(drive.seen_at)}. Choose another name, or update or forget that one."
                )
        drive, warnings = drive_folders.enter(store, name, path)
        for other in store.all_drives():
            if not other.is_named and locate(store, other, [path]).path == path:
                # It knows what has happened since its `.axdup/` was written.
                store.forget(drive if has_memory(path) else other)
                if has_memory(path):
                    drive = store.give_name(replace(other, seen_at=path), name)
                break
        if not os.listdir(path):
            warnings.append(f"{quote(path)} is empty. If its disk is not mounted, forget it.")
        return refresh_drive(state, store, drive, readers=readers, warnings=warnings)


def update_drive(
    name: str,
    path: StrPath | None = None,
    *,
    allow_empty: bool = False,
    accept: StrPath | Iterable[StrPath] = (),
    readers: int = DEFAULT_READERS,
    state: StrPath | None = None,
) -> DriveUpdate:
    """Read what has changed on a drive, wherever it is mounted, as `axdup drives update` does.

    `path` is needed only if the drive is not found. `accept` takes changed files as edits.
    """
    state = as_state(state)
    with open_store(state) as store:
        drive = store.named(name)
        warnings: list[str] = []
        if path is None:
            drive = drive_folders.find(store, drive)
        else:
            drive, warnings = drive_folders.confirm(store, drive, resolve_roots(as_paths(path))[0])
        resolve_roots([drive.seen_at])  # which says why, if it cannot be read
        accepted = [_path_on(drive, typed) for typed in as_paths(accept)]
        return refresh_drive(
            state,
            store,
            drive,
            readers=readers,
            allow_empty=allow_empty,
            accepted=accepted,
            warnings=warnings,
        )


def _path_on(drive: Drive, typed: str) -> str:
    """It is given as for any other command, or else from the top of the drive."""
    if typed and "\0" not in typed:
        for path in map(true_path, (typed, os.path.join(drive.seen_at, typed))):
            if is_within(path, drive.seen_at) and os.path.exists(path):
                return path
    raise AxdupError(
        f"Cannot accept {quote(typed) or repr('')}: {quote(drive.name)} has no such file or folder."
    )


def forget_drive(name: str, *, state: StrPath | None = None) -> None:
    """Drop a drive from the catalogue, as `axdup drives forget` does. Its files stay."""
    with open_store(as_state(state)) as store:
        # An archive that only `import` knows goes by its path, as `status` shows it.
        unnamed = (x for x in store.all_drives() if not x.is_named and x.name == name)
        store.forget(next(unnamed, None) or store.named(name))


def drive_named(store: DriveStore, typed: str) -> Drive | None:
    """For where a folder or a drive's name may be typed. None if it is no name."""
    drive = next((x for x in store.drives() if x.is_named and x.name == typed), None)
    if drive and os.path.isdir(typed) and locate(store, drive).path != true_path(typed):
        raise AxdupError(
            f"{quote(typed)} is both a drive and another folder here. Write ./{quote(typed)} for"
            " the folder, or the drive's path."
        )
    return drive


def _check_name(name: str) -> None:
    is_plain = name.isprintable() and name == name.strip() and not name.startswith("-")
    if not is_plain or "/" in name or not 0 < len(name) <= LONGEST_NAME:
        raise AxdupError(
            f"Cannot name a drive {quote(name) or repr('')}. Use 1 to {LONGEST_NAME} printable"
            " characters, with no slash and no leading dash. The name comes before the path."
        )


@contextmanager
def read_store(state: State, *, with_unnamed: bool = False) -> Iterator[DriveStore | None]:
    """It takes no lock, so that it answers while a long job runs. None if nothing is stored yet."""
    exists = state.check() and Catalogue.exists_in(str(state.workdir))
    with Catalogue(str(state.workdir)) if exists else nullcontext() as catalogue:
        yield DriveStore(catalogue, with_unnamed=with_unnamed) if catalogue else None


@contextmanager
def open_store(state: State, *, with_unnamed: bool = False) -> Iterator[DriveStore]:
    with state.locked(), Catalogue(str(state.workdir)) as catalogue:
        yield DriveStore(catalogue, with_unnamed=with_unnamed)
