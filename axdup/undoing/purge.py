"""Empty the quarantine of the files that still have a copy outside it."""

import dataclasses
import functools
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice

from msgspec.structs import replace

from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.state_folder import State
from axdup.change import distinct_files, file_writes, quarantine, recovery, repairs
from axdup.change.changed_bytes import record_unequal
from axdup.change.compare_with_keeper import Pair, Unequal, digest_of, require_real_folder
from axdup.change.distinct_files import delete_copy
from axdup.change.journal import Journal, known_copies
from axdup.fs.aliases import Aliases
from axdup.fs.atomic import delete_closed
from axdup.fs.errors import Refused, explain
from axdup.fs.progress import Listener
from axdup.fs.system import sync_all_disks
from axdup.model.cleaning import Operation, Purged
from axdup.model.journal import LitterIntent, RemovalIntent, RepairIntent
from axdup.model.plan import Digests
from axdup.model.report import Skipped
from axdup.retiring.retire_operations import require_unchanged
from axdup.undoing.carried_tags import Carried, require_tags_beside
from axdup.undoing.quarantines import Quarantines

_BAD_KEEPER = "This keeper is damaged. If it is on a named drive, run `axdup verify --repair`"
_UNPROVEN = "It has no exact copy, and its journal is damaged. `axdup undo` brings it back"
_OTHER_KEEPERS = 3  # more than one, since one may be the quarantined file under another path


def purge(
    state: State,
    *,
    apply: bool,
    reviewed: bool = False,
    older_than: timedelta | None = None,
    listener: Listener | None = None,
    path: str | None = None,
) -> Purged:
    """With `path`, only the quarantines there, even if this state folder does not know them."""
    with state.locked():
        quarantines = Quarantines(state)
        chosen = quarantines.to_purge(path, apply)
        unequal: set[tuple[str, str]] = set()
        purged = purge_journals(
            quarantines.journals,
            only=chosen.journals,
            apply=apply,
            reviewed=reviewed,
            older_than=older_than,
            listener=listener,
            on_unequal=unequal.update,
        )
        keepers = {keeper: stored for stored, keeper in unequal}
        damaged = sorted(record_unequal(str(state.workdir), keepers.items()))
        unknown = () if path else tuple(found.folder for found in quarantines.unknown)
    skipped = (*chosen.skipped, *purged.skipped, *(Skipped(x, _BAD_KEEPER) for x in damaged))
    return dataclasses.replace(purged, skipped=skipped, unknown=unknown, damage=chosen.damage)


def purge_journals(
    journals: Sequence[Journal],
    *,
    only: Sequence[Journal] | None = None,
    apply: bool,
    reviewed: bool = False,
    older_than: timedelta | None = None,
    listener: Listener | None = None,
    on_unequal: Callable[[set[tuple[str, str]]], None] = lambda _: None,
) -> Purged:
    """`only` are the journals to purge, if not all."""
    chosen = journals if only is None else only
    standing = (journal for journal in journals if "undone" not in journal.events)
    dropped = {
        intent.digest: intent
        for journal in standing
        for intent in journal.removals
        if intent.keeper_digest
    }
    due = {journal.number: journal for journal in chosen if _is_due(journal, older_than)}
    held = [(journal, list(_held(journal, apply))) for journal in due.values()]
    recent = [
        Operation("delete", stored, intent.keeper, intent.size)
        for journal in chosen
        if journal.number not in due
        for intent, stored in _held(journal, apply=False)
    ]
    recent += (
        Operation("delete", intent.stored, intent.path, intent.size)
        for journal in chosen
        if journal.number not in due
        for intent in journal.repairs
        if intent.stored and os.path.lexists(intent.stored)
    )
    if listener:
        total = sum(intent.size for _, found in held for intent, _ in found)
        listener.stage("Checking", total, "B")
    if apply:
        sync_all_disks()
    versions, by_rule = [], []
    with Aliases() as aliases:
        purger = _Purger(journals, aliases, apply)
        for journal, found in held:
            deleted_before = len(purger.deleted)
            for intent, stored in found:
                intent = purger.carried.with_grown_keeper(_with_last_keeper(intent, dropped))
                if intent.keeper_digest and not reviewed:
                    versions.append(Operation("delete", stored, intent.keeper, intent.size))
                    if intent.by_rule:
                        by_rule.append(versions[-1])
                elif intent.keeper_digest and journal.has_hole:  # which may hide what it carried
                    purger.skipped.append(Skipped(stored, _UNPROVEN))
                else:
                    purger.purge(intent, stored)
                if listener:
                    listener.advance(intent.size)
            # While a file of a retired folder stays, so does its litter, for an undo.
            if len(purger.deleted) - deleted_before == len(found):
                for item, stored in _held_litter(journal):
                    purger.purge_litter(item, stored)
            for repair in journal.repairs:
                purger.purge_damaged(repair)
            if apply and (found or len(purger.deleted) > deleted_before):
                quarantine.tidy(journal)
                places = (intent.stored for intent in journal.intents if intent.stored)
                if not any(map(os.path.lexists, places)):
                    journal.note("purged")
    on_unequal(purger.unequal)
    return Purged(
        operations=tuple(purger.deleted),
        skipped=tuple(purger.skipped),
        versions=tuple(versions),
        reclaimable_bytes=purger.freed,
        by_rule=tuple(by_rule),
        recent=tuple(recent),
    )


