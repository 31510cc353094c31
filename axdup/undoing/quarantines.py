"""Undo and purge with what the quarantines hold, whether or not a journal still lists it."""

import functools
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from axdup.backups.drives import drives
from axdup.catalogue.history import scans
from axdup.catalogue.state_folder import State
from axdup.change import journal
from axdup.change.journal import Journal
from axdup.change.quarantine import Quarantine, held_at, quarantines_in, quarantines_of
from axdup.display import command_line, counted, quote
from axdup.fs.errors import reason
from axdup.model.errors import AxdupError
from axdup.model.filters import QUARANTINE
from axdup.model.journal import Intent
from axdup.model.paths import is_within
from axdup.model.report import Skipped
from axdup.undoing import unlisted_files
from axdup.undoing.backup_quarantines import BackupQuarantines

_NO_COPY = (
    "No journal lists it, and no exact copy lies in the quarantine's folder or in a scanned one."
    " `{command}` brings it back"
)


def _is_path(name: str) -> bool:
    """As opposed to a clean's name, number or time."""
    return "/" in name or name in (".", "..", QUARANTINE) or os.path.isdir(f"{name}/{QUARANTINE}")


def _quarantines_at(path: str) -> list[Quarantine]:
    try:
        found = quarantines_in(os.path.realpath(path))
    except OSError as error:
        raise AxdupError(f"Cannot read {quote(path)}: {reason(error)}.") from None
    if not found:
        raise AxdupError(f"{quote(path)} is no quarantine, and has no {QUARANTINE} in it.")
    return found


class ToPurge(NamedTuple):
    journals: list[Journal]  # with the files that they lacked, as far as those have copies
    skipped: list[Skipped]
    damage: str
    backups: list[BackupQuarantines]  # whose journals are not among the others
    only: list[Quarantine] | None  # those that were named. A journal may have others too


