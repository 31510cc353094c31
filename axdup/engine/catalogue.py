"""Build the jobs that turn a walk into datasets of digests.

The `scan` method calls this with `subjobs.build`, and a build script can with `urd.build`.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

from axdup.cluster.ahead import ReadAhead
from axdup.engine import handover
from axdup.fs import progress
from axdup.model.display import counted, quote, size
from axdup.model.filetypes import is_picture
from axdup.model.keeper import unmatched_warnings
from axdup.model.settings import Settings
from axdup.scan import entanglement, quick
from axdup.scan.hashing import Tally, Task, hash_share, share_out
from axdup.scan.model import NAME, SIZE, File, Folder, Kind, Walk, names_by_folder
from axdup.scan.reading import bytes_to_read
from axdup.scan.store import GENERATION, DigestStore, Hashes


class Scanned(NamedTuple):
    scandirs: list[str]  # the jobs that hold the digests
    inventory: str  # the job that holds everything else
    reused: int  # how many of the scandir jobs
    tally: Tally
    warnings: Sequence[str] = ()

    def describe(self) -> str:
        return (
            f"scandir: {counted(self.reused, 'job')} reused,"
            f" {len(self.scandirs) - self.reused:,} built."
            f" Hashed {counted(self.tally.files_hashed, 'file')},"
            f" read {size(self.tally.bytes_read)}. {self.warning()}"
        ).rstrip()

    def warning(self) -> str:
        warnings = list(self.warnings)
        if self.tally.read_here:
            reads = counted(self.tally.read_here, "read")
            warnings.append(f"{reads} failed on the cluster, and fell to this machine.")
        return " ".join(warnings)


def build_catalogue(walk: Walk, settings: Settings, job: Any, build: Callable[..., Any]) -> Scanned:
    with DigestStore(handover.workdir(job)) as store:
        builder = _Builder(settings, walk, job, build, store)
        digests = builder.recall("digest", walk.folders)
        if settings.quick:
            digests = digests._replace(folders=builder.narrow(digests))
            batches = list(quick.batches(digests.folders))
        else:
            batches = [[number] for number in range(len(digests.folders))]
        builder.begin("Hashing", digests)
        # With nothing to hash, one empty job still gives the later steps a dataset.
        scandirs = [builder.scandir(digests.only(batch)) for batch in batches or [[]]]
        if builder.cluster and settings.similar:
            builder.cluster.fingerprints(digests.folders, digests.known)
        inventory = builder.inventory(walk, digests)
    handover.clear(job)
    warnings = unmatched_warnings(
        settings.keep,
        lambda: names_by_folder(((f.path, f.files) for f in walk.folders), walk.links),
    )
    jobs = list(map(str, scandirs))
    return Scanned(jobs, str(inventory), builder.reused, builder.tally, warnings)


class _Builder:
    def __init__(
        self,
        settings: Settings,
        walk: Walk,
        job: Any,
        build: Callable[..., Any],
        store: DigestStore,
    ) -> None:
        self.settings, self.job, self.build, self.store = settings, job, build, store
        self.tally, self.reused = Tally(), 0
        self.cluster = ReadAhead(settings, walk, store, self.tally) if settings.cluster else None

    def recall(self, kind: Kind, folders: list[Folder]) -> Task:
        stored = [self.store.recall(kind, folder) if folder.files else {} for folder in folders]
        none: list[Hashes] = [{} for _ in folders]
        known, doubted = (none, stored) if self.settings.rehash else (stored, none)
        return Task(kind, folders, known, doubted, self.settings.readers)

    def begin(self, stage: str, task: Task) -> None:
        """With a cluster, this also does the stage's reading."""
        total = sum(
            bytes_to_read(task.kind, file[SIZE])
            for folder, known in zip(task.folders, task.known, strict=True)
            for file in folder.files
            if file not in known
        )
        progress.stage(stage, total)
        if self.cluster:
            self.cluster.hashes(task)

    def narrow(self, digests: Task) -> list[Folder]:
        """Quick mode: each folder with only the files that need a digest."""
        folders = digests.folders
        shared = quick.shared_sizes(folders)
        sizes = quick.sizes_to_sample(folders, shared, digests.known)
        samples = self._samples(quick.with_sizes(folders, sizes))
        narrowed = quick.candidates(folders, shared - sizes, samples)
        if self.settings.rehash:  # also check every digest that is stored, to find corruption
            narrowed = list(map(_with_files, narrowed, digests.doubted))
        if self.settings.similar:
            pictures = ([file for file in f.files if is_picture(file[NAME])] for f in folders)
            narrowed = list(map(_with_files, narrowed, pictures))
        return narrowed

    def _samples(self, folders: list[Folder]) -> list[Hashes]:
        task = self.recall("sample", folders)
        self.begin("Sampling", task)
        samples = task.known
        unread = [
            folder._replace(files=[f for f in folder.files if f not in known]) if known else folder
            for folder, known in zip(folders, samples, strict=True)
        ]
        for batch in quick.batches(unread):
            part = task._replace(folders=unread).only(batch)
            handover.give(self.job, part)
            job = self.build("sample", caption=_caption(part.folders), attempt=uuid4().hex)
            values, tally = job.load()
            self.tally.add([tally])
            for position, number in enumerate(batch):
                samples[number].update(zip(unread[number].files, values[position], strict=True))
        return samples

    def scandir(self, task: Task) -> Any:
        handover.give(self.job, task)
        arguments = dict(
            caption=_caption(task.folders),
            files=handover.key_of([(f.volume, f.path, f.files) for f in task.folders]),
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

    def _hashed(self, task: Task) -> tuple[list[Folder], list[Hashes]]:
        """A task's digests, once its jobs have run."""
        return task.folders, [
            known if all(f in known for f in folder.files) else self.store.recall("digest", folder)
            for folder, known in zip(task.folders, task.known, strict=True)
        ]

    def _digests_of_companions(self, folders: list[Folder]) -> list[Hashes]:
        """These are few and small, so they get no job. One that cannot be read equals nothing."""
        task = self.recall("digest", folders)
        (unread,) = share_out(task, 1)
        if unread:
            digests, tally = hash_share(task, unread, 1, handover.workdir(self.job))
            self.tally.add([Tally(tally.bytes_read, tally.files_hashed, corrupt=tally.corrupt)])
            for (number, file), digest in zip(unread, digests, strict=True):
                if digest:
                    task.known[number][file] = digest
        return task.known

    def inventory(self, walk: Walk, digests: Task) -> Any:
        recorded = entanglement.record(
            walk,
            self.settings.ignore_inodes,
            lambda: self._hashed(digests),
            self._digests_of_companions,
        )
        skipped = sorted({*walk.skipped, *self.tally.skipped})
        contents = dict(
            roots=walk.roots,
            files=sum(len(folder.files) for folder in walk.folders),
            bytes=sum(file[SIZE] for folder in walk.folders for file in folder.files),
            folders=handover.dumps([(folder.path, folder.files) for folder in walk.folders]),
            references=self.settings.references,
            links=walk.links,
            companions=walk.companions,
            entanglement=recorded._asdict(),
            partial=walk.partial,
            left_out=walk.left_out,
            skipped=[(item.path, item.reason) for item in skipped],
        )
        handover.give(self.job, contents)
        generation = self.store.counter(GENERATION)
        return self.build("inventory", contents=handover.key_of(contents), generation=generation)


def _with_files(folder: Folder, more: Iterable[File]) -> Folder:
    return folder._replace(files=sorted({*folder.files, *more}))


def _caption(folders: Sequence[Folder]) -> str:
    if not folders:
        return "nothing to hash"
    first, more = quote(folders[0].path), len(folders) - 1
    return f"{first} and {counted(more, 'more folder')}" if more else first
