"""All the drives' files at once, as arrays, to count their copies."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from axdup.catalogue.drive_store import DriveStore, Run
from axdup.model.drives import Drive
from axdup.model.files import Mask, Numbers

_ROW = np.dtype([("digest", "V32"), ("size", "i8"), ("damaged", "?"), ("sound", "?")])
_ROWS = """
SELECT ifnull(damage.digest, files.digest), size, unexplained IS 0, damage.file IS NULL
FROM files LEFT JOIN damage ON damage.file = files.id WHERE id BETWEEN ? AND ? ORDER BY id
"""


class Census:
    """The files of some runs, numbered in the runs' order. Each array has an item for each file.

    It reads the rows in the order in which they are stored. Going by `drive_contents` would jump
    about the catalogue for each file's digest, since two contents may share a key.
    """

    def __init__(self, store: DriveStore, runs: Sequence[Run]) -> None:
        self._db, self.runs = store.db, runs
        lengths = np.array([run.last_file - run.first_file + 1 for run in runs], np.int64)
        self._starts = np.cumsum(lengths) - lengths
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

    def _leave_out_lapsed(self, drive: Drive) -> None:
        query = "SELECT file FROM drive_contents WHERE drive = ? AND lapse > 0"
        lapsed = [file for (file,) in self._db.execute(query, (drive.id,))]
        if not lapsed:
            return
        offsets = np.array([run.first_file for run in self.runs], np.int64) - self._starts
        numbers = np.flatnonzero(self.drive == drive.id)
        self.sound[numbers[np.isin(numbers + offsets[self.run[numbers]], lapsed)]] = False

    def contents_of(self, files: Mask | Numbers) -> Mask:
        """For each content, whether one of these files has it."""
        found = np.zeros(self.contents, np.bool_)
        found[self.content[files]] = True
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
