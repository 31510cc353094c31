"""What runs on the workers: the functions of a local scan, and they only read."""

import asyncio
import os
import pickle
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from distributed import get_worker

from axdup.media import worker
from axdup.model.extras import decoders
from axdup.model.files import ROW, HashKind, Numbers
from axdup.scanning.reading import read_all

Outcome: TypeAlias = bytes | str  # a hash, or why there is none
Work: TypeAlias = HashKind | Literal["fingerprint"]
# A path, as bytes since locales differ; its size; and its mtime, or for a fingerprint its digest.
Request: TypeAlias = tuple[bytes, int, Any]


class Answer(NamedTuple):
    worker: str
    seconds: float
    results: list[Any]


def perform(payload: bytes) -> bytes:
    """Pickled both ways, or Dask would search every tuple for futures."""
    work, requests, readers = pickle.loads(payload)
    here, started = get_worker(), time.monotonic()
    results: list[Any]
    if work == "fingerprint":
        results = [worker.fingerprint(os.fsdecode(path), digest) for path, _, digest in requests]
    else:
        results = read(work, requests, readers, here.state.nthreads)
    return pickle.dumps(Answer(here.address, time.monotonic() - started, results))


def read(
    kind: HashKind, requests: Sequence[Request], readers: int = 1, tasks: int = 1
) -> list[Outcome]:
    # With no ctime, the inode is not compared either. Both may differ between hosts.
    stamps = np.zeros(len(requests), ROW)
    stamps["size"] = [size for _, size, _ in requests]
    stamps["mtime_ns"] = [mtime_ns for *_, mtime_ns in requests]

    def paths_of(numbers: Numbers) -> list[bytes]:
        return [requests[number][0] for number in numbers]

    outcomes: dict[int, Outcome] = {}
    threads, width = max(1, readers // tasks), ROW[kind].itemsize
    for hashed in read_all(kind, stamps, np.arange(len(requests)), paths_of, threads, tasks):
        for place, number in enumerate(hashed.numbers.tolist()):
            value = hashed.hashes[place * width : (place + 1) * width]
            outcomes[number] = hashed.failures.get(place, value)
    return [outcomes[number] for number in range(len(requests))]


async def probe(requests: Sequence[Request]) -> tuple[str, list[Outcome]]:
    """In a thread, since a mount that hangs must not stop the worker."""
    return decoders(), await asyncio.to_thread(read, "sample", requests)
