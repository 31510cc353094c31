"""What ties a duplicate to other files: companions, hard links, shared blocks, symlinks, tags.

A scan records it, so that the space to reclaim can be counted without touching a photo again.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.disk_companions import attributes_of
from axdup.catalogue.stamps import files_at
from axdup.catalogue.storage import StorageReader
from axdup.catalogue.symlinks import targets_of
from axdup.fs import xattrs
from axdup.fs.blocks import reflinking_disk
from axdup.model.attributes import is_tag
from axdup.model.files import Files, Mask, repeated
from axdup.model.inventory import Entanglement
from axdup.model.settings import Settings
from axdup.model.space import Storage
from axdup.model.tally import Tally
from axdup.scanning import hashing
from axdup.scanning.walk import Walk


def duplicates_among(files: Files) -> Mask:
    starts_of_digests = files.rows["digest"].astype("V8").view(np.int64)
    return repeated(starts_of_digests, files.have("digest") & (files.rows["size"] > 0))


def record(
    walk: Walk, is_duplicate: Mask, settings: Settings, catalogue: Catalogue, tally: Tally
) -> Entanglement:
    """What more is read is added to the tally."""
    files = walk.files
    targets = targets_of(walk.symlinks, settings.roots)
    some_folder = {folder.volume: folder.path for folder in files.folders}
    reflinking = {volume for volume, path in some_folder.items() if reflinking_disk(path)}
    duplicates = np.flatnonzero(is_duplicate)
    paths = files.paths(duplicates)
    attributes = _attributes(_may_have_attributes(paths, walk.with_apple_doubles))
    if not (walk.families or walk.wide_families or walk.link_counts or walk.links or reflinking):
        return Entanglement(symlink_targets=targets, attributes=attributes)
    recorder = _Recorder(walk)
    folders = files.rows["folder"][duplicates].tolist()
    for path, folder in zip(paths, folders, strict=True):
        recorder.add_duplicate(path, may_share=files.folders[folder].volume in reflinking)
    companions = files_at(recorder.companions_to_hash(), settings.ignore_inodes)
    digests = _digests_of(companions, settings, catalogue, tally)
    # Hard links and companions, other than those that were asked already.
    attributes |= _attributes(sorted(recorder.storage.keys() - paths))
    return Entanglement(
        recorder.families, recorder.storage, digests, targets, walk.link_counts, attributes
    )


def _may_have_attributes(paths: list[str], with_apple_doubles: set[str]) -> list[str]:
    found = set(xattrs.having_some(paths, is_tag))
    if with_apple_doubles:
        found.update(path for path in paths if os.path.dirname(path) in with_apple_doubles)
    return sorted(found)


def _attributes(paths: Iterable[str]) -> dict[str, tuple[str, ...]]:
    found = {}
    for path in paths:
        try:
            if tags := attributes_of(path):
                found[path] = tuple(sorted(tags))
        except OSError:
            continue  # a plan asks again, and tells of it
    return found


class _Recorder:
    def __init__(self, walk: Walk) -> None:
        self.families: dict[str, tuple[str, ...]] = {}
        self.storage: dict[str, Storage | None] = {}
        self._walk, self._reader = walk, StorageReader()
        # Device and inode numbers change between mounts, and would stop the reuse of reports.
        self._first_names: dict[str, str] = {}

    def add_duplicate(self, first: str, may_share: bool) -> None:
        names = [first, *self._walk.links.get(first, ())]
        if len(names) > 1 or first in self._walk.link_counts:
            for name in names:
                self._add(name)
        elif may_share and first not in self.storage:
            found = self._add(first)
            if found and not found.shared:
                del self.storage[first]
        for path in names:
            if family := self._walk.family_of(path):
                self.families[path] = family
                for member in family:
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

    def companions_to_hash(self) -> dict[str, list[str]]:
        """By folder: those that have the size of another, where the scan did not look at both."""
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
        return by_folder


def _digests_of(
    companions: Files, settings: Settings, catalogue: Catalogue, tally: Tally
) -> dict[str, str]:
    """These are few and small, so they are read here. One that cannot be read equals nothing."""
    catalogue.recall(companions, rehash=settings.rehash)
    unread = hashing.to_read(companions, "digest")
    read = hashing.hash_files(companions, "digest", unread, settings.readers, catalogue)
    catalogue.save(companions)
    tally.add(replace(read, skipped=[]))
    numbers = np.flatnonzero(companions.have("digest"))
    digests = companions.rows["digest"][numbers].tolist()
    return {path: d.hex() for path, d in zip(companions.paths(numbers), digests, strict=True)}
