"""A scan's folders, indexed to find the one that holds the most of another's contents."""

import os
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import accumulate, groupby, islice

from axdup.comparing.scanned_files import File, ScannedFiles
from axdup.model.keeper import Chooser, Copy, Rank
from axdup.model.paths import is_within, nearest, with_parents
from axdup.model.places import Place

_LEADS = 32  # homes of one content that are followed up; a file may be in every folder


class FolderPolicy:
    """The keeper policy, applied to whole folders."""

    def __init__(self, scanned: ScannedFiles, chooser: Chooser) -> None:
        self._companions = scanned.companions
        self._places = places = chooser.places
        by_path = {file.path: places.of(file.path) for file in scanned.files}
        protected = [*places.references, *(path for path, at in by_path.items() if at.why_fixed)]
        self._above_protected = {parent for path in protected for parent in with_parents(path)}
        self.allows_any = set(by_path.values()) <= {Place()} and not chooser.rules
        self._rank = cache(lambda file: chooser.rank(self._copy(file)))
        self._firm_rank = cache(lambda file: chooser.firm_rank(self._copy(file)))

    def is_protected(self, folder: str) -> bool:
        return self._places.of_folder(folder).why_fixed is not None

    def holds_protected(self, folder: str) -> bool:
        return folder in self._above_protected

    def rank(self, files: Sequence[File]) -> Rank:
        """Of a folder's largest content, so that equal folders are ranked by the same photo."""
        largest = max((file.size, file.content) for file in files)
        return max(self._rank(file) for file in files if (file.size, file.content) == largest)

    def allows(self, ours: Sequence[File], theirs: Sequence[File]) -> bool:
        """Whether our files may go in favour of theirs.

        Their places must let each of them go. Where the rules prefer ours for some files and
        theirs for others, the bytes decide.
        """
        keepers: dict[str, File] = {}
        for file in sorted(theirs, key=self._firm_rank):
            keepers.setdefault(file.content, file)
        lead = 0
        for file in ours:
            if not (keeper := keepers.get(file.content)):
                continue
            if self._places.objection(file.path, keeper.path):
                return False
            if self._firm_rank(file) < self._firm_rank(keeper):
                lead += file.size
            elif self._firm_rank(file) > self._firm_rank(keeper):
                lead -= file.size
        return lead <= 0

    def _copy(self, file: File) -> Copy:
        mtime_ns, companions = self._companions.get(file.path, (file.mtime_ns, ()))
        return Copy(file.path, mtime_ns, companions)


