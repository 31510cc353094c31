"""The digest store: every sample and digest ever computed, by the file that it belongs to.

It lies outside the jobs, because any change to a method's code invalidates its jobs.
Scans only add rows, so no scan can cost another its digests.
"""

import os
import pickle
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from typing import Self, TypeAlias

from axdup.display import quote
from axdup.errors import AxdupError
from axdup.scanning.model import File, Folder, Kind
from axdup.scanning.walk import without_inode

FILENAME = "digests.sqlite"
VERSION = 1

# A counter that is an option of the jobs that hold digests. Raising it stops their reuse.
GENERATION = "generation"

Hashes: TypeAlias = dict[File, bytes]

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS hashes (
    id INTEGER PRIMARY KEY,  -- later rows override earlier ones
    kind TEXT NOT NULL,
    path BLOB NOT NULL,      -- the folder
    inode TEXT NOT NULL,     -- the folder's, which finds it after a rename; may exceed 63 bits
    volume TEXT NOT NULL,    -- tells a deleted folder from an unplugged drive
    missing_since REAL,
    files BLOB NOT NULL      -- a pickled dict of built-in types: File to hash
);
CREATE INDEX IF NOT EXISTS hashes_path ON hashes (path);
CREATE INDEX IF NOT EXISTS hashes_inode ON hashes (inode);
CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
PRAGMA user_version = {VERSION};
COMMIT;
"""


def volume_of(path: str) -> str:
    with suppress(OSError):
        return str(os.statvfs(path).f_fsid)
    return ""


class DigestStore:
    def __init__(self, workdir: str) -> None:
        self._path = os.path.join(workdir, FILENAME)
        try:
            self.db = sqlite3.connect(self._path, timeout=600)
            version = self.db.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                self.close()
                raise AxdupError(f"{quote(self._path)} is from a newer axdup. Upgrade axdup.")
            # With a write-ahead log, commits need no sync; a power cut costs the last rows only.
            self.db.execute("PRAGMA synchronous = NORMAL")
            if version == 0:
                self.db.execute("PRAGMA journal_mode = WAL")
                self.db.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def _explain(self, error: sqlite3.Error) -> AxdupError:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            advice = "Delete it, and the next scan reads the files again."
        else:
            advice = "Check that its disk has free space."
        return AxdupError(f"Cannot use {quote(self._path)}: {error}. {advice}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self.close()
        if isinstance(error, sqlite3.Error):
            raise self._explain(error) from None

    def close(self) -> None:
        self.db.close()

    def recall(self, kind: Kind, folder: Folder) -> Hashes:
        """The hashes of those of the folder's files that are unchanged since they were read."""
        here = (os.fsencode(folder.path), str(folder.inode))
        rows = self.db.execute(
            "SELECT path, inode, files FROM hashes"
            " WHERE kind = ? AND (path = ? OR inode = nullif(?, '0')) ORDER BY id",
            (kind, *here),
        ).fetchall()
        stored: Hashes = {}
        for *_, files in rows:
            hashes = pickle.loads(files)
            if not folder.inode:
                hashes = {without_inode(file): value for file, value in hashes.items()}
            stored.update(hashes)
        if not stored:
            return stored
        known = {file: value for file in folder.files if (value := stored.get(file))}
        if known and not any(row[:2] == here for row in rows):
            # The folder has moved. File its hashes under the new path too, or pruning drops them.
            self.remember(kind, [(folder, stored)])
        return known

    def remember(self, kind: Kind, folders: Iterable[tuple[Folder, Hashes]]) -> None:
        """Add hashes. An empty value withdraws the one stored before."""
        rows = [
            (kind, os.fsencode(path), str(inode), volume_of(path), pickle.dumps(hashes, 5))
            for (path, inode, _), hashes in folders
        ]
        with self.db:
            self.db.executemany(
                "INSERT INTO hashes (kind, path, inode, volume, files) VALUES (?, ?, ?, ?, ?)", rows
            )

    def counter(self, name: str) -> int:
        row = self.db.execute("SELECT value FROM counters WHERE name = ?", (name,)).fetchone()
        return int(row[0]) if row else 0

    def set_counter(self, name: str, value: int) -> None:
        with self.db:
            self.db.execute("REPLACE INTO counters VALUES (?, ?)", (name, value))
