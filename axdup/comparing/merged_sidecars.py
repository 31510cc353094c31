"""Where a source's XMP sidecar may have been merged: in the sidecars of its photo's copies."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import IO

from axdup.change.file_writes import LARGEST_SIDECAR
from axdup.media.read_assets import sidecars_of
from axdup.model.carrying import is_xmp_of, xmp_names
from axdup.model.companions import is_sidecar, is_xmp
from axdup.model.paths import name_key


class PackedSidecars(dict[str, bytes]):
    """The XMP sidecars in zip and tar files, by path. They are kept in the one pass over each."""

    def look(self, path: str, file: IO[bytes]) -> None:
        if is_xmp(path):
            file.seek(0)
            if len(document := file.read(LARGEST_SIDECAR + 1)) <= LARGEST_SIDECAR:
                self[path] = document


def photos_by_sidecar(paths: Collection[str]) -> dict[str, list[str]]:
    """For each XMP sidecar among the paths, the photos and videos that it is named after."""
    photos = defaultdict(list)
    for path in paths:
        for name in () if is_sidecar(path) else xmp_names(path):
            photos[_key(name)].append(path)
    return {path: photos[_key(path)] for path in paths if is_xmp(path)}


def xmps_beside(photo: str) -> list[str]:
    """As the disk has them now. None, if its folder cannot be listed."""
    with suppress(OSError):
        return [path for path in sidecars_of(photo) if is_xmp_of(path, photo)]
    return []


def _key(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{folder}/{name_key(name)}"
