"""Folders that are identical to another, contained in one, or mostly overlap one."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import accumulate

from axdup.cleanup.keep import copy_marks
from axdup.paths import is_within, nearest, with_parents
from axdup.report.contents import Contents, Item

_OVERLAP = 0.5  # of a folder's bytes
_LEADS = 32  # places of one content that are followed up; a file may be in every folder


@dataclass(frozen=True)
class Finding:
    path: str
    other: str
    relation: str
    share: float  # of path's bytes that are also in other
    bytes: int


def find(contents: Contents) -> list[Finding]:
    """Largest first. All the identical and contained `path`s can go together with nothing lost."""
    tree = _Tree(contents)
    findings = []
    for folder in tree.largest_first:
        if folder in tree.incomplete or tree.is_gone(folder) or tree.repeated_share(folder) < 1:
            continue
        if other := tree.best_other(folder, 1):
            same = other not in tree.incomplete and tree.listing(folder) == tree.listing(other)
            relation = "identical" if same else "contained"
            findings.append(Finding(folder, other, relation, 1.0, tree.size(folder)))
            tree.remove(folder)
    findings += _overlaps(tree)
    return sorted(findings, key=lambda finding: (-finding.bytes, finding.path))


def _overlaps(tree: "_Tree") -> list[Finding]:
    """Among what is left, so that no finding is told again as an overlap of its parents."""
    found: dict[tuple[str, str], Finding] = {}
    for folder in tree.largest_first:
        if tree.is_gone(folder) or tree.repeated_share(folder) < _OVERLAP:
            continue
        if not (other := tree.best_other(folder, _OVERLAP)):
            continue
        theirs = {item.content for item in tree.items_in(other)}
        shared = sum(item.size for item in tree.items_in(folder) if item.content in theirs)
        finding = Finding(folder, other, "overlap", shared / tree.size(folder), shared)
        if finding.share < _OVERLAP:
            continue
        if (other, folder) in found and found[other, folder].share < finding.share:
            del found[other, folder]
        above = ((a, b) for a in with_parents(folder) for b in with_parents(other))
        if not any(pair in found or pair[::-1] in found for pair in above):
            found[folder, other] = finding
    return list(found.values())


class _Tree:
    def __init__(self, contents: Contents) -> None:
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
        # Of equal folders, those that look like copies come first, and are named as the ones to go.
        folders = sorted(filter(self.size, self._spans), reverse=True)
        self.largest_first = sorted(
            folders, key=lambda f: (-self.size(f), -self._count(f), f.count("/"), -copy_marks(f))
        )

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
        best = min(
            shared,
            key=lambda f: (
                -shared[f],
                self.size(f),
                self._count(f),
                self._count(f) != self._count(folder) or self.listing(f) != self.listing(folder),
                -f.count("/"),
                copy_marks(f),
                f,
            ),
            default=None,
        )
        return best if best and shared[best] >= needed > 0 else None


def _folder_of(item: Item) -> str:
    return item.path.rpartition("/")[0] or "/"
