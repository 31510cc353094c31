"""How a file system spells names: those that it takes for one, and those that it refuses."""

import os
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress

from axdup.fs.mounts import mount_of

# fuseblk is exFAT or NTFS, driven from user space.
_AS_ON_WINDOWS = ("exfat", "vfat", "msdos", "ntfs", "ntfs3", "fuseblk", "cifs", "smb3")
_FORBIDDEN = re.compile(r'[\x00-\x1f"*:<>?\\|\udc80-\udcff]|[. ]\Z')


def true_path(path: str) -> str:
    """The real path, with each name as its folder lists it: exFAT takes `photos` for `Photos`."""
    spelled = "/"
    for name in filter(None, os.path.realpath(path).split("/")):
        spelled = os.path.join(spelled, _listed_name(spelled, name))
    return spelled


def folded(name: str) -> str:
    """Equal for the names that some file system takes for one."""
    return unicodedata.normalize("NFC", name).casefold().rstrip(". ")


def _listed_name(folder: str, name: str) -> str:
    with suppress(OSError):
        os.lstat(os.path.join(folder, name))
        names = os.listdir(folder)
        if name not in names:
            return next((other for other in names if folded(other) == folded(name)), name)
    return name


def fitting_for(folder: str) -> Callable[[str], str]:
    """A function that puts `_` for each character that the folder's file system would refuse."""
    if mount_of(folder).type in _AS_ON_WINDOWS:
        return fitted
    return lambda name: name


def fitted(name: str) -> str:
    """As the strictest file system takes it."""
    return _FORBIDDEN.sub("_", name)


def ignores_case(folder: str) -> bool:
    """A share's type does not tell, so a name in the folder is asked for in the other case."""
    if mount_of(folder).type in _AS_ON_WINDOWS:
        return True
    with suppress(OSError):
        names = set(os.listdir(folder))
        for name in names:
            if name.isascii() and name.swapcase() not in names:
                return os.path.lexists(os.path.join(folder, name.swapcase()))
    return False
