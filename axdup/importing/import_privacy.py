"""A photo that its folders hid from other users stays hidden where it is imported."""

import functools
import os
import stat
from collections.abc import Iterable
from itertools import takewhile

from axdup.change.file_writes import PRIVATE
from axdup.importing.import_plan import PlannedFile
from axdup.model.paths import is_within, with_parents

_OTHER_USERS = 0o077
_READ, _ENTER = 0o444, 0o111


class ImportPrivacy:
    """Who may see something is told as a mask, with all three bits for the group or for others."""

    def __init__(self) -> None:
        self._stat = functools.cache(os.stat)
        self._admitted_to = functools.cache(self._who_is_admitted)
        self._by_files: dict[str, int] = {}
        self._by_subfolders: dict[str, int] = {}

    def add(self, new_file: PlannedFile) -> None:
        """Before any folder is made."""
        folder, admitted = os.path.dirname(new_file.to), self._admitted(new_file)
        self._by_files[folder] = self._by_files.get(folder, _OTHER_USERS) & admitted

    def folder_mode(self, folder: str) -> int:
        """As private as its most private photo. One that has only folders hides none of those."""
        if not self._by_subfolders:
            for inner, admitted in self._by_files.items():
                for path in with_parents(inner):
                    self._by_subfolders[path] = self._by_subfolders.get(path, 0) | admitted
        return PRIVATE | self._by_files.get(folder, self._by_subfolders[folder])

    def file_mask(self, new_file: PlannedFile) -> int:
        """Once its folder is there. Where that lets in more users, the file itself must not."""
        source, folder = _on_disk(new_file), os.path.dirname(new_file.to)
        if not (shut_out := _OTHER_USERS & ~self._admitted(new_file)):
            return 0o777
        for path in _apart(folder, source):
            shut_out &= _who_may(_ENTER, self._stat(path))
        return 0o777 & ~shut_out

    def _admitted(self, new_file: PlannedFile) -> int:
        source = _on_disk(new_file)
        start = source if new_file.source.packed else os.path.dirname(source)
        return self._admitted_to(start, os.path.dirname(new_file.to))

    def _who_is_admitted(self, start: str, destination: str) -> int:
        """To the files of a folder or a pack, by the folders that do not guard the copy too."""
        own, admitted = self._stat(start), _OTHER_USERS
        for path in _apart(start, destination):
            status = self._stat(path)
            if path == start:
                admitted &= _who_may(_READ, status)
            # The system's folder for mounts, such as /media/anna, says nothing of a card's photos.
            is_systems = status.st_dev != own.st_dev and status.st_uid != own.st_uid
            if stat.S_ISDIR(status.st_mode) and not is_systems:
                admitted &= _who_may(_ENTER, status)
        return admitted


def _on_disk(new_file: PlannedFile) -> str:
    return new_file.source.packed.pack if new_file.source.packed else new_file.source.path


def _apart(path: str, other: str) -> Iterable[str]:
    """The path and the folders above it, up to the first that holds the other too."""
    return takewhile(lambda folder: not is_within(other, folder), with_parents(path))


def _who_may(right: int, status: os.stat_result) -> int:
    return sum(users for users in (0o070, 0o007) if status.st_mode & right & users)
