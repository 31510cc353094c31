"""Sidecars are not among a scan's files, and yet their tags decide which file is kept."""

import os
import time
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
from blake3 import blake3

from axdup.catalogue.disk_companions import names_in
from axdup.fs.opened import is_settled
from axdup.model.companions import may_have_tags
from axdup.model.families import DEEPEST, Families
from axdup.model.files import Mask
from axdup.model.paths import with_parents
from axdup.model.settings import Settings
from axdup.scanning.walk import Walk, extensions_beside


def with_those_in_subfolders(walk: Walk, is_duplicate: Mask) -> Walk:
    """They are looked for only where there are duplicates."""
    if not walk.nesting or not (found := _families_across_folders(walk, is_duplicate)):
        return walk
    files, numbers = walk.files, np.flatnonzero(is_duplicate)
    mtimes = {
        path: mtime
        for first, mtime in zip(
            files.paths(numbers), files.rows["mtime_ns"][numbers].tolist(), strict=True
        )
        for path in (first, *walk.links.get(first, ()))
        if path in found
    }
    companions = dict(walk.companions)
    for path in mtimes:
        oldest = min(mtimes[member] for member in found[path] if member in mtimes)
        companions[path] = oldest, extensions_beside(path, found[path])
    return replace(walk, companions=companions, wide_families=found)


def _families_across_folders(walk: Walk, is_duplicate: Mask) -> dict[str, tuple[str, ...]]:
    numbers = np.flatnonzero(np.bincount(walk.files.rows["folder"][is_duplicate])).tolist()
    folders = {walk.files.folders[number].path for number in numbers}
    folders.update(os.path.dirname(path) for links in walk.links.values() for path in links)
    near = {path for folder in folders for path in islice(with_parents(folder), 1 + DEEPEST)}
    on_disk, found = Families(names_in), dict[str, tuple[str, ...]]()
    for folder in sorted(near & walk.nesting):
        with suppress(OSError):  # a plan asks again, and tells of it
            for family in set(on_disk.in_folder(folder).values()):
                if any("/" in member for member in family):
                    paths = tuple(os.path.join(folder, member) for member in family)
                    found |= dict.fromkeys(paths, paths)
    return found


def key(walk: Walk, settings: Settings) -> str:
    """As part of the inventory, it stops an earlier answer from standing after one has changed."""
    stamps = [
        (path, _stamp(path, settings))
        for folder, families in sorted(walk.families.items())
        for path in sorted(os.path.join(folder, name) for name in families if may_have_tags(name))
    ]
    return blake3(ascii(stamps).encode()).hexdigest(16) if stamps else ""


def _stamp(path: str, settings: Settings) -> tuple[int, ...]:
    now = time.time_ns()
    try:
        status = os.stat(path)
    except OSError:
        return ()
    if settings.rehash or not is_settled(status.st_ctime_ns, now):
        return (now,)  # which equals no other
    return status.st_size, status.st_mtime_ns, 0 if settings.ignore_inodes else status.st_ctime_ns
