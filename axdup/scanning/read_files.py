"""Read files and hash them, as fast as the disk allows and in constant memory."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from axdup.fs import batches, page_cache, progress
from axdup.fs.errors import CHANGED
from axdup.fs.opened import is_settled
from axdup.fs.plain_batches import OPEN_FLAGS
from axdup.fs.statuses import CUT_SHORT, STATUS, failure, packed
from axdup.fs.system import held_open, most_open_files
from axdup.model.files import HashKind, Mask, Numbers, Rows

SAMPLE_SIZE = 4096

_SMALL = 256 * 1024  # a larger file keeps the disk busy without a batch
_BATCH_FILES = 512
_SMALL_READERS = 4
_AHEAD = 64  # tasks, so that the readers go on while the caller saves
_STRIDE = 32 * 2**20  # progress within a large file
_MOST_OPEN_FILES = 512  # for each process
_LONGEST_TICK_NS = 3 * 10**9

_Result = TypeVar("_Result")


class Hashed(NamedTuple):
    """Some of the files that were asked for."""

    numbers: Numbers
    hashes: bytes  # one after the other; 8 bytes for a sample, and 32 for a digest
    failures: dict[int, str]  # by place in `numbers`. These have no true hash
    settled: Mask  # whether a later scan may reuse the hash


def bytes_to_read(kind: HashKind, sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    return sizes if kind == "digest" else np.minimum(sizes, SAMPLE_SIZE)


def read_all(
    kind: HashKind,
    stamps: Rows,
    numbers: Numbers,
    paths_of: Callable[[Numbers], list[bytes]],
    threads: int,
    sharing: int = 1,
    *,
    old_samples: bool = False,
) -> Iterator[Hashed]:
    """Hash the files with these numbers, which must still have their stamps.

    `sharing` calls may run in this process at once. `old_samples` is the catalogue's.
    """
    open_files = max(1, _open_files() // sharing)
    is_large = bytes_to_read(kind, stamps["size"][numbers]) > _SMALL
    parts = list(_batches(kind, stamps, numbers[~is_large]))
    readers = min(batches.useful_threads(min(threads, _SMALL_READERS)), open_files)
    if len(parts) == 1:  # a thread would have nothing to overlap with
        readers = 0
    at_once = open_files // max(readers, 2) or 1
    hash_batch = partial(_hash_batch, kind, stamps, at_once, old_samples)
    yield from in_order((partial(hash_batch, x, paths_of(x)) for x in parts), readers, _AHEAD)

    stop = threading.Event()  # or Ctrl-C would wait for the end of each video
    large = numbers[is_large].reshape(-1, 1)
    try:
        streams = (partial(_hash_large, stamps, one, paths_of(one)[0], stop) for one in large)
        yield from in_order(streams, min(threads, open_files), _AHEAD)
    finally:
        stop.set()


def _open_files() -> int:
    """Half of `ulimit -n`, since the stores and the decoders need descriptors too."""
    return min(most_open_files() // 2, _MOST_OPEN_FILES)


def in_order(
    calls: Iterable[Callable[[], _Result]], threads: int, ahead: int = 0
) -> Iterator[_Result]:
    """The threads get at most two calls each ahead of the caller, and `ahead` more."""
    with batches.helpers(threads) as helpers:
        running: deque[Callable[[], _Result]] = deque()
        for call in calls:
            running.append(helpers.start(call))
            if len(running) > 2 * threads + ahead:
                yield running.popleft()()
        while running:
            yield running.popleft()()


def _batches(kind: HashKind, stamps: Rows, numbers: Numbers) -> Iterator[Numbers]:
    ends = np.cumsum(batches.in_whole_blocks(bytes_to_read(kind, stamps["size"][numbers])))
    start = 0
    while start < len(numbers):
        room = page_cache.BUFFER_SIZE - _SMALL + ends[start]
        stop = min(start + _BATCH_FILES, int(np.searchsorted(ends, room, "right")))
        yield numbers[start:stop]
        start = stop


def _hash_batch(
    kind: HashKind,
    stamps: Rows,
    at_once: int,
    old_samples: bool,
    batch: Numbers,
    paths: list[bytes],
) -> Hashed:
    sizes = stamps["size"][batch]
    offsets, lengths = np.zeros_like(sizes), sizes
    if kind == "sample":
        # The middle, since files of one format and size often share their start and end.
        offsets = sizes // 2 // SAMPLE_SIZE * SAMPLE_SIZE
        lengths = np.minimum(SAMPLE_SIZE, sizes - offsets)
    started, data = time.time_ns(), page_cache.own_buffer()
    ranges = np.column_stack([offsets, lengths])
    found = batches.read_ranges(paths, ranges, data, whole=kind == "digest", at_once=at_once)
    rooms = batches.in_whole_blocks(lengths)
    starts = np.cumsum(rooms) - rooms
    spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    parts = [data[start:end] for start, end in spans]
    if kind == "digest":
        hashes = [blake3(part).digest() for part in parts]
    else:
        hashes = list(map(_old_sample if old_samples else xxh3_64_digest, parts, sizes.tolist()))
    progress.advance(int(bytes_to_read(kind, sizes).sum()))
    return judged(stamps, batch, b"".join(hashes), found, started)


def _old_sample(block: memoryview, size: int) -> bytes:
    return blake3(size.to_bytes(8) + block).digest(8)


def _hash_large(stamps: Rows, batch: Numbers, path: bytes, stop: threading.Event) -> Hashed:
    started, size = time.time_ns(), int(stamps["size"][batch[0]])
    hasher, done = blake3(), 0
    try:
        with held_open(path, OPEN_FLAGS) as descriptor:
            for piece in page_cache.pieces_read_once(descriptor, size):
                hasher.update(piece)
                if (done + len(piece)) // _STRIDE > done // _STRIDE:
                    progress.advance(_STRIDE)
                done += len(piece)
                if done > size or stop.is_set():
                    break
            status = packed(os.fstat(descriptor))
        if done != size:
            status = failure(CUT_SHORT)
    except OSError as error:
        status = failure(error.errno)
    progress.advance(size % _STRIDE)
    return judged(stamps, batch, hasher.digest(), status, started)


def judged(stamps: Rows, batch: Numbers, hashes: bytes, statuses: bytes, started: int) -> Hashed:
    before, now = stamps.take(batch), np.frombuffer(statuses, STATUS)
    has_inode = before["ctime_ns"] != 0
    changed = (now["size"] != before["size"]) | (now["mtime_ns"] != before["mtime_ns"])
    changed |= has_inode & (now["inode"] != before["inode"])
    changed |= has_inode & (now["ctime_ns"] != before["ctime_ns"])
    failures = {}
    for place in np.flatnonzero(changed | (now["error"] != 0)).tolist():
        error = int(now["error"][place])
        failures[place] = os.strerror(error) if error > 0 else CHANGED
    return Hashed(batch, hashes, failures, settled_by(before, started))


def settled_by(stamps: Rows, read_at: int) -> Mask:
    last_changes = np.where(stamps["ctime_ns"] != 0, stamps["ctime_ns"], stamps["mtime_ns"])
    settled: Mask = last_changes < read_at - _LONGEST_TICK_NS
    for place in np.flatnonzero(~settled):
        settled[place] = is_settled(int(last_changes[place]), read_at)
    return settled
