"""From the rows of a scan's dataset, sorted by digest, to what matchers work on."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import TypeAlias

from axdup.model.inventory import Entanglement, Inventory
from axdup.model.keeper import Chooser, Content, Copy
from axdup.model.paths import name_key

COLUMNS = ("digest", "name", "size", "mtime_ns")
Row: TypeAlias = tuple[str, bytes, int, int]


def by_digest(rows: Iterable[Row], inventory: Inventory) -> Iterator[tuple[str, int, list[Row]]]:
    """Each digest with its size and its rows. Empty and damaged files are nobody's copies."""
    if damaged := set(map(os.fsencode, inventory.damaged)):
        rows = (row for row in rows if row[1] not in damaged)
    for digest, run in groupby(rows, itemgetter(0)):
        files = list(run)
        _, _, size, _ = files[0]
        if size:
            yield digest, size, files


def names_of(row: Row, inventory: Inventory) -> list[Copy]:
    """A row's file, and its hard links."""
    _, name, _, mtime_ns = row
    first, alone = os.fsdecode(name), (mtime_ns, ())
    copies = [
        Copy(path, *inventory.companions.get(path, alone))
        for path in (first, *inventory.links.get(first, ()))
    ]
    if (recorded := inventory.entanglement).attributes:
        return [copy._replace(attributes=_attributes(copy.path, recorded)) for copy in copies]
    return copies


def _attributes(path: str, recorded: Entanglement) -> frozenset[str]:
    """With those of its companions, so that they all rank alike."""
    return frozenset(
        tag if member == path else f"{os.path.splitext(member)[1].lower()} {tag}"
        for member in recorded.families.get(path, (path,))
        for tag in recorded.attributes.get(member, ())
    )


def contents_of(
    rows: Iterable[Row], inventory: Inventory, chooser: Chooser, is_wanted: Callable[[str], bool]
) -> Iterator[Content]:
    """Each content that has a wanted path, once."""
    for digest, size, files in by_digest(rows, inventory):
        copies = [copy for row in files for copy in names_of(row, inventory)]
        if wanted := [copy for copy in copies if is_wanted(copy.path)]:
            families = frozenset(_stem(copy.path) for copy in copies if copy.companions)
            yield Content(digest, size, min(wanted, key=chooser.rank), families)


def _stem(path: str) -> str:
    stem, _ = os.path.splitext(path)
    return name_key(stem)
