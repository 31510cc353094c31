"""The photos that wait in quarantine, each with the file that was kept for it. None is read."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

from axdup.catalogue.state_folder import State
from axdup.change.journal import Journal, known_copies, load_all
from axdup.change.quarantine import held_at
from axdup.model.companions import is_sidecar
from axdup.model.families import Families
from axdup.model.filetypes import is_picture, is_raw
from axdup.model.journal import (
    Intent,
    LitterIntent,
    MirrorCopyIntent,
    MirrorQuarantineIntent,
    RemovalIntent,
    RepairIntent,
)
from axdup.undoing.purge import dropped_versions, with_last_keeper
from axdup.undoing.undo_only import removed_by

# "edited" and "deleted" tell what became of a backup's file in its archive.
Cause: TypeAlias = Literal["duplicate", "version", "edited", "deleted", "damaged"]


class SetAsideFile(NamedTuple):
    path: str  # that it had
    stored: str
    size: int
    digest: str | None
    cause: Cause
    kept: str | None = None  # the file that stands for it, if that is still there
    kept_digest: str | None = None

    @property
    def is_last_copy(self) -> bool:
        """As far as its journal tells. A purge deletes such a file only when told to."""
        return self.cause in ("version", "edited", "deleted")


class SetAsidePhoto(NamedTuple):
    change: str  # the name of the clean or the backup
    time: str
    files: list[SetAsideFile]  # the photo, and then its sidecars, RAW file or clip


def photos_set_aside(state: State) -> list[SetAsidePhoto]:
    """Those of the latest change first. Takes no lock, and leaves out system files."""
    journals = load_all(state.journals, with_backups=True)
    describe = partial(_described, known_copies(journals), dropped_versions(journals))
    standing = (log for log in reversed(journals) if log.can_be_undone)
    return [photo for log in standing for photo in _photos_of(log, describe)]


def _photos_of(
    log: Journal, describe: Callable[[Intent, str], SetAsideFile]
) -> Iterator[SetAsidePhoto]:
    files = {
        intent.path: describe(intent, stored)
        for intent in removed_by(log)
        if not isinstance(intent, LitterIntent) and (stored := held_at(intent))
    }
    families = Families.among(files)
    for family in sorted({tuple(families.of(path)) for path in files}):
        paths = sorted(family, key=lambda x: (is_sidecar(x), not is_picture(x), is_raw(x)))
        yield SetAsidePhoto(log.name, log.time, [files[path] for path in paths])


def _described(
    copies: Mapping[str, Mapping[str, None]],
    dropped: Mapping[str, RemovalIntent],
    intent: Intent,
    stored: str,
) -> SetAsideFile:
    where = intent.path, stored, intent.size
    if isinstance(intent, RemovalIntent):
        intent = with_last_keeper(intent, dropped)
        digest = intent.keeper_digest or intent.digest
        # A later clean may have removed the keeper for another copy.
        keepers = chain([intent.keeper], copies.get(digest, ()))
        kept = next(filter(os.path.isfile, keepers), None)
        cause: Cause = "version" if intent.keeper_digest else "duplicate"
        return SetAsideFile(*where, intent.digest, cause, kept, digest)
    successor = intent.path if os.path.isfile(intent.path) else None
    if isinstance(intent, RepairIntent):
        return SetAsideFile(*where, intent.wrong_digest, "damaged", successor, intent.digest)
    if isinstance(intent, MirrorCopyIntent):
        return SetAsideFile(*where, intent.old_digest, "edited", successor)
    assert isinstance(intent, MirrorQuarantineIntent)
    return SetAsideFile(*where, intent.digest, "deleted")
