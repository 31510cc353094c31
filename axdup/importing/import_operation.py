"""The operation that brings one file into an archive, step by step. `arrivals` runs the steps."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext

from axdup.change import file_writes
from axdup.change.verified_copy import VerifiedCopy
from axdup.display import quote
from axdup.fs import xattrs
from axdup.fs.atomic import delete_closed, temporary_name
from axdup.fs.errors import Refused
from axdup.fs.opened import digest_at, is_settled, status_at
from axdup.importing.import_plan import Arrival
from axdup.importing.read_sources import CHANGED, Sources, Stream, mode_like
from axdup.model.cleaning import Operation
from axdup.model.journal import ImportIntent
from axdup.model.plan import Learnt


class Import:
    """Its methods are called in this order. To refuse, one raises Refused or OSError."""

    intent: ImportIntent  # from `check`
    digest: str  # from `write`

    def __init__(self, arrival: Arrival, family: int, advance: Callable[[int], None]) -> None:
        self.arrival, self.family = arrival, family
        self.size = len(arrival.xmp) or arrival.source.size
        self.learnt: list[Learnt] = []  # of the source and of the copy
        self.is_verified = False
        self._advance, self._unshown = advance, self.size
        self._may_be_named = False

    def check(self, volume: str, new_folder: str | None) -> ImportIntent:
        source, to = self.arrival.source, self.arrival.to
        if status_at(to):
            raise self._name_taken()
        self.intent = ImportIntent(
            path=to,
            size=self.size,
            temporary=temporary_name(to),
            volume=volume,
            source=source.path,
            packed=source.packed,
            composed=bool(self.arrival.xmp),
            family=self.family,
            new_folder=new_folder,
        )
        return self.intent

    def write(self, sources: Sources, open_files: ExitStack, mask: int) -> None:
        started = time.time_ns()
        with self._open(sources) as stream:
            copy = VerifiedCopy(self.intent.temporary, stream.mode & mask)
            self._copy = open_files.enter_context(copy)
            copy.write(self._up_to_its_size(stream.chunks))
        self.digest, descriptor = copy.digest, copy.descriptor
        planned = None if self.arrival.xmp else self.arrival.source.digest
        if copy.size != self.size or planned not in (None, self.digest):
            raise Refused(CHANGED)
        for name, value in stream.tags:
            xattrs.write_if_it_fits(descriptor, name, value)  # the verdict compares them
        if not self.arrival.xmp:
            mtime = self.arrival.source.mtime_ns
            atime = stream.status.st_atime_ns if stream.status else mtime
            file_writes.succeeds(os.utime, descriptor, ns=(atime, mtime))
        if status := stream.status:
            settled = is_settled(status.st_ctime_ns, started)
            self.learnt.append(Learnt(self.intent.source, status, self.digest, settled))

    def _open(self, sources: Sources) -> AbstractContextManager[Stream]:
        source = self.arrival.source
        if not self.arrival.xmp:
            return sources.open(source)
        stream = Stream(iter([self.arrival.xmp]))
        if not source.packed:
            stream = stream._replace(mode=mode_like(os.stat(source.path)))
        return nullcontext(stream)

    def _up_to_its_size(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        size = 0
        for chunk in chunks:
            if (size := size + len(chunk)) > self.size:
                raise Refused(CHANGED)
            yield chunk
            self._show(len(chunk) // 2)  # the other half when it is read back

    def sync(self) -> None:
        self._copy.sync()

    def verify(self) -> None:
        self._read_at = time.time_ns()
        self._copy.read_back(lambda amount: self._show(amount // 2))
        self.is_verified = True

    def name(self) -> None:
        self._may_be_named = True
        try:
            self._copy.name(self.intent.path)
        except FileExistsError:
            raise self._name_taken() from None
        now, verified = os.lstat(self.intent.path), self._copy.status
        if (now.st_size, now.st_mtime_ns) == (verified.st_size, verified.st_mtime_ns):
            # Its ctime is fresh, but its mtime is the source's, and any write would change that.
            settled = is_settled(now.st_mtime_ns, self._read_at)
            self.learnt.append(Learnt(self.intent.path, now, self.digest, settled))

    def roll_back(self) -> None:
        """An error says little about what was done, so this looks."""
        intent = self.intent
        if status_at(intent.temporary):
            delete_closed(intent.temporary)
        elif self._may_be_named and digest_at(intent.path) == self.digest:
            delete_closed(intent.path)

    def as_done(self) -> Operation:
        action, to = "write" if self.arrival.xmp else "copy", self.arrival.to
        return Operation(action, self.arrival.source.path, to, self.size, to)

    def finish_progress(self) -> None:
        self._show(self._unshown)

    def _show(self, amount: int) -> None:
        amount = min(amount, self._unshown)
        self._unshown -= amount
        self._advance(amount)

    def _name_taken(self) -> Refused:
        return Refused(f"Another file is at {quote(self.arrival.to)}")
