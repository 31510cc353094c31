"""Trust a worker only once it has shown our version, and the same files as we see."""

import asyncio
import os
from collections.abc import Sequence
from importlib.metadata import version

import numpy as np

from axdup.display import quote
from axdup.fs.errors import CHANGED
from axdup.model.extras import advice, decoders
from axdup.model.files import Files
from axdup.model.paths import is_within
from axdup.model.settings import Settings
from axdup.runners.dask_client import Connection, words
from axdup.runners.dask_errors import ClusterError, on_workers
from axdup.scanning import cluster_tasks
from axdup.scanning.cluster_requests import Outcome, ToHash

_PROBES = 8  # for each root, and each mapped folder


class Checks:
    def __init__(self, settings: Settings, walked: Files | None) -> None:
        self.passed: set[str] = set()
        self._similar, paths = settings.similar, settings.cluster.paths
        self._videos = settings.videos
        self._here = _probes(walked, [*settings.roots, *paths]) if walked else []
        self._there = [
            file._replace(path=os.fsencode(on_workers(os.fsdecode(file.path), paths)))
            for file in self._here
        ]

    async def scheduler(self, connection: Connection) -> None:
        """It unpickles the tasks, and so needs axdup too."""
        if problem := _wrong_version(await connection.call(None, version, "axdup")):
            raise ClusterError(f"The Dask scheduler at {connection.address} {problem}")

    async def workers(self, connection: Connection) -> int:
        """Check any that are new. Returns the number of threads of all."""
        workers = await connection.workers()
        new = sorted(set(workers) - self.passed)
        problems = await asyncio.gather(*(self._problem(connection, worker) for worker in new))
        if any(problems):  # one that was killed meanwhile is not at fault
            await asyncio.sleep(0.5)
            workers = await connection.workers()
        for worker, problem in zip(new, problems, strict=True):
            if not problem:
                self.passed.add(worker)
            elif worker in workers:
                raise ClusterError(f"The Dask worker at {quote(worker)} {problem}")
        return sum(workers.values())

    async def _problem(self, connection: Connection, worker: str) -> str | None:
        if problem := _wrong_version(await connection.call(worker, version, "axdup")):
            return problem
        answer = await connection.call(worker, cluster_tasks.probe, self._there)
        if isinstance(answer, Exception):
            return f"cannot look at the files: {words(answer)}."
        assert isinstance(answer, cluster_tasks.Probed)
        if self._similar and answer.decoders != decoders():
            return "has other decoders than this machine. Install the same extras: heic and raw."
        if self._videos and not answer.decodes_videos:
            return advice("video")
        ours = cluster_tasks.read(
            "sample", self._here
        )  # after theirs, in case a file has just changed
        for file, our, their in zip(self._there, ours, answer.samples, strict=True):
            if why := _difference(our, their):
                return (
                    f"does not see the same file at {quote(os.fsdecode(file.path))}: {why}."
                    " Check its mounts, or give a path map."
                )
        return None


def _wrong_version(theirs: object) -> str | None:
    ours = version("axdup")
    if isinstance(theirs, ImportError):
        return f"does not have axdup. Install axdup {ours} there."
    if isinstance(theirs, Exception):
        return f"cannot be checked: {words(theirs)}."
    if theirs != ours:
        return f"has axdup {quote(str(theirs))}. Install axdup {ours} there."
    return None


def _difference(ours: Outcome, theirs: Outcome) -> str | None:
    if isinstance(ours, str):
        return None
    if isinstance(theirs, str):
        return "it has another size or modification time" if theirs == CHANGED else theirs
    return None if ours == theirs else "it has other bytes"


def _probes(files: Files, tops: Sequence[str]) -> list[ToHash]:
    """A file from each of a few folders, evenly spread."""
    chosen = set()
    for top in tops:
        inside = [span for folder, span in files.by_folder() if is_within(folder.path, top)]
        for step in range(_PROBES if inside else 0):
            span = inside[step * len(inside) // _PROBES]
            chosen.add(span.start + step * (span.stop - span.start) // _PROBES)
    numbers = np.array(sorted(chosen), np.intp)
    rows = files.rows[["size", "mtime_ns"]][numbers].tolist()
    return [ToHash(path, *row) for path, row in zip(files.raw_paths(numbers), rows, strict=True)]
