"""The groups of exact copies that need no planner, since nothing is special about their files.

Each copy of such a group that is to go does go, and frees its size. This looks at the disk as the
planner does, but at many files at once. A group that raises any doubt is left to the planner.
"""

import stat
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np

from axdup.catalogue import apple_double
from axdup.catalogue.disk_companions import attributes_of, names_in
from axdup.fs import batches, xattrs
from axdup.fs.blocks import reflinking_disk, shared_runs
from axdup.model.attributes import is_tag
from axdup.model.families import Families, Names
from axdup.model.files import Mask, Numbers, Rows
from axdup.model.places import Places
from axdup.review.file_columns import FileColumns

_FILE_TYPE = 0o170000  # the bits of a mode


class PlainCopies:
    """It remembers what it saw of each group and folder, and so is quick for another choice."""

    def __init__(
        self, files: FileColumns, places: Places, special: Collection[str], reported_ns: int | None
    ) -> None:
        """`special` has the files that are pinned or in doubt."""
        self._files, self._places = files, places
        self._special, self._reported_ns = special, reported_ns
        self._names_in = lru_cache(256)(self._list)
        self._families = Families(self._names_in)
        self._with_doubles: set[str] = set()  # folders that may have an AppleDouble file
        self._about_folders: dict[int, tuple[bool, bool]] = {}
        self._was_plain = np.zeros(len(files.counts), np.bool_)  # with whichever files to go
        self._can_share = cache(reflinking_disk)

    def forget(self, numbers: Numbers) -> None:
        """These groups and their folders are to be looked at again."""
        self._was_plain[numbers] = False
        for folder in np.unique(self._files.folder[self._files.rows_of(numbers)]).tolist():
            self._about_folders.pop(folder, None)
        self._names_in.cache_clear()
        self._families = Families(self._names_in)

    def among(self, numbers: Numbers, going: Numbers) -> Mask:
        """For each of these groups, whether it is plain if the files in these rows are to go."""
        files = self._files
        rows = files.rows_of(numbers)
        kept = np.setdiff1d(rows, going, assume_unique=True)
        is_new = ~self._was_plain[files.group[rows]]
        new = rows[is_new]
        with batches.helpers(batches.useful_threads(1)) as helpers:
            statuses = helpers.start(files.statuses, new)
            may_have_companions, may_be_unusual = self._by_folder(rows)
            doubts = [
                new[np.fromiter(map(self._special.__contains__, files.path[new]), np.bool_)],
                self._with_companions(rows[may_have_companions & is_new]),
                self._with_tags_or_shared_blocks(going),
                self._held_by_place(np.unique(files.group[rows[may_be_unusual]]), going, kept),
                new[~self._are_as_reported(new, statuses())],
            ]
        have_keeper = np.isin(numbers, files.group[kept])
        are_plain = have_keeper & ~np.isin(numbers, files.group[np.concatenate(doubts)])
        self._was_plain[numbers[are_plain]] = True
        return are_plain

    def _are_as_reported(self, rows: Numbers, status: Rows) -> Mask:
        """And have no other name."""
        files = self._files
        _, which, names = np.unique(status["inode"], return_inverse=True, return_counts=True)
        sound: Mask = (status["error"] == 0) & (status["mode"] & _FILE_TYPE == stat.S_IFREG)
        sound &= (status["links"] == 1) & (names[which] == 1) & ~files.is_link[rows]
        sound &= status["size"] == files.size[rows]
        sound &= status["size"] == files.size[files.first[files.group[rows]]]
        if self._reported_ns is not None:
            sound &= status["mtime_ns"] <= self._reported_ns
        return sound

    def _by_folder(self, rows: Numbers) -> tuple[Mask, Mask]:
        """Whether each may have companions, and may be in an unusual place. Most folders say no."""
        folders, which = np.unique(self._files.folder[rows], return_inverse=True)
        for number in folders.tolist():
            if number not in self._about_folders:
                self._about_folders[number] = self._look_at_folder(self._files.folders[number])
        answers = [self._about_folders[number] for number in folders.tolist()]
        may_have_companions, may_be_unusual = np.array(answers, np.bool_)[which].T
        return may_have_companions, may_be_unusual

    def _look_at_folder(self, folder: str) -> tuple[bool, bool]:
        try:
            names = self._names_in(folder).files
            return self._families.are_any_in(folder), not self._places.is_ordinary(folder, names)
        except OSError:
            return True, True

    def _with_companions(self, rows: Numbers) -> Numbers:
        found = []
        for row, path in zip(rows.tolist(), self._files.path[rows], strict=True):
            with suppress(OSError):
                if len(self._families.of(path)) == 1:
                    continue
            found.append(row)
        return np.array(found, np.intp)

    def _with_tags_or_shared_blocks(self, rows: Numbers) -> Numbers:
        files, found = self._files, []
        folders = map(files.folders.__getitem__, files.folder[rows].tolist())
        for row, path, folder in zip(rows.tolist(), files.path[rows], folders, strict=True):
            try:
                has_double = folder in self._with_doubles
                tags = attributes_of(path) if has_double else xattrs.read_some(path, is_tag)
                if tags or (self._can_share(folder) and shared_runs(path, int(files.size[row]))):
                    found.append(row)
            except OSError:
                found.append(row)
        return np.array(found, np.intp)

    def _held_by_place(self, numbers: Numbers, going: Numbers, kept: Numbers) -> Numbers:
        """The rows of these groups that may not go for one of their keepers."""
        files, keepers = self._files, defaultdict(list)
        going, kept = (rows[np.isin(files.group[rows], numbers)] for rows in (going, kept))
        for number, path in zip(files.group[kept].tolist(), files.path[kept], strict=True):
            keepers[number].append(path)
        are_held = [
            any(self._places.objection(path, keeper) for keeper in keepers[number])
            for number, path in zip(files.group[going].tolist(), files.path[going], strict=True)
        ]
        return going[np.array(are_held, np.bool_)]

    def _list(self, folder: str) -> Names:
        names = names_in(folder)
        if apple_double.are_among((*names.files, *names.folders)):
            self._with_doubles.add(folder)
        return names
