"""Reverse a clean. This goes by what is on disk, so it can follow a crash, or run twice."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from axdup.atomic import rename_new
from axdup.cleanup import files, quarantine
from axdup.cleanup.journal import Intent, Journal
from axdup.cleanup.verify import Refused, digest_of, explain, require_real_folder
from axdup.display import quote
from axdup.errors import AxdupError
from axdup.scanning.companions import families, is_sidecar
from axdup.scanning.model import Skipped


def undo_named(journals: Sequence[Journal], name: str | None) -> tuple[str, int, list[Skipped]]:
    """By default the last clean that is not undone. Returns its name, and what `undo` does."""
    for journal in reversed(journals):
        if name in (journal.name, str(journal.number), journal.time, f"{journal.time}Z"):
            if "undone" in journal.events:
                raise AxdupError(f"{journal.name} is undone already.")
            return journal.name, *undo(journal, journals)
        if name is None and "undone" not in journal.events and journal.intents:
            return journal.name, *undo(journal, journals)
    if name is None:
        raise AxdupError("There is no clean to undo.")
    raise AxdupError(f"There is no clean {name!r}. `axdup history` lists them.")


def undo(journal: Journal, journals: Sequence[Journal]) -> tuple[int, list[Skipped]]:
    """Returns how many files came back, and those that could not."""
    restorer = Restorer(journal, journals)
    restored, skipped = 0, []
    refused: dict[str, list[str]] = defaultdict(list)  # names, by folder
    last_first = reversed(journal.intents)
    for intent in sorted(last_first, key=lambda intent: is_sidecar(intent.path)):
        folder, name = os.path.split(intent.path)
        try:
            if is_sidecar(name) and name in families([name, *refused[folder]]):
                raise Refused("Its photo could not be restored")
            restored += restorer.restore(intent)
        except (Refused, OSError) as error:
            skipped.append(Skipped(intent.path, explain(error)))
            refused[folder].append(name)
    quarantine.tidy(journal)
    if not skipped:
        journal.note("undone")
    return restored, skipped


def known_copies(journals: Sequence[Journal]) -> dict[str, dict[str, None]]:
    """For each digest, the paths that held it: a later clean may have removed a keeper."""
    copies: dict[str, dict[str, None]] = defaultdict(dict)
    for intent in (intent for journal in reversed(journals) for intent in journal.intents):
        copies[intent.keeper_digest or intent.digest][intent.keeper] = None
        copies[intent.digest][intent.path] = None
    return copies


class Restorer:
    def __init__(self, journal: Journal, journals: Sequence[Journal]) -> None:
        self._action = journal.action
        self._copies = known_copies(journals)
        for intent in (intent for other in journals for intent in other.intents if intent.stored):
            self._copies[intent.digest][intent.stored or ""] = None
        self._restored: dict[tuple[str, str], str] = {}

    def restore(self, intent: Intent) -> bool:
        """Whether there was anything to do."""
        require_real_folder(os.path.dirname(intent.path))
        files.discard(intent.temporary)
        if intent.stored:
            files.discard(files.temporary_beside(intent.stored, intent))
        action = "quarantine" if intent.stored else self._action
        ours = self._is_our_link(action, intent)
        if os.path.lexists(intent.path) and not ours:
            if action == "reflink" or digest_of(intent.path) == intent.digest:
                return False
            kept = f"; the old one is still at {quote(intent.stored)}" if intent.stored else ""
            raise Refused(f"Another file has this name now, and is left as it is{kept}")
        if action == "reflink":  # which never changed a name, a byte or a time
            return False
        files.make_folders(os.path.dirname(intent.path))
        if intent.stored and os.path.lexists(intent.stored):
            files.move(intent.stored, intent.path, intent, lambda: None)
        elif not self._relink(intent, ours):
            files.write_copy(
                self._source(intent), intent.path, intent, os.replace if ours else rename_new
            )
        self._restored[intent.inode, intent.digest] = intent.path
        return True

    def _is_our_link(self, action: str, intent: Intent) -> bool:
        with suppress(OSError):
            if action == "symlink":
                return os.readlink(intent.path) == intent.keeper
            status = os.lstat(intent.path)
            if action == "hardlink" and (
                status.st_ino == intent.keeper_inode
                or os.path.samestat(status, os.lstat(intent.keeper))
            ):
                return digest_of(intent.path) == intent.digest  # an edit since then must stay
        return False

    def _relink(self, intent: Intent, replace: bool) -> bool:
        """Names that were hard links to one file become that again."""
        if first := self._restored.get((intent.inode, intent.digest)):
            with suppress(OSError):
                os.link(first, intent.temporary)
                (os.replace if replace else rename_new)(intent.temporary, intent.path)
                return True
            files.discard(intent.temporary)
        return False

    def _source(self, intent: Intent) -> str:
        for path in intent.keeper, intent.path, *self._copies.get(intent.digest, ()):
            if digest_of(path) == intent.digest:
                return path
        if intent.keeper_digest:
            raise Refused("It is no longer in quarantine, and its keeper is another version")
        hint = ". Look in the trash" if self._action == "trash" else ""
        raise Refused(f"Its keeper {quote(intent.keeper)} is gone or has changed{hint}")
