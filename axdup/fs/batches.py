"""System calls on many files at once, compiled where there was a compiler."""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from axdup.fs import plain_batches
from axdup.fs.statuses import STATUS

try:
    from axdup.fs import _batches as _calls
except ImportError:
    _calls = plain_batches  # type: ignore[misc]

IS_COMPILED = _calls is not plain_batches

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Entries(NamedTuple):
    """A folder's names, in no order."""

    device: int
    inode: int
    files: list[str]
    folders: list[str]
    symlinks: list[str]
    has_others: bool  # such as a FIFO


def list_folders(paths: list[str]) -> list[Entries | OSError]:
    """Many in one call, since after each call a thread has to wait for the interpreter."""
    return [
        _error(x) if isinstance(x, int) else _entries(*x) for x in _calls.list_folders(pack(paths))
    ]


def _entries(
    device: int, inode: int, files: bytes, folders: bytes, symlinks: bytes, has_others: bool
) -> Entries:
    return Entries(device, inode, unpack(files), unpack(folders), unpack(symlinks), has_others)


def list_folder(path: str) -> Entries:
    return or_raise(list_folders([path])[0])


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def or_raise(result: _Result | OSError) -> _Result:
    if isinstance(result, OSError):
        raise result
    return result


def pack(names: list[str]) -> bytes:
    return os.fsencode("\0".join([*names, ""]))


def unpack(names: bytes) -> list[str]:
    return os.fsdecode(names).split("\0")[:-1]


def stat_in_folders(folders: Sequence[tuple[str, bytes]]) -> list[memoryview | OSError]:
    """For each folder, a STATUS for each of its packed names. Symlinks are not followed."""
    statuses = _calls.stat_in_folders(b"".join(pack([f"{x}/"]) + names for x, names in folders))
    errors, view = np.frombuffer(statuses, STATUS)["error"], memoryview(statuses)
    found: list[memoryview | OSError] = []
    end = 0
    for _, names in folders:
        error, start = int(errors[end]), end + 1
        end = start + names.count(0)
        files = view[start * STATUS.itemsize : end * STATUS.itemsize]
        found.append(_error(error) if error else files)
    return found


def stat_files(folder: str, names: bytes) -> memoryview:
    return or_raise(stat_in_folders([(folder, names)])[0])


def in_whole_blocks(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """A disk reads straight into a buffer only in these."""
    return lengths + -lengths % plain_batches.BLOCK


def read_ranges(
    paths: list[bytes], ranges: NDArray[np.int64], buffer: memoryview, whole: bool, at_once: int
) -> bytes:
    """Read an offset and a length of each file into the buffer, each `in_whole_blocks`.

    The kernel is asked for `at_once` files before any is read, so that the reads overlap. Returns
    each file's STATUS after its read. Files that are read `whole` do not stay in the page cache.
    """
    statuses = []
    for first in range(0, len(paths), at_once):
        run = slice(first, first + at_once)
        names = plain_batches.pack(paths[run])
        statuses.append(_calls.read_ranges(names, ranges[run].tobytes(), buffer, whole))
        buffer = buffer[in_whole_blocks(ranges[run, 1]).sum() :]
    return b"".join(statuses)


def finish_reading() -> None:
    """Give back what `read_ranges` keeps for its next call. That waits, but needs no CPU."""
    if IS_COMPILED:
        threading.Thread(target=_calls.end_queues).start()


class Helpers:
    """Threads that make these calls ahead of their use."""

    def __init__(self, pool: ThreadPoolExecutor | None) -> None:
        self._pool = pool

    def start(
        self,
        call: Callable[_Arguments, _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> Callable[[], _Result]:
        """Returns a function that waits for the result."""
        if self._pool:
            return self._pool.submit(call, *arguments, **keywords).result
        return functools.partial(call, *arguments, **keywords)


@contextmanager
def helpers(threads: int) -> Iterator[Helpers]:
    """With none, each call is made when its result is needed."""
    pool = ThreadPoolExecutor(threads) if threads else None
    try:
        yield Helpers(pool)
    finally:
        if pool:
            pool.shutdown(wait=False, cancel_futures=True)


def useful_threads(most: int) -> int:
    """Without the compiled calls, threads would only fight for the interpreter's lock."""
    return most if IS_COMPILED else 0
