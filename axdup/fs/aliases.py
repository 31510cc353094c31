"""Whether two paths are one file, by what can be seen without writing anything.

Device and inode numbers tell that only between file systems of this machine's own. A second
mount by FUSE or over the network gives one file two sets of numbers.
"""

import enum
import functools
import os
import struct
from contextlib import suppress
from itertools import product
from typing import NamedTuple, Self

from axdup.fs import pools
from axdup.fs.mounts import Mount, mount_of
from axdup.fs.spelling import folded
from axdup.fs.system import held_open, libc

_SECOND = 1_000_000_000
_COARSEST_TIME = 2 * _SECOND  # FAT's
_MOST_RELAYS = 8
_BLOCK = 4096

_IN_OPEN = 0x20
_EVENT = struct.Struct("iIII")  # the watch, what happened, and two fields that files lack
_TRIES = 2  # another program may open the file at the same moment, but hardly twice


class Relation(enum.Enum):
    SAME = enum.auto()
    DISTINCT = enum.auto()
    UNKNOWN = enum.auto()


class Times(NamedTuple):
    mtime_ns: int
    ctime_ns: int

    @property
    def has_own_ctime(self) -> bool:
        """sshfs and Samba, among others, give the mtime in its place."""
        return self.ctime_ns > self.mtime_ns + _COARSEST_TIME

    def differ_from(self, other: "Times") -> bool:
        """By more than a second mount of one file could explain."""
        if abs(self.mtime_ns - other.mtime_ns) >= _COARSEST_TIME:
            return True
        comparable = self.has_own_ctime and other.has_own_ctime
        return comparable and abs(self.ctime_ns - other.ctime_ns) >= _COARSEST_TIME


class _File(NamedTuple):
    path: str
    mount: Mount
    status: os.stat_result

    @property
    def times(self) -> Times:
        return Times(self.status.st_mtime_ns, self.status.st_ctime_ns)

    @property
    def server(self) -> str:
        address = self.mount.address_of(self.path)
        return address[0] if address else self.mount.source


class Aliases:
    """It remembers each folder's mount, so make one for each piece of work."""

    def __init__(self) -> None:
        self._watcher = Watcher()
        self._mount_of_folder = functools.cache(mount_of)
        self._names_in = functools.lru_cache(16)(_names_in)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watcher.close()

    def mount_holding(self, path: str) -> Mount:
        return self._mount_of_folder(os.path.dirname(path))

    def is_relayed(self, path: str) -> bool:
        return self.mount_holding(path).relays

    def may_be_two_spellings(self, path: str, other_path: str) -> bool:
        """Whether the names could be one to their file system, and are not both listed."""
        (folder, name), (other_folder, other_name) = os.path.split(path), os.path.split(other_path)
        shortened = "~" in name + other_name  # FAT and Samba have such a name for each long one
        if name == other_name or not (shortened or folded(name) == folded(other_name)):
            return False
        return name not in self._names_in(folder) or other_name not in self._names_in(other_folder)

    def origin(self, path: str) -> str:
        """The file of this machine that a second mount shows at this path; or else the path."""
        for _ in range(_MOST_RELAYS):
            if parts := self._parts_of(path):
                path = parts[0]
                continue
            mount = self.mount_holding(path)
            address = mount.address_of(path) if mount.relays else None
            if not address or not os.path.isfile(address[1]):
                break
            # The server may be another machine, which happens to have the same path.
            behind = os.path.realpath(address[1])
            if behind == path or not self._watcher.opens(path, behind):
                break
            path = behind
        return path

    def _parts_of(self, path: str) -> tuple[str, ...]:
        """The files behind a pool's path. In a container, its disks may be out of sight."""
        with suppress(OSError):
            parts = pools.parts_of(path) if pools.may_be_pool(self.mount_holding(path)) else ()
            if path not in parts and all(map(os.path.isfile, parts)):
                return parts
        return ()

    def relation(self, path: str, other_path: str) -> Relation:
        """A path of a pool is the same as each of the files that it stands for."""
        pairs = product(self._parts_of(path) or [path], self._parts_of(other_path) or [other_path])
        found = {self._relation(*pair) for pair in pairs}
        if Relation.SAME in found:
            return Relation.SAME
        return Relation.UNKNOWN if Relation.UNKNOWN in found else Relation.DISTINCT

    def _relation(self, path: str, other_path: str) -> Relation:
        try:
            one, other = self._look_at(path), self._look_at(other_path)
            if one.mount.relays or other.mount.relays:
                return self._through_a_relay(one, other)
        except OSError:
            return Relation.UNKNOWN
        return Relation.SAME if os.path.samestat(one.status, other.status) else Relation.DISTINCT

    def _look_at(self, path: str) -> _File:
        path = self.origin(path)
        return _File(path, self.mount_holding(path), os.stat(path))

    def _through_a_relay(self, one: _File, other: _File) -> Relation:
        if not one.mount.relays:
            one, other = other, one
        seen = None
        if one.mount != other.mount:
            seen = self._watcher.opens(one.path, other.path)
            if seen or (other.mount.relays and self._watcher.opens(other.path, one.path)):
                return Relation.SAME
        if one.status.st_size != other.status.st_size or one.times.differ_from(other.times):
            return Relation.DISTINCT
        if _have_one_identity(one, other) and _middle_of(one) == _middle_of(other):
            return Relation.SAME
        if seen is False and one.mount.type == "fuse.sshfs" and not other.mount.relays:
            return Relation.DISTINCT  # sshfs passes on every open, so it would have been seen
        if one.mount == other.mount and _passes_on_inodes(one) and _passes_on_inodes(other):
            return Relation.DISTINCT
        if other.mount.relays and one.server == other.server:
            return Relation.UNKNOWN  # the server may be following a symlink
        return Relation.UNKNOWN if _lie_alike(one.path, other.path) else Relation.DISTINCT


