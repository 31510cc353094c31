"""Where one picture may lie in another, going by their features alone."""

from collections.abc import Iterator
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from axdup.model.local_features import CODE_BYTES, Features

_MOST_BITS = 32  # in which the codes of one spot differ
_LEAST_SPOTS = 6
_TRIES = 2  # since a shared logo may have more spots than the photo
_ROUGHLY, _CLOSELY = 12.0, 2.5  # pixels

UNIT = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)  # a picture's corners

Matrix: TypeAlias = NDArray[np.float64]


def homographies(one: Features, other: Features) -> Iterator[Matrix]:
    """From the pixels of the one's grey picture to the other's."""
    ours, theirs = _paired_spots(one, other)
    for _ in range(_TRIES):
        if len(ours) < _LEAST_SPOTS:
            return
        alike = _turned_and_scaled_alike(ours, theirs)
        found = _fitted(ours[alike, :2], theirs[alike, :2])
        if found is None:
            return
        yield found
        left = _misses(found, ours[:, :2], theirs[:, :2]) > _ROUGHLY
        ours, theirs = ours[left], theirs[left]


def mapped(homography: Matrix, points: Matrix) -> Matrix:
    return np.asarray(cv2.perspectiveTransform(points[None].astype(float), homography)[0], float)


def _paired_spots(one: Features, other: Features) -> tuple[Matrix, Matrix]:
    """Those that are each other's nearest."""
    codes = [np.frombuffer(x.codes, np.uint8).reshape(-1, CODE_BYTES) for x in (one, other)]
    ours, theirs = (np.frombuffer(x.spots, "<f2").reshape(-1, 4) for x in (one, other))
    a, b = (np.unpackbits(x, axis=1).astype(np.float32) * 2 - 1 for x in codes)
    bits = (8 * CODE_BYTES - a @ b.T) / 2
    rows, nearest = np.arange(len(a)), bits.argmin(axis=1)
    least = bits[rows, nearest]
    rows = rows[(least <= _MOST_BITS) & (least == bits.min(axis=0)[nearest])]
    # SIFT gives a spot once for each direction that it has.
    rows = rows[np.unique(ours[rows, :2].copy().view("<u4"), return_index=True)[1]]
    return ours[rows].astype(float), theirs[nearest[rows]].astype(float)


def _turned_and_scaled_alike(ours: Matrix, theirs: Matrix) -> NDArray[np.bool_]:
    """The largest set of pairs that lie about where one of them says that they should."""
    a, b = ours[:, 0] + 1j * ours[:, 1], theirs[:, 0] + 1j * theirs[:, 1]
    change = theirs[:, 2] / ours[:, 2] * np.exp(1j * np.radians(theirs[:, 3] - ours[:, 3]))
    expected = change[:, None] * (a - a[:, None])
    agrees = np.abs(b - b[:, None] - expected) < 0.35 * np.abs(expected) + _CLOSELY
    agrees &= np.abs(change / change[:, None] - 1) < 0.5
    return np.asarray(agrees[agrees.sum(axis=1).argmax()])


def _fitted(ours: Matrix, theirs: Matrix) -> Matrix | None:
    """With no perspective unless that fits more spots, since few spots bend it out of shape."""
    if len(ours) < _LEAST_SPOTS:
        return None
    ours, theirs = np.ascontiguousarray(ours), np.ascontiguousarray(theirs)
    flat, _ = cv2.estimateAffinePartial2D(ours, theirs, ransacReprojThreshold=_CLOSELY)
    slanted, _ = cv2.findHomography(ours, theirs, cv2.RANSAC, _CLOSELY, maxIters=300)
    best, most = None, _LEAST_SPOTS - 1.0
    for found in None if flat is None else np.vstack([flat, (0, 0, 1)]), slanted:
        if found is not None:
            homography = np.asarray(found, float)
            if (count := np.count_nonzero(_misses(homography, ours, theirs) < _CLOSELY)) > most:
                best, most = homography, 1.05 * count + 1
    return best


def _misses(homography: Matrix, ours: Matrix, theirs: Matrix) -> Matrix:
    return np.asarray(np.linalg.norm(mapped(homography, ours) - theirs, axis=1))
