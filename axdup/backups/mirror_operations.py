"""The operations of a backup. None deletes a file: what gives way goes to the quarantine."""

import functools
import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from axdup.backups.mirror_plan import FileStamp, MirrorPlan, MirrorStep
from axdup.change import distinct_files, file_writes, recovery
from axdup.change.compare_with_keeper import Pair, require_real_folder
from axdup.change.file_writes import VerifiedCopy
from axdup.change.operation import Batch, Copying, Executable, name_taken
from axdup.change.quarantine import QuarantinePlaces, held_at
from axdup.change.restore import Kept, Lost, OnlyCopy, Restorer
from axdup.display import quote
from axdup.fs import page_cache, xattrs
from axdup.fs.atomic import rename_new, temporary_name
from axdup.fs.errors import DECAY, Refused, reason
from axdup.fs.opened import CHUNK, Opened, digest_at, status_at
from axdup.fs.statuses import clamped
from axdup.fs.tree import walk_tree
from axdup.fs.volumes import Volumes
from axdup.model.cleaning import Operation
from axdup.model.drives import Written
from axdup.model.filters import QUARANTINE
from axdup.model.journal import (
    Intent,
    MirrorCopyIntent,
    MirrorQuarantineIntent,
    MirrorRenameIntent,
)
from axdup.model.paths import with_parents
from axdup.model.report import Skipped

_CHANGED = "It has changed since the backup was planned"
_WRONG_BYTES = "It does not have the bytes that it should, so it was not backed up"
_CHANGED_SINCE = "It has changed since"
_CAME_BACK_CHANGED = "It is back, but does not have the bytes that it should"
_PURGED = "It is no longer in quarantine"


class Mirror:
    """What the operations on one backup share, and what they learn."""

    def __init__(self, plan: MirrorPlan, places: QuarantinePlaces) -> None:
        self.plan, self.places, self.volumes = plan, places, Volumes()
        self.unequal: list[str] = []
        self.folder_modes = functools.cache(file_writes.folder_modes)
        self.new_folder = functools.cache(_topmost_missing)
        top = status_at(plan.backup)
        self._device = top and top.st_dev

    def path_of(self, path: str) -> str:
        return os.path.join(self.plan.backup, path)

    def require_reachable(self, folder: str) -> None:
        """Or the backup would go on in the empty mount point, or wherever a symlink leads."""
        top = status_at(self.plan.backup)
        if not top or top.st_dev != self._device:
            raise Refused("The backup's folder is no longer where it was")
        require_real_folder(folder)

    def make_folder(self, folder: str, *, synced: bool = False) -> None:
        self.require_reachable(folder)
        file_writes.make_folders(folder, self._folder_mode, synced=synced)

    def _folder_mode(self, folder: str) -> int:
        """As private as the archive's."""
        with suppress(OSError):
            status = os.stat(self.plan.archive + folder.removeprefix(self.plan.backup))
            return status.st_mode & 0o777 | file_writes.PRIVATE
        return file_writes.PRIVATE


class MirrorOperation(Executable):
    written: Written | None = None  # what it has put at its target

    def __init__(self, step: MirrorStep, mirror: Mirror) -> None:
        self._summary = mirror.plan.summary(step)
        super().__init__(self._summary.path, step.size)
        self._step, self._mirror = step, mirror
        self._target = mirror.path_of(step.path)
        self._folder = os.path.dirname(self._target)

    def as_done(self) -> Operation:
        return self._summary

    def _require_as_listed(self, path: str) -> None:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode) or FileStamp.of(status) != self._step.old:
            raise Refused(_CHANGED)

    def _note_written(self) -> None:
        stamp = FileStamp.of(os.lstat(self._target))
        self.written = Written(bytes.fromhex(self._step.digest), *stamp)

    def _place_in_quarantine(self) -> str:
        return self._mirror.places.place_for(self._target, self._mirror.plan.backup)


class MirrorQuarantine(MirrorOperation):
    intent: MirrorQuarantineIntent

    def check(self, batch: Batch) -> Intent:
        batch.once(self._mirror.require_reachable, self._folder)
        self._require_as_listed(self._target)
        self.intent = MirrorQuarantineIntent(
            path=self._target,
            size=self.size,
            temporary=temporary_name(self._target),
            stored=self._place_in_quarantine(),
            volume=self._mirror.volumes.holding(self._target),
            digest=self._step.digest or None,
            folder_modes=self._mirror.folder_modes(self._folder),
        )
        return self.intent

    def do(self) -> None:
        assert self.intent.stored
        self._require_as_listed(self._target)
        self._mirror.places.prepare(self.intent.stored)
        rename_new(self._target, self.intent.stored)

    def as_done(self) -> Operation:
        return Operation("quarantine", self.path, "", self.size, self.intent.stored)

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, MirrorQuarantineIntent) and intent.stored
        restorer.require_reachable(intent)
        recovery.put_back(intent)
        if status_at(intent.stored):
            _move_back(intent.stored, intent.path, intent.folder_modes)
            _tell_if_changed(intent.path, intent.digest, restorer)
            return True
        if not (status := status_at(intent.path)) or stat.S_ISDIR(status.st_mode):
            raise Lost(_PURGED)
        return False


