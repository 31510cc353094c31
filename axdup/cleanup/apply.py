"""Carry out a plan: compare, journal, confirm, act. In batches, which share one sync."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from axdup.atomic import temporary_name
from axdup.cleanup import actions, files, journal, quarantine
from axdup.cleanup.journal import Intent, Journal
from axdup.cleanup.plan import Plan, Step
from axdup.cleanup.undo import Restorer
from axdup.cleanup.verify import Pair, Refused, explain, require_real_folder
from axdup.display import quote
from axdup.errors import AxdupError, reason
from axdup.progress import Listener
from axdup.scanning.model import Skipped

_BATCH_FILES = 256  # each holds two descriptors
_BATCH_BYTES = 256 * 2**20


@dataclass
class Result:
    journal: Journal
    done: list[Intent] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def apply(
    plan: Plan, journals: Path, elsewhere: str | None = None, listener: Listener | None = None
) -> Result:
    os.sync()  # a keeper that is only in the page cache would not survive a power cut
    cleaner = _Cleaner(journal.begin(journals, plan.action), elsewhere)
    if listener:
        listener.stage("Cleaning", sum(step.size for step in plan.steps), "B")
    for batch in _batches(plan.units):
        cleaner.run(batch)
        if listener:
            listener.advance(sum(step.size for unit in batch for step in unit))
    log = cleaner.result.journal
    quarantine.tidy(log)
    if cleaner.result.done or cleaner.in_doubt:
        log.note("finished")
    else:
        log.file.unlink()  # so that `undo` means the last clean that did something
    return cleaner.result


def _batches(units: list[list[Step]]) -> Iterator[list[list[Step]]]:
    batch, count, size = [], 0, 0
    for unit in units:
        batch.append(unit)
        count, size = count + len(unit), size + sum(step.size for step in unit)
        if count >= _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, count, size = [], 0, 0
    if batch:
        yield batch


class _Cleaner:
    def __init__(self, log: Journal, elsewhere: str | None) -> None:
        self.result = Result(log)
        self.in_doubt = False  # whether a file that failed may have been changed all the same
        self._log = log
        self._quarantine = quarantine.Quarantine(log, elsewhere)

    def run(self, batch: list[list[Step]]) -> None:
        with ExitStack() as stack:
            opened, ready = [], []
            real: set[str] = set()
            for unit in batch:
                with self._skipping(unit):
                    for folder in {os.path.dirname(p) for step in unit for p in step[:2]} - real:
                        require_real_folder(folder)
                        real.add(folder)
                    pairs = [
                        stack.enter_context(closing(Pair(s.path, s.keeper, s.reviewed)))
                        for s in unit
                    ]
                    opened.append((unit, pairs))
            for unit, pairs in opened:
                with self._skipping(unit):
                    ready.append((unit, pairs, [*map(self._verify, unit, pairs)]))
            self._record([intent for *_, intents in ready for intent in intents])
            left: list[str] = []
            for unit, pairs, intents in ready:
                with self._skipping(unit):
                    self._act(pairs, intents, left)
            if left:
                with suppress(OSError):
                    self._log.append({"left": path} for path in left)

    @contextmanager
    def _skipping(self, unit: list[Step]) -> Iterator[None]:
        try:
            yield
        except (Refused, OSError) as error:
            why = explain(error) + (" (it, or a companion)" if len(unit) > 1 else "")
            self.result.skipped += [Skipped(step.path, why) for step in unit]

    def _verify(self, step: Step, pair: Pair) -> Intent:
        actions.check(step.action, pair)
        pair.compare()
        s = pair.copy.status
        return Intent(
            *(step.path, step.keeper, pair.digest, s.st_size, s.st_mode, s.st_uid, s.st_gid),
            *(s.st_atime_ns, s.st_mtime_ns),
            inode=f"{s.st_dev}:{s.st_ino}",
            keeper_inode=pair.keeper.status.st_ino,
            xattrs=files.xattrs_of(pair.copy.descriptor),
            temporary=temporary_name(step.path),
            stored=self._quarantine.place_for(step) if step.action == "quarantine" else None,
            keeper_digest=step.reviewed[1] if step.reviewed else None,
        )

    def _record(self, intents: list[Intent]) -> None:
        try:
            self._log.append(map(vars, intents))
        except OSError as error:
            raise AxdupError(
                f"Cannot write the journal {quote(str(self._log.file))}: {reason(error)}."
                " Stopped there; nothing is lost."
            ) from None
        self._log.intents += intents

    def _act(self, pairs: list[Pair], intents: list[Intent], left: list[str]) -> None:
        """Companions go together: if one cannot, the others come back."""
        done: list[Intent] = []
        try:
            for pair, intent in zip(pairs, intents, strict=True):
                try:
                    if intent.stored:
                        self._quarantine.prepare(intent.stored)
                    pair.confirm()
                    actions.act(self._log.action, pair, intent)
                finally:
                    pair.copy.unlock()
                    pair.keeper.unlock()
                done.append(intent)
        except (Refused, OSError):
            for intent in intents:
                with suppress(Refused, OSError):
                    if intent in done:
                        Restorer(self._log, []).restore(intent)
            # An error says little about what was done, so look.
            for pair, intent in zip(pairs, intents, strict=True):
                if os.path.lexists(intent.path) and not _is_linked(intent, pair):
                    left.append(intent.path)
                else:
                    self.in_doubt = True
            raise
        self.result.done += done


def _is_linked(intent: Intent, pair: Pair) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.stat(intent.path), pair.keeper.status)
    return True
