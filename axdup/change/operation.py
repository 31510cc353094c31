"""What the executor and an undo ask of each kind of operation."""

import functools
import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path

from axdup.change import journal, recovery
from axdup.change.file_writes import VerifiedCopy, folder_modes
from axdup.change.quarantine import QuarantinePlaces
from axdup.change.restore import Restorer
from axdup.change.symlink_pins import LinkTargets
from axdup.display import quote
from axdup.fs import progress
from axdup.fs.aliases import Aliases
from axdup.fs.atomic import delete_closed
from axdup.fs.errors import Refused
from axdup.fs.opened import digest_at, status_at
from axdup.fs.volumes import Volumes
from axdup.model.cleaning import Operation
from axdup.model.journal import ArrivalIntent, FileIntent, Intent, Links
from axdup.model.plan import DetailedPlan, PlannedOperation


class BecomesKeeper(Refused):
    """Nothing was changed, and the rest of its unit goes on."""


def name_taken(path: str) -> Refused:
    return Refused(f"Another file is at {quote(path)}")


class Batch(ExitStack):
    """The operations that take a step together. What they open is closed after that step."""

    def __init__(self) -> None:
        super().__init__()
        self._passed: set[tuple[Callable[[str], None], str]] = set()

    def once(self, call: Callable[[str], None], folder: str) -> None:
        """A call that has succeeded for one file of the folder is not made for the others."""
        if (call, folder) not in self._passed:
            call(folder)
            self._passed.add((call, folder))


class Executable(ABC):
    """One class for each kind, and one instance for each operation. Called in this order.

    To refuse, a method raises Refused or OSError. It works only under the intent's `temporary`
    and `aside` names, which `recovery.put_back` clears up after a kill.
    """

    intent: Intent  # from `check`
    links: Links | None = None  # from `check`: the names that an undo is to link again
    carries = False  # whether it must be done before the rest of its unit can be checked
    is_told_alone = False  # whether its unit is too large to list when it fails

    def __init__(self, path: str, size: int) -> None:
        self.path, self.size = path, size  # as the user is told of it
        self.unshown = size

    @abstractmethod
    def check(self, batch: Batch) -> Intent | None:
        """Change nothing. The intent is synced to the journal before anything is done.

        None if the disk is already as the operation would leave it.
        """

    def is_outdated(self) -> bool:
        """Whether an operation before it has made it need another check."""
        return False

    def confirmed(self) -> AbstractContextManager[None]:
        """Lock the files, and refuse if they are no longer those that were checked."""
        return nullcontext()

    @abstractmethod
    def do(self) -> None:
        """Runs inside `confirmed`."""

    @abstractmethod
    def as_done(self) -> Operation: ...

    def roll_back(self, restorer: Restorer) -> None:
        """Its unit has failed. An error says little about what was done, so this must look."""
        self.undo(self.intent, restorer)

    @classmethod
    @abstractmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        """Whether there was anything to do. It may follow any part of `do`, or run twice."""

    def show(self, amount: int) -> None:
        """Progress, in bytes. The executor shows the rest when the batch ends."""
        amount = min(amount, self.unshown)
        self.unshown -= amount
        progress.advance(amount)


class Copying(Executable):
    """Its `do` only names a copy. The copies of a batch are first written, synced and read back
    together, so that they share their waits for the disk, and their digests are journalled.
    """

    intent: ArrivalIntent
    copy: VerifiedCopy  # from `write`
    _may_be_named = False

    @abstractmethod
    def write(self, batch: Batch) -> None:
        """Under the intent's temporary name."""

    def sync(self) -> None:
        self.copy.sync()

    @abstractmethod
    def read_back(self) -> None: ...

    def name_copy(self) -> None:
        self._may_be_named = True
        try:
            self.copy.name(self.intent.path)
        except FileExistsError:
            raise name_taken(self.intent.path) from None

    def remove_copy(self) -> None:
        """Under whichever name it has got."""
        intent = self.intent
        if status_at(intent.temporary):
            delete_closed(intent.temporary)
        elif self._may_be_named and digest_at(intent.path) == self.copy.digest:
            delete_closed(intent.path)

    def changed_folders(self) -> Iterable[str]:
        """Its own, and the parent of each new one. They are synced once the batch has its names."""
        return map(os.path.dirname, (self.intent.path, *recovery.folders_made_for(self.intent)))


class Context:
    """What the operations of one `DetailedPlan` share."""

    def __init__(
        self,
        plan: DetailedPlan,
        journals: Path,
        places: QuarantinePlaces,
        aliases: Aliases,
        volumes: Volumes,
    ) -> None:
        self.places, self.aliases, self.volumes = places, aliases, volumes
        self.hard_links = HardLinks(plan.copies, journals)
        self.link_targets = LinkTargets(plan.pinned, journals, aliases)
        self.folder_modes = functools.cache(folder_modes)
        self.next_keepers: dict[str, str] = {}  # for keepers that can have no more hard links


class Planned(Executable):
    """An operation of a `DetailedPlan`."""

    def __init__(self, planned: PlannedOperation, context: Context) -> None:
        super().__init__(planned.path, planned.size)
        self.planned, self.context, self.carries = planned, context, planned.carries

    def as_done(self) -> Operation:
        planned, intent = self.planned, self.intent
        to = planned.to or intent.stored
        return Operation(intent.action, planned.path, planned.keeper, intent.size, to)


class HardLinks:
    """A file does not know its names. They are sought in the report and in earlier journals."""

    def __init__(self, copies: Mapping[str, Sequence[str]], journals: Path) -> None:
        self._copies, self._journals = copies, journals
        self._by_digest: dict[str, dict[tuple[int, int], list[str]]] = {}

    @functools.cached_property
    def _cleaned_before(self) -> dict[str, dict[str, None]]:
        return journal.known_copies(journal.load_all(self._journals))

    def look_for(self, intent: FileIntent, status: os.stat_result) -> Links | None:
        """Only for the first of a file's names that is asked about."""
        if status.st_nlink == 1:
            return None
        if intent.digest not in self._by_digest:
            self._by_digest[intent.digest] = self._by_inode(intent.digest)
        names = self._by_digest[intent.digest].pop((status.st_dev, status.st_ino), [])
        others = [name for name in names if name != intent.path]
        return Links([intent.path, *others]) if others else None

    def _by_inode(self, digest: str) -> dict[tuple[int, int], list[str]]:
        names = defaultdict(list)
        for path in sorted({*self._copies.get(digest, ()), *self._cleaned_before.get(digest, ())}):
            if status := status_at(path):
                names[status.st_dev, status.st_ino].append(path)
        return names
