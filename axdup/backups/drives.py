"""List, add, update and forget drives. Nothing here writes to one."""

import glob
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

import numpy as np

from axdup.backups import drive_folders
from axdup.backups.examine_files import Examiner
from axdup.backups.update_files import update_files
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_mounts import is_recognised, locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.state_folder import State, as_state
from axdup.display import counted, quote
from axdup.fs.mounts import foreign_mounts
from axdup.fs.spelling import true_path
from axdup.fs.volumes import Identity, identify
from axdup.model import json_text
from axdup.model.arguments import StrPath, as_paths
from axdup.model.drives import Drive, DriveFile, Lapse, Whereabouts, time_text
from axdup.model.errors import AxdupError
from axdup.model.files import Files, Folder
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.landmarks import RecordedLandmarks
from axdup.model.paths import is_within
from axdup.model.places import Places
from axdup.model.report import Skipped
from axdup.model.settings import DEFAULT_READERS, Settings
from axdup.scanning.scan_settings import resolve_roots
from axdup.scanning.survey import survey_here
from axdup.scanning.walk import Walk, walk

_LONGEST_NAME = 64


@dataclass(frozen=True)
class DriveStatus:
    """A drive as `axdup drives` lists it. Times are in UTC, as in 2024-05-01T12:00:00Z."""

    name: str
    path: str  # where it is now, or else where it was last updated
    online: bool
    files: int
    bytes: int
    updated: str | None
    verified: str | None
    unverified: int
    damaged: int
    unread: int
    same_disk: tuple[str, ...]  # the other drives with which it counts as one copy
    doubt: str  # why something that looks like it was not taken for it
    unexplained: int = 0

    def _json(self) -> json_text.Fields:
        return dict(vars(self))  # even those at their default


@dataclass(frozen=True)
class DriveUpdate:
    """What adding or updating a drive found. A file that has moved is removed and added."""

    drive: DriveStatus
    added: int
    changed: int
    removed: int
    bytes_read: int
    skipped: tuple[Skipped, ...]
    warnings: tuple[str, ...]
    damaged: tuple[Skipped, ...] = ()  # all that the drive now has, each with the reason
    unexplained: tuple[Skipped, ...] = ()


def drives(*, state: StrPath | None = None) -> tuple[DriveStatus, ...]:
    """List the drives by name, as `axdup drives` does."""
    with read_store(as_state(state)) as store:
        return tuple(_status(store, x, locate(store, x)) for x in store.drives()) if store else ()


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
    settings = Settings(resolve_roots(as_paths(path)), ANY_EXTENSION, readers=readers)
    (path,) = settings.roots
    with open_store(state) as store:
        for drive in store.drives():
            is_here = locate(store, drive).path == path
            if is_here and drive.name == name:  # it takes up where it was interrupted, or updates
                return _read(state, store, replace(drive, seen_at=path), settings, [])
            if is_here and (is_recognised(drive) or drive.hardware):  # or it may be a mirror
                raise AxdupError(f"{quote(path)} is already the drive {quote(drive.name)}.")
            if drive.name == name:
                raise AxdupError(
                    f"There is already a drive named {quote(name)}, last seen at"
                    f" {quote(drive.seen_at)}. Choose another name, or update or forget that one."
                )
        drive, warnings = drive_folders.enter(store, name, path)
        if not os.listdir(path):
            warnings.append(f"{quote(path)} is empty. If its disk is not mounted, forget it.")
        return _read(state, store, drive, settings, warnings)


def update_drive(
    name: str,
    path: StrPath | None = None,
    *,
    allow_empty: bool = False,
    accept: StrPath | Iterable[StrPath] = (),
    readers: int = DEFAULT_READERS,
    state: StrPath | None = None,
) -> DriveUpdate:
    """Read what has changed on a drive, wherever it is mounted, as `axdup drives update` does."""
    state = as_state(state)
    with open_store(state) as store:
        drive = store.named(name)
        warnings: list[str] = []
        if path is None:
            drive = drive_folders.find(store, drive)
        else:
            drive, warnings = drive_folders.confirm(store, drive, resolve_roots(as_paths(path))[0])
        settings = Settings(resolve_roots([drive.seen_at]), ANY_EXTENSION, readers=readers)
        accepted = [_path_on(drive, typed) for typed in as_paths(accept)]
        return _read(state, store, drive, settings, warnings, accepted, allow_empty=allow_empty)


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
        store.forget(store.named(name))


def _check_name(name: str) -> None:
    is_plain = name.isprintable() and name == name.strip() and not name.startswith("-")
    if not is_plain or "/" in name or not 0 < len(name) <= _LONGEST_NAME:
        raise AxdupError(
            f"Cannot name a drive {quote(name) or repr('')}. Use 1 to {_LONGEST_NAME} printable"
            " characters, with no slash and no leading dash. The name comes before the path."
        )


@contextmanager
def read_store(state: State) -> Iterator[DriveStore | None]:
    """It takes no lock, so that it answers while a long job runs. None if nothing is stored yet."""
    exists = state.check() and Catalogue.exists_in(str(state.workdir))
    with Catalogue(str(state.workdir)) if exists else nullcontext() as catalogue:
        yield DriveStore(catalogue) if catalogue else None


@contextmanager
def open_store(state: State) -> Iterator[DriveStore]:
    with state.locked(), Catalogue(str(state.workdir)) as catalogue:
        yield DriveStore(catalogue)


