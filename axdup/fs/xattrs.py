"""Extended attributes, where tags, ratings and access lists live."""

import errno
import os
from collections.abc import Callable, Iterable

# How FAT and many shares refuse metadata that they cannot hold.
NOT_OFFERED = (errno.EPERM, errno.EACCES, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL)


def read_all(descriptor: int) -> dict[str, bytes]:
    try:
        return {name: os.getxattr(descriptor, name) for name in os.listxattr(descriptor)}
    except OSError as error:
        if error.errno not in NOT_OFFERED:
            raise
        return {}


def read_some(path: str, is_wanted: Callable[[str], bool]) -> dict[str, bytes]:
    """One that is there and cannot be read is an error."""
    try:
        names = os.listxattr(path)
    except OSError as error:
        if error.errno not in NOT_OFFERED:
            raise
        return {}
    return {name: os.getxattr(path, name) for name in names if is_wanted(name)} if names else {}


def having_some(paths: Iterable[str], is_wanted: Callable[[str], bool]) -> list[str]:
    """With one system call for each. Those that cannot be asked are left out."""
    found = []
    for path in paths:
        try:
            names = os.listxattr(path)
        except OSError:
            continue
        if names and any(map(is_wanted, names)):
            found.append(path)
    return found


def write_if_it_fits(descriptor: int, name: str, value: bytes) -> None:
    """Many disks hold none, and ext4 holds only 4 KiB for each file."""
    try:
        write(descriptor, name, value)
    except OSError as error:
        if error.errno not in (*NOT_OFFERED, errno.E2BIG, errno.ENOSPC, errno.ERANGE):
            raise


def write(descriptor: int, name: str, value: bytes) -> None:
    os.setxattr(descriptor, name, value)


def is_shut_down(folder: str) -> bool:
    """A stopped ext4 still lists folders from memory, but refuses to look for an attribute."""
    try:
        os.getxattr(folder, "user.axdup")
    except OSError as error:
        return error.errno == errno.EIO
    return False
