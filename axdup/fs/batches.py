"""System calls on many files at once, with their results as columns."""

import errno
import os
import struct
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from axdup.fs.hints import forget_pages, prefetch

_FIELDS = ("error", "mode", "uid", "links", "device", "inode", "size", "mtime_ns", "ctime_ns")
STATUS = np.dtype([(field, np.int64) for field in _FIELDS])
CUT_SHORT = -1  # an `error`: the file ended before its range did
OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # a FIFO swapped in must not block

_PACKED = struct.Struct(f"{len(_FIELDS)}q")
_LIMIT = 2**63


class Entries(NamedTuple):
    """A folder's names, in no order."""

    device: int
    inode: int
    files: list[str]
    folders: list[str]
    symlinks: list[str]
    has_others: bool  # such as a FIFO


def list_folder(path: str) -> Entries:
    status = os.stat(path)
    files, folders, symlinks, has_others = [], [], [], False
    with os.scandir(path) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                files.append(entry.name)
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            elif entry.is_symlink():
                symlinks.append(entry.name)
            else:
                has_others = True
    return Entries(status.st_dev, signed(status.st_ino), files, folders, symlinks, has_others)


def stat_files(folder: str, names: bytes) -> bytes:
    """A STATUS for each name, which ends with a zero byte. Symlinks are not followed."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        found = []
        for name in names.split(b"\0")[:-1]:
            try:
                found.append(packed(os.lstat(name, dir_fd=descriptor)))
            except OSError as error:
                found.append(failure(error.errno))
        return b"".join(found)
    finally:
        os.close(descriptor)


def read_ranges(
    paths: list[bytes], ranges: NDArray[np.int64], buffer: memoryview, whole: bool
) -> bytes:
    """Read an offset and a length of each file, one after the other into the buffer.

    The kernel is asked for all before any is read, so that the reads overlap. Returns each
    file's STATUS after its read.
    """
    spans = ranges.tolist()
    opened: list[int | bytes] = []
    for path, (offset, length) in zip(paths, spans, strict=True):
        try:
            descriptor = os.open(path, OPEN_FLAGS)
        except OSError as error:
            opened.append(failure(error.errno))
        else:
            opened.append(descriptor)
            prefetch(descriptor, length, offset)
    found, position = [], 0
    for file, (offset, length) in zip(opened, spans, strict=True):
        target = buffer[position : position + length]
        found.append(file if isinstance(file, bytes) else _read(file, offset, target, whole))
        position += length
    return b"".join(found)


def _read(descriptor: int, offset: int, target: memoryview, whole: bool) -> bytes:
    try:
        while target and (count := os.preadv(descriptor, [target], offset)):
            target, offset = target[count:], offset + count
        if whole:
            forget_pages(descriptor)
        return failure(CUT_SHORT) if target else packed(os.fstat(descriptor))
    except OSError as error:
        return failure(error.errno)
    finally:
        with suppress(OSError):
            os.close(descriptor)


def packed(status: os.stat_result) -> bytes:
    start = 0, status.st_mode, status.st_uid, status.st_nlink, signed(status.st_dev)
    times = clamped(status.st_mtime_ns), clamped(status.st_ctime_ns)
    return _PACKED.pack(*start, signed(status.st_ino), status.st_size, *times)


def failure(number: int | None) -> bytes:
    return _PACKED.pack(number or errno.EIO, *[0] * (len(_FIELDS) - 1))


def signed(number: int) -> int:
    """An inode number may need all 64 bits, and SQLite's integers have a sign."""
    return number - 2 * _LIMIT if number >= _LIMIT else number


def clamped(time_ns: int) -> int:
    """64 bits reach the year 2262. For a file dated later, the ctime still tells of changes."""
    return time_ns if -_LIMIT < time_ns < _LIMIT else (_LIMIT - 1) * (1 if time_ns > 0 else -1)
