"""The digest store: every sample and digest ever computed, by the file that it belongs to.

It lies outside the jobs, because any change to a method's code invalidates its jobs.
Scans only add rows, so no scan can cost another its digests.
"""

import os
import pickle
from collections.abc import Iterable
from typing import TypeAlias

from axdup.catalogue.database import Database
from axdup.fs.volumes import volume_of
from axdup.scan.model import File, Folder, Kind
from axdup.scan.walk import without_inode

# A counter that is an option of the jobs that hold digests. Raising it stops their reuse.
GENERATION = "generation"

Hashes: TypeAlias = dict[File, bytes]

_SCHEMA = """
CREATE TABLE IF NOT EXISTS hashes (
    id INTEGER PRIMARY KEY,  -- later rows override earlier ones
    kind TEXT NOT NULL,
    path BLOB NOT NULL,      -- the folder
    inode TEXT NOT NULL,     -- the folder's, which finds it after a rename; may exceed 63 bits
    volume TEXT NOT NULL,    -- a hash belongs to one volume, wherever that is mounted
    missing_since REAL,
    files BLOB NOT NULL      -- a pickled dict of built-in types: File to hash
);
CREATE INDEX IF NOT EXISTS hashes_path ON hashes (path);
CREATE INDEX IF NOT EXISTS hashes_inode ON hashes (inode);
CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
"""


def _is_other_folder(path: bytes, folder: Folder) -> bool:
    old_path = os.fsdecode(path)
    lasting_inodes = folder.volume.startswith("fsid:")
    return not lasting_inodes and os.path.isdir(old_path) and volume_of(old_path) == folder.volume


class DigestStore(Database):
    FILENAME = "digests.sqlite"
    VERSION = 1
    SCHEMA = _SCHEMA

    def recall(self, kind: Kind, folder: Folder) -> Hashes:
        """The hashes of those of the folder's files that are unchanged since they were read."""
        here = (os.fsencode(folder.path), str(folder.inode))
        self._adopt_unplaced(folder)
        rows = self.db.execute(
            "SELECT path, inode, files FROM hashes"
            " WHERE kind = ? AND volume = ? AND (path = ? OR inode = nullif(?, '0')) ORDER BY id",
            (kind, folder.volume, *here),
        ).fetchall()
        # FUSE hands out inode numbers anew at each mount, so a folder has moved only if it is gone.
        rows = [row for row in rows if row[0] == here[0] or not _is_other_folder(row[0], folder)]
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

    def _adopt_unplaced(self, folder: Folder) -> None:
        """The first release noted only statfs's id, which is 0 for FUSE and most shares."""
        path = os.fsencode(folder.path)
        rows = self.db.execute(
            "SELECT id, path, volume FROM hashes"
            " WHERE instr(volume, ':') = 0 AND (path = ? OR inode = nullif(?, '0'))",
            (path, str(folder.inode)),
        ).fetchall()
        # Under two paths, one share's digests may have been taken for another's.
        only_here = all(row[1] == path for row in rows)
        ours = [row[0] for row in rows if only_here or folder.volume == f"fsid:{row[2]}"]
        with self.db as db:
            query = "UPDATE hashes SET volume = ? WHERE id = ?"
            db.executemany(query, ((folder.volume, number) for number in ours))

    def remember(self, kind: Kind, folders: Iterable[tuple[Folder, Hashes]]) -> None:
        """Add hashes. An empty value withdraws the one stored before."""
        rows = [
            (kind, os.fsencode(path), str(inode), volume, pickle.dumps(hashes, 5))
            for (path, inode, _, volume), hashes in folders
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
