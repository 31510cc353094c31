"""The catalogue: every file that a scan has seen, with its hashes, by volume and path.

It lies outside the jobs, because any change to a method's code invalidates its jobs.
Scans only add to it, so no scan can cost another its digests.
"""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from blake3 import blake3

from axdup.catalogue import old_digests
from axdup.catalogue.database import Database
from axdup.catalogue.folders import FolderRows
from axdup.model.files import KNOWN, STAMP, TO_CHECK, TO_CONFIRM, UNSETTLED, Files, Numbers

# A counter that is an option of the jobs that hold digests. Raising it stops their reuse.
_GENERATION = "generation"
_ROWS_AT_ONCE = 20_000  # as Python objects
_NO_DIGEST = bytes(32)

_INSERT = """
INSERT INTO files (id, folder, name, inode, size, mtime_ns, ctime_ns, sample, digest, settled)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
"""
_RECALL = f"""
SELECT name, inode, size, mtime_ns, ctime_ns, id, ifnull(sample, 0), ifnull(digest, zeroblob(32)),
    (sample IS NOT NULL) * {KNOWN},
    (digest IS NOT NULL) * iif(settled, {KNOWN}, {TO_CONFIRM})
FROM files WHERE folder = ? ORDER BY id
"""
_RECALLED = ["id", "sample", "digest", "sample_state", "digest_state"]
_NOT_RECALLED = (0, 0, _NO_DIGEST, 0, 0)


class Listed(NamedTuple):
    """A file as a scan saw it."""

    path: str
    size: int
    mtime_ns: int
    digest: str | None


class Catalogue(Database):
    FILENAME = "catalogue.sqlite"
    VERSION = 1
    SCHEMA = Path(__file__).with_name("schema.sql").read_text()

    def __init__(self, workdir: str) -> None:
        super().__init__(workdir)
        try:
            old_digests.migrate(self.db, workdir)
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise

    def recall(self, files: Files, *, rehash: bool = False) -> None:
        """Give each file that is unchanged its row's id and hashes."""
        folders = FolderRows(self.db)
        for folder, span in files.by_folder():
            for source in folders.sources_for(folder):
                taken = self._recall_from(source, files, span, use_inodes=bool(folder.inode))
                folders.note_taken(source, folder, taken)
        folders.write_moves()
        if rehash:
            for states in files.state("sample"), files.state("digest"):
                states[states == KNOWN] = TO_CHECK

    def _recall_from(self, source: int, files: Files, span: slice, use_inodes: bool) -> list[int]:
        """Returns the ids of the rows that were taken. A later row overrides an earlier one."""
        rows, names = files.rows[span], files.names_in(span)
        found = self.db.execute(_RECALL, (source,))
        if use_inodes:
            stored = {row[:5]: row[5:] for row in found}
            keys = zip(names, *(rows[field].tolist() for field in STAMP), strict=True)
        else:
            stored = {(row[0], row[2], row[3]): row[5:] for row in found}
            keys = zip(names, rows["size"].tolist(), rows["mtime_ns"].tolist(), strict=True)
        recalled = np.array([stored.get(key, _NOT_RECALLED) for key in keys], rows[_RECALLED].dtype)
        is_newer = recalled["id"] > rows["id"]
        rows[_RECALLED][is_newer] = recalled[is_newer]
        taken: list[int] = recalled["id"][is_newer].tolist()
        return taken

    def save(self, files: Files) -> None:
        """Add the files that have no row yet, and the hashes that were learnt."""
        rows = files.rows
        new = np.flatnonzero(rows["id"] == 0)
        learnt = np.flatnonzero(rows["unsaved"] & (rows["id"] != 0))
        if not len(new) and not len(learnt):
            return
        with self.db as db:
            db.execute("BEGIN IMMEDIATE")
            self._insert(files, new)
            for part in _parts(learnt):
                values = zip(*_hash_columns(files, part), rows["id"][part].tolist(), strict=True)
                db.executemany(
                    "UPDATE files SET sample = ?, digest = ?, settled = ? WHERE id = ?", values
                )
        rows["unsaved"] = False

    def _insert(self, files: Files, numbers: Numbers) -> None:
        rows, folders = files.rows, FolderRows(self.db)
        folder_ids = np.zeros(len(files.folders), np.int64)
        for number in np.unique(rows["folder"][numbers]).tolist():
            folder_ids[number] = folders.id_of(files.folders[number])
        rows["id"][numbers] = next_file_id(self.db) + np.arange(len(numbers))
        for part in _parts(numbers):
            columns = (
                rows["id"][part].tolist(),
                folder_ids[rows["folder"][part]].tolist(),
                files.names_of(part),
                *(rows[field][part].tolist() for field in STAMP),
                *_hash_columns(files, part),
            )
            self.db.executemany(_INSERT, zip(*columns, strict=True))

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
        if not self.db.execute("UPDATE listings SET seen = ? WHERE key = ?", (seen, key)).rowcount:
            added = self.db.execute("INSERT INTO listings (key, seen) VALUES (?, ?)", (key, seen))
            values = ((added.lastrowid, *run) for run in runs)
            self.db.executemany("INSERT INTO listing_runs VALUES (?, ?, ?, ?)", values)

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


def next_file_id(db: sqlite3.Connection) -> int:
    """Never one that was used before, since a listing's key is made of ids."""
    row = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'files'").fetchone()
    return int(row[0]) + 1 if row else 1


def _parts(numbers: Numbers) -> Iterator[Numbers]:
    for start in range(0, len(numbers), _ROWS_AT_ONCE):
        yield numbers[start : start + _ROWS_AT_ONCE]


def _hash_columns(files: Files, numbers: Numbers) -> tuple[list[object], ...]:
    """The sample, the digest, and whether that is settled. An unsettled sample is of no use."""
    rows = files.rows[numbers]
    has_sample = np.isin(rows["sample_state"], (KNOWN, TO_CHECK))
    is_settled = np.isin(rows["digest_state"], (KNOWN, TO_CHECK))
    has_digest = is_settled | np.isin(rows["digest_state"], (UNSETTLED, TO_CONFIRM))
    samples, digests = rows["sample"].astype(object), rows["digest"].astype(object)
    samples[~has_sample] = digests[~has_digest] = None
    return samples.tolist(), digests.tolist(), is_settled.astype(np.int64).tolist()
