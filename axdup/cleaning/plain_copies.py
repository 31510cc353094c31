"""The groups of exact copies that need no planner, since nothing is special about their files.

Each copy of such a group that is to go does go, and frees its size. This looks at the disk as the
planner does, but at many files at once. A group that raises any doubt is left to the planner.
"""

import stat
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from itertools import chain

import numpy as np

from axdup.catalogue import apple_double
from axdup.catalogue.disk_companions import attributes_of, names_in
from axdup.fs import batches, xattrs
from axdup.fs.blocks import reflinking_disk, shared_runs
from axdup.fs.statuses import STATUS, failure
from axdup.model.attributes import is_tag
from axdup.model.families import Families, Names
from axdup.model.places import Places
from axdup.model.report import Group, Member

_FILE_TYPE = 0o170000  # the bits of a mode
# How the name of an AppleDouble file, or of their folder, begins.
_DOUBLES = [start.rstrip("/").lower() for start in apple_double.paths_for("/")]


class PlainCopies:
    """It remembers what it saw in each folder, so it serves for one look at them."""

    def __init__(self, places: Places, special: Collection[str], reported_ns: int | None) -> None:
        """`special` has the files that are pinned or in doubt."""
        self._places, self._special, self._reported_ns = places, special, reported_ns
        self._families = Families(self._names_in)
        self._without_doubles: set[str] = set()  # folders with no AppleDouble file
        self._can_share = cache(reflinking_disk)

    def among(self, groups: Sequence[Group], going: Sequence[Collection[int]]) -> list[bool]:
        """For each group, whether it is plain if the files at these places in it are to go."""
        unsound = self._unsound([file for group in groups for file in group.files])
        found = []
        for group, places in zip(groups, going, strict=True):
            try:
                found.append(self._is_plain(group, places, unsound))
            except OSError:
                found.append(False)
        return found

    def _unsound(self, files: Sequence[Member]) -> set[str]:
        """Those that are not as reported, or may have another name."""
        by_folder: dict[str, list[Member]] = defaultdict(list)
        for file in files:
            by_folder[file.path.rpartition("/")[0]].append(file)
        asked = [
            (folder, batches.pack([file.path[len(folder) + 1 :] for file in inside]))
            for folder, inside in by_folder.items()
        ]
        statuses = (
            failure(found.errno) * len(inside) if isinstance(found, OSError) else found
            for found, inside in zip(
                batches.stat_in_folders(asked), by_folder.values(), strict=True
            )
        )
        status = np.frombuffer(b"".join(statuses), STATUS)
        files = list(chain.from_iterable(by_folder.values()))
        _, which, names = np.unique(status["inode"], return_inverse=True, return_counts=True)
        sound = (status["error"] == 0) & (status["mode"] & _FILE_TYPE == stat.S_IFREG)
        sound &= (status["links"] == 1) & (names[which] == 1)
        sound &= status["size"] == np.array([file.size for file in files])
        if self._reported_ns is not None:
            sound &= status["mtime_ns"] <= self._reported_ns
        return {files[index].path for index in np.flatnonzero(~sound)}

    def _is_plain(self, group: Group, going: Collection[int], unsound: Collection[str]) -> bool:
        files, keepers = group.files, []
        for place, file in enumerate(files):
            path = file.path
            if path in unsound or path in self._special or file.size != files[0].size:
                return False
            if file.link_of or len(self._families.of(path)) > 1:
                return False
            if place not in going:
                keepers.append(path)
        return bool(keepers) and all(self._may_go(files[place], keepers) for place in going)

    def _may_go(self, file: Member, keepers: Sequence[str]) -> bool:
        path = file.path
        for keeper in keepers:
            if self._places.objection(path, keeper):
                return False
        folder = path.rpartition("/")[0] or "/"
        if self._can_share(folder) and shared_runs(path, file.size):
            return False
        if folder in self._without_doubles:
            return not xattrs.read_some(path, is_tag)
        return not attributes_of(path)

    def _names_in(self, folder: str) -> Names:
        names = names_in(folder)
        listed = "/".join(("", *names.files, *names.folders)).lower()
        if not any(start in listed for start in _DOUBLES):
            self._without_doubles.add(folder)
        return names
