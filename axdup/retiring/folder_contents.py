"""All that folders hold, including what a scan leaves out."""

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field

from axdup.catalogue.disk_companions import attributes_of
from axdup.fs.errors import reason
from axdup.fs.mounts import mount_points
from axdup.fs.tree import walk_tree
from axdup.model.filters import QUARANTINE, is_cache_folder, is_litter
from axdup.model.places import Places
from axdup.model.report import Skipped


@dataclass
class Contents:
    folders: list[str] = field(default_factory=list)  # each before those in it
    files: dict[str, int] = field(default_factory=dict)  # that need a copy, with their sizes
    litter: dict[str, int] = field(default_factory=dict)  # with empty files and symlinks
    obstacles: list[Skipped] = field(default_factory=list)


def contents_of(tops: Sequence[str], places: Places) -> Contents:
    found, mounted, caches = Contents(), mount_points(), set[str]()

    def note_unread(path: str, error: OSError) -> None:
        found.obstacles.append(Skipped(path, f"It cannot be read: {reason(error)}"))

    def enter(folder: str) -> bool:
        if why := _why_it_stays(folder, mounted, places):
            found.obstacles.append(Skipped(folder, why))
            return False
        found.folders.append(folder)
        if folder not in tops and (os.path.dirname(folder) in caches or is_cache_folder(folder)):
            caches.add(folder)
        return True

    def add(path: str, status: os.stat_result) -> None:
        if path in mounted:
            found.obstacles.append(Skipped(path, "It is a mount point"))
        elif why := places.of(path).why_fixed_in_full:
            found.obstacles.append(Skipped(path, f"It is {why}"))
        elif stat.S_ISLNK(status.st_mode):
            found.litter[path] = 0
        elif not stat.S_ISREG(status.st_mode):
            found.obstacles.append(Skipped(path, "It is a pipe, a socket or a device"))
        elif status.st_size and os.path.dirname(path) not in caches and not is_litter(path):
            found.files[path] = status.st_size
        elif why := _why_it_is_no_litter(path):
            found.obstacles.append(Skipped(path, why))
        else:
            found.litter[path] = status.st_size

    for top in tops:
        for entry in walk_tree(top, enter, note_unread, by_name=True) if enter(top) else ():
            try:
                if not entry.is_dir(follow_symlinks=False):
                    add(entry.path, os.lstat(entry))
            except OSError as error:
                note_unread(entry.path, error)
    return found


def _why_it_is_no_litter(path: str) -> str | None:
    """Its bytes need no copy, but a person's tags on it would go with it."""
    try:
        is_tagged = bool(attributes_of(path))
    except OSError as error:
        return f"Its tags cannot be read: {reason(error)}"
    return "It has a rating or other tags. Move it out or delete it" if is_tagged else None


def _why_it_stays(folder: str, mounted: set[str], places: Places) -> str | None:
    try:
        os.stat(f"{folder}/.")  # it may let us list its files, but not reach them
        is_empty = not os.listdir(folder)
    except OSError as error:
        return f"It cannot be read: {reason(error)}"
    if folder in mounted or os.path.ismount(folder):
        return "It is a mount point"
    if is_empty:
        return None
    if os.path.basename(folder) == QUARANTINE:
        return "It is the quarantine of an earlier clean. Purge or undo that first"
    if why := places.of_folder(folder).why_fixed_in_full:
        return f"Its files are {why}"
    if not os.access(folder, os.W_OK):
        return "You may not change it"
    return None