def _read(
    state: State,
    store: DriveStore,
    drive: Drive,
    settings: Settings,
    warnings: list[str],
    accepted: Sequence[str] = (),
    *,
    allow_empty: bool = False,
) -> DriveUpdate:
    started, top = time.time(), drive.seen_at
    place = identify(top)
    foreign = foreign_mounts(top)
    if drive.updated is None:  # once, so that a nightly update stays quiet
        warnings += [f"{quote(path)} is another file system, and was left out." for path in foreign]
    settings = replace(settings, exclude=tuple(map(glob.escape, left_out_of(top))))
    found = walk(settings)
    if drive.files and not len(found.files) and not found.skipped and not allow_empty:
        raise AxdupError(
            f"{quote(top)} had {counted(drive.files, 'file')} and now has none. Is it mounted?"
            " If you emptied it, update it with --allow-empty."
        )
    files = _without_caches(found, top)
    folders = [_as_stored(folder, drive, place) for folder in files.folders]
    found = replace(found, files=Files(folders, files.names, files.rows))
    survey = survey_here(settings, str(state.workdir), found)
    if not os.path.isdir(top) or identify(top) != place:
        raise AxdupError(f"{quote(top)} was unplugged while it was read. Plug it in and try again.")
    skipped = survey.inventory.skipped
    store.save_place(drive)
    added, removed = update_files(store, drive, survey.hashed, skipped, foreign, started)
    where = Whereabouts(top, place.has_lasting_inodes)
    edited = _take_edits(store, drive, where, accepted, settings.readers)
    warnings += [
        f"There was no change to accept in {quote(path)}."
        for path in accepted
        if not any(is_within(taken, path) for taken in edited)
    ]
    drive_folders.join_disks(store, store.named(drive.name))
    amiss = sorted(_amiss(store, drive), key=lambda file: file.path)
    told = [
        (file.is_unexplained, Skipped(where.path_of(file), file.damage or "")) for file in amiss
    ]
    return DriveUpdate(
        drive=_status(store, store.named(drive.name), Whereabouts(top)),
        added=added,
        changed=len(edited),
        removed=removed,
        bytes_read=survey.tally.bytes_read,
        skipped=tuple(skipped),
        warnings=tuple(warnings),
        damaged=tuple(item for is_unexplained, item in told if not is_unexplained),
        unexplained=tuple(item for is_unexplained, item in told if is_unexplained),
    )


def _take_edits(
    store: DriveStore, drive: Drive, where: Whereabouts, accepted: Sequence[str], readers: int
) -> list[str]:
    """Judges the changed files, and returns the paths of those whose new bytes are now right.

    A folder that is accepted stands for its unexplained files. A damaged one must be named.
    """
    changed = {x.id: x for x in store.lapsed(drive.id) if x.lapse == Lapse.CHANGED}
    for file in _amiss(store, drive):
        if file.is_unexplained or where.path_of(file) in accepted:
            changed[file.id] = file
    if not changed:
        return []
    examiner, taken = Examiner(store, readers), []
    examiner.places[drive.id] = where
    examiner.examine(changed.values())
    for file in changed.values():
        path = where.path_of(file)
        reading = examiner.edited.get(path)
        if any(is_within(path, top) for top in accepted):
            reading = reading or examiner.unexplained.get(path)
        if path in accepted:
            reading = reading or examiner.damaged.get(path)
        if reading and reading.digest:
            store.note_edit(file.digest, digest := bytes.fromhex(reading.digest))
            store.take_edit(file, reading.status, digest)
            taken.append(path)
    return taken


def _amiss(store: DriveStore, drive: Drive) -> list[DriveFile]:
    """Its damaged and unexplained files."""
    return [x for x in store.damaged() if x.drive == drive.id and x.lapse != Lapse.CHANGED]


def _without_caches(found: Walk, top: str) -> Files:
    """A file in one is no backup. But a drive that lies in one was named on purpose."""
    places, files = Places(landmarks=RecordedLandmarks.of(found.landmarks)), found.files
    if places.of_folder(top).why_transient:
        return files
    lasting = [not places.of_folder(folder.path).why_transient for folder in files.folders]
    return files.only(np.array(lasting, np.bool_)[files.rows["folder"]])


def left_out_of(top: str) -> list[str]:
    """The folders that are no part of the drive at `top`."""
    place = identify(top)
    # At the top of ext4, this one is root's alone.
    return [*foreign_mounts(top), os.path.join(place.mount.point, "lost+found")]


def _as_stored(folder: Folder, drive: Drive, place: Identity) -> Folder:
    """The folder as the catalogue knows it on this drive, whichever mount shows it."""
    if place.volume != drive.volume or place.mount.is_in_a_home:
        folder = replace(folder, volume=drive.volume)
    return folder if folder.has_lasting_inodes else replace(folder, inode=0)


def _status(store: DriveStore, drive: Drive, where: Whereabouts) -> DriveStatus:
    others = (x for x in store.drives() if x.id != drive.id)
    amiss = _amiss(store, drive)
    return DriveStatus(
        name=drive.name,
        path=where.path or drive.seen_at,
        online=where.path is not None,
        files=drive.files,
        bytes=drive.bytes,
        updated=time_text(drive.updated),
        verified=time_text(drive.verified),
        unverified=drive.unverified,
        damaged=sum(not file.is_unexplained for file in amiss),
        unexplained=sum(file.is_unexplained for file in amiss),
        unread=drive.unread,
        same_disk=tuple(other.name for other in others if other.disk == drive.disk),
        doubt=where.doubt,
    )
