"""A regular file, held open, with what it looked like then. Its disk may have lost some bytes."""

import errno
import fcntl
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Self

from blake3 import blake3

from axdup.fs.errors import DECAY, Refused, reason
from axdup.fs.page_cache import BLOCK, drop_pages, pieces_on_disk
from axdup.fs.system import libc

CHUNK = 2**20

_FLAGS = os.O_NOFOLLOW | os.O_NONBLOCK  # a FIFO swapped in must not block
_ASK_THE_SERVER = 0x1000 | 0x2000  # AT_EMPTY_PATH and AT_STATX_FORCE_SYNC
_BASIC_STATS = 0x7FF
_STATX_SIZE = 256

_SECOND = 1_000_000_000


class Gone(Refused):
    """No regular file has the name. Unlike a failure to read, this will not pass by itself."""


class Decayed(Refused):
    """The disk has lost what its file system needs to open the file."""


class Opened:
    def __init__(self, path: str, who: str = "It") -> None:
        self.path, self.who = path, who
        self.descriptor = -1
        self._open(os.O_RDONLY)
        self._seen_at = time.time_ns()

    def _open(self, access: int) -> None:
        try:
            self.descriptor = os.open(self.path, access | _FLAGS)
            self.status = _fresh_status(self.descriptor)
        except OSError as error:
            self.close()
            if error.errno == errno.ELOOP:
                raise Gone(f"{self.who} is now a symlink") from None
            verb = "read" if access == os.O_RDONLY else "opened for locking"
            raise _kind_of(error)(f"{self.who} cannot be {verb}: {reason(error)}") from None
        if not stat.S_ISREG(self.status.st_mode):
            self.close()
            raise Gone(f"{self.who} is not a regular file")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """This also gives up the lock."""
        descriptor, self.descriptor = self.descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)

    def lasting_stamp(self) -> tuple[int, ...] | None:
        """What any later write will change. None while a write could leave no trace."""
        return _stamp(self.status) if is_settled(self.status.st_ctime_ns, self._seen_at) else None

    def read(self, offset: int, most: int = CHUNK) -> bytes:
        return os.pread(self.descriptor, min(most, max(1, self.status.st_size - offset)), offset)

    def pieces_on_disk(self) -> Iterator[memoryview]:
        return pieces_on_disk(self.descriptor, self.status.st_size)

    def chunks(self) -> Iterator[bytes]:
        """Through the page cache."""
        offset = 0
        while chunk := self.read(offset):
            yield chunk
            offset += len(chunk)

    def digest(self, advance: Callable[[int], None] = lambda _: None) -> str:
        """Always of what the disk holds, since another file may be deleted on its word."""
        return hash_chunks(self.pieces_on_disk(), advance)

    def cached_digest(self) -> str:
        """To look a file up by. It says nothing of what the disk holds."""
        return hash_chunks(self.chunks())

    def lock(self, mode: int) -> None:
        """A lock that fails, for whatever cause, is not held."""
        try:
            try:
                fcntl.flock(self.descriptor, mode | fcntl.LOCK_NB)
            except OSError as error:
                if error.errno != errno.EBADF:
                    raise
                self._open_for_writing()  # as NFS wants for an exclusive lock
                fcntl.flock(self.descriptor, mode | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):  # the second is SMB's way to say it
            raise Refused(f"{self.who} is locked by another program") from None
        except OSError as error:
            raise Refused(f"{self.who} cannot be locked: {reason(error)}") from None

    def _open_for_writing(self) -> None:
        before = self.status
        self.close()
        self._open(os.O_RDWR)
        if _stamp(before) != _stamp(self.status):
            raise self._changed()

    def is_untouched_since(self, earlier: "Opened") -> bool:
        """Whether that is certain. Refuses if it has plainly changed."""
        if _size_and_time(self.status) != _size_and_time(earlier.status):
            raise self._changed()
        settled = is_settled(earlier.status.st_ctime_ns, earlier._seen_at)
        return settled and self.looks_like(earlier)

    def looks_like(self, earlier: "Opened") -> bool:
        return _stamp(self.status) == _stamp(earlier.status)

    def require_untouched(self) -> None:
        if _stamp(os.fstat(self.descriptor)) != _stamp(self.status):
            raise self._changed()

    def follow(self, name: str) -> None:
        """After a rename or a link of our own, which changes its ctime: it must have this name."""
        now = os.lstat(name)
        if not os.path.samestat(now, self.status):
            raise self._changed()
        if _size_and_time(now) != _size_and_time(self.status):
            raise self._changed()
        self.status = now

    def _changed(self) -> Refused:
        return Refused(f"{self.who} changed while it was being checked")


def hash_chunks(
    chunks: Iterable[bytes | memoryview], advance: Callable[[int], None] = lambda _: None
) -> str:
    hasher = blake3()
    for chunk in chunks:
        hasher.update(chunk)
        advance(len(chunk))
    return hasher.hexdigest()


def _fresh_status(descriptor: int) -> os.stat_result:
    """A mount may remember the mode and times that a name had, even those of another file.

    An undo sets what the journal says, so the mount is first made to ask again.
    """
    from ctypes import create_string_buffer  # only once it is needed

    libc().statx(descriptor, b"", _ASK_THE_SERVER, _BASIC_STATS, create_string_buffer(_STATX_SIZE))
    return os.fstat(descriptor)


def _kind_of(error: OSError) -> type[Refused]:
    if error.errno in (errno.ENOENT, errno.ENOTDIR):
        return Gone
    return Decayed if error.errno in DECAY else Refused


def _size_and_time(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest_at(path: str) -> str | None:
    """None only if no regular file is there. A failure to read is raised."""
    try:
        with Opened(path) as file:
            return file.digest()
    except Gone:
        return None


def status_at(path: str) -> os.stat_result | None:
    """None only if nothing is there, whereas `os.path.lexists` takes any error for that."""
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def is_settled(stamp: int, read_at: int) -> bool:
    """A second write within the same timestamp tick would leave no trace in a file's times."""
    tick = _SECOND // 20 if stamp % _SECOND else 3 * _SECOND
    return stamp < read_at - tick or stamp > time.time_ns() + tick


def digest_on_disk(file: Opened, advance: Callable[[int], None] = lambda _: None) -> str | None:
    """None if the disk has lost some of its bytes. Any other failure is raised."""
    try:
        return file.digest(advance)
    except OSError as error:
        if error.errno not in DECAY:
            raise
        return None


def drop_from_cache(paths: Iterable[str]) -> None:
    """So that whatever reads them next, such as the reader of a zip file, asks the disk."""
    for path in paths:
        with suppress(Refused, OSError), Opened(os.path.realpath(path)) as file:
            drop_pages(file.descriptor)


def salvaged(file: Opened) -> Iterator[bytes]:
    """All its bytes, with zeros for each block that the disk has lost."""
    size = file.status.st_size
    for start in range(0, size, CHUNK):
        if (chunk := _read_unless_lost(file, start, CHUNK)) is not None:
            yield chunk
            continue
        for offset in range(start, min(start + CHUNK, size), BLOCK):
            yield _read_unless_lost(file, offset, BLOCK) or bytes(min(BLOCK, size - offset))


def _read_unless_lost(file: Opened, offset: int, length: int) -> bytes | None:
    try:
        return file.read(offset, length)
    except OSError as error:
        if error.errno not in DECAY:
            raise
        return None
