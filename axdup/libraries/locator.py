"""Find a library's folders and files, although its disk has moved or came from another system."""

import functools
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from axdup.catalogue.library_store import WrittenFiles, WrittenFolder
from axdup.fs.mounts import mount_points
from axdup.model.paths import name_key, with_parents

SAMPLE = 16  # files, by which a folder is recognised

_DRIVE = re.compile(r"[A-Za-z]:/")
_FOR_DISKS = "/media/", "/mnt/", "/run/media/"


class Locator:
    """It remembers what it saw, so make one for each piece of work."""

    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = roots
        self._listing = functools.lru_cache(64)(_Listing)
        self._subfolder = functools.cache(self._find_subfolder)

    def folders_for(self, written: WrittenFolder, home: str, sample: WrittenFiles) -> list[str]:
        """Where it is now, the likeliest first. `home` is the folder of its catalogue.

        There are several where a catalogue was copied along with its photos.
        """
        relative = self._stated(written.other, home) if written.other else []
        stated = self._stated(written.path, home)
        if not (written.path.startswith("/") or _DRIVE.match(written.path)):
            return stated
        parts = _parts(_DRIVE.sub("", written.path, count=1))
        along = [x for x in self._copied_along(parts, home) if x not in (*relative, *stated)]
        along = [folder for folder in along if self._has_most(folder, sample)]
        found = list(dict.fromkeys([*relative, *along, *stated]))
        if any(self._has(folder, name) for folder in found for name in sample.names):
            return found
        return list(dict.fromkeys([*self._moved(parts, home, sample), *found]))

    def names_in(self, folder: str, written: Iterable[str]) -> dict[str, str]:
        """For each that is there, its name on the disk. No file stands in for two."""
        listing, wanted = self._listing(folder), set(written)
        found = {name: name for name in wanted & listing.names}
        for name in wanted - listing.names:
            if (real := listing.spelling_of(name)) and (real == name or real not in wanted):
                found[name] = real
        return found

    def _stated(self, path: str, home: str) -> list[str]:
        if _DRIVE.match(path):
            return []
        found = self._follow("/" if path.startswith("/") else home, _parts(path))
        return [found] if found else []

    def _copied_along(self, parts: Sequence[str], home: str) -> Iterator[str]:
        """From a folder above the catalogue: the whole path, or what follows that folder's name."""
        keys = list(map(name_key, parts))
        for above, key in _named_parents(home):
            for start in 0, *(n for n, part in enumerate(keys, 1) if part == key):
                if found := self._follow(above, parts[start:]):
                    yield found

    def _moved(self, parts: Sequence[str], home: str, sample: WrittenFiles) -> list[str]:
        """The longest end of the path that leads to its files, from any folder that we know.

        The catalogue's own folder needs no end, since it may have been renamed.
        """
        tops = dict.fromkeys([*(above for above, _ in _named_parents(home)), *self._tops])
        for start in range(len(parts)):
            rest = parts[start:]
            folders = filter(None, (self._follow(top, rest) for top in tops))
            found = [x for x in folders if self._has_most(x, sample) and self._agrees(x, sample)]
            if found:
                return found
        return [home] if self._has_most(home, sample) and self._agrees(home, sample) else []

    @functools.cached_property
    def _tops(self) -> list[str]:
        disks = sorted(point for point in mount_points() if f"{point}/".startswith(_FOR_DISKS))
        return [*(above for root in self._roots for above in with_parents(root)), *disks]

    def _has(self, folder: str, name: str) -> bool:
        return os.path.exists(f"{folder}/{name}") or bool(self._listing(folder).spelling_of(name))

    def _has_most(self, folder: str, sample: WrittenFiles) -> bool:
        return 2 * sum(self._has(folder, name) for name in sample.names) >= len(sample.names)

    def _agrees(self, folder: str, sample: WrittenFiles) -> bool:
        """Every card has a 100CANON/IMG_0001.JPG. One size will do, since tags change the rest."""
        sizes = {name: size for name, size in zip(sample.names, sample.sizes, strict=True) if size}
        names = self.names_in(folder, sizes)
        return not sizes or any(_size(f"{folder}/{names[x]}") == sizes[x] for x in names)

    def _follow(self, folder: str, parts: Sequence[str]) -> str | None:
        for part in parts:
            if not (inner := self._subfolder(folder, part)):
                return None
            folder = inner
        return folder

    def _find_subfolder(self, folder: str, part: str) -> str | None:
        if part == "..":
            return os.path.dirname(folder)
        name = self._listing(folder).spelling_of(part)
        if not name or not os.path.isdir(path := os.path.join(folder, name)):
            return None
        return os.path.realpath(path) if os.path.islink(path) else path


class _Listing:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        try:
            self.names = set(os.listdir(folder))
        except OSError:
            self.names = set()

    def spelling_of(self, name: str) -> str | None:
        if name in self.names:
            return name
        if not self.names:  # a folder that may not be listed may still be passed through
            return name if name and os.path.lexists(f"{self._folder}/{name}") else None
        return self._by_key.get(name_key(name))

    @functools.cached_property
    def _by_key(self) -> dict[str, str]:
        return {name_key(name): name for name in sorted(self.names)}


@functools.lru_cache(1)
def _named_parents(folder: str) -> list[tuple[str, str]]:
    return [(above, name_key(os.path.basename(above))) for above in with_parents(folder)]


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")]


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
