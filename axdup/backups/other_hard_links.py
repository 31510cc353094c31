"""Find the hard links of some files, which takes a walk."""

import os
from collections.abc import Collection
from contextlib import suppress

from axdup.model.filters import is_system_folder


def names_within(top: str, inodes: Collection[int]) -> dict[int, list[str]]:
    """Other file systems, trash, snapshots and folders that cannot be read are left out."""
    names: dict[int, list[str]] = {}
    device, folders = os.stat(top).st_dev, [top]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if not is_system_folder(entry.path) and entry.stat().st_dev == device:
                        folders.append(entry.path)
                elif entry.inode() in inodes:
                    names.setdefault(entry.inode(), []).append(entry.path)
    return {inode: sorted(paths) for inode, paths in names.items()}
