"""The files that symlinks lead to. Removing one would break its link."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from axdup.fs.spelling import true_path
from axdup.scanning.filters import is_system_folder


def targets_of(symlinks: Iterable[str]) -> dict[str, str]:
    """Each file at the end of a chain of symlinks, with the first link that leads there."""
    targets: dict[str, str] = {}
    for link in sorted(symlinks):
        if os.path.isfile(link):
            target = os.path.realpath(link)
            targets.setdefault(target, link)
            if _may_be_misspelt(target):
                targets.setdefault(true_path(target), link)
    return targets


def _may_be_misspelt(path: str) -> bool:
    """Whether its file system ignores case. Only then is it worth listing each folder above it."""
    folder, name = os.path.split(path)
    return os.path.exists(os.path.join(folder, name.swapcase()))


def symlinks_under(roots: Iterable[str]) -> Iterator[str]:
    """Lists every folder once, and stats no file."""
    pending, visited = list(roots), set()
    while pending:
        folder = pending.pop()
        with suppress(OSError):
            status = os.stat(folder)
            identity = status.st_dev, status.st_ino or folder
            if identity in visited:
                continue
            visited.add(identity)
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_symlink():
                        yield entry.path
                    elif entry.is_dir() and not is_system_folder(entry.path):
                        pending.append(entry.path)
