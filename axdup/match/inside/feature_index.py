"""Pairs of pictures that share many local features, without comparing pictures pair by pair.

Codes that differ in few bits often have a few bytes in common, and then lie side by side when all
are sorted by those. So the index is sorted several times, each time by other bytes, and each
feature keeps the nearest codes that it ever lay beside. They vote for their pictures.
Work and memory are bounded for each feature, however many pictures share it.
"""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from axdup.fs import progress
from axdup.model.local_features import CODE_BYTES, Features

SORTS = CODE_BYTES  # each byte leads once
_INDEXED = 400  # of a picture's features
_BESIDE = 5  # codes on each side
_NEAREST = 3  # for each feature
_MOST_BITS = 24  # in which a near code differs
_LEAST_VOTES = 5
_LEADS = 8  # for each picture
_BLOCK = 2**15  # codes at a time, so that they stay in the processor's cache
_TURNS, _ZOOMS = 16, 16  # steps in a full turn, and in eight doublings

Numbers: TypeAlias = NDArray[np.intp]


class FeatureIndex:
    def __init__(self, pictures: Iterable[Features]) -> None:
        codes, poses, counts = bytearray(), bytearray(), [0]
        for picture in pictures:
            spots = np.frombuffer(picture.spots, "<f2").reshape(-1, 4)[:_INDEXED].astype(float)
            codes += picture.codes[: _INDEXED * CODE_BYTES]
            # In bytes, whose differences wrap around as angles do.
            pose = np.column_stack([spots[:, 3] * 256 / 360, np.log2(spots[:, 2]) * 32])
            poses += pose.astype(int).astype(np.uint8).tobytes()
            counts.append(len(spots))
        self._codes = np.frombuffer(codes, np.uint8).reshape(-1, CODE_BYTES)
        self._poses = np.frombuffer(poses, np.uint8).reshape(-1, 2)
        self._starts = np.cumsum(counts)
        self._pictures = np.repeat(np.arange(len(counts) - 1, dtype=np.uint32), counts[1:])
        self._nearest = np.zeros((len(self._codes), _NEAREST), np.uint32)
        self._bits = np.full(self._nearest.shape, _MOST_BITS + 1, np.uint8)

    def pairs(self) -> set[tuple[int, int]]:
        """By the numbers of the pictures, the lower first."""
        for first_byte in range(SORTS):
            for features in self._sorted_blocks(first_byte):
                self._compare_beside(features)
            progress.advance(1)
        pictures = range(len(self._starts) - 1)
        return {(min(one, x), max(one, x)) for one in pictures for x in self._leads(one)}

    def _sorted_blocks(self, first_byte: int) -> Iterator[Numbers]:
        keys = np.arange(len(self._codes), dtype="<u8")  # the upper half is for four of the bytes
        for place, step in enumerate((0, 1, 3, 7)):  # no two sorts share more than one byte
            keys.view(np.uint8)[7 - place :: 8] = self._codes[:, (first_byte + step) % CODE_BYTES]
        keys.sort()
        for start in range(0, len(keys), _BLOCK):
            yield (keys[start : start + _BLOCK + _BESIDE] & 0xFFFFFFFF).astype(np.intp)

    def _compare_beside(self, features: Numbers) -> None:
        low, high = self._codes.view(np.uint64).take(features, axis=0).T.copy()
        pictures = self._pictures[features]
        for gap in range(1, _BESIDE + 1):
            bits = np.bitwise_count(low[gap:] ^ low[:-gap])
            bits += np.bitwise_count(high[gap:] ^ high[:-gap])
            near = np.flatnonzero((bits <= _MOST_BITS) & (pictures[gap:] != pictures[:-gap]))
            self._keep_if_nearer(features[near], features[near + gap], bits[near])
            self._keep_if_nearer(features[near + gap], features[near], bits[near])

    def _keep_if_nearer(self, features: Numbers, others: Numbers, bits: NDArray[np.uint8]) -> None:
        """A feature's nearest are held in order, so the last is the one to give up."""
        nearer = bits < self._bits[features, -1]
        features, others, bits = features[nearer], others[nearer], bits[nearer]
        held, held_bits = self._nearest[features], self._bits[features]
        is_new = ~((held == others[:, None]) & (held_bits == bits[:, None])).any(axis=1)
        held[is_new, -1], held_bits[is_new, -1] = others[is_new], bits[is_new]
        order = np.argsort(held_bits, axis=1, kind="stable")
        self._nearest[features] = np.take_along_axis(held, order, axis=1)
        self._bits[features] = np.take_along_axis(held_bits, order, axis=1)

    def _leads(self, picture: int) -> list[int]:
        """Votes count together only if they agree on how the picture was turned and scaled."""
        start, end = self._starts[picture : picture + 2]
        rows, places = np.nonzero(self._bits[start:end] <= _MOST_BITS)
        # A repeated pattern finds one feature many times.
        others, firsts = np.unique(self._nearest[start + rows, places], return_index=True)
        turn, zoom = (self._poses[others] - self._poses[start + rows[firsts]]).T.astype(np.intp)
        turn, zoom = turn * _TURNS // 256, zoom * _ZOOMS // 256
        pictures = self._pictures[others].astype(np.intp)
        # Each vote goes to the steps on both sides of it.
        ballots = [
            (pictures * _TURNS + (turn + up) % _TURNS) * _ZOOMS + (zoom + out) % _ZOOMS
            for up in (0, 1)
            for out in (0, 1)
        ]
        choices, votes = np.unique(np.concatenate(ballots), return_counts=True)
        best = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes >= _LEAST_VOTES)]
        return list(dict.fromkeys((choices[best] // (_TURNS * _ZOOMS)).tolist()))[:_LEADS]
