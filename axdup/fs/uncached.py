"""Read a file from its disk. The page cache may hold the bytes that it had before it decayed."""

import errno
import fcntl
import os
import threading
from collections.abc import Callable, Iterator

from blake3 import blake3

from axdup.fs.errors import DECAY
from axdup.fs.hints import forget_pages
from axdup.fs.memory import scratch
from axdup.fs.opened import CHUNK, Opened

_BUFFER = 4 * 2**20
_BLOCK = 4096

_own = threading.local()


def digest_on_disk(file: Opened, advance: Callable[[int], None] = lambda _: None) -> str | None:
    """None if the disk has lost some of its bytes. Any other failure is raised."""
    forget_pages(file.descriptor)  # for file systems that take O_DIRECT and still use the cache
    flags = fcntl.fcntl(file.descriptor, fcntl.F_GETFL)
    try:
        try:
            fcntl.fcntl(file.descriptor, fcntl.F_SETFL, flags | os.O_DIRECT)
            return _digest(file, advance)
        except OSError as error:
            if error.errno != errno.EINVAL:  # which means that it has no direct reads
                raise
        finally:
            fcntl.fcntl(file.descriptor, fcntl.F_SETFL, flags)
        return _digest(file, advance)
    except OSError as error:
        if error.errno not in DECAY:
            raise
        return None


def _digest(file: Opened, advance: Callable[[int], None]) -> str:
    if not hasattr(_own, "buffer"):
        _own.buffer = _new_buffer()
    hasher, offset, size = blake3(), 0, file.status.st_size
    while offset < size:
        left = size - offset
        count = os.preadv(file.descriptor, [_own.buffer[: left + -left % _BLOCK]], offset)
        if not count:
            break
        hasher.update(_own.buffer[:count])
        offset += count
        advance(count)
    return hasher.hexdigest()


def _new_buffer() -> memoryview:
    """It starts at a page. A read into scattered small pages is cut into many requests."""
    return memoryview(scratch(_BUFFER))


def salvaged(file: Opened) -> Iterator[bytes]:
    """All its bytes, with zeros for each block that the disk has lost."""
    size = file.status.st_size
    for start in range(0, size, CHUNK):
        if (chunk := _read_unless_lost(file, start, CHUNK)) is not None:
            yield chunk
            continue
        for offset in range(start, min(start + CHUNK, size), _BLOCK):
            yield _read_unless_lost(file, offset, _BLOCK) or bytes(min(_BLOCK, size - offset))


def _read_unless_lost(file: Opened, offset: int, length: int) -> bytes | None:
    try:
        return file.read(offset, length)
    except OSError as error:
        if error.errno not in DECAY:
            raise
        return None
