"""What cleaning, undoing and purging return."""

from dataclasses import dataclass, field

from axdup.model import json_text
from axdup.model.report import Skipped


@dataclass(frozen=True, slots=True)
class Operation:
    """One change to one file."""

    action: str
    path: str
    keeper: str  # the file that stays
    size: int
    to: str | None = None  # what carrying makes, or its place in quarantine once it is there

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "action", "path", "to", "size", "keeper")


@dataclass(frozen=True)
class Cleaned:
    """What a clean did."""

    name: str | None  # as in `axdup history`; None if nothing was changed
    operations: tuple[Operation, ...]
    left: tuple[Skipped, ...]  # the copies that stayed, each with the reason
    skipped: tuple[Skipped, ...]  # those of `left` that stayed because something is wrong
    reclaimable_bytes: int  # in quarantine or trash, they are free once that is emptied
    _state: str | None = field(default=None, repr=False, compare=False, kw_only=True)


@dataclass(frozen=True)
class Undone:
    """What an undo did."""

    name: str  # of the clean
    restored: int
    skipped: tuple[Skipped, ...]  # these can come back once their cause is mended
    lost: tuple[Skipped, ...]
    incomplete: tuple[Skipped, ...]  # restored, but for some of their metadata
    taken_back: int = 0  # the files that the clean had made or added to
    kept: tuple[Skipped, ...] = ()  # those of them that stay as they are, each with the reason
    awaits_sources: bool = False  # whether another undo can remove more, once a source is back
    damage: str = ""  # what is wrong with the clean's journal, if anything


@dataclass(frozen=True)
class Purged:
    """What a purge deleted from the quarantine, or would."""

    operations: tuple[Operation, ...]
    skipped: tuple[Skipped, ...]  # kept, since no copy outside could be shown to be equal
    versions: tuple[Operation, ...]  # not done, since these files have only another version outside
    reclaimable_bytes: int
    by_rule: tuple[Operation, ...] = ()  # those of `versions` that no person chose to drop
    recent: tuple[Operation, ...] = ()  # not done, since their clean is younger than `older_than`
    unknown: tuple[str, ...] = ()  # quarantines that were left alone, since no journal knows them
    damage: str = ""  # which journals are damaged, of those with files in quarantine
