"""Learn from a drive's `.axdup/` what the catalogue does not know, as on a new computer."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from axdup.catalogue import record_file
from axdup.catalogue.drive_mounts import locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.record_file import Header, RecordedFolder, read_header
from axdup.display import quote
from axdup.model.drives import Drive, DriveFile, Lapse, Side
from axdup.model.files import Files, Mask
from axdup.model.filters import MEMORY

_HOW_TO_MEND = " A backup or an import with --apply mends it."


class Recalled(NamedTuple):
    """How a drive's files compare with what the disks remember."""

    departed: list[DriveFile]  # no longer at their paths with their bytes; they have no rows
    unchanged: Mask  # of the files that were found
    changed: Mask


class _List(NamedTuple):
    folders: Iterable[RecordedFolder]
    written: float = 0
    # If not, it only says which bytes are right for the files that are there.
    tells_of_deletions: bool = False


class Memory:
    """What one update learns. Identity, pairs and departures are taken in as it is made."""

    def __init__(self, store: DriveStore, drive: Drive, other_side: str | None) -> None:
        self._store, self._memory = store, MemoryStore(store)
        self.drive, self._top = drive, drive.seen_at
        self.warnings: list[str] = []
        self._lists: list[_List] = []
        self._sound_keys: record_file.Keys | None = None
        self._backup_of_another: str | None = None  # from which this may have been restored
        known, keys = self._memory.keys(drive), record_file.keys_of(self._top)
        if keys.record and keys.record == known.record:
            self._check_checksums(keys.checksums, known.checksums)
            return
        header = read_header(self._top)
        if header:
            self._take_header(header)
        self._take_departures(self._top, header)
        checksums = record_file.checksums_key_in(self._top)
        if header and checksums is not None:
            self._lists.append(_List(record_file.read_folders(self._top), header.written, True))
            self._sound_keys = keys._replace(checksums=checksums)
            self._check_checksums(keys.checksums, checksums)
        else:
            self._make_up_for_record(header, other_side, is_cached=bool(known.record))

    @property
    def has_news(self) -> bool:
        return bool(self._lists)

    def note_learnt(self) -> None:
        """Only once the files are in the catalogue, so that an interrupted update learns again."""
        if self._sound_keys:
            self._memory.save_keys(self.drive, self._sound_keys)

    def _check_checksums(self, found: str, right: str) -> None:
        if found != right:
            self._warn("is damaged: its checksums.b3 does not fit its record, which is sound")

    def _warn(self, what: str) -> None:
        folder = quote(os.path.join(self._top, MEMORY))
        self.warnings.append(f"{folder} {what}.{_HOW_TO_MEND}")

    def _take_header(self, header: Header) -> None:
        if self._take_identity(header.identity):
            self._memory.learn_pairs(header.pairs)

    def _take_identity(self, identity: str) -> bool:
        """False if another drive has it, of which this one is then a copy."""
        if identity == self.drive.identity:
            return True
        for other in self._store.all_drives():
            if other.identity == identity:
                if other.is_named or locate(self._store, other).path not in (None, self._top):
                    return False
                self._store.forget(other)  # it was moved here
        self._memory.take_identity(self.drive, identity)
        self.drive = self._store.reread(self.drive)
        return True

    def _take_departures(self, top: str, header: Header | None = None) -> None:
        for identity, departures in record_file.read_departures(top):
            is_its_own = header and identity == header.identity
            self._memory.learn_departures(
                self.drive.identity if is_its_own else identity, departures
            )

    def _make_up_for_record(
        self, header: Header | None, other_side: str | None, *, is_cached: bool
    ) -> None:
        is_there = record_file.has_memory(self._top)
        if is_cached:
            self._warn(f"is {'damaged' if is_there else 'gone'}, but the catalogue has what it had")
            return
        if is_there:
            written = header.written if header else 0
            self._lists.append(_List(record_file.read_folders(self._top), written, True))
        partner = self._find_partner(other_side, is_there)
        if partner:
            self._take_departures(partner)
            self._lists.append(_List(record_file.read_folders(partner)))
            source = quote(os.path.join(partner, MEMORY))
            self._warn(f"is {'damaged' if is_there else 'gone'}, so axdup went by {source}")
        elif is_there:
            self._warn("is damaged, so axdup went by what is left of it")
        elif other_side and self.drive.updated is None and _is_backup(other_side):
            self._backup_of_another = other_side
        if is_there:
            self._lists.append(_List(record_file.read_checksums(self._top)))

    def _find_partner(self, other_side: str | None, is_damaged: bool) -> str | None:
        """The top of an archive or a backup whose record says that it is paired with this one."""
        drives = (x for x in self._store.all_drives() if x.id != self.drive.id)
        paired = (locate(self._store, x).path for x in drives if self._memory.pairs_of(x))
        for top in filter(None, [other_side, *paired]):
            if not (header := read_header(top)):
                continue
            sides = [side for pair in header.pairs for side in (pair.archive, pair.backup)]
            others = [side for side in sides if side.identity != header.identity]
            if any(side.identity == self.drive.identity for side in others):
                return top
            unknown = [side for side in others if not self._is_known(side)]
            fitting = [side for side in unknown if side.path == self._top]
            if not fitting and is_damaged and top == other_side:
                fitting = unknown
            if len(fitting) == 1 and not self._memory.pairs_of(self.drive):
                self._take_identity(fitting[0].identity)
                self._memory.learn_pairs(header.pairs)
                return top
        return None

    def _is_known(self, side: Side) -> bool:
        return any(drive.identity == side.identity for drive in self._store.all_drives())

    def compare(self, found: Files) -> Recalled:
        """The first list that has a path decides about it."""
        recalled = Recalled([], np.zeros(len(found), np.bool_), np.zeros(len(found), np.bool_))
        top = os.path.join(self._top, "")
        spans = {os.fsencode(x.prefix.removeprefix(top)): span for x, span in found.by_folder()}
        if self._backup_of_another and _is_copy_of(self._backup_of_another, found, spans):
            self._lists.append(_List(record_file.read_folders(self._backup_of_another)))
        for remembered in self._lists:
            for folder in remembered.folders:
                span = spans.get(folder.prefix, slice(0, 0))
                recalled.departed.extend(self._departed(remembered, folder, found, span, recalled))
        return recalled

    def _departed(
        self, remembered: _List, folder: RecordedFolder, found: Files, span: slice, so_far: Recalled
    ) -> Iterator[DriveFile]:
        rows = found.rows[span]
        places = {name: place for place, name in enumerate(found.names_in(span))}
        digests = rows["digest"].tolist()
        unchanged, changed = so_far.unchanged[span], so_far.changed[span]
        for name, digest, size, mtime_ns in folder.files:
            place = places.get(name)
            if place is None and not remembered.tells_of_deletions:
                continue
            if place is not None:
                if unchanged[place] or changed[place]:
                    continue
                if digests[place] == digest:
                    unchanged[place] = True
                    continue
            path = os.fsdecode(folder.prefix + name)
            gone = self._memory.departure(self.drive, path, digest)
            if gone and gone.when > remembered.written:  # the catalogue knows what came of it
                continue
            if place is not None:
                changed[place] = True
            if size is None or mtime_ns is None:
                size, mtime_ns = rows[["size", "mtime_ns"]][place].tolist()
            stamp = 0, size, mtime_ns, 0
            yield DriveFile(0, self.drive.id, path, *stamp, digest, False, None, None, Lapse.NONE)


def _is_backup(top: str) -> bool:
    header = read_header(top)
    return bool(header and header.archive)


def _is_copy_of(top: str, found: Files, spans: Mapping[bytes, slice]) -> bool:
    """Whether most of its files are among these. Equal names alone may be another camera's."""
    recorded = equal = 0
    for folder in record_file.read_folders(top):
        span = spans.get(folder.prefix, slice(0, 0))
        digests = dict(zip(found.names_in(span), found.rows["digest"][span].tolist(), strict=True))
        recorded += len(folder.files)
        equal += sum(digests.get(file.name) == file.digest for file in folder.files)
    return equal > recorded / 2


def once_mended(warnings: Iterable[str], top: str) -> Iterator[str]:
    """What is left to say once `.axdup/` has been written there."""
    folder = quote(os.path.join(top, MEMORY))
    for warning in warnings:
        if not (warning.startswith(f"{folder} is ") and warning.endswith(_HOW_TO_MEND)):
            yield warning
        # An archive that was restored from its backup comes without one, and that is no fault.
        elif _is_backup(top) or not warning.startswith(f"{folder} is gone, so "):
            yield f"{folder} was damaged or gone, and has been mended."
