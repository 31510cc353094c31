"""Carry out a plan: compare, journal, confirm, act. In batches, which share one sync."""

import functools
import os
import resource
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from axdup.change import actions, files, journal, proof, quarantine
from axdup.change.hard_links import HardLinks
from axdup.change.journal import Intent, Journal
from axdup.change.link_targets import LinkTargets
from axdup.change.restore import NameTaken, Restorer
from axdup.change.verify import Pair, require_real_folder
from axdup.fs.aliases import Aliases
from axdup.fs.atomic import temporary_name
from axdup.fs.errors import Refused, explain, reason
from axdup.fs.progress import Listener
from axdup.fs.volumes import Volumes
from axdup.model.display import quote
from axdup.model.errors import AxdupError
from axdup.model.plan import Plan, Step
from axdup.model.report import Skipped

_BATCH_FILES = 256
_BATCH_BYTES = 256 * 2**20


@dataclass
class Result:
    journal: Journal
    done: list[Intent] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)  # because something is wrong
    staying: list[Skipped] = field(default_factory=list)  # as further keepers


class _Compared(NamedTuple):
    step: Step
    pair: Pair
    intent: Intent


def apply(
    plan: Plan, journals: Path, elsewhere: str | None = None, listener: Listener | None = None
) -> Result:
    os.sync()  # a keeper that is only in the page cache would not survive a power cut
    links = HardLinks(plan.copies, journals)
    log = journal.begin(journals, plan.action)
    if listener:
        listener.stage("Cleaning", sum(step.size for step in plan.steps), "B")
    with Aliases() as aliases:
        cleaner = _Cleaner(log, elsewhere, links, aliases)
        for batch in _batches(plan.units):
            cleaner.run(batch)
            if listener:
                listener.advance(sum(step.size for unit in batch for step in unit))
    quarantine.tidy(log)
    if cleaner.in_doubt:
        pass  # so that it counts as interrupted, and the next clean looks at it again
    elif cleaner.result.done:
        log.note("finished")
    else:
        log.file.unlink()  # so that `undo` means the last clean that did something
    return cleaner.result


def _batches(units: list[list[Step]]) -> Iterator[list[list[Step]]]:
    # Each file holds two descriptors, and half of them are left for all else.
    most = min(_BATCH_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4)
    batch, count, size = [], 0, 0
    for unit in units:
        batch.append(unit)
        count, size = count + len(unit), size + sum(step.size for step in unit)
        if count >= most or size >= _BATCH_BYTES:
            yield batch
            batch, count, size = [], 0, 0
    if batch:
        yield batch


