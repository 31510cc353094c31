"""Pairs of pictures that are worth verifying, from an index of their vectors.

The index sorts the anchors into clusters of like ones, and a window is compared with the few
clusters nearest to it. An anchor is held once, turned the way that fits its cluster best, and it
is the window that is tried in all eight orientations. All the windows that go to one cluster are
compared with it in one matrix product, which is several times as fast as one by one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from axdup.match.versions import Leads
from axdup.media.pictures.descriptors import ANCHORS, DIMENSIONS, Floats, describe, orientations
from axdup.model.pictures import Fingerprint

_LEAST_COSINE = 0.8
_STRONG = 0.1  # a part of a unit vector; see `_evenly`
_LEAST_EVENLY = 0.5  # the hardest version that was tried had 0.58
_NEIGHBOURS = 12  # for each window in each cluster
_MOST = 24  # for each picture, which bounds the work where thousands look alike
_LEADS = 12  # of those, the most that are verified
_EXACT_UP_TO = 500  # pictures
_PROBES = 8  # clusters for each window; no fewer than the orientations
_ROUNDS = 8  # of k-means
_SAMPLE = 128  # anchors for each cluster, to run it on
_BLOCK = 2**17  # cosines at a time, so that they stay in the processor's cache
# Turning is linear: for each orientation, the matrix that does it.
_TURNS = np.stack([orientations(axis) for axis in np.eye(DIMENSIONS, dtype=np.float32)], axis=1)

Numbers: TypeAlias = NDArray[np.intp]
Pairs: TypeAlias = NDArray[np.float64]  # rows of: a picture's number, another's, their cosine


class Index:
    def __init__(self, pictures: Iterable[Fingerprint]) -> None:
        described = (describe(picture, only_anchors=True) for picture in pictures)
        anchors = np.fromiter(described, (np.float32, (ANCHORS, DIMENSIONS)))
        # The square root balances the work of choosing clusters with that of searching them.
        count = round(math.sqrt(len(anchors))) if len(anchors) > _EXACT_UP_TO else 1
        anchors = anchors.reshape(-1, DIMENSIONS)
        self._centres = _centres_of(anchors, count)
        self._clusters = [
            (rows // ANCHORS, np.ascontiguousarray(turned.T) * _precedence(len(rows)))
            for rows, turned in _assigned(anchors, self._centres, probes=1)
        ]

    def search(self, pictures: Mapping[int, Fingerprint]) -> Pairs:
        """The pictures that look like a window of one of these, which go by their numbers."""
        described = [describe(picture) for picture in pictures.values()]
        numbers = np.repeat(list(pictures), [len(windows) for windows in described])
        found = [np.zeros((0, 3))]
        assigned = _assigned(np.concatenate(described), self._centres, _PROBES)
        for (rows, windows), (others, anchors) in zip(assigned, self._clusters, strict=True):
            for window, anchor, cosines in _alike(windows, anchors):
                pairs = np.column_stack([numbers[rows[window]], others[anchor], cosines])
                found.append(pairs[_evenly(windows[window], anchors.T[anchor]) >= _LEAST_EVENLY])
        return _best_of(np.concatenate(found))


def _precedence(count: int) -> Floats:
    """Of equal anchors the first must win, as the likeliest keepers, whatever the rounding."""
    return np.asarray(1 - 1e-6 * np.minimum(np.arange(count), _MOST), np.float32)


def _centres_of(anchors: Floats, count: int) -> Floats:
    """By k-means, in which an anchor may be turned to fit a centre."""
    centres = np.eye(count, DIMENSIONS, dtype=np.float32)
    if count == 1:
        return centres  # every window goes to it in every orientation, wherever it lies
    sample = np.random.default_rng(0).permutation(anchors)[: _SAMPLE * count]
    centres = sample[:count]
    for _ in range(_ROUNDS):
        sums = np.stack([turned.sum(axis=0) for _, turned in _assigned(sample, centres, probes=1)])
        centres = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)
    return centres


def _assigned(vectors: Floats, centres: Floats, probes: int) -> Iterator[tuple[Numbers, Floats]]:
    """For each centre, the rows of the vectors that are near it, and those vectors turned."""
    # Turning each centre back gives the same cosines as turning each vector, in less time.
    targets = np.concatenate(centres @ _TURNS.transpose(0, 2, 1)).T.copy()
    probes = min(probes, targets.shape[1])
    nearest = np.empty((len(vectors), probes), np.intp)
    for block in _blocks(len(vectors), targets.shape[1]):
        cosines = vectors[block] @ targets
        for probe in range(probes):
            nearest[block, probe], _ = _take_highest(cosines)
    turns, clusters = np.divmod(nearest.ravel(), len(centres))
    turned = vectors @ _TURNS
    ends = np.bincount(clusters, minlength=len(centres)).cumsum()
    # As 16-bit numbers, they are sorted by radix.
    for chosen in np.split(np.argsort(clusters.astype(np.uint16), kind="stable"), ends[:-1]):
        rows = chosen // probes
        yield rows, turned[turns[chosen], rows]


def _alike(windows: Floats, anchors: Floats) -> Iterator[tuple[Numbers, Numbers, Floats]]:
    """Rows of the windows, columns of the anchors, and their cosines."""
    for block in _blocks(len(windows), anchors.shape[1]):
        cosines = windows[block] @ anchors
        rows = np.arange(block.start, block.start + len(cosines))
        for _ in range(_NEIGHBOURS):
            columns, highest = _take_highest(cosines)
            near = highest >= _LEAST_COSINE
            if not near.any():
                break
            rows, cosines = rows[near], cosines[near]
            yield rows, columns[near], highest[near]


def _evenly(windows: Floats, anchors: Floats) -> Floats:
    """Their cosines, row by row, if no wave counts for much.

    Different pictures look alike by a few strong waves, such as a horizon's. Versions share the
    weak ones too.
    """
    a, b = windows.clip(-_STRONG, _STRONG), anchors.clip(-_STRONG, _STRONG)
    return np.asarray((a * b).sum(axis=1) / np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1)))


def _blocks(rows: int, columns: int) -> list[slice]:
    if not columns:
        return []
    step = math.ceil(_BLOCK / columns)
    return [slice(start, start + step) for start in range(0, rows, step)]


def _take_highest(cosines: Floats) -> tuple[Numbers, Floats]:
    """Strikes out the highest of each row. For so few of them, this is faster than a partition."""
    rows, columns = np.arange(len(cosines)), cosines.argmax(axis=1)
    highest = cosines[rows, columns]
    cosines[rows, columns] = -np.inf
    return columns, highest


def _best_of(pairs: Pairs) -> Pairs:
    """Each picture's nearest others, each once and with its highest cosine."""
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    numbers, others, cosines = pairs.T
    order = np.lexsort((others, -cosines, numbers))
    keys = numbers * (others.max(initial=0) + 1) + others
    _, firsts = np.unique(keys[order], return_index=True)
    order = order[np.sort(firsts)]
    ranks = np.arange(len(order)) - np.searchsorted(numbers[order], numbers[order])
    return np.asarray(pairs[order[ranks < _MOST]])


def _nearest(cosines: Mapping[int, float], most: int) -> list[int]:
    return sorted(cosines, key=lambda number: (-cosines[number], number))[:most]


def of_pictures(pairs: Pairs, numbers: Numbers) -> Pairs:
    """Where a picture is in the index more than once. `numbers` has the picture of each entry."""
    renumbered = np.column_stack([numbers[pairs[:, :2].astype(np.intp)], pairs[:, 2]])
    return np.asarray(renumbered[renumbered[:, 0] != renumbered[:, 1]])


def leads_of(batches: Iterable[Pairs]) -> Leads:
    """For each picture, the better ones that it looks most like."""
    found: dict[int, dict[int, float]] = defaultdict(dict)
    for pairs in batches:
        for one, other, cosine in pairs.tolist():
            better, worse = sorted((int(one), int(other)))
            found[worse][better] = max(cosine, found[worse].get(better, 0))
    return {number: sorted(_nearest(cosines, _LEADS)) for number, cosines in found.items()}
