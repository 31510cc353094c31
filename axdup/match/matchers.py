"""The matchers of versions. Each needs an extra, and is loaded only for a scan that asks for it."""

from collections.abc import Iterable, Sequence
from pkgutil import resolve_name
from typing import Any

from axdup.match import steps
from axdup.match.contents import Row
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser
from axdup.model.settings import Settings

_MATCHERS = {
    "pictures": "axdup.match.pictures.picture_matcher:PictureMatcher",
    "videos": "axdup.match.videos.video_matcher:VideoMatcher",
}
_DECODING = {  # what a pool's decoders need for most pairs
    "pictures": ("axdup.media.pictures.read_picture", "axdup.media.pictures.strip"),
    "videos": (),  # no other process loads FFmpeg
}
ROUNDS = {"pictures": 1, "videos": 2}  # of proposing and verifying


def wanted_by(settings: Settings) -> list[str]:
    """The names of a scan's matchers."""
    wanted = {"pictures": settings.similar, "videos": settings.videos}
    return [name for name in _MATCHERS if wanted[name]]


def modules_of(names: Iterable[str]) -> list[str]:
    """What a pool should load for these matchers."""
    return [x for name in names for x in (_MATCHERS[name].partition(":")[0], *_DECODING[name])]


def load(
    name: str, inventory: Inventory, keep: Sequence[str], workdir: str
) -> steps.Matcher[Any, Any]:
    kind: type[steps.Matcher[Any, Any]] = resolve_name(_MATCHERS[name])
    return kind(workdir, Chooser(inventory.places(), keep))


def match(
    name: str,
    rows: Iterable[Row],
    inventory: Inventory,
    keep: Sequence[str],
    workdir: str,
    runner: steps.Runner,
    *,
    bursts: bool = False,
) -> steps.Matched:
    """All the steps of one matcher. Rows with one digest must be next to each other."""
    matcher = load(name, inventory, keep, workdir)
    with matcher.store():  # or SQLite would sync its log whenever a batch closes the store
        found = steps.fingerprint(matcher, rows, inventory, runner)
        for turn in range(ROUNDS[name]):
            leads = steps.propose(matcher, found, turn, runner)
            found = steps.verify(matcher, found, leads, runner, bursts=bursts)
        return steps.group(matcher, found, runner)
