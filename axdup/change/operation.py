"""What the executor and an undo ask of each kind of operation."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Protocol

from axdup.change.compare_with_keeper import require_real_folder
from axdup.change.hard_links import HardLinks
from axdup.change.link_targets import LinkTargets
from axdup.change.privacy import folder_modes
from axdup.change.quarantine import QuarantinePlaces
from axdup.change.restore import Restorer
from axdup.fs.aliases import Aliases
from axdup.fs.errors import Refused
from axdup.fs.volumes import Volumes
from axdup.model.journal import Intent
from axdup.model.plan import PlannedOperation


class BecomesKeeper(Refused):
    """Nothing was changed, and the file takes its keeper's place in the operations to come."""


class RefusedFor(Refused):
    """A unit is too large to list, so only the path that is the cause is told."""

    def __init__(self, path: str, why: str) -> None:
        super().__init__(why)
        self.path = path


@dataclass(frozen=True)
class Context:
    """What the operations of one run share."""

    aliases: Aliases
    volumes: Volumes
    places: QuarantinePlaces
    hard_links: HardLinks
    link_targets: LinkTargets
    folder_modes: Callable[[str], tuple[int, ...]] = field(
        default_factory=lambda: functools.cache(folder_modes)
    )


class Batch(ExitStack):
    """The operations that are checked together. What they open is closed afterwards."""

    def __init__(self) -> None:
        super().__init__()
        self.require_real_folder = functools.cache(require_real_folder)


class Executable(Protocol):
    """One class for each kind, and one instance for each operation. Called in this order.

    To refuse, a method raises Refused or OSError. It works only under the intent's `temporary`
    and `aside` names, which `recovery.put_back` clears up after a kill.
    """

    def __init__(self, planned: PlannedOperation, context: Context) -> None: ...

    def open(self, batch: Batch) -> None:
        """Start to read. A whole batch is opened before any is checked, so that reads overlap."""

    def check(self) -> Intent | None:
        """Change nothing. The intent is synced to the journal before anything is done.

        None if the disk is already as the operation would leave it.
        """

    def confirmed(self) -> AbstractContextManager[None]:
        """Lock the files, and refuse if they are no longer those that were checked."""

    def do(self) -> None:
        """Runs inside `confirmed`."""

    @classmethod
    def undo(cls, intent: Intent, restorer: Restorer) -> bool:
        """Whether there was anything to do. It may follow any part of `do`, or run twice."""
