"""Which of a drive's files a new one used to be."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from axdup.model.changes import Hint, hint_of_dates
from axdup.model.drives import DriveFile
from axdup.model.filetypes import is_picture, is_video


class NewFile(NamedTuple):
    """A file that the drive did not have under this stamp."""

    id: int
    path: str  # within the drive
    inode: int  # 0 where inode numbers and ctimes do not last
    size: int
    mtime_ns: int
    ctime_ns: int
    digest: bytes | None  # None if it could not be read

    def is_untouched_since(self, old: DriveFile) -> bool:
        """Whether that is certain. It says nothing of the size, which decay can change."""
        stamp = self.inode, self.mtime_ns, self.ctime_ns
        return bool(self.inode) and stamp == (old.inode, old.mtime_ns, old.ctime_ns)


class Move(NamedTuple):
    origin: DriveFile
    is_sure: bool


class MovedFiles:
    """Tells which of a drive's files a new one used to be, where its digest does not say.

    A move keeps the modification time, and the inode number or else the name and size.
    A file that was also written to keeps its name, and its inode number or its neighbours.
    """

    def __init__(self, departed: Collection[DriveFile], new_files: Collection[NewFile]) -> None:
        vanished = Counter(file.digest for file in departed)
        taken_paths = set()
        for new in new_files:
            vanished[new.digest or b""] -= 1
            taken_paths.add(new.path)
        self._intact = {(file.digest, file.mtime_ns) for file in departed if not file.damage}
        self._by_inode = {(file.inode, file.mtime_ns): file for file in departed}
        self._by_name: dict[tuple[str, int, int], DriveFile] = {}
        self._namesakes: dict[str, list[DriveFile]] = defaultdict(list)
        self._vanished_by_time: dict[int, set[bytes]] = defaultdict(set)
        for file in departed:
            if vanished[file.digest] > 0:
                self._vanished_by_time[file.mtime_ns].add(file.digest)
                if file.path not in taken_paths:
                    self._by_name[_name_and_stamp(file)] = file
                    self._namesakes[os.path.basename(file.path)].append(file)
        folders = {(os.path.basename(x.path), x.digest): os.path.dirname(x.path) for x in departed}
        self._moved_folders = {
            (folders.get((os.path.basename(x.path), x.digest or b"")), os.path.dirname(x.path))
            for x in new_files
        }

    def of(self, new: NewFile, replaced: DriveFile | None) -> Move | None:
        """`replaced` is the file that had its path. None if it is that one, new, or intact."""
        if (new.digest, new.mtime_ns) in self._intact:
            return None
        origin = self._by_inode.get((new.inode, new.mtime_ns)) if new.inode else None
        if origin:
            if origin == replaced:
                return None
            has_its_name = _name_and_stamp(origin) == _name_and_stamp(new)
            if has_its_name or new.is_untouched_since(origin):
                return Move(origin, is_sure=True)
        elif not replaced:
            origin = self._by_name.get(_name_and_stamp(new))
        if not origin:
            return None if replaced else self._of_namesake(new)
        # Unpacked files may all have one time, and a new file may get a deleted one's inode.
        is_alone = self._vanished_by_time[new.mtime_ns] <= {origin.digest}
        if origin.size != new.size:
            unsure = Move(origin, is_sure=False) if is_alone else None
            return self._of_namesake(new) or unsure
        return Move(origin, is_sure=is_alone)

    def _of_namesake(self, new: NewFile) -> Move | None:
        folder, name = os.path.split(new.path)
        namesakes = self._namesakes.get(name, [])
        for file in namesakes:
            has_neighbours = (os.path.dirname(file.path), folder) in self._moved_folders
            if has_neighbours or (new.inode and new.inode == file.inode):
                return Move(file, is_sure=True)
        if len(namesakes) != 1 or new.digest is None:
            return None
        has_its_date = hint_of_dates(namesakes[0].mtime_ns, new.mtime_ns) == Hint.SAME_DATE
        is_like_it = (is_picture(name) or is_video(name)) and new.size in (0, namesakes[0].size)
        return Move(namesakes[0], is_sure=False) if has_its_date or is_like_it else None


def _name_and_stamp(file: DriveFile | NewFile) -> tuple[str, int, int]:
    return os.path.basename(file.path), file.size, file.mtime_ns
