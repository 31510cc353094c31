"""Fill the stores from the cluster, ahead of the jobs that would read the files.

Subjobs run one at a time, and one directory cannot keep a cluster busy. So the workers get all
directories at once, and the jobs then find the results in the stores. Whatever a worker could not
read, or saw otherwise than the walk did, is left to those jobs, which read it here.
"""

import os
import time
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from axdup.catalogue.pictures import PictureStore
from axdup.cluster.settings import on_workers
from axdup.fs import progress
from axdup.fs.ticks import is_settled
from axdup.model.filetypes import is_picture
from axdup.model.pictures import Failure
from axdup.model.settings import Settings
from axdup.scan.hashing import Item, Tally, Task
from axdup.scan.model import CTIME, INODE, MTIME, NAME, SIZE, Folder, Walk
from axdup.scan.reading import bytes_to_read
from axdup.scan.store import DigestStore, Hashes


def check_cluster(settings: Settings) -> None:
    """Before the walk, which may be long. Does nothing without a cluster."""
    if settings.cluster:
        progress.stage("Connecting", unit="")
        _dispatcher(settings, None).run("sample", [], lambda *_: None)


def _dispatcher(settings: Settings, walk: Walk | None) -> Any:
    from axdup.cluster.dispatch import Dispatcher  # imports Dask

    return Dispatcher(settings, walk)


class ReadAhead:
    def __init__(self, settings: Settings, walk: Walk, store: DigestStore, tally: Tally) -> None:
        self._dispatcher = _dispatcher(settings, walk)
        self._paths, self._store, self._tally = settings.cluster["paths"], store, tally

    def _prefixes(self, folders: list[Folder]) -> list[str]:
        return [on_workers(folder.prefix, self._paths) for folder in folders]

    def hashes(self, task: Task) -> None:
        """Adds to the task's known hashes."""
        started, prefixes = time.time_ns(), self._prefixes(task.folders)
        items = [
            (number, file)
            for number, folder in enumerate(task.folders)
            for file in sorted(folder.files, key=itemgetter(INODE))
            if file not in task.known[number] and is_settled(file[CTIME] or file[MTIME], started)
        ]
        requests = [(os.fsencode(prefixes[n] + f[NAME]), f[SIZE], f[MTIME]) for n, f in items]
        self._run(task.kind, requests, lambda batch, got: self._keep(task, items[batch], got))

    def _keep(self, task: Task, items: list[Item], outcomes: list[Any]) -> int:
        learnt: dict[int, Hashes] = {}
        kept = read = 0
        for (number, file), outcome in zip(items, outcomes, strict=True):
            earlier = task.doubted[number].get(file)
            # Corruption is reported only from a read of our own.
            if isinstance(outcome, str) or earlier not in (None, outcome[0]):
                continue
            task.known[number][file] = outcome[0]
            if not earlier:
                learnt.setdefault(number, {})[file] = outcome[0]
            kept, read = kept + 1, read + bytes_to_read(task.kind, file[SIZE])
        self._store.remember(task.kind, ((task.folders[n], found) for n, found in learnt.items()))
        self._tally.bytes_read += read
        self._tally.files_hashed += kept if task.kind == "digest" else 0
        progress.advance(read)
        return kept

    def fingerprints(self, folders: list[Folder], digests: list[Hashes]) -> None:
        pictures = {
            digest.hex(): (prefix + file[NAME], file[SIZE])
            for prefix, known in zip(self._prefixes(folders), digests, strict=True)
            for file, digest in known.items()
            if file[SIZE] and is_picture(file[NAME])
        }
        with PictureStore(self._store.workdir) as store:
            failures = store.failures()
            requests = [
                (os.fsencode(path), size, digest)
                for digest, (path, size) in pictures.items()
                if digest not in failures and not store.traits(digest)
            ]

            def keep(batch: slice, results: list[Any]) -> int:
                for (*_, digest), result in zip(requests[batch], results, strict=True):
                    store.add(digest, result)
                progress.advance(len(results))
                return sum(not isinstance(r, Failure) or r.lasting for r in results)

            progress.stage("Decoding", len(requests), " pictures")
            self._run("fingerprint", requests, keep)

    def _run(self, work: str, requests: list[Any], keep: Callable[[slice, list[Any]], int]) -> None:
        """`keep` says how many of the results it could use."""
        kept: list[int] = []
        if requests:
            self._dispatcher.run(work, requests, lambda *answer: kept.append(keep(*answer)))
        self._tally.read_here += len(requests) - sum(kept)
