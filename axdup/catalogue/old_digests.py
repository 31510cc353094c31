"""Take over what the first release stored: pickled hashes by absolute path, and its scans."""

import os
import pickle
import sqlite3
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import groupby

from axdup.catalogue.database import Database
from axdup.catalogue.folder_rows import OLD_SCANS, UNPLACED, add_folder, volume_id
from axdup.fs.statuses import clamped, signed
from axdup.model.inventory import OldFile

TAKEN_OVER = "old digests taken over"
_INSERT = """
INSERT INTO files (folder, name, inode, size, mtime_ns, ctime_ns, sample, digest, settled)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1)
"""


class _OldStore(Database):
    FILENAME = "digests.sqlite"
    VERSION = 1
    SCHEMA = """
    CREATE TABLE hashes (id INTEGER PRIMARY KEY, kind, path, inode, volume, missing_since, files);
    CREATE TABLE counters (name, value);
    """


def migrate(db: sqlite3.Connection, workdir: str) -> None:
    """In one transaction. The old file goes only when that is on the disk."""
    if not _OldStore.exists_in(workdir):
        return
    db.execute("PRAGMA synchronous = FULL")
    with db:
        db.execute("BEGIN IMMEDIATE")
        is_done = db.execute("SELECT 1 FROM counters WHERE name = ?", (TAKEN_OVER,)).fetchone()
        if not is_done:
            with _OldStore(workdir) as old:
                _copy(old.db, db)
            db.execute("INSERT INTO counters VALUES (?, 1)", (TAKEN_OVER,))
    for suffix in "-wal", "-shm", "":
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(workdir, _OldStore.FILENAME + suffix))


def _copy(old: sqlite3.Connection, db: sqlite3.Connection) -> None:
    # A folder that was stored later gets later rows, which override the earlier ones.
    rows = old.execute(
        "SELECT path, inode, volume, kind, files FROM hashes"
        " ORDER BY max(id) OVER (PARTITION BY path, inode, volume), id"
    )
    for (path, inode, fsid), stored in groupby(rows, lambda row: row[:3]):
        folder = add_folder(db, volume_id(db, UNPLACED + fsid), path, signed(int(inode)), path)
        samples, digests = _latest(row[3:] for row in stored)
        db.executemany(
            _INSERT,
            (
                (folder, *_columns(file), _as_number(samples.get(file)), digests.get(file) or None)
                for file in sorted({*samples, *digests})
            ),
        )
    generation = old.execute("SELECT name, value FROM counters WHERE name = 'generation'")
    db.executemany("REPLACE INTO counters VALUES (?, ?)", generation)


def add_old_scan(
    db: sqlite3.Connection,
    folders: Iterable[tuple[str, list[OldFile]]],
    digests: Mapping[str, bytes],
) -> list[tuple[bytes, int, int]]:
    """Rows for a listing alone, which no later scan takes over. Returns their runs."""
    volume, runs = volume_id(db, OLD_SCANS), []
    for path, files in folders:
        raw_path, prefix = os.fsencode(path), os.path.join(path, "")
        folder = add_folder(db, volume, raw_path, 0, raw_path)
        db.executemany(
            _INSERT, ((folder, *_columns(f), None, digests.get(prefix + f[0])) for f in files)
        )
        ids = db.execute("SELECT min(id), max(id) FROM files WHERE folder = ?", (folder,))
        first, last = ids.fetchone()
        runs.append((os.fsencode(prefix), first, last))
    return runs


def _latest(
    stored: Iterable[tuple[str, bytes]],
) -> tuple[dict[OldFile, bytes], dict[OldFile, bytes]]:
    """The samples and the digests. An empty one was withdrawn."""
    hashes: dict[str, dict[OldFile, bytes]] = {"sample": {}, "digest": {}}
    for kind, pickled in stored:
        hashes[kind].update(pickle.loads(pickled))
    return hashes["sample"], hashes["digest"]


def _columns(file: OldFile) -> tuple[bytes, int, int, int, int]:
    name, inode, size, mtime_ns, ctime_ns = file
    return os.fsencode(name), signed(inode), size, clamped(mtime_ns), clamped(ctime_ns)


def _as_number(sample: bytes | None) -> int | None:
    return int.from_bytes(sample, sys.byteorder, signed=True) if sample else None
