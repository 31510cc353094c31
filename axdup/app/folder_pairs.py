"""Pairs of folders that share duplicates, such as an album and its backup.

Each file is paired only with its group's suggested keeper, so a group of 500 copies costs 499
steps. Folders that mirror each other, as `a/2019/May` and `b/2019/May` do, count under `a` and `b`.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from blake3 import blake3

from axdup.app.piles import LOOKALIKES, pile_of
from axdup.app.review import Review
from axdup.model.paths import is_within
from axdup.model.review import Spot


@dataclass(slots=True)
class Pair:
    folders: list[str]  # the two sides, each as deep as all its files allow
    spots: list[Spot] = field(default_factory=list)  # of the files that are paired with a keeper

    @property
    def numbers(self) -> list[int]:
        return list(dict.fromkeys(spot.number for spot in self.spots))


class Standing(NamedTuple):
    """A pair with the choices so far."""

    key: str
    folders: list[str]
    numbers: list[int]  # of its groups
    open: int  # how many of them
    size: int  # that a clean would free in the two folders, or that waits for a choice


def pair_named(review: Review, key: str) -> Pair | None:
    return _pairs(review).get(key)


def other_side(review: Review, key: str, folder: str) -> str:
    """Of the pair, or empty if the folder is not one of its sides."""
    pair = pair_named(review, key) if key else None
    if pair is None or folder not in pair.folders:
        return ""
    return pair.folders[1 - pair.folders.index(folder)]


def largest_pairs(review: Review) -> list[Standing]:
    """Those of several groups. A single group is as quickly settled in the list."""
    copies: dict[str, int] = {}
    versions: dict[str, int] = {}
    for saving in review.savings():
        (copies if saving.kind == "exact" else versions)[saving.path] = saving.size

    def size_at(number: int, place: int) -> int:
        group = review.groups[number]
        return (copies if group.kind == "exact" else versions).get(group.files[place].path, 0)

    found = []
    for key, pair in _pairs(review).items():
        if len(numbers := pair.numbers) < 2:
            continue
        size = sum(size_at(*spot) for spot in pair.spots) + sum(size_at(n, 0) for n in numbers)
        still_open = sum(review.outcomes[number].status == "open" for number in numbers)
        if size:
            found.append(Standing(key, pair.folders, numbers, still_open, size))
    return sorted(found, key=lambda standing: (-standing.size, standing.folders))


@lru_cache(1)
def _pairs(review: Review) -> Mapping[str, Pair]:
    """By key. They follow from the report alone, so a choice does not move a group out of one."""
    roots = {"/", *review.report.roots}
    pairs: dict[str, Pair] = {}
    by_folders: dict[tuple[str, str], Pair] = {}
    for spot, folders in _paired_files(review):
        if folders not in by_folders:
            tops = _tops(*folders, roots)
            sides = list(folders if tops[0] < tops[1] else reversed(folders))
            pair = by_folders[folders] = pairs.setdefault(_key(tops), Pair(sides))
            if pair.folders != sides:
                both = zip(pair.folders, sides, strict=True)
                pair.folders = [os.path.commonpath(paths) for paths in both]
        by_folders[folders].spots.append(spot)
    return pairs


def _paired_files(review: Review) -> Iterator[tuple[Spot, tuple[str, str]]]:
    """Each file with its keeper's folder and its own. Lookalikes are not settled by folder."""
    for number, group in enumerate(review.groups):
        if pile_of(group) == LOOKALIKES:
            continue
        keepers = os.path.dirname(group.files[0].path)
        for place in review.places(number):
            if (folder := os.path.dirname(group.files[place].path)) != keepers:
                yield Spot(number, place), (keepers, folder)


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
