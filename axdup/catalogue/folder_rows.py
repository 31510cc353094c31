"""Find a folder's rows again: at its path, after a move, or from before volumes were known."""

import os
import sqlite3
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from axdup.model.files import Folder

# The start of a volume's name in rows from the first release, which noted only statfs's id.
# Their paths are absolute. A scan takes such a row over when it finds the file unchanged.
UNPLACED = "unplaced:"
OLD_SCANS = "old scans"  # in place of a volume, for the listings of that release's scans
RECORDED = "recorded"  # likewise, for files that only `.axdup/` has told of

_CANDIDATES = """
SELECT folders.id, volumes.name, path, inode, seen_at
FROM folders JOIN volumes ON volumes.id = volume
WHERE path IN (?, ?) OR inode = nullif(?, 0)
"""


class _Row(NamedTuple):
    id: int
    volume: str
    path: bytes
    inode: int
    seen_at: bytes


class FolderRows:
    """Writes wait for `write_moves`, since two folders may have swapped their names."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._own: dict[Folder, int] = {}
        self._outdated: list[Folder] = []
        self._moves: list[tuple[Folder, NDArray[np.int64]]] = []

    def sources_for(self, folder: Folder) -> list[int]:
        """The ids of the folders whose files may be this one's."""
        inner_path, path = os.fsencode(folder.inner_path), os.fsencode(folder.path)
        rows = list(
            map(_Row._make, self._db.execute(_CANDIDATES, (inner_path, path, folder.inode)))
        )
        sources = _unplaced(rows, folder)
        for row in rows:
            if row.volume != folder.volume:
                continue
            if row.path == inner_path:
                self._own[folder] = row.id
                sources.append(row.id)
                if row.seen_at != path or folder.inode not in (0, row.inode):
                    self._outdated.append(folder)
            elif folder.inode and row.inode == folder.inode and _has_moved(row, folder):
                sources.append(row.id)
        return sources

    def note_taken(self, source: int, folder: Folder, file_ids: NDArray[np.int64]) -> None:
        if len(file_ids) and source != self._own.get(folder):
            self._moves.append((folder, file_ids))

    def write_moves(self) -> None:
        with self._db as db:
            for folder in self._outdated:
                db.execute(
                    "UPDATE folders SET inode = ifnull(nullif(?, 0), inode), seen_at = ?"
                    " WHERE id = ?",
                    (folder.inode, os.fsencode(folder.path), self._own[folder]),
                )
            for folder, file_ids in self._moves:
                target = self.id_of(folder)
                db.executemany(
                    "UPDATE files SET folder = ?, missing_since = NULL WHERE id = ?",
                    ((target, file_id) for file_id in file_ids.tolist()),
                )

    def id_of(self, folder: Folder) -> int:
        """Adds it if need be, within the caller's transaction."""
        volume, inner_path = volume_id(self._db, folder.volume), os.fsencode(folder.inner_path)
        query = "SELECT id FROM folders WHERE path = ? AND volume = ?"
        if row := self._db.execute(query, (inner_path, volume)).fetchone():
            return int(row[0])
        return add_folder(self._db, volume, inner_path, folder.inode, os.fsencode(folder.path))


def volume_id(db: sqlite3.Connection, name: str) -> int:
    if row := db.execute("SELECT id FROM volumes WHERE name = ?", (name,)).fetchone():
        return int(row[0])
    return db.execute("INSERT INTO volumes (name) VALUES (?)", (name,)).lastrowid or 0


def add_folder(db: sqlite3.Connection, volume: int, path: bytes, inode: int, seen_at: bytes) -> int:
    query = "INSERT INTO folders (volume, path, inode, seen_at) VALUES (?, ?, ?, ?)"
    return db.execute(query, (volume, path, inode, seen_at)).lastrowid or 0


def _has_moved(row: _Row, folder: Folder) -> bool:
    """Where inode numbers do not last, an equal one says little unless the old path is gone."""
    if folder.has_lasting_inodes:
        return True
    top = folder.path.removesuffix(folder.inner_path.rstrip("/"))
    return not os.path.isdir(top + os.fsdecode(row.path))


def _unplaced(rows: list[_Row], folder: Folder) -> list[int]:
    """statfs's id is 0 for FUSE and most shares. Two paths may then have shared digests."""
    path = os.fsencode(folder.path)
    rows = [row for row in rows if row.volume.startswith(UNPLACED)]
    rows = [row for row in rows if row.path == path or (row.inode and row.inode == folder.inode)]
    without_id = [row for row in rows if row.volume == f"{UNPLACED}0"]
    if any(row.path != path for row in without_id):
        rows = [row for row in rows if row not in without_id]
    # Elsewhere a file's inode number and ctime are its own, and the same on no other volume.
    return [row.id for row in rows if row.path == path or folder.has_lasting_inodes]
