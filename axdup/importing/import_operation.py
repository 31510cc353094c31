"""The operation that brings one file into an archive, and the folders that it makes there."""

import functools
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import takewhile
from typing import NamedTuple

from axdup.change import file_writes
from axdup.change.compare_with_keeper import require_real_folder
from axdup.change.file_writes import VerifiedCopy
from axdup.change.operation import Batch, Copying, name_taken
from axdup.change.restore import Restorer
from axdup.fs import xattrs
from axdup.fs.atomic import temporary_name
from axdup.fs.errors import Refused
from axdup.fs.opened import is_settled, status_at
from axdup.fs.volumes import Volumes
from axdup.importing.import_plan import Family, PlannedFile
from axdup.importing.read_sources import CHANGED, Sources, Stream, mode_like, prefetch
from axdup.importing.undo_import import ImportUndo
from axdup.model.cleaning import Operation
from axdup.model.journal import ImportIntent, Intent
from axdup.model.paths import is_within, with_parents

_OTHER_USERS = 0o077
_READ, _ENTER = 0o444, 0o111


class Learnt(NamedTuple):
    """A digest that an import came by, so that no scan need read the file."""

    path: str
    status: os.stat_result
    digest: str
    settled: bool  # whether any later write would show in the status


class _Place(NamedTuple):
    """A folder, as it was before the import."""

    volume: str
    new_folder: str | None  # the topmost that it lacked
    existing: str  # itself, or its nearest parent that was there
    device: int


class Archive:
    """The folders that the files of one import go to."""

    def __init__(self) -> None:
        self.places: dict[str, _Place] = {}
        self.privacy, self._volumes = _Privacy(), Volumes()

    def expect(self, family: Family) -> None:
        """Before any folder is made, so that each import knows which of its folders are new."""
        for new_file in family:
            if (folder := os.path.dirname(new_file.to)) not in self.places:
                new_folder, existing = None, folder
                while not (status := status_at(existing)):
                    new_folder, existing = existing, os.path.dirname(existing)
                volume = self._volumes.holding(new_file.to)
                self.places[folder] = _Place(volume, new_folder, existing, status.st_dev)
        for new_file in family:
            self.privacy.add(new_file)

    def require_plugged_in(self, folder: str) -> None:
        """Or the import would go on in the empty mount point."""
        place = self.places[folder]
        status = status_at(place.existing)
        if not status or status.st_dev != place.device:
            raise Refused("The archive's folder is no longer where it was")

    def make_folder(self, folder: str) -> None:
        self.require_plugged_in(folder)
        file_writes.make_folders(folder, self.privacy.folder_mode, synced=False)


