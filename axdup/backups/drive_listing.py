"""List a drive's files as its updates do, with a key that tells whether any has changed."""

import glob
import os
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from axdup.catalogue.drive_store import DriveStore
from axdup.fs import system
from axdup.fs.mounts import foreign_mounts, mount_of
from axdup.fs.volumes import Identity, identify
from axdup.model.drives import Drive
from axdup.model.files import Files, Folder
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.landmarks import RecordedLandmarks
from axdup.model.places import Places
from axdup.model.settings import DEFAULT_READERS, Settings
from axdup.scanning.walk import Walk, walk


class DriveListing(NamedTuple):
    settings: Settings
    found: Walk
    files: Files  # those that belong to the drive, in folders as the catalogue knows them
    key: str  # to compare with `DriveStore.listing_key`


def list_drive(store: DriveStore, drive: Drive, readers: int = DEFAULT_READERS) -> DriveListing:
    """At `drive.seen_at`. It opens no file, and writes nothing."""
    top, place = drive.seen_at, identify(drive.seen_at)
    excluded = tuple(map(glob.escape, left_out_of(top)))
    settings = Settings((top,), ANY_EXTENSION, readers=readers, exclude=excluded)
    found = walk(settings, with_families=False)
    files = _without_caches(found, top)
    folders = [_as_stored(folder, drive, place) for folder in files.folders]
    files = Files(folders, files.names, files.rows)
    key = files.key(repr((store.generation, [(x.path, x.volume) for x in folders])).encode())
    system.give_back()
    return DriveListing(settings, found, files, key)


def left_out_of(top: str) -> list[str]:
    """The folders that are no part of the drive at `top`."""
    # At the top of ext4, this one is root's alone.
    return [*foreign_mounts(top), os.path.join(mount_of(top).point, "lost+found")]


def _without_caches(found: Walk, top: str) -> Files:
    """A file in one is no backup. But a drive that lies in one was named on purpose."""
    places, files = Places(landmarks=RecordedLandmarks.of(found.landmarks)), found.files
    if places.of_folder(top).why_transient:
        return files
    lasting = [not places.of_folder(folder.path).why_transient for folder in files.folders]
    return files.only(np.array(lasting, np.bool_)[files.rows["folder"]])


def _as_stored(folder: Folder, drive: Drive, place: Identity) -> Folder:
    """The folder as the catalogue knows it on this drive, whichever mount shows it."""
    if place.volume != drive.volume or place.mount.is_in_a_home:
        folder = replace(folder, volume=drive.volume)
    return folder if folder.has_lasting_inodes else replace(folder, inode=0)
