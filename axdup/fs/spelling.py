"""One spelling for each path, also where a file system takes several."""

import os
import unicodedata
from contextlib import suppress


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
