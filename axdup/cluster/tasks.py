"""What runs on the workers: the functions of a local scan, and they only read."""

import asyncio
import os
import pickle
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from distributed import get_worker

from axdup.media import worker
from axdup.model.extras import decoders
from axdup.scan.model import Kind
from axdup.scan.reading import Outcome, read_all

Work: TypeAlias = Kind | Literal["fingerprint"]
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
    if work == "fingerprint":
        results = [worker.run(work, os.fsdecode(path), digest) for path, _, digest in requests]
    else:
        results = read(work, requests, readers, here.state.nthreads)
    return pickle.dumps(Answer(here.address, time.monotonic() - started, results))


def read(
    kind: Kind, requests: Sequence[Request], readers: int = 1, tasks: int = 1
) -> list[Outcome]:
    # With no ctime, the inode is not compared either. Both may differ between hosts.
    files = [(os.fsdecode(path), ("", 0, size, mtime, 0)) for path, size, mtime in requests]
    batches = read_all(kind, files, max(1, readers // tasks), sharing=tasks)
    return [outcome for batch in batches for outcome in batch]


async def probe(requests: Sequence[Request]) -> tuple[str, list[Outcome]]:
    """In a thread, since a mount that hangs must not stop the worker."""
    return decoders(), await asyncio.to_thread(read, "sample", requests)
