"""What the libraries have in each folder, in the form in which `Places` asks for it."""

import os
import threading
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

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
) -> "ListedFiles | None":
    """As the libraries are now. None if there is none, or no state folder to read one in."""
    if not os.path.isdir(workdir):
        return None
    with Libraries(workdir, roots, named, landmarks) as libraries:
        return ListedFiles(libraries) if libraries.all else None


class ListedFiles:
    """A review asks from several threads, so the store is closed after each folder."""

    def __init__(self, libraries: Libraries) -> None:
        self.warnings, self.replaces = libraries.warnings, libraries.replaces
        self._libraries, self._lock = libraries, threading.Lock()
        self._with_own = {os.path.dirname(path) for one in libraries.all for path in one.own}

    def listed_in(self, folder: str, among: Collection[str] | None = None) -> dict[str, Listed]:
        with self._lock, self._libraries as libraries:
            items = libraries.names_listed(folder)
            has_own = folder in self._with_own or libraries.owner_of(folder)
            if not (items or has_own):
                return {}
            families, found = Families(names_in), {}
            for name in {*items, *_names_in(folder)} if among is None else among:
                path = os.path.join(folder, name)
                if name in items:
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
        # To empty a bin deletes the file, whichever other library lists it.
        entry = min(entries, key=lambda one: (one.item.is_virtual_copy, not one.item.is_in_bin))
        library, item = entry
        if _is_rendered(path, entry):
            return Listed(library.program, library.path, "own")
        albums = {album for one in entries if one.library == library for album in one.item.albums}
        role: Role = "binned" if item.is_in_bin else "item"
        names = tuple(sorted(album.replace("|", " / ") for album in albums))
        synced = (library.folder, item.synced_by) if item.synced_by else None
        return Listed(library.program, library.path, role, item.stars, names, synced)

    def _as_companion(self, path: str, families: Families) -> Listed | None:
        """So that a whole family has its keepers on one side."""
        with suppress(OSError):  # a plan asks for the family again, and tells of it
            for member in families.of(path):
                if member != path and (listed := self._as_item(member)) and listed.role == "item":
                    return listed._replace(role="companion", stars=0, albums=())
        return None


def _is_rendered(path: str, entry: LibraryEntry) -> bool:
    """A bundle throws an edited picture away at the next edit, so that is no keeper."""
    library, item = entry
    return path == item.edited and library.folder != os.path.dirname(library.path)


def _names_in(folder: str) -> Sequence[str]:
    try:
        return names_in(folder).files
    except OSError:
        return ()
