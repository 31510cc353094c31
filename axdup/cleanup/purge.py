"""Empty the quarantine of the files that still have a copy outside it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from axdup.cleanup import quarantine
from axdup.cleanup.journal import Intent, Journal
from axdup.cleanup.undo import known_copies
from axdup.cleanup.verify import Pair, Refused, explain, require_real_folder
from axdup.progress import Listener
from axdup.scanning.model import Skipped


class Purged(NamedTuple):
    gone: list[Intent]  # or would be
    kept: list[Skipped]
    versions: list[Intent]  # left alone, since only another version of each is outside


def purge(
    journals: Sequence[Journal],
    *,
    apply: bool,
    reviewed: bool = False,
    listener: Listener | None = None,
) -> Purged:
    copies = known_copies(journals)
    standing = (journal for journal in journals if "undone" not in journal.events)
    dropped = {i.digest: i for journal in standing for i in journal.intents if i.keeper_digest}
    held = [
        (
            journal,
            [
                (_with_last_keeper(i, dropped), i.stored)
                for i in journal.intents
                if i.stored and os.path.lexists(i.stored)
            ],
        )
        for journal in journals
    ]
    if listener:
        listener.stage("Checking", sum(i.size for _, files in held for i, _ in files), "B")
    if apply:
        os.sync()
    result = Purged([], [], [])
    for journal, files in held:
        for intent, stored in files:
            try:
                if intent.keeper_digest and not reviewed:
                    result.versions.append(intent)
                else:
                    others = copies[intent.keeper_digest or intent.digest]
                    _purge_one(intent, stored, [intent.keeper, *others], apply)
                    result.gone.append(intent)
            except (Refused, OSError) as error:
                result.kept.append(Skipped(stored, explain(error)))
            if listener:
                listener.advance(intent.size)
        if apply and files:
            quarantine.tidy(journal)
            if not any(os.path.lexists(stored) for _, stored in files):
                journal.note("purged")
    return result


def _with_last_keeper(intent: Intent, dropped: Mapping[str, Intent]) -> Intent:
    """A later review may have dropped the keeper for another version."""
    for _ in dropped:
        later = dropped.get(intent.keeper_digest or intent.digest)
        if not later or os.path.lexists(intent.keeper):
            break
        intent = replace(intent, keeper=later.keeper, keeper_digest=later.keeper_digest)
    return intent


def _purge_one(intent: Intent, stored: str, candidates: Iterable[str], apply: bool) -> None:
    reviewed = (intent.digest, intent.keeper_digest) if intent.keeper_digest else None
    refusal = None
    for candidate in candidates:
        try:
            require_real_folder(os.path.dirname(candidate))
            with closing(Pair(stored, candidate, reviewed)) as pair:
                pair.compare()
                if apply:
                    pair.confirm()
                    os.unlink(stored)
                return
        except Refused as error:
            refusal = refusal or error
    raise Refused(f"{refusal}. `axdup undo` brings it back")
