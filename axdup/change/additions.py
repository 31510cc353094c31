"""The operations that make a file: a copy of another, or an XMP sidecar.

A planned operation's `path` is where the bytes or values come from, and `to` is the file to make.
"""

import base64
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from blake3 import blake3
from msgspec.structs import replace

from axdup.change import distinct_files, file_writes, recovery
from axdup.change.compare_with_keeper import Pair, require_real_folder
from axdup.change.distinct_files import delete_copy
from axdup.change.operation import Batch, Context, Planned
from axdup.change.restore import Kept, OnlyCopy, Restorer
from axdup.display import quote
from axdup.fs.atomic import delete_closed, rename_new, sync_folder, temporary_name
from axdup.fs.errors import Refused
from axdup.fs.opened import Opened, digest_at, status_at
from axdup.fs.system import EXCLUSIVE_LOCK
from axdup.model.companions import is_xmp
from axdup.model.journal import (
    AdditionIntent,
    Before,
    CopyIntent,
    Intent,
    SidecarIntent,
    metadata_of,
)
from axdup.model.plan import PlannedOperation


class _Addition(Planned):
    def __init__(self, planned: PlannedOperation, context: Context) -> None:
        super().__init__(planned, context)
        assert planned.to
        self._to = planned.to

    def _sources(self) -> dict[str, str]:
        digests = dict.fromkeys(self.planned.named_by, "")
        for path in self.planned.sources:
            distinct_files.require_two_files_to_carry(
                path, self.planned.keeper, self.context.aliases
            )
            with Opened(path) as source:
                digests[path] = source.digest()
        return digests


class Copy(_Addition):
    """The copy has its source's times, mode and extended attributes."""

    intent: CopyIntent

    def check(self, batch: Batch) -> Intent | None:
        batch.once(require_real_folder, os.path.dirname(self._to))
        with Opened(self.path) as source:
            digest, xattrs = source.digest(), file_writes.xattrs_of(source.descriptor)
            xmp = file_writes.read_sidecar(source) if is_xmp(self._to) else b""
        if status_at(self._to):
            if digest_at(self._to) == digest:
                return None
            raise Refused(f"Another file is at {quote(self._to)}")
        status = source.status
        self.intent = CopyIntent(
            path=self._to,
            source=source.path,
            xmp=base64.b64encode(xmp).decode(),
            sources=self._sources(),
            digest=digest,
            size=status.st_size,
            **metadata_of(status),
            xattrs=xattrs,
            temporary=temporary_name(self._to),
            volume=self.context.volumes.holding(self._to),
        )
        return self.intent

    def do(self) -> None:
        """What is written is checked against the digest."""
        with Opened(self.intent.source) as source:
            file_writes.write_copy(source, self._to, self.intent)

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, CopyIntent)
        if not _is_to_be_undone(intent, restorer):
            return False
        if digest_at(intent.source) != intent.digest:
            raise Kept(f"It is now the only copy of {quote(intent.source)}")
        distinct_files.require_two_files(intent.path, intent.source, restorer.aliases)
        with Pair(intent.path, intent.source) as pair:
            pair.compare()
            pair.lock()
            delete_copy(pair, intent.aside)
        return True


