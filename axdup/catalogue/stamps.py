"""From what the disk says of files to the stamps by which the catalogue knows them again."""

import os
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from axdup.fs import batches
from axdup.fs.statuses import STATUS, signed
from axdup.fs.volumes import Volumes
from axdup.model.files import ROW, STAMP, Files, Folder, Rows


def files_at(names_by_folder: dict[str, list[str]], ignore_inodes: bool) -> Files:
    """Those of the files that are there, with nothing recalled yet."""
    volumes = Volumes()
    folders, names, statuses = [], [], bytearray()
    for path, found in sorted(names_by_folder.items()):
        with suppress(OSError):
            status, packed = os.stat(path), batches.pack(sorted(found))
            inode = 0 if ignore_inodes else signed(status.st_ino)
            folder = folder_at(path, inode, status.st_dev, volumes)
            statuses += batches.stat_files(path, packed)
            folders.append(folder)
            names.append(packed)
    examined = np.frombuffer(statuses, STATUS)
    files = files_from(folders, names, examined).where(examined["error"] == 0)
    if ignore_inodes:
        forget_inodes(files)
    return files


def files_from(folders: Sequence[Folder], names: Sequence[bytes], statuses: Rows) -> Files:
    """`names` has each folder's, packed."""
    rows = np.zeros(len(statuses), ROW)
    rows["folder"] = np.repeat(np.arange(len(folders)), [packed.count(0) for packed in names])
    for column in STAMP:
        rows[column] = statuses[column]
    return Files(folders, b"".join(names), rows)


def forget_inodes(files: Files) -> None:
    files.rows["inode"] = files.rows["ctime_ns"] = 0


def folder_at(path: str, inode: int, device: int, volumes: Volumes) -> Folder:
    place = volumes.locate(path, device)
    return Folder(path, place.volume, place.inner_path, inode, place.has_lasting_inodes)
