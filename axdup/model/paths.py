"""Where a path lies. All paths here are absolute and normalised."""

import os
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
    return max((root for root in roots if is_within(path, root)), key=len, default=None)
