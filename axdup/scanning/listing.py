"""List the folders under the roots, and stat their wanted files."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from axdup.catalogue.disk_landmarks import DiskLandmarks
from axdup.catalogue.stamps import folder_at
from axdup.fs import batches, progress
from axdup.fs.errors import reason
from axdup.fs.volumes import Volumes
from axdup.model.companions import families, has_photos
from axdup.model.files import Folder
from axdup.model.filters import Filter, is_litter, is_our_state
from axdup.model.landmarks import Landmark
from axdup.model.report import Skipped
from axdup.model.settings import Settings


@dataclass(frozen=True, slots=True)
class Listing:
    folder: Folder
    names: bytes  # of the wanted files, in order; each ends with a zero byte
    families: dict[str, tuple[str, ...]]  # among all its names, wanted or not


@dataclass
class Listed:
    # Each with a function that waits for the statuses of its wanted files.
    listings: list[tuple[Listing, Callable[[], bytes]]] = field(default_factory=list)
    partial: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    symlinks: list[str] = field(default_factory=list)
    landmarks: list[Landmark] = field(default_factory=list)
    nesting: set[str] = field(default_factory=set)


def list_folders(settings: Settings, helpers: batches.Helpers) -> Listed:
    """Every folder with a wanted name, once, however many roots or mounts lead to it."""
    lister = _Lister(settings, helpers)
    # References first, so that one which is also mounted elsewhere is known by its own path.
    pending = lister.start([*settings.references, *settings.roots])
    while pending:
        path, entries = pending.pop()
        try:
            pending += lister.start(sorted(lister.visit(path, entries())))
        except OSError as error:
            lister.listed.skipped.append(Skipped(path, reason(error)))
    return lister.listed


class _Lister:
    def __init__(self, settings: Settings, helpers: batches.Helpers) -> None:
        self.listed = Listed()
        self._helpers = helpers
        self._filter, self._volumes = Filter(settings), Volumes()
        self._landmarks = DiskLandmarks()
        self._ignore_inodes = settings.ignore_inodes
        self._visited: dict[tuple[int, int | str], str] = {}

    def start(self, paths: list[str]) -> list[tuple[str, Callable[[], batches.Entries]]]:
        """Returns them last first, for a stack."""
        return [(path, self._helpers.start(batches.list_folder, path)) for path in paths][::-1]

    def visit(self, path: str, entries: batches.Entries) -> list[str]:
        """Returns the folders to visit next."""
        listed = self.listed
        identity = entries.device, entries.inode or path
        if identity in self._visited:
            if self._visited[identity] != path:
                listed.partial.append(path)
            return []
        self._visited[identity] = path
        if len(self._visited) % 50 == 0:
            progress.advance(50)
        if is_our_state(entries.files):
            listed.left_out.append(path)
            return []
        files = entries.files + entries.symlinks
        listed.landmarks += self._landmarks.among(path, files, entries.folders)
        prefix = os.path.join(path, "")
        wanted = self._filter.wanted_files(prefix, entries.files)
        others = set(entries.files).difference(wanted) if len(wanted) < len(entries.files) else ()
        if wanted:
            self._add(path, entries, wanted)
        only_litter = all(is_litter(prefix + name) for name in others)
        if entries.has_others or entries.symlinks or not only_litter:
            listed.partial.append(path)
        listed.symlinks += [prefix + name for name in entries.symlinks]
        if entries.folders and has_photos(entries.files):
            listed.nesting.add(path)
        folders = [prefix + name for name in entries.folders]
        listed.left_out += filter(self._filter.hides_files, folders)
        return list(filter(self._filter.wants_folder, folders))

    def _add(self, path: str, entries: batches.Entries, wanted: list[str]) -> None:
        inode = 0 if self._ignore_inodes else entries.inode
        folder = folder_at(path, inode, entries.device, self._volumes)
        names = batches.pack(sorted(wanted))
        statuses = self._helpers.start(batches.stat_files, path, names)
        found = families(entries.files + entries.symlinks)
        self.listed.listings.append((Listing(folder, names, found), statuses))
