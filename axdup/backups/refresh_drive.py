"""Bring the catalogue up to date with one drive, and say what was found."""

import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from axdup.backups import drive_folders
from axdup.backups.drive_listing import list_drive
from axdup.backups.learn_memory import Memory
from axdup.backups.moved_files import NewFile
from axdup.backups.update_files import Counts, Explanations, update_files
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.state_folder import State
from axdup.change.journal import half_undone_paths
from axdup.display import counted, quote
from axdup.fs import system
from axdup.fs.mounts import foreign_mounts
from axdup.fs.volumes import identify
from axdup.model import json_text
from axdup.model.changes import Hint, hint_of_dates
from axdup.model.drives import (
    Drive,
    DriveFile,
    Lapse,
    Side,
    Whereabouts,
    Written,
    time_text,
)
from axdup.model.errors import AxdupError
from axdup.model.files import KNOWN, Files, HashKind, Mask
from axdup.model.paths import is_within
from axdup.model.report import Skipped
from axdup.model.settings import DEFAULT_READERS
from axdup.model.tally import Tally
from axdup.scanning.survey import survey_here
from axdup.scanning.walk import Walk


@dataclass(frozen=True)
class DriveStatus:
    """A drive as `axdup drives` lists it.

    `name`, `online`: what it is called, and whether it is plugged in.
    `path`: where it is now, or else where it was last updated.
    `files`, `bytes`: what it has.
    `updated`, `verified`: times in UTC, as in 2024-05-01T12:00:00Z, or None.
    `unverified`, `damaged`, `unexplained`: numbers of files.
    `unread`: how many files and folders the last update could not read.
    `same_disk`: the other drives with which it counts as one copy.
    `doubt`: why something that looks like it was not taken for it.
    """

    name: str
    path: str
    online: bool
    files: int
    bytes: int
    updated: str | None
    verified: str | None
    unverified: int
    damaged: int
    unread: int
    same_disk: tuple[str, ...]
    doubt: str
    unexplained: int = 0

    def _json(self) -> json_text.Fields:
        return dict(vars(self))  # even those at their default


@dataclass(frozen=True)
class DriveUpdate:
    """What adding or updating a `drive` found.

    `moved`, `changed`, `new`, `deleted`: numbers of files, of which the second counts the edited
        ones.
    `added`, `removed`: as new and deleted, but also with the files that were renamed one by one.
    `damaged`, `unexplained`: all that the drive now has, each with the reason.
    `bytes_read`, `skipped`, `warnings`: what was read, what could not be, and sentences to read.
    """

    drive: DriveStatus
    added: int
    changed: int
    removed: int
    bytes_read: int
    skipped: tuple[Skipped, ...]
    warnings: tuple[str, ...]
    damaged: tuple[Skipped, ...] = ()
    unexplained: tuple[Skipped, ...] = ()
    moved: int = 0
    new: int = 0
    deleted: int = 0


def refresh_drive(
    state: State,
    store: DriveStore,
    drive: Drive,
    *,
    readers: int = DEFAULT_READERS,
    allow_empty: bool = False,
    accepted: Sequence[str] = (),
    other_side: str | None = None,
    written: Mapping[str, Written] | None = None,
    undone: Collection[str] = (),
    warnings: Sequence[str] = (),
    on_walk: Callable[[Walk], object] = lambda found: None,
) -> DriveUpdate:
    """Under the lock, bring the catalogue up to date with the folder at `drive.seen_at`.

    `other_side` is the top of its archive or backup, which makes up for a damaged `.axdup/`.
    The files that were `written` are not read, and those of an `undone` import are not deleted.
    """
    started, top, warnings = time.time(), drive.seen_at, list(warnings)
    place, foreign = identify(top), foreign_mounts(top)
    now = store.reread(drive)  # the caller may know better where it is
    drive = replace(
        now,
        volume=drive.volume,
        inner_path=drive.inner_path,
        disk=drive.disk,
        hardware=drive.hardware,
    )
    if drive.updated is None:  # once, so that a nightly update stays quiet
        warnings += [f"{quote(path)} is another file system, and was left out." for path in foreign]
    system.give_back()  # what another drive's listing, or the writing, has freed
    settings, found, files, key = list_drive(store, drive, readers)
    if drive.files and not len(found.files) and not found.skipped and not allow_empty:
        raise AxdupError(
            f"{quote(top)} had {counted(drive.files, 'file')} and now has none. Is it mounted?"
            " If you emptied it, update it with --allow-empty."
        )
    on_walk(found)
    memory = Memory(store, drive, other_side)
    drive = replace(drive, identity=memory.drive.identity)
    warnings += memory.warnings
    found = replace(found, files=files)
    counts, skipped, bytes_read = Counts(), list[Skipped](), 0
    has_doubts = memory.has_news or found.skipped or store.lapsed(drive.id) or _amiss(store, drive)
    if has_doubts or key != store.listing_key(drive):
        first_readers = [partial(_take_written, written)] if written else []
        survey = survey_here(
            settings, str(state.workdir), found, first_readers=first_readers, for_savings=False
        )
        if not os.path.isdir(top) or identify(top) != place:
            raise AxdupError(
                f"{quote(top)} was unplugged while it was read. Plug it in and try again."
            )
        skipped, bytes_read = survey.inventory.skipped, survey.tally.bytes_read
        is_ours = partial(_is_ours, store, top, written or {}, MemoryStore(store).archive_of(drive))
        taken_back = half_undone_paths(state.journals).union(undone)
        known = Explanations(memory.compare(survey.hashed), is_ours, taken_back)
        counts = update_files(store, drive, survey.hashed, skipped, foreign, started, known)
        memory.note_learnt()
        if skipped or (files.state("digest") != KNOWN).any():
            key = ""
    store.save_place(drive)
    store.note_updated(drive, started, key)
    where = Whereabouts(top, place.has_lasting_inodes)
    edited = _take_edits(store, drive, where, accepted, settings.readers)
    warnings += [
        f"There was no change to accept in {quote(path)}."
        for path in accepted
        if not any(is_within(taken, path) for taken in edited)
    ]
    drive_folders.join_disks(store, store.reread(drive))
    amiss = sorted(_amiss(store, drive), key=lambda file: file.path)
    told = [
        (file.is_unexplained, Skipped(where.path_of(file), file.damage or "")) for file in amiss
    ]
    return DriveUpdate(
        drive=drive_status(store, store.reread(drive), Whereabouts(top)),
        changed=len(edited),
        bytes_read=bytes_read,
        skipped=tuple(skipped),
        warnings=tuple(warnings),
        damaged=tuple(item for is_unexplained, item in told if not is_unexplained),
        unexplained=tuple(item for is_unexplained, item in told if is_unexplained),
        **counts._asdict(),
    )


