"""Build the jobs that turn a walk into datasets of digests.

The `scan` method calls this with `subjobs.build`, and a build script can with `urd.build`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import uuid4

from axdup import progress
from axdup.display import counted, quote, size
from axdup.engine import handover
from axdup.scanning import quick
from axdup.scanning.hashing import Tally, Task
from axdup.scanning.model import NAME, SIZE, File, Folder, Kind, Walk
from axdup.scanning.reading import bytes_to_read
from axdup.scanning.settings import Settings, is_picture
from axdup.scanning.store import GENERATION, DigestStore, Hashes


class Scanned(NamedTuple):
    scandirs: list[str]  # the jobs that hold the digests
    inventory: str  # the job that holds everything else
    reused: int  # how many of the scandir jobs
    tally: Tally

    def describe(self) -> str:
        return (
            f"scandir: {counted(self.reused, 'job')} reused,"
            f" {len(self.scandirs) - self.reused:,} built."
            f" Hashed {counted(self.tally.files_hashed, 'file')},"
            f" read {size(self.tally.bytes_read)}."
        )


def build_catalogue(walk: Walk, settings: Settings, job: Any, build: Callable[..., Any]) -> Scanned:
    with DigestStore(handover.workdir(job)) as store:
        builder = _Builder(settings, job, build, store, Tally())
        folders = walk.folders
        known = [store.recall("digest", folder) for folder in folders]
        if settings.quick:
            folders = builder.narrow(folders, known)
            batches = list(quick.batches(folders))
        else:
            batches = [[number] for number in range(len(folders))]
        builder.announce("Hashing", "digest", folders, known)
        # With nothing to hash, one empty job still gives the later steps a dataset.
        scandirs = [builder.scandir(folders, known, batch) for batch in batches or [[]]]
        inventory = builder.inventory(walk)
    handover.clear(job)
    return Scanned(list(map(str, scandirs)), str(inventory), builder.reused, builder.tally)


@dataclass
class _Builder:
    settings: Settings
    job: Any
    build: Callable[..., Any]
    store: DigestStore
    tally: Tally
    reused: int = 0

    def narrow(self, folders: list[Folder], digests: list[Hashes]) -> list[Folder]:
        """Quick mode: each folder with only the files that need a digest."""
        rehash = self.settings.rehash
        shared = quick.shared_sizes(folders)
        sizes = quick.sizes_to_sample(folders, shared, [{}] * len(folders) if rehash else digests)
        samples = self._samples(quick.with_sizes(folders, sizes))
        narrowed = quick.candidates(folders, shared - sizes, samples)
        if rehash:  # also check every digest that is stored, to find corruption
            narrowed = list(map(_with_files, narrowed, digests))
        if self.settings.similar:
            pictures = ([file for file in f.files if is_picture(file[NAME])] for f in folders)
            narrowed = list(map(_with_files, narrowed, pictures))
        return narrowed

    def _samples(self, folders: list[Folder]) -> list[Hashes]:
        samples = [self.store.recall("sample", f) if f.files else {} for f in folders]
        unread = [
            folder._replace(files=[f for f in folder.files if f not in known]) if known else folder
            for folder, known in zip(folders, samples, strict=True)
        ]
        if self.settings.rehash:
            unread = folders
        self.announce("Sampling", "sample", unread, samples)
        for batch in quick.batches(unread):
            handover.give(self.job, self._task("sample", unread, samples, batch))
            job = self.build("sample", caption=_caption(unread, batch), attempt=uuid4().hex)
            values, tally = job.load()
            self.tally.add([tally])
            for position, number in enumerate(batch):
                samples[number].update(zip(unread[number].files, values[position], strict=True))
        return samples

    def scandir(self, folders: list[Folder], known: list[Hashes], batch: list[int]) -> Any:
        task = self._task("digest", folders, known, batch)
        handover.give(self.job, task)
        arguments = dict(
            caption=_caption(folders, batch),
            files=handover.key_of([(folder.path, folder.files) for folder in task.folders]),
            generation=self.store.counter(GENERATION),
        )
        # A subjob cannot be forced, so an option is what tells a new attempt from the last.
        attempt = uuid4().hex if self.settings.rehash else ""
        while True:
            job = self.build("scandir", **arguments, attempt=attempt)
            tally = job.load()
            if job.parent == self.job:
                self.tally.add([tally])
                return job
            if tally.reusable:
                self.reused += 1
                return job
            attempt = f"after {job}"

    def inventory(self, walk: Walk) -> Any:
        skipped = sorted({*walk.skipped, *self.tally.skipped})
        contents = dict(
            roots=walk.roots,
            files=sum(len(folder.files) for folder in walk.folders),
            bytes=sum(file[SIZE] for folder in walk.folders for file in folder.files),
            folders=handover.dumps([(folder.path, folder.files) for folder in walk.folders]),
            references=self.settings.references,
            links=walk.links,
            companions=walk.companions,
            partial=walk.partial,
            left_out=walk.left_out,
            skipped=[(item.path, item.reason) for item in skipped],
        )
        handover.give(self.job, contents)
        generation = self.store.counter(GENERATION)
        return self.build("inventory", contents=handover.key_of(contents), generation=generation)

    def announce(self, stage: str, kind: Kind, folders: list[Folder], known: list[Hashes]) -> None:
        total = sum(
            bytes_to_read(kind, file[SIZE])
            for folder, hashes in zip(folders, known, strict=True)
            for file in folder.files
            if self.settings.rehash or file not in hashes
        )
        progress.stage(stage, total)

    def _task(
        self, kind: Kind, folders: list[Folder], known: list[Hashes], batch: list[int]
    ) -> Task:
        return Task(
            kind,
            [folders[number] for number in batch],
            [known[number] for number in batch],
            self.settings.rehash,
            self.settings.readers,
        )


def _with_files(folder: Folder, more: Iterable[File]) -> Folder:
    return folder._replace(files=sorted({*folder.files, *more}))


def _caption(folders: Sequence[Folder], batch: list[int]) -> str:
    if not batch:
        return "nothing to hash"
    first = quote(folders[batch[0]].path)
    return first if len(batch) == 1 else f"{first} and {counted(len(batch) - 1, 'more folder')}"
