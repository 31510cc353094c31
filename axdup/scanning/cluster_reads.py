"""Fill the catalogue from the cluster, ahead of the jobs that would read the files.

Subjobs run one at a time, and one directory cannot keep a cluster busy. So the workers get all
directories at once, and the jobs then find little left to read. Whatever a worker could not
read, or saw otherwise than the walk did, is left to those jobs, which read it here.
"""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.picture_store import PictureStore
from axdup.catalogue.video_store import VideoStore
from axdup.fs import progress
from axdup.model.files import UNREAD, Files, HashKind, Mask, Numbers
from axdup.model.filetypes import is_picture, is_video
from axdup.model.pictures import Failure, Seen
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.model.videos import Outline
from axdup.runners.dask_errors import on_workers
from axdup.scanning import hashing
from axdup.scanning.cluster_requests import Outcome, ToDecode, ToHash
from axdup.scanning.read_files import Hashed, settled_by
from axdup.scanning.survey import Reader

if TYPE_CHECKING:
    from axdup.runners.dask_dispatch import Dispatcher


def cluster_readers(settings: Settings, workdir: str) -> list[Reader]:
    """None without a cluster. It is checked now, since the walk may be long."""
    if not settings.cluster.address:
        return []
    progress.stage("Connecting", unit="")
    _dispatcher(settings, None).check()
    return [_ReadAhead(settings, workdir).read]


def _dispatcher(settings: Settings, files: Files | None) -> "Dispatcher":
    from axdup.runners.dask_dispatch import Dispatcher  # imports Dask

    return Dispatcher(settings, files)


class _ReadAhead:
    def __init__(self, settings: Settings, workdir: str) -> None:
        self._settings, self._workdir = settings, workdir
        self._dispatcher: Dispatcher | None = None

    def read(self, files: Files, kind: HashKind, wanted: Mask) -> Tally:
        self._dispatcher = self._dispatcher or _dispatcher(self._settings, files)
        with Catalogue(self._workdir) as catalogue:
            tally = self._hash(self._dispatcher, files, kind, wanted, catalogue)
        if kind == "digest" and self._settings.similar:
            with PictureStore(self._workdir) as store:
                tally.read_here += self._fingerprint(self._dispatcher, files, store)
        if kind == "digest" and self._settings.videos:
            with VideoStore(self._workdir) as videos:
                tally.read_here += self._outline(self._dispatcher, files, videos)
        return tally

    def _paths(self, files: Files, numbers: Numbers) -> list[bytes]:
        mapping = self._settings.cluster.paths
        return [os.fsencode(on_workers(path, mapping)) for path in files.paths(numbers)]

    def _hash(
        self,
        dispatcher: "Dispatcher",
        files: Files,
        kind: HashKind,
        wanted: Mask,
        catalogue: Catalogue,
    ) -> Tally:
        numbers = hashing.to_read(files, kind, wanted)
        numbers = numbers[settled_by(files.rows[numbers], time.time_ns())]
        paths = self._paths(files, numbers)
        rows = files.rows[["size", "mtime_ns"]][numbers].tolist()
        requests = [ToHash(path, *row) for path, row in zip(paths, rows, strict=True)]
        tally = Tally(read_here=len(requests))

        def receive(batch: slice, outcomes: list[Outcome]) -> None:
            hashed = _usable(files, kind, numbers[batch], outcomes)
            cost = hashing.take_in(files, kind, hashed, catalogue)
            catalogue.save(files)
            progress.advance(cost.bytes_read)
            tally.add(cost)
            tally.read_here -= len(hashed.numbers)

        if requests:
            dispatcher.hash(kind, requests, receive, catalogue.has_old_samples)
        return tally

    def _contents(self, files: Files, is_wanted: Callable[[str], bool]) -> dict[str, ToDecode]:
        """One file for each digest."""
        numbers = np.flatnonzero(files.have("digest") & (files.rows["size"] > 0))
        rows = files.rows[["digest", "size"]][numbers].tolist()
        return {
            digest.hex(): ToDecode(path, size, digest.hex())
            for path, (digest, size) in zip(self._paths(files, numbers), rows, strict=True)
            if is_wanted(os.fsdecode(path))
        }

    def _fingerprint(self, dispatcher: "Dispatcher", files: Files, store: PictureStore) -> int:
        """Returns how many pictures are left to decode here."""
        pictures = self._contents(files, is_picture)
        untried = store.untried(pictures)
        requests = [request for digest, request in pictures.items() if digest in untried]

        def receive(batch: slice, results: list[Seen]) -> None:
            for request, result in zip(requests[batch], results, strict=True):
                store.add_all({request.digest: result})
                if not isinstance(result.glance, Failure) or result.glance.lasting:
                    untried.remove(request.digest)
            progress.advance(len(results))

        progress.stage("Decoding", len(requests), " pictures")
        if requests:
            dispatcher.fingerprint(requests, receive)
        return len(untried)

    def _outline(self, dispatcher: "Dispatcher", files: Files, store: VideoStore) -> int:
        """Returns how many videos are left to outline here."""
        videos = self._contents(files, is_video)
        untried = store.untried(videos)
        requests = [request for digest, request in videos.items() if digest in untried]

        def receive(batch: slice, results: list[Outline | Failure]) -> None:
            for request, result in zip(requests[batch], results, strict=True):
                store.add_outline(request.digest, result)
            progress.advance(len(results))

        progress.stage("Outlining", len(requests), " videos")
        if requests:
            dispatcher.outline(requests, receive)
        return len(store.untried(untried))


def _usable(files: Files, kind: HashKind, numbers: Numbers, outcomes: list[Outcome]) -> Hashed:
    """The hashes that contradict no stored one: corruption is reported only from our own read."""
    was_read = np.array([isinstance(outcome, bytes) for outcome in outcomes], bool)
    numbers = numbers[was_read]
    joined = b"".join(outcome for outcome in outcomes if isinstance(outcome, bytes))
    hashes = np.frombuffer(joined, files.rows[kind].dtype)
    agrees = (files.state(kind)[numbers] == UNREAD) | (files.rows[kind][numbers] == hashes)
    numbers, hashes = numbers[agrees], hashes[agrees]
    return Hashed(numbers, hashes.tobytes(), {}, np.ones(len(numbers), bool))
