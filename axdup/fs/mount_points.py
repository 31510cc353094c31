"""Whether a folder is where a disk belongs that is not mounted now."""

import os
import re
from contextlib import suppress
from pathlib import Path

from axdup.fs.mounts import mount_of, mount_points, nearest_existing

_USUAL = re.compile(r"/mnt(/[^/]+)?|(/run)?/media(/[^/]+){0,2}")


def bare_mount_point(path: str, fstab: str = "/etc/fstab") -> str | None:
    """The empty folder at or above the path, if it is listed or lies where disks are mounted."""
    folder, mounted = nearest_existing(path), mount_points()
    if folder in mounted or os.listdir(folder):
        return None
    if folder in _listed_in(fstab):
        return folder
    is_on_a_disk = _USUAL.fullmatch(mount_of(folder).point)
    return folder if _USUAL.fullmatch(folder) and not is_on_a_disk else None


def _listed_in(fstab: str) -> set[str]:
    with suppress(OSError):
        rows = (line.split() for line in os.fsdecode(Path(fstab).read_bytes()).splitlines())
        points = (row[1] for row in rows if len(row) > 1 and not row[0].startswith("#"))
        return {os.path.normpath(point.replace(r"\040", " ")) for point in points}
    return set()
