"""Empty the quarantine of the files that still have a copy outside it."""

import functools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from msgspec.structs import replace

from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.state_folder import State, as_state
from axdup.change import distinct_files, file_writes, quarantine, recovery, repairs
from axdup.change.changed_bytes import record_unequal
from axdup.change.compare_with_keeper import Pair, Unequal, require_real_folder
from axdup.change.distinct_files import delete_copy
from axdup.change.journal import Journal, known_copies
from axdup.fs import progress
from axdup.fs.aliases import Aliases
from axdup.fs.atomic import delete_closed
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import digest_at
from axdup.fs.system import sync_all_disks
from axdup.model.arguments import StrPath, as_duration
from axdup.model.cleaning import Operation
from axdup.model.journal import Intent, LitterIntent, RemovalIntent, RepairIntent
from axdup.model.paths import is_within
from axdup.model.plan import Digests
from axdup.model.report import Skipped
from axdup.retiring.retire_operations import require_unchanged
from axdup.undoing import unlisted_files
from axdup.undoing.backup_quarantines import BackupQuarantines, sort_waiting_files
from axdup.undoing.carried_tags import Carried, require_tags_beside
from axdup.undoing.quarantines import Quarantines

_Intent = TypeVar("_Intent", bound=Intent)

_UNDO = "`axdup undo` brings it back"
_BAD_KEEPER = "This keeper is damaged. If it is on a named drive, run `axdup verify --repair`"
_UNPROVEN = f"It has no exact copy, and its journal is damaged. {_UNDO}"
_BY_HAND = "Delete these damaged bytes by hand if you do not need them"
_OTHER_KEEPERS = 3  # more than one, since one may be the quarantined file under another path


@dataclass(frozen=True)
class Purged:
    """What a purge deleted from the quarantine, or would.

    `operations`, `reclaimable_bytes`: the deletions, and what they free.
    `skipped`: kept, since no copy outside could be shown to be equal.
    `versions`: not done, since these files have only another version outside.
    `by_rule`: those of `versions` that no person chose to drop.
    `last_copies`: what backups kept of edited and deleted files. With `last_copies=True` they are
        in `operations` too.
    `recent`: not done, since their clean is younger than `older_than`.
    `unknown`: quarantines that were left alone, since no journal knows them.
    `damage`: which journals are damaged, of those with files in quarantine.
    """

    operations: tuple[Operation, ...]
    skipped: tuple[Skipped, ...]
    versions: tuple[Operation, ...]
    reclaimable_bytes: int
    by_rule: tuple[Operation, ...] = ()
    recent: tuple[Operation, ...] = ()
    unknown: tuple[str, ...] = ()
    damage: str = ""
    last_copies: tuple[Operation, ...] = ()


def purge(
    quarantine: StrPath | None = None,
    *,
    apply: bool = False,
    last_copies: bool = False,
    older_than: str | timedelta | None = None,
    state: StrPath | None = None,
) -> Purged:
    """Empty the quarantine, as `axdup purge` does. Without `apply`, only say what would go.

    `older_than`, such as "30d", spares what was quarantined more recently. `quarantine` is
    the path of the only one to purge, which needs no journal. What has no exact copy goes only
    with `last_copies`: dropped versions, and what a backup kept of edited and deleted files.
    """
    age = None if older_than is None else as_duration(older_than)
    path = None if quarantine is None else os.fspath(quarantine)
    return purge_quarantines(
        as_state(state), path, age, apply=apply, is_reviewed=lambda _: last_copies
    )


def purge_quarantines(
    state: State,
    path: str | None = None,
    age: timedelta | None = None,
    *,
    apply: bool,
    is_reviewed: Callable[[str], bool],
    with_backups: bool = True,
) -> Purged:
    """`is_reviewed` says of a place in quarantine whether its file may go with no exact copy."""
    with state.locked(migrating=False) as folder:
        quarantines = Quarantines(folder)
        chosen = quarantines.to_purge(path, apply)
        with Aliases() as aliases:
            purger = _Purger(quarantines.journals, aliases, apply, is_reviewed, chosen.only)
            purger.purge_all(chosen.journals, age)
            purger.purge_backups(chosen.backups if with_backups else (), age)
        keepers = {keeper: stored for stored, keeper in purger.unequal}
        damaged = sorted(record_unequal(str(folder.workdir), keepers.items()))
        unknown = () if path else tuple(found.folder for found in quarantines.unknown)
    return Purged(
        operations=tuple(purger.deleted),
        skipped=(*chosen.skipped, *purger.skipped, *(Skipped(x, _BAD_KEEPER) for x in damaged)),
        versions=tuple(purger.versions),
        reclaimable_bytes=purger.freed,
        by_rule=tuple(purger.by_rule),
        recent=tuple(purger.recent),
        unknown=unknown,
        damage=chosen.damage,
        last_copies=tuple(purger.last_copies),
    )


