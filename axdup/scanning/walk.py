"""From the folders' listings to columns in which each file stands once."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from axdup.catalogue.stamps import files_from, forget_inodes
from axdup.fs import batches, progress, system
from axdup.fs.statuses import STATUS
from axdup.model.files import STAMP, Files, Mask, Rows, repeated
from axdup.model.landmarks import Landmark
from axdup.model.report import Skipped
from axdup.model.settings import Settings
from axdup.scanning.listing import Listing, list_folders
from axdup.scanning.second_mounts import second_faces


@dataclass(frozen=True)
class Walk:
    """What lies under the roots. `Inventory` says what most of these hold."""

    files: Files  # each once, under its first name
    links: dict[str, list[str]]
    link_counts: dict[str, int]
    companions: dict[str, tuple[int, tuple[str, ...]]]
    families: dict[str, dict[str, tuple[str, ...]]]  # by folder and name
    nesting: set[str]  # the folders that have both photos and subfolders
    with_apple_doubles: set[str]  # the folders where a Mac may have left a file's attributes
    symlinks: list[str]
    partial: list[str]
    left_out: list[str]
    skipped: list[Skipped]
    landmarks: list[Landmark]  # in the folders that it listed
    empty: list[str] = field(default_factory=list)  # folders
    working_files: list[str] = field(default_factory=list)  # axdup's own `.tmp` and `.aside`
    # By path, those that reach into subfolders. They are added once the duplicates are known.
    wide_families: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def family_of(self, path: str) -> tuple[str, ...]:
        """Empty if it has no companions."""
        if path in self.wide_families:
            return self.wide_families[path]
        folder, _, name = path.rpartition("/")
        family = self.families.get(folder or "/", {}).get(name)
        return tuple(f"{folder}/{member}" for member in family) if family else ()

    def names_by_folder(self) -> Iterator[tuple[str, Iterator[str]]]:
        """Further hard links too, so a folder may come more than once."""
        for folder, span in self.files.by_folder():
            yield folder.path, map(os.fsdecode, self.files.names_in(span))
        for paths in self.links.values():
            for path in paths:
                yield os.path.dirname(path), iter([os.path.basename(path)])


def walk(settings: Settings, *, with_families: bool = True) -> Walk:
    """Finding the families takes most of the time where photos have sidecars."""
    progress.stage("Listing", unit=" folders")
    listed, examined = list_folders(settings, with_families)
    listings, statuses = _in_order(examined)
    files = files_from([x.folder for x in listings], [x.names for x in listings], statuses)
    usable = _usable(files, statuses, settings.min_size, listed.skipped)
    usable &= ~second_faces(files, usable, settings)
    incomplete = set(files.rows["folder"][~usable].tolist())
    linked = np.flatnonzero(usable & (statuses["links"] > 1))
    companions = _companions(files, usable, listings)
    link_counts = dict(zip(files.paths(linked), statuses["links"][linked].tolist(), strict=True))
    links = _set_links_aside(files, usable, statuses)
    del statuses  # which is as large as the rows
    if settings.ignore_inodes:
        forget_inodes(files)
    return Walk(
        files=files.only(usable),
        links=links,
        link_counts=link_counts,
        companions=companions,
        families={x.folder.path: x.families for x in listings if x.families},
        nesting=listed.nesting,
        with_apple_doubles=listed.with_apple_doubles,
        symlinks=sorted(listed.symlinks),
        partial=sorted({*listed.partial, *(listings[n].folder.path for n in incomplete)}),
        left_out=sorted(listed.left_out),
        skipped=sorted(listed.skipped),
        landmarks=listed.landmarks,
        empty=sorted(listed.empty),
        working_files=sorted(listed.working_files),
    )


def _in_order(examined: list[tuple[Listing, memoryview]]) -> tuple[list[Listing], Rows]:
    examined.sort(key=lambda pair: pair[0].folder.path)
    listings = [listing for listing, _ in examined]
    statuses = bytearray().join(statuses for _, statuses in examined)
    examined.clear()
    system.give_back()
    return listings, np.frombuffer(statuses, STATUS)


def _usable(files: Files, statuses: Rows, min_size: int, skipped: list[Skipped]) -> Mask:
    """The regular files that are large enough. Adds those that cannot be read to `skipped`."""
    errors, modes = statuses["error"], statuses["mode"]
    usable: Mask = (modes & 0o170000 == stat.S_IFREG) & (statuses["size"] >= min_size)
    # A quick scan opens few files, and must still list the unreadable ones.
    our_bit = np.where(statuses["uid"] == os.geteuid(), stat.S_IRUSR, stat.S_IROTH)
    doubtful = np.flatnonzero(usable & (modes & our_bit == 0))
    for number, path in zip(doubtful, files.paths(doubtful), strict=True):
        if not os.access(path, os.R_OK):
            errors[number] = errno.EACCES
    failed = np.flatnonzero(errors)
    for path, error in zip(files.paths(failed), errors[failed].tolist(), strict=True):
        skipped.append(Skipped(path, os.strerror(error)))
    usable[failed] = False
    return usable


def _companions(
    files: Files, usable: Mask, listings: Sequence[Listing]
) -> dict[str, tuple[int, tuple[str, ...]]]:
    companions = {}
    for (folder, span), listing in zip(files.by_folder(), listings, strict=True):
        if not listing.families:
            continue
        names, prefix = batches.unpack(listing.names), folder.prefix
        columns = names, files.rows["mtime_ns"][span].tolist(), usable[span].tolist()
        mtimes = {name: mtime for name, mtime, is_usable in zip(*columns, strict=True) if is_usable}
        for name, family in listing.families.items():
            if name in mtimes:
                oldest = min(mtimes[member] for member in family if member in mtimes)
                companions[prefix + name] = oldest, extensions_beside(name, family)
    return companions


def extensions_beside(name: str, family: Sequence[str]) -> tuple[str, ...]:
    return tuple(member.rpartition(".")[2].lower() for member in family if member != name)


def _set_links_aside(files: Files, usable: Mask, statuses: Rows) -> dict[str, list[str]]:
    """Takes each file's further names out of `usable`, and returns them by its first."""
    numbers = np.flatnonzero(repeated(statuses["inode"], usable & (statuses["inode"] != 0)))
    # Some network file systems repeat inode numbers; real links agree in all but name.
    identities = statuses[["device", *STAMP]][numbers].tolist()
    first_names: dict[tuple[int, ...], str] = {}
    links: dict[str, list[str]] = {}
    for number, path, identity in zip(numbers, files.paths(numbers), identities, strict=True):
        first = first_names.setdefault(identity, path)
        if first != path:
            links.setdefault(first, []).append(path)
            usable[number] = False
    return links
