"""The finders of pictures that are related, but are no versions of each other.

They run in turn after the versions of pictures are known, and each is loaded only if it is wanted.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pkgutil import resolve_name

from axdup.match.contents import Row
from axdup.match.steps import Matched, Runner
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser
from axdup.model.settings import Settings

_FINDERS: dict[str, str] = {
    "inside": "axdup.match.inside.inside_matcher:find_inside",
}


@dataclass(frozen=True)
class Given:
    """A finder takes this, and returns `pictures` with its own groups added."""

    rows: Callable[[], Iterable[Row]]  # those with one digest are next to each other
    inventory: Inventory
    chooser: Chooser
    workdir: str
    runner: Runner
    pictures: Matched  # all that has been found among them so far


def finders_for(settings: Settings) -> list[str]:
    wanted = {"bursts": settings.bursts, "inside": settings.thorough}
    return [name for name in _FINDERS if wanted[name]]


def finder_modules(names: Iterable[str]) -> list[str]:
    """What a pool should load for these."""
    return [_FINDERS[name].partition(":")[0] for name in names]


def find_related(name: str, given: Given) -> Matched:
    find: Callable[[Given], Matched] = resolve_name(_FINDERS[name])
    return find(given)
