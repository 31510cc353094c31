"""Pairs of folders that share duplicates, such as an album and its backup.

Each file is paired only with its group's suggested keeper, so a group of 500 copies costs 499
steps. Folders that mirror each other, as `a/2019/May` and `b/2019/May` do, count under `a` and `b`.
"""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from blake3 import blake3

from axdup.model.files import Numbers
from axdup.model.paths import is_within
from axdup.review.file_columns import Sizes, sums_by
from axdup.review.piles import LOOKALIKES, PILES, pile_numbers
from axdup.review.review import Review
from axdup.review.totals import Totals


@dataclass(slots=True)
class Pair:
    key: str
    folders: list[str]  # the two sides, each as deep as all its files allow
    numbers: list[int] = field(default_factory=list)  # of its groups


class Standing(NamedTuple):
    """A pair with the choices so far."""

    pair: Pair
    open: int  # of its groups
    size: int  # that a clean would free in the two folders, or that waits for a choice


class _Index(NamedTuple):
    by_key: dict[str, Pair]
    cell: Numbers  # for each file. The files of one group in one folder share a cell
    # For each group's keeper's folder with each of its other folders:
    group: Numbers
    pair: Numbers  # its place in `by_key`
    keepers_cell: Numbers
    others_cell: Numbers


def pair_named(review: Review, key: str) -> Pair | None:
    return _index(review).by_key.get(key)


def other_side(review: Review, key: str, folder: str) -> str:
    """Of the pair, or empty if the folder is not one of its sides."""
    pair = pair_named(review, key) if key else None
    if pair is None or folder not in pair.folders:
        return ""
    return pair.folders[1 - pair.folders.index(folder)]


def largest_pairs(review: Review, totals: Totals | None) -> list[Standing]:
    """Those of several groups, with something to gain. Without totals, most groups come first."""
    index = _index(review)
    pairs = index.by_key.values()
    sizes = _sizes(index, totals).tolist() if totals else [0] * len(pairs)
    still_open = np.bincount(index.pair[review.are_open()[index.group]], minlength=len(pairs))
    standings = map(Standing, pairs, still_open.tolist(), sizes)
    found = [one for one in standings if len(one.pair.numbers) > 1 and (one.size or not totals)]
    return sorted(found, key=lambda one: (-one.size, -len(one.pair.numbers), one.pair.folders))


def _sizes(index: _Index, totals: Totals) -> Sizes:
    """What goes from a keeper's folder counts in each of its group's pairs."""
    in_cell = sums_by(index.cell, totals.by_file(), len(index.cell))
    both = in_cell[index.keepers_cell] + in_cell[index.others_cell]
    return sums_by(index.pair, both, len(index.by_key))


@lru_cache(1)
def _index(review: Review) -> _Index:
    """Pairs follow from the report alone, so a choice does not move a group out of one."""
    files, count = review.files, len(review.files.folders)
    _, cell = np.unique(files.group * count + files.folder, return_inverse=True)
    keeper = files.first[files.group]
    # A folder does not tell which lookalike to keep.
    is_paired = pile_numbers(review)[files.group] != PILES.index(LOOKALIKES)
    rows = np.flatnonzero(is_paired & ~files.is_link & (cell != cell[keeper]))
    rows = rows[np.unique(cell[rows], return_index=True)[1]]
    both = files.folder[keeper[rows]] * count + files.folder[rows]
    distinct, which = np.unique(both, return_inverse=True)

    roots, by_key = {"/", *review.report.roots}, dict[str, Pair]()
    keys = [
        _enter(by_key, files.folders[two // count], files.folders[two % count], roots).key
        for two in distinct.tolist()
    ]
    places, pairs = {key: place for place, key in enumerate(by_key)}, list(by_key.values())
    group, pair = files.group[rows], np.array([places[key] for key in keys], np.intp)[which]
    for number, place in zip(group.tolist(), pair.tolist(), strict=True):
        pairs[place].numbers.append(number)
    return _Index(by_key, cell, group, pair, cell[keeper[rows]], cell[rows])


def _enter(pairs: dict[str, Pair], one: str, other: str, roots: Collection[str]) -> Pair:
    """The pair that the two folders count under, widened to hold them."""
    tops = _tops(one, other, roots)
    key = _key(tops)
    sides = [one, other] if tops[0] < tops[1] else [other, one]
    if pair := pairs.get(key):
        pair.folders = [os.path.commonpath(both) for both in zip(pair.folders, sides, strict=True)]
    return pairs.setdefault(key, Pair(key, sides))


def _tops(one: str, other: str, roots: Collection[str]) -> tuple[str, str]:
    """The folders without the names that they both end in."""
    while not (one in roots or other in roots or is_within(one, other) or is_within(other, one)):
        if os.path.basename(one) != os.path.basename(other):
            break
        one, other = os.path.dirname(one), os.path.dirname(other)
    return one, other


def _key(folders: Collection[str]) -> str:
    """Folder names are any bytes, so an address holds this in their place."""
    return blake3(os.fsencode("\0".join(sorted(folders)))).hexdigest(12)
