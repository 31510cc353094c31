"""Build the jobs that read a scan's files, and those that hold what it found.

The `scan` method does this with `subjobs.build`, and a build script can with `urd.build`.
"""

import os
import pickle
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.scans import ScanStore
from axdup.display import counted, quote
from axdup.engine import inventories, project_stores
from axdup.engine.exax import Build, Job
from axdup.engine.results import Scanned
from axdup.model.files import KNOWN, Files, HashKind, Mask, Numbers, Rows
from axdup.model.inventory import Inventory
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.scanning import hashing, unplugged
from axdup.scanning.cluster_settings import cluster_readers
from axdup.scanning.read_files import bytes_to_read
from axdup.scanning.survey import survey
from axdup.scanning.walk import walk

# A subjob's average load. Large, because starting one costs as much as reading 2,000 small files.
_FILES_PER_SUBJOB = 50_000
_BYTES_PER_SUBJOB = 32 * 2**30
_OPEN_COST = 64 * 1024  # opening a file takes about as long as reading this much
_WORTH_SLICES = 32 * 2**20  # for less, starting the slices takes longer than they save

ROWS = "rows.npy"  # in a scandir job that has read files
# Options are slow at 100,000 names. So the parent keeps a subjob's input in this file while the
# subjob runs, and the option is only a key that changes when the input does.
_HANDOVER = "handover.pickle"


def handed_to(job: Job) -> Any:
    return job.parent.load(_HANDOVER)


@dataclass(frozen=True)
class Share:
    """What one slice of a `sample` or `scandir` job has read."""

    numbers: Numbers
    rows: Rows
    tally: Tally


