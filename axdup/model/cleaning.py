"""What a change to files returns."""

from collections.abc import Sequence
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
    operations: Sequence[Operation]
    left: tuple[Skipped, ...]  # the copies that stayed, each with the reason
    skipped: tuple[Skipped, ...]  # those of `left` that stayed because something is wrong
    reclaimable_bytes: int  # in quarantine or trash, they are free once that is emptied
    _state: str | None = field(default=None, repr=False, compare=False, kw_only=True)
