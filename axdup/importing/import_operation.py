"""The operation that brings one file into an archive."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from axdup.change import file_writes, new_folders
from axdup.change.compare_with_keeper import require_real_folder
from axdup.change.operation import Batch, Copying
from axdup.change.restore import Restorer
from axdup.change.verified_copy import VerifiedCopy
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


class Archive:
    """The folders that the files of one import go to."""

    def __init__(self) -> None:
        self.places, self.privacy = new_folders.Places(Volumes()), ImportPrivacy()

    def expect(self, family: Family) -> None:
        """Before any folder is made, so that each import knows which of its folders are new."""
        for new_file in family:
            self.places.of(new_file.to)
        for new_file in family:
            self.privacy.add(new_file)

    def make_folder(self, folder: str) -> None:
        self.places.require_plugged_in(folder)
        file_writes.make_folders(folder, self.privacy.folder_mode, synced=False)


class Import(Copying):
    """Its source is read only once, so its digest is not known until it has been copied."""

    intent: ImportIntent

    def __init__(
        self, new_file: PlannedFile, family: int, archive: Archive, sources: Sources
    ) -> None:
        super().__init__(new_file.source.path, len(new_file.xmp) or new_file.source.size)
        self.new_file = new_file
        self.later: PlannedFile | None = (
            None  # whose source is read ahead while this one is written
        )
        self.learnt: list[Learnt] = []  # of the source and of the copy
        self._family, self._archive, self._sources = family, archive, sources
        self._folder = os.path.dirname(new_file.to)
        self._may_be_named = False

    def check(self, batch: Batch) -> Intent:
        source, to = self.new_file.source, self.new_file.to
        batch.once(require_real_folder, self._folder)
        batch.once(self._archive.places.require_plugged_in, self._folder)
        place = self._archive.places.of(to)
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
        return new_folders.changed_by(self.intent)

    def roll_back(self, restorer: Restorer) -> None:
        """An undo would keep a copy whose source is gone, and with it half of a family."""
        intent = self.intent
        self._archive.places.require_plugged_in(self._folder)
        if status_at(intent.temporary):
            delete_closed(intent.temporary)
        elif self._may_be_named and digest_at(intent.path) == self.copy.digest:
            delete_closed(intent.path)

    def as_done(self) -> Operation:
        action, to = "write" if self.new_file.xmp else "copy", self.new_file.to
        return Operation(action, self.new_file.source.path, to, self.size, to)

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, ImportIntent)
        return restorer.shared(ImportUndo).undo(intent)

    def _name_taken(self) -> Refused:
        return Refused(f"Another file is at {quote(self.new_file.to)}")
