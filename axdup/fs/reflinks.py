"""Let two equal files share their blocks."""

import errno
import fcntl
import os
import struct

from axdup.fs.errors import Refused

_FIDEDUPERANGE = 0xC0189436
_REQUEST = struct.Struct("QQHHI" + "qQQiI")  # the source's range, and one destination
_STEP = 2**24  # file systems do no more in one call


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
