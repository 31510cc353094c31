"""The files that symlinks lead to. Removing one would break its link."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from axdup.fs import batches
from axdup.fs.mounts import mount_of
from axdup.fs.spelling import true_path
from axdup.model.filters import is_system_folder
from axdup.model.paths import is_within


def targets_of(symlinks: Iterable[str], roots: Sequence[str]) -> dict[str, str]:
    """Each file at the end of a chain of symlinks, with the first link that leads there."""
    targets: dict[str, str] = {}
    origin = cache(origin_of)
    for link in sorted(symlinks):
        if not os.path.isfile(link):
            continue
        target = os.path.realpath(link)
        if _may_be_misspelt(target):
            target = true_path(target)
        targets.setdefault(target, link)
        # The link may lead through a second mount of a scanned folder.
        folder, name = os.path.split(target)
        disk, inner = origin(folder)
        for root in roots:
            its_disk, top = origin(root)
            if its_disk == disk and is_within(inner, top):
                face = os.path.join(root, os.path.relpath(inner, top), name)
                targets.setdefault(os.path.normpath(face), link)
    return targets


def origin_of(folder: str) -> tuple[str, str]:
    """The disk or host, and the folder's path there, as far as the mount table tells."""
    with suppress(OSError):
        mount = mount_of(folder)
        if mount.relays and (address := mount.address_of(folder)):
            if not os.path.isdir(address[1]):
                return address
            folder = address[1]
            mount = mount_of(folder)
        return mount.device, mount.inner_path(folder)
    return "", folder


def _may_be_misspelt(path: str) -> bool:
    """Whether its file system ignores case. Only then is it worth listing each folder above it."""
    folder, name = os.path.split(path)
    return os.path.exists(os.path.join(folder, name.swapcase()))


def symlinks_under(roots: Iterable[str]) -> Iterator[str]:
    for folder, entries in listings_under(roots):
        yield from (os.path.join(folder, name) for name in entries.symlinks)


def listings_under(roots: Iterable[str]) -> Iterator[tuple[str, batches.Entries]]:
    """Lists every folder once, and stats no file."""
    visited, pending = set(), list(roots)
    while pending:
        folder = pending.pop()
        [entries] = batches.list_folders([folder])
        if isinstance(entries, OSError):
            continue
        if (identity := (entries.device, entries.inode or folder)) not in visited:
            visited.add(identity)
            yield folder, entries
            below = (os.path.join(folder, name) for name in entries.folders)
            pending += (path for path in below if not is_system_folder(path))
