"""Follow a journal's disks to where they are mounted now."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from axdup.fs.mounts import Mount, all_mounts, mount_of
from axdup.fs.volumes import Volumes, could_be
from axdup.model.journal import (
    AdditionIntent,
    ArrivalIntent,
    CopyIntent,
    Disk,
    ImportIntent,
    Intent,
    Line,
    MirrorCopyIntent,
    MirrorRenameIntent,
    RemovalIntent,
    RepairIntent,
    SymlinkIntent,
)
from axdup.model.paths import is_within, nearest, with_parents

_SAMPLES = 50  # of a disk's paths, to tell where a journal of an earlier version had it


class DiskNotes:
    """Says once for each disk where it is mounted."""

    def __init__(self) -> None:
        self._volumes: Volumes | None = None
        self._folders: set[str] = set()
        self._disks: set[tuple[str, str]] = set()

    def new_for(self, intents: Iterable[Intent]) -> Iterator[Disk]:
        volumes = self._volumes = self._volumes or Volumes()
        for path in (path for intent in intents for path in _files_of(intent)):
            if (folder := os.path.dirname(path)) in self._folders:
                continue
            self._folders.add(folder)
            with suppress(OSError):  # the operation itself will tell of it
                volume, mount = volumes.holding(path), mount_of(folder)
                if (volume, mount.point) not in self._disks:
                    self._disks.add((volume, mount.point))
                    yield Disk(volume, mount.point, mount.root, path)


class Remounts:
    """Translates between the paths in a journal and those of today."""

    def __init__(self, lines: Sequence[Line] = (), volumes: Volumes | None = None) -> None:
        self._points = _points_now(lines, volumes) if volumes else {}
        self._as_written: dict[str, str] = {}
        self.any = any(old != new for old, new in self._points.items())

    def now(self, path: str) -> str:
        if not self.any or not (point := nearest(path, self._points)):
            return path
        moved = _rebased(path, point, self._points[point])
        self._as_written[moved] = path
        return moved

    def as_written(self, path: str) -> str:
        return self._as_written.get(path, path)

    def followed(self, intent: Intent) -> Intent:
        return _with_paths(intent, self.now) if self.any else intent


def _files_of(intent: Intent) -> list[str]:
    paths = [intent.path, *filter(None, [intent.stored])]
    if isinstance(intent, RemovalIntent):
        paths.append(intent.keeper)
    elif isinstance(intent, ImportIntent):
        paths.append(intent.packed.pack if intent.packed else intent.source)
        paths += intent.named_by
    elif isinstance(intent, AdditionIntent | RepairIntent):
        paths += intent.sources
    elif isinstance(intent, MirrorCopyIntent):
        paths.append(intent.source)
    return paths


def _with_paths(intent: Intent, now: Callable[[str], str]) -> Intent:
    if isinstance(intent, SymlinkIntent):
        intent = replace(intent, target=intent.keeper)
    if isinstance(intent, RemovalIntent):
        intent = replace(intent, keeper=now(intent.keeper))
    if isinstance(intent, CopyIntent | ImportIntent | MirrorCopyIntent):
        intent = replace(intent, source=now(intent.source))
    if isinstance(intent, AdditionIntent):
        intent = replace(intent, sources={now(x): digest for x, digest in intent.sources.items()})
    if isinstance(intent, RepairIntent):
        intent = replace(intent, sources=list(map(now, intent.sources)))
    if isinstance(intent, ImportIntent):
        packed = intent.packed and intent.packed._replace(pack=now(intent.packed.pack))
        intent = replace(intent, packed=packed, named_by=tuple(map(now, intent.named_by)))
    if isinstance(intent, ArrivalIntent) and intent.new_folder:
        intent = replace(intent, new_folder=now(intent.new_folder))
    if isinstance(intent, MirrorRenameIntent):
        intent = replace(intent, origin=now(intent.origin))
    stored = intent.stored and now(intent.stored)
    return replace(intent, path=now(intent.path), temporary=now(intent.temporary), stored=stored)


def _points_now(lines: Sequence[Line], volumes: Volumes) -> dict[str, str]:
    """For each of the journal's mount points, the folder that stands for it."""
    intents = [line for line in lines if isinstance(line, Intent)]
    disks = [line for line in lines if isinstance(line, Disk)]
    points = {disk.point: disk.point for disk in disks}
    for disk in disks or _inferred_disks(intents, volumes):
        with suppress(OSError):
            if volumes.holding(disk.sample) != disk.volume and not _was_copied(disk, intents):
                points[disk.point] = _point_now(disk, volumes) or points.get(disk.point, disk.point)
    return points


def _was_copied(disk: Disk, intents: Sequence[Intent]) -> bool:
    """Whether a new disk has taken its place, with its quarantine."""
    places = (x.stored for x in intents if x.stored and x.stored_volume == disk.volume)
    return any(map(os.path.lexists, places))


def _point_now(disk: Disk, volumes: Volumes) -> str | None:
    for mount in _mounts_that_could_be(disk.volume):
        if is_within(disk.root, mount.root):
            point = _rebased(disk.root, mount.root, mount.point)
            sample = _rebased(disk.sample, disk.point, point)
            with suppress(OSError):
                if volumes.holding(sample) == disk.volume and mount_of(sample) == mount:
                    return point
    return None


def _mounts_that_could_be(volume: str) -> list[Mount]:
    return [mount for mount in all_mounts() if could_be(mount, volume)]


def _inferred_disks(intents: Sequence[Intent], volumes: Volumes) -> Iterator[Disk]:
    """Versions 2 and 3 name each file's volume, but not where that was mounted."""
    paths: dict[str | None, list[str]] = defaultdict(list)
    for intent in intents:
        paths[intent.volume].append(intent.path)
        if intent.stored:
            paths[intent.stored_volume].append(intent.stored)
        if isinstance(intent, RemovalIntent):
            paths[intent.keeper_volume].append(intent.keeper)
    for volume, on_it in paths.items():
        with suppress(OSError):
            if volume and volumes.holding(on_it[0]) != volume:
                yield from _fitting(volume, on_it[:: 1 + len(on_it) // _SAMPLES], volumes)


def _fitting(volume: str, samples: list[str], volumes: Volumes) -> Iterator[Disk]:
    """The topmost mount point by which a file, or a folder below the top, is found again."""
    common = os.path.commonpath(list(map(os.path.dirname, samples)))
    for point in reversed(list(with_parents(common))):
        for mount in _mounts_that_could_be(volume):
            for sample in samples:
                path = _rebased(sample, point, mount.point)
                folder = os.path.dirname(path)
                is_found = os.path.lexists(path if folder == mount.point else folder)
                if is_found and volumes.holding(path) == volume:
                    yield Disk(volume, point, mount.root, sample)
                    return


def _rebased(path: str, old: str, new: str) -> str:
    return os.path.normpath(os.path.join(new, path[len(old) :].lstrip("/")))
