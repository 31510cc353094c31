"""The history: its scans, what each change did, and how much of that still stands."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from axdup.catalogue.history import scans
from axdup.catalogue.state_folder import State
from axdup.change import journal, recovery
from axdup.change.journal import Journal, load_all
from axdup.change.quarantine import held_at
from axdup.fs.volumes import Volumes
from axdup.model.errors import AxdupError, Unwritable
from axdup.model.filters import QUARANTINE
from axdup.model.history import CleanSummary, History
from axdup.model.journal import (
    AdditionIntent,
    ArrivalIntent,
    FolderIntent,
    Intent,
    MirrorRenameIntent,
    RemovalIntent,
    RepairIntent,
    RmdirIntent,
)

# "unheld" is neither back nor in quarantine, as after a purge. "away" is on an unplugged drive.
_Standing = Literal["stands", "undone", "unheld", "away", "blocked"]


class PastFile(NamedTuple):
    path: str
    size: int
    standing: _Standing
    is_version: bool  # whether its keeper is no exact copy
    is_written: bool  # whether it was carried to a keeper


class PastChange(NamedTuple):
    name: str
    time: str
    action: str
    status: str
    can_be_undone: bool
    is_purged: bool
    folders: list[str]
    sources: list[str]  # the folders that an import read
    files: list[PastFile]


def past_changes(state: State) -> list[PastChange]:
    """The latest first. Takes no lock, and looks at the files as they are now."""
    journals = reversed(journal.load_all(state.journals, with_backups=True))
    return [_change(log) for log in journals if log.intents or log.has_hole]


def past_change(state: State, name: str) -> PastChange:
    for log in journal.load_all(state.journals, with_backups=True):
        if log.name == name:
            return _change(log)
    raise AxdupError(f"The history has no {name!r}.")


def _change(log: Journal) -> PastChange:
    intents, volumes = _file_intents(log), Volumes()
    files = {intent.path: _file(log, intent, volumes) for intent in intents}
    for intent in log.brought_back:
        files.setdefault(intent.path, _file(log, intent, volumes)._replace(standing="undone"))
    status = log.shown_status
    # An undo that left some files stuck notes nothing in the journal.
    if status in ("finished", "purged") and any(f.standing == "undone" for f in files.values()):
        status = "partly undone"
    return PastChange(
        name=log.name,
        time=log.time,
        action=log.action,
        status=status,
        can_be_undone=log.can_be_undone or bool(log.lost),
        is_purged="purged" in log.events,
        folders=_folders(intents or log.intents),
        sources=_common([intent.source for intent in log.imports]),
        files=list(files.values()),
    )


def _file(log: Journal, intent: Intent, volumes: Volumes) -> PastFile:
    return PastFile(
        intent.path,
        intent.size,
        _standing(log, intent, volumes),
        is_version=isinstance(intent, RemovalIntent) and bool(intent.keeper_digest),
        is_written=isinstance(intent, AdditionIntent),
    )


def _standing(log: Journal, intent: Intent, volumes: Volumes) -> _Standing:
    if intent.path in log.lost:
        return "unheld"
    if "undone" in log.events:
        return "undone"
    is_there = os.path.lexists(intent.path)
    if isinstance(intent, ArrivalIntent | AdditionIntent):
        return "stands" if is_there else _absence(intent.path, intent.volume, volumes)
    if held_at(intent):
        return "blocked" if is_there and not isinstance(intent, RepairIntent) else "stands"
    if not is_there and "purged" in log.events:
        return "unheld" if intent.stored else "stands"
    if not is_there:
        return _absence(intent.stored, intent.stored_volume, volumes) if intent.stored else "stands"
    return "undone" if _is_back(intent) else "stands"


def _absence(path: str, volume: str | None, volumes: Volumes) -> _Standing:
    with suppress(OSError):
        if volume in (None, volumes.holding(path)):
            return "unheld"
    return "away"


def _is_back(intent: Intent) -> bool:
    """A repaired or reflinked file looks the same before and after an undo."""
    if isinstance(intent, RepairIntent) or intent.action == "reflink":
        return False
    with suppress(OSError):
        if isinstance(intent, RemovalIntent) and recovery.is_link_to_keeper(intent):
            return False
        return os.lstat(intent.path).st_size == intent.size
    return False


def _folders(intents: Iterable[Intent]) -> list[str]:
    """A journal does not name the scanned folders, but each has a quarantine of its own."""
    by_place = defaultdict(list)
    for intent in intents:
        if not isinstance(intent, AdditionIntent):
            quarantine = (intent.stored or "").partition(f"/{QUARANTINE}/")[0]
            by_place[intent.volume, quarantine].append(intent.path)
    return sorted({folder for paths in by_place.values() for folder in _common(paths)})


def _common(paths: list[str]) -> list[str]:
    return [os.path.commonpath(list(set(map(os.path.dirname, paths))))] if paths else []


def history(state: State) -> History:
    """Takes no lock, so that it answers while a scan runs."""
    with suppress(Unwritable):  # old scans can be listed from where they are
        state.check()
    return History(
        scans=tuple(scan.summary() for scan in scans(state)),
        cleans=tuple(map(_clean_summary, load_all(state.journals, with_backups=True))),
    )


def _file_intents(journal: Journal) -> list[Intent]:
    intents = journal.imports or journal.intents  # a file that was moved counts once
    renamed = {x.origin for x in intents if isinstance(x, MirrorRenameIntent)}
    files = (intent for intent in intents if not isinstance(intent, FolderIntent | RmdirIntent))
    return [intent for intent in files if intent.stored not in renamed]


def _clean_summary(journal: Journal) -> CleanSummary:
    intents = _file_intents(journal) + ([] if journal.imports else journal.brought_back)
    return CleanSummary(
        name=journal.name,
        time=f"{journal.time}Z",
        action=journal.action,
        files=len(intents),
        bytes=sum(intent.size for intent in intents),
        status=journal.shown_status,
    )
