"""What a change to files returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from axdup.model import json_text
from axdup.model.report import Skipped


@dataclass(frozen=True, slots=True)
class Operation:
    """One change to one file.

    `action`: what is done, such as "quarantine", "hardlink" or "copy".
    `path`, `size`: of the file that is removed, linked, copied or moved.
    `keeper`: the file that stays, which for a repair is the good copy that is tried first. It is
        empty for a file that is retired and needs no copy.
    `to`: the file that is made, or the place in the quarantine once the file is there.
    """

    action: str
    path: str
    keeper: str
    size: int
    to: str | None = None

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "action", "path", "to", "size", "keeper")


@dataclass(frozen=True)
class Cleaned:
    """What a clean did.

    `name`: as in `axdup history`. None if nothing was changed.
    `operations`: those that were done.
    `left`: the copies that stayed, each with the reason.
    `skipped`: those of `left` that stayed because something is wrong.
    `reclaimable_bytes`: in quarantine or trash, they are free once that is emptied.
    """

    name: str | None
    operations: Sequence[Operation]
    left: tuple[Skipped, ...]
    skipped: tuple[Skipped, ...]
    reclaimable_bytes: int
    _state: str | None = field(default=None, repr=False, compare=False, kw_only=True)
