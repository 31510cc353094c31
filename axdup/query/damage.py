"""A damaged file keeps its size and times, so its stored digest would still vouch for it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drives import DriveStore
from axdup.catalogue.whereabouts import has_its_stamp, locate
from axdup.model.inventory import Inventory
from axdup.model.paths import nearest
from axdup.query.scanned import File, ScannedFiles


def discount_damage(
    scanned: ScannedFiles, catalogue: Catalogue, inventory: Inventory
) -> ScannedFiles:
    """Make each damaged file a copy of nothing. The sources, which are references, stay."""
    damaged = damaged_paths(scanned, catalogue, inventory)
    if not damaged:
        return scanned

    def discounted(file: File) -> File:
        if file.path in damaged and nearest(file.path, scanned.roots) not in inventory.references:
            return file._replace(content=f"damaged:{file.first_link}", lost=file.content)
        return file

    return replace(scanned, files=[*map(discounted, scanned.files)])


def damaged_paths(scanned: ScannedFiles, catalogue: Catalogue, inventory: Inventory) -> set[str]:
    store = DriveStore(catalogue)
    if not store.knows_damage():
        return set()
    listed = store.damaged_in_listing(inventory.listing)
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
