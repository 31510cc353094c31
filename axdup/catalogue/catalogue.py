"""The catalogue: every file that a scan has seen, with its hashes, by volume and path.

Scans only add to it, so no scan can cost another its digests.
"""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from blake3 import blake3

from axdup.catalogue.database import CatalogueFile
from axdup.catalogue.folder_rows import FolderRows
from axdup.catalogue.recall import recall
from axdup.model.files import (
    KNOWN,
    STAMP,
    TO_CHECK,
    TO_CONFIRM,
    UNSETTLED,
    Files,
    HashKind,
    Numbers,
)

# Raising this counter stops the reuse of earlier reports, and of ExAx's jobs that hold digests.
_GENERATION = "generation"
OLD_SAMPLES = "old digests taken over"  # a counter, which the migration sets
_ROWS_AT_ONCE = 20_000  # as Python objects
_ROWS_IN_AN_INSERT = 99  # a statement for each would take twice as long

_INSERT = """
INSERT INTO files (id, folder, name, inode, size, mtime_ns, ctime_ns, sample, digest, settled)
VALUES
"""
# Python's sqlite3 is slow to bind None and bytes. So 0 stands for NULL, and a blob is a bytearray.
_VALUES = "(?, ?, ?, ?, ?, ?, ?, nullif(?, 0), nullif(?, 0), ?)"
_SEEN = "UPDATE listings SET seen = ? WHERE key = ?"
# A read that failed takes no digest away, since a drive may rely on it.
_UPDATE = """
UPDATE files
SET sample = nullif(?1, 0),
    digest = ifnull(nullif(?2, 0), digest),
    settled = iif(?2 = 0, settled, ?3)
WHERE id = ?4
"""
_DOUBTED = """
SELECT seen_at, files.name FROM files JOIN folders ON folders.id = folder
WHERE (digest IS NOT NULL AND NOT settled) OR files.id IN (SELECT file FROM damage)
"""


class Listed(NamedTuple):
    """A file as a scan saw it."""

    path: str
    size: int
    mtime_ns: int
    digest: str | None