@dataclass(frozen=True)
class Task:
    """What a `sample` or `scandir` job is handed."""

    files: Files
    kind: HashKind
    readers: int
    stores: str  # the catalogue's folder

    @property
    def is_small(self) -> bool:
        """Whether one process is done sooner than several."""
        sizes = self.files.rows["size"] * self.files.lack(self.kind)
        return bool(_costs(self.kind, sizes).sum() < _WORTH_SLICES)

    def read_share(self, sliceno: int, slices: int) -> Share:
        numbers = _share_out(self.files, self.kind, slices, self.readers)[sliceno]
        tally = Tally()
        if len(numbers):
            with Catalogue(self.stores) as catalogue:
                threads = max(1, self.readers // slices)
                tally = hashing.hash_files(self.files, self.kind, numbers, threads, catalogue)
                catalogue.save(self.files)
        return Share(numbers, self.files.rows[numbers], tally)

    def joined(self, shares: Iterable[Share]) -> tuple[Rows, Tally]:
        tally = Tally()
        for share in shares:
            self.files.rows[share.numbers] = share.rows
            tally.add(share.tally)
        return self.files.rows, tally


def key_of_digests(files: Files) -> str | None:
    """None unless reading them again would give the same."""
    if not (files.state("digest") == KNOWN).all():
        return None
    return blake3(files.rows["digest"].tobytes()).hexdigest(16)


def scan_in_jobs(settings: Settings, stores: str, job: Job, build: Build) -> Scanned:
    """The survey that the command makes, with subjobs in place of its threads."""
    started, cluster = time.time(), cluster_readers(settings, stores)
    with ScanStore(stores) as store:
        places = unplugged.survey(settings, store.scans(), allow_empty=False)
    walked = walk(settings)

    def take_old_hashes(catalogue: Catalogue) -> None:
        project_stores.take_hashes(job, walked.files, catalogue, rehash=settings.rehash)

    with Catalogue(stores) as catalogue:
        builder = _Builder(settings, job, build, catalogue)
        readers = [*cluster, builder.read]
        found = survey(settings, catalogue, readers, walked, after_recall=take_old_hashes)
    inventory = builder.inventory(found.inventory)
    os.unlink(job.filename(_HANDOVER))
    return Scanned(
        builder.scandirs, inventory, builder.reused, started, places, found.tally, found.warnings
    )


class _Builder:
    def __init__(self, settings: Settings, job: Job, build: Build, catalogue: Catalogue) -> None:
        self._settings, self._job, self._build, self._catalogue = settings, job, build, catalogue
        self.scandirs: list[str] = []
        self.reused = 0

    def read(self, files: Files, kind: HashKind, wanted: Mask) -> Tally:
        """Every wanted digest goes into a dataset, known or not. A known sample needs no job."""
        self._catalogue.save(files)  # or each slice would add the new files again
        if kind == "sample":
            wanted = wanted & files.lack(kind)
        chosen, tally = files.only(wanted), Tally()
        for folders in self._runs(chosen, kind):
            part, span = chosen.in_folders(folders)
            self._hand_over(Task(part, kind, self._settings.readers, self._catalogue.workdir))
            tally.add(self._sample(part) if kind == "sample" else self._scandir(part))
            chosen.take_hashes(span, part.rows)
        if chosen is not files:
            files.take_hashes(wanted, chosen.rows)
        return tally

    def _runs(self, files: Files, kind: HashKind) -> Iterable[range]:
        if kind == "digest" and not len(files):
            return [range(0)]  # one empty job still gives the later steps a dataset
        if self._settings.quick:  # small folders share a job
            return _runs_of_folders(files)
        return (range(number, number + 1) for number in range(len(files.folders)))

    def _sample(self, files: Files) -> Tally:
        job = self._build("sample", caption=_caption(files), attempt=uuid4().hex)
        result: tuple[Rows, Tally] = job.load()
        files.rows, tally = result
        return tally

    def _scandir(self, files: Files) -> Tally:
        options = dict(caption=_caption(files), files=_key_of(files))
        # A subjob cannot be forced, so an option is what tells a new attempt from the last.
        attempt = uuid4().hex if self._settings.rehash else ""
        while True:
            job = self._build("scandir", **options, attempt=attempt)
            result: tuple[str | None, Tally] = job.load()
            digests, tally = result
            is_new = job.parent == self._job
            if is_new or (digests and digests == key_of_digests(files)):
                break
            attempt = f"after {job}"
        self.scandirs.append(str(job))
        if not is_new:
            self.reused += 1
            return Tally()
        if files.lack("digest").any():
            files.rows = np.load(job.filename(ROWS))
        return tally

    def inventory(self, inventory: Inventory) -> str:
        text = inventories.dumps(inventory)
        self._hand_over(text)
        return str(self._build("inventory", contents=blake3(text.encode()).hexdigest(16)))

    def _hand_over(self, value: object) -> None:
        with suppress(FileNotFoundError):  # ext4 flushes a file that is overwritten in place
            os.unlink(self._job.filename(_HANDOVER))
        with open(self._job.filename(_HANDOVER), "wb") as file:
            pickle.dump(value, file, 5)


def _key_of(files: Files) -> str:
    return files.key(os.fsencode(repr([(folder.volume, folder.path) for folder in files.folders])))


def _caption(files: Files) -> str:
    if not files.folders:
        return "nothing to hash"
    first, more = quote(files.folders[0].path), len(files.folders) - 1
    return f"{first} and {counted(more, 'more folder')}" if more else first


def _costs(kind: HashKind, sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    return _OPEN_COST + bytes_to_read(kind, sizes)


def _share_out(files: Files, kind: HashKind, slices: int, readers: int) -> list[Numbers]:
    """For each slice, a run of the files to read, of about equal cost."""
    numbers = hashing.to_read(files, kind)
    costs = _costs(kind, files.rows["size"][numbers])
    middles = np.cumsum(costs) - costs // 2
    owners = middles * min(slices, readers) // max(1, costs.sum())
    return [numbers[owners == owner] for owner in range(slices)]


def _runs_of_folders(files: Files) -> Iterator[range]:
    """The folders, in runs that share a subjob.

    Whether a run ends at a folder depends on that folder alone, by a chance that follows its
    load. So a change in one folder leaves the other runs, and their jobs, as they were.
    """
    weights = 1 / _FILES_PER_SUBJOB + files.rows["size"] / _BYTES_PER_SUBJOB
    loads = np.bincount(files.rows["folder"], weights, len(files.folders)).tolist()
    start = 0
    for stop, (folder, load) in enumerate(zip(files.folders, loads, strict=True), 1):
        if stop == len(loads) or zlib.crc32(os.fsencode(folder.path)) < load * 2**32:
            yield range(start, stop)
            start = stop
