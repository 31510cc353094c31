"""Count on how many disks each content is, and sum that by folder."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from axdup.catalogue.drive_store import DriveStore, Run
from axdup.catalogue.memory_store import MemoryStore
from axdup.model import json_text
from axdup.model.drives import Drive
from axdup.model.files import Mask, Numbers
from axdup.model.filters import is_litter

_ROW = np.dtype([("digest", "V32"), ("size", "i8"), ("damaged", "?"), ("sound", "?")])
_ROWS = """
SELECT ifnull(damage.digest, files.digest), size, unexplained IS 0, damage.file IS NULL
FROM files LEFT JOIN damage ON damage.file = files.id WHERE id BETWEEN ? AND ? ORDER BY id
"""
_NAMES = "SELECT name FROM json_each(?) CROSS JOIN files ON files.id = value ORDER BY key"
_CONTENTS_AT_ONCE = 2000

MOST_FOLDERS = 20  # in a list that a person can act on


class Census:
    """All the files of some runs at once, in the runs' order. Each array has an item for each.

    It reads the rows in the order in which they are stored. Going by `drive_contents` would jump
    about the catalogue for each file's digest, since two contents may share a key.
    """

    def __init__(self, store: DriveStore, runs: Sequence[Run]) -> None:
        self._db, self.runs = store.db, runs
        lengths = np.array([run.last_file - run.first_file + 1 for run in runs], np.int64)
        self._starts = np.cumsum(lengths) - lengths
        self._offsets = np.array([run.first_file for run in runs], np.int64) - self._starts
        cursors = (self._db.execute(_ROWS, (run.first_file, run.last_file)) for run in runs)
        rows = np.fromiter(chain.from_iterable(cursors), _ROW, lengths.sum())
        self.digest, self.size = rows["digest"], rows["size"]
        self.content = _numbered(self.digest)  # equal for equal digests, and counted from 0
        self.contents = int(self.content.max(initial=-1)) + 1
        self.run = np.repeat(np.arange(len(runs), dtype=np.int32), lengths)
        self.drive = np.repeat(np.array([run.drive for run in runs], np.int32), lengths)
        self.damaged: Mask = rows["damaged"]
        self.sound: Mask = rows["sound"]
        for drive in store.drives():
            self._leave_out_lapsed(drive)

    def ids(self, numbers: Numbers) -> NDArray[np.int64]:
        """Those of these files in the catalogue."""
        ids: NDArray[np.int64] = numbers + self._offsets[self.run[numbers]]
        return ids

    def _leave_out_lapsed(self, drive: Drive) -> None:
        query = "SELECT file FROM drive_contents WHERE drive = ? AND lapse > 0"
        lapsed = [file for (file,) in self._db.execute(query, (drive.id,))]
        if not lapsed:
            return
        numbers = np.flatnonzero(self.drive == drive.id)
        self.sound[numbers[np.isin(self.ids(numbers), lapsed)]] = False

    def contents_of(self, files: Mask | Numbers) -> Mask:
        """For each content, whether one of these files has it."""
        found = np.zeros(self.contents, np.bool_)
        found[self.content[files]] = True
        return found

    def having(self, digests: Collection[bytes], among: Mask) -> Mask:
        """Those of the files that should have one of these digests."""
        found = np.zeros(len(among), np.bool_)
        if digests:
            found[among] = [digest.tobytes() in digests for digest in self.digest[among]]
        return found

    def names(self, files: Mask) -> Iterator[tuple[int, Run, bytes]]:
        """The number, run and name of each of these files."""
        query = "SELECT name FROM files WHERE id BETWEEN ? AND ? ORDER BY id"
        for place in np.flatnonzero(np.bincount(self.run[files])).tolist():
            run = self.runs[place]
            rows = self._db.execute(query, (run.first_file, run.last_file))
            for number, (name,) in enumerate(rows, int(self._starts[place])):
                if files[number]:
                    yield number, run, name

    def copies_of(self, files: Numbers) -> Iterator[list[tuple[Run, bytes, bool]]]:
        """For each, the files with its content: their run, their name and whether they are sound.

        They come in order of drive and of id. No two of `files` may have one content.
        """
        turn = np.full(self.contents, -1, np.int32)
        turn[self.content[files]] = np.arange(len(files))
        numbers = np.flatnonzero(turn[self.content] >= 0)
        turns = turn[self.content[numbers]]
        numbers = numbers[np.lexsort((self.drive[numbers], turns))]
        edges = np.concatenate([[0], np.cumsum(np.bincount(turns))])
        for first in range(0, len(files), _CONTENTS_AT_ONCE):
            ends = edges[first : first + _CONTENTS_AT_ONCE + 1]
            some = numbers[ends[0] : ends[-1]]
            runs = map(self.runs.__getitem__, self.run[some].tolist())
            names = self._db.execute(_NAMES, (json.dumps(self.ids(some).tolist()),))
            found = list(zip(runs, chain(*names), self.sound[some].tolist(), strict=True))
            yield from (found[start:end] for start, end in pairwise((ends - ends[0]).tolist()))


def _numbered(digests: NDArray[np.void]) -> NDArray[np.int32]:
    """Sorting by the first 8 bytes is several times faster, and nearly always enough."""
    words = digests.view(np.dtype([("words", "u8", 4)]))["words"].T
    order = np.argsort(words[0])
    is_new = _differs_from_previous(words, order)
    if (is_new != _differs_from_previous(words[:1], order)).any():
        order = np.lexsort(words)
        is_new = _differs_from_previous(words, order)
    numbers = np.zeros(len(digests), np.int32)
    numbers[order[1:]] = np.cumsum(is_new, dtype=np.int32)
    return numbers


def _differs_from_previous(words: NDArray[np.uint64], order: Numbers) -> Mask:
    differs = np.zeros(len(order[1:]), np.bool_)
    for word in words:
        ordered = word[order]
        differs |= ordered[1:] != ordered[:-1]
    return differs


@dataclass(frozen=True)
class FolderCopies:
    """A folder at `path` on a `drive`.

    `files`, `bytes`: each content is counted once, in one of the folders that have it.
    `copies`: the fewest that any of them has.
    """

    drive: str | None
    path: str
    files: int
    bytes: int
    copies: int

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


def deleted_files(census: Census, memory: MemoryStore) -> Mask:
    """The files on backups, and on no drive, that were deleted or edited in an archive.

    They need no further copy. On any other drive such a file counts: it may have been moved there.
    """
    deleted = np.zeros(len(census.digest), np.bool_)
    for pair in memory.pairs():
        archive, backup = memory.drive_of(pair.archive), memory.drive_of(pair.backup)
        if archive and backup:
            follows = (census.drive == backup.id) | (census.drive < 0)
            deleted |= census.having(memory.deletions(archive), among=follows)
    return deleted


class Count:
    """`asked` has, for a place's id, the prefixes of the folders in it that were asked about."""

    def __init__(
        self,
        census: Census,
        places: Mapping[int, Place],
        asked: Mapping[int, Sequence[bytes]],
        fewer_than: int | None,
        left_out: Mask | None = None,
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
        if left_out is not None:
            wanted &= ~left_out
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


def _shared_prefix(prefixes: Iterable[str]) -> str:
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
                row.prefix = _shared_prefix([row.prefix, part.prefix])
            row.files += part.files
            row.bytes += part.bytes
            row.copies = min(row.copies, part.copies)
        else:
            rows[key] = replace(part)
    return list(rows.values())
