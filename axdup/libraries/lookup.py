"""The libraries that matter to some folders, and which files they list."""

import functools
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Self, TypeAlias

from blake3 import blake3

from axdup.catalogue.library_store import LibraryStore, split_written
from axdup.display import quote
from axdup.libraries.discovery import discover
from axdup.libraries.locator import SAMPLE, Locator
from axdup.libraries.private_copy import refresh
from axdup.libraries.reader import Unreadable
from axdup.model.landmarks import Landmark
from axdup.model.libraries import Item, Library, LibraryEntry
from axdup.model.paths import with_parents

_Identity: TypeAlias = str | tuple[int, int]


class _Folder(NamedTuple):
    library: Library
    id: int
    now: list[str]  # where it is, the likeliest first


class Libraries:
    """Make one for each piece of work, and use it in one thread, in a `with` block.

    It reads those that have changed. `landmarks` are those that a walk of the roots met, and
    `named` are the paths that a person gave. Without `with_tags`, the items may say no more than
    `Reader.skim` does.
    """

    def __init__(
        self,
        workdir: str,
        roots: Sequence[str] = (),
        named: Iterable[str] = (),
        landmarks: Iterable[Landmark] = (),
        *,
        with_tags: bool = True,
    ) -> None:
        self.all: list[Library] = []
        self._workdir, self._opened = workdir, list[LibraryStore]()
        self._depth = 0  # of `with` blocks
        self._locator = Locator(roots)
        self._folders: dict[str, dict[str, _Folder]] = {}  # by catalogue, and by path as written
        self._at: dict[_Identity, list[_Folder]] = {}
        self._listed = functools.cache(self._find_listed)
        self._names = functools.lru_cache(64)(self._find_names)
        self._hash = blake3()
        try:
            known = self._store.paths_near(roots) if LibraryStore.exists_in(workdir) else []
            for library, reader in discover(roots, named, landmarks, known):
                try:
                    if reader:
                        refresh(self._store, reader, library.path, with_tags=with_tags)
                except Unreadable as error:
                    library = library._replace(problem=str(error))
                self._add(library)
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        self._owners = {path: library for library in self.all for path in library.own}
        in_doubt = {x.landmark for x in self.all if x.problem or self._is_adrift(x)}
        self._replaced = {library.landmark for library in self.all} - in_doubt

    def __enter__(self) -> Self:
        self._depth += 1
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._depth -= 1
        while self._opened and self._depth <= 0:
            self._opened.pop().__exit__(kind, error, traceback)

    @property
    def _store(self) -> LibraryStore:
        if not self._opened:
            self._opened.append(LibraryStore.to_read(self._workdir))
        return self._opened[0]

    def _add(self, library: Library) -> None:
        self.all.append(library)
        folders = self._folders[library.path] = {}
        home = os.path.dirname(library.path)
        for written in self._store.folders_of(library.path):
            now = self._locator.folders_for(written, home, self._store.files_in(written.id, SAMPLE))
            folders[written.path] = _Folder(library, written.id, now)
            for identity in {identity for path in now for identity in _identities(path)}:
                self._at.setdefault(identity, []).append(folders[written.path])
        places = [folder.now for folder in folders.values()]
        self._hash.update(
            ascii(
                (
                    library.path,
                    library.own,
                    library.problem,
                    self._store.key_of(library.path),
                    places,
                )
            ).encode()
        )

    @property
    def key(self) -> str:
        """It changes when a library does, or where its folders are. Empty if there is none."""
        return self._hash.hexdigest(16) if self.all else ""

    @property
    def warnings(self) -> list[str]:
        return [
            library.warning
            or f"None of the folders of the {library.program} library {quote(library.path)} was"
            f" found. Nothing in {quote(library.folder)} is removed."
            for library in self.all
            if library.problem or self._is_adrift(library)
        ]

    def _is_adrift(self, library: Library) -> bool:
        """Its files may then lie right beside it, in a folder with a new name."""
        folders = self._folders[library.path].values()
        return bool(folders) and not any(folder.now for folder in folders)

    def replaces(self, landmark: Landmark) -> bool:
        """Whether we know what is listed there, so that the whole folder needs no protection."""
        return landmark in self._replaced

    def owner_of(self, path: str) -> Library | None:
        """The library whose catalogue, previews or the like this file or folder is part of."""
        return next(filter(None, map(self._owners.get, with_parents(path))), None)

    def names_listed(self, folder: str) -> Collection[str]:
        """Those of the folder's files that some library lists. This decodes no item."""
        return self._listed(folder).keys() if self._at else ()

    def entries(self, path: str) -> list[LibraryEntry]:
        """What each library says of the file. Virtual copies come last."""
        folder, name = os.path.split(path)
        found = []
        for listed, number in self._listed(folder).get(name, ()) if self._at else ():
            written = self._store.items([number])[number]
            item = self._located(listed.library, written, (listed.id, folder))
            found.append(LibraryEntry(listed.library, item))
        return sorted(found, key=lambda entry: entry.item.is_virtual_copy)

    def entries_as_written(
        self, folder: str, among: Collection[str] | None = None
    ) -> dict[str, list[LibraryEntry]]:
        """By name, for many files at once. The items have the paths that their programs wrote."""
        listed = self._find_listed(folder, among) if self._at else {}
        items = self._store.items([number for pairs in listed.values() for _, number in pairs])
        return {
            name: [LibraryEntry(found.library, items[number]) for found, number in pairs]
            for name, pairs in listed.items()
        }

    def items(self, library: Library) -> Iterator[Item]:
        """Folder by folder. A file that is absent has the path at which it was expected."""
        for folder in self._folders[library.path].values():
            for item in self._store.items_in(folder.id):
                located = self._located(library, item)
                if not (located.absent and item.may_be_gone):
                    yield located

    def _find_listed(
        self, path: str, among: Collection[str] | None = None
    ) -> dict[str, tuple[tuple[_Folder, int], ...]]:
        wanted = None if among is None else set(among)
        found: dict[str, tuple[tuple[_Folder, int], ...]] = {}
        folders = {x.id: x for identity in _identities(path) for x in self._at.get(identity, ())}
        for folder in folders.values():
            files = self._store.files_in(folder.id)
            names = self._locator.names_in(path, files.names)
            for name, number in zip(map(names.get, files.names), files.items, strict=True):
                if name and (wanted is None or name in wanted):
                    found[name] = *found.get(name, ()), (folder, number)
        return found

    def _find_names(self, folder: int, path: str) -> dict[str, str]:
        return self._locator.names_in(path, self._store.files_in(folder).names)

    def _located(self, library: Library, item: Item, asked: tuple[int, str] = (0, "")) -> Item:
        """`asked` says at which of its places to look first for one folder."""
        paths, absent = [], []
        for written in item.files:
            prefix, name = split_written(written)
            folder = self._folders[library.path][prefix]
            for place in [asked[1], *folder.now] if folder.id == asked[0] else folder.now:
                if real := self._names(folder.id, place).get(name):
                    paths.append(os.path.join(place, real))
                    break
            else:
                absent.append(_expected(library, folder, written))
                paths.append(absent[-1])
        edited = paths.pop() if item.edited else ""
        return item._replace(
            original=paths[0], partners=tuple(paths[1:]), edited=edited, absent=tuple(absent)
        )


def _expected(library: Library, folder: _Folder, written: str) -> str:
    if folder.now:
        return os.path.join(folder.now[0], split_written(written)[1])
    if written[1:3] == ":/":
        return written
    return os.path.normpath(os.path.join(os.path.dirname(library.path), written))


def _identities(folder: str) -> Iterator[_Identity]:
    """A second mount shows a folder under another path, and a share may change its inode."""
    yield folder
    with suppress(OSError):
        if (status := os.stat(folder)).st_ino:
            yield status.st_dev, status.st_ino
