"""Build the jobs that read a scan's files, and those that hold what it found.

The `scan` method does this with `subjobs.build`, and a build script can with `urd.build`.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import uuid4

import numpy as np
from blake3 import blake3

from axdup.catalogue.catalogue import Catalogue
from axdup.display import counted, quote
from axdup.engine import handover, inventories
from axdup.engine.exax import Build, Job
from axdup.engine.scanned import Scanned
from axdup.model.files import Files, HashKind, Mask, Numbers, Rows
from axdup.model.inventory import Inventory
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.scanning import hashing, quick
from axdup.scanning.survey import Reader, Survey, survey

ROWS = "rows.npy"  # in a scandir job that has read files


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

    def read_share(self, sliceno: int, slices: int, job: Job) -> Share:
        numbers = hashing.share_out(self.files, self.kind, slices, self.readers)[sliceno]
        tally = Tally()
        if len(numbers):
            with Catalogue(handover.workdir(job)) as catalogue:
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


def scan_in_jobs(
    settings: Settings, job: Job, build: Build, first_readers: Sequence[Reader] = ()
) -> Scanned:
    """`first_readers` may read ahead of the jobs, as a cluster does."""
    with Catalogue(handover.workdir(job)) as catalogue:
        builder = _Builder(settings, job, build, catalogue, packed=settings.quick)
        return builder.finish(survey(settings, catalogue, [*first_readers, builder.read]))


class _Builder:
    def __init__(
        self, settings: Settings, job: Job, build: Build, catalogue: Catalogue, packed: bool
    ) -> None:
        self._settings, self._job, self._build, self._catalogue = settings, job, build, catalogue
        self._packed = packed  # whether small folders share a job
        self._scandirs: list[str] = []
        self._reused = 0

    def finish(self, found: Survey) -> Scanned:
        inventory = self._inventory(found.inventory)
        handover.clear(self._job)
        return Scanned(
            scandirs=self._scandirs,
            inventory=inventory,
            listing=found.inventory.listing,
            reused=self._reused,
            tally=found.tally,
            warnings=found.warnings,
        )

    def read(self, files: Files, kind: HashKind, wanted: Mask) -> Tally:
        """Every wanted digest goes into a dataset, known or not. A known sample needs no job."""
        self._catalogue.save(files)  # or each slice would add the new files again
        if kind == "sample":
            wanted = wanted & files.lack(kind)
        chosen, tally = files.only(wanted), Tally()
        for folders in self._runs(chosen, kind):
            part, span = chosen.in_folders(folders)
            handover.give(self._job, Task(part, kind, self._settings.readers))
            tally.add(self._sample(part) if kind == "sample" else self._scandir(part))
            chosen.take_hashes(span, part.rows)
        if chosen is not files:
            files.take_hashes(wanted, chosen.rows)
        return tally

    def _runs(self, files: Files, kind: HashKind) -> Iterable[range]:
        if kind == "digest" and not len(files):
            return [range(0)]  # one empty job still gives the later steps a dataset
        if self._packed:
            return quick.runs_of_folders(files)
        return (range(number, number + 1) for number in range(len(files.folders)))

    def _sample(self, files: Files) -> Tally:
        job = self._build("sample", caption=_caption(files), attempt=uuid4().hex)
        result: tuple[Rows, Tally] = job.load()
        files.rows, tally = result
        return tally

    def _scandir(self, files: Files) -> Tally:
        options = dict(
            caption=_caption(files), files=_key_of(files), generation=self._catalogue.generation
        )
        # A subjob cannot be forced, so an option is what tells a new attempt from the last.
        attempt = uuid4().hex if self._settings.rehash else ""
        while True:
            job = self._build("scandir", **options, attempt=attempt)
            tally: Tally = job.load()
            is_new = job.parent == self._job
            lacks_digests = files.lack("digest").any()
            if is_new or (tally.reusable and not lacks_digests):
                break
            attempt = f"after {job}"
        self._scandirs.append(str(job))
        if not is_new:
            self._reused += 1
            return Tally()
        if lacks_digests:
            files.rows = np.load(job.filename(ROWS))
        return tally

    def _inventory(self, inventory: Inventory) -> str:
        text = inventories.dumps(inventory)
        handover.give(self._job, text)
        key = blake3(text.encode()).hexdigest(16)
        return str(self._build("inventory", contents=key, generation=self._catalogue.generation))


def _key_of(files: Files) -> str:
    return files.key(os.fsencode(repr([(folder.volume, folder.path) for folder in files.folders])))


def _caption(files: Files) -> str:
    if not files.folders:
        return "nothing to hash"
    first, more = quote(files.folders[0].path), len(files.folders) - 1
    return f"{first} and {counted(more, 'more folder')}" if more else first
