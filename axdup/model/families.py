"""Families across folders, since many editors keep their sidecars in a subfolder.

A sidecar with no photo in its own folder belongs to the nearest folder above that has photos, if
it is named after one of them. We need not know the editor, or what it calls its folder.
"""

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from axdup.model.companions import families, has_photos, is_sidecar, names_a_photo
from axdup.model.filters import is_system_folder
from axdup.model.paths import with_parents

DEEPEST = 3  # folders below the photo's

_remembered_families = functools.lru_cache(256)(families)


class Names(NamedTuple):
    """What a folder has."""

    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()


class Families:
    """Remembers its answers, so it serves for one look at the folders."""

    def __init__(self, names_in: Callable[[str], Names]) -> None:
        self._names_in = functools.lru_cache(256)(names_in)
        self._found: dict[str, Mapping[str, tuple[str, ...]]] = {}

    @classmethod
    def among(cls, paths: Iterable[str]) -> "Families":
        """As if there were no other files."""
        files, folders = defaultdict(list), defaultdict(set)
        for folder, name in map(os.path.split, paths):
            files[folder].append(name)
        for path in {path for folder in files for path in with_parents(folder)}:
            parent, name = os.path.split(path)
            if name:
                folders[parent].add(name)
        return cls(lambda folder: Names(tuple(files[folder]), tuple(folders[folder])))

    def of(self, path: str) -> list[str]:
        """The path and its companions."""
        own, slash, name = path.rpartition("/")
        own = own or slash
        if name not in self.in_folder(own) and not is_sidecar(name):
            return [path]
        family = self._seen_from(own, path)
        if all(map(is_sidecar, family)):
            for folder in islice(with_parents(own), 1, 1 + DEEPEST):
                with suppress(PermissionError):
                    if len(wider := self._seen_from(folder, path)) > 1:
                        return wider
        return family

    def are_any_in(self, folder: str) -> bool:
        """If not, `of` gives no companion for any file in the folder."""
        return bool(self.in_folder(folder)) or any(map(is_sidecar, self._names_in(folder).files))

    def _seen_from(self, folder: str, path: str) -> list[str]:
        prefix = os.path.join(folder, "")
        family = self.in_folder(folder).get(path[len(prefix) :])
        return [prefix + member for member in family] if family else [path]

    def in_folder(self, folder: str) -> Mapping[str, tuple[str, ...]]:
        """As `families` gives them, with paths that are relative to the folder."""
        if folder not in self._found:
            files, subfolders = self._names_in(folder)
            below: list[str] = []
            if subfolders and has_photos(files):
                for name in subfolders:
                    below += self._without_photo(folder, name)
            self._found[folder] = _remembered_families(files, tuple(below))
        return self._found[folder]

    def _without_photo(self, top: str, inner: str) -> Iterator[str]:
        """The sidecars in and under a subfolder that no photo there claims."""
        folder = os.path.join(top, inner)
        if is_system_folder(folder):
            return
        try:
            files, subfolders = self._names_in(folder)
        except (FileNotFoundError, PermissionError):  # as lost+found is
            return
        if has_photos(files):
            # Among other photos, "1.txt" is too weak a sign, and it takes "1.jpg.txt".
            named = [name for name in files if is_sidecar(name) and names_a_photo(name)]
            claimed = _remembered_families(files, ()) if named else {}
            yield from (f"{inner}/{name}" for name in named if name not in claimed)
            return
        yield from (f"{inner}/{name}" for name in files)
        if inner.count("/") + 1 < DEEPEST:
            for name in subfolders:
                yield from self._without_photo(top, f"{inner}/{name}")
