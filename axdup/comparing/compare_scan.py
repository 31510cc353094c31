"""The scan that `missing`, `import`, `retire` and `folders` start from."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from axdup.catalogue import pruning
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_mounts import has_its_stamp, locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.state_folder import State
from axdup.comparing.disk_reads import DiskReads
from axdup.comparing.scanned_files import File, ScannedFiles, scanned_files
from axdup.fs.opened import drop_from_cache
from axdup.libraries.listed_files import ListedFiles, listed_files
from axdup.model.files import KNOWN, TO_CONFIRM, UNREAD, Files, HashKind, Mask
from axdup.model.inventory import Inventory
from axdup.model.landmarks import Landmark
from axdup.model.paths import nearest
from axdup.model.places import Places
from axdup.model.report import Group, Run
from axdup.model.settings import Settings
from axdup.model.source_files import SourceFile
from axdup.model.tally import Tally
from axdup.scanning import hashing
from axdup.scanning.run import groups_to_compare
from axdup.scanning.survey import survey_here
from axdup.scanning.walk import Walk, walk

_SMALL = 256 * 1024


@dataclass(frozen=True)
class Compared:
    scanned: ScannedFiles
    reads: DiskReads
    started: float
    groups: Sequence[Group] = ()  # of versions
    damaged: frozenset[str] = frozenset()  # the paths that were known to be
    every_file: Callable[[], list[File]] = list  # also those that `scanned` leaves out
    of_sizes: Callable[[Sequence[int]], list[File]] = lambda sizes: []  # a part of `every_file`
    places: Places = field(default_factory=Places)  # as the scan found them
    landmarks: Sequence[Landmark] = ()
    libraries: Callable[[], ListedFiles | None] = lambda: None  # as they are when it is called

    def including(self, files: Iterable[File]) -> "Compared":
        """With these of `every_file` among the scanned ones."""
        by_path = {file.path: file for file in (*files, *self.scanned.files)}
        return replace(self, scanned=replace(self.scanned, files=sorted(by_path.values())))

    @property
    def run(self) -> Run:
        tally = self.reads.tally
        return Run(tally.bytes_read, tally.files_hashed, round(time.time() - self.started, 3))

    @property
    def possibly_corrupt(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.reads.tally.corrupt)))


def scan_to_compare(
    state: State,
    settings: Settings,
    *,
    sources: Sequence[str] = (),
    members: Sequence[SourceFile] = (),
    every_file: bool = False,
    hash_sources: bool = False,
    quick: bool = False,
) -> Compared:
    """The caller holds the state's lock. The sources are those of the roots that may be wiped.

    Without `every_file`, the result has only the sources' files, and the copies and versions of
    those and of the packs' members. A file whose size or sample is its own is not hashed, unless
    `hash_sources` asks for that.
    """
    settings.require_extras()
    started, workdir = time.time(), str(state.workdir)
    reads = DiskReads(workdir, settings, sources, quick=quick)
    if not settings.roots:
        return Compared(ScannedFiles((), []), reads, started)
    with state.explaining():
        pruning.refuse_newer_stores(workdir)
        found = walk(settings)
        files, in_source = found.files, _in_sources(found, settings.roots, sources)
        sizes = files.rows["size"]
        like_a_member = np.isin(sizes, [member.size for member in members])
        may_be_a_copy = like_a_member | np.isin(sizes, sizes[in_source])
        if every_file and not sources:  # the scan's own reader is far faster for small files
            may_be_a_copy = sizes > _SMALL

        def distrust_sources(catalogue: Catalogue) -> None:
            if not quick:
                known = [file for (file,) in catalogue.db.execute("SELECT file FROM damage")]
                distrusted = in_source & ~np.isin(files.rows["id"], known)
                _distrust(files, distrusted)
                # To read a small file twice costs more than its sample could save.
                is_small = in_source & (sizes > 0) & (sizes <= _SMALL)
                has_a_match = np.isin(sizes, sizes[files.have("digest") & ~in_source])
                reads.tally.add(read_from_disk(files, "digest", is_small & has_a_match))
                # That took those out of the cache.
                drop_from_cache(files.paths(np.flatnonzero(distrusted & ~files.have("digest"))))

        def read_from_disk(files: Files, kind: HashKind, wanted: Mask) -> Tally:
            if quick or kind != "digest":
                return Tally()
            return reads.hash_files(files, hashing.to_read(files, kind, wanted & may_be_a_copy))

        survey = survey_here(
            settings,
            workdir,
            found,
            first_readers=[read_from_disk],
            after_recall=distrust_sources,
            also_wanted=(like_a_member | (in_source & hash_sources)) & (sizes > 0),
            for_savings=every_file,
        )
    reads.tally.add(survey.tally)
    groups: Sequence[Group] = ()
    if settings.similar or settings.videos:
        groups, tally = groups_to_compare(state, replace(settings, rehash=False))
        reads.tally.add(Tally(tally.bytes_read, tally.files_hashed))
    listed, inventory = files, survey.inventory
    if not every_file:
        digests = [member.digest for member in members]
        digests += (x.digest for group in groups if group.kind != "exact" for x in group.files)
        files = files.where(in_source | _with_digests(files, in_source, filter(None, digests)))
    scanned, damaged = _scanned(files, inventory, sources, workdir)
    pruning.compact_if_grown(workdir)

    def all_listed() -> list[File]:
        return _scanned(listed, inventory, sources, workdir)[0].files

    def of_sizes(sizes: Sequence[int]) -> list[File]:
        some = listed.where(np.isin(listed.rows["size"], sizes))
        return _scanned(some, inventory, sources, workdir)[0].files

    landmarks = [x for marks in inventory.landmarks.folders.values() for x in marks]
    return Compared(
        scanned,
        reads,
        started,
        groups,
        frozenset(damaged),
        all_listed,
        of_sizes,
        Places(landmarks=inventory.landmarks),
        landmarks=landmarks,
        libraries=partial(
            listed_files, workdir, settings.roots, settings.libraries, landmarks, with_tags=True
        ),
    )


def _scanned(
    files: Files, inventory: Inventory, sources: Sequence[str], workdir: str
) -> tuple[ScannedFiles, set[str]]:
    """And the paths that are known to be damaged."""
    scanned = scanned_files(files, inventory)
    with Catalogue(workdir) as catalogue:
        damaged = _damaged_paths(scanned, catalogue, inventory)
    # A damaged file is a copy of nothing. But the sources' files stay, to be looked for.
    if void := {path for path in damaged if nearest(path, scanned.roots) not in sources}:
        discounted = [file.as_damaged() if file.path in void else file for file in scanned.files]
        scanned = replace(scanned, files=discounted)
    return scanned, damaged


def _in_sources(found: Walk, roots: Sequence[str], sources: Sequence[str]) -> Mask:
    """The files that have a name in a source, be it their first or a further hard link."""
    files = found.files
    is_source = [nearest(folder.path, roots) in sources for folder in files.folders]
    mask: Mask = np.array(is_source, np.bool_)[files.rows["folder"]]
    linked = {
        first
        for first, links in found.links.items()
        if any(nearest(link, roots) in sources for link in links)
    }
    homes = set(map(os.path.dirname, linked))
    for folder, span in files.by_folder():
        if folder.path in homes:
            paths = files.paths(np.arange(span.start, span.stop))
            mask[span] |= np.array([path in linked for path in paths], np.bool_)
    return mask


def _distrust(files: Files, which: Mask) -> None:
    """A reused card may have a new photo with the name, size and time of an old one."""
    samples, digests = files.state("sample"), files.state("digest")
    samples[which & (samples == KNOWN)] = UNREAD
    digests[which & (digests == KNOWN)] = TO_CONFIRM


def _with_digests(files: Files, of_these: Mask, others: Iterable[str]) -> Mask:
    """By their first 8 bytes, so a stranger may come along."""
    keys, known = files.rows["digest"].astype("V8").view(np.int64), files.have("digest")
    more = np.frombuffer(b"".join(bytes.fromhex(digest[:16]) for digest in others), np.int64)
    mask: Mask = known & np.isin(keys, np.concatenate([keys[of_these & known], more]))
    return mask


def _damaged_paths(scanned: ScannedFiles, catalogue: Catalogue, inventory: Inventory) -> set[str]:
    """A damaged file keeps its size and times, so its stored digest would still vouch for it."""
    store = DriveStore(catalogue)
    if not store.knows_damage():
        return set()
    listed = set(inventory.damaged)
    # A scan has another row for a drive's file if it came by another hard link, say.
    statuses = list(_damaged_on_drives(store))
    sizes, inodes = {x.st_size for x in statuses}, {(x.st_dev, x.st_ino) for x in statuses}
    return {
        file.path
        for file in scanned.files
        if file.first_link in listed or (file.size in sizes and _inode(file.path) in inodes)
    }


def _damaged_on_drives(store: DriveStore) -> Iterator[os.stat_result]:
    damaged = store.damaged()
    ids = {file.drive for file in damaged}
    places = {drive.id: locate(store, drive) for drive in store.drives() if drive.id in ids}
    for file in damaged:
        if (where := places[file.drive]).path:
            with suppress(OSError):
                if has_its_stamp(file, status := os.lstat(where.path_of(file)), where):
                    yield status


def _inode(path: str) -> tuple[int, int] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
