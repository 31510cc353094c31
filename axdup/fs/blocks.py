"""A file's blocks on its disk: count them, share them with an equal file, and give them back."""

import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from axdup.fs.errors import Refused
from axdup.fs.mounts import mount_of
from axdup.fs.system import held_open, libc
from axdup.fs.tree import walk_tree

_CAN_REFLINK = ("xfs", "btrfs", "bcachefs", "ocfs2")

_FS_IOC_FIEMAP = 0xC020660B
_HEADER = struct.Struct("=QQIII4x")  # start, length, flags, extents returned, room for extents
_EXTENT = struct.Struct("=QQQ16xI12x")  # offset in the file, offset on the disk, length, flags
_LAST, _SHARED = 0x1, 0x2000
_AT_ONCE = 16
_TO_THE_END = 2**64 - 1

_FIDEDUPERANGE = 0xC0189436
_REQUEST = struct.Struct("QQHHI" + "qQQiI")  # the source's range, and one destination
_STEP = 2**24  # file systems do no more in one call

_KEEP_SIZE, _PUNCH_HOLE = 1, 2

_BLOCK = 512  # the unit of st_blocks, whatever the file system's own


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
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with suppress(OSError), held_open(path, flags) as descriptor:
        for start, physical, length, marks in _extents(descriptor):
            if marks & _SHARED and start < size:
                runs.append(SharedRun(start, min(start + length, size), physical - start))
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


def share_blocks(source: int, target: int, size: int) -> None:
    """The kernel compares the bytes again under its own lock, and the target keeps its metadata."""
    offset = 0
    while offset < size:
        length = min(_STEP, size - offset)
        request = _REQUEST.pack(offset, length, 1, 0, 0, target, offset, 0, 0, 0)
        try:
            *_, done, status, _ = _REQUEST.unpack(fcntl.ioctl(source, _FIDEDUPERANGE, request))
            if status < 0:
                raise OSError(-status, os.strerror(-status))
        except OSError as error:
            if error.errno in (errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL):
                raise Refused("Reflinks are not supported on its file system") from None
            raise
        if status or not done:
            raise Refused("It no longer equals its keeper")
        offset += done


def punch_hole(descriptor: int, offset: int, length: int) -> None:
    """Where the file system cannot, nothing happens. Other threads run while it waits."""
    from ctypes import c_int64  # only once it is needed

    fallocate = getattr(libc(), "fallocate64", libc().fallocate)  # musl's plain one has 64 bits
    fallocate(descriptor, _KEEP_SIZE | _PUNCH_HOLE, c_int64(offset), c_int64(length))


def bytes_used(top: Path) -> int:
    return _BLOCK * sum(x.stat(follow_symlinks=False).st_blocks for x in walk_tree(str(top)))
