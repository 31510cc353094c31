"""Every file of a scan with a token for its content: what `missing` and `folders` work from."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from axdup.catalogue.catalogue import Catalogue
from axdup.model.filters import is_litter
from axdup.model.inventory import Entanglement, Inventory
from axdup.model.report import Skipped


class Item(NamedTuple):
    path: str
    size: int
    content: str  # the digest; or for a file that a quick scan found unique, its first path
    first: str  # the same for all hard links to one file
    mtime_ns: int = 0


@dataclass(frozen=True)
class Contents:
    roots: tuple[str, ...]
    items: list[Item]  # in path order, without litter and without what could not be read
    skipped: tuple[Skipped, ...]
    partial: list[str]  # folders that hold something that the scan left out
    left_out: list[str]  # folders that it did not enter
    companions: Mapping[str, tuple[int, tuple[str, ...]]] = field(default_factory=dict)
    entanglement: Entanglement = field(default_factory=Entanglement)

    def names_by_folder(self) -> Iterator[tuple[str, Iterable[str]]]:
        for folder, items in groupby(self.items, lambda item: os.path.dirname(item.path)):
            yield folder, [os.path.basename(item.path) for item in items]


def contents_of(catalogue: Catalogue, inventory: Inventory) -> Contents:
    skipped, links = list(inventory.skipped), inventory.links
    unread = {item.path for item in skipped}
    items = []
    for path, size, mtime_ns, digest in catalogue.listed(inventory.listing):
        if path in unread:
            skipped += [Skipped(link, "Could not be read") for link in links.get(path, ())]
            continue
        content = (digest or path) if size else ""
        for name in path, *links.get(path, ()):
            if not is_litter(name.rpartition("/")[2]):
                items.append(Item(name, size, content, path, mtime_ns))
    return Contents(
        inventory.roots,
        sorted(items),
        tuple(skipped),
        inventory.partial,
        inventory.left_out,
        inventory.companions,
        inventory.entanglement,
    )
