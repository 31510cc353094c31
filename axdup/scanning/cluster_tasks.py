"""What runs on the workers: the functions of a local scan, and they only read."""

import asyncio
import os
import pickle
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from distributed import get_worker

from axdup.media import worker
from axdup.media.videos import worker as video_worker
from axdup.model.extras import decoders, is_installed
from axdup.model.files import ROW, HashKind, Numbers
from axdup.model.pictures import Failure, Seen
from axdup.model.videos import Outline
from axdup.scanning.cluster_requests import Outcome, ToDecode, ToHash
from axdup.scanning.read_files import read_all

Result = TypeVar("Result")


@dataclass(frozen=True)
class Answer(Generic[Result]):
    worker: str
    seconds: float
    results: list[Result]


@dataclass(frozen=True)
class Probed:
    decoders: str
    decodes_videos: bool
    samples: list[Outcome]


def perform(payload: bytes) -> bytes:
    """One batch. It is pickled both ways, or Dask would search every tuple for futures."""
    function, requests = pickle.loads(payload)
    started = time.monotonic()
    results = function(requests)
    return pickle.dumps(Answer(get_worker().address, time.monotonic() - started, results))


def fingerprint_files(requests: Sequence[ToDecode]) -> list[Seen]:
    return [worker.glance(os.fsdecode(file.path), file.digest, thorough=True) for file in requests]


def outline_files(requests: Sequence[ToDecode]) -> list[Outline | Failure]:
    return [video_worker.outline(os.fsdecode(file.path), file.digest) for file in requests]


def hash_files(
    kind: HashKind, readers: int, old_samples: bool, requests: Sequence[ToHash]
) -> list[Outcome]:
    return read(kind, requests, readers, get_worker().state.nthreads, old_samples)


def read(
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


async def probe(requests: Sequence[ToHash]) -> Probed:
    """In a thread, since a mount that hangs must not stop the worker."""
    samples = await asyncio.to_thread(read, "sample", requests)
    return Probed(decoders(), is_installed("video"), samples)