def _is_due(journal: Journal, older_than: timedelta | None) -> bool:
    if not older_than:
        return True
    try:
        began = datetime.fromisoformat(journal.time).replace(tzinfo=UTC)
    except ValueError:  # what cannot be dated is not known to be old
        return False
    return datetime.now(UTC) - began >= older_than


def _held(journal: Journal, apply: bool) -> Iterator[tuple[RemovalIntent, str]]:
    for intent in journal.removals:
        if not intent.stored:
            continue
        if apply and journal.status in ("finished", "interrupted"):
            with suppress(Refused, OSError):  # an undo will tell of it
                recovery.put_back(intent)
        if os.path.lexists(intent.stored):
            yield intent, intent.stored


def _held_litter(journal: Journal) -> Iterator[tuple[LitterIntent, str]]:
    for intent in journal.intents:
        if isinstance(intent, LitterIntent) and intent.stored and os.path.lexists(intent.stored):
            yield intent, intent.stored


def _with_last_keeper(intent: RemovalIntent, dropped: Mapping[str, RemovalIntent]) -> RemovalIntent:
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
    def __init__(self, journals: Sequence[Journal], aliases: Aliases, apply: bool) -> None:
        self.deleted: list[Operation] = []  # or would be
        self.skipped: list[Skipped] = []
        self.unequal: set[tuple[str, str]] = set()  # quarantined files, each with its keeper
        self.freed = 0
        self.carried = Carried(journals)
        self._copies, self._aliases, self._apply = known_copies(journals), aliases, apply
        self._names_gone: Counter[tuple[int, int]] = Counter()
        self._check_folder = functools.cache(require_real_folder)
        self._places = places_now()
        self._other_keepers = functools.cache(self._find_other_keepers)

    def purge(self, intent: RemovalIntent, stored: str) -> None:
        refusals = []
        for keeper in self._keepers(intent):
            try:
                self._delete(intent, stored, keeper)
            except (Refused, OSError) as error:
                refusals.append(explain(error))
                if isinstance(error, Unequal):
                    self.unequal.add(error.paths)
                with suppress(Refused, OSError):
                    if self._apply:
                        recovery.put_back(intent)
            else:
                self.deleted.append(Operation("delete", stored, keeper, intent.size))
                return
        self.skipped.append(Skipped(stored, f"{refusals[0]}. `axdup undo` brings it back"))

    def purge_litter(self, intent: LitterIntent, stored: str) -> None:
        try:
            require_unchanged(intent, stored)
            status = os.lstat(stored)
            if self._apply:
                delete_closed(stored)
        except (Refused, OSError) as error:
            self.skipped.append(Skipped(stored, f"{explain(error)}. `axdup undo` brings it back"))
            return
        self.deleted.append(Operation("delete", stored, "", intent.size))
        if intent.size:
            self._count(status)

    def purge_damaged(self, intent: RepairIntent) -> None:
        stored = intent.stored
        if not stored or not os.path.lexists(stored):
            return
        try:
            status = os.lstat(stored)
            repairs.require_purgeable(intent, status)
            if self._apply:
                delete_closed(stored)
        except (Refused, OSError) as error:
            why = f"{explain(error)}. Delete these damaged bytes by hand if you do not need them"
            self.skipped.append(Skipped(stored, why))
            return
        self.deleted.append(Operation("delete", stored, intent.path, intent.size))
        self._count(status)

    def _keepers(self, intent: RemovalIntent) -> Iterator[str]:
        yield intent.keeper
        yield from self._other_keepers(intent.keeper_digest or intent.digest)

    def _find_other_keepers(self, digest: str) -> list[str]:
        """Once for each content, or thousands of copies would each try all the others' names."""
        found = (path for path in self._copies[digest] if _has_digest(path, digest))
        return list(islice(found, _OTHER_KEEPERS))

    def _delete(self, intent: RemovalIntent, stored: str, keeper: str) -> None:
        self._check_folder(os.path.dirname(keeper))
        if why := self._places.of(keeper).why_transient:
            raise Refused(f"Its keeper is {why}")
        if self._places.may_be_mirrors(intent.path, keeper):
            raise Refused(
                "Its keeper has its path in another synced folder, and may go with a sync"
            )
        self.carried.require_still_held(intent)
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


def _has_digest(path: str, digest: str) -> bool:
    with suppress(OSError):
        return digest_of(path) == digest
    return False
