"""Pairs of pictures that are worth verifying, from an index of their vectors."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import faiss
import numpy as np
from numpy.typing import NDArray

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


def build_index(pictures: Iterable[Fingerprint]) -> Any:
    """Holds each picture's anchors in their eight orientations."""
    faiss.omp_set_num_threads(1)  # the slices are the parallelism, and OpenMP breaks on a fork
    vectors = np.concatenate(
        [
            np.zeros((0, DIMENSIONS), np.float32),
            *(
                orientations(v)
                for picture in pictures
                for v in describe(picture, only_anchors=True)
            ),
        ]
    )
    if len(vectors) <= _VECTORS * _EXACT_UP_TO:
        index: Any = faiss.IndexFlatIP(DIMENSIONS)
    else:
        lists = round(2 * math.sqrt(len(vectors)))
        index = faiss.index_factory(DIMENSIONS, f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
        index.cp.max_points_per_centroid, index.nprobe = 64, _PROBES
        index.train(vectors)
    index.add(vectors)
    return index


def search(index: Any, pictures: list[tuple[int, Fingerprint]]) -> Pairs:
    """The pictures that look like a window of one of these."""
    queries: list[Floats] = [describe(picture) for _, picture in pictures]
    cosines, hits = index.search(np.concatenate(queries), _NEIGHBOURS)
    pairs, start = [], 0
    for (number, _), vectors in zip(pictures, queries, strict=True):
        rows = slice(start, start := start + len(vectors))
        near = (cosines[rows] >= _LEAST_COSINE) & (hits[rows] // _VECTORS != number)
        best = dict(sorted(zip(hits[rows][near] // _VECTORS, cosines[rows][near], strict=True)))
        ranked = sorted(best.items(), key=lambda item: -item[1])[:_MOST]
        pairs += [(number, other, cosine) for other, cosine in ranked]
    return np.array(pairs, np.float64).reshape(-1, 3)


def leads_of(pairs: Iterable[Sequence[float]]) -> dict[int, list[int]]:
    """For each picture, the better ones that it looks most like, best first."""
    found: dict[int, dict[int, float]] = defaultdict(dict)
    for one, other, cosine in pairs:
        better, worse = sorted((int(one), int(other)))
        found[worse][better] = max(cosine, found[worse].get(better, 0))
    return {
        number: sorted(sorted(cosines, key=lambda n: (-cosines[n], n))[:_LEADS])
        for number, cosines in found.items()
    }
