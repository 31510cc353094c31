"""Every file of a scan with a token for its content: what `missing` and `folders` work from."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from axdup.model.filters import is_litter
from axdup.model.report import Skipped
from axdup.scan.entanglement import Entanglement
from axdup.scan.model import MTIME, NAME, SIZE, File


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


def gather(
    inventory: Mapping[str, Any],
    folders: Iterable[tuple[str, list[File]]],
    digests: Iterable[tuple[bytes, str]],
) -> Contents:
    known = {os.fsdecode(name): digest for name, digest in digests}
    skipped = tuple(Skipped(*item) for item in inventory["skipped"])
    unread, links = {item.path for item in skipped}, inventory["links"]
    items = []
    for folder, files in folders:
        prefix = os.path.join(folder, "")
        for file in files:
            path, size = prefix + file[NAME], file[SIZE]
            if path in unread:
                skipped += tuple(Skipped(link, "Could not be read") for link in links.get(path, ()))
                continue
            content = known.get(path, path) if size else ""
            if not is_litter(file[NAME]):
                items.append(Item(path, size, content, path, file[MTIME]))
            if path in links:
                names = (link for link in links[path] if not is_litter(os.path.basename(link)))
                items += [Item(link, size, content, path, file[MTIME]) for link in names]
    return Contents(
        inventory["roots"],
        sorted(items),
        skipped,
        inventory["partial"],
        inventory["left_out"],
        inventory["companions"],
        Entanglement.from_inventory(inventory),
    )
