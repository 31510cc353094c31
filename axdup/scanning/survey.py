"""A scan up to its digests: walk, recall, read what is needed, and record it all."""

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.disk_landmarks import DiskLandmarks, drives_near
from axdup.catalogue.drive_store import DriveStore
from axdup.fs import progress
from axdup.fs.mounts import mount_points
from axdup.model.files import Files, HashKind, Mask
from axdup.model.filetypes import is_picture, is_video
from axdup.model.inventory import Entanglement, Inventory
from axdup.model.keeper import unmatched_warnings
from axdup.model.landmarks import RecordedLandmarks
from axdup.model.listed import Listed
from axdup.model.paths import nearest, with_parents
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.scanning import entanglement, hashing, quick, sidecars
from axdup.scanning.read_files import bytes_to_read
from axdup.scanning.walk import Walk, walk

if TYPE_CHECKING:
    from axdup.libraries.listed_files import ListedFiles

# Gives those of the wanted files that lack a hash of this kind their hash, in their rows.
Reader: TypeAlias = Callable[[Files, HashKind, Mask], Tally]


@dataclass(frozen=True)
class Survey:
    hashed: Files  # those that needed a digest
    duplicates: Mask  # of the walk's files, those that have a copy
    inventory: Inventory
    tally: Tally
    warnings: Sequence[str]


def survey(
    settings: Settings,
    catalogue: Catalogue,
    readers: Sequence[Reader],
    found: Walk | None = None,
    *,
    after_recall: Callable[[Catalogue], object] = lambda catalogue: None,
    also_wanted: Mask | bool = False,
    for_savings: bool = True,
) -> Survey:
    """Each of the readers gets what those before it left unread.

    `also_wanted` are hashed even in a quick scan, since their copies may lie outside it.
    Without `for_savings`, the inventory cannot tell what a clean would free.
    """
    found = found or walk(settings)
    files, tally = found.files, Tally()
    catalogue.recall(files, rehash=settings.rehash)
    after_recall(catalogue)

    def read(kind: HashKind, wanted: Mask) -> None:
        sizes = files.rows["size"][wanted & files.lack(kind)]
        stage = "Sampling" if kind == "sample" else "Hashing"
        progress.stage(stage, int(bytes_to_read(kind, sizes).sum()))
        for reader in readers:
            tally.add(reader(files, kind, wanted))

    wanted = np.ones(len(files), np.bool_)
    if settings.quick:
        wanted = quick.needing_digests(files, lambda mask: read("sample", mask)) | also_wanted
        if settings.similar:  # fingerprints go by digest
            wanted |= files.named(is_picture)
        if settings.videos:  # and so do outlines
            wanted |= files.named(is_video)
    read("digest", wanted)
    listing, duplicates = catalogue.record(files), entanglement.duplicates_among(files)
    inventory = inventory_of(settings, found, listing, duplicates, catalogue, tally, for_savings)
    warnings = unmatched_warnings(settings.keep, found.names_by_folder)
    return Survey(files.only(wanted), duplicates, inventory, tally, warnings)


def inventory_of(
    settings: Settings,
    found: Walk,
    listing: str,
    duplicates: Mask,
    catalogue: Catalogue,
    tally: Tally,
    for_savings: bool = True,
) -> Inventory:
    found = sidecars.with_those_in_subfolders(found, duplicates)
    files = found.files
    entangled, libraries = Entanglement(), None
    landmarks = _landmarks(settings, found, duplicates, catalogue)
    if for_savings:
        from axdup.libraries.listed_files import listed_files  # slow to load

        entangled = entanglement.record(found, duplicates, settings, catalogue, tally)
        libraries = listed_files(
            catalogue.workdir, settings.roots, settings.libraries, found.landmarks
        )
    if libraries:
        with libraries.kept_open():
            paths = _may_be_grouped(settings, found, duplicates)
            landmarks = _with_listed(landmarks, libraries, paths)
    return Inventory(
        roots=settings.roots,
        references=settings.references,
        listing=listing,
        files=len(files),
        bytes=int(files.rows["size"].sum()),
        links=found.links,
        companions=found.companions,
        partial=found.partial,
        left_out=found.left_out,
        skipped=sorted({*found.skipped, *tally.skipped}),
        entanglement=entangled,
        landmarks=landmarks,
        sidecars=sidecars.key(found, settings) if settings.similar or settings.videos else "",
        damaged=sorted(DriveStore(catalogue).damaged_in_listing(listing)),
        unread_libraries=libraries.warnings if libraries else [],
    )


