"""What the catalogue has of the disks' `.axdup/`: pairs, and what has left each drive."""

import os
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from axdup.catalogue.drive_store import DriveStore, add_departures, outdate_memory
from axdup.catalogue.record_file import Keys, RecordedFile, RecordedFolder
from axdup.model.changes import Hint
from axdup.model.drives import Departure, Drive, Fate, Pair, Side

# Every departure is read for each record that is written, so these spare it the slower calls.
_FATES = {fate.value: fate for fate in Fate}
_AS_FSDECODE = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()

_DEPARTURES = "SELECT path, digest, size, fate, noticed, new_path, new_digest FROM departures"
_DELETIONS = f"""
{_DEPARTURES} AS gone WHERE identity = ? AND fate IN ('edited', 'deleted') AND NOT EXISTS (
    SELECT 1 FROM drive_contents AS contents CROSS JOIN files ON files.id = contents.file
    LEFT JOIN damage ON damage.file = files.id
    WHERE key = content_key(gone.digest) AND drive = ?
        AND ifnull(damage.digest, files.digest) = gone.digest
)
ORDER BY noticed
"""
_UNMIRRORED = f"""
{_DEPARTURES} AS own WHERE identity = ? AND NOT (fate = 'moved' AND EXISTS (
    SELECT 1 FROM departures WHERE identity = ? AND path = own.path AND digest = own.digest
        AND fate = 'moved'
))
"""
# The time of a changed file is not that of its right bytes, and must not be taken for it.
_RIGHT_FILES = f"""
SELECT name, ifnull(damage.digest, files.digest), ifnull(right_size, size),
    iif(hint IN ({Hint.NEW_DATE:d}, {Hint.PERHAPS_ANOTHER:d}), 0, mtime_ns)
FROM files LEFT JOIN damage ON damage.file = files.id WHERE id BETWEEN ? AND ?
"""


