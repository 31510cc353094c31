"""Read files and hash them, as fast as the disk allows and in constant memory."""

import mmap
import os
import resource
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

from blake3 import blake3

from axdup.fs import progress
from axdup.fs.errors import CHANGED, reason
from axdup.scan.model import SIZE, File, Kind

SAMPLE_SIZE = 4096

_BUFFER_SIZE = 256 * 1024
_BATCH_BYTES = 8 * 1024 * 1024
_STRIDE = 32 * 1024 * 1024  # progress within a large file
_MOST_OPEN_FILES = 512  # for each process
_OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # a FIFO swapped in must not block
_SECOND = 1_000_000_000
_WILL_NEED = getattr(os, "POSIX_FADV_WILLNEED", 0)
_DONT_NEED = getattr(os, "POSIX_FADV_DONTNEED", 0)

Request: TypeAlias = tuple[str, File]  # a path, and what the walk saw there
# The hash and whether a later scan may reuse it; or why there is none.
Outcome: TypeAlias = tuple[bytes, bool] | str


def bytes_to_read(kind: Kind, size: int) -> int:
    return size if kind == "digest" else min(size, SAMPLE_SIZE)


def read_all(
    kind: Kind, requests: Sequence[Request], threads: int, sharing: int = 1
) -> Iterator[list[Outcome]]:
    """The outcomes, batch by batch and in order. `sharing` calls may run in this process."""
    total = sum(bytes_to_read(kind, file[SIZE]) for _, file in requests)
    # Prefetch already keeps the disk busy with small files; threads would only fight for the GIL.
    if total < len(requests) * _BUFFER_SIZE:
        threads = 1
    open_files = _open_files()
    threads = max(1, min(threads, open_files // sharing))
    batches = _batches(kind, requests, max(1, open_files // max(threads * sharing, 2)))
    if threads == 1:
        yield from (read_batch(kind, batch) for batch in batches)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(lambda batch: read_batch(kind, batch), batches)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _open_files() -> int:
    """Half of `ulimit -n`, since the engine and the stores need descriptors too."""
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY:
        return _MOST_OPEN_FILES
    return min(limit // 2, _MOST_OPEN_FILES)


def _batches(kind: Kind, requests: Iterable[Request], most: int) -> Iterator[list[Request]]:
    batch: list[Request] = []
    room = _BATCH_BYTES
    for request in requests:
        size = request[1][SIZE] if kind == "digest" else 0
        if batch and (size > room or len(batch) == most):
            yield batch
            batch, room = [], _BATCH_BYTES
        batch.append(request)
        room -= size
    if batch:
        yield batch


def read_batch(kind: Kind, requests: Sequence[Request]) -> list[Outcome]:
    """Ask the kernel for the whole batch before reading any, so that the reads overlap."""
    started = time.time_ns()
    opened = [_open(kind, path, file[SIZE]) for path, file in requests]
    read = _digest_reader() if kind == "digest" else _sample
    outcomes: list[Outcome] = []
    for descriptor, (_, file) in zip(opened, requests, strict=True):
        if isinstance(descriptor, str):
            outcomes.append(descriptor)
            continue
        try:
            value = read(descriptor, file[SIZE])
            outcomes.append(_judge(value, file, os.fstat(descriptor), started))
        except OSError as error:
            outcomes.append(reason(error))
        finally:
            os.close(descriptor)
    progress.advance(sum(bytes_to_read(kind, file[SIZE]) % _STRIDE for _, file in requests))
    return outcomes


def _open(kind: Kind, path: str, size: int) -> int | str:
    try:
        descriptor = os.open(path, _OPEN_FLAGS)
    except OSError as error:
        return reason(error)
    if kind == "sample":
        _advise(descriptor, _sample_offset(size), SAMPLE_SIZE, _WILL_NEED)
    elif size <= _BUFFER_SIZE:  # the kernel's own readahead does better on larger files
        prefetch(descriptor, size)
    return descriptor


def prefetch(descriptor: int, size: int) -> None:
    _advise(descriptor, 0, size, _WILL_NEED)


def _advise(descriptor: int, offset: int, length: int, advice: int) -> None:
    try:  # noqa: SIM105 - `suppress` costs as much as the call
        os.posix_fadvise(descriptor, offset, length, advice)
    except (AttributeError, OSError):  # only a hint, which macOS and some file systems lack
        pass


def _sample_offset(size: int) -> int:
    # The middle, since files of one format and size often share their start and end.
    return size // 2 // SAMPLE_SIZE * SAMPLE_SIZE


def _sample(descriptor: int, size: int) -> bytes | None:
    offset = _sample_offset(size)
    block = os.pread(descriptor, SAMPLE_SIZE, offset)
    if len(block) != min(SAMPLE_SIZE, size - offset):
        return None
    return blake3(size.to_bytes(8) + block).digest(8)


def _digest_reader() -> Callable[[int, int], bytes | None]:
    buffer = memoryview(mmap.mmap(-1, _BUFFER_SIZE, mmap.MAP_PRIVATE))  # pages only as used

    def digest(descriptor: int, size: int) -> bytes | None:
        hasher = blake3()
        done = 0
        while done < size and (count := os.readv(descriptor, [buffer])):
            hasher.update(buffer[:count])
            if (done + count) // _STRIDE > done // _STRIDE:
                progress.advance(_STRIDE)
            done += count
        # It will not be read again. Recycling its pages is faster, and spares other programs'.
        _advise(descriptor, 0, 0, _DONT_NEED)
        return hasher.digest() if done == size else None

    return digest


def _judge(value: bytes | None, file: File, now: os.stat_result, started: int) -> Outcome:
    _, inode, size, mtime, ctime = file
    if value is None or now.st_size != size or now.st_mtime_ns != mtime:
        return CHANGED
    if ctime and (now.st_ino != inode or now.st_ctime_ns != ctime):
        return CHANGED
    return value, is_settled(ctime or mtime, started)


def is_settled(stamp: int, read_at: int) -> bool:
    """A second write within the same timestamp tick would leave no trace in a file's times."""
    tick = _SECOND // 20 if stamp % _SECOND else 3 * _SECOND
    return stamp < read_at - tick or stamp > time.time_ns() + tick
