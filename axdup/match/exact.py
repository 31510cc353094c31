"""From rows sorted by digest to groups of copies, each with its keeper."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import TypeAlias

from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser, Copy
from axdup.model.report import Group, Member
from axdup.model.space import freed_by_plain

COLUMNS = ("digest", "name", "size", "mtime_ns")
Row: TypeAlias = tuple[str, bytes, int, int]


def find_groups(rows: Iterable[Row], inventory: Inventory, chooser: Chooser) -> Iterator[Group]:
    for digest, run in groupby(rows, itemgetter(0)):
        files = list(run)
        size = files[0][2]
        if len(files) > 1 and size:
            members = _members([names_of(row, inventory) for row in files], size, chooser)
            freed = sum(freed_by_plain(member) for member in members if not member.keep)
            yield Group("exact", digest, freed, members)


def names_of(row: Row, inventory: Inventory) -> list[Copy]:
    first, companions = os.fsdecode(row[1]), inventory.companions
    return [
        Copy(path, *companions.get(path, (row[3],)))
        for path in (first, *inventory.links.get(first, ()))
    ]


def _members(files: list[list[Copy]], size: int, chooser: Chooser) -> tuple[Member, ...]:
    """A file stays or goes with all its names, since one that is left frees nothing."""
    ranked = sorted(sorted((chooser.rank(name), name) for name in names) for names in files)
    members = []
    kept: list[Copy] = []
    for names in ranked:
        (rank, first), *links = names
        if kept:
            why = next(filter(None, (_must_stay(name, kept, chooser) for _, name in names)), None)
        else:
            why = chooser.reason(rank, ranked[1][0][0])
        if why:
            kept.append(first)
        members.append(Member(first.path, size, bool(why), why))
        members += [
            Member(c.path, size, bool(why), why and "hard link", first.path) for _, c in links
        ]
    return tuple(members)


def _must_stay(copy: Copy, kept: list[Copy], chooser: Chooser) -> str | None:
    if copy.companions and not any(Counter(copy.companions) <= Counter(k.companions) for k in kept):
        return "has companions that the keeper lacks"
    return chooser.protection.of(copy.path)
