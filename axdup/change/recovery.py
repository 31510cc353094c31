"""Clear up after an operation that a failure or a kill cut short. This goes by what is on disk."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from axdup.change import file_writes, journal
from axdup.display import quote
from axdup.fs.atomic import delete_closed, rename_new, rename_over
from axdup.fs.errors import Refused
from axdup.fs.opened import digest_at, status_at
from axdup.fs.volumes import Volumes
from axdup.model.journal import (
    AdditionIntent,
    ArrivalIntent,
    ImportIntent,
    Intent,
    MirrorCopyIntent,
    RemovalIntent,
    RepairIntent,
    SymlinkIntent,
)
from axdup.model.paths import is_within, with_parents


def recover(journals: Path) -> None:
    """Give their names back to the files that an interrupted clean had set aside.

    Of an interrupted import or backup, remove the copies that never got their names.
    """
    for earlier in journal.load_interrupted(journals):
        if not earlier.has_hole:  # or a copy that was verified may seem not to be
            _clear_unnamed(earlier)
        volumes, cleared = Volumes(), 0
        for intent in earlier.intents:
            with suppress(Refused, OSError):  # an undo of that clean will tell of it
                put_back(intent)
                cleared += volumes.holding(intent.path) == intent.volume
        if earlier.action == journal.BACKUP and cleared == len(earlier.intents):
            earlier.note_recovered()


def _clear_unnamed(log: journal.Journal) -> None:
    volumes = Volumes()
    unnamed: list[Intent] = []
    for intent in log.intents:
        if not isinstance(intent, ImportIntent | MirrorCopyIntent):
            continue
        with suppress(Refused, OSError):
            is_plugged_in = volumes.holding(intent.path) == intent.volume
            if is_plugged_in and (not intent.digest or status_at(intent.temporary)):
                _discard_unnamed(intent)
                unnamed.append(intent)
    if tidy_new_folders(unnamed):
        log.take_back(unnamed)


def _discard_unnamed(intent: Intent) -> None:
    """A backup's file that has made way for such a copy gets its name again."""
    if isinstance(intent, MirrorCopyIntent) and intent.stored and status_at(intent.temporary):
        _rename_back(intent.stored, intent.path)
    file_writes.discard(intent.temporary)


def put_back(intent: Intent) -> bool:
    """Remove our working files. Returns whether the copy itself was among them."""
    _discard_unnamed(intent)
    if isinstance(intent, RepairIntent):
        file_writes.discard(intent.aside)  # the new copy, which has not got its name
    if intent.stored:
        file_writes.discard(file_writes.beside(intent.stored, intent.temporary))
        _rename_back(file_writes.beside(intent.stored, intent.aside), intent.stored)  # from a purge
    if isinstance(intent, RemovalIntent) and status_at(intent.aside) and is_link_to_keeper(intent):
        rename_over(intent.aside, intent.path)
        return True
    if isinstance(intent, AdditionIntent) and _was_replaced(intent):
        delete_closed(intent.aside)
    return _rename_back(intent.aside, intent.path)


def _was_replaced(intent: AdditionIntent) -> bool:
    """Whether the old and the new file are both there, one of them set aside for the other."""
    if not intent.before or not status_at(intent.aside):
        return False
    return {digest_at(intent.aside), digest_at(intent.path)} == {
        intent.before.digest,
        intent.digest,
    }


def _rename_back(aside: str, path: str) -> bool:
    if not status_at(aside):
        return False
    if not status_at(path):
        rename_new(aside, path)
        return True
    if digest_at(path) != digest_at(aside):
        raise Refused(f"Another file has its name now; the old one is at {quote(aside)}")
    delete_closed(aside)
    return False


def is_link_to_keeper(intent: RemovalIntent) -> bool:
    status = status_at(intent.path)
    if status and stat.S_ISLNK(status.st_mode):
        old_path = intent.target if isinstance(intent, SymlinkIntent) else None
        return os.readlink(intent.path) in (intent.keeper, old_path)
    keeper = status_at(intent.keeper)
    return bool(status and keeper and os.path.samestat(status, keeper))


def tidy_new_folders(intents: Iterable[Intent]) -> bool:
    """Remove the folders that were made for these, if empty. False if the disk failed at that."""
    arrivals = (intent for intent in intents if isinstance(intent, ArrivalIntent))
    errors = file_writes.remove_empty(
        {path for intent in arrivals for path in folders_made_for(intent)}
    )
    return errors.isdisjoint((errno.EIO, errno.EROFS))


def folders_made_for(intent: ArrivalIntent) -> list[str]:
    if not (top := intent.new_folder):
        return []
    return [path for path in with_parents(os.path.dirname(intent.path)) if is_within(path, top)]
