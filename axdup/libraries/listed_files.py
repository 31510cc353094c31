"""What the libraries have in each folder, in the form in which `Places` asks for it."""

import os
import threading
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager, suppress

from axdup.catalogue.disk_companions import names_in
from axdup.libraries.lookup import Libraries
from axdup.model.families import Families
from axdup.model.landmarks import Landmark
from axdup.model.libraries import LibraryEntry
from axdup.model.listed import Listed, Role


def listed_files(
    workdir: str,
    roots: Sequence[str],
    named: Iterable[str] = (),
    landmarks: Iterable[Landmark] = (),
    *,
    with_tags: bool = False,
) -> "ListedFiles | None":
    """As the libraries are now. None if there is none, or no state folder to read one in.

    A reading `with_tags` replaces one without, so ask for them if one may come meanwhile.
    """
    if not os.path.isdir(workdir):
        return None
    with Libraries(workdir, roots, named, landmarks, with_tags=with_tags) as libraries:
        return ListedFiles(libraries) if libraries.all else None


class ListedFiles:
    """A review asks from several threads, so the store is closed after each folder."""

    def __init__(self, libraries: Libraries) -> None:
        self.warnings, self.replaces = libraries.warnings, libraries.replaces
        self._libraries, self._lock = libraries, threading.Lock()
        self._with_own = {os.path.dirname(path) for one in libraries.all for path in one.own}

    def kept_open(self) -> AbstractContextManager[object]:
        """For one thread that asks about many folders."""
        return self._libraries

    def listed_in(self, folder: str, among: Collection[str] | None = None) -> dict[str, Listed]:
        with self._lock, self._libraries as libraries:
            items = libraries.entries_as_written(folder, among)
            has_own = folder in self._with_own or libraries.owner_of(folder)
            if not (items or has_own or libraries.names_listed(folder)):
                return {}
            families, found = Families(names_in), {}
            for name in {*items, *_names_in(folder)} if among is None else among:
                # Only an edited picture's role depends on where its files are now.
                if (entries := items.get(name)) and not any(x.item.edited for x in entries):
                    found[name] = _described(entries)
                    continue
                path = os.path.join(folder, name)
                if entries:
                    listed = self._as_item(path)
                elif has_own and (owner := libraries.owner_of(path)):
                    listed = Listed(owner.program, owner.path, "own")
                else:
                    listed = self._as_companion(path, families)
                if listed:
                    found[name] = listed
            return found

    def _as_item(self, path: str) -> Listed | None:
        entries = self._libraries.entries(path)
        if not entries:
            return None
        if _is_rendered(path, entry := _deciding(entries)):
            return Listed(entry.library.program, entry.library.path, "own")
        return _described(entries)

    def _as_companion(self, path: str, families: Families) -> Listed | None:
        """So that a whole family has its keepers on one side."""
        with suppress(OSError):  # a plan asks for the family again, and tells of it
            for member in families.of(path):
                if member != path and (listed := self._as_item(member)) and listed.role == "item":
                    return listed._replace(role="companion", stars=0, albums=())
        return None


def _deciding(entries: Sequence[LibraryEntry]) -> LibraryEntry:
    """To empty a bin deletes the file, whichever other library lists it."""
    return min(entries, key=lambda one: (one.item.is_virtual_copy, not one.item.is_in_bin))


def _described(entries: Sequence[LibraryEntry]) -> Listed:
    library, item = _deciding(entries)
    albums = {album for one in entries if one.library == library for album in one.item.albums}
    role: Role = "binned" if item.is_in_bin else "item"
    names = tuple(sorted(album.replace("|", " / ") for album in albums)) if albums else ()
    synced = (library.folder, item.synced_by) if item.synced_by else None
    return Listed(library.program, library.path, role, item.stars, names, synced)


def _is_rendered(path: str, entry: LibraryEntry) -> bool:
    """A bundle throws an edited picture away at the next edit, so that is no keeper."""
    library, item = entry
    return path == item.edited and library.folder != os.path.dirname(library.path)


def _names_in(folder: str) -> Sequence[str]:
    try:
        return names_in(folder).files
    except OSError:
        return ()