def _landmarks(
    settings: Settings, found: Walk, is_duplicate: Mask, catalogue: Catalogue
) -> RecordedLandmarks:
    """As part of the inventory, a new one keeps an earlier report from being given again."""
    drives = drives_near(catalogue, settings.roots)
    disk = DiskLandmarks(drives)
    above = {folder for root in settings.roots for folder in with_parents(os.path.dirname(root))}
    # The walk knew of no drive, and a second mount may show one.
    mounted = [point for point in mount_points() if drives and nearest(point, settings.roots)]
    landmarks = [*found.landmarks, *drives]
    landmarks += (landmark for folder in (*above, *mounted) for landmark in disk.at(folder))
    paths = list(found.files.paths(np.flatnonzero(is_duplicate))) if disk.has_pools else []
    pooled = {path: parts for path in paths if (parts := disk.pooled(path)) is not None}
    behind = {path: drive for path in paths if (drive := disk.drive_behind(path))}
    return RecordedLandmarks.of(landmarks, pooled, behind)


def _may_be_grouped(settings: Settings, found: Walk, is_duplicate: Mask) -> Iterator[str]:
    files, wanted = found.files, is_duplicate
    if settings.similar:
        wanted = wanted | files.named(is_picture)
    if settings.videos:
        wanted = wanted | files.named(is_video)
    for path in files.paths(np.flatnonzero(wanted)):
        yield from (path, *found.links.get(path, ()))


def _with_listed(
    landmarks: RecordedLandmarks, libraries: "ListedFiles", paths: Iterator[str]
) -> RecordedLandmarks:
    """Without stars and albums, which a report does not tell, so that it outlasts their changes."""
    disk, asked = DiskLandmarks(libraries=libraries), defaultdict(list)
    for path in paths:
        folder, _, name = path.rpartition("/")
        asked[folder or "/"].append(name)
    listed, shared = {}, dict[Listed, Listed]()

    @functools.cache
    def bare(one: Listed) -> Listed:
        one = one._replace(stars=0, albums=())
        return shared.setdefault(one, one)

    for folder, names in sorted(asked.items()):
        if found := disk.listed_among(folder, names):
            listed[folder] = {name: bare(one) for name, one in found.items()}
    replaced = {
        folder: read
        for folder, marks in landmarks.folders.items()
        if (read := tuple(filter(libraries.replaces, marks)))
    }
    return replace(landmarks, listed=listed, replaced=replaced)


def survey_here(
    settings: Settings,
    workdir: str,
    found: Walk | None = None,
    *,
    first_readers: Sequence[Reader] = (),
    after_recall: Callable[[Catalogue], object] = lambda catalogue: None,
    also_wanted: Mask | bool = False,
    for_savings: bool = True,
) -> Survey:
    """Threads of this process do the reading."""
    with Catalogue(workdir) as catalogue:

        def read_new_pictures(files: Files, kind: HashKind, wanted: Mask) -> Tally:
            from axdup.scanning.read_pictures import new_pictures, read_pictures

            if kind != "digest" or not len(numbers := new_pictures(files, wanted)):
                return Tally()
            with saving_if_interrupted(files):
                return read_pictures(files, numbers, settings.readers, catalogue)

        def read(files: Files, kind: HashKind, wanted: Mask) -> Tally:
            if not len(numbers := hashing.to_read(files, kind, wanted)):
                return Tally()
            with saving_if_interrupted(files):
                return hashing.hash_files(files, kind, numbers, settings.readers, catalogue)

        @contextmanager
        def saving_if_interrupted(files: Files) -> Iterator[None]:
            try:
                yield
            except KeyboardInterrupt:
                catalogue.save(files)
                raise

        readers = [read_new_pictures, read] if settings.similar else [read]
        return survey(
            settings,
            catalogue,
            [*first_readers, *readers],
            found,
            after_recall=after_recall,
            also_wanted=also_wanted,
            for_savings=for_savings,
        )