class MirrorRename(MirrorOperation):
    intent: MirrorRenameIntent

    def __init__(self, step: MirrorStep, mirror: Mirror, waiting_at: str | None = None) -> None:
        """A file whose new name was not free has been `waiting_at` a place in quarantine."""
        super().__init__(step, mirror)
        self._origin = waiting_at or self.path

    def check(self, batch: Batch) -> Intent:
        mirror, old_folder = self._mirror, os.path.dirname(self._origin)
        batch.once(mirror.require_reachable, old_folder)
        batch.once(mirror.require_reachable, self._folder)
        self._require_as_listed(self._origin)
        self._in_the_way = _empty_folders_at(self._target)
        assert self._step.old
        self.intent = MirrorRenameIntent(
            path=self._target,
            size=self.size,
            temporary=temporary_name(self._target),
            volume=mirror.volumes.holding(self._target),
            new_folder=mirror.new_folder(self._folder),
            origin=self._origin,
            digest=self._step.digest,
            mtime_ns=self._step.old.mtime_ns,
            folder_modes=mirror.folder_modes(old_folder),
        )
        return self.intent

    def do(self) -> None:
        self._require_as_listed(self._origin)
        if not status_at(self._folder):
            self._mirror.make_folder(self._folder, synced=True)
        file_writes.remove_empty(self._in_the_way)
        try:
            rename_new(self._origin, self._target)
        except FileExistsError:
            raise name_taken(self._target) from None
        self._note_written()

    def roll_back(self, restorer: Restorer) -> None:
        self._mirror.require_reachable(self._folder)
        if not status_at(self._origin):
            self.undo(self.intent, restorer)

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        """By its bytes, since the names of a swap do not show whether it was done."""
        assert isinstance(intent, MirrorRenameIntent)
        restorer.require_reachable(intent)
        digest = digest_at(intent.path)
        if digest is None or digest_at(intent.origin) == intent.digest:
            return False
        if digest != intent.digest:
            if status_at(intent.origin):
                return False
            has_its_time = clamped(os.lstat(intent.path).st_mtime_ns) == intent.mtime_ns
            if not has_its_time or f"/{QUARANTINE}/" in intent.origin:
                raise Kept(_CHANGED_SINCE)
            restorer.incomplete.append(Skipped(intent.origin, _CAME_BACK_CHANGED))
        _move_back(intent.path, intent.origin, intent.folder_modes)
        recovery.tidy_new_folders([intent])  # an earlier file may need the folder's name
        return True


