"""Drives as the archives that `missing` looks in."""

import glob
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from axdup.backups import drives as drive_cases
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_mounts import locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.state_folder import State
from axdup.comparing.missing_files import holds_anything
from axdup.comparing.missing_records import AskedDrive
from axdup.display import command_line, quote
from axdup.fs.spelling import true_path
from axdup.model.drives import Drive
from axdup.model.errors import AxdupError
from axdup.model.paths import is_within


class Asked(NamedTuple):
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
            for path in drive_cases.left_out_of(top)
            if not any(is_within(root, path) for root in (*others, *self.folders))
            if not any(is_within(path, root) for root in others)
        ]


def find(state: State, names: Sequence[str]) -> Asked:
    if not names:
        return Asked()
    told, away = [], []
    with drive_cases.open_store(state) as store:
        for drive in map(store.named, dict.fromkeys(names)):
            if drive.updated is None:
                command = command_line(["axdup", "drives", "update", drive.name])
                raise AxdupError(
                    f"The drive {quote(drive.name)} has not been read to the end."
                    f" Plug it in and run: {command}"
                )
            where = locate(store, drive)
            if where.path:
                told.append(AskedDrive(drive.name, where.path, online=True))
            else:
                as_of = drive_cases.time_text(drive.updated)
                told.append(AskedDrive(drive.name, drive.seen_at, False, as_of, where.doubt))
                away.append(drive)
    return Asked(tuple(told), tuple(away))


def refuse_empty_places(state: State, archives: Sequence[str]) -> None:
    """In the place that a drive has left, every photo would seem to be missing."""
    paths = map(true_path, filter(None, archives))
    empty = [path for path in paths if not os.path.lexists(path) or not holds_anything(path)]
    with state.explaining():
        if not empty or not state.check() or not Catalogue.exists_in(str(state.workdir)):
            return
    with Catalogue(str(state.workdir)) as catalogue:
        store = DriveStore(catalogue)
        places = {drive: locate(store, drive).path for drive in store.drives()}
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
        return f"These drives were there, and are away: {names}. Ask one with --drive NAME."
    ((name, place),) = places.items()
    option = command_line(["--drive", name])
    if place:
        return f"The drive {quote(name)} is now at {quote(place)}. Use {option}."
    return f"The drive {quote(name)} is away. Plug it in, or ask what it held with {option}."
