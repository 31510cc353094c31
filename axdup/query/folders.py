"""Folders that are identical to another, contained in one, or mostly overlap one."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any

from axdup.model.keeper import Chooser, Protection, Rank
from axdup.model.paths import is_within, nearest, with_parents
from axdup.model.space import Storage, freed_by
from axdup.query.contents import Contents, Item
from axdup.query.folder_policy import FolderPolicy

_OVERLAP = 0.5  # of a folder's bytes
_LEADS = 32  # places of one content that are followed up; a file may be in every folder


@dataclass(frozen=True)
class Finding:
    path: str
    other: str
    relation: str
    share: float  # of path's bytes that are also in other
    bytes: int  # a file with several hard links counts once
    reclaimable_bytes: int = 0  # if all the identical and contained folders go


def find(contents: Contents, chooser: Chooser | None = None) -> list[Finding]:
    """Largest first. All the identical and contained `path`s can go together with nothing lost."""
    policy = FolderPolicy(contents, chooser or Chooser(Protection(contents.roots)))
    tree = _Tree(contents, policy)
    findings = []
    for folder in tree.largest_first:
        if folder in tree.incomplete or tree.is_gone(folder) or tree.repeated_share(folder) < 1:
            continue
        if not policy.holds_protected(folder) and (other := tree.best_other(folder, 1)):
            same = other not in tree.incomplete and tree.listing(folder) == tree.listing(other)
            relation = "identical" if same else "contained"
            findings.append(Finding(folder, other, relation, 1.0, bytes_of(tree.items_in(folder))))
            tree.remove(folder)
    findings = _with_savings(findings, tree, contents) + _overlaps(tree, policy)
    return sorted(findings, key=lambda finding: (-finding.bytes, finding.path))


def bytes_of(items: Iterable[Item]) -> int:
    return sum({item.first: item.size for item in items}.values())


def _with_savings(findings: list[Finding], tree: "_Tree", contents: Contents) -> list[Finding]:
    recorded = contents.entanglement
    known = {path: storage for path, storage in recorded.storage.items() if storage}
    going = [item for finding in findings for item in tree.items_in(finding.path)]
    for item in going:
        links = recorded.link_counts.get(item.first, 1)
        known.setdefault(item.path, Storage(item.size, item.first, links))
    freed = freed_by([item.path for item in going], known)
    return [
        replace(f, reclaimable_bytes=sum(freed.get(item.path, 0) for item in tree.items_in(f.path)))
        for f in findings
    ]


def _overlaps(tree: "_Tree", policy: FolderPolicy) -> list[Finding]:
    """Among what is left, so that no finding is told again as an overlap of its parents."""
    found: dict[tuple[str, str], Finding] = {}
    for folder in tree.largest_first:
        if tree.is_gone(folder):
            continue
        if policy.is_protected(folder) or not (other := tree.best_other(folder, _OVERLAP)):
            continue
        theirs = {item.content for item in tree.items_in(other)}
        ours = tree.items_in(folder)
        shared = bytes_of(item for item in ours if item.content in theirs)
        finding = Finding(folder, other, "overlap", shared / bytes_of(ours), shared)
        if finding.share < _OVERLAP:
            continue
        if (other, folder) in found and found[other, folder].share < finding.share:
            del found[other, folder]
        above = ((a, b) for a in with_parents(folder) for b in with_parents(other))
        if not any(pair in found or pair[::-1] in found for pair in above):
            found[folder, other] = finding
    return list(found.values())


class _Tree:
    def __init__(self, contents: Contents, policy: FolderPolicy) -> None:
        self._policy = policy
        self._items = items = contents.items
        self._paths = [item.path for item in items]
        counts = Counter(item.content for item in items)
        self._sizes = [0, *accumulate(item.size for item in items)]
        self._repeated = [0, *accumulate(i.size * (counts[i.content] > 1) for i in items)]
        self._places: dict[str, dict[str, None]] = defaultdict(dict)  # the folders of each content
        direct = set()
        for item in items:
            direct.add(folder := _folder_of(item))
            if counts[item.content] > 1:
                self._places[item.content][folder] = None
        self._above = {
            folder: [p for p in with_parents(folder) if nearest(p, contents.roots)]
            for folder in direct
        }
        self._holders: dict[str, Counter[str]] = {}
        self._gone: set[str] = set()
        self._spans = {f: self._span(f) for above in self._above.values() for f in above}
        doubtful = (
            *contents.partial,
            *contents.left_out,
            *(item.path for item in contents.skipped),
        )
        self.incomplete = {parent for path in doubtful for parent in with_parents(path)}
        self._ranks: dict[str, Rank] = {}
        # Of equal folders, the one that the policy would drop comes first, and is named to go.
        # Of a folder and its only subfolder, the upper one.
        repeated = (f for f in self._spans if self.size(f) and self.repeated_share(f) >= _OVERLAP)
        self.largest_first = sorted(
            repeated,
            key=lambda f: (self.size(f), self._count(f), self._rank(f), -f.count("/")),
            reverse=True,
        )

    def _rank(self, folder: str) -> Rank:
        if folder not in self._ranks:
            self._ranks[folder] = self._policy.rank(self.items_in(folder))
        return self._ranks[folder]

    def _remaining(self, items: Iterable[Item]) -> list[Item]:
        """Those that have a copy, and did not go with their folder."""
        return [item for item in items if _folder_of(item) in self._places.get(item.content, ())]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, item in enumerate(self._items):
            positions[item.content].append(position)
        return positions

    def _may_go_for(self, folder: str, other: str) -> bool:
        if self._policy.allows_any:
            return True
        ours = self._remaining(self.items_in(folder))
        # By content, since the other may be a whole archive.
        start, end = self._spans[other]
        theirs: list[int] = []
        for content in {item.content for item in ours}:
            positions = self._positions[content]
            theirs += positions[bisect_left(positions, start) : bisect_left(positions, end)]
        return self._policy.allows(ours, self._remaining(self._items[n] for n in theirs))

    def _span(self, folder: str) -> tuple[int, int]:
        prefix = folder.rstrip("/")  # "0" is the character after "/"
        return bisect_left(self._paths, f"{prefix}/"), bisect_left(self._paths, f"{prefix}0")

    def _count(self, folder: str) -> int:
        return self._spans[folder][1] - self._spans[folder][0]

    def items_in(self, folder: str) -> list[Item]:
        return self._items[slice(*self._spans[folder])]

    def size(self, folder: str) -> int:
        start, end = self._spans[folder]
        return self._sizes[end] - self._sizes[start]

    def repeated_share(self, folder: str) -> float:
        start, end = self._spans[folder]
        return (self._repeated[end] - self._repeated[start]) / self.size(folder)

    def listing(self, folder: str) -> list[tuple[str, str]]:
        return [(item.path[len(folder) :], item.content) for item in self.items_in(folder)]

    def is_gone(self, folder: str) -> bool:
        return bool(self._gone) and not self._gone.isdisjoint(with_parents(folder))

    def remove(self, folder: str) -> None:
        self._gone.add(folder)
        for item in self.items_in(folder):
            place = _folder_of(item)
            if place in self._places.get(item.content, ()):
                del self._places[item.content][place]
                if item.content in self._holders:
                    self._holders[item.content].subtract(self._above[place])

    def _holders_of(self, content: str) -> Counter[str]:
        """How many of the content's places lie in each folder."""
        if content not in self._holders:
            places = self._places.get(content, ())
            self._holders[content] = Counter(f for place in places for f in self._above[place])
        return self._holders[content]

    def best_other(self, folder: str, least: float) -> str | None:
        """The smallest folder apart from this one that has the most of its remaining bytes."""
        weights: Counter[str] = Counter()
        for item in self.items_in(folder):
            places = self._places.get(item.content)
            if places is None or _folder_of(item) in places:  # else it went with a subfolder
                # Containment needs every file, the empty ones too.
                weights[item.content] += item.size or least == 1
        needed = least * weights.total()
        # A folder that has none of the rarest contents cannot reach the share.
        candidates: set[str] = set()
        left = weights.total()
        for content in sorted(weights, key=lambda content: len(self._places.get(content, ()))):
            if left < needed:
                break
            left -= weights[content]
            apart = (p for p in self._places.get(content, ()) if not is_within(p, folder))
            for _, place in zip(range(_LEADS), apart, strict=False):
                candidates.update(f for f in self._above[place] if not is_within(folder, f))
        shared: Counter[str] = Counter()
        for content, weight in weights.items() if candidates else ():
            holders = self._holders_of(content)
            for other in (
                candidates.intersection(holders) if len(holders) < len(candidates) else candidates
            ):
                if holders[other] > 0:
                    shared[other] += weight
        return self._first_allowed(folder, {f: n for f, n in shared.items() if n >= needed > 0})

    def _first_allowed(self, folder: str, shared: dict[str, int]) -> str | None:
        def fit(other: str) -> tuple[int, int, int]:
            return -shared[other], self.size(other), self._count(other)

        def standing(other: str) -> tuple[Any, ...]:
            count = self._count(other)
            differs = count != self._count(folder) or self.listing(other) != self.listing(folder)
            return differs, self._rank(other), -other.count("/")

        for _, equally_fit in groupby(sorted(shared, key=fit), fit):
            for other in sorted(equally_fit, key=standing):
                if self._may_go_for(folder, other):
                    return other
        return None


def _folder_of(item: Item) -> str:
    return item.path.rpartition("/")[0] or "/"
