"""The files of a scan, as columns. A million of them must not cost a million objects."""

import operator
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

# A sample is a hash of the size and one block, and only rules files out. A digest covers the file.
HashKind: TypeAlias = Literal["sample", "digest"]
Mask: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = NDArray[np.intp]
Rows: TypeAlias = NDArray[np.void]

# What is known of a file's sample, or of its digest. The first three call for a read.
UNREAD = 0
TO_CHECK = 1  # stored, but a rehash wants to see it again
TO_CONFIRM = 2  # stored by a scan in which it was UNSETTLED
UNSETTLED = 3  # read so soon after a write that a second write might have left no trace
KNOWN = 4
FAILED = 5

# A file is unchanged exactly when its name and these are.
STAMP = ("inode", "size", "mtime_ns", "ctime_ns")
ROW = np.dtype(
    [
        ("folder", np.int32),  # its number in `Files.folders`
        *((field, np.int64) for field in STAMP),
        ("id", np.int64),  # in the catalogue, or 0 while it is not there
        ("sample", np.int64),
        ("digest", "V32"),
        ("sample_state", np.uint8),
        ("digest_state", np.uint8),
        ("unsaved", np.bool_),  # whether it has a hash that the catalogue lacks
    ]
)


@dataclass(frozen=True, slots=True)
class Folder:
    path: str
    volume: str
    inner_path: str  # from the top of the volume, wherever that is mounted
    inode: int  # 0 if inode numbers are ignored
    has_lasting_inodes: bool  # FUSE and FAT hand them out anew at each mount

    @property
    def prefix(self) -> str:
        return os.path.join(self.path, "")


class Files:
    """In order of folder, and then of name. A file goes by its number in that order."""

    def __init__(self, folders: Sequence[Folder], names: bytes, rows: Rows) -> None:
        self.folders = folders
        self.names = names  # each ends with a zero byte
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def __reduce__(self) -> tuple[type["Files"], tuple[Sequence[Folder], bytes, Rows]]:
        return Files, (self.folders, self.names, self.rows)

    @cached_property
    def _name_starts(self) -> Numbers:
        ends = np.flatnonzero(np.frombuffer(self.names, np.uint8) == 0)
        return np.concatenate([[0], ends + 1])

    @cached_property
    def _prefixes(self) -> list[bytes]:
        return [os.fsencode(folder.prefix) for folder in self.folders]

    @cached_property
    def folder_starts(self) -> list[int]:
        """The number of each folder's first file, and then the count of all."""
        starts: list[int] = np.searchsorted(
            self.rows["folder"], np.arange(len(self.folders) + 1)
        ).tolist()
        return starts

    def key(self, context: bytes) -> str:
        """The same only for the same names and stamps. `context` must tell the folders apart."""
        hasher = blake3(context)
        hasher.update(self.names)
        for field in "folder", *STAMP:
            hasher.update(self.rows[field].tobytes())
        return hasher.hexdigest(16)

    def by_folder(self) -> Iterator[tuple[Folder, slice]]:
        starts = self.folder_starts
        for number, folder in enumerate(self.folders):
            yield folder, slice(starts[number], starts[number + 1])

    def names_in(self, span: slice) -> list[bytes]:
        return self.packed_names(span).split(b"\0")[:-1]

    def packed_names(self, span: slice) -> bytes:
        return self.names[self._name_starts[span.start] : self._name_starts[span.stop]]

    def names_of(self, numbers: Numbers) -> list[bytes]:
        names, starts = self.names, self._name_starts
        spans = zip(starts[numbers].tolist(), (starts[numbers + 1] - 1).tolist(), strict=True)
        return [names[start:end] for start, end in spans]

    def raw_paths(self, numbers: Numbers) -> list[bytes]:
        prefixes = map(self._prefixes.__getitem__, self.rows["folder"][numbers].tolist())
        return list(map(operator.add, prefixes, self.names_of(numbers)))

    def paths(self, numbers: Numbers) -> list[str]:
        if not len(numbers):
            return []
        return os.fsdecode(b"\0".join(self.raw_paths(numbers))).split("\0")

    def named(self, is_wanted: Callable[[str], bool]) -> Mask:
        names = os.fsdecode(self.names).split("\0")[:-1]
        return np.fromiter(map(is_wanted, names), np.bool_, len(self))

    def where(self, mask: Mask) -> "Files":
        """A copy with only these files, and only the folders that hold one."""
        rows = self.rows[mask]
        is_used = np.bincount(rows["folder"], minlength=len(self.folders)) > 0
        rows["folder"] = (np.cumsum(is_used) - 1)[rows["folder"]]
        name_bytes = np.repeat(mask, np.diff(self._name_starts))
        names = np.frombuffer(self.names, np.uint8)[name_bytes].tobytes()
        return Files(
            [self.folders[number] for number in np.flatnonzero(is_used).tolist()], names, rows
        )

    def only(self, mask: Mask) -> "Files":
        """As `where`, but with no copy if that would leave nothing out."""
        return self if mask.all() else self.where(mask)

    def in_folders(self, folders: range) -> tuple["Files", slice]:
        """A copy of a run of folders, and where its files lie here."""
        span = slice(self.folder_starts[folders.start], self.folder_starts[folders.stop])
        rows = self.rows[span].copy()
        rows["folder"] -= folders.start
        return Files(
            self.folders[folders.start : folders.stop], self.packed_names(span), rows
        ), span

    def take_hashes(self, which: Mask | Numbers | slice, rows: Rows) -> None:
        """Take in what was learnt in a copy, perhaps in another process."""
        folders = self.rows["folder"][which].copy()
        self.rows[which] = rows
        self.rows["folder"][which] = folders

    def state(self, kind: HashKind) -> NDArray[np.uint8]:
        return self.rows[f"{kind}_state"]

    def lack(self, kind: HashKind) -> Mask:
        return self.state(kind) <= TO_CONFIRM

    def have(self, kind: HashKind) -> Mask:
        state = self.state(kind)
        mask: Mask = (state == KNOWN) | (state == UNSETTLED)
        return mask


def repeated(values: NDArray[np.int64], among: Mask) -> Mask:
    """Those of `among` that share their value with another of them."""
    ordered = values[among]
    order = np.argsort(ordered)
    ordered.sort()  # in place: `np.unique` would take three times the memory
    is_like_next = ordered[:-1] == ordered[1:]
    del ordered
    shares = np.zeros(len(order), np.bool_)
    shares[order[:-1][is_like_next]] = shares[order[1:][is_like_next]] = True
    mask = np.zeros(len(values), np.bool_)
    mask[among] = shares
    return mask
