"""Lay one frame on another, by their fingerprints. Unlike versions, they may differ in part."""

from contextlib import suppress
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from axdup.match.pictures.verify import find_warp
from axdup.media.pictures.descriptors import Floats
from axdup.model.bursts import FrameOverlap

Warp: TypeAlias = NDArray[np.float64]  # 3 x 3, in the coordinates of `FrameOverlap.warp`

_SIDE = 64
_BLOCKS = 8  # a side
_LEAST_SHARED = 0.2  # of a frame
_WORTH_REFINING = 0.2  # correlation
_STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 2e-3)
_INVERSE = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_SHIFTS = np.fft.fftfreq(2 * _SIDE, 1 / (2 * _SIDE))
_SHARED = np.outer(*[1 - np.abs(_SHIFTS) / _SIDE] * 2)
# A sum over more pixels is larger by chance, too.
_WEIGHTS = ((_SHARED >= _LEAST_SHARED) / np.sqrt(_SHARED + 1e-9)).astype(np.float32)


def pattern_of(grey: Floats) -> Floats:
    """Its details at an even contrast, so that exposure does not count, and blur only a little."""
    small = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    detail = small - cv2.GaussianBlur(small, (13, 13), 3)
    return np.asarray(detail / np.sqrt(cv2.GaussianBlur(detail * detail, (13, 13), 3) + 4))


def align(one: Floats, other: Floats) -> FrameOverlap:
    """Of two patterns."""
    sums = cv2.mulSpectrums(_spectrum(other), _spectrum(one), 0, conjB=True)
    sums = cv2.idft(sums, flags=cv2.DFT_REAL_OUTPUT) * _WEIGHTS
    down, across = _SHIFTS[list(divmod(int(sums.argmax()), 2 * _SIDE))]
    warp = np.array([[1, 0, across], [0, 1, down]], np.float32)
    found = _overlap(one, other, warp)
    if found.correlation > _WORTH_REFINING:
        with suppress(cv2.error):  # it got no nearer
            _, fitted = find_warp(one, other, warp, cv2.MOTION_AFFINE, _STEPS, None, 3)
            refined = _overlap(one, other, np.asarray(fitted, np.float32))
            return max(found, refined, key=lambda overlap: overlap.correlation)
    return found


def _spectrum(pattern: Floats) -> Floats:
    padded = np.zeros((2 * _SIDE, 2 * _SIDE), np.float32)
    padded[:_SIDE, :_SIDE] = pattern
    return np.asarray(cv2.dft(padded))


def _overlap(one: Floats, other: Floats, warp: Floats) -> FrameOverlap:
    def by_block(values: NDArray[np.floating]) -> Floats:
        return np.asarray(cv2.resize(values, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA))

    cover = cv2.warpAffine(np.ones_like(one), warp, one.shape, flags=_INVERSE)
    a, b = one * cover, np.asarray(cv2.warpAffine(other, warp, one.shape, flags=_INVERSE))
    aa, bb, ab = by_block(a * a), by_block(b * b), by_block(a * b)
    energy = (aa + bb) / 2
    is_alike = ab > 0.75 * np.sqrt(aa * bb)
    middle = np.full(2, (_SIDE - 1) / 2)
    x, y = ((warp[:, :2] @ middle + warp[:, 2] - middle) / _SIDE).tolist()
    (xx, xy, _), (yx, yy, _) = warp.tolist()
    return FrameOverlap(
        warp=(xx, xy, x, yx, yy, y),
        correlation=float(ab.sum() / np.sqrt(aa.sum() * bb.sum() + 1e-6)),
        agreeing=float(energy[is_alike].sum() / (energy.sum() + 1e-6)),
        change=float(((energy - ab) / (energy + 0.3)).max()),
    )


def is_lit_alike(one: Floats, other: Floats) -> bool:
    """Whether two grey fingerprints have their light and their shade in the same places."""
    a, b = (cv2.resize(x, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA) for x in (one, other))
    # Most pictures are brighter at the top, so only what differs along a row tells them apart.
    x, y = (np.subtract(blocks, blocks.mean(axis=1, keepdims=True)) for blocks in (a, b))
    correlation = (x * y).sum() / np.sqrt((x * x).sum() * (y * y).sum() + 1e-6)
    return bool(correlation > 0.55 and cv2.absdiff(a, b).mean() < 22)


def warp_of(overlap: FrameOverlap) -> Warp:
    return np.reshape([*overlap.warp, 0, 0, 1], (3, 3))


def shift_of(warp: Warp) -> float:
    """How far the middle moves, as a share of a side."""
    return float(np.hypot(*warp[:2, 2]))


def zoom_of(warp: Warp) -> float:
    """How much larger or smaller it gets either way, as a share of a side."""
    return float(np.abs(np.hypot(warp[0, :2], warp[1, :2]) - 1).max())


def laid_on_first(cells: Floats, warp: Warp) -> Floats:
    """A square map of a frame, as it lies on the first. NaN where the frame does not reach."""
    side = len(cells)
    middle = np.full(2, (side - 1) / 2)
    moved = warp[:2].copy()
    moved[:, 2] = side * warp[:2, 2] + middle - warp[:2, :2] @ middle
    laid = cv2.warpAffine(cells, moved, (side, side), flags=_INVERSE, borderValue=(np.nan,))
    return np.asarray(laid)
