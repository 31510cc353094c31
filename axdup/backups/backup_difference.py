"""Gather what the planner of a backup needs to know from the catalogue and the two listings."""

import operator
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from axdup.backups.backup_names import plain_path, respelled_paths
from axdup.backups.backup_planner import Difference
from axdup.backups.compare_drives import differences_by_folder
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.memory_store import MemoryStore
from axdup.fs.mounts import mount_of
from axdup.fs.spelling import fitting_for, folded, ignores_case
from axdup.model.drives import Departure, Drive, DriveFile, Fate
from axdup.model.packed import Packed
from axdup.model.report import Skipped
from axdup.scanning.walk import Walk

_PATH = operator.attrgetter("path")


@dataclass
class ListingExtras:
    """What a listing shows besides the files of a drive. Paths are within `top`."""

    top: str
    keeps_names: bool = False  # only a disk that ignores case needs them, and they are many
    links: dict[str, list[str]] = field(default_factory=dict)  # further names, by the first
    symlinks: list[str] = field(default_factory=list)
    working_files: list[str] = field(default_factory=list)
    left_out: list[Skipped] = field(default_factory=list)  # what no backup gets, by full path
    names: list[tuple[str, list[str]]] = field(default_factory=list)  # by folder

    def take(self, found: Walk) -> None:
        self.links = {
            self._within(first): list(map(self._within, others))
            for first, others in found.links.items()
        }
        self.symlinks = list(map(self._within, found.symlinks))
        self.working_files = list(map(self._within, found.working_files))
        self.left_out = [
            *(Skipped(path, "A symlink") for path in found.symlinks),
            *(Skipped(path, "An empty folder") for path in found.empty),
        ]
        if self.keeps_names:
            self.names = [(self._within(x), list(names)) for x, names in found.names_by_folder()]

    def _within(self, path: str) -> str:
        return path[len(self.top) :].lstrip("/")

    def with_links(self, files: Iterable[DriveFile]) -> Iterator[DriveFile]:
        """A drive lists a file once, and a mirror needs each of its names."""
        for file in files:
            yield file
            for path in self.links.get(file.path, ()):
                yield file._replace(path=path)


def find_difference(
    store: DriveStore,
    archive: Drive,
    backup: Drive | None,
    in_archive: ListingExtras,
    in_backup: ListingExtras,
) -> Difference:
    """`backup` is None if its folder is yet to be made."""
    top, memory = in_backup.top, MemoryStore(store)
    is_respelling = in_archive.keeps_names and ignores_case(top)
    respelled = respelled_paths(in_archive.names, fitting_for(top)) if is_respelling else {}
    # The catalogue compares the paths that it has, which says nothing of these.
    special = {*respelled, *respelled.values()}
    for links in in_archive.links, in_backup.links:
        special.update(links, *links.values())
    wanted: Packed[tuple[str, DriveFile]] = Packed()
    moved: Packed[tuple[DriveFile, DriveFile]] = Packed()
    present: dict[str, DriveFile] = {}

    def has_moved(file: DriveFile, old: DriveFile) -> bool:
        is_plain = file.counts and old.counts and special.isdisjoint((file.path, old.path))
        is_same = is_plain and file.digest == old.digest
        return is_same and memory.departure(archive, old.path, old.digest) is not None

    folders = differences_by_folder(store, archive, backup) if backup else ()
    for ours, theirs in folders:
        if _are_two_folders(ours, theirs):
            ours, theirs = sorted(ours, key=_PATH), sorted(theirs, key=_PATH)
            if all(map(has_moved, ours, theirs)):
                moved.extend(zip(ours, theirs, strict=True))
                continue
        wanted.extend((file.path, file) for file in ours if file.path not in special)
        present.update((file.path, file) for file in theirs)
    if not backup:
        wanted.extend((x.path, x) for x in store.files(archive) if x.path not in special)
    if special:
        named = in_archive.with_links(x for x in store.files(archive) if x.path in special)
        by_new_path = {respelled.get(file.path, file.path): file for file in named}
        _note_further_names(memory, archive, in_archive, by_new_path.values())
        wanted.extend(by_new_path.items())
    if special and backup:
        named = in_backup.with_links(x for x in store.files(backup) if x.path in special)
        present.update((file.path, file) for file in named)

    held = {file.digest for file in present.values() if is_respelling}
    spellings = {
        (plain_path(x.path), x.digest) for _, x in (wanted if held else ()) if x.digest in held
    }

    def is_from_archive(file: DriveFile) -> bool:
        if not is_respelling:
            return memory.departure(archive, file.path, file.digest) is not None
        path = plain_path(file.path)
        earlier = (plain_path(gone.path) for gone in memory.departures_of(archive, file.digest))
        return (path, file.digest) in spellings or path in earlier

    return Difference(
        wanted=wanted,
        present=present,
        is_from_archive=is_from_archive,
        symlinks=in_backup.symlinks,
        name_key=_folded_path if is_respelling else str,
        largest_file=mount_of(top).largest_file,
        moved=moved,
    )


def _are_two_folders(ours: Sequence[DriveFile], theirs: Sequence[DriveFile]) -> bool:
    """Whether these are a folder and its like at another path, and not the two sides of one."""
    if not ours or len(ours) != len(theirs):
        return False
    return os.path.dirname(ours[0].path) != os.path.dirname(theirs[0].path)


def _note_further_names(
    memory: MemoryStore, archive: Drive, listed: ListingExtras, files: Iterable[DriveFile]
) -> None:
    """No update sees such a name go, so its copy would then look like someone else's file."""
    further = {path for paths in listed.links.values() for path in paths}
    new = [
        Departure(file.path, file.digest, file.size, Fate.MOVED, time.time())
        for file in files
        if file.path in further and not memory.departure(archive, file.path, file.digest)
    ]
    if new:
        memory.learn_departures(archive.identity, new)


def _folded_path(path: str) -> str:
    return "/".join(map(folded, path.split("/")))
