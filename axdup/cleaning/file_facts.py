"""What the planner needs to know of the files: from the disk now, or as a scan recorded it."""

import errno
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, lru_cache
from typing import Protocol, TypeVar

from axdup.catalogue.disk_companions import attributes_of, names_in
from axdup.catalogue.storage import StorageReader
from axdup.change.compare_with_keeper import digest_of, have_equal_bytes
from axdup.model.families import Families
from axdup.model.inventory import Entanglement
from axdup.model.space import Storage

_REMEMBERED = 2**14

_Found = TypeVar("_Found")


class Facts(Protocol):
    def storage(self, path: str) -> Storage | None:
        """None for a symlink. Raises OSError if the file is not there."""

    def family(self, path: str) -> Sequence[str]:
        """The path and its companions."""

    def attributes(self, path: str) -> Collection[str]:
        """The tags in its extended attributes."""

    def are_equal(self, path: str, other: str) -> bool: ...

    def digest(self, path: str) -> str | None: ...

    def is_newer(self, path: str, time_ns: int) -> bool:
        """Whether it was modified after that time, or is in doubt for another reason."""


def _while_unchanged(read: Callable[..., _Found]) -> Callable[..., _Found]:
    remembered = lru_cache(_REMEMBERED)(lambda paths, _stamps: read(*paths))

    def reading(*paths: str) -> _Found:
        try:
            stamps = tuple((s.st_ino, s.st_size, s.st_ctime_ns) for s in map(os.stat, paths))
        except OSError:
            return read(*paths)
        return remembered(paths, stamps)

    return reading


_READS = names_in, have_equal_bytes, digest_of  # these cost more than a file's status
_REMEMBERED_READS = (
    _while_unchanged(names_in),
    _while_unchanged(have_equal_bytes),
    _while_unchanged(digest_of),
)


class DiskFacts:
    """Looks each thing up once."""

    def __init__(self, doubted: Collection[str] = (), *, remembering: bool = False) -> None:
        """`remembering` is for many plans that are only looked at, and share what was read."""
        names, are_equal, digest = _REMEMBERED_READS if remembering else _READS
        self._doubted = doubted
        self._storage = cache(StorageReader().read)
        self._families = Families(names)
        self._attributes = cache(attributes_of)
        self._are_equal = cache(are_equal)
        self._digest = cache(digest)

    def storage(self, path: str) -> Storage | None:
        return self._storage(path)

    def family(self, path: str) -> Sequence[str]:
        return self._families.of(path)

    def attributes(self, path: str) -> Collection[str]:
        return self._attributes(path)

    def are_equal(self, path: str, other: str) -> bool:
        one, another = self.storage(path), self.storage(other)
        if not one or not another or one.size != another.size:
            return False
        return self._are_equal(path, other)

    def digest(self, path: str) -> str | None:
        return self._digest(path)

    def is_newer(self, path: str, time_ns: int) -> bool:
        return os.lstat(path).st_mtime_ns > time_ns or path in self._doubted


class RecordedFacts:
    """Touches no file. `sizes` has the duplicates, of which only the entangled were recorded."""

    def __init__(self, recorded: Entanglement, sizes: Mapping[str, int]) -> None:
        self._recorded, self._sizes = recorded, sizes

    def storage(self, path: str) -> Storage | None:
        if path in self._recorded.storage:
            return self._recorded.storage[path]
        if path not in self._sizes:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        return Storage(self._sizes[path], path)

    def family(self, path: str) -> Sequence[str]:
        return self._recorded.families.get(path, (path,))

    def attributes(self, path: str) -> Collection[str]:
        return self._recorded.attributes.get(path, ())

    def are_equal(self, path: str, other: str) -> bool:
        one, another = self.storage(path), self.storage(other)
        if not one or not another or one.size != another.size:
            return False
        if not one.size or one.identity == another.identity:
            return True
        return self.digest(path) is not None and self.digest(path) == self.digest(other)

    def digest(self, path: str) -> str | None:
        return self._recorded.digests.get(path)

    def is_newer(self, path: str, time_ns: int) -> bool:
        return False
