"""Have a cluster read and decode first, so that this machine finds little left to do.

What a worker could not read, or saw otherwise than the walk did, is left to the next reader.
"""

import os
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.feature_store import FeatureStore
from axdup.catalogue.picture_store import PictureStore
from axdup.catalogue.video_store import VideoStore
from axdup.fs import progress
from axdup.model.files import UNREAD, Files, HashKind, Mask, Numbers
from axdup.model.filetypes import is_picture, is_video
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.runners.dask_cluster import Cluster
from axdup.scanning import cluster_tasks, hashing
from axdup.scanning.cluster_tasks import Outcome, ToDecode, on_workers, to_hash, trial_for
from axdup.scanning.read_files import Hashed, settled_by

# Seconds for a file and for a byte, on a fast machine.
_HASHING = {"sample": (2e-5, 0), "digest": (2e-5, 5e-10)}
_DECODING, _FINDING_FEATURES, _OUTLINING = (3e-3, 1e-8), (4e-2, 1e-8), (2e-2, 1e-8)


class ClusterReader:
    def __init__(self, settings: Settings, workdir: str) -> None:
        """Checks the cluster now, since the walk may be long."""
        self._settings, self._workdir = settings, workdir
        self._cluster: Cluster | None = None
        progress.stage("Connecting", unit="")
        Cluster(settings.cluster, trial_for(settings, None)).check()

    def __call__(self, files: Files, kind: HashKind, wanted: Mask) -> Tally:
        settings = self._settings
        self._cluster = self._cluster or Cluster(settings.cluster, trial_for(settings, files))
        tally = self._hash(self._cluster, files, kind, wanted)
        if kind == "digest" and settings.similar:
            tally.read_here += self._fingerprint(self._cluster, files)
        if kind == "digest" and settings.thorough:
            tally.read_here += self._find_features(self._cluster, files)
        if kind == "digest" and settings.videos:
            tally.read_here += self._outline(self._cluster, files)
        return tally

    def _hash(self, cluster: Cluster, files: Files, kind: HashKind, wanted: Mask) -> Tally:
        numbers = hashing.to_read(files, kind, wanted)
        numbers = numbers[settled_by(files.rows[numbers], time.time_ns())]
        requests = to_hash(files, numbers, self._settings.cluster.paths)
        costs = _costs([request.size for request in requests], *_HASHING[kind])
        tally = Tally(read_here=len(requests))
        with Catalogue(self._workdir) as catalogue:
            options = kind, self._settings.readers, catalogue.has_old_samples
            task = partial(cluster_tasks.hash_files, *options)
            for batch, outcomes in cluster.map(task, requests, costs):
                hashed = _usable(files, kind, numbers[batch], outcomes)
                cost = hashing.take_in(files, kind, hashed, catalogue)
                catalogue.save(files)
                progress.advance(cost.bytes_read)
                tally.add(cost)
                tally.read_here -= len(hashed.numbers)
        return tally

    def _fingerprint(self, cluster: Cluster, files: Files) -> int:
        """Returns how many pictures are left to decode here."""
        with PictureStore(self._workdir) as store:
            requests = self._untried(files, is_picture, store)
            progress.stage("Decoding", len(requests), " pictures")
            costs = _costs([request.size for request in requests], *_DECODING)
            for batch, seen in cluster.map(cluster_tasks.fingerprint_files, requests, costs):
                digests = (request.digest for request in requests[batch])
                store.add_all(dict(zip(digests, seen, strict=True)))
                progress.advance(len(seen))
            return len(store.untried([request.digest for request in requests]))

    def _find_features(self, cluster: Cluster, files: Files) -> int:
        """Returns how many pictures are left to search for features here."""
        with FeatureStore(self._workdir) as store:
            requests = self._untried(files, is_picture, store)
            progress.stage("Finding features", len(requests), " pictures")
            costs = _costs([request.size for request in requests], *_FINDING_FEATURES)
            for batch, found in cluster.map(cluster_tasks.find_features_of, requests, costs):
                digests = (request.digest for request in requests[batch])
                store.add_all(dict(zip(digests, found, strict=True)))
                progress.advance(len(found))
            return len(store.untried([request.digest for request in requests]))

    def _outline(self, cluster: Cluster, files: Files) -> int:
        """Returns how many videos are left to outline here."""
        with VideoStore(self._workdir) as store:
            requests = self._untried(files, is_video, store)
            progress.stage("Outlining", len(requests), " videos")
            costs = _costs([request.size for request in requests], *_OUTLINING)
            for batch, outlines in cluster.map(cluster_tasks.outline_files, requests, costs):
                for request, outline in zip(requests[batch], outlines, strict=True):
                    store.add_outline(request.digest, outline)
                progress.advance(len(outlines))
            return len(store.untried([request.digest for request in requests]))

    def _untried(
        self,
        files: Files,
        is_wanted: Callable[[str], bool],
        store: PictureStore | FeatureStore | VideoStore,
    ) -> list[ToDecode]:
        """One file for each digest."""
        numbers = np.flatnonzero(files.have("digest") & (files.rows["size"] > 0))
        rows = files.rows[["digest", "size"]][numbers].tolist()
        paths = (on_workers(path, self._settings.cluster.paths) for path in files.paths(numbers))
        requests = {
            digest.hex(): ToDecode(path, size, digest.hex())
            for path, (digest, size) in zip(paths, rows, strict=True)
            if is_wanted(os.fsdecode(path))
        }
        untried = store.untried(requests)
        return [request for digest, request in requests.items() if digest in untried]


def _costs(sizes: list[int], each: float, per_byte: float) -> list[float]:
    return [each + size * per_byte for size in sizes]


def _usable(files: Files, kind: HashKind, numbers: Numbers, outcomes: list[Outcome]) -> Hashed:
    """The hashes that contradict no stored one: corruption is reported only from our own read."""
    was_read = np.array([isinstance(outcome, bytes) for outcome in outcomes], bool)
    numbers = numbers[was_read]
    joined = b"".join(outcome for outcome in outcomes if isinstance(outcome, bytes))
    hashes = np.frombuffer(joined, files.rows[kind].dtype)
    agrees = (files.state(kind)[numbers] == UNREAD) | (files.rows[kind][numbers] == hashes)
    numbers, hashes = numbers[agrees], hashes[agrees]
    return Hashed(numbers, hashes.tobytes(), {}, np.ones(len(numbers), bool))
