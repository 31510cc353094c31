"""Pairs of pictures that are worth verifying, from an index of their vectors."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import faiss
import numpy as np
from numpy.typing import NDArray

from axdup.match.versions import Leads
from axdup.media.describe import ANCHORS, DIMENSIONS, Floats, describe, orientations
from axdup.model.pictures import Fingerprint

_LEAST_COSINE = 0.8
_NEIGHBOURS = 12  # for each window
_MOST = 24  # for each picture, which bounds the work where thousands look alike
_LEADS = 12  # of those, the most that are verified
_EXACT_UP_TO = 500  # pictures
_PROBES = 8
_VECTORS = 8 * ANCHORS  # for each picture

Pairs: TypeAlias = NDArray[np.float64]  # rows of: a picture's number, another's, their cosine


class Index:
    """Holds each picture's anchors in their eight orientations."""

    def __init__(self, pictures: Iterable[Fingerprint]) -> None:
        faiss.omp_set_num_threads(1)  # the slices are the parallelism, and OpenMP breaks on a fork
        vectors = _anchors_of(pictures)
        if len(vectors) <= _VECTORS * _EXACT_UP_TO:
            self._index = faiss.index_factory(DIMENSIONS, "Flat", faiss.METRIC_INNER_PRODUCT)
        else:
            layout = f"IVF{round(2 * math.sqrt(len(vectors)))},SQ8"
            self._index = faiss.index_factory(DIMENSIONS, layout, faiss.METRIC_INNER_PRODUCT)
            lists = faiss.extract_index_ivf(self._index)
            lists.cp.max_points_per_centroid = 64
            lists.nprobe = _PROBES
            self._index.train(vectors)
        self._index.add(vectors)

    def search(self, pictures: Mapping[int, Fingerprint]) -> Pairs:
        """The pictures that look like a window of one of these, which go by their numbers."""
        queries = {number: describe(picture) for number, picture in pictures.items()}
        cosines, hits = self._index.search(np.concatenate(list(queries.values())), _NEIGHBOURS)
        others = hits // _VECTORS
        pairs, start = [], 0
        for number, vectors in queries.items():
            rows = slice(start, start + len(vectors))
            start = rows.stop
            near = (cosines[rows] >= _LEAST_COSINE) & (others[rows] != number)
            # Sorted, so that each other picture is left with its highest cosine.
            best = dict(sorted(zip(others[rows][near], cosines[rows][near], strict=True)))
            pairs += [(number, other, best[other]) for other in _nearest(best, _MOST)]
        return np.array(pairs, np.float64).reshape(-1, 3)


def _anchors_of(pictures: Iterable[Fingerprint]) -> Floats:
    vectors: list[Floats] = [np.zeros((0, DIMENSIONS), np.float32)]  # in case there is no picture
    for picture in pictures:
        vectors += map(orientations, describe(picture, only_anchors=True))
    return np.concatenate(vectors)


def _nearest(cosines: Mapping[int, float], most: int) -> list[int]:
    return sorted(cosines, key=lambda number: (-cosines[number], number))[:most]


def leads_of(batches: Iterable[Pairs]) -> Leads:
    """For each picture, the better ones that it looks most like."""
    found: dict[int, dict[int, float]] = defaultdict(dict)
    for pairs in batches:
        for one, other, cosine in pairs.tolist():
            better, worse = sorted((int(one), int(other)))
            found[worse][better] = max(cosine, found[worse].get(better, 0))
    return {number: sorted(_nearest(cosines, _LEADS)) for number, cosines in found.items()}