def _is_due(journal: Journal, older_than: timedelta | None) -> bool:
    if not older_than:
        return True
    try:
        began = datetime.fromisoformat(journal.time).replace(tzinfo=UTC)
    except ValueError:  # what cannot be dated is not known to be old
        return False
    return datetime.now(UTC) - began >= older_than


def _held(intents: Iterable[_Intent]) -> list[tuple[_Intent, str]]:
    return [(intent, stored) for intent in intents if (stored := quarantine.held_at(intent))]


def _put_back(intent: Intent) -> None:
    with suppress(Refused, OSError):  # an undo will tell of it
        recovery.put_back(intent)


def dropped_versions(journals: Iterable[Journal]) -> dict[str, RemovalIntent]:
    """By digest."""
    standing = (journal for journal in journals if "undone" not in journal.events)
    return {x.digest: x for log in standing for x in log.removals if x.keeper_digest}


def with_last_keeper(intent: RemovalIntent, dropped: Mapping[str, RemovalIntent]) -> RemovalIntent:
    """A later review, or the rule, may have dropped the keeper for another version."""
    for _ in dropped:
        later = dropped.get(intent.keeper_digest or intent.digest)
        if not later or os.path.lexists(intent.keeper):
            break
        by_rule = intent.by_rule or later.by_rule
        intent = replace(
            intent, by_rule=by_rule, keeper=later.keeper, keeper_digest=later.keeper_digest
        )
    return intent


