"""What a process asks of the system: the C library, cores, memory, limits and locks."""

import fcntl
import functools
import mmap
import os
import resource
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

EXCLUSIVE_LOCK = fcntl.LOCK_EX
SHARED_LOCK = fcntl.LOCK_SH


@functools.cache
def libc() -> Any:
    """For the calls that Python lacks."""
    import ctypes  # only once it is needed

    return ctypes.CDLL(None)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def give_back() -> None:
    """glibc keeps what was freed in small pieces, which after a large walk is hundreds of MB."""
    if trim := getattr(libc(), "malloc_trim", None):
        trim(0)


def scratch(size: int) -> mmap.mmap:
    """Memory whose pages are taken only when touched, and are huge if it is large."""
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with suppress(OSError):  # a kernel may be built without huge pages
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memory


def sync_all_disks() -> None:
    os.sync()


def most_open_files() -> int:
    soft_limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return soft_limit


def close_all_from(descriptor: int) -> None:
    """Some Pythons try each number in turn, and a container may allow a billion."""
    os.closerange(descriptor, max(map(int, os.listdir("/proc/self/fd"))) + 1)


@contextmanager
def held_open(path: str | bytes | Path, flags: int) -> Iterator[int]:
    """A descriptor. A file that this makes is private."""
    descriptor = os.open(path, flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def holding_lock(path: Path, on_wait: Callable[[], object]) -> Iterator[None]:
    """On a file of our own. It ends with the process that holds it."""
    with held_open(path, os.O_RDWR | os.O_CREAT) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def limit_memory(most: int) -> None:
    """The limit on data leaves out the addresses that threads reserve and never use."""
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > most:
        resource.setrlimit(resource.RLIMIT_DATA, (most, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
