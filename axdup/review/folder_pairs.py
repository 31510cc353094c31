"""Pairs of folders that share duplicates, such as an album and its backup.

A pair is offered where two trees part, and opens into the pairs of their subfolders. It has every
group with a file on both sides, wherever the keeper lies. Pairs follow from the report alone, so
a choice neither moves a pair nor takes a group out of one.
"""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from axdup.display import quote
from axdup.model.files import Mask, Numbers
from axdup.model.paths import is_within, nearest
from axdup.review.file_columns import sums_by
from axdup.review.folder_tree import step_towards, tree_of
from axdup.review.piles import LOOKALIKES, PILES, pile_numbers
from axdup.review.review import Review
from axdup.review.totals import Totals

_MOST_PAIRS = 300  # on one level
_BETWEEN = "\n"  # the two folders of a key. No quoted name has one

_Sides: TypeAlias = tuple[str, str]


class Pair(NamedTuple):
    key: str
    folders: list[str]  # the two sides, each as deep as all its files allow
    numbers: Numbers  # of its groups
    rows: list[Numbers]  # of those groups' files, on each side
    opens: bool  # into pairs of subfolders


class Standing(NamedTuple):
    """A pair with the choices so far."""

    pair: Pair
    open: int  # of its groups
    size: int  # that a clean would free in the two folders, or that waits for a choice


def pair_named(review: Review, key: str) -> Pair | None:
    one, _, other = map(tree_of(review).named, key.partition(_BETWEEN))
    return _pair(review, (one, other)) if one and other else None


def other_side(review: Review, key: str, folder: str) -> str:
    """Of the pair, or empty if the folder is not one of its sides."""
    pair = pair_named(review, key) if key else None
    if pair is None or folder not in pair.folders:
        return ""
    return pair.folders[1 - pair.folders.index(folder)]


def largest_pairs(review: Review, totals: Totals | None, inside: str = "") -> list[Standing]:
    """Those with something to gain, at the top or `inside` the pair with that key."""
    sizes, are_open = totals.by_file() if totals else None, review.are_open()
    found = []
    for pair in _pairs_inside(review, inside) if inside else _top_pairs(review):
        size = 0 if sizes is None else int(sum(sizes[rows].sum() for rows in pair.rows))
        if size or sizes is None:
            found.append(Standing(pair, int(are_open[pair.numbers].sum()), size))
    return found


@lru_cache(1)
def _top_pairs(review: Review) -> list[Pair]:
    """Each file proposes only its suggested keeper's folder, so 500 copies cost 499 steps."""
    files, roots = review.files, review.report.roots
    keepers = files.first[files.group]
    rows = np.flatnonzero(_can_pair(review) & (files.folder != files.folder[keepers]))
    ranked = _ranked(review, keepers[rows], rows, partial(_where_they_part, roots=roots))
    found = _pairs(review, list(_without_covered(ranked)))
    return [pair for pair in found if len(pair.numbers) > 1]


@lru_cache(8)
def _pairs_inside(review: Review, key: str) -> list[Pair]:
    if not (pair := pair_named(review, key)) or not pair.opens:
        return []
    (left, right), (left_rows, right_rows) = pair.folders, pair.rows
    # A match of two files is seen from both, so here a single group makes a pair.
    lefts = np.concatenate((left_rows, _partners(review, right_rows, left_rows)))
    rights = np.concatenate((_partners(review, left_rows, right_rows), right_rows))

    def one_down(one: str, other: str) -> _Sides:
        return step_towards(left, one), step_towards(right, other)

    ranked = _ranked(review, lefts, rights, one_down)
    return [inner for inner in _pairs(review, ranked) if inner.folders != pair.folders]


def _partners(review: Review, rows: Numbers, among: Numbers) -> Numbers:
    """For each of the rows, one of the others that is in its group."""
    groups, firsts = np.unique(review.files.group[among], return_index=True)
    return among[firsts[np.searchsorted(groups, review.files.group[rows])]]


def _ranked(
    review: Review, ones: Numbers, others: Numbers, sides_of: Callable[[str, str], _Sides]
) -> list[_Sides]:
    """The sides that several of these pairs of files count under, with the most bytes first."""
    files, count = review.files, len(review.files.folders)
    both, which = np.unique(files.folder[ones] * count + files.folder[others], return_inverse=True)
    sizes, amounts = sums_by(which, files.size[others], len(both)), np.bincount(which)
    shared, matches = Counter[_Sides](), Counter[_Sides]()
    for two, size, amount in zip(both.tolist(), sizes.tolist(), amounts.tolist(), strict=True):
        sides = sides_of(files.folders[two // count], files.folders[two % count])
        shared[sides] += size
        matches[sides] += amount
    several = (sides for sides in shared if matches[sides] > 1)
    return sorted(several, key=lambda sides: (-shared[sides], sides))[:_MOST_PAIRS]


def _where_they_part(one: str, other: str, roots: Collection[str]) -> _Sides:
    """`2019/May` mirrors `backup/2019/May`, so its whole tree stands against `backup`."""
    while one not in roots and other not in roots and not _are_nested(one, other):
        if os.path.basename(one) != os.path.basename(other):
            break
        one, other = os.path.dirname(one), os.path.dirname(other)
    sides = [nearest(one, roots) or one, nearest(other, roots) or other]
    if sides[0] == sides[1]:
        above = os.path.commonpath((one, other))
        sides = [step_towards(above, one), step_towards(above, other)]
    return min(sides), max(sides)


def _are_nested(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def _without_covered(ranked: list[_Sides]) -> Iterator[_Sides]:
    """Once a folder stands against its `backup`, its `2019` need not do so as well."""
    earlier = set[_Sides]()
    for sides in ranked:
        above = os.path.commonpath(sides)
        if not any((above, side) in earlier for side in sides):
            earlier.add(sides)
            yield sides


def _pairs(review: Review, ranked: list[_Sides]) -> list[Pair]:
    found = filter(None, (_pair(review, sides) for sides in ranked))
    return list({tuple(pair.folders): pair for pair in found}.values())


def _pair(review: Review, sides: _Sides) -> Pair | None:
    files, rows = review.files, [_rows_on(review, *sides), _rows_on(review, *sides[::-1])]
    left, right = (np.bincount(files.group[side], minlength=len(files.counts)) for side in rows)
    is_shared = (left > 0) & (right > 0)
    if not len(numbers := np.flatnonzero(is_shared)):
        return None
    rows = [side[is_shared[files.group[side]]] for side in rows]
    ends = [{files.folders[files.folder[side[end]]] for end in (0, -1)} for side in rows]
    folders = [os.path.commonpath(list(both)) for both in ends]
    opens = any(len(both) > 1 for both in ends)
    return Pair(_BETWEEN.join(map(quote, sides)), folders, numbers, rows, opens)


def _rows_on(review: Review, side: str, other: str) -> Numbers:
    """If the other side lies within this one, its files count there alone."""
    tree = tree_of(review)
    rows = tree.rows_within(side)
    if is_within(other, side):
        rows = rows[~np.isin(rows, tree.rows_within(other))]
    return rows[_can_pair(review)[rows]]


@lru_cache(1)
def _can_pair(review: Review) -> Mask:
    """For each file. A folder does not tell which lookalike, or which shot, to keep."""
    files = review.files
    found: Mask = pile_numbers(review)[files.group] < PILES.index(LOOKALIKES)
    return found & ~files.is_link
