"""System calls on many files at once. `_batches.c` does the same faster, where it was compiled.

Names come and go packed: each ends with a zero byte.
"""

import errno
import os
import struct
from contextlib import suppress
from typing import TypeAlias

from axdup.fs.page_cache import forget_pages, prefetch
from axdup.fs.statuses import CUT_SHORT, STATUS, failure, packed, signed
from axdup.fs.system import held_open

OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # a FIFO swapped in must not block
BLOCK = 4096

_Listing: TypeAlias = tuple[int, int, bytes, bytes, bytes, bool]


def list_folders(paths: bytes) -> list[_Listing | int]:
    """For each: the fields of `batches.Entries`, or an errno."""
    found: list[_Listing | int] = []
    for path in paths.split(b"\0")[:-1]:
        try:
            found.append(_list_folder(path))
        except OSError as error:
            found.append(error.errno or errno.EIO)
    return found


def _list_folder(path: bytes) -> _Listing:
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
    device, inode = signed(status.st_dev), signed(status.st_ino)
    return device, inode, pack(files), pack(folders), pack(symlinks), has_others


def pack(names: list[bytes]) -> bytes:
    return b"\0".join([*names, b""])


def stat_in_folders(names: bytes) -> bytes:
    """A name with a slash is a folder's path, and the names of its files follow it.

    Each gets a STATUS. A folder's has only an `error`, and after one its files' are blank.
    """
    folders: list[tuple[bytes, list[bytes]]] = []
    for name in names.split(b"\0")[:-1]:
        if b"/" in name:
            folders.append((name, []))
        else:
            folders[-1][1].append(name)
    found: list[bytes] = []
    blank = bytes(STATUS.itemsize)
    for folder, files in folders:
        try:
            found += blank, _stat_files(folder, files)
        except OSError as error:
            found += failure(error.errno), blank * len(files)
    return b"".join(found)


def _stat_files(folder: bytes, names: list[bytes]) -> bytes:
    with held_open(folder, os.O_RDONLY | os.O_DIRECTORY) as descriptor:
        found = []
        for name in names:
            try:
                found.append(packed(os.lstat(name, dir_fd=descriptor)))
            except OSError as error:
                found.append(failure(error.errno))
        return b"".join(found)


def read_ranges(paths: bytes, ranges: bytes, buffer: memoryview, whole: bool) -> bytes:
    spans = list(struct.iter_unpack("qq", ranges))
    opened: list[int | bytes] = []  # a descriptor, or the failure to get one
    for path, (offset, length) in zip(paths.split(b"\0")[:-1], spans, strict=True):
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
        position += length + -length % BLOCK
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
