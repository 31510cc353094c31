"""Extended attributes, where tags, ratings and access lists live."""

import errno
import os

# How FAT and many shares refuse metadata that they cannot hold.
NOT_OFFERED = (errno.EPERM, errno.EACCES, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL)


def read_all(descriptor: int) -> dict[str, bytes]:
    try:
        return {name: os.getxattr(descriptor, name) for name in os.listxattr(descriptor)}
    except OSError as error:
        if error.errno not in NOT_OFFERED:
            raise
        return {}


def write(descriptor: int, name: str, value: bytes) -> None:
    os.setxattr(descriptor, name, value)
