"""Give back the room of a part of a file."""

import ctypes

from axdup.fs.libc import libc

_KEEP_SIZE, _PUNCH_HOLE = 1, 2


def punch_hole(descriptor: int, offset: int, length: int) -> None:
    """Where the file system cannot, nothing happens. Other threads run while it waits."""
    fallocate = getattr(libc(), "fallocate64", libc().fallocate)  # musl's plain one has 64 bits
    fallocate(descriptor, _KEEP_SIZE | _PUNCH_HOLE, ctypes.c_int64(offset), ctypes.c_int64(length))
