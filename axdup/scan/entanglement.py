"""What ties a duplicate to other files: companions, hard links, shared blocks and symlinks.

A scan records it, so that the space to reclaim can be counted without touching a photo again.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from axdup.catalogue.storage import StorageReader
from axdup.catalogue.symlinks import targets_of
from axdup.fs.extents import reflinking_disk
from axdup.fs.volumes import volume_of
from axdup.model.space import Storage
from axdup.scan.model import NAME, SIZE, File, Folder, Walk
from axdup.scan.store import Hashes
from axdup.scan.walk import without_inode


class Entanglement(NamedTuple):
    """By path, in built-in types. A plain duplicate is in none of these."""

    families: Mapping[str, tuple[str, ...]] = {}
    storage: Mapping[str, tuple[Any, ...] | None] = {}  # a `Storage`, or None for a symlink
    digests: Mapping[str, str] = {}  # of companions that the report's groups cannot tell apart
    symlink_targets: Mapping[str, str] = {}  # with a link that leads there
    link_counts: Mapping[str, int] = {}  # of every file with several names, duplicate or not

    @classmethod
    def from_inventory(cls, inventory: Mapping[str, Any]) -> "Entanglement":
        return cls(**inventory.get("entanglement", {}))


def record(
    walk: Walk,
    ignore_inodes: bool,
    hashed: Callable[[], tuple[Sequence[Folder], Sequence[Hashes]]],
    digests_of: Callable[[list[Folder]], Sequence[Hashes]],
) -> Entanglement:
    """`hashed` gives the scan's digests. `digests_of` hashes other files, through the store."""
    targets = targets_of(walk.symlinks, walk.roots)
    some_folder = {folder.volume: folder.path for folder in walk.folders}
    reflinking = {volume for volume, path in some_folder.items() if reflinking_disk(path)}
    if not (walk.families or walk.link_counts or walk.links or reflinking):
        return Entanglement(symlink_targets=targets)
    recorder = _Recorder(walk)
    for folder, file in _duplicates(*hashed()):
        recorder.add_duplicate(folder.prefix + file[NAME], file, folder.volume in reflinking)
    to_hash = recorder.companions_to_hash()
    if ignore_inodes:
        to_hash = [f._replace(inode=0, files=[*map(without_inode, f.files)]) for f in to_hash]
    digests = {
        folder.prefix + file[NAME]: digest.hex()
        for folder, hashes in zip(to_hash, digests_of(to_hash), strict=True)
        for file in folder.files
        if (digest := hashes.get(file))
    }
    storage = {path: found and tuple(found) for path, found in recorder.storage.items()}
    return Entanglement(recorder.families, storage, digests, targets, walk.link_counts)


def _duplicates(
    folders: Sequence[Folder], digests: Sequence[Hashes]
) -> Iterator[tuple[Folder, File]]:
    """A file that was changed a moment ago has no stored digest, and may equal any of its size."""
    counts = Counter(digest for hashes in digests for digest in hashes.values())
    pairs = list(zip(folders, digests, strict=True))
    unsure = {file[SIZE] for folder, hashes in pairs for file in folder.files if file not in hashes}
    for folder, hashes in pairs:
        for file in folder.files:
            if file[SIZE] and (file[SIZE] in unsure or counts[hashes[file]] > 1):
                yield folder, file


class _Recorder:
    def __init__(self, walk: Walk) -> None:
        self.families: dict[str, tuple[str, ...]] = {}
        self.storage: dict[str, Storage | None] = {}
        self._walk, self._reader = walk, StorageReader()
        self._folders = {folder.path: folder for folder in walk.folders}
        # Device and inode numbers change between mounts, and would stop the reuse of jobs.
        self._first_names: dict[Hashable, str] = {}

    def add_duplicate(self, first: str, file: File, may_share: bool) -> None:
        names = [first, *self._walk.links.get(first, ())]
        if len(names) > 1 or first in self._walk.link_counts:
            for name in names:
                self._add(name)
        elif may_share and self._add(first) == Storage(file[SIZE], first):
            del self.storage[first]
        for path in names:
            folder, _, name = path.rpartition("/")
            if family := self._walk.families.get(folder or "/", {}).get(name):
                self.families[path] = tuple(f"{folder}/{member}" for member in family)
                for member in self.families[path]:
                    self._add(member)

    def _add(self, path: str) -> Storage | None:
        if path not in self.storage:
            try:
                found = self._reader.read(path)
            except OSError:
                found = None  # like a symlink, it equals nothing
            if found:
                found = found._replace(identity=self._first_names.setdefault(found.identity, path))
            self.storage[path] = found
        return self.storage[path]

    def companions_to_hash(self) -> list[Folder]:
        """Those that have the size of another, where the scan did not look at both."""
        members = {member for family in self.families.values() for member in family}
        by_size = defaultdict(list)
        for path in sorted(members):
            if (found := self.storage[path]) and found.size:
                by_size[found.size].append(path)
        by_folder = defaultdict(list)
        for paths in by_size.values():
            if len(paths) > 1 and not all(path in self._walk.companions for path in paths):
                for folder, name in map(os.path.split, paths):
                    by_folder[folder].append(name)
        return [self._folder(path, names) for path, names in sorted(by_folder.items())]

    def _folder(self, path: str, names: list[str]) -> Folder:
        files = []
        for name in sorted(names):
            with suppress(OSError):
                s = os.lstat(os.path.join(path, name))
                files.append((name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns))
        # The walk has no folder whose files are all further names of others.
        folder = self._folders.get(path) or Folder(path, _inode_of(path), [], volume_of(path))
        return folder._replace(files=files)


def _inode_of(path: str) -> int:
    with suppress(OSError):
        return os.stat(path).st_ino
    return 0
