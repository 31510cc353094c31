"""What a cluster's workers do, which is only to read, and how they show that they see our files.

Paths are bytes, since locales differ.
"""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from axdup.display import quote
from axdup.fs.errors import CHANGED
from axdup.media.pictures import picture_calls
from axdup.media.videos import video_calls
from axdup.model.extras import advice, decoders, is_installed
from axdup.model.files import ROW, Files, HashKind, Numbers
from axdup.model.local_features import Features
from axdup.model.paths import is_within, nearest
from axdup.model.pictures import Failure, Seen
from axdup.model.settings import Settings
from axdup.model.videos import Outline
from axdup.runners.dask_cluster import Trial, threads_of_this_worker
from axdup.scanning.read_files import read_all

_PROBES = 8  # for each root, and each mapped folder

Outcome: TypeAlias = bytes | str  # a hash, or why there is none


class ToHash(NamedTuple):
    path: bytes
    size: int
    mtime_ns: int


class ToDecode(NamedTuple):
    path: bytes
    size: int
    digest: str


def on_workers(path: str, paths: Mapping[str, str]) -> bytes:
    here = nearest(path, paths)
    return os.fsencode(os.path.join(paths[here], path[len(here) :].lstrip("/")) if here else path)


def to_hash(files: Files, numbers: Numbers, paths: Mapping[str, str]) -> list[ToHash]:
    rows = files.rows[["size", "mtime_ns"]][numbers].tolist()
    named = zip(files.paths(numbers), rows, strict=True)
    return [ToHash(on_workers(path, paths), *row) for path, row in named]


def fingerprint_files(requests: Sequence[ToDecode]) -> list[Seen]:
    return [
        picture_calls.glance(os.fsdecode(file.path), file.digest, thorough=True)
        for file in requests
    ]


def find_features_of(requests: Sequence[ToDecode]) -> list[Features | Failure]:
    return [picture_calls.features(os.fsdecode(file.path), file.digest) for file in requests]


def outline_files(requests: Sequence[ToDecode]) -> list[Outline | Failure]:
    return [video_calls.outline(os.fsdecode(file.path), file.digest) for file in requests]


def hash_files(
    kind: HashKind, readers: int, old_samples: bool, requests: Sequence[ToHash]
) -> list[Outcome]:
    return _read(kind, requests, readers, threads_of_this_worker(), old_samples)


def _read(
    kind: HashKind,
    requests: Sequence[ToHash],
    readers: int = 1,
    tasks: int = 1,
    old_samples: bool = False,
) -> list[Outcome]:
    """The readers are shared among the tasks that run at once."""
    # With no ctime, the inode is not compared either. Both may differ between hosts.
    stamps = np.zeros(len(requests), ROW)
    stamps["size"] = [file.size for file in requests]
    stamps["mtime_ns"] = [file.mtime_ns for file in requests]

    def paths_of(numbers: Numbers) -> list[bytes]:
        return [requests[number].path for number in numbers]

    outcomes: dict[int, Outcome] = {}
    threads, width = max(1, readers // tasks), ROW[kind].itemsize
    numbers = np.arange(len(requests))
    for hashed in read_all(
        kind, stamps, numbers, paths_of, threads, tasks, old_samples=old_samples
    ):
        for place, number in enumerate(hashed.numbers.tolist()):
            value = hashed.hashes[place * width : (place + 1) * width]
            outcomes[number] = hashed.failures.get(place, value)
    return [outcomes[number] for number in range(len(requests))]


class _Probed(NamedTuple):
    decoders: str
    decodes_videos: bool
    samples: list[Outcome]


def _probe(requests: Sequence[ToHash]) -> _Probed:
    return _Probed(decoders(), is_installed("video"), _read("sample", requests))


def trial_for(settings: Settings, walked: Files | None) -> Trial:
    """A worker must have our decoders, and see the same bytes in a few of the files."""
    here, there, paths = [], [], settings.cluster.paths
    if walked:
        numbers = _spread_over(walked, [*settings.roots, *paths])
        here, there = to_hash(walked, numbers, {}), to_hash(walked, numbers, paths)

    def fault_in(answer: _Probed) -> str | None:
        if settings.similar and answer.decoders != decoders():
            return "has other decoders than this machine. Install the same extras: heic and raw."
        if settings.videos and not answer.decodes_videos:
            return advice("video")
        ours = _read("sample", here)  # after theirs, in case a file has just changed
        for file, our, their in zip(there, ours, answer.samples, strict=True):
            if why := _difference(our, their):
                return (
                    f"does not see the same file at {quote(os.fsdecode(file.path))}: {why}."
                    " Check its mounts, or give a path map."
                )
        return None

    return Trial(partial(_probe, there), fault_in)


def _spread_over(files: Files, tops: Sequence[str]) -> Numbers:
    """A file from each of a few folders."""
    chosen = set()
    for top in tops:
        inside = [span for folder, span in files.by_folder() if is_within(folder.path, top)]
        for step in range(_PROBES if inside else 0):
            span = inside[step * len(inside) // _PROBES]
            chosen.add(span.start + step * (span.stop - span.start) // _PROBES)
    return np.array(sorted(chosen), np.intp)


def _difference(ours: Outcome, theirs: Outcome) -> str | None:
    if isinstance(ours, str):
        return None
    if isinstance(theirs, str):
        return "it has another size or modification time" if theirs == CHANGED else theirs
    return None if ours == theirs else "it has other bytes"