def _names_in(folder: str) -> frozenset[str]:
    return frozenset(os.listdir(folder))


def _passes_on_inodes(file: _File) -> bool:
    return file.mount.type in ("overlay", "nfs", "nfs4", "ceph", "virtiofs", "9p", "ecryptfs")


def _have_one_identity(one: _File, other: _File) -> bool:
    if one.status.st_ino and os.path.samestat(one.status, other.status):
        return True
    address = one.mount.address_of(one.path)
    if address and address == other.mount.address_of(other.path):
        return True
    # A copy cannot be given its original's ctime.
    alike = one.status.st_ino == other.status.st_ino and one.times == other.times
    return alike and one.times.has_own_ctime


def _middle_of(file: _File) -> bytes:
    """Two servers may go by one name, and give two files the same numbers."""
    with held_open(file.path, os.O_RDONLY | os.O_NONBLOCK) as descriptor:
        return os.pread(descriptor, _BLOCK, file.status.st_size // 2 // _BLOCK * _BLOCK)


def _lie_alike(path: str, other_path: str) -> bool:
    """Whether they have one name, in folders that were last changed at one time."""
    (folder, name), (other_folder, other_name) = os.path.split(path), os.path.split(other_path)
    if folded(name) != folded(other_name):
        return False
    with suppress(OSError):
        gap = os.stat(folder).st_mtime_ns - os.stat(other_folder).st_mtime_ns
        return abs(gap) < _COARSEST_TIME
    return True


class Watcher:
    """Sees whether opening one path opens another file, which needs no right to write.

    Whatever serves a file of this machine through a second mount must open it to do so, and the
    kernel tells of that through inotify.
    """

    def __init__(self) -> None:
        self._descriptor: int | None = None  # made on first use, since closing it takes 10 ms

    def close(self) -> None:
        if self._descriptor is not None and self._descriptor >= 0:
            os.close(self._descriptor)

    def opens(self, path: str, watched: str) -> bool | None:
        """Whether opening `path` opens `watched`, or None if that cannot be seen."""
        if self._descriptor is None:
            self._descriptor = int(libc().inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        watch = libc().inotify_add_watch(self._descriptor, os.fsencode(watched), _IN_OPEN)
        if watch < 0:
            return None
        try:
            return all(watch in _watches_woken_by(path, self._descriptor) for _ in range(_TRIES))
        except OSError:
            return None
        finally:
            libc().inotify_rm_watch(self._descriptor, watch)


def _watches_woken_by(path: str, descriptor: int) -> set[int]:
    _take_events(descriptor)
    os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    return {watch for watch, mask, *_ in _take_events(descriptor) if mask & _IN_OPEN}


def _take_events(descriptor: int) -> list[tuple[int, ...]]:
    with suppress(BlockingIOError):
        return list(_EVENT.iter_unpack(os.read(descriptor, 2**16)))
    return []
