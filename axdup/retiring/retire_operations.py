"""The operations that retire a folder. They come in this order, and are undone in reverse."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from blake3 import blake3
from msgspec.structs import replace

from axdup.change import file_writes
from axdup.change.compare_with_keeper import require_real_folder
from axdup.change.operation import Batch, Context, RefusedFor
from axdup.change.removals import Quarantine
from axdup.change.restore import NameTaken, Restorer
from axdup.fs import progress
from axdup.fs.atomic import rename_new, temporary_name
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import Opened, digest_at, status_at
from axdup.model.journal import FileIntent, FolderIntent, Intent, LitterIntent, RmdirIntent
from axdup.model.plan import PlannedOperation
from axdup.model.report import Skipped
from axdup.retiring import litter

_Described = TypeVar("_Described", bound=FileIntent)


@contextmanager
def _about(path: str) -> Iterator[None]:
    """The whole folder stays, and the user is told which of its files is the cause."""
    try:
        yield
    except (Refused, OSError) as error:
        raise RefusedFor(path, explain(error)) from None


@contextmanager
def _opened_folder(path: str) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


class _Step:
    """One that has no keeper."""

    def __init__(self, planned: PlannedOperation, context: Context) -> None:
        self._planned, self._path, self._context = planned, planned.path, context

    def open(self, batch: Batch) -> None:
        with _about(self._path):
            batch.require_real_folder(os.path.dirname(self._path))

    @contextmanager
    def confirmed(self) -> Iterator[None]:
        with _about(self._path):
            require_real_folder(os.path.dirname(self._path))
            yield

    def _describe(self, kind: type[_Described], status: os.stat_result) -> _Described:
        return kind(
            path=self._path,
            size=self._planned.size,
            temporary=temporary_name(self._path),
            volume=self._context.volumes.holding(os.path.dirname(self._path)),
            digest="",
            mode=status.st_mode,
            uid=status.st_uid,
            gid=status.st_gid,
            atime_ns=status.st_atime_ns,
            mtime_ns=status.st_mtime_ns,
            xattrs={},
        )


class NoteFolder(_Step):
    """Its undo comes after that of every file, and so can give the folder its times back."""

    def check(self) -> Intent:
        with _about(self._path), _opened_folder(self._path) as folder:
            described = self._describe(FolderIntent, os.fstat(folder))
            return replace(described, xattrs=file_writes.xattrs_of(folder))

    def do(self) -> None:
        """The note in the journal is all."""

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, FolderIntent)
        _make_folder(intent, restorer)
        with _opened_folder(intent.path) as folder:
            restorer.note_not_set(intent.path, file_writes.set_metadata(folder, intent))
        return False  # only files are counted


class RetireFile(Quarantine):
    """A folder has more files than can be open at once, so each is opened when its turn comes."""

    def open(self, batch: Batch) -> None:
        pass

    def check(self) -> Intent:
        with _about(self._planned.path), Batch() as batch:
            super().open(batch)
            intent = super().check()
        progress.advance(intent.size)
        return intent

    @contextmanager
    def confirmed(self) -> Iterator[None]:
        with _about(self._planned.path), super().confirmed():
            yield


class MoveLitter(_Step):
    """Litter, an empty file or a symlink."""

    _intent: LitterIntent

    def check(self) -> Intent:
        with _about(self._path):
            status = os.lstat(self._path)
            stored = self._context.places.place_for(self._planned)
            intent = self._describe(LitterIntent, status)
            intent = replace(intent, stored=stored, stored_volume=intent.volume)
            if stat.S_ISLNK(status.st_mode):
                intent = replace(intent, target=os.readlink(self._path))
            elif not intent.size:
                with Opened(self._path) as file:
                    xattrs = file_writes.xattrs_of(file.descriptor)
                intent = replace(intent, digest=blake3().hexdigest(), xattrs=xattrs)
            else:
                with suppress(Refused, OSError):  # litter that cannot be read goes all the same
                    intent = replace(intent, digest=digest_at(self._path) or "")
            litter.require_unchanged(intent, self._path)
        self._intent = intent
        return intent

    def do(self) -> None:
        intent = self._intent
        assert intent.stored
        self._context.places.prepare(intent.stored)
        litter.require_unchanged(intent, intent.path)
        rename_new(intent.path, intent.stored)
        litter.require_unchanged(intent, intent.stored)  # a download begins as an empty file

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, LitterIntent)
        restorer.require_reachable(intent)
        came_back = litter.bring_back(intent)
        if came_back and intent.digest and digest_at(intent.path) != intent.digest:
            restorer.incomplete.append(Skipped(intent.path, "It has changed in quarantine"))
        return came_back


class RemoveFolder(_Step):
    def check(self) -> Intent:
        volume = self._context.volumes.holding(self._path)
        temporary = temporary_name(self._path)
        return RmdirIntent(path=self._path, size=0, temporary=temporary, volume=volume)

    def do(self) -> None:
        try:
            os.rmdir(self._path)
        except OSError as error:
            if error.errno == errno.ENOTEMPTY:
                raise Refused("Something appeared in it meanwhile") from None
            raise

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        _make_folder(intent, restorer)
        return False


def _make_folder(intent: Intent, restorer: Restorer) -> None:
    """It is private until it has its own mode again."""
    restorer.require_reachable(intent)
    file_writes.make_folders(intent.path)
    status = status_at(intent.path)
    if not status or not stat.S_ISDIR(status.st_mode):
        raise NameTaken("Something else has the name of this folder now, and is left as it is")
