"""The names that a file system takes."""

import re
from collections.abc import Callable

from axdup.fs.mounts import mount_of

# fuseblk is exFAT or NTFS, driven from user space.
_AS_ON_WINDOWS = ("exfat", "vfat", "msdos", "ntfs", "ntfs3", "fuseblk", "cifs", "smb3")
_FORBIDDEN = re.compile(r'[\x00-\x1f"*:<>?\\|\udc80-\udcff]|[. ]\Z')


def fitting_for(folder: str) -> Callable[[str], str]:
    """A function that puts `_` for each character that the folder's file system would refuse."""
    if mount_of(folder).type in _AS_ON_WINDOWS:
        return lambda name: _FORBIDDEN.sub("_", name)
    return lambda name: name
