"""Files of a scan with their contents: what `missing` and `folders` work from."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from axdup.model.files import Files
from axdup.model.filters import is_litter
from axdup.model.inventory import Entanglement, Inventory
from axdup.model.report import Skipped
from axdup.model.source_files import SourceFile


class File(NamedTuple):
    path: str
    size: int
    content: str  # the digest; or for a file that a quick scan found unique, its first link
    first_link: str  # the same path for all that are hard links to each other
    mtime_ns: int = 0
    pack: str = ""  # the zip or tar file that it is a member of; its path cannot be opened then
    lost: str = ""  # if it is damaged, the content that it should have

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0] or "/"

    def as_damaged(self) -> "File":
        """It is then a copy of nothing."""
        return self._replace(content=f"damaged:{self.first_link}", lost=self.content)


@dataclass(frozen=True)
class ScannedFiles:
    roots: tuple[str, ...]
    files: list[File]  # in path order, without litter and without what could not be read
    skipped: tuple[Skipped, ...] = ()
    partial: tuple[str, ...] = ()  # folders that hold something that the scan left out
    left_out: tuple[str, ...] = ()  # folders that it did not enter
    companions: Mapping[str, tuple[int, tuple[str, ...]]] = field(default_factory=dict)
    entanglement: Entanglement = field(default_factory=Entanglement)

    def names_by_folder(self) -> Iterator[tuple[str, Iterable[str]]]:
        for folder, files in groupby(self.files, lambda file: file.folder):
            yield folder, [os.path.basename(file.path) for file in files]


def scanned_files(listed: Files, inventory: Inventory) -> ScannedFiles:
    skipped = list(inventory.skipped)
    unread = {item.path for item in skipped}
    files = []
    columns = (listed.rows[column].tolist() for column in ("size", "mtime_ns", "digest"))
    paths, is_hashed = listed.paths(np.arange(len(listed))), listed.have("digest").tolist()
    for path, hashed, size, mtime_ns, digest in zip(paths, is_hashed, *columns, strict=True):
        links = inventory.links.get(path, ())
        if path in unread:
            skipped += [Skipped(link, "Could not be read") for link in links]
            continue
        content = (digest.hex() if hashed else path) if size else ""
        for name in path, *links:
            if not is_litter(name):
                files.append(File(name, size, content, first_link=path, mtime_ns=mtime_ns))
    return ScannedFiles(
        roots=inventory.roots,
        files=sorted(files),
        skipped=tuple(skipped),
        partial=tuple(inventory.partial),
        left_out=tuple(inventory.left_out),
        companions=inventory.companions,
        entanglement=inventory.entanglement,
    )


def bytes_of(files: Iterable[File]) -> int:
    """Hard links count once."""
    return sum({file.first_link: file.size for file in files}.values())


def as_files(members: Iterable[SourceFile]) -> list[File]:
    """Those of zip and tar files."""
    return [
        File(file.path, file.size, file.digest, file.path, file.mtime_ns, file.packed.pack)
        for file in members
        if file.digest and file.packed
    ]
