"""The operations of a clean, in which a copy gives up its bytes since its keeper has them."""

import errno
import os
import stat
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import ClassVar

from axdup.catalogue.disk_companions import attributes_of
from axdup.change import distinct_files, file_writes, recovery
from axdup.change.compare_with_keeper import Pair, require_real_folder
from axdup.change.distinct_files import delete_copy, set_aside
from axdup.change.operation import Batch, BecomesKeeper, Planned
from axdup.change.restore import Lost, Restorer
from axdup.fs.atomic import (
    delete_closed,
    move_to_trash,
    rename_new,
    rename_over,
    renamed_within_disk,
    temporary_name,
)
from axdup.fs.blocks import share_blocks
from axdup.fs.errors import Refused
from axdup.fs.mounts import mount_of
from axdup.fs.opened import digest_at, status_at
from axdup.model import journal
from axdup.model.attributes import lacking
from axdup.model.journal import Intent, RemovalIntent, metadata_of

_LINK_NOT_SHOWN = "Its file system does not show that a link leads to its keeper"


class _Removal(Planned):
    """The copy is compared with its keeper, and the two are proved to be two files."""

    INTENT: ClassVar[type[RemovalIntent]]

    _pair: Pair  # from `check`, and opened anew by `confirmed`
    intent: RemovalIntent

    def check(self, batch: Batch) -> Intent | None:
        planned, context = self.planned, self.context
        batch.once(require_real_folder, os.path.dirname(planned.path))
        batch.once(require_real_folder, os.path.dirname(planned.keeper))
        distinct_files.require_nothing_hidden(planned.path, context.aliases)
        distinct_files.require_two_files(planned.path, planned.keeper, context.aliases)
        with Pair(planned.path, planned.keeper, planned.reviewed) as self._pair:
            self._require_possible()
            context.link_targets.protect(planned)
            self._pair.compare()
            if tags := lacking(attributes_of(planned.path), attributes_of(planned.keeper)):
                raise Refused(f"It has tags that its keeper lacks, in {tags}")
            self.intent = self._describe(self._place_in_quarantine())
        self.links = context.hard_links.look_for(self.intent, self._pair.copy.status)
        return self.intent

    @contextmanager
    def confirmed(self) -> Iterator[None]:
        planned, compared = self.planned, self._pair
        if self.intent.stored:
            self.context.places.prepare(self.intent.stored)
        with Pair(planned.path, planned.keeper, planned.reviewed) as pair:
            pair.lock()
            pair.confirm(compared)
            self._pair = pair
            yield

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, RemovalIntent)
        return restorer.restore(intent, cls._left_a_link)

    def _require_possible(self) -> None:
        """Refuse, before anything is written, what this kind cannot do faithfully."""

    def _place_in_quarantine(self) -> str | None:
        return None

    @staticmethod
    def _left_a_link(intent: RemovalIntent) -> bool:
        """Whether the path has a link of ours, which an undo may replace."""
        return False

    def _describe(self, stored: str | None) -> RemovalIntent:
        planned, pair, volumes = self.planned, self._pair, self.context.volumes
        status, is_version = pair.copy.status, planned.reviewed and not planned.joined
        return self.INTENT(
            path=planned.path,
            keeper=planned.keeper,
            digest=pair.digest,
            size=status.st_size,
            **metadata_of(status),
            inode=f"{status.st_dev}:{status.st_ino}",
            keeper_inode=pair.keeper.status.st_ino,
            xattrs=file_writes.xattrs_of(pair.copy.descriptor),
            temporary=temporary_name(planned.path),
            stored=stored,
            keeper_digest=planned.reviewed.keeper if planned.reviewed else None,
            keeper_sidecars=sidecar_digests(planned.keeper) if is_version else (),
            by_rule=planned.by_rule,
            volume=volumes.holding(planned.path),
            keeper_volume=volumes.holding(planned.keeper),
            stored_volume=volumes.holding(stored) if stored else None,
            folder_modes=self.context.folder_modes(os.path.dirname(planned.path)),
        )


class Quarantine(_Removal):
    INTENT = journal.QuarantineIntent

    def _place_in_quarantine(self) -> str:
        return self.context.places.place_for(self.path, self.planned.root)

    def do(self) -> None:
        pair, intent = self._pair, self.intent
        assert intent.stored
        set_aside(pair, intent.aside)
        if not renamed_within_disk(intent.aside, intent.stored):
            rename_new(intent.aside, intent.path)  # copying takes long, and a kill may come
            pair.copy.follow(intent.path)
            file_writes.write_copy(pair.copy, intent.stored, intent)
            pair.copy.require_untouched()
            delete_copy(pair, intent.aside)


class Trash(_Removal):
    INTENT = journal.TrashIntent

    def do(self) -> None:
        intent = self.intent
        set_aside(self._pair, intent.aside)
        rename_new(intent.aside, intent.path)  # the trash notes the name that a file had
        move_to_trash(intent.path)

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        try:
            return super().undo(intent, restorer)
        except Lost as why:
            raise Lost(f"{why}. Look in the trash") from None


