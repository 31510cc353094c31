"""Fill the catalogue from the cluster, ahead of the jobs that would read the files.

Subjobs run one at a time, and one directory cannot keep a cluster busy. So the workers get all
directories at once, and the jobs then find little left to read. Whatever a worker could not
read, or saw otherwise than the walk did, is left to those jobs, which read it here.
"""

import os
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.pictures import PictureStore
from axdup.cluster.settings import on_workers
from axdup.fs import progress
from axdup.model.files import UNREAD, Files, HashKind, Mask, Numbers
from axdup.model.filetypes import is_picture
from axdup.model.pictures import Failure
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.scanning import hashing
from axdup.scanning.reading import Hashed, settled_by
from axdup.scanning.survey import Reader

if TYPE_CHECKING:
    from axdup.cluster.dispatch import Dispatcher


def cluster_readers(settings: Settings, workdir: str) -> list[Reader]:
    """None without a cluster. It is checked now, since the walk may be long."""
    if not settings.cluster.address:
        return []
    progress.stage("Connecting", unit="")
    _dispatcher(settings, None).run("sample", [], lambda *_: None)
    return [_ReadAhead(settings, workdir).read]


def _dispatcher(settings: Settings, files: Files | None) -> "Dispatcher":
    from axdup.cluster.dispatch import Dispatcher  # imports Dask

    return Dispatcher(settings, files)


class _ReadAhead:
    def __init__(self, settings: Settings, workdir: str) -> None:
        self._settings, self._workdir = settings, workdir
        self._dispatcher: Dispatcher | None = None

    def read(self, files: Files, kind: HashKind, wanted: Mask) -> Tally:
        self._dispatcher = self._dispatcher or _dispatcher(self._settings, files)
        tally = Tally()
        with Catalogue(self._workdir) as catalogue:
            self._hash(files, kind, wanted, catalogue, tally)
        if kind == "digest" and self._settings.similar:
            self._fingerprint(files, tally)
        return tally

    def _paths(self, files: Files, numbers: Numbers) -> list[bytes]:
        mapping = self._settings.cluster.paths
        return [os.fsencode(on_workers(path, mapping)) for path in files.paths(numbers)]

    def _hash(
        self, files: Files, kind: HashKind, wanted: Mask, catalogue: Catalogue, tally: Tally
    ) -> None:
        rows = files.rows
        numbers = hashing.to_read(files, kind, wanted)
        numbers = numbers[settled_by(rows[numbers], time.time_ns())]
        columns = rows["size"][numbers].tolist(), rows["mtime_ns"][numbers].tolist()
        requests = list(zip(self._paths(files, numbers), *columns, strict=True))

        def keep(batch: slice, outcomes: Sequence[bytes | str]) -> int:
            good = {n: o for n, o in zip(numbers[batch], outcomes, strict=True) if type(o) is bytes}
            read = np.fromiter(good, np.intp)
            hashes = np.frombuffer(b"".join(good.values()), rows[kind].dtype)
            # Corruption is reported only from a read of our own.
            agreed = (files.state(kind)[read] == UNREAD) | (rows[kind][read] == hashes)
            hashed = Hashed(read[agreed], hashes[agreed].tobytes(), {}, agreed[agreed])
            cost = hashing.take_in(files, kind, hashed, catalogue)
            catalogue.save(files)
            progress.advance(cost.bytes_read)
            tally.add(cost)
            return len(hashed.numbers)

        tally.read_here += self._run(kind, requests, keep)

    def _fingerprint(self, files: Files, tally: Tally) -> None:
        numbers = np.flatnonzero(files.have("digest") & (files.rows["size"] > 0))
        rows = files.rows[["digest", "size"]][numbers].tolist()
        pictures = {
            digest.hex(): (path, size)
            for path, (digest, size) in zip(self._paths(files, numbers), rows, strict=True)
            if is_picture(os.fsdecode(path))
        }
        with PictureStore(self._workdir) as store:
            failures = store.failures()
            requests = [
                (path, size, digest)
                for digest, (path, size) in pictures.items()
                if digest not in failures and not store.traits(digest)
            ]

            def keep(batch: slice, results: list[Any]) -> int:
                for (*_, digest), result in zip(requests[batch], results, strict=True):
                    store.add(digest, result)
                progress.advance(len(results))
                return sum(not isinstance(r, Failure) or r.lasting for r in results)

            progress.stage("Decoding", len(requests), " pictures")
            tally.read_here += self._run("fingerprint", requests, keep)

    def _run(self, work: Any, requests: list[Any], keep: Callable[[slice, list[Any]], int]) -> int:
        """`keep` says how many of the results it could use. Returns how many are left."""
        kept: list[int] = []
        if requests and self._dispatcher:
            self._dispatcher.run(work, requests, lambda *answer: kept.append(keep(*answer)))
        return len(requests) - sum(kept)
