"""From rows sorted by digest to groups of copies."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import TypeAlias

from axdup.report.model import Group, Member

COLUMNS = ("digest", "name", "size", "mtime_ns")
Row: TypeAlias = tuple[str, bytes, int, int]


def find_groups(rows: Iterable[Row], links: Mapping[str, list[str]]) -> Iterator[Group]:
    for digest, run in groupby(rows, itemgetter(0)):
        copies = list(run)
        size = copies[0][2]
        if len(copies) < 2 or not size:
            continue
        members = []
        for rank, (_, name, _, _) in enumerate(sorted(copies, key=itemgetter(3, 1))):
            path, keep = os.fsdecode(name), rank == 0
            members.append(Member(path, size, keep, "oldest" if keep else None))
            for link in links.get(path, ()):
                members.append(Member(link, size, keep, "hard link" if keep else None, path))
        yield Group("exact", digest, size * (len(copies) - 1), tuple(members))
