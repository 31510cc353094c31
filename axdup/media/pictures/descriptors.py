"""Describe a thumbnail, and windows of it, by vectors whose cosine says how alike they look."""

import functools
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from axdup.model.pictures import SIDE, Fingerprint

Floats: TypeAlias = NDArray[np.float32]
Span: TypeAlias = tuple[float, float]  # start and length, as fractions of a side

DIMENSIONS = 64
_FREQUENCIES = np.arange(8)
# A photo's energy falls with frequency. Without weights, every sky over land would look alike.
_WEIGHTS = np.hypot(*np.meshgrid(_FREQUENCIES, _FREQUENCIES)).astype(np.float32)
_FLIP = np.where(_FREQUENCIES % 2, -1, 1).astype(np.float32)
_WHOLE = (0.0, 1.0)
# A picture is looked for by its whole and by its middle, which a caption or a frame leaves alone.
MIDDLE = (0.15, 0.7)
ANCHORS = 2


def _placed(length: float, places: tuple[float, ...] = (0, 0.5, 1)) -> list[Span]:
    return [(round((1 - length) * place, 3), round(length, 3)) for place in places]


@functools.lru_cache(256)
def windows(aspect: float) -> list[tuple[Span, Span]]:
    """Likely crops, as (across, down). The first are the anchors."""
    found = [(_WHOLE, _WHOLE), (MIDDLE, MIDDLE)]
    for length in 0.95, 0.85, 0.78, 0.64, 0.57, 0.5:
        found += [(span, span) for span in _placed(length, (0.5,))]
    for length, steps in (0.9, 2), (0.82, 3), (0.74, 4):
        spans = _placed(length, tuple(step / steps for step in range(steps + 1)))
        found += [(across, down) for across in spans for down in spans]
    for length in 0.9, 0.76:
        found += [pair for span in _placed(length) for pair in ((span, _WHOLE), (_WHOLE, span))]
    for shape in 1, 16 / 9, 9 / 16 if aspect < 1 else 4 / 5:
        if 0.4 < (length := min(shape / aspect, aspect / shape)) < 0.97:
            found += [(s, _WHOLE) if shape < aspect else (_WHOLE, s) for s in _placed(length)]
    return found


def windows_of(picture: Fingerprint) -> list[tuple[Span, Span]]:
    return windows(round(picture.traits.inner_width / picture.traits.inner_height, 2))


@functools.lru_cache(2048)
def _basis(span: Span) -> Floats:
    """The first eight cosines over the span, with zeros outside it."""
    start, length = span
    edges = ((np.arange(SIDE + 1) / SIDE - start) / length).clip(0, 1)
    middles = (edges[1:] + edges[:-1]) / 2
    basis = np.cos(np.pi * _FREQUENCIES[:, None] * middles) * np.diff(edges)
    basis[1:] -= basis[1:].sum(axis=1, keepdims=True) * basis[0]  # so that brightness cancels
    return np.asarray(basis, np.float32)


def grey_of(picture: Fingerprint) -> Floats:
    return np.frombuffer(picture.grey, np.uint8).reshape(SIDE, SIDE).astype(np.float32)


def describe(picture: Fingerprint, only_anchors: bool = False) -> Floats:
    """A unit vector for each window."""
    spans = windows_of(picture)[: ANCHORS if only_anchors else None]
    across, down = (np.stack([_basis(window[axis]) for window in spans]) for axis in (0, 1))
    spectra = down @ grey_of(picture) @ across.transpose(0, 2, 1) * _WEIGHTS
    vectors = spectra.reshape(len(spans), DIMENSIONS)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9), np.float32)


def orientations(vector: Floats) -> Floats:
    """The vector of each `turned` picture: a mirror flips signs, and a transpose transposes."""
    spectrum = vector.reshape(8, 8)
    flips = [
        spectrum,
        spectrum * _FLIP[:, None],
        spectrum * _FLIP,
        spectrum * _FLIP[:, None] * _FLIP,
    ]
    return np.stack([*flips, *(flip.T for flip in flips)]).reshape(8, DIMENSIONS)
