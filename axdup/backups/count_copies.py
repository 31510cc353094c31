"""Count on how many disks each content is, and sum that by folder."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from axdup.backups.census import Census
from axdup.model import json_text
from axdup.model.drives import Drive
from axdup.model.files import Mask, Numbers
from axdup.model.filters import is_litter

MOST_FOLDERS = 20  # in a list that a person can act on


@dataclass(frozen=True)
class FolderCopies:
    """Each content is counted once, in one of the folders that have it."""

    drive: str | None
    path: str
    files: int
    bytes: int
    copies: int  # the fewest that any of them has

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "drive", "files", "bytes", "copies")


@dataclass(frozen=True)
class Place:
    """A drive, or a folder that was asked about and is on no drive."""

    id: int  # as in its runs
    path: str  # where it is now, or else where it was last seen
    online: bool
    drive: Drive | None = None

    @property
    def name(self) -> str | None:
        return self.drive.name if self.drive else None


class Count:
    """`asked` has, for a place's id, the prefixes of the folders in it that were asked about."""

    def __init__(
        self,
        census: Census,
        places: Mapping[int, Place],
        asked: Mapping[int, Sequence[bytes]],
        fewer_than: int | None,
    ) -> None:
        self.census, self.places = census, places
        self.drives = [place.drive for place in places.values() if place.drive]
        self.copies = np.zeros(census.contents, np.int32)  # for each content
        for disk in {drive.disk for drive in self.drives}:
            self.copies += self.on_disk(disk)
        runs = [run.prefix.startswith(tuple(asked.get(run.drive, ()))) for run in census.runs]
        has_bytes = (census.size > 0) | census.damaged  # damage may have cut it to nothing
        wanted = np.array(runs, np.bool_)[census.run] & has_bytes
        if fewer_than is not None:
            wanted &= (self.copies < fewer_than)[census.content]
        self._leave_out_litter(wanted)
        self.files = self._one_for_each_content(wanted)

    def on_disk(self, disk: str) -> Mask:
        """For each content, whether the disk has a sound copy."""
        return self.on_drives(drive for drive in self.drives if drive.disk == disk)

    def on_drives(self, drives: Iterable[Drive]) -> Mask:
        census = self.census
        return census.contents_of(census.sound & np.isin(census.drive, [x.id for x in drives]))

    def _leave_out_litter(self, wanted: Mask) -> None:
        for number, run, name in self.census.names(wanted):
            if is_litter(f"{self.places[run.drive].path}/{os.fsdecode(run.prefix + name)}"):
                wanted[number] = False

    def _one_for_each_content(self, wanted: Mask) -> Numbers:
        """The best one to copy from: sound, and plugged in."""
        census = self.census
        is_here = np.isin(census.drive, [x.id for x in self.places.values() if x.online])
        chosen = np.zeros(len(wanted), np.bool_)
        for preferred in (census.sound & is_here, census.sound, True):
            is_open = ~census.contents_of(chosen)[census.content]
            numbers = np.flatnonzero(wanted & preferred & is_open)
            _, firsts = np.unique(census.content[numbers], return_index=True)
            chosen[numbers[firsts]] = True
        return np.flatnonzero(chosen)

    def folders(self) -> list[FolderCopies]:
        """Largest first. Subfolders are summed into their parents until the list is short."""
        census, files = self.census, self.files
        runs, starts, counts = np.unique(census.run[files], return_index=True, return_counts=True)
        sizes = np.add.reduceat(census.size[files], starts)
        fewest = np.minimum.reduceat(self.copies[census.content[files]], starts)
        sums = []
        for number, *figures in zip(
            *(x.tolist() for x in (runs, counts, sizes, fewest)), strict=True
        ):
            run = census.runs[number]
            sums.append(_Sum(run.drive, os.fsdecode(run.prefix), *figures))
        folders = []
        for row in _shortened(sums):
            place = self.places[row.place]
            path = os.path.normpath(os.path.join(place.path, row.prefix))
            folders.append(FolderCopies(place.name, path, row.files, row.bytes, row.copies))
        return sorted(folders, key=lambda folder: (-folder.bytes, folder.path))


@dataclass(slots=True)
class _Sum:
    place: int
    prefix: str
    files: int
    bytes: int
    copies: int


def shared_prefix(prefixes: Iterable[str]) -> str:
    """That of the deepest folder which holds all of these."""
    return os.path.join(os.path.commonpath(list(prefixes)), "")


def _shortened(sums: Sequence[_Sum]) -> list[_Sum]:
    rows = whole_places = _summed(sums, 0)
    for depth in range(1, max((row.prefix.count("/") for row in sums), default=0) + 1):
        finer = _summed(sums, depth)
        # A long list, of which the largest are shown, says more than one line for each drive.
        if len(finer) > MOST_FOLDERS and len(rows) > len(whole_places):
            break
        rows = finer
    return rows


def _summed(sums: Iterable[_Sum], depth: int) -> list[_Sum]:
    rows: dict[tuple[object, ...], _Sum] = {}
    for part in sums:
        key = (part.place, *part.prefix.split("/", depth)[:-1])
        if row := rows.get(key):
            if not part.prefix.startswith(row.prefix):
                row.prefix = shared_prefix([row.prefix, part.prefix])
            row.files += part.files
            row.bytes += part.bytes
            row.copies = min(row.copies, part.copies)
        else:
            rows[key] = replace(part)
    return list(rows.values())