class MemoryStore:
    """It takes no lock. Each write is one transaction."""

    def __init__(self, store: DriveStore) -> None:
        self._store, self._db = store, store.db

    def pairs(self) -> list[Pair]:
        rows = self._db.execute("SELECT * FROM pairs ORDER BY archive_name, backup_name")
        return [Pair(self._side(*row[:3]), self._side(*row[3:])) for row in rows.fetchall()]

    def _side(self, identity: str, name: str, path: bytes) -> Side:
        side = Side(identity, name, os.fsdecode(path))
        drive = self.drive_of(side)
        return drive.side if drive and drive.is_named else side

    def pairs_of(self, drive: Drive) -> list[Pair]:
        return [
            x for x in self.pairs() if drive.identity in (x.archive.identity, x.backup.identity)
        ]

    def drive_of(self, side: Side) -> Drive | None:
        """None if it is known only from the other side's `.axdup/`."""
        return next((x for x in self._store.drives() if x.identity == side.identity), None)

    def archive_of(self, backup: Drive) -> Side | None:
        return next((x.archive for x in self.pairs() if x.backup.identity == backup.identity), None)

    def add_pair(self, archive: Drive, backup: Drive) -> None:
        """A backup has one archive, so this replaces the pair that it was in.

        What was deleted from the earlier archive stays deleted in the one that was restored.
        """
        earlier = self.archive_of(backup)
        if earlier and earlier.identity == archive.identity:
            return
        if earlier:
            self.learn_departures(archive.identity, list(self.departures(earlier.identity)))
        with self._db as db:
            db.execute("DELETE FROM pairs WHERE backup = ?", (backup.identity,))
            if earlier:
                outdate_memory(db, earlier.identity)
            self._insert(Pair(archive.side, backup.side))

    def learn_pairs(self, pairs: Iterable[Pair]) -> None:
        with self._db:
            for pair in pairs:
                self._insert(pair)

    def _insert(self, pair: Pair) -> None:
        sides = pair.archive, pair.backup
        values = [
            value for x in sides for value in (x.identity, _text(x.name), os.fsencode(x.path))
        ]
        if self._db.execute("INSERT OR IGNORE INTO pairs VALUES (?,?,?,?,?,?)", values).rowcount:
            outdate_memory(self._db, pair.archive.identity)

    def take_identity(self, drive: Drive, identity: str) -> None:
        """What was known of it under its old one stays known."""
        with self._db as db:
            for table, column in (
                ("drives", "identity"),
                ("departures", "identity"),
                ("pairs", "archive"),
                ("pairs", "backup"),
            ):
                query = f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?"
                db.execute(query, (identity, drive.identity))
            outdate_memory(db, identity)

    def departure(self, drive: Drive | Side, path: str, digest: bytes) -> Departure | None:
        """How these bytes last left this path within the drive. None if they never did."""
        query = f"{_DEPARTURES} WHERE identity = ? AND path = ? AND digest = ?"
        row = self._db.execute(query, (drive.identity, os.fsencode(path), digest)).fetchone()
        return _departure(row) if row else None

    def departures_of(self, drive: Drive, digest: bytes) -> list[Departure]:
        """From any of its paths."""
        query = f"{_DEPARTURES} INDEXED BY departures_by_digest WHERE identity = ? AND digest = ?"
        return list(map(_departure, self._db.execute(query, (drive.identity, digest))))

    def departures(self, identity: str) -> Iterator[Departure]:
        return map(_departure, self._db.execute(f"{_DEPARTURES} WHERE identity = ?", (identity,)))

    def to_remember(self, drive: Drive) -> Iterator[tuple[str, Iterator[Departure]]]:
        """By identity, its departures and those of its archive, in case that loses its own.

        A move that both have made is told once, as the archive's.
        """
        if archive := self.archive_of(drive):
            own = self._db.execute(_UNMIRRORED, (drive.identity, archive.identity))
            yield drive.identity, map(_departure, own)
        whose = (archive or drive).identity
        yield whose, self.departures(whose)

    def deletions(self, drive: Drive) -> dict[bytes, Departure]:
        """The contents that were deleted or edited there, and that it now has nowhere."""
        rows = self._db.execute(_DELETIONS, (drive.identity, drive.id))
        return {gone.digest: gone for gone in map(_departure, rows)}

    def learn_departures(self, identity: str, departures: list[Departure]) -> None:
        with self._db as db:
            add_departures(db, identity, departures)
            edits = ((gone.digest, gone.new_digest) for gone in departures if gone.new_digest)
            db.executemany("REPLACE INTO edits VALUES (?, ?)", edits)

    def is_mirrored(self, archive: Side, path: str, digest: bytes) -> bool:
        """Whether the archive has or had these bytes at this path."""
        ids = [x.id for x in self._store.all_drives() if x.identity == archive.identity]
        has_it = any(x.drive in ids and x.path == path for x in self._store.all_with(digest))
        return has_it or self.departure(archive, path, digest) is not None

    def folders(self, drive: Drive) -> Iterator[RecordedFolder]:
        """With the right digests, in order of path."""
        runs = sorted(self._store.runs(drive), key=lambda run: run.prefix)
        for prefix, its_runs in groupby(runs, lambda run: run.prefix):
            rows = [
                row
                for run in its_runs
                for row in self._db.execute(_RIGHT_FILES, (run.first_file, run.last_file))
            ]
            yield RecordedFolder(prefix, list(map(RecordedFile._make, sorted(rows))))

    def keys(self, drive: Drive) -> Keys:
        """Those of its `.axdup/` when that was last read or written."""
        query = "SELECT record_key, checksums_key FROM drives WHERE id = ?"
        return Keys._make(self._db.execute(query, (drive.id,)).fetchone())

    def contents_key(self, drive: Drive) -> str:
        """Empty unless its `.axdup/` has all that the catalogue knows."""
        query = "SELECT contents_key FROM drives WHERE id = ?"
        return str(self._db.execute(query, (drive.id,)).fetchone()[0])

    def save_keys(self, drive: Drive, keys: Keys, contents_key: str = "") -> None:
        with self._db as db:
            db.execute(
                "UPDATE drives SET record_key = ?, checksums_key = ?, contents_key = ?"
                " WHERE id = ?",
                (*keys, contents_key, drive.id),
            )


def _text(name: str) -> str:
    return name.encode(errors="replace").decode()


def _departure(row: tuple[Any, ...]) -> Departure:
    path, digest, size, fate, when, new_path, new_digest = row
    moved_to = new_path.decode(*_AS_FSDECODE) if new_path else None
    known = path.decode(*_AS_FSDECODE), digest, size, _FATES[fate], when, moved_to, new_digest
    return Departure._make(known)
