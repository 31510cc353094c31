"""Pairs of folders that share duplicates, such as an album and its backup.

Each file is paired only with its group's suggested keeper, so a group of 500 copies costs 499
steps. Folders that mirror each other, as `a/2019/May` and `b/2019/May` do, count under `a` and `b`.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from blake3 import blake3

from axdup.model.paths import is_within
from axdup.model.report import Group, Member
from axdup.review.piles import LOOKALIKES, pile_of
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
    by_folders: dict[tuple[str, str], Pair]  # a keeper's folder, and that of another file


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
    sizes = _sizes(review, index, totals) if totals else Counter()
    found = [
        Standing(pair, sum(review.outcomes[n].status == "open" for n in pair.numbers), sizes[key])
        for key, pair in index.by_key.items()
        if len(pair.numbers) > 1 and (sizes[key] or not totals)
    ]
    return sorted(found, key=lambda one: (-one.size, -len(one.pair.numbers), one.pair.folders))


def _sizes(review: Review, index: _Index, totals: Totals) -> Counter[str]:
    """By key. What goes from a keeper's folder counts in each of its group's pairs."""
    sizes: Counter[str] = Counter()
    for number, group in enumerate(review.groups):
        in_folder: dict[str, int] = defaultdict(int)
        for share, size in totals.of_group(number):
            in_folder[share.folder or "/"] += size
        for keepers, other in _paired_folders(group):
            sizes[index.by_folders[keepers, other].key] += in_folder[keepers] + in_folder[other]
    return sizes


@lru_cache(1)
def _index(review: Review) -> _Index:
    """Pairs follow from the report alone, so a choice does not move a group out of one."""
    roots = {"/", *review.report.roots}
    index = _Index({}, {})
    for number, group in enumerate(review.groups):
        for folders in _paired_folders(group):
            if folders not in index.by_folders:
                index.by_folders[folders] = _enter(index.by_key, *folders, roots)
            index.by_folders[folders].numbers.append(number)
    return index


def _enter(pairs: dict[str, Pair], one: str, other: str, roots: Collection[str]) -> Pair:
    """The pair that the two folders count under, widened to hold them."""
    tops = _tops(one, other, roots)
    key = _key(tops)
    sides = [one, other] if tops[0] < tops[1] else [other, one]
    if pair := pairs.get(key):
        pair.folders = [os.path.commonpath(both) for both in zip(pair.folders, sides, strict=True)]
    return pairs.setdefault(key, Pair(key, sides))


def _paired_folders(group: Group) -> list[tuple[str, str]]:
    """The keeper's with each other one. A folder does not tell which lookalike to keep."""
    if pile_of(group) == LOOKALIKES:
        return []
    keepers = _folder(group.files[0])
    folders = {_folder(file) for file in group.files if not file.link_of}
    return [(keepers, other) for other in folders if other != keepers]


def _folder(file: Member) -> str:
    return file.path.rpartition("/")[0] or "/"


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
