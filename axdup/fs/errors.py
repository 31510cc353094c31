"""Why one file could not be read or changed."""

import errno
import os

CHANGED = "Changed while it was being scanned"

# How a disk, or a file system with checksums, says that bytes are lost.
DECAY = (errno.EIO, errno.EBADMSG, errno.EUCLEAN, errno.ENODATA)


def reason(error: OSError) -> str:
    """The system's words for an error, without the path that `str` would add unquoted."""
    return error.strerror or str(error)


def tells_of_decay(why_skipped: str) -> bool:
    return any(why_skipped.endswith(os.strerror(code)) for code in DECAY)


class Refused(Exception):
    """One file is left as it is, and the work goes on. The message says why."""


def explain(error: Refused | OSError) -> str:
    return reason(error) if isinstance(error, OSError) else str(error)
