"""List the folders under the roots, and stat their wanted files."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from axdup.catalogue import apple_double
from axdup.catalogue.disk_landmarks import DiskLandmarks
from axdup.catalogue.stamps import folder_at
from axdup.fs import batches, progress
from axdup.fs.errors import reason
from axdup.fs.volumes import Volumes
from axdup.model.companions import families, has_photos
from axdup.model.files import Folder
from axdup.model.filters import Filter, is_litter, is_our_state, is_working_file
from axdup.model.landmarks import Landmark
from axdup.model.report import Skipped
from axdup.model.settings import Settings

_THREADS = 4
# A helper thread's task. A small one costs more to hand over than to do.
_FOLDERS_AT_ONCE = 16
_MANY_FILES = 500


@dataclass(frozen=True, slots=True)
class Listing:
    folder: Folder
    names: bytes  # of the wanted files, in order; each ends with a zero byte
    families: dict[str, tuple[str, ...]]  # among all its names, wanted or not


@dataclass
class Listed:
    partial: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    symlinks: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    working_files: list[str] = field(default_factory=list)
    landmarks: list[Landmark] = field(default_factory=list)
    nesting: set[str] = field(default_factory=set)
    with_apple_doubles: set[str] = field(default_factory=set)


def list_folders(
    settings: Settings, with_families: bool
) -> tuple[Listed, list[tuple[Listing, memoryview]]]:
    """Every folder with a wanted name, once, however many roots or mounts lead to it.

    Each comes with the statuses of its wanted files.
    """
    threads = batches.useful_threads(min(settings.readers, _THREADS))
    # Two sets of threads, or each listing would wait behind the stats that were asked for before.
    with batches.helpers(threads) as listers, batches.helpers(threads) as examiners:
        lister = _Lister(settings, listers, examiners, with_families)
        # References first, so that one which is also mounted elsewhere is known by its own path.
        pending = [lister.entries_of([*settings.references, *settings.roots])]
        while pending:
            if not (found := next(pending[-1], None)):
                pending.pop()
                continue
            path, entries = found
            try:
                if folders := lister.visit(path, batches.or_raise(entries)):
                    pending.append(lister.entries_of(sorted(folders)))
            except OSError as error:
                lister.listed.skipped.append(Skipped(path, reason(error)))
        return lister.listed, list(lister.examined())


class _Lister:
    def __init__(
        self,
        settings: Settings,
        listers: batches.Helpers,
        examiners: batches.Helpers,
        with_families: bool,
    ) -> None:
        self.listed, self._with_families = Listed(), with_families
        self._listers, self._examiners = listers, examiners
        self._batch: list[Listing] = []  # whose files are yet to be examined
        self._examining: list[tuple[list[Listing], Callable[[], list[memoryview | OSError]]]] = []
        self._filter, self._volumes = Filter(settings), Volumes()
        self._landmarks = DiskLandmarks()
        self._ignore_inodes = settings.ignore_inodes
        self._visited: dict[tuple[int, int | str], str] = {}

    def entries_of(self, paths: list[str]) -> Iterator[tuple[str, batches.Entries | OSError]]:
        count = min(_FOLDERS_AT_ONCE, 1 + len(paths) // _THREADS)
        parts = [paths[start : start + count] for start in range(0, len(paths), count)]
        started = [(part, self._listers.start(batches.list_folders, part)) for part in parts][::-1]
        while started:  # emptied, so that the names do not pile up
            part, wait = started.pop()
            yield from zip(part, wait(), strict=True)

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
        if not files and not entries.folders:
            listed.empty.append(path)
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
        listed.working_files += [prefix + x for x in others if x[0] == "." and is_working_file(x)]
        if entries.folders and has_photos(entries.files):
            listed.nesting.add(path)
        if apple_double.are_among([*others, *entries.symlinks, *entries.folders]):
            listed.with_apple_doubles.add(path)
        folders = [prefix + name for name in entries.folders]
        listed.left_out += filter(self._filter.hides_files, folders)
        return list(filter(self._filter.wants_folder, folders))

    def _add(self, path: str, entries: batches.Entries, wanted: list[str]) -> None:
        inode = 0 if self._ignore_inodes else entries.inode
        folder = folder_at(path, inode, entries.device, self._volumes)
        found = families(entries.files + entries.symlinks) if self._with_families else {}
        self._batch.append(Listing(folder, batches.pack(sorted(wanted)), found))
        if len(self._batch) >= _FOLDERS_AT_ONCE or len(wanted) >= _MANY_FILES:
            self._start_examining()

    def _start_examining(self) -> None:
        folders = [(listing.folder.path, listing.names) for listing in self._batch]
        wait = self._examiners.start(batches.stat_in_folders, folders)
        self._examining.append((self._batch, wait))
        self._batch = []

    def examined(self) -> Iterator[tuple[Listing, memoryview]]:
        self._start_examining()
        for batch, wait in self._examining:
            for listing, statuses in zip(batch, wait(), strict=True):
                if isinstance(statuses, OSError):
                    self.listed.skipped.append(Skipped(listing.folder.path, reason(statuses)))
                    self.listed.partial.append(listing.folder.path)
                else:
                    yield listing, statuses
