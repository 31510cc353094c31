"""Tell a drive that is unplugged from a folder that was emptied.

Each scan notes which folder stands at each of its roots, and at each mount point below them.
If a later scan finds another folder there, with no files, that is probably a bare mount point.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from axdup.catalogue.scans import Place, Scan
from axdup.fs.mounts import mount_points
from axdup.fs.tree import walk_tree
from axdup.fs.volumes import volume_of
from axdup.model.filters import Filter, is_litter
from axdup.model.settings import Settings


def survey(
    settings: Settings, earlier: Sequence[Scan], *, allow_empty: bool = False
) -> list[Place]:
    """The places that hold files, and those that did and now look unplugged."""
    wanted = Filter(settings)
    mounted = mount_points()
    former = {place.path for scan in earlier for place in scan.places if place.is_mount}
    below = filter(wanted.reaches_folder, mounted | former)
    places = []
    for path in sorted({*settings.roots, *below}):
        with suppress(OSError):  # the scan itself tells what cannot be read
            if _holds_files(path, wanted):
                places.append(Place(path, _identity(path), path in mounted))
            elif (known := _last_known(path, earlier)) and known.identity != _identity(path):
                places.append(replace(known, unplugged=True))
    return [place for place in places if not (place.unplugged and allow_empty)]


def _identity(path: str) -> str | None:
    try:
        return f"{os.stat(path).st_ino} on {volume_of(path)}"
    except FileNotFoundError:  # desktops remove the mount point too
        return None


def _holds_files(top: str, wanted: Filter) -> bool:
    def unless_gone(_folder: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    entries = walk_tree(top, wanted.wants_folder, unless_gone)
    return any(not x.is_dir(follow_symlinks=False) and not is_litter(x.path) for x in entries)


def _last_known(path: str, earlier: Sequence[Scan]) -> Place | None:
    for scan in reversed(earlier):
        if place := next((place for place in scan.places if place.path == path), None):
            return place
        if path in scan.settings.roots or Filter(scan.settings).reaches_folder(path):
            return None
    return None
