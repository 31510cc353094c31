"""Empty the quarantine of the files that still have a copy outside it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing

from axdup.cleanup import quarantine
from axdup.cleanup.journal import Intent, Journal
from axdup.cleanup.undo import known_copies
from axdup.cleanup.verify import Pair, Refused, explain, require_real_folder
from axdup.progress import Listener
from axdup.scanning.model import Skipped


def purge(
    journals: Sequence[Journal], *, apply: bool, listener: Listener | None = None
) -> tuple[list[Intent], list[Skipped]]:
    """The files that are, or would be, deleted; and those that are kept."""
    copies = known_copies(journals)
    held = [
        (
            journal,
            [(i, i.stored) for i in journal.intents if i.stored and os.path.lexists(i.stored)],
        )
        for journal in journals
    ]
    if listener:
        listener.stage("Checking", sum(i.size for _, files in held for i, _ in files), "B")
    if apply:
        os.sync()
    gone, kept = [], []
    for journal, files in held:
        for intent, stored in files:
            try:
                _purge_one(stored, [intent.keeper, *copies[intent.digest]], apply)
                gone.append(intent)
            except (Refused, OSError) as error:
                kept.append(Skipped(stored, explain(error)))
            if listener:
                listener.advance(intent.size)
        if apply and files:
            quarantine.tidy(journal)
            if not any(os.path.lexists(stored) for _, stored in files):
                journal.note("purged")
    return gone, kept


def _purge_one(stored: str, candidates: Iterable[str], apply: bool) -> None:
    refusal = None
    for candidate in candidates:
        try:
            require_real_folder(os.path.dirname(candidate))
            with closing(Pair(stored, candidate)) as pair:
                pair.compare()
                if apply:
                    pair.confirm()
                    os.unlink(stored)
                return
        except Refused as error:
            refusal = refusal or error
    raise Refused(f"{refusal}. `axdup undo` brings it back")