class Delete(_Removal):
    INTENT = journal.DeleteIntent

    def do(self) -> None:
        delete_copy(self._pair, self.intent.aside)


class Reflink(_Removal):
    INTENT = journal.ReflinkIntent

    def do(self) -> None:
        share_blocks(self._pair.keeper.descriptor, self._pair.copy.descriptor, self.intent.size)

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        assert isinstance(intent, RemovalIntent)
        restorer.require_reachable(intent)
        return False  # it never changed a name, a byte or a time


class _Link(_Removal):
    """The name is never missing, so the copy is given a second name in place of a new one."""

    def do(self) -> None:
        pair, intent = self._pair, self.intent
        self._make_checked_link()
        try:
            os.link(intent.path, intent.aside, follow_symlinks=False)
        except OSError:  # the file system has no hard links, or the file is someone else's
            file_writes.discard(intent.temporary)
            file_writes.write_copy(pair.copy, intent.aside, intent)
            self._make_checked_link()
        distinct_files.require_keeper_apart(pair, intent.aside)
        pair.copy.follow(intent.path)
        pair.copy.close()  # to rename over an open file, SMB first unlinks it
        rename_over(intent.temporary, intent.path)
        pair.keeper.follow(intent.keeper)
        distinct_files.require_keeper_apart(pair, intent.aside)
        delete_closed(intent.aside)

    def _make_checked_link(self) -> None:
        intent = self.intent
        self._make_link(intent.keeper, intent.temporary)
        self._pair.keeper.follow(intent.keeper)
        if not os.path.samestat(os.stat(intent.temporary), self._pair.keeper.status):
            raise Refused(_LINK_NOT_SHOWN)

    @abstractmethod
    def _make_link(self, keeper: str, name: str) -> None: ...


class Symlink(_Link):
    INTENT = journal.SymlinkIntent

    def _make_link(self, keeper: str, name: str) -> None:
        os.symlink(keeper, name)
        if os.readlink(name) != keeper:
            raise Refused("Its file system does not keep a symlink as it is made")

    @staticmethod
    def _left_a_link(intent: RemovalIntent) -> bool:
        status = status_at(intent.path)
        if not status:
            return False
        if stat.S_ISLNK(status.st_mode):
            return recovery.is_link_to_keeper(intent)
        return _stands_in_for_link(intent, status) and digest_at(intent.path) == intent.digest


class Hardlink(_Link):
    INTENT = journal.HardlinkIntent

    def is_outdated(self) -> bool:
        return self.planned.keeper in self.context.next_keepers

    def check(self, batch: Batch) -> Intent | None:
        while self.is_outdated():
            keeper = self.context.next_keepers[self.planned.keeper]
            self.planned = self.planned._replace(keeper=keeper)
            with suppress(OSError):
                if os.path.samefile(self.path, keeper):
                    return None
        return super().check(batch)

    def _require_possible(self) -> None:
        copy, keeper = self._pair.copy.status, self._pair.keeper.status
        if copy.st_dev != keeper.st_dev:
            raise Refused("Its keeper is on another file system")
        same_owner = (copy.st_uid, copy.st_gid) == (keeper.st_uid, keeper.st_gid)
        if not same_owner or copy.st_mode != keeper.st_mode:
            raise Refused("Its owner or mode differs from its keeper's")
        # Its keeper may be a symlink in disguise, and a link to that could not be seen or removed.
        path = self.planned.keeper
        relayed = self.context.aliases.is_relayed(path)
        if relayed and mount_of(os.path.dirname(path)).type == "fuse.sshfs":
            raise Refused(_LINK_NOT_SHOWN)

    def _make_link(self, keeper: str, name: str) -> None:
        try:
            os.link(keeper, name, follow_symlinks=False)
        except OSError as error:
            if error.errno == errno.EMLINK:
                self.context.next_keepers[keeper] = self.path
                raise BecomesKeeper("Its keeper can have no more hard links") from None
            raise

    @staticmethod
    def _left_a_link(intent: RemovalIntent) -> bool:
        status = status_at(intent.path)
        if not status:
            return False
        # The keeper may have been renamed since. An edit since then must stay.
        linked = status.st_ino == intent.keeper_inode or recovery.is_link_to_keeper(intent)
        is_ours = linked or _stands_in_for_link(intent, status)
        return is_ours and digest_at(intent.path) == intent.digest


def _stands_in_for_link(intent: RemovalIntent, status: os.stat_result) -> bool:
    """The undo of a later clean makes a copy of a link that it cannot make again, or did not see.

    Such a copy has the keeper's time in place of its own.
    """
    if status.st_mtime_ns == intent.mtime_ns:
        return False
    keeper = status_at(intent.keeper)
    return keeper is not None and keeper.st_mtime_ns == status.st_mtime_ns


def sidecar_digests(photo: str) -> tuple[str, ...]:
    from axdup.media.read_assets import sidecars_of  # slow to load, and no backup needs it

    return tuple(filter(None, map(digest_at, sidecars_of(photo))))
