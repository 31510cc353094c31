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
_FLIPS = np.stack([np.outer(_FLIP**down, _FLIP**across) for across in (0, 1) for down in (0, 1)])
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


def _aspect(picture: Fingerprint) -> float:
    return round(picture.traits.inner_width / picture.traits.inner_height, 2)


def windows_of(picture: Fingerprint) -> list[tuple[Span, Span]]:
    return windows(_aspect(picture))


@functools.lru_cache(2048)
def _basis(span: Span) -> Floats:
    """The first eight cosines over the span, with zeros outside it."""
    start, length = span
    edges = ((np.arange(SIDE + 1) / SIDE - start) / length).clip(0, 1)
    middles = (edges[1:] + edges[:-1]) / 2
    basis = np.cos(np.pi * _FREQUENCIES[:, None] * middles) * np.diff(edges)
    basis[1:] -= basis[1:].sum(axis=1, keepdims=True) * basis[0]  # so that brightness cancels
    return np.asarray(basis, np.float32)


@functools.lru_cache(64)
def _bases(aspect: float, count: int | None) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """For the first windows: those of their spans down and across, each span once.

    The product of both with a picture has all the spectra. The third value says where they lie.
    """
    chosen = windows(aspect)[:count]
    across, down = (sorted({window[axis] for window in chosen}) for axis in (0, 1))
    places = np.arange(DIMENSIONS * len(down) * len(across)).reshape(len(down), 8, len(across), 8)
    return (
        np.concatenate([*map(_basis, down)]),
        np.concatenate([*map(_basis, across)]).T,
        np.stack([places[down.index(y), :, across.index(x)] for x, y in chosen]),
    )


def grey_of(picture: Fingerprint) -> Floats:
    return np.frombuffer(picture.grey, np.uint8).reshape(SIDE, SIDE).astype(np.float32)


def describe(picture: Fingerprint, only_anchors: bool = False) -> Floats:
    """A unit vector for each window."""
    down, across, places = _bases(1, ANCHORS) if only_anchors else _bases(_aspect(picture), None)
    spectra = (down @ grey_of(picture) @ across).take(places) * _WEIGHTS
    vectors = spectra.reshape(-1, DIMENSIONS)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / (lengths[:, None] + 1e-9), np.float32)


def orientations(vector: Floats) -> Floats:
    """The vector of each `turned` picture: a mirror flips signs, and a transpose transposes."""
    flips = vector.reshape(8, 8) * _FLIPS
    return np.concatenate([flips, flips.transpose(0, 2, 1)]).reshape(8, DIMENSIONS)