class _Purger:
    def __init__(
        self,
        journals: Sequence[Journal],
        aliases: Aliases,
        apply: bool,
        is_reviewed: Callable[[str], bool],
        only: Sequence[quarantine.Quarantine] | None,
    ) -> None:
        self.deleted: list[Operation] = []  # or would be
        self.skipped: list[Skipped] = []
        self.versions: list[Operation] = []
        self.by_rule: list[Operation] = []
        self.recent: list[Operation] = []
        self.last_copies: list[Operation] = []
        self.unequal: set[tuple[str, str]] = set()  # quarantined files, each with its keeper
        self.freed = 0
        self._aliases, self._apply, self._is_reviewed = aliases, apply, is_reviewed
        self._only = only
        self._carried, self._copies = Carried(journals), known_copies(journals)
        self._dropped = dropped_versions(journals)
        self._names_gone: Counter[tuple[int, int]] = Counter()
        self._check_folder = functools.cache(require_real_folder)
        self._places = places_now()
        self._other_keepers = functools.cache(self._find_other_keepers)

    def _chosen(self, intents: Iterable[_Intent]) -> list[tuple[_Intent, str]]:
        """Those that are held, in a quarantine that is to be purged."""
        return [
            (intent, stored)
            for intent, stored in _held(intents)
            if not self._only or any(is_within(stored, x.folder) for x in self._only)
        ]

    def purge_all(self, journals: Sequence[Journal], older_than: timedelta | None) -> None:
        due, recent = [], []
        for journal in journals:
            if not _is_due(journal, older_than):
                recent.append(journal)
                continue
            if self._apply and journal.status in ("finished", "interrupted"):
                for intent in journal.removals:
                    if intent.stored:
                        _put_back(intent)
            due.append((journal, self._chosen(journal.removals)))
        for intent, stored in self._chosen(x for journal in recent for x in journal.removals):
            self.recent.append(Operation("delete", stored, intent.keeper, intent.size))
        for repair, stored in self._chosen(x for journal in recent for x in journal.repairs):
            self.recent.append(Operation("delete", stored, repair.path, repair.size))
        progress.stage("Checking", sum(intent.size for _, held in due for intent, _ in held), "B")
        if self._apply:
            sync_all_disks()
        for journal, held in due:
            self._purge_journal(journal, held)

    def purge_backups(
        self, runs: Sequence[BackupQuarantines], older_than: timedelta | None
    ) -> None:
        due = []
        for run in runs:
            if not _is_due(run.journal, older_than):
                files = (file for x in sorted(run.folders) for file in unlisted_files.sizes_in(x))
                self.recent += (Operation("delete", path, "", size) for path, size in files)
                continue
            for intent in run.journal.intents:
                if self._apply and intent.stored:
                    _put_back(intent)
            due.append(run)
        holding = [log for log, _ in due if _held(log.intents)]
        waiting = sort_waiting_files(due)
        self.skipped += waiting.unreadable
        for duplicate, stored in _held(waiting.duplicates):
            self._purge_copy(duplicate, stored)
        for intent, stored in _held(waiting.last_copies):
            self._purge_last_copy(intent, stored)
        if self._apply:
            quarantine.tidy([*waiting.duplicates, *waiting.last_copies])
            for log in holding:
                if not _held(log.intents):
                    log.note("purged")

    def _purge_last_copy(self, intent: Intent, stored: str) -> None:
        operation = Operation("delete", stored, "", intent.size)
        if self._is_reviewed(stored):
            try:
                status = os.lstat(stored)
                if self._apply:
                    delete_closed(stored)
            except (Refused, OSError) as error:
                self.skipped.append(Skipped(stored, explain(error)))
                return
            self.deleted.append(operation)
            self._count(status)
        self.last_copies.append(operation)

    def _purge_journal(self, journal: Journal, held: list[tuple[RemovalIntent, str]]) -> None:
        deleted_before = len(self.deleted)
        for intent, stored in held:
            intent = self._carried.with_grown_keeper(with_last_keeper(intent, self._dropped))
            if intent.keeper_digest and not self._is_reviewed(stored):
                self.versions.append(Operation("delete", stored, intent.keeper, intent.size))
                if intent.by_rule:
                    self.by_rule.append(self.versions[-1])
            elif intent.keeper_digest and journal.has_hole:  # which may hide what it carried
                self.skipped.append(Skipped(stored, _UNPROVEN))
            else:
                self._purge_copy(intent, stored)
            progress.advance(intent.size)
        # While a file of a retired folder stays, so does its litter, for an undo.
        if len(self.deleted) - deleted_before == len(held):
            all_litter = (x for x in journal.intents if isinstance(x, LitterIntent))
            for litter, stored in self._chosen(all_litter):
                self._purge_without_copy(litter, stored)
        for repair, stored in self._chosen(journal.repairs):
            self._purge_without_copy(repair, stored)
        if self._apply and (held or len(self.deleted) > deleted_before):
            quarantine.tidy(journal.all_intents)
            if not any(map(quarantine.held_at, journal.intents)):
                journal.note("purged")

    def _purge_copy(self, intent: RemovalIntent, stored: str) -> None:
        refusals = []
        for keeper in self._keepers(intent):
            try:
                self._delete(intent, stored, keeper)
            except (Refused, OSError) as error:
                refusals.append(explain(error))
                if isinstance(error, Unequal):
                    self.unequal.add(error.paths)
                if self._apply:
                    _put_back(intent)
            else:
                self.deleted.append(Operation("delete", stored, keeper, intent.size))
                return
        self.skipped.append(Skipped(stored, f"{refusals[0]}. {_UNDO}"))

    def _purge_without_copy(self, intent: LitterIntent | RepairIntent, stored: str) -> None:
        """Litter needs none, and damaged bytes have only their repaired file."""
        keeper, advice = (
            ("", _UNDO) if isinstance(intent, LitterIntent) else (intent.path, _BY_HAND)
        )
        try:
            status = os.lstat(stored)
            if isinstance(intent, LitterIntent):
                require_unchanged(intent, stored)
            else:
                repairs.require_purgeable(intent, status)
            if self._apply:
                delete_closed(stored)
        except (Refused, OSError) as error:
            self.skipped.append(Skipped(stored, f"{explain(error)}. {advice}"))
            return
        self.deleted.append(Operation("delete", stored, keeper, intent.size))
        if intent.size:
            self._count(status)

    def _keepers(self, intent: RemovalIntent) -> Iterator[str]:
        yield intent.keeper
        yield from self._other_keepers(intent.keeper_digest or intent.digest)

    def _find_other_keepers(self, digest: str) -> list[str]:
        """Once for each content, or thousands of copies would each try all the others' names."""
        found: list[str] = []
        for path in self._copies[digest]:
            with suppress(Refused, OSError):
                if len(found) < _OTHER_KEEPERS and digest_at(path) == digest:
                    found.append(path)
        return found

    def _delete(self, intent: RemovalIntent, stored: str, keeper: str) -> None:
        self._check_folder(os.path.dirname(keeper))
        if why := self._places.of(keeper).why_transient:
            raise Refused(f"Its keeper is {why}")
        if self._places.may_be_mirrors(intent.path, keeper):
            raise Refused(
                "Its keeper has its path in another synced folder, and may go with a sync"
            )
        self._carried.require_still_held(intent)
        reviewed = Digests(intent.digest, intent.keeper_digest) if intent.keeper_digest else None
        with Pair(stored, keeper, reviewed) as pair:
            distinct_files.require_two_files(stored, keeper, self._aliases)
            pair.compare()
            require_tags_beside(keeper, intent)
            status = pair.copy.status
            if self._apply:
                pair.lock()
                pair.copy.require_untouched()
                delete_copy(pair, file_writes.beside(stored, intent.aside))
        self._count(status)

    def _count(self, status: os.stat_result) -> None:
        """A file's space is freed with its last name."""
        identity = status.st_dev, status.st_ino
        self._names_gone[identity] += 1
        if status.st_nlink == (1 if self._apply else self._names_gone[identity]):
            self.freed += status.st_size
