"""Look for the landmarks of places, on the disk as it is now and among the named drives."""

import functools
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_mounts import locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.record_file import read_header
from axdup.fs import pools
from axdup.fs.mounts import Mount, all_mounts, foreign_mounts
from axdup.fs.volumes import is_card_like
from axdup.model.errors import AxdupError
from axdup.model.filters import MEMORY
from axdup.model.landmarks import MARKER_FILES, MARKER_FOLDERS, Landmark, ReadLibraries, marked_by
from axdup.model.listed import Listed
from axdup.model.paths import is_within, nearest
from axdup.model.places import Places

_TELLING_NAMES = frozenset({*MARKER_FILES, *MARKER_FOLDERS, "DCIM", MEMORY})


def places_now(
    roots: Sequence[str] = (),
    references: Sequence[str] = (),
    workdir: str | None = None,
    libraries: ReadLibraries | None = None,
) -> Places:
    """Without the `workdir` of a state folder, it knows of no drive.

    Without `libraries`, a photo manager's whole folder is protected, and nothing outside that.
    """
    drives: list[Landmark] = []
    if workdir and Catalogue.exists_in(workdir):
        with Catalogue(workdir) as catalogue:
            drives = drives_near(catalogue, roots)
    return Places(roots, references, DiskLandmarks(drives, libraries))


def drives_near(catalogue: Catalogue, roots: Collection[str]) -> list[Landmark]:
    """Those that are plugged in, on the disks of these folders. A drive ends at another disk."""
    store, found = DriveStore(catalogue), []
    drives, near = store.drives(), list(roots)
    for mount in all_mounts() if drives else ():
        if any(is_within(root, mount.point) or is_within(mount.point, root) for root in roots):
            near += _shown_by(mount)
    for drive in drives:
        if top := locate(store, drive, near=near).path:
            found.append(Landmark("drive", top, drive.name))
            if MemoryStore(store).archive_of(drive):
                found.append(Landmark("backup", top, ""))
            found += (Landmark("other disk", point, "") for point in foreign_mounts(top))
    return found


def _shown_by(mount: Mount) -> list[str]:
    """The folders of this machine that it shows a second time."""
    with suppress(OSError):
        if pools.may_be_pool(mount) and (disks := pools.parts_of(mount.point)):
            return list(disks)
    if mount.relays:
        host, folder = mount.address_of(mount.point) or ("", "")
        return [os.path.realpath(folder)] if not host and os.path.isdir(folder) else []
    found = []
    for wider in all_mounts():
        is_wider = wider.root != mount.root and is_within(mount.root, wider.root)
        if is_wider and wider.device == mount.device:
            folder = os.path.join(wider.point, os.path.relpath(mount.root, wider.root))
            with suppress(OSError):
                if os.path.samefile(folder, mount.point):
                    found.append(folder)
    return found


def _may_be_backup(top: str) -> bool:
    try:
        header = read_header(top)
    except AxdupError:  # a later release wrote it
        return True
    return bool(header and header.archive)


class DiskLandmarks:
    """Make one for each piece of work."""

    def __init__(
        self, drives: Sequence[Landmark] = (), libraries: ReadLibraries | None = None
    ) -> None:
        self._drives, self._libraries = drives, libraries
        self._listed = functools.cache(self.listed_among)
        self._shown_at = functools.cache(lambda point: _shown_by(self._mounts[point]))
        self._mounts = {mount.point: mount for mount in all_mounts()}
        self._pools = {point: m for point, m in self._mounts.items() if pools.may_be_pool(m)}
        self._sharing = functools.cache(self._disks_sharing)
        self._behind = Places(landmarks=self)
        self._followed: set[str] = set()

    @property
    def has_pools(self) -> bool:
        return bool(self._pools)

    def at(self, folder: str) -> list[Landmark]:
        try:
            names = os.listdir(folder)
        except FileNotFoundError:
            return []
        except OSError:  # a folder that may not be listed may still be passed through
            names = list(_TELLING_NAMES)
            names = [name for name in names if os.path.lexists(os.path.join(folder, name))]
        asked = _TELLING_NAMES.intersection(names)
        folders = {name for name in asked if os.path.isdir(os.path.join(folder, name))}
        return self.among(folder, [name for name in names if name not in folders], folders)

    def among(
        self, folder: str, files: Collection[str], folders: Collection[str]
    ) -> list[Landmark]:
        """For a folder that has been listed already."""
        mount = self._mounts.get(folder)
        found = self._inherited(mount) if mount else []
        marked, libraries = marked_by(folder, files, folders), self._libraries
        found += (mark for mark in marked if not (libraries and libraries.replaces(mark)))
        if mount and "DCIM" in folders and is_card_like(mount):
            found.append(Landmark("card", folder, ""))
        if MEMORY in folders and _may_be_backup(folder):
            found.append(Landmark("backup", folder, ""))
        return found + [drive for drive in self._drives if drive.folder == folder]

    def _inherited(self, mount: Mount) -> list[Landmark]:
        """A second mount of a subfolder hides the landmarks that lie above that."""
        if mount.point in self._followed:  # it lies over the folder that it shows
            return []
        self._followed.add(mount.point)
        places = [self._behind.of_folder(folder) for folder in _shown_by(mount)]
        self._followed.remove(mount.point)
        if len(places) > 1 and mount.relays:  # each file of a pool has its own drive
            places = [place._replace(drive=None) for place in places]
        return [landmark for place in places for landmark in place.shown_at(mount.point)]

    def listed_in(self, folder: str) -> Mapping[str, Listed]:
        return self._listed(folder) if self._libraries else {}

    def listed_among(self, folder: str, names: Collection[str] | None = None) -> dict[str, Listed]:
        """A library may know the folder by the path that a second mount shows again."""
        if not self._libraries:
            return {}
        faces = [folder]
        if point := nearest(folder, self._mounts):
            inner = os.path.relpath(folder, point)
            faces += (os.path.normpath(os.path.join(top, inner)) for top in self._shown_at(point))
        found: dict[str, Listed] = {}
        for face in reversed(faces):
            found |= self._libraries.listed_in(face, names)
        return found

    def drive_behind(self, path: str) -> Landmark | None:
        if not (self._drives and self._pools and (point := nearest(path, self._pools))):
            return None
        with suppress(OSError):
            for part in pools.parts_of(path):
                if drive := self._behind.of_folder(os.path.dirname(part)).drive:
                    return drive._replace(folder=point)
        return None

    def pooled(self, path: str) -> tuple[str, ...] | None:
        if not self._pools:
            return None
        disks = self._sharing(path.rpartition("/")[0] or "/")
        if disks is None:
            return ()
        with suppress(OSError):  # which whatever acts on the file will meet too
            if disks > 1 and len(parts := pools.parts_of(path)) > 1:
                return parts
        return None

    def _disks_sharing(self, folder: str) -> int | None:
        """How many of a pool's disks have the folder. None if it will not say."""
        with suppress(OSError):
            if point := nearest(folder, self._pools):
                if pools.is_silent_pool(self._pools[point]):
                    return None
                return len(pools.parts_of(folder))
        return 0
