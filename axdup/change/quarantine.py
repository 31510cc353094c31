"""Where quarantined files lie."""

import errno
import os
from collections.abc import Iterable

from axdup.change.files import make_folders
from axdup.change.journal import Journal
from axdup.model.filters import QUARANTINE
from axdup.model.journal import Intent
from axdup.model.paths import is_within, with_parents
from axdup.model.plan import PlannedOperation


class QuarantinePlaces:
    def __init__(self, journal: Journal, elsewhere: str | None) -> None:
        self._name = f"{journal.name}-{journal.time.replace(':', '')}"
        self._elsewhere = elsewhere
        self._bases: dict[str, str] = {}

    def place_for(self, operation: PlannedOperation) -> str:
        if self._elsewhere:
            return os.path.join(self._elsewhere, QUARANTINE, self._name, operation.path.lstrip("/"))
        folder = os.path.dirname(operation.path)
        if folder not in self._bases:
            self._bases[folder] = _base(folder, operation.root)
        base = self._bases[folder]
        return os.path.join(base, QUARANTINE, self._name, operation.path[len(base) :].lstrip("/"))

    def prepare(self, place: str) -> None:
        folder = os.path.dirname(place)
        if not os.path.isdir(folder):
            # A clean's own folders are private, since its files may come from folders that were.
            shared = os.path.dirname(folder[: folder.rindex(self._name)])
            make_folders(shared, lambda _: 0o777, synced=bool(self._elsewhere))
            make_folders(folder, synced=bool(self._elsewhere))


def _base(folder: str, root: str) -> str:
    """The topmost writable folder under the root that is on the same file system."""
    device, base = os.stat(folder).st_dev, folder
    for candidate in with_parents(folder):
        if not is_within(candidate, root) or os.stat(candidate).st_dev != device:
            break
        if os.access(candidate, os.W_OK):
            base = candidate
    return base


def tidy(journal: Journal) -> bool:
    """Remove the quarantine's folders that are empty. False if the disk failed at that."""
    return tidy_after(journal.intents + journal.taken_back)


def tidy_after(intents: Iterable[Intent]) -> bool:
    folders = {os.path.dirname(intent.stored) for intent in intents if intent.stored}
    inside = {p for folder in folders for p in with_parents(folder) if f"/{QUARANTINE}/" in f"{p}/"}
    tidied = True
    for folder in sorted(inside, reverse=True):
        try:
            os.rmdir(folder)
        except OSError as error:
            if error.errno == errno.EIO:
                tidied = False
    return tidied