class Quarantines:
    """Use it under the state folder's lock."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.journals = journal.load_all(state.journals, with_backups=True)
        self._unlinked: dict[int, list[Quarantine]] = {}  # that their journal no longer names
        for log in self.journals:
            if log.has_hole or not log.events:
                self._link_by_name(log)

    @functools.cached_property
    def _scanned(self) -> list[str]:
        with suppress(AxdupError, OSError):  # an undo must not depend on the scans
            return sorted({root for scan in scans(self._state) for root in scan.settings.roots})
        return []

    @functools.cached_property
    def unknown(self) -> list[Quarantine]:
        """Those in scanned folders and on drives that no journal knows of."""
        tops = list(self._scanned)
        with suppress(AxdupError, OSError):
            if not self._state.has_old_scans():  # which would have to be migrated first
                tops += [drive.path for drive in drives(state=self._state) if drive.online]
        return unlisted_files.unknown_quarantines(tops, self.journals)

    def _link_by_name(self, log: Journal) -> None:
        numbered = [x for x in self.unknown if x.number == log.number and x.time <= log.time]
        time = log.time
        if not log.has_header:
            time = max((x.time for x in quarantines_of(log) or numbered), default=time)
        if own := [x for x in numbered if x.time == time]:
            self._unlinked[log.number] = own
            self.unknown = [x for x in self.unknown if x not in own]
            log.is_damaged = log.has_hole = True

    def to_undo(self, name: str | None) -> list[Journal]:
        """The latest first."""
        if name and _is_path(name):
            return self._at(name)[::-1]
        if name is None and not any(log.can_be_undone for log in self.journals) and self.unknown:
            raise AxdupError(
                "There is no clean to undo in this state folder. To restore a quarantine that it"
                f" does not know, run: {_undo_command(self.unknown[-1])}"
            )
        return [find_clean(self.journals, name)]

    def _at(self, path: str) -> list[Journal]:
        """The journals of the quarantines there, oldest first. A lost one gets a stand-in."""
        found = _quarantines_at(path)
        standing = (log for log in self.journals if "undone" not in log.events)
        owners = {x: log for log in standing for x in self.folders_of(log)}
        logs = (owners.get(x) or self._stand_in(x) for x in found)
        by_number = {log.number: log for log in logs}
        return sorted(by_number.values(), key=lambda log: (log.time, log.number))

    def folders_of(self, log: Journal) -> set[Quarantine]:
        return {*quarantines_of(log), *self._unlinked.get(log.number, ())}

    def _stand_in(self, found: Quarantine) -> Journal:
        number = -1 - len(self._unlinked)
        self._unlinked[number] = [found]
        action = journal.BACKUP if found.name.startswith(journal.BACKUP) else "quarantine"
        return Journal(None, number, found.time, action, lost_name=found.name)

    def unlisted(self, log: Journal) -> unlisted_files.Unlisted:
        standing = [other for other in self.journals if log.file or "undone" not in other.events]
        return unlisted_files.find(log, standing, self.folders_of(log))

    def to_purge(self, path: str | None, apply: bool) -> ToPurge:
        prepared, skipped, damage, backups = [], [], [], []
        only = _quarantines_at(path) if path else None
        for log in self._at(path) if path else self.journals:
            if log.action == journal.BACKUP:
                folders = self.folders_of(log)
                backups.append(BackupQuarantines(log, folders.intersection(only or folders)))
                continue
            if "undone" not in log.events:
                found = self.unlisted(log)
                skipped += found.unreadable
                if found.intents or (log.is_damaged and any(map(held_at, log.intents))):
                    damage += _words_on_damage(log)
                log = self._with_proven(log, found.intents, skipped, apply)
            prepared.append(log)
        return ToPurge(prepared, skipped, " ".join(damage), backups, only)

    def _with_proven(
        self, log: Journal, found: list[Intent], skipped: list[Skipped], apply: bool
    ) -> Journal:
        """Those with a copy are journalled anew, so that an undo works after their purge too."""
        if not found:
            return log
        folders = sorted(self.folders_of(log))
        beside = [x.base for x in folders if not x.has_full_paths]
        proven = unlisted_files.with_keepers(found, [*beside, *self._scanned])
        rest = {intent.stored for intent in found} - {intent.stored for intent in proven}
        for stored in sorted(filter(None, rest)):
            own = next(x for x in folders if is_within(stored, x.folder))
            skipped.append(Skipped(stored, _NO_COPY.format(command=_undo_command(own))))
        if not (apply and proven):
            log.index(proven, ())
            return log
        if not log.file:
            with self._state.explaining():
                log = journal.begin(self._state.journals, log.action, log.time)
            log.note("finished")
        log.add(proven, ())
        return log


def find_clean(journals: Sequence[Journal], name: str | None) -> Journal:
    """By default the last clean that is not undone.

    One that was just interrupted counts although it did nothing: the one before it is not meant.
    """
    for log in reversed(journals):
        if name in (log.name, str(log.number), log.time, f"{log.time}Z"):
            if log.status == "undone":
                raise AxdupError(f"{log.name} is undone already.")
            return log
        if name is None and (log.can_be_undone or (log is journals[-1] and not log.events)):
            return log
    if name is None:
        raise AxdupError("There is no clean to undo.")
    raise AxdupError(f"There is no clean {name!r}. `axdup history` lists them.")


def _undo_command(found: Quarantine) -> str:
    return command_line(["axdup", "undo", found.folder])


def _words_on_damage(log: Journal) -> list[str]:
    return [f"The journal {quote(str(log.file.path))} is damaged."] if log.file else []


def damage_of(log: Journal, found: Sequence[Intent]) -> str:
    if not log.file or not (log.is_damaged or found):
        return ""
    said = _words_on_damage(log)
    if found:
        said.append(
            f"It lacks {counted(len(found), 'file')} that lay in the quarantine, whose bytes"
            " could therefore not be checked."
        )
    if log.has_hole:
        said.append(
            "Whatever else it lacks, such as a deleted copy, was not undone."
            f" If a {QUARANTINE} folder is left, `axdup undo FOLDER` restores what is in it."
        )
    elif not found:
        said.append("Its spare copy had all that it lacks.")
    return " ".join(said)