class Import(Copying):
    """Its source is read only once, so its digest is not known until it has been copied."""

    intent: ImportIntent

    def __init__(
        self, new_file: PlannedFile, family: int, archive: Archive, sources: Sources
    ) -> None:
        super().__init__(new_file.source.path, new_file.size)
        self.new_file = new_file
        self.later: PlannedFile | None = None  # its source is read ahead while this is written
        self.named_by: tuple[str, ...] = ()  # if it is a new sidecar
        self.learnt: list[Learnt] = []  # of the source and of the copy
        self._family, self._archive, self._sources = family, archive, sources
        self._folder = os.path.dirname(new_file.to)

    def check(self, batch: Batch) -> Intent:
        source, to = self.new_file.source, self.new_file.to
        batch.once(require_real_folder, self._folder)
        batch.once(self._archive.require_plugged_in, self._folder)
        place = self._archive.places[self._folder]
        if status_at(to):
            raise name_taken(to)
        self.intent = ImportIntent(
            path=to,
            size=self.size,
            temporary=temporary_name(to),
            volume=place.volume,
            source=source.path,
            packed=source.packed,
            composed=bool(self.new_file.xmp),
            named_by=self.named_by,
            family=self._family,
            new_folder=place.new_folder,
        )
        return self.intent

    def write(self, batch: Batch) -> None:
        if self.later and not self.later.xmp:
            prefetch(self.later.source)
        batch.once(self._archive.make_folder, self._folder)
        mask, started = self._archive.privacy.file_mask(self.new_file), time.time_ns()
        with self._open() as stream:
            copy = batch.enter_context(VerifiedCopy(self.intent.temporary, stream.mode & mask))
            copy.write(self._up_to_its_size(stream.chunks))
        self.copy, descriptor = copy, copy.descriptor
        planned = None if self.new_file.xmp else self.new_file.source.digest
        if copy.size != self.size or planned not in (None, self.copy.digest):
            raise Refused(CHANGED)
        for name, value in stream.tags:
            xattrs.write_if_it_fits(descriptor, name, value)  # the verdict compares them
        if not self.new_file.xmp:
            mtime = self.new_file.source.mtime_ns
            atime = stream.status.st_atime_ns if stream.status else mtime
            file_writes.succeeds(os.utime, descriptor, ns=(atime, mtime))
        if status := stream.status:
            settled = is_settled(status.st_ctime_ns, started)
            self.learnt.append(Learnt(self.intent.source, status, self.copy.digest, settled))

    def _open(self) -> AbstractContextManager[Stream]:
        source = self.new_file.source
        if not self.new_file.xmp:
            return self._sources.open(source)
        stream = Stream(iter([self.new_file.xmp]))
        if not source.packed:
            stream = stream._replace(mode=mode_like(os.stat(source.path)))
        return nullcontext(stream)

    def _up_to_its_size(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        size = 0
        for chunk in chunks:
            if (size := size + len(chunk)) > self.size:
                raise Refused(CHANGED)
            yield chunk
            self.show(len(chunk) // 2)  # the other half when it is read back

    def read_back(self) -> None:
        self._read_at = time.time_ns()
        self.copy.read_back(lambda amount: self.show(amount // 2))

    def do(self) -> None:
        self.name_copy()
        now, verified = os.lstat(self.intent.path), self.copy.status
        if (now.st_size, now.st_mtime_ns) == (verified.st_size, verified.st_mtime_ns):
            # Its ctime is fresh, but its mtime is the source's, and any write would change that.
            settled = is_settled(now.st_mtime_ns, self._read_at)
            self.learnt.append(Learnt(self.intent.path, now, self.copy.digest, settled))

    def roll_back(self, restorer: Restorer) -> None:
        """An undo would keep a copy whose source is gone, and with it half of a family."""
        self._archive.require_plugged_in(self._folder)
        self.remove_copy()

    def as_done(self) -> Operation:
        return self.new_file.summary

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, ImportIntent)
        return restorer.shared(ImportUndo).undo(intent)


class _Privacy:
    """A photo that its folders hid from other users stays hidden where it is imported.

    Who may see something is told as a mask, with all three bits for the group or for others.
    """

    def __init__(self) -> None:
        self._stat = functools.cache(os.stat)
        self._admitted_to = functools.cache(self._who_is_admitted)
        self._by_files: dict[str, int] = {}
        self._by_subfolders: dict[str, int] = {}

    def add(self, new_file: PlannedFile) -> None:
        """Before any folder is made."""
        folder, admitted = os.path.dirname(new_file.to), self._admitted(new_file)
        self._by_files[folder] = self._by_files.get(folder, _OTHER_USERS) & admitted

    def folder_mode(self, folder: str) -> int:
        """As private as its most private photo. One that has only folders hides none of those."""
        if not self._by_subfolders:
            for inner, admitted in self._by_files.items():
                for path in with_parents(inner):
                    self._by_subfolders[path] = self._by_subfolders.get(path, 0) | admitted
        return file_writes.PRIVATE | self._by_files.get(folder, self._by_subfolders[folder])

    def file_mask(self, new_file: PlannedFile) -> int:
        """Once its folder is there. Where that lets in more users, the file itself must not."""
        source, folder = _on_disk(new_file), os.path.dirname(new_file.to)
        if not (shut_out := _OTHER_USERS & ~self._admitted(new_file)):
            return 0o777
        for path in _apart(folder, source):
            shut_out &= _who_may(_ENTER, self._stat(path))
        return 0o777 & ~shut_out

    def _admitted(self, new_file: PlannedFile) -> int:
        source = _on_disk(new_file)
        start = source if new_file.source.packed else os.path.dirname(source)
        return self._admitted_to(start, os.path.dirname(new_file.to))

    def _who_is_admitted(self, start: str, destination: str) -> int:
        """To the files of a folder or a pack, by the folders that do not guard the copy too."""
        own, admitted = self._stat(start), _OTHER_USERS
        for path in _apart(start, destination):
            status = self._stat(path)
            if path == start:
                admitted &= _who_may(_READ, status)
            # The system's folder for mounts, such as /media/anna, says nothing of a card's photos.
            is_systems = status.st_dev != own.st_dev and status.st_uid != own.st_uid
            if stat.S_ISDIR(status.st_mode) and not is_systems:
                admitted &= _who_may(_ENTER, status)
        return admitted


def _on_disk(new_file: PlannedFile) -> str:
    return new_file.source.packed.pack if new_file.source.packed else new_file.source.path


def _apart(path: str, other: str) -> Iterable[str]:
    """The path and the folders above it, up to the first that holds the other too."""
    return takewhile(lambda folder: not is_within(other, folder), with_parents(path))


def _who_may(right: int, status: os.stat_result) -> int:
    return sum(users for users in (0o070, 0o007) if status.st_mode & right & users)
