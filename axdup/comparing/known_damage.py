"""A damaged file keeps its size and times, so its stored digest would still vouch for it."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_mounts import has_its_stamp, locate
from axdup.catalogue.drive_store import DriveStore
from axdup.comparing.scanned_files import File, ScannedFiles
from axdup.model.inventory import Inventory
from axdup.model.paths import nearest


def discount_damage(
    scanned: ScannedFiles, damaged: Collection[str], sources: Collection[str]
) -> ScannedFiles:
    """Make each damaged file a copy of nothing. The sources' files stay, to be looked for."""
    if not damaged:
        return scanned

    def discounted(file: File) -> File:
        is_discounted = file.path in damaged and nearest(file.path, scanned.roots) not in sources
        return file.as_damaged() if is_discounted else file

    return replace(scanned, files=[*map(discounted, scanned.files)])


def damaged_ids(catalogue: Catalogue) -> list[int]:
    return [file for (file,) in catalogue.db.execute("SELECT file FROM damage")]


def damaged_paths(scanned: ScannedFiles, catalogue: Catalogue, inventory: Inventory) -> set[str]:
    store = DriveStore(catalogue)
    if not store.knows_damage():
        return set()
    listed = set(inventory.damaged)
    # A scan has another row for a drive's file if it came by another hard link, say.
    statuses = list(_damaged_on_drives(store))
    sizes, inodes = {x.st_size for x in statuses}, {(x.st_dev, x.st_ino) for x in statuses}
    return {
        file.path
        for file in scanned.files
        if file.first_link in listed or (file.size in sizes and _inode(file.path) in inodes)
    }


def _damaged_on_drives(store: DriveStore) -> Iterator[os.stat_result]:
    damaged = store.damaged()
    ids = {file.drive for file in damaged}
    places = {drive.id: locate(store, drive) for drive in store.drives() if drive.id in ids}
    for file in damaged:
        if (where := places[file.drive]).path:
            with suppress(OSError):
                if has_its_stamp(file, status := os.lstat(where.path_of(file)), where):
                    yield status


def _inode(path: str) -> tuple[int, int] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
