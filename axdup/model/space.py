"""The one count of reclaimable bytes, for the scan, the plan, the page and `folders`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from axdup.model.report import Member


class Storage(NamedTuple):
    size: int
    identity: str  # the same for all hard links to one file
    links: int = 1  # its names, also those outside the scan
    shared: tuple[tuple[int, int, int], ...] = ()  # each a `SharedRun`
    disk: str = ""  # where the shared blocks lie


def freed_by(going: Sequence[str], known: Mapping[str, Storage]) -> dict[str, int]:
    """What removing all these paths frees, with each byte credited to one of them.

    `known` has the paths, and the files that stay and may have the same blocks.
    """
    names = Counter(known[path].identity for path in going)
    vanishing: dict[str, str] = {}
    for path in going:
        file = known[path]
        if names[file.identity] >= file.links:
            vanishing.setdefault(file.identity, path)
    freed = {
        path: known[path].size - sum(end - start for start, end, _ in known[path].shared)
        for path in vanishing.values()
    }
    for runs in _runs_by_place(known.values()):
        edges = sorted({edge for start, end, _ in runs for edge in (start, end)})
        for low, high in pairwise(edges):
            holders = [identity for start, end, identity in runs if start <= low < end]
            # Shared blocks with one known holder have another, such as a snapshot, which stays.
            if len(holders) > 1 and all(holder in vanishing for holder in holders):
                freed[min(vanishing[holder] for holder in holders)] += high - low
    return freed


def _runs_by_place(files: Iterable[Storage]) -> Iterable[list[tuple[int, int, str]]]:
    places = defaultdict(list)
    for file in {file.identity: file for file in files if file.shared}.values():
        for start, end, shift in file.shared:
            places[file.disk, file.size, shift].append((start, end, file.identity))
    return places.values()


def freed_by_plain(copy: Member) -> int:
    """What `freed_by` would give for a copy in a group that is not entangled."""
    return 0 if copy.link_of else copy.size
