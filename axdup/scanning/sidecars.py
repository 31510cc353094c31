"""Sidecars are not among a scan's files, and yet their tags decide which version is kept."""

import os
import time

from blake3 import blake3

from axdup.fs.ticks import is_settled
from axdup.model.companions import may_have_tags
from axdup.model.settings import Settings
from axdup.scanning.walk import Walk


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