def _take_written(
    written: Mapping[str, Written], files: Files, kind: HashKind, wanted: Mask
) -> Tally:
    """In place of reading them, unless something has changed them since."""
    rows = files.rows
    for folder, span in files.by_folder() if kind == "digest" else ():
        numbers = span.start + np.flatnonzero(wanted[span] & (rows["id"][span] == 0))
        for number, name in zip(numbers.tolist(), files.names_of(numbers), strict=True):
            file, row = written.get(folder.prefix + os.fsdecode(name)), rows[number]
            if not file or file.size != row["size"]:
                continue
            if hint_of_dates(file.mtime_ns, int(row["mtime_ns"])) == Hint.SAME_DATE:
                row["digest"], row["digest_state"], row["unsaved"] = file.digest, KNOWN, True
    return Tally()


def _is_ours(
    store: DriveStore, top: str, written: Mapping[str, Written], archive: Side | None, new: NewFile
) -> bool:
    """On a backup, also after a run that was killed or undone."""
    file = written.get(os.path.join(top, new.path))
    if file and file.digest == new.digest:
        return True
    return bool(
        archive and new.digest and MemoryStore(store).is_mirrored(archive, new.path, new.digest)
    )


def _take_edits(
    store: DriveStore, drive: Drive, where: Whereabouts, accepted: Sequence[str], readers: int
) -> list[str]:
    """Judges the changed files, and returns the paths of those whose new bytes are now right.

    A folder that is accepted stands for its unexplained files. A damaged one must be named.
    """
    changed = {x.id: x for x in store.lapsed(drive.id) if x.lapse == Lapse.CHANGED}
    for file in _amiss(store, drive):
        if file.is_unexplained or where.path_of(file) in accepted:
            changed[file.id] = file
    if not changed:
        return []
    from axdup.backups.examine_files import Examiner  # which loads the decoders

    examiner, taken = Examiner(store, readers), []
    examiner.places[drive.id] = where
    examiner.examine(changed.values())
    for file in changed.values():
        path = where.path_of(file)
        reading = examiner.edited.get(path)
        if any(is_within(path, top) for top in accepted):
            reading = reading or examiner.unexplained.get(path)
        if path in accepted:
            reading = reading or examiner.damaged.get(path)
        if reading and reading.digest:
            store.note_edit(file.digest, digest := bytes.fromhex(reading.digest))
            store.take_edit(file, reading.status, digest)
            taken.append(path)
    return taken


def _amiss(store: DriveStore, drive: Drive) -> list[DriveFile]:
    """Its damaged and unexplained files."""
    return [x for x in store.damaged() if x.drive == drive.id and x.lapse != Lapse.CHANGED]


def drive_status(store: DriveStore, drive: Drive, where: Whereabouts) -> DriveStatus:
    others = (x for x in store.drives() if x.id != drive.id)
    amiss = _amiss(store, drive)
    return DriveStatus(
        name=drive.name,
        path=where.path or drive.seen_at,
        online=where.path is not None,
        files=drive.files,
        bytes=drive.bytes,
        updated=time_text(drive.updated),
        verified=time_text(drive.verified),
        unverified=drive.unverified,
        damaged=sum(not file.is_unexplained for file in amiss),
        unexplained=sum(file.is_unexplained for file in amiss),
        unread=drive.unread,
        same_disk=tuple(other.name for other in others if other.disk == drive.disk),
        doubt=where.doubt,
    )
