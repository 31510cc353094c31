"""A mergerfs pool shows one file where several of its disks may each have one.

To rename or delete that path is to do so to them all.
"""

import errno
import os

from axdup.fs.errors import Refused
from axdup.fs.mounts import Mount
from axdup.fs.xattrs import NOT_OFFERED

_NO_ANSWER = (*NOT_OFFERED, errno.ENODATA, errno.ENOENT, errno.ENOTDIR)


def may_be_pool(mount: Mount) -> bool:
    """A second mount of a pool passes its answers on."""
    return mount.type.partition(".")[0] == "fuse"


def parts_of(path: str) -> tuple[str, ...]:
    """The paths on the pool's disks, the one that is shown first. Empty if no pool answers."""
    try:
        answer = os.getxattr(path, "user.mergerfs.allpaths", follow_symlinks=False)
    except OSError as error:
        if error.errno not in _NO_ANSWER:
            raise
        return ()
    return tuple(os.path.normpath(part) for part in os.fsdecode(answer).split("\0") if part)


def is_silent_pool(mount: Mount) -> bool:
    """As one is that was mounted without extended attributes. Any path there may hide a file."""
    return mount.type == "fuse.mergerfs" and not parts_of(mount.point)


def require_one_file(path: str) -> None:
    """Before a name is taken away or replaced."""
    if len(parts_of(path)) > 1:
        raise Refused("It stands for several files, on the disks of a pool")
