"""The operations that retire a folder. They come in this order, and are undone in reverse."""

import errno
import os
import stat
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from blake3 import blake3
from msgspec.structs import replace

from axdup.change import file_writes
from axdup.change.compare_with_keeper import require_real_folder
from axdup.change.executor import Kinds
from axdup.change.operation import Batch, Planned
from axdup.change.removals import Quarantine
from axdup.change.restore import NameTaken, Restorer
from axdup.display import quote
from axdup.fs.atomic import rename_new, temporary_name
from axdup.fs.errors import Refused
from axdup.fs.opened import Opened, digest_at, status_at
from axdup.fs.system import held_open
from axdup.model.journal import (
    FileIntent,
    FolderIntent,
    Intent,
    LitterIntent,
    RmdirIntent,
    metadata_of,
)
from axdup.model.report import Skipped
from axdup.retiring.retire_planner import RETIRE

_Described = TypeVar("_Described", bound=FileIntent)
_AS_A_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class _Step(Planned):
    """One that has no keeper."""

    is_told_alone = True  # the whole folder stays, and the user is told which file is the cause

    def check(self, batch: Batch) -> Intent:
        batch.once(require_real_folder, os.path.dirname(self.path))
        self.intent = self._intend()
        return self.intent

    @abstractmethod
    def _intend(self) -> Intent: ...

    @contextmanager
    def confirmed(self) -> Iterator[None]:
        require_real_folder(os.path.dirname(self.path))
        yield

    def _describe(self, kind: type[_Described], status: os.stat_result) -> _Described:
        return kind(
            path=self.path,
            size=self.planned.size,
            temporary=temporary_name(self.path),
            volume=self.context.volumes.holding(os.path.dirname(self.path)),
            digest="",
            **metadata_of(status),
            xattrs={},
        )


class NoteFolder(_Step):
    """Its undo comes after that of every file, and so can give the folder its times back."""

    def _intend(self) -> Intent:
        with held_open(self.path, _AS_A_FOLDER) as folder:
            described = self._describe(FolderIntent, os.fstat(folder))
            return replace(described, xattrs=file_writes.xattrs_of(folder))

    def do(self) -> None:
        """The note in the journal is all."""

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, FolderIntent)
        _make_folder(intent, restorer)
        with held_open(intent.path, _AS_A_FOLDER) as folder:
            restorer.note_not_set(intent.path, file_writes.set_metadata(folder, intent))
        return False  # only files are counted


class RetireFile(Quarantine):
    """In the journal it is a quarantine like any other."""

    is_told_alone = True

    def check(self, batch: Batch) -> Intent | None:
        intent = super().check(batch)
        self.show(self.size)  # the whole folder is one batch
        return intent


class MoveLitter(_Step):
    """What needs no copy: litter, an empty file or a symlink."""

    intent: LitterIntent

    def _intend(self) -> Intent:
        status = os.lstat(self.path)
        stored = self.context.places.place_for(self.path, self.planned.root)
        intent = self._describe(LitterIntent, status)
        intent = replace(intent, stored=stored, stored_volume=intent.volume)
        if stat.S_ISLNK(status.st_mode):
            intent = replace(intent, target=os.readlink(self.path))
        elif not intent.size:
            with Opened(self.path) as file:
                xattrs = file_writes.xattrs_of(file.descriptor)
            intent = replace(intent, digest=blake3().hexdigest(), xattrs=xattrs)
        else:
            with suppress(Refused, OSError):  # litter that cannot be read goes all the same
                intent = replace(intent, digest=digest_at(self.path) or "")
        require_unchanged(intent, self.path)
        return intent

    def do(self) -> None:
        intent = self.intent
        assert intent.stored
        self.context.places.prepare(intent.stored)
        require_unchanged(intent, intent.path)
        rename_new(intent.path, intent.stored)
        require_unchanged(intent, intent.stored)  # a download begins as an empty file

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, LitterIntent)
        restorer.require_reachable(intent)
        came_back = _bring_back(intent)
        if came_back and intent.digest and digest_at(intent.path) != intent.digest:
            restorer.incomplete.append(Skipped(intent.path, "It has changed in quarantine"))
        return came_back


class RemoveFolder(_Step):
    def _intend(self) -> Intent:
        volume = self.context.volumes.holding(self.path)
        temporary = temporary_name(self.path)
        return RmdirIntent(path=self.path, size=0, temporary=temporary, volume=volume)

    def do(self) -> None:
        try:
            os.rmdir(self.path)
        except OSError as error:
            if error.errno == errno.ENOTEMPTY:
                raise Refused("Something appeared in it meanwhile") from None
            raise

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        _make_folder(intent, restorer)
        return False


RETIRE_KINDS: Kinds = {
    "folder": NoteFolder,
    RETIRE: RetireFile,
    "litter": MoveLitter,
    "rmdir": RemoveFolder,
}


def _make_folder(intent: Intent, restorer: Restorer) -> None:
    """It is private until it has its own mode again."""
    restorer.require_reachable(intent)
    file_writes.make_folders(intent.path)
    status = status_at(intent.path)
    if not status or not stat.S_ISDIR(status.st_mode):
        raise NameTaken("Something else has the name of this folder now, and is left as it is")


def require_unchanged(intent: LitterIntent, path: str) -> None:
    if not _is_unchanged(intent, path):
        raise Refused("It has changed since it was listed")


def _is_unchanged(intent: LitterIntent, path: str) -> bool:
    status = os.lstat(path)
    if intent.target is not None:
        return stat.S_ISLNK(status.st_mode) and os.readlink(path) == intent.target
    is_alike = (status.st_size, status.st_mtime_ns) == (intent.size, intent.mtime_ns)
    return is_alike and stat.S_ISREG(status.st_mode)


def _bring_back(intent: LitterIntent) -> bool:
    """Whether there was anything to do. Purged litter is gone, but the others are made anew."""
    stored = intent.stored if intent.stored and status_at(intent.stored) else None
    file_writes.discard(intent.temporary)
    if status_at(intent.path):
        if stored:
            _give_way(intent, stored)
        return False
    file_writes.make_folders(os.path.dirname(intent.path))
    if stored:
        rename_new(stored, intent.path)
    elif intent.target is not None:
        os.symlink(intent.target, intent.path)
    elif not intent.size:
        file_writes.write_chunks([], intent.path, intent)
    else:
        return False
    return True


def _give_way(intent: LitterIntent, stored: str) -> None:
    """A file manager may have made its litter anew, which must not keep an undo from finishing."""
    is_spare = intent.size > 0 or _is_unchanged(intent, intent.path)
    if not is_spare or not _is_unchanged(intent, stored):
        raise NameTaken(f"Another file has this name now; the old one is still at {quote(stored)}")
    os.unlink(stored)
