"""The operation that brings one file into an archive."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from axdup.change import file_writes, recovery
from axdup.change.compare_with_keeper import require_real_folder
from axdup.change.file_writes import VerifiedCopy
from axdup.change.operation import Batch, Copying
from axdup.change.restore import Restorer
from axdup.display import quote
from axdup.fs import xattrs
from axdup.fs.atomic import delete_closed, temporary_name
from axdup.fs.errors import Refused
from axdup.fs.opened import digest_at, is_settled, status_at
from axdup.fs.volumes import Volumes
from axdup.importing.import_plan import Family, PlannedFile
from axdup.importing.import_privacy import ImportPrivacy
from axdup.importing.read_sources import CHANGED, Sources, Stream, mode_like, prefetch
from axdup.importing.undo_import import ImportUndo
from axdup.model.cleaning import Operation
from axdup.model.journal import ImportIntent, Intent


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
        self.privacy, self._volumes = ImportPrivacy(), Volumes()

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
        self.learnt: list[Learnt] = []  # of the source and of the copy
        self._family, self._archive, self._sources = family, archive, sources
        self._folder = os.path.dirname(new_file.to)
        self._may_be_named = False

    def check(self, batch: Batch) -> Intent:
        source, to = self.new_file.source, self.new_file.to
        batch.once(require_real_folder, self._folder)
        batch.once(self._archive.require_plugged_in, self._folder)
        place = self._archive.places[self._folder]
        if status_at(to):
            raise self._name_taken()
        self.intent = ImportIntent(
            path=to,
            size=self.size,
            temporary=temporary_name(to),
            volume=place.volume,
            source=source.path,
            packed=source.packed,
            composed=bool(self.new_file.xmp),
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
        self._may_be_named = True
        try:
            self.copy.name(self.intent.path)
        except FileExistsError:
            raise self._name_taken() from None
        now, verified = os.lstat(self.intent.path), self.copy.status
        if (now.st_size, now.st_mtime_ns) == (verified.st_size, verified.st_mtime_ns):
            # Its ctime is fresh, but its mtime is the source's, and any write would change that.
            settled = is_settled(now.st_mtime_ns, self._read_at)
            self.learnt.append(Learnt(self.intent.path, now, self.copy.digest, settled))

    def changed_folders(self) -> Iterable[str]:
        """Its own, and the parent of each new one."""
        return self._folder, *map(os.path.dirname, recovery.folders_made_for(self.intent))

    def roll_back(self, restorer: Restorer) -> None:
        """An undo would keep a copy whose source is gone, and with it half of a family."""
        intent = self.intent
        self._archive.require_plugged_in(self._folder)
        if status_at(intent.temporary):
            delete_closed(intent.temporary)
        elif self._may_be_named and digest_at(intent.path) == self.copy.digest:
            delete_closed(intent.path)

    def as_done(self) -> Operation:
        return self.new_file.summary

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, ImportIntent)
        return restorer.shared(ImportUndo).undo(intent)

    def _name_taken(self) -> Refused:
        return Refused(f"Another file is at {quote(self.new_file.to)}")
