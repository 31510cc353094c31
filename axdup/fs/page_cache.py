"""Give hints to the page cache, and read past it: it may hold bytes that the disk has lost."""

import errno
import fcntl
import os
import threading
from collections.abc import Iterator

from axdup.fs.system import libc, scratch

BLOCK = 4096
BUFFER_SIZE = 4 * 2**20

_CACHED_PIECE = 2**18  # which stays in the processor's cache
_WRITE_AND_WAIT = 7  # the three flags of sync_file_range

_own = threading.local()


def prefetch(descriptor: int, length: int, offset: int = 0) -> None:
    _advise(descriptor, offset, length, os.POSIX_FADV_WILLNEED)


def forget_pages(descriptor: int) -> None:
    """For a file that will not be read again. It is faster, and spares other programs' pages."""
    _advise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def _advise(descriptor: int, offset: int, length: int, advice: int) -> None:
    try:  # noqa: SIM105 - `suppress` costs as much as the call
        os.posix_fadvise(descriptor, offset, length, advice)
    except OSError:  # only a hint, which some file systems lack
        pass


def drop_pages(descriptor: int) -> None:
    """A page must be written before it can be dropped. A sync would cost even if all were."""
    from ctypes import c_int64  # only once it is needed

    whole = c_int64(0)
    libc().sync_file_range(descriptor, whole, whole, _WRITE_AND_WAIT)
    forget_pages(descriptor)


def pieces_read_once(descriptor: int, likely_size: int) -> Iterator[memoryview]:
    """As `pieces_on_disk`, but by whichever way costs less. The file is left out of the cache."""
    if _is_on_disk_only(descriptor, likely_size - 1):
        yield from pieces_on_disk(descriptor, likely_size)
        return
    buffer = own_buffer()[:_CACHED_PIECE]
    while count := os.readv(descriptor, [buffer]):
        yield buffer[:count]
    forget_pages(descriptor)


def _is_on_disk_only(descriptor: int, offset: int) -> bool:
    """Only the file systems of local disks answer this."""
    if not hasattr(os, "RWF_NOWAIT"):  # a Python that was built for old systems, as conda's is
        return False
    try:
        os.preadv(descriptor, [bytearray(1)], offset, os.RWF_NOWAIT)
    except OSError as error:
        return error.errno == errno.EAGAIN
    return False


def own_buffer() -> memoryview:
    """This thread's. A direct read into scattered small pages would be cut into many requests."""
    if not hasattr(_own, "buffer"):
        _own.buffer = memoryview(scratch(BUFFER_SIZE))
    buffer: memoryview = _own.buffer
    return buffer


def pieces_on_disk(descriptor: int, likely_size: int) -> Iterator[memoryview]:
    """To the file's end. Each piece lasts only until this thread reads another, of any file."""
    drop_pages(descriptor)  # some file systems have no direct reads, or only feign them
    whole, offset = own_buffer(), 0
    while True:
        # More than is left, so that the last read also shows the end.
        blocks = (likely_size - offset) // BLOCK + 1
        buffer = whole[: blocks * BLOCK] if blocks > 0 else whole
        if not (count := _read(descriptor, buffer, offset)):
            return
        yield buffer[:count]
        offset += count
        if count < len(buffer) and offset >= likely_size:
            return


def _read(descriptor: int, buffer: memoryview, offset: int) -> int:
    flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags | os.O_DIRECT)
        return os.preadv(descriptor, [buffer], offset)
    except OSError as error:
        if error.errno != errno.EINVAL:  # which means that it has no direct reads
            raise
    finally:
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags)
    return os.preadv(descriptor, [buffer], offset)
