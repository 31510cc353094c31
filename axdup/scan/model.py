"""The records that a scan passes around."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from axdup.model.report import Skipped

# (name, inode, size, mtime_ns, ctime_ns). A file is unchanged exactly when this is equal.
# A plain tuple, because millions are pickled between processes and into the digest store.
File: TypeAlias = tuple[str, int, int, int, int]
NAME: Literal[0] = 0
INODE: Literal[1] = 1
SIZE: Literal[2] = 2
MTIME: Literal[3] = 3
CTIME: Literal[4] = 4

# A sample is a hash of the size and one block, and only rules files out. A digest covers the file.
Kind: TypeAlias = Literal["sample", "digest"]


class Folder(NamedTuple):
    """A directory and some of its files, in name order."""

    path: str
    inode: int
    files: list[File]
    volume: str = ""

    @property
    def prefix(self) -> str:
        return os.path.join(self.path, "")


@dataclass(frozen=True)
class Walk:
    """What lies under the roots. Each file is in `folders` once, under its first name."""

    roots: tuple[str, ...]
    folders: list[Folder]
    links: dict[str, list[str]]  # a file's first name, and its other hard links
    # For each file with companions: the oldest mtime in its family, and their extensions.
    companions: dict[str, tuple[int, tuple[str, ...]]]
    partial: list[str]  # folders with something left out, other than litter
    left_out: list[str]  # folders that were not entered, other than caches
    skipped: list[Skipped]
    # By folder and name: the names in its family.
    families: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    link_counts: dict[str, int] = field(default_factory=dict)  # of files with several names
    symlinks: list[str] = field(default_factory=list)


def names_by_folder(
    folders: Iterable[tuple[str, list[File]]], links: Mapping[str, list[str]]
) -> Iterator[tuple[str, Iterable[str]]]:
    """Every name that a walk saw, further hard links too. A folder may come more than once."""
    for path, files in folders:
        yield path, (file[NAME] for file in files)
    for paths in links.values():
        yield from ((folder, [name]) for folder, name in map(os.path.split, paths))
