"""What goes with a retired folder and needs no copy: litter, empty files and symlinks."""

import os
import stat

from axdup.change import file_writes
from axdup.change.restore import NameTaken
from axdup.display import quote
from axdup.fs.atomic import rename_new
from axdup.fs.errors import Refused
from axdup.fs.opened import status_at
from axdup.model.journal import LitterIntent


def require_unchanged(intent: LitterIntent, path: str) -> None:
    if not _is_unchanged(intent, path):
        raise Refused("It has changed since it was listed")


def _is_unchanged(intent: LitterIntent, path: str) -> bool:
    status = os.lstat(path)
    if intent.target is not None:
        return stat.S_ISLNK(status.st_mode) and os.readlink(path) == intent.target
    is_alike = (status.st_size, status.st_mtime_ns) == (intent.size, intent.mtime_ns)
    return is_alike and stat.S_ISREG(status.st_mode)


def bring_back(intent: LitterIntent) -> bool:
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
