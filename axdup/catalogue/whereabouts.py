"""Find where a drive is mounted now."""

import os

from axdup.catalogue.drives import DriveStore
from axdup.fs.statuses import clamped, signed
from axdup.fs.volumes import Volumes
from axdup.model.drives import Drive, DriveFile, Whereabouts


def locate(store: DriveStore, drive: Drive) -> Whereabouts:
    """Its `path` is None if the drive is away. This writes nothing, and needs no lock."""
    try:
        place = Volumes().locate(drive.seen_at, os.stat(drive.seen_at).st_dev)
    except OSError:
        return Whereabouts(None)
    if (place.volume, place.inner_path) != (drive.volume, drive.inner_path):
        return Whereabouts(None)
    return Whereabouts(drive.seen_at, place.has_lasting_inodes)


def has_its_stamp(file: DriveFile, status: os.stat_result, where: Whereabouts) -> bool:
    """Whether nobody has changed the file since the catalogue saw it."""
    if (file.size, file.mtime_ns) != (status.st_size, clamped(status.st_mtime_ns)):
        return False
    if not where.has_lasting_inodes or not file.ctime_ns:
        return True
    return (file.inode, file.ctime_ns) == (signed(status.st_ino), clamped(status.st_ctime_ns))
