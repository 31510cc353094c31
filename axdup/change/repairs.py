"""The operation that gives a damaged file its right bytes again.

The damaged bytes get a second name in quarantine, and then one rename puts a whole, checked copy
in their place. So the file's own name is never missing, and an undo is one rename too.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from axdup.change import distinct_files, file_writes, recovery
from axdup.change.compare_with_keeper import require_real_folder
from axdup.change.operation import Batch, Context, Planned
from axdup.change.restore import Kept, Restorer
from axdup.display import quote
from axdup.fs.atomic import delete_closed, rename_over, sync_folder, temporary_name
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import Gone, Opened, digest_on_disk, hash_chunks, salvaged, status_at
from axdup.fs.system import EXCLUSIVE_LOCK
from axdup.model.journal import Intent, RepairIntent, metadata_of
from axdup.model.plan import PlannedOperation

_CHANGED = "It has changed since it was verified"


class Repair(Planned):
    intent: RepairIntent
    _file: Opened  # from `check`, and opened anew by `confirmed`

    def __init__(self, planned: PlannedOperation, context: Context) -> None:
        super().__init__(planned, context)
        assert planned.damage
        self._damage = planned.damage

    def check(self, batch: Batch) -> Intent:
        batch.once(require_real_folder, os.path.dirname(self.path))
        distinct_files.require_nothing_hidden(self.path, self.context.aliases)
        planned, volumes = self.planned, self.context.volumes
        with Opened(planned.path) as self._file:
            self._require_as_verified(self._file)
            status, xattrs = self._file.status, file_writes.xattrs_of(self._file.descriptor)
        stored = self.context.places.place_for(self.path, planned.root)
        self.intent = RepairIntent(
            path=planned.path,
            sources=list(planned.sources),
            digest=self._damage.right_digest,
            wrong_digest=self._damage.wrong_digest,
            size=status.st_size,
            **metadata_of(status),
            xattrs=xattrs,
            temporary=temporary_name(planned.path),
            stored=stored,
            volume=volumes.holding(planned.path),
            stored_volume=volumes.holding(stored),
        )
        return self.intent

    def _require_as_verified(self, file: Opened) -> None:
        """By its bytes, since the repair of another of its hard links changes its ctime."""
        if (file.status.st_size, file.status.st_mtime_ns) != (self.size, self._damage.mtime_ns):
            raise Refused(_CHANGED)
        if digest_on_disk(file) != self._damage.wrong_digest:
            raise Refused(_CHANGED)

    @contextmanager
    def confirmed(self) -> Iterator[None]:
        with Opened(self.path) as file:
            file.lock(EXCLUSIVE_LOCK)
            if not file.is_untouched_since(self._file):
                self._require_as_verified(file)
            self._file = file
            yield

    def do(self) -> None:
        intent = self.intent
        if not self._link_to_repaired_twin():
            self._copy_from_a_source()
        self._keep_damaged_bytes()
        self._file.follow(intent.path)
        self._file.close()  # to rename over an open file, SMB first unlinks it
        rename_over(intent.aside, intent.path)
        sync_folder(os.path.dirname(intent.path))

    def _link_to_repaired_twin(self) -> bool:
        """Names that were one file stay one file."""
        for twin in self._damage.twins:
            if _is_right(twin, self.intent):
                return file_writes.succeeds(os.link, twin, self.intent.aside)
        return False

    def _copy_from_a_source(self) -> None:
        intent, refusals = self.intent, []
        for path in intent.sources:
            try:
                with Opened(path, "Its copy") as source:
                    file_writes.write_copy(source, intent.aside, intent)
            except (Refused, OSError) as error:
                refusals.append(f"{quote(path)}: {explain(error)}")
                file_writes.discard(intent.aside)
            else:
                return
        raise Refused(f"It could not be copied from {'; nor from '.join(refusals)}")

    def _keep_damaged_bytes(self) -> None:
        intent, file = self.intent, self._file
        assert intent.stored
        self.context.places.prepare(intent.stored)
        file.require_untouched()
        if file_writes.succeeds(os.link, intent.path, intent.stored):  # which needs no read
            sync_folder(os.path.dirname(intent.stored))
        elif intent.wrong_digest:
            file_writes.write_copy(file, intent.stored, replace(intent, digest=intent.wrong_digest))
        else:
            remains = replace(intent, digest=hash_chunks(salvaged(file)))
            file_writes.write_chunks(salvaged(file), intent.stored, remains)

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, RepairIntent) and intent.stored
        restorer.require_reachable(intent)
        recovery.put_back(intent)
        if not status_at(intent.stored):
            if _is_right(intent.path, intent):
                raise Kept("Its damaged bytes are no longer in quarantine")
            return False
        if (digest := _digest_at(intent.path)) != intent.digest:
            if _holds_the_same(intent.stored, intent.path):
                delete_closed(intent.stored)  # the repair was cut short
                return False
            if digest is None:  # which may pass, so a later undo must try again
                raise Refused("The disk cannot read it")
            raise Kept(f"It has changed since; its damaged bytes are at {quote(intent.stored)}")
        if intent.wrong_digest and _digest_at(intent.stored) not in (intent.wrong_digest, None):
            raise Kept(f"Its damaged bytes have changed in quarantine, at {quote(intent.stored)}")
        with Opened(intent.path) as repaired:
            repaired.lock(EXCLUSIVE_LOCK)
            _require_another_copy(intent, repaired, restorer)
            if digest_on_disk(repaired) != intent.digest:
                raise Refused("It changed while it was being checked")
            repaired.follow(intent.path)
        rename_over(intent.stored, intent.path)
        sync_folder(os.path.dirname(intent.path))
        return True


def require_purgeable(intent: RepairIntent, stored: os.stat_result) -> None:
    """Damaged bytes may be the best that is left, unless the repaired file is still right."""
    if (stored.st_size, stored.st_mtime_ns) != (intent.size, intent.mtime_ns):
        raise Refused("It has changed in quarantine")
    if not _is_right(intent.path, intent):
        raise Refused(f"The repaired file {quote(intent.path)} is gone or has changed")


def _require_another_copy(intent: RepairIntent, repaired: Opened, restorer: Restorer) -> None:
    for path in intent.sources:
        with suppress(Refused, OSError):
            distinct_files.require_two_files(intent.path, path, restorer.aliases)
            if _is_right(path, intent) and not os.path.samestat(os.stat(path), repaired.status):
                return
    raise Refused(f"It may be the only good copy, until {quote(intent.sources[0])} is back")


def _is_right(path: str, intent: RepairIntent) -> bool:
    return _digest_at(path) == intent.digest


def _digest_at(path: str) -> str | None:
    """Empty if no file is there, and None if the disk has lost some of its bytes."""
    with suppress(Gone), Opened(path) as file:
        return digest_on_disk(file)
    return ""


def _holds_the_same(path: str, other: str) -> bool:
    with suppress(Gone), Opened(path) as one, Opened(other) as two:
        if os.path.samestat(one.status, two.status):
            return True
        return hash_chunks(salvaged(one)) == hash_chunks(salvaged(two))
    return False
