"""Delete a file that was open a moment ago."""

import functools
import os
from contextlib import suppress

from axdup.fs.mounts import all_mounts
from axdup.fs.pools import require_one_file


def delete_closed(path: str) -> None:
    """A FUSE driver hears of a close late, and may keep for good, under a hidden name, a file that
    is deleted meanwhile. A question that it must answer gives it time.
    """
    require_one_file(path)
    folder = os.path.dirname(path)
    with suppress(OSError):
        if _is_behind_fuse(folder, os.lstat(folder).st_dev):
            os.statvfs(folder)
    os.unlink(path)


@functools.lru_cache(256)
def _is_behind_fuse(_folder: str, device: int) -> bool:
    """It is remembered by folder too, since a later mount may get the same device number."""
    number = f"{os.major(device)}:{os.minor(device)}"
    return any(mount.device == number and mount.type.startswith("fuse") for mount in all_mounts())
