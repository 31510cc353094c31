"""Which of a file's blocks another file has too, as after a reflink."""

import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from axdup.fs.mounts import mount_of

_CAN_REFLINK = ("xfs", "btrfs", "bcachefs", "ocfs2")

_FS_IOC_FIEMAP = 0xC020660B
_HEADER = struct.Struct("=QQIII4x")  # start, length, flags, extents returned, room for extents
_EXTENT = struct.Struct("=QQQ16xI12x")  # offset in the file, offset on the disk, length, flags
_LAST, _SHARED = 0x1, 0x2000
_AT_ONCE = 16
_TO_THE_END = 2**64 - 1


class SharedRun(NamedTuple):
    """Two files have the same blocks where their runs overlap and have the same `shift`."""

    start: int
    end: int
    shift: int  # from an offset in the file to the offset on the disk


def reflinking_disk(path: str) -> str | None:
    """A name for the file system, if its files can share blocks. One for all its subvolumes."""
    mount = mount_of(path)
    return mount.device if mount.type in _CAN_REFLINK else None


def shared_runs(path: str, size: int) -> list[SharedRun]:
    """Reads none of the file. Blocks that cannot be asked about count as its own."""
    runs = []
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            for start, physical, length, flags in _extents(descriptor):
                if flags & _SHARED and start < size:
                    runs.append(SharedRun(start, min(start + length, size), physical - start))
        finally:
            os.close(descriptor)
    return runs


def _extents(descriptor: int) -> Iterator[tuple[int, int, int, int]]:
    offset = 0
    while True:
        request = _HEADER.pack(offset, _TO_THE_END, 0, 0, _AT_ONCE) + bytes(_AT_ONCE * _EXTENT.size)
        reply = fcntl.ioctl(descriptor, _FS_IOC_FIEMAP, request)
        _, _, _, count, _ = _HEADER.unpack_from(reply)
        extents = list(_EXTENT.iter_unpack(reply[_HEADER.size :]))[:count]
        yield from extents
        if count < _AT_ONCE:
            return
        start, _, length, flags = extents[-1]
        if flags & _LAST:
            return
        offset = start + length