class Catalogue(CatalogueFile):
    def recall(self, files: Files, *, rehash: bool = False) -> None:
        """Give each file that is unchanged its row's id and hashes."""
        recall(self.db, files)
        if rehash:
            for states in files.state("sample"), files.state("digest"):
                states[states == KNOWN] = TO_CHECK

    def save(self, files: Files) -> None:
        """Add the files that have no row yet, and the hashes that were learnt."""
        self._save(files, np.flatnonzero(files.rows["id"] == 0))

    def save_so_far(self, files: Files, kind: HashKind = "digest") -> None:
        """Folders with no new hash of this kind can wait, and are then written only once."""
        rows = files.rows
        begun = rows["folder"][rows["unsaved"] & files.have(kind)]
        is_begun = np.bincount(begun, minlength=len(files.folders)) > 0
        self._save(files, np.flatnonzero((rows["id"] == 0) & is_begun[rows["folder"]]))

    def _save(self, files: Files, new: Numbers) -> None:
        rows = files.rows
        learnt = np.flatnonzero(rows["unsaved"] & (rows["id"] != 0))
        if not len(new) and not len(learnt):
            return
        with self.db as db:
            db.execute("BEGIN IMMEDIATE")
            self._insert(files, new)
            for part in _parts(learnt):
                values = zip(*_hash_columns(files, part), rows["id"][part].tolist(), strict=True)
                db.executemany(_UPDATE, values)
        rows["unsaved"] = False

    def _insert(self, files: Files, numbers: Numbers) -> None:
        rows, folders = files.rows, FolderRows(self.db)
        folder_ids = np.zeros(len(files.folders), np.int64)
        for number in np.flatnonzero(np.bincount(rows["folder"][numbers])).tolist():
            folder_ids[number] = folders.id_of(files.folders[number])
        rows["id"][numbers] = next_file_id(self.db) + np.arange(len(numbers))
        for part in _parts(numbers):
            columns = (
                rows["id"][part].tolist(),
                folder_ids[rows["folder"][part]].tolist(),
                map(bytearray, files.names_of(part)),
                *(rows[field][part].tolist() for field in STAMP),
                *_hash_columns(files, part),
            )
            width, step = len(columns), len(columns) * _ROWS_IN_AN_INSERT
            values: list[object] = [0] * (width * len(part))
            for place, column in enumerate(columns):
                values[place::width] = column
            for start in range(0, len(values), step):
                some = values[start : start + step]
                self.db.execute(_INSERT + ",".join([_VALUES] * (len(some) // width)), some)

    def record(self, files: Files) -> str:
        """Save the files as what one scan saw. Returns the key of that listing."""
        self.save(files)
        ids, folders = files.rows["id"], files.rows["folder"]
        continues = (np.diff(ids) == 1) & (np.diff(folders) == 0)
        firsts = np.flatnonzero(np.concatenate([[True], ~continues])[: len(ids)])
        lasts = np.flatnonzero(np.concatenate([~continues, [True]])[: len(ids)])
        prefixes = [os.fsencode(files.folders[n].prefix) for n in folders[firsts].tolist()]
        runs = list(zip(prefixes, ids[firsts].tolist(), ids[lasts].tolist(), strict=True))
        key = blake3(repr(runs).encode()).hexdigest(16)
        with self.db:
            self.add_listing(key, runs, time.time())
        return key

    def add_listing(self, key: str, runs: Iterable[tuple[bytes, int, int]], seen: float) -> None:
        """Within the caller's transaction."""
        if not self.db.execute(_SEEN, (seen, key)).rowcount:
            added = self.db.execute("INSERT INTO listings (key, seen) VALUES (?, ?)", (key, seen))
            values = ((added.lastrowid, *run) for run in runs)
            self.db.executemany("INSERT INTO listing_runs VALUES (?, ?, ?, ?)", values)

    def note_seen(self, listing: str) -> None:
        """The views then show its files."""
        with self.db as db:
            db.execute(_SEEN, (time.time(), listing))

    def has_listing(self, key: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM listings WHERE key = ?", (key,)).fetchone())

    def listed(self, key: str) -> Iterator[Listed]:
        rows = self.db.execute(
            "SELECT prefix, name, size, mtime_ns, digest FROM listings"
            " JOIN listing_runs ON listing = listings.id"
            " JOIN files ON files.id BETWEEN first_file AND last_file WHERE key = ?",
            (key,),
        )
        for prefix, name, size, mtime_ns, digest in rows:
            yield Listed(os.fsdecode(prefix + name), size, mtime_ns, digest and digest.hex())

    @property
    def has_old_samples(self) -> bool:
        """The first release made them with BLAKE3, which is slower. New ones must compare."""
        return bool(self.counter(OLD_SAMPLES))

    @property
    def generation(self) -> int:
        return self.counter(_GENERATION)

    def raise_generation(self) -> None:
        self.set_counter(_GENERATION, self.generation + 1)

    def counter(self, name: str) -> int:
        row = self.db.execute("SELECT value FROM counters WHERE name = ?", (name,)).fetchone()
        return int(row[0]) if row else 0

    def set_counter(self, name: str, value: int) -> None:
        with self.db:
            self.db.execute("REPLACE INTO counters VALUES (?, ?)", (name, value))


def doubted_paths(workdir: str) -> frozenset[str]:
    """Those that were found damaged, and those whose digest the next scan is to confirm."""
    if not Catalogue.exists_in(workdir):
        return frozenset()
    with Catalogue(workdir) as catalogue:
        return frozenset(os.fsdecode(os.path.join(*row)) for row in catalogue.db.execute(_DOUBTED))


def next_file_id(db: sqlite3.Connection) -> int:
    """Never one that was used before, since a listing's key is made of ids."""
    row = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'files'").fetchone()
    return int(row[0]) + 1 if row else 1


def _parts(numbers: Numbers) -> Iterator[Numbers]:
    for start in range(0, len(numbers), _ROWS_AT_ONCE):
        yield numbers[start : start + _ROWS_AT_ONCE]


def _hash_columns(files: Files, numbers: Numbers) -> tuple[list[object], ...]:
    """The sample, the digest, and whether that is settled. An unsettled sample is of no use."""
    rows = files.rows.take(numbers)
    has_sample = np.isin(rows["sample_state"], (KNOWN, TO_CHECK))
    is_settled = np.isin(rows["digest_state"], (KNOWN, TO_CHECK))
    has_digest = is_settled | np.isin(rows["digest_state"], (UNSETTLED, TO_CONFIRM))
    digests: list[object] = [0] * len(rows)
    places = np.flatnonzero(has_digest)
    for place, digest in zip(places.tolist(), rows["digest"][places].tolist(), strict=True):
        digests[place] = bytearray(digest)
    samples = np.where(has_sample, rows["sample"], 0)
    return samples.tolist(), digests, is_settled.astype(np.int64).tolist()