class WriteSidecar(_Addition):
    """Makes the sidecar, or adds to what it says now. Its old bytes go into the journal."""

    intent: SidecarIntent

    def check(self, batch: Batch) -> Intent | None:
        batch.once(require_real_folder, os.path.dirname(self._to))
        addition = self.planned.xmp
        assert addition
        if status_at(self._to):
            with Opened(self._to, "The keeper's sidecar") as old:
                return self._check_existing(old, addition)
        with Opened(self.planned.keeper, "Its keeper") as keeper:
            # As private as the photo, but photo programs must be able to write to it.
            mode = stat.S_IFREG | keeper.status.st_mode & 0o666 | 0o600
        return self._describe(addition, keeper.status, mode, {}, None)

    def _check_existing(self, old: Opened, addition: bytes) -> Intent | None:
        from axdup.media.metadata.write_xmp import CannotMerge, merged  # which loads lxml

        status, existing = old.status, file_writes.read_sidecar(old)
        digest = blake3(existing).hexdigest()
        try:
            document = addition if digest == self.planned.replaces else merged(existing, addition)
        except CannotMerge as why:
            raise Refused(f"It cannot be carried, since {why}") from None
        if document == existing:
            return None
        if status.st_nlink > 1:
            raise Refused("The keeper's sidecar has another hard link")
        before = Before(
            content=base64.b64encode(existing).decode(),
            digest=digest,
            atime_ns=status.st_atime_ns,
            mtime_ns=status.st_mtime_ns,
        )
        xattrs = file_writes.xattrs_of(old.descriptor)
        return self._describe(document, status, status.st_mode, xattrs, before)

    def _describe(
        self,
        document: bytes,
        owner: os.stat_result,
        mode: int,
        xattrs: dict[str, str],
        before: Before | None,
    ) -> Intent:
        self._document, now = document, time.time_ns()
        self.intent = SidecarIntent(
            path=self._to,
            before=before,
            xmp=base64.b64encode(self.planned.xmp).decode(),
            sources=self._sources(),
            digest=blake3(document).hexdigest(),
            size=len(document),
            mode=mode,
            uid=owner.st_uid,
            gid=owner.st_gid,
            atime_ns=now,
            mtime_ns=now,
            xattrs=xattrs,
            temporary=temporary_name(self._to),
            volume=self.context.volumes.holding(self._to),
        )
        return self.intent

    def do(self) -> None:
        """An old sidecar is checked at the moment that it gives way."""
        intent = self.intent
        place = _in_place_of(intent.before.digest, intent.aside) if intent.before else rename_new
        file_writes.write_chunks([self._document], intent.path, intent, place)

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, SidecarIntent)
        if not _is_to_be_undone(intent, restorer):
            return False
        if not (before := intent.before):
            with giving_way(intent.path, intent.digest, intent.aside):
                return True
        old = replace(
            intent, digest=before.digest, atime_ns=before.atime_ns, mtime_ns=before.mtime_ns
        )
        content, place = base64.b64decode(before.content), _in_place_of(intent.digest, intent.aside)
        restorer.note_not_set(
            intent.path, file_writes.write_chunks([content], intent.path, old, place)
        )
        return True


def _is_to_be_undone(intent: AdditionIntent, restorer: Restorer) -> bool:
    """False if it never was done, or is undone already. Raises Kept if it must stay."""
    restorer.require_reachable(intent)
    recovery.put_back(intent)
    if not status_at(intent.path):
        return False
    digest = digest_at(intent.path)
    if intent.before and digest == intent.before.digest:
        return False
    if digest != intent.digest:
        raise Kept("It has changed since")
    for path, wanted in intent.sources.items():
        if not wanted and not status_at(path):
            raise OnlyCopy(f"It has the names and tags of {quote(path)}, which is gone")
        if wanted and digest_at(path) != wanted:
            raise Kept(f"It has what {quote(path)} had, which is not back as it was")
    if why := restorer.pinned.get(intent.path):
        raise Kept(f"It is {why}")
    return True


def _in_place_of(digest: str, aside: str) -> Callable[[str, str], None]:
    def place(temporary: str, path: str) -> None:
        with giving_way(path, digest, aside):
            rename_new(temporary, path)
            sync_folder(os.path.dirname(path))

    return place


@contextmanager
def giving_way(path: str, digest: str, aside: str, who: str = "The sidecar") -> Iterator[None]:
    """Free the name of a file with this digest, and delete the file if all goes well.

    A rename over it could destroy what an editor saved just now.
    """
    with Opened(path, who) as file:
        file.lock(EXCLUSIVE_LOCK)
        if file.digest() != digest:
            raise Refused(f"{who} changed while it was being checked")
        file.require_untouched()
        rename_new(path, aside)
        file.follow(aside)
    yield
    delete_closed(aside)