class FolderTree:
    """A folder includes its subfolders. A content's homes are the folders that it lies right in."""

    def __init__(self, scanned: ScannedFiles, policy: FolderPolicy) -> None:
        self._policy = policy
        self._files = files = scanned.files
        self._paths = [file.path for file in files]
        copies = Counter(file.content for file in files)
        repeated_sizes = (file.size if copies[file.content] > 1 else 0 for file in files)
        self._bytes_before = [0, *accumulate(file.size for file in files)]
        self._repeated_bytes_before = [0, *accumulate(repeated_sizes)]
        # Only of repeated contents. The inner dicts are sets that keep their order.
        self._homes: dict[str, dict[str, None]] = defaultdict(dict)
        for file in files:
            if copies[file.content] > 1:
                self._homes[file.content][file.folder] = None
        self._upwards = _ways_up({file.folder for file in files}, scanned.roots)
        self._spans = {folder: span_of(folder, self._paths) for folder in self._upwards}
        self._holders: dict[str, Counter[str]] = {}
        self._rank = cache(lambda folder: policy.rank(self.files_in(folder)))
        self._gone: set[str] = set()
        unseen = (*scanned.partial, *scanned.left_out, *(item.path for item in scanned.skipped))
        self.incomplete = {parent for path in unseen for parent in with_parents(path)}

    def largest_first(self, least_share: float) -> list[str]:
        """The folders in which at least that share of the bytes has a copy.

        Of equal folders, the one that the policy would drop comes first, and so is named to go.
        Of a folder and its only subfolder, the upper one does.
        """

        def order(folder: str) -> tuple[int, int, Rank, int]:
            return self._size(folder), self._count(folder), self._rank(folder), -folder.count("/")

        repeated = [
            folder
            for folder in self._spans
            if self._size(folder) and self.repeated_share(folder) >= least_share
        ]
        return sorted(repeated, key=order, reverse=True)

    def upwards(self, folder: str) -> list[str]:
        """The folder, and its parents as far as they were scanned."""
        return self._upwards[folder]

    def files_in(self, folder: str) -> list[File]:
        start, end = self._spans[folder]
        return self._files[start:end]

    def repeated_share(self, folder: str) -> float:
        start, end = self._spans[folder]
        repeated = self._repeated_bytes_before[end] - self._repeated_bytes_before[start]
        return repeated / self._size(folder)

    def are_identical(self, folder: str, other: str) -> bool:
        """Whether they have the same contents under the same names."""
        if self._count(folder) != self._count(other):
            return False
        return all(
            ours.content == theirs.content and ours.path[len(folder) :] == theirs.path[len(other) :]
            for ours, theirs in zip(self.files_in(folder), self.files_in(other), strict=True)
        )

    def is_gone(self, folder: str) -> bool:
        return not self._gone.isdisjoint(self._upwards[folder])

    def remove(self, folder: str) -> None:
        self._gone.add(folder)
        for file in self.files_in(folder):
            if self._remains(file):
                del self._homes[file.content][file.folder]
                if file.content in self._holders:
                    self._holders[file.content].subtract(self._upwards[file.folder])

    def best_other(self, folder: str, least_share: float) -> str | None:
        """The smallest folder apart from this one that has the most of its remaining bytes."""
        # Containment needs every file, so there an empty one weighs something too.
        least_weight = 1 if least_share == 1 else 0
        weights: Counter[str] = Counter()
        for file in self.files_in(folder):
            if file.content not in self._homes or self._remains(file):
                weights[file.content] += max(file.size, least_weight)
        needed = least_share * weights.total()
        if not needed or not (candidates := self._candidates(folder, weights, needed)):
            return None
        shared: Counter[str] = Counter()
        for content, weight in weights.items():
            holders = self._holders_of(content)
            for other in min(candidates, holders.keys(), key=len):
                if other in candidates and holders[other] > 0:
                    shared[other] += weight
        enough = {other: weight for other, weight in shared.items() if weight >= needed}
        return self._first_allowed(folder, enough)

    def _candidates(self, folder: str, weights: Counter[str], needed: float) -> set[str]:
        """A folder that has none of the rarest contents cannot reach the needed weight."""
        candidates: set[str] = set()
        left = weights.total()
        for content in sorted(weights, key=lambda content: len(self._homes.get(content, ()))):
            if left < needed:
                break
            left -= weights[content]
            apart = (home for home in self._homes.get(content, ()) if not is_within(home, folder))
            for home in islice(apart, _LEADS):
                candidates.update(self._upwards[home])
        return candidates.difference(self._upwards[folder])

    def _holders_of(self, content: str) -> Counter[str]:
        """How many of the content's homes lie in each folder."""
        if content not in self._holders:
            self._holders[content] = Counter()
            for home in self._homes.get(content, ()):
                self._holders[content].update(self._upwards[home])
        return self._holders[content]

    def _first_allowed(self, folder: str, shared: dict[str, int]) -> str | None:
        def fit(other: str) -> tuple[int, int, int]:
            return -shared[other], self._size(other), self._count(other)

        def standing(other: str) -> tuple[bool, Rank, int]:
            return not self.are_identical(folder, other), self._rank(other), -other.count("/")

        for _, equally_fit in groupby(sorted(shared, key=fit), fit):
            for other in sorted(equally_fit, key=standing):
                if self._may_go_for(folder, other):
                    return other
        return None

    def _may_go_for(self, folder: str, other: str) -> bool:
        if self._policy.allows_any:
            return True
        ours = [file for file in self.files_in(folder) if self._remains(file)]
        # By content, since the other may be a whole archive.
        start, end = self._spans[other]
        theirs: list[File] = []
        for content in {file.content for file in ours}:
            positions = self._positions[content]
            inside = positions[bisect_left(positions, start) : bisect_left(positions, end)]
            theirs += [self._files[position] for position in inside]
        return self._policy.allows(ours, [file for file in theirs if self._remains(file)])

    def _remains(self, file: File) -> bool:
        """Whether it has a copy, and did not go with its folder."""
        return file.folder in self._homes.get(file.content, ())

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, file in enumerate(self._files):
            positions[file.content].append(position)
        return positions

    def _count(self, folder: str) -> int:
        start, end = self._spans[folder]
        return end - start

    def _size(self, folder: str) -> int:
        start, end = self._spans[folder]
        return self._bytes_before[end] - self._bytes_before[start]


def span_of(folder: str, sorted_paths: Sequence[str]) -> tuple[int, int]:
    prefix = folder.rstrip("/")  # "0" is the character after "/"
    return bisect_left(sorted_paths, f"{prefix}/"), bisect_left(sorted_paths, f"{prefix}0")


def _ways_up(folders: Iterable[str], roots: tuple[str, ...]) -> dict[str, list[str]]:
    """From each folder and each of their parents, up to the outermost root.

    A way builds on its parent's, since splitting every path anew is slow in a deep tree.
    """
    ways: dict[str, list[str]] = {}
    for start in sorted(folders):
        new = []
        for folder in with_parents(start):
            if folder in ways or not nearest(folder, roots):
                break
            new.append(folder)
        for folder in reversed(new):
            ways[folder] = [folder, *ways.get(os.path.dirname(folder), ())]
    return ways
