"""Where quarantined files lie. That alone says where they came from, should a journal be lost.

BASE/.axdup-quarantine/clean-1-TIME-TOKEN-here/a/1.jpg was BASE/a/1.jpg, and with `--quarantine`,
BASE/.axdup-quarantine/clean-1-TIME-TOKEN-root/a/1.jpg was /a/1.jpg.
"""

import errno
import functools
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from axdup.change.file_writes import make_folders, remove_empty
from axdup.change.journal import Journal
from axdup.model.filters import QUARANTINE
from axdup.model.journal import Intent
from axdup.model.paths import is_within, with_parents

_NAME = re.compile(
    r"(?P<command>backup|clean|import|repair)-(?P<number>\d+)-(?P<day>\d{4}-\d\d-\d\d)"
    r"T(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?:-[0-9a-f]+-(?P<start>here|root))?"
)


@dataclass(frozen=True, order=True)
class Quarantine:
    """The folder that one clean, import, repair or backup made."""

    folder: str

    @property
    def _parts(self) -> re.Match[str]:
        parts = _NAME.fullmatch(os.path.basename(self.folder))
        assert parts
        return parts

    @property
    def name(self) -> str:
        return f"{self._parts['command']}-{self.number}"

    @property
    def number(self) -> int:
        return int(self._parts["number"])

    @property
    def time(self) -> str:
        return "{day}T{hour}:{minute}:{second}".format_map(self._parts.groupdict())

    @property
    def base(self) -> str:
        return os.path.dirname(os.path.dirname(self.folder))

    @functools.cached_property
    def has_full_paths(self) -> bool:
        if start := self._parts["start"]:
            return start == "root"
        # The names that earlier releases gave do not say, so it goes by which folders there are.
        return all(
            os.path.isdir(f"/{name}") and not os.path.lexists(os.path.join(self.base, name))
            for name in os.listdir(self.folder)
        )

    def origin_of(self, stored: str) -> str:
        start = "/" if self.has_full_paths else self.base
        return os.path.join(start, os.path.relpath(stored, self.folder))


def quarantines_in(path: str) -> list[Quarantine]:
    """`path` is a quarantine, a `.axdup-quarantine` folder, or the folder that has that."""
    if os.path.isdir(path) and _is_quarantine(path):
        return [Quarantine(path)]
    top = path if os.path.basename(path) == QUARANTINE else os.path.join(path, QUARANTINE)
    if not os.path.isdir(top) or os.path.islink(top):
        return []
    with os.scandir(top) as entries:
        folders = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return [Quarantine(folder) for folder in folders if _is_quarantine(folder)]


def quarantines_of(journal: Journal) -> set[Quarantine]:
    folders = {os.path.dirname(x.stored) for x in journal.all_intents if x.stored}
    inside = {path for folder in folders for path in with_parents(folder)}
    return {Quarantine(path) for path in inside if _is_quarantine(path)}


def _is_quarantine(path: str) -> bool:
    top, name = os.path.split(path)
    return os.path.basename(top) == QUARANTINE and bool(_NAME.fullmatch(name))


class QuarantinePlaces:
    def __init__(self, journal: Journal, elsewhere: str | None) -> None:
        time, start = journal.time.replace(":", ""), "root" if elsewhere else "here"
        # Two state folders may each begin a clean of one number in one second.
        self._name = f"{journal.name}-{time}-{os.urandom(2).hex()}-{start}"
        self._elsewhere = elsewhere
        self._bases: dict[str, str] = {}

    def place_for(self, path: str, root: str) -> str:
        """`root` is the scanned folder, or the drive, that the path is in."""
        if self._elsewhere:
            return os.path.join(self._elsewhere, QUARANTINE, self._name, path.lstrip("/"))
        folder = os.path.dirname(path)
        if folder not in self._bases:
            self._bases[folder] = _base(folder, root)
        base = self._bases[folder]
        return os.path.join(base, QUARANTINE, self._name, path[len(base) :].lstrip("/"))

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


def held_at(intent: Intent) -> str | None:
    """Its place in quarantine, if a file is there."""
    return intent.stored if intent.stored and os.path.lexists(intent.stored) else None


def tidy(intents: Iterable[Intent]) -> bool:
    """Remove their folders in quarantine that are empty. False if the disk failed at that."""
    folders = {os.path.dirname(intent.stored) for intent in intents if intent.stored}
    inside = {p for folder in folders for p in with_parents(folder) if f"/{QUARANTINE}/" in f"{p}/"}
    return errno.EIO not in remove_empty(inside)
