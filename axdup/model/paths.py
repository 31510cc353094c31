"""Where a path lies, and which names a disk takes for one. Paths are absolute and normalised."""

import os
import unicodedata
from collections.abc import Collection, Iterator


def with_parents(path: str) -> Iterator[str]:
    while True:
        yield path
        if (parent := os.path.dirname(path)) == path:
            return
        path = parent


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def nearest(path: str, roots: Collection[str]) -> str | None:
    """The most specific root that holds the path."""
    found = None
    for root in roots:
        if is_within(path, root) and (found is None or len(root) > len(found)):
            found = root
    return found


def composed(name: str) -> str:
    """A Mac writes "é" as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", name)


def name_key(name: str) -> str:
    """Equal for names that differ only in case, or in how their accents are written."""
    return name.lower() if name.isascii() else composed(composed(name).casefold())
