"""What a stat gives, packed so that many of them make columns."""

import errno
import os
import struct

import numpy as np

_FIELDS = ("error", "mode", "uid", "links", "device", "inode", "size", "mtime_ns", "ctime_ns")
STATUS = np.dtype([(field, np.int64) for field in _FIELDS])
CUT_SHORT = -1  # an `error`: the file ended before its range did

_PACKED = struct.Struct(f"{len(_FIELDS)}q")
_LARGEST = 2**63 - 1


def packed(status: os.stat_result) -> bytes:
    return _PACKED.pack(
        0,
        status.st_mode,
        status.st_uid,
        status.st_nlink,
        signed(status.st_dev),
        signed(status.st_ino),
        status.st_size,
        clamped(status.st_mtime_ns),
        clamped(status.st_ctime_ns),
    )


def failure(number: int | None) -> bytes:
    return struct.pack("q", number or errno.EIO).ljust(_PACKED.size, b"\0")


def signed(number: int) -> int:
    """An inode number may need all 64 bits, and SQLite's integers have a sign."""
    return number - 2**64 if number > _LARGEST else number


def clamped(time_ns: int) -> int:
    """64 bits reach the year 2262. For a file dated later, the ctime still tells of changes."""
    return max(-_LARGEST, min(time_ns, _LARGEST))