class _Cleaner:
    def __init__(
        self, log: Journal, elsewhere: str | None, links: HardLinks, aliases: Aliases
    ) -> None:
        self.result = Result(log)
        self.in_doubt = False  # whether a file that failed may have been changed all the same
        self._log, self._links, self._aliases = log, links, aliases
        self._quarantine = quarantine.Quarantine(log, elsewhere)
        self._link_targets = LinkTargets(log.file.parent, aliases)
        self._volumes = Volumes()
        self._next_keepers: dict[str, str] = {}  # for those that can have no more hard links
        self._not_done: list[Intent] = []

    def run(self, batch: list[list[Step]]) -> None:
        while batch:
            units = self._compare([self._with_next_keepers(unit) for unit in batch])
            self._record([compared.intent for unit in units for compared in unit])
            batch = []
            for unit in units:
                steps = [compared.step for compared in unit]
                if any(step.keeper in self._next_keepers for step in steps):
                    self._not_done += [compared.intent for compared in unit]
                    batch.append(steps)
                    continue
                with self._skipping(steps):
                    self._act(unit)
            quarantine.tidy_after(self._not_done)  # first, since no undo will come for these
            self._log.take_back(self._not_done)
            self._not_done = []

    def _with_next_keepers(self, unit: list[Step]) -> list[Step]:
        steps = []
        for step in unit:
            keeper = step.keeper
            while keeper in self._next_keepers:
                keeper = self._next_keepers[keeper]
            if keeper == step.keeper:
                steps.append(step)
            elif not _are_linked(step.path, keeper):
                steps.append(step._replace(keeper=keeper))
        return steps

    @contextmanager
    def _skipping(self, unit: list[Step]) -> Iterator[None]:
        try:
            yield
        except (Refused, OSError) as error:
            why = explain(error) + (" (it, or a companion)" if len(unit) > 1 else "")
            self.result.skipped += [Skipped(step.path, why) for step in unit]

    def _compare(self, batch: list[list[Step]]) -> list[list[_Compared]]:
        """All are opened first, so that the reads overlap. None stays open."""
        check_folder = functools.cache(require_real_folder)
        opened, compared = [], []
        with ExitStack() as stack:
            for unit in batch:
                with self._skipping(unit):
                    pairs = []
                    for step in unit:
                        check_folder(os.path.dirname(step.path))
                        check_folder(os.path.dirname(step.keeper))
                        proof.require_two_files(step.path, step.keeper, self._aliases)
                        pair = stack.enter_context(Pair(step.path, step.keeper, step.reviewed))
                        pair.prefetch()
                        pairs.append(pair)
                    opened.append((unit, pairs))
            for unit, pairs in opened:
                with self._skipping(unit):
                    compared.append(list(map(self._verify, unit, pairs)))
        return compared

    def _verify(self, step: Step, pair: Pair) -> _Compared:
        actions.check(step.action, pair, self._aliases)
        self._link_targets.protect(step)
        pair.compare()
        status = pair.copy.status
        stored = self._quarantine.place_for(step) if step.action == "quarantine" else None
        intent = Intent(
            path=step.path,
            keeper=step.keeper,
            digest=pair.digest,
            size=status.st_size,
            mode=status.st_mode,
            uid=status.st_uid,
            gid=status.st_gid,
            atime_ns=status.st_atime_ns,
            mtime_ns=status.st_mtime_ns,
            inode=f"{status.st_dev}:{status.st_ino}",
            keeper_inode=pair.keeper.status.st_ino,
            xattrs=files.xattrs_of(pair.copy.descriptor),
            temporary=temporary_name(step.path),
            stored=stored,
            keeper_digest=step.reviewed[1] if step.reviewed else None,
            volume=self._volumes.holding(step.path),
            keeper_volume=self._volumes.holding(step.keeper),
            stored_volume=self._volumes.holding(stored) if stored else None,
        )
        self._links.look_for(intent, status)
        return _Compared(step, pair, intent)

    def _record(self, intents: list[Intent]) -> None:
        try:
            self._log.add(intents, self._links.take_found())
        except OSError as error:
            raise AxdupError(
                f"Cannot write the journal {quote(str(self._log.file))}: {reason(error)}."
                " Stopped there; nothing is lost."
            ) from None

    def _act(self, unit: list[_Compared]) -> None:
        """Companions go together: if one cannot, the others come back."""
        begun: list[Intent] = []
        try:
            for step, compared, intent in unit:
                if intent.stored:
                    self._quarantine.prepare(intent.stored)
                with Pair(step.path, step.keeper, step.reviewed) as pair:
                    pair.lock()
                    pair.confirm(compared)
                    begun.append(intent)
                    try:
                        actions.act(self._log.action, pair, intent)
                    except actions.TooManyLinks as why:
                        self._make_keeper(begun.pop(), str(why))
        except (Refused, OSError):
            self._not_done += [intent for *_, intent in unit if intent not in begun]
            self._roll_back(begun)
            raise
        except KeyboardInterrupt:
            self._roll_back(begun)
            raise
        self.result.done += begun

    def _make_keeper(self, intent: Intent, why: str) -> None:
        self._next_keepers[intent.keeper] = intent.path
        self._not_done.append(intent)
        self.result.staying.append(Skipped(intent.path, f"{why}, so it is a keeper too"))

    def _roll_back(self, intents: list[Intent]) -> None:
        """An error says little about what was done, so the restorer looks."""
        restorer = Restorer(self._log, [], self._volumes, self._aliases)
        for intent in reversed(intents):
            try:
                restorer.restore(intent)
            except NameTaken:
                if intent.stored and os.path.lexists(intent.stored):
                    self.in_doubt = True
                else:
                    self._not_done.append(intent)  # it was edited, which is why it stays
            except (Refused, OSError):
                self.in_doubt = True
            else:
                self._not_done.append(intent)


def _are_linked(path: str, other: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(path, other)
    return False
