"""What the catalogue remembers of drives that are away, as backups of a source's files."""

import functools
import os
from collections.abc import Iterable, Sequence

from axdup.catalogue.drive_mounts import is_on_its_volume, is_other_hardware, is_recognised
from axdup.catalogue.drive_store import DriveStore
from axdup.comparing.missing_records import Backup
from axdup.comparing.scanned_files import File
from axdup.fs.statuses import signed
from axdup.fs.volumes import identify
from axdup.model.drives import Drive, DriveFile


class Remembered:
    def __init__(self, store: DriveStore, drives: Iterable[Drive]) -> None:
        self._store, self._drives = store, {drive.id: drive for drive in drives}
        self._identify = functools.cache(identify)

    def best_for(self, originals: Sequence[File]) -> Backup:
        """The originals are all the source's files that have one content."""
        first = originals[0]
        if first.content == first.first_link:  # it has no digest
            return Backup.NONE
        copies = self._store.with_digest(bytes.fromhex(first.content))
        worths = (self._worth(copy, originals) for copy in copies if copy.drive in self._drives)
        return max(worths, default=Backup.NONE)

    def _worth(self, copy: DriveFile, originals: Sequence[File]) -> Backup:
        if not copy.counts:
            return Backup.DAMAGED if copy.damage else Backup.NONE
        if any(self._may_be(copy, file) for file in originals if not file.pack):
            return Backup.UNSURE
        return Backup.REMEMBERED

    def _may_be(self, copy: DriveFile, file: File) -> bool:
        """A drive also seems away if its folder was renamed, or its disk is not recognised."""
        drive = self._drives[copy.drive]
        try:
            place = self._identify(file.folder)
            if is_on_its_volume(drive, place):
                if place.has_lasting_inodes and copy.inode:
                    return copy.inode == signed(os.lstat(file.path).st_ino)
                return copy.mtime_ns == file.mtime_ns
        except OSError:
            return True
        is_known = is_recognised(drive) and place.is_recognised and not place.mount.relays
        if is_known or is_other_hardware(drive, place):
            return False
        its_path = os.path.join(place.inner_path, os.path.basename(file.path))
        is_in_its_place = its_path == os.path.join(drive.inner_path, copy.path)
        return is_in_its_place and copy.mtime_ns == file.mtime_ns
