"""The files of a review as columns, so that sums and looks at the disk cost little for each."""

from collections.abc import Collection, Sequence
from itertools import chain, pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from axdup.fs import batches
from axdup.fs.statuses import STATUS, failure
from axdup.model.files import Mask, Numbers, Rows
from axdup.model.report import Group

Sizes: TypeAlias = NDArray[np.int64]


class FileColumns:
    """A row for each file, group after group. They follow from the report, and never change."""

    def __init__(self, groups: Sequence[Group]) -> None:
        # For each group:
        self.counts = np.array([len(group.files) for group in groups], np.intp)
        self.first = np.cumsum(self.counts) - self.counts  # its first row
        self.is_exact = np.array([group.kind == "exact" for group in groups], np.bool_)
        # For each file:
        files = [file for group in groups for file in group.files]
        self.group = np.repeat(np.arange(len(groups)), self.counts)
        self.path = np.array([file.path for file in files], object)
        sizes = np.array([file.size for file in files], object)  # a report may have any number
        self.size = sizes.clip(-1, 2**62).astype(np.int64)
        self.is_link = np.array([bool(file.link_of) for file in files], np.bool_)
        self._name = np.array([file.path.rpartition("/")[2] for file in files], object)
        folders, numbers = (file.path.rpartition("/")[0] for file in files), dict[str, int]()
        self.folder = np.array([numbers.setdefault(x, len(numbers)) for x in folders], np.intp)
        self.folders = [folder or "/" for folder in numbers]

    def rows_of(self, numbers: Numbers) -> Numbers:
        """Of all the files of these groups."""
        counts = self.counts[numbers]
        before = np.cumsum(counts) - counts
        rows: Numbers = np.repeat(self.first[numbers] - before, counts) + np.arange(counts.sum())
        return rows

    def rows_at(self, numbers: Numbers, places: Sequence[Collection[int]]) -> Numbers:
        """Of the files at some places in each of these groups."""
        counts = np.fromiter(map(len, places), np.intp, len(places))
        flat = np.fromiter(chain.from_iterable(places), np.intp)
        return np.repeat(self.first[numbers], counts) + flat

    def count(self, files: Mask) -> Numbers:
        """For each group, how many of these files it has."""
        return np.bincount(self.group[files], minlength=len(self.counts))

    def statuses(self, rows: Numbers) -> Rows:
        """From the disk now, a STATUS for each."""
        order = np.argsort(self.folder[rows], kind="stable")
        folders, starts = np.unique(self.folder[rows[order]], return_index=True)
        names = self._name[rows[order]].tolist()
        runs = [names[start:end] for start, end in pairwise([*starts.tolist(), len(names)])]
        asked = [(self.folders[n], batches.pack(run)) for n, run in zip(folders, runs, strict=True)]
        answers = (
            failure(answer.errno) * len(run) if isinstance(answer, OSError) else answer
            for answer, run in zip(batches.stat_in_folders(asked), runs, strict=True)
        )
        found = np.empty(len(rows), STATUS)
        found[order] = np.frombuffer(b"".join(answers), STATUS)
        return found


def sums_by(keys: Numbers, amounts: Sizes, count: int) -> Sizes:
    """For each key below `count`."""
    sums = np.zeros(count, np.int64)
    np.add.at(sums, keys, amounts)
    return sums
