"""What waits in the quarantines of backups. This goes by the disk, and so needs no journal."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from axdup.change.journal import Journal
from axdup.change.quarantine import Quarantine
from axdup.model.journal import Intent, QuarantineIntent
from axdup.model.report import Skipped
from axdup.undoing import unlisted_files


class BackupQuarantines(NamedTuple):
    """Those of one run, which may have served several backups."""

    journal: Journal
    folders: Collection[Quarantine]


class WaitingFiles(NamedTuple):
    duplicates: list[QuarantineIntent]  # each with a keeper in its own backup
    last_copies: list[Intent]
    unreadable: list[Skipped]


def sort_waiting_files(runs: Iterable[BackupQuarantines]) -> WaitingFiles:
    by_backup: dict[str, list[Intent]] = defaultdict(list)
    waiting = WaitingFiles([], [], [])
    for log, folders in runs:
        # Under its journal's working name, a file that a killed purge set aside is found again.
        journalled = {intent.stored: intent.temporary for intent in log.intents if intent.stored}
        for folder in sorted(folders):
            found = unlisted_files.all_in(folder)
            waiting.unreadable.extend(found.unreadable)
            by_backup[folder.base] += (
                replace(x, temporary=journalled.get(x.stored or "", x.temporary))
                for x in found.intents
            )
    for backup, intents in by_backup.items():
        duplicates = {x.stored: x for x in unlisted_files.with_keepers(intents, [backup])}
        waiting.duplicates.extend(duplicates.values())
        waiting.last_copies.extend(x for x in intents if x.stored not in duplicates)
    return waiting
