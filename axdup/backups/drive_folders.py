"""Decide whether a folder that the user gave is a drive, and which disk it counts as."""

import os
from dataclasses import replace

from axdup.catalogue import drive_mounts
from axdup.catalogue.drive_mounts import is_on_its_volume, is_other_hardware, locate
from axdup.catalogue.drive_store import DriveStore
from axdup.display import quote
from axdup.fs.aliases import Aliases, Relation
from axdup.fs.mounts import mount_of
from axdup.fs.volumes import Identity, disk_of, identify, lasting_disk_of
from axdup.model.drives import Drive, update_command
from axdup.model.errors import AxdupError

_COMPARED = 8  # files, to see whether a share shows another drive's


def enter(
    store: DriveStore, name: str, path: str, *, is_named: bool = True
) -> tuple[Drive, list[str]]:
    """A new drive with no files yet, and warnings."""
    found, disk, warnings = identify(path), lasting_disk_of(path), []
    volume = found.volume if found.is_recognised else drive_mounts.own_volume(found)
    if not found.is_recognised:
        warnings.append(
            "axdup cannot recognise this file system, and will know the drive by a sample of its"
            " files. If it is not found later, give its path to `axdup drives update`."
        )
    on_volume = [drive for drive in store.drives() if is_on_its_volume(drive, found)]
    same = [drive for drive in on_volume if not is_other_hardware(drive, found)]
    if same:
        volume, disk = same[0].volume, same[0].disk
    elif on_volume:
        twin = on_volume[0]
        volume = drive_mounts.own_volume(found)
        warning = f"This disk has the same UUID as {quote(twin.name)}, so one may be a clone."
        if locate(store, twin).path:  # and so it is not the same disk in another case
            disk = volume
        else:
            warning += " They count as one disk, unless you add it while both are plugged in."
        warnings.append(warning)
    drive = store.add(name, volume, found.inner_path, path, disk, found.hardware, is_named=is_named)
    return drive, warnings


def find(store: DriveStore, drive: Drive) -> Drive:
    """The drive, as seen where it is now."""
    where = locate(store, drive)
    if where.path:
        return replace(drive, seen_at=where.path)
    advice = where.doubt or f"Plug it in, or say where it is: {update_command(drive.name)} PATH"
    raise AxdupError(
        f"Cannot find the drive {quote(drive.name)}, last seen at {quote(drive.seen_at)}. {advice}"
    )


def confirm(store: DriveStore, drive: Drive, path: str) -> tuple[Drive, list[str]]:
    """The drive, as seen at a path that the user gave, and warnings. A wrong one is refused."""
    if locate(store, drive).path == path:
        return replace(drive, seen_at=path), []
    found = identify(path)
    if why_not := _why_not(store, drive, path, found):
        raise AxdupError(
            f"{quote(path)} is not the drive {quote(drive.name)}: {why_not}."
            " To make it so, forget the drive and add it again."
        )
    warnings = []
    if is_other_hardware(drive, found):
        warnings.append(
            f"{quote(path)} is another device than {quote(drive.name)} was, perhaps a clone."
            " From now on the name means this one."
        )
    if found.is_recognised and not is_on_its_volume(drive, found):
        if found.mount.relays:
            warnings.append(f"From now on {quote(drive.name)} means {quote(found.mount.source)}.")
        drive = replace(drive, volume=found.volume, disk=lasting_disk_of(path))
    hardware = found.hardware or drive.hardware
    return replace(drive, inner_path=found.inner_path, seen_at=path, hardware=hardware), warnings


def _why_not(store: DriveStore, drive: Drive, path: str, found: Identity) -> str:
    for other in store.drives():
        if other.id != drive.id and locate(store, other).path == path:
            return f"it is the drive {quote(other.name)}"
    if is_on_its_volume(drive, found):
        if found.inner_path == drive.inner_path:
            return ""
    elif found.is_recognised and not found.mount.relays and drive_mounts.is_recognised(drive):
        return "it is on another file system"
    if not drive_mounts.sample_agrees(store, drive, path):
        return "it lacks most of a sample of the drive's files"
    return ""


def join_disks(store: DriveStore, drive: Drive) -> None:
    """Count it as one disk with each plugged-in drive that turns out to be on the same."""
    for other in store.drives():
        path = locate(store, other).path if other.disk != drive.disk else None
        if path and (
            disk_of(path) == disk_of(drive.seen_at) or _share_files(store, drive, other, path)
        ):
            store.rename_disk(other.disk, drive.disk)


def _share_files(store: DriveStore, drive: Drive, other: Drive, path: str) -> bool:
    """A share may be mounted under two addresses, or lead back to this machine."""
    if not (mount_of(path).relays or mount_of(drive.seen_at).relays):
        return False
    with Aliases() as aliases:
        for one, two, top, other_top in (
            (drive, other, drive.seen_at, path),
            (other, drive, path, drive.seen_at),  # either may be a small part of the other
        ):
            for file in store.sample(one, _COMPARED):
                copies = [x for x in store.with_digest(file.digest) if x.drive == two.id]
                for copy in copies[:_COMPARED]:
                    paths = os.path.join(top, file.path), os.path.join(other_top, copy.path)
                    if aliases.relation(*paths) is Relation.SAME:
                        return True
    return False
