"""Drives as the archives that `missing` looks in. One that is away answers from the catalogue."""

import functools
import glob
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from axdup.backups.drive_listing import left_out_of
from axdup.backups.drives import drive_named, open_store, read_store
from axdup.catalogue.drive_mounts import is_on_its_volume, is_other_hardware, is_recognised, locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.state_folder import State
from axdup.comparing.missing_files import Backup, holds_anything
from axdup.comparing.scanned_files import File
from axdup.display import command_line, quote
from axdup.fs.spelling import true_path
from axdup.fs.statuses import signed
from axdup.fs.volumes import identify
from axdup.model import json_text
from axdup.model.drives import Drive, DriveFile, time_text, update_command
from axdup.model.errors import AxdupError
from axdup.model.paths import is_within


@dataclass(frozen=True)
class AskedDrive:
    """A drive that `missing` was asked to look in.

    `name`, `online`: what it is called, and whether it is plugged in.
    `path`: where it is now, or else where it was last updated.
    `as_of`: if it is away, when it was last updated, in UTC.
    `doubt`: why something that looks like it was not taken for it.
    """

    name: str
    path: str
    online: bool
    as_of: str | None = None
    doubt: str = ""

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "name", "online", "as_of")


class AskedDrives(NamedTuple):
    told: tuple[AskedDrive, ...] = ()
    away: tuple[Drive, ...] = ()

    @property
    def folders(self) -> list[str]:
        return [drive.path for drive in self.told if drive.online]

    def excludes(self, others: Sequence[str]) -> list[str]:
        """For what is no part of the plugged-in drives, unless the other folders have it."""
        return [
            glob.escape(path)
            for top in self.folders
            for path in left_out_of(top)
            if not any(is_within(root, path) for root in (*others, *self.folders))
            if not any(is_within(path, root) for root in others)
        ]


def folders_and_drives(state: State, archives: Sequence[str]) -> tuple[list[str], list[str]]:
    """Parts the paths from the names of drives, which have no slash."""
    names = []
    if words := [typed for typed in archives if typed and "/" not in typed]:
        with read_store(state) as store:
            for word in words:
                is_drive = store and drive_named(store, word)
                if os.path.isdir(word):
                    continue
                if is_drive:
                    names.append(word)
                elif not os.path.lexists(word):
                    raise AxdupError(
                        f"There is no drive or folder named {quote(word)}."
                        " `axdup drives` lists the drives."
                    )
    return [typed for typed in archives if typed not in names], names


def ask_drives(state: State, names: Sequence[str]) -> AskedDrives:
    if not names:
        return AskedDrives()
    told, away = [], []
    with open_store(state) as store:
        for drive in map(store.named, dict.fromkeys(names)):
            if drive.updated is None:
                raise AxdupError(
                    f"The drive {quote(drive.name)} has not been read to the end."
                    f" Plug it in and run: {update_command(drive.name)}"
                )
            where = locate(store, drive)
            if where.path:
                told.append(AskedDrive(drive.name, where.path, online=True))
            else:
                as_of = time_text(drive.updated)
                told.append(AskedDrive(drive.name, drive.seen_at, False, as_of, where.doubt))
                away.append(drive)
    return AskedDrives(tuple(told), tuple(away))


def refuse_empty_places(state: State, archives: Sequence[str]) -> None:
    """In the place that a drive has left, every photo would seem to be missing."""
    paths = map(true_path, filter(None, archives))
    empty = [path for path in paths if not os.path.lexists(path) or not holds_anything(path)]
    if not empty:
        return
    with read_store(state) as store:
        places = {drive: locate(store, drive).path for drive in store.drives()} if store else {}
    for path in empty:
        if any(place and is_within(path, place) for place in places.values()):
            continue
        gone = {
            drive.name: place
            for drive, place in places.items()
            if place != drive.seen_at
            if is_within(path, drive.seen_at) or is_within(drive.seen_at, path)
        }
        if gone:
            raise AxdupError(f"{quote(path)} has no files. {_where_they_went(gone)}")


def _where_they_went(places: Mapping[str, str | None]) -> str:
    if len(places) > 1:
        names = ", ".join(map(quote, places))
        return f"These drives were there, and are away: {names}. Ask one with --in NAME."
    ((name, place),) = places.items()
    option = command_line(["--in", name])
    if place:
        return f"The drive {quote(name)} is now at {quote(place)}. Use {option}."
    return f"The drive {quote(name)} is away. Plug it in, or ask what it had with {option}."


class Remembered:
    """What the drives that are away held, as backups of a source's files."""

    def __init__(self, store: DriveStore, drives: Iterable[Drive]) -> None:
        self._store, self._drives = store, {drive.id: drive for drive in drives}
        self._identify = functools.cache(identify)

    def best_for(self, originals: Sequence[File]) -> Backup:
        """The originals are all the source's files that have one content."""
        first = originals[0]
        if first.content == first.first_link:  # it has no digest
            return Backup.NONE
        copies = self._store.with_digest(bytes.fromhex(first.content))
        worths = (self._worth(copy, originals) for copy in copies if copy.drive in self._drives)
        return max(worths, default=Backup.NONE)

    def _worth(self, copy: DriveFile, originals: Sequence[File]) -> Backup:
        if not copy.counts:
            return Backup.DAMAGED if copy.damage else Backup.NONE
        if any(self._may_be(copy, file) for file in originals if not file.pack):
            return Backup.UNSURE
        return Backup.REMEMBERED

    def _may_be(self, copy: DriveFile, file: File) -> bool:
        """A drive also seems away if its folder was renamed, or its disk is not recognised."""
        drive = self._drives[copy.drive]
        try:
            place = self._identify(file.folder)
            if is_on_its_volume(drive, place):
                if place.has_lasting_inodes and copy.inode:
                    return copy.inode == signed(os.lstat(file.path).st_ino)
                return copy.mtime_ns == file.mtime_ns
        except OSError:
            return True
        is_known = is_recognised(drive) and place.is_recognised and not place.mount.relays
        if is_known or is_other_hardware(drive, place):
            return False
        its_path = os.path.join(place.inner_path, os.path.basename(file.path))
        is_in_its_place = its_path == os.path.join(drive.inner_path, copy.path)
        return is_in_its_place and copy.mtime_ns == file.mtime_ns