class MirrorCopy(MirrorOperation, Copying):
    """A file that it replaces gives way only once the copy has been read back."""

    intent: MirrorCopyIntent

    def __init__(self, step: MirrorStep, mirror: Mirror, later: MirrorStep | None) -> None:
        """The source of `later` is read ahead while this is written."""
        super().__init__(step, mirror)
        self._later = later
        self._in_the_way: list[str] = []

    def check(self, batch: Batch) -> Intent:
        mirror, stored = self._mirror, None
        batch.once(mirror.require_reachable, self._folder)
        if self._step.action == "replace":
            self._require_as_listed(self._target)
            stored = self._place_in_quarantine()
        else:
            self._in_the_way = _empty_folders_at(self._target)
        self.intent = MirrorCopyIntent(
            path=self._target,
            size=self.size,
            temporary=temporary_name(self._target),
            stored=stored,
            volume=mirror.volumes.holding(self._target),
            new_folder=mirror.new_folder(self._folder),
            source=self.path,
            old_digest=self._step.old_digest,
        )
        return self.intent

    def write(self, batch: Batch) -> None:
        if self._later:
            with suppress(Refused), Opened(self._mirror.plan.source_of(self._later)) as later:
                page_cache.prefetch(later.descriptor, min(self._later.size, CHUNK))
        batch.once(self._mirror.make_folder, self._folder)
        with Opened(self.path) as source:
            if source.status.st_size != self.size:
                raise Refused(_CHANGED)
            self.copy = batch.enter_context(VerifiedCopy(self.intent.temporary, 0o600))
            self.copy.write(self._chunks_of(source))
            source.require_untouched()
            page_cache.forget_pages(source.descriptor)
            if self.copy.size != self.size or self.copy.digest != self._step.digest:
                self._mirror.unequal.append(self.path)
                raise Refused(_WRONG_BYTES)
            _copy_metadata(source, self.copy.descriptor)

    def _chunks_of(self, source: Opened) -> Iterator[bytes]:
        for offset in range(0, self.size, CHUNK):
            try:
                chunk = source.read(offset)
            except OSError as error:
                if error.errno in DECAY:
                    self._mirror.unequal.append(self.path)
                raise Refused(f"It cannot be read: {reason(error)}") from None
            yield chunk
            self.show(len(chunk) // 2)  # the other half when it is read back

    def read_back(self) -> None:
        self.copy.read_back(lambda amount: self.show(amount // 2))

    def do(self) -> None:
        if stored := self.intent.stored:
            self._require_as_listed(self._target)
            self._mirror.places.prepare(stored)
            rename_new(self._target, stored)
        file_writes.remove_empty(self._in_the_way)
        self.name_copy()
        self._note_written()

    def roll_back(self, restorer: Restorer) -> None:
        intent = self.intent
        self._mirror.require_reachable(self._folder)
        self.remove_copy()
        if intent.stored and status_at(intent.stored):
            _move_back(intent.stored, intent.path)

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, MirrorCopyIntent)
        restorer.require_reachable(intent)
        recovery.put_back(intent)
        earlier = intent.stored if intent.stored and status_at(intent.stored) else None
        digest = digest_at(intent.path) if intent.digest or earlier else None
        if intent.stored and not earlier:
            if digest and digest == intent.digest:
                raise Kept("The version that it replaced is no longer in quarantine")
            return False
        if digest:
            if digest != intent.digest:
                raise Kept(_CHANGED_SINCE + _where_earlier(intent))
            _delete_for_source(intent, restorer)
        if earlier:
            _move_back(earlier, intent.path)
            _tell_if_changed(intent.path, intent.old_digest, restorer)
        recovery.tidy_new_folders([intent])  # an earlier file may need the folder's name
        return bool(digest or earlier)


MIRROR_KINDS: dict[str, type[Executable]] = {
    "mirror copy": MirrorCopy,
    "mirror rename": MirrorRename,
    "mirror quarantine": MirrorQuarantine,
}


def _topmost_missing(folder: str) -> str | None:
    missing = None
    for path in with_parents(folder):
        if status_at(path):
            break
        missing = path
    return missing


def _empty_folders_at(path: str) -> list[str]:
    """They give way to a file. Refuses if anything else has the name."""
    if not (status := status_at(path)):
        return []
    if stat.S_ISDIR(status.st_mode):
        inside = list(walk_tree(path))
        if all(entry.is_dir(follow_symlinks=False) for entry in inside):
            return [path, *(entry.path for entry in inside)]
    raise name_taken(path)


def _copy_metadata(source: Opened, descriptor: int) -> None:
    """As much as the backup's disk holds."""
    status = source.status
    for name, value in xattrs.read_all(source.descriptor).items():
        if name.startswith("user."):
            xattrs.write_if_it_fits(descriptor, name, value)
    file_writes.succeeds(os.fchown, descriptor, status.st_uid, status.st_gid)
    file_writes.succeeds(os.fchmod, descriptor, status.st_mode & 0o777 | stat.S_IRUSR)
    file_writes.succeeds(os.utime, descriptor, ns=(status.st_atime_ns, status.st_mtime_ns))


def _move_back(place: str, path: str, folder_modes: tuple[int, ...] = ()) -> None:
    folder = os.path.dirname(path)
    require_real_folder(folder)
    try:
        file_writes.make_folders(folder, file_writes.as_they_were(folder, folder_modes))
        rename_new(place, path)
    except (FileExistsError, NotADirectoryError):
        raise Refused(
            f"Another file is in its way, and is left as it is; it is still at {quote(place)}"
        ) from None


def _tell_if_changed(path: str, digest: str | None, restorer: Restorer) -> None:
    if digest and digest_at(path) != digest:
        restorer.incomplete.append(Skipped(path, _CAME_BACK_CHANGED))


def _delete_for_source(intent: MirrorCopyIntent, restorer: Restorer) -> None:
    """A backup's copy goes only while the archive has the same bytes."""
    if not status_at(intent.source) or digest_at(intent.source) != intent.digest:
        raise OnlyCopy(
            f"It may be the only copy, since {quote(intent.source)} is gone or has changed"
            + _where_earlier(intent)
        )
    distinct_files.require_two_files(intent.path, intent.source, restorer.aliases)
    with Pair(intent.path, intent.source) as pair:
        pair.compare()
        pair.lock()
        pair.copy.require_untouched()
        try:
            distinct_files.delete_copy(pair, intent.aside)
        except (Refused, OSError):
            recovery.put_back(intent)  # before an earlier file takes its name
            raise


def _where_earlier(intent: Intent) -> str:
    stored = held_at(intent)
    return f"; the version that it replaced is at {quote(stored)}" if stored else ""
