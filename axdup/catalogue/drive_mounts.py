"""Find where a drive is mounted now, and take no other disk for it.

A disk is known by its UUID, and told from a clone by its serial number. A share is known by its
address. Without root, exFAT, FAT and NTFS show a UUID only through udev. Where there is none, a
sample of the files decides, and that cannot tell a disk from its mirror.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from axdup.catalogue.drive_store import DriveStore
from axdup.display import quote
from axdup.fs.errors import Refused
from axdup.fs.mounts import all_mounts
from axdup.fs.opened import Opened
from axdup.fs.statuses import clamped, signed
from axdup.fs.volumes import Identity, could_be, hardware_of, identify, volume_of
from axdup.fs.xattrs import is_shut_down
from axdup.model.changes import Hint, hint_of_dates
from axdup.model.drives import Drive, DriveFile, Whereabouts, update_command
from axdup.model.paths import is_within

_UNRECOGNISED = " #unrecognised-"
_TWIN = " #twin-"
_SAMPLED = 32  # files that are looked for
_SAMPLES_READ = 3  # of those, the smallest


def own_volume(found: Identity) -> str:
    """A name for a volume whose own name other disks may have, so that they share no rows."""
    return found.volume + (_TWIN if found.is_recognised else _UNRECOGNISED) + os.urandom(4).hex()


def is_recognised(drive: Drive) -> bool:
    return _UNRECOGNISED not in drive.volume


def is_on_its_volume(drive: Drive, found: Identity) -> bool:
    """By the volume's name, which a clone has too."""
    return found.is_recognised and found.volume == drive.volume.partition(_TWIN)[0]


def is_other_hardware(drive: Drive, found: Identity) -> bool:
    return bool(drive.hardware and found.hardware and drive.hardware != found.hardware)


def locate(store: DriveStore, drive: Drive, near: Collection[str] = ("/",)) -> Whereabouts:
    """Its `path` is None if the drive is away. This writes nothing, and needs no lock.

    It touches only the mounts that hold one of the folders in `near`, or lie in one.
    """
    matches: dict[str, Identity] = {}
    doubt = ""
    for path, found in _candidates(drive, near):
        if is_on_its_volume(drive, found):
            if is_shut_down(path):
                doubt = f"The file system of {quote(path)} has stopped. Check its disk."
            elif not is_other_hardware(drive, found):
                matches[path] = found
            elif not any(_is_its_device(other, found) for other in store.drives()):
                doubt = _ask(drive, path, "has its UUID but is another device, perhaps a clone")
        elif _may_be_unrecognised(drive, path, found) and sample_agrees(store, drive, path):
            if twin := _lookalike(store, drive, path, found):
                doubt = _ask(drive, path, f"looks like both it and {quote(twin.name)}")
            else:
                matches[path] = found
    if not matches:
        return Whereabouts(None, doubt=doubt)
    path = drive.seen_at if drive.seen_at in matches else min(matches)
    if len({found.mount.device for found in matches.values() if not found.mount.relays}) > 1:
        return Whereabouts(None, doubt=_ask(drive, path, "is one of several disks with its UUID"))
    return Whereabouts(path, matches[path].has_lasting_inodes)


def _ask(drive: Drive, path: str, problem: str) -> str:
    return f"{quote(path)} {problem}. If it is the drive, run: {update_command(drive.name, path)}"


def _candidates(drive: Drive, near: Collection[str]) -> Iterator[tuple[str, Identity]]:
    """The drive's folder on each mount that may be its volume. No other mount is touched."""
    for mount in all_mounts():
        if not could_be(mount, drive.volume) or not is_within(drive.inner_path, mount.root):
            continue
        if not any(is_within(top, mount.point) or is_within(mount.point, top) for top in near):
            continue
        below = os.path.relpath(drive.inner_path, mount.root)
        path = os.path.normpath(os.path.join(mount.point, below))
        with suppress(OSError):
            # Looking for the folder would wake a sleeping disk. A subvolume must be looked for.
            if (
                path == drive.seen_at
                or mount.type == "btrfs"
                or (mount.is_in_a_home and is_recognised(drive))
                or (drive.hardware and drive.hardware == hardware_of(mount))
                or drive.volume.startswith(volume_of(mount.point))
            ):
                found = identify(path)
                is_plain = os.path.isdir(path) and os.path.realpath(path) == path
                if is_plain and found.mount == mount:  # and not hidden by a later mount
                    yield path, found


def _is_its_device(drive: Drive, found: Identity) -> bool:
    return is_on_its_volume(drive, found) and drive.hardware == found.hardware


def _may_be_unrecognised(drive: Drive, path: str, found: Identity) -> bool:
    """A volume may be recognised at one time and not at another, as with and without root."""
    if (is_recognised(drive) and found.is_recognised) or is_other_hardware(drive, found):
        return False
    return path == drive.seen_at or bool(drive.hardware and found.hardware)


def _lookalike(store: DriveStore, drive: Drive, path: str, found: Identity) -> Drive | None:
    """Another drive that this folder could be just as well, such as its mirror."""
    for other in store.drives():
        if other.id == drive.id or other.inner_path != found.inner_path:
            continue
        if _may_be_unrecognised(other, path, found) and sample_agrees(store, other, path):
            return other
    return None


def sample_agrees(store: DriveStore, drive: Drive, folder: str) -> bool:
    """Whether the folder has at least half of a sample of the drive's files."""
    sample, present = store.sample(drive, _SAMPLED), []
    if not sample:
        return True
    for file in sample:
        with suppress(OSError):
            status = os.lstat(os.path.join(folder, file.path))
            hint = hint_of_dates(file.mtime_ns, clamped(status.st_mtime_ns))
            if status.st_size == file.size and hint == Hint.SAME_DATE:
                present.append(file)
    if 2 * len(present) < len(sample):
        return False
    to_read = sorted(present, key=lambda file: (file.size == 0, file.size))[:_SAMPLES_READ]
    return 2 * sum(_has_its_bytes(folder, file) for file in to_read) >= len(to_read)


def _has_its_bytes(folder: str, file: DriveFile) -> bool:
    with suppress(Refused, OSError), Opened(os.path.join(folder, file.path)) as opened:
        return opened.cached_digest() == file.digest.hex()
    return False


def has_its_stamp(file: DriveFile, status: os.stat_result, where: Whereabouts) -> bool:
    """Whether nobody has changed the file since the catalogue saw it."""
    if (file.size, file.mtime_ns) != (status.st_size, clamped(status.st_mtime_ns)):
        return False
    if not where.has_lasting_inodes or not file.ctime_ns:
        return True
    return (file.inode, file.ctime_ns) == (signed(status.st_ino), clamped(status.st_ctime_ns))
