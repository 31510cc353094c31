"""The drives in the catalogue: their files, when each was verified, and which have changed."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.folder_rows import RECORDED, FolderRows
from axdup.display import quote
from axdup.fs.statuses import clamped, signed
from axdup.model.changes import Hint, Kind
from axdup.model.decay import OTHER_BYTES
from axdup.model.drives import Departure, Drive, DriveFile, Fate, Lapse
from axdup.model.errors import AxdupError
from axdup.model.files import Folder

_DRIVES = """
SELECT id, name, volume, path, seen_at, disk, hardware,
    updated, verified, files, bytes, unverified, unread, identity, is_named, added
FROM drives
"""
_FILE = """
files.id, runs.drive, runs.prefix, files.name, inode, size, mtime_ns, ctime_ns,
ifnull(damage.digest, files.digest), settled, runs.verified, cause, lapse, unexplained
"""
_BY_RUN = f"""
SELECT {_FILE} FROM drive_runs AS runs
CROSS JOIN files ON files.id BETWEEN first_file AND last_file
LEFT JOIN damage ON damage.file = files.id
CROSS JOIN drive_contents AS contents ON key = content_key(ifnull(damage.digest, files.digest))
    AND contents.drive = runs.drive AND contents.file = files.id
"""
_BY_CONTENT = f"""
SELECT {_FILE} FROM drive_contents AS contents
CROSS JOIN files ON files.id = contents.file
LEFT JOIN damage ON damage.file = files.id
CROSS JOIN drive_runs AS runs ON runs.drive = contents.drive AND first_file = (
    SELECT max(first_file) FROM drive_runs WHERE drive = contents.drive AND first_file <= files.id
)
"""
_SUM_UP = """
UPDATE drives SET (unverified, verified) = (
    SELECT ifnull(sum((last_file - first_file + 1) * (runs.verified IS NULL)), 0),
        iif(count(runs.verified) = count(*), min(runs.verified), drives.verified)
    FROM drive_runs AS runs WHERE drive = drives.id
)
WHERE id = ?
"""
# With that of its earlier rows, which would pass it on again.
_FORGET_DAMAGE = """
DELETE FROM damage WHERE digest = ?2
    AND file NOT IN (SELECT file FROM drive_contents WHERE key = ?3)
    AND (SELECT folder, name FROM files WHERE id = file)
        = (SELECT folder, name FROM files WHERE id = ?1)
"""
_ADD_DAMAGE = """
INSERT INTO damage (file, digest, wrong_digest, found, cause, unexplained, hint, right_size)
VALUES (?1, ?2, ?3, ?4, ?5, ?6,
    coalesce(?7, (SELECT max(hint) FROM damage WHERE digest = ?2 AND wrong_digest = ?3), 0),
    coalesce(?8, (SELECT size FROM files WHERE id = ?1 AND digest = ?2)))
ON CONFLICT DO UPDATE SET cause = excluded.cause, unexplained = excluded.unexplained,
    hint = iif(excluded.wrong_digest IS NULL, hint, excluded.hint),
    wrong_digest = ifnull(excluded.wrong_digest, wrong_digest)
"""
# Undoing an import that took a deleted photo again leaves it deleted.
_ADD_DEPARTURE = """
INSERT INTO departures VALUES (?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET fate = excluded.fate, noticed = excluded.noticed,
    new_path = excluded.new_path, new_digest = excluded.new_digest
WHERE excluded.noticed > noticed AND (excluded.fate != 'undone' OR fate IN ('moved', 'undone'))
"""


class Run(NamedTuple):
    """Files of one folder of a drive, with consecutive ids, that were verified together."""

    drive: int
    first_file: int
    last_file: int
    prefix: bytes  # their folder within the drive: empty, or ending with a slash
    verified: float | None


def content_key(digest: bytes) -> int:
    return int.from_bytes(digest[:6], signed=True)


class DriveStore:
    """Each write is one transaction."""

    def __init__(self, catalogue: Catalogue, *, with_unnamed: bool = False) -> None:
        """Without `with_unnamed`, it shows only the drives that have a name, and their files."""
        self.db, self._catalogue = catalogue.db, catalogue
        self._with_unnamed = with_unnamed
        self.db.create_function("content_key", 1, content_key, deterministic=True)

    def drives(self) -> list[Drive]:
        return [drive for drive in self.all_drives() if drive.is_named or self._with_unnamed]

    def all_drives(self) -> list[Drive]:
        return [_drive(row) for row in self.db.execute(f"{_DRIVES} ORDER BY name")]

    def reread(self, drive: Drive) -> Drive:
        """As the catalogue has it now, but seen where the caller saw it."""
        row = self.db.execute(f"{_DRIVES} WHERE id = ?", (drive.id,)).fetchone()
        return replace(_drive(row), seen_at=drive.seen_at)

    def named(self, name: str) -> Drive:
        drives = {drive.name: drive for drive in self.drives()}
        if name in drives:
            return drives[name]
        advice = "Add it with: axdup drives add NAME PATH"
        if drives:
            advice = f"The drives are {', '.join(map(quote, drives))}."
        raise AxdupError(f"There is no drive named {quote(name)}. {advice}")

    def add(
        self,
        name: str,
        volume: str,
        inner_path: str,
        seen_at: str,
        disk: str,
        hardware: str = "",
        *,
        is_named: bool = True,
    ) -> Drive:
        """It has no files until `set_files`."""
        paths = os.fsencode(inner_path), os.fsencode(seen_at)
        with self.db as db:
            db.execute(
                "INSERT INTO drives (name, volume, path, seen_at, disk, hardware, is_named,"
                " identity, added) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (name, volume, *paths, disk, hardware, is_named, os.urandom(16).hex(), time.time()),
            )
        return next(drive for drive in self.all_drives() if drive.name == name)

    def give_name(self, drive: Drive, name: str) -> Drive:
        with self.db as db:
            db.execute("UPDATE drives SET name = ?, is_named = 1 WHERE id = ?", (name, drive.id))
        return self.reread(drive)

    def save_place(self, drive: Drive) -> None:
        paths = os.fsencode(drive.inner_path), os.fsencode(drive.seen_at)
        with self.db as db:
            db.execute(
                "UPDATE drives SET volume = ?, path = ?, seen_at = ?, disk = ?, hardware = ?"
                " WHERE id = ?",
                (drive.volume, *paths, drive.disk, drive.hardware, drive.id),
            )

    def rename_disk(self, old: str, new: str) -> None:
        with self.db as db:
            db.execute("UPDATE drives SET disk = ? WHERE disk = ?", (new, old))

    def forget(self, drive: Drive) -> None:
        with self.db as db:
            self._clear(drive)
            db.execute("DELETE FROM drives WHERE id = ?", (drive.id,))
            if drive.is_named:
                query = "DELETE FROM pairs WHERE ?1 IN (archive, backup) RETURNING archive, backup"
                for sides in db.execute(query, (drive.identity,)).fetchall():
                    db.execute(
                        "UPDATE drives SET contents_key = '' WHERE identity IN (?, ?)", sides
                    )
                db.execute("DELETE FROM departures WHERE identity = ?", (drive.identity,))

    def set_files(
        self,
        drive: Drive,
        runs: Iterable[Run],
        updated: float,
        lapsed: Iterable[DriveFile] = (),
        unread: int = 0,
    ) -> None:
        """Replace its files. Each must have a digest. The `lapsed` are among the runs."""
        with self.db as db:
            self._clear(drive)
            db.execute(
                "UPDATE drives SET listing_key = '', contents_key = '' WHERE id = ?", (drive.id,)
            )
            db.executemany("INSERT INTO drive_runs VALUES (?, ?, ?, ?, ?)", runs)
            its_files = (
                "FROM drive_runs CROSS JOIN files ON files.id BETWEEN first_file AND last_file"
                " LEFT JOIN damage ON file = files.id WHERE drive = :drive"
            )
            values = {"drive": drive.id, "updated": updated, "unread": unread}
            db.execute(
                "INSERT INTO drive_contents (key, drive, file)"
                " SELECT content_key(ifnull(damage.digest, files.digest)), drive, files.id"
                f" {its_files} ORDER BY 1",
                values,
            )
            self._set_lapses(lapsed)
            db.execute(
                "UPDATE drives SET updated = :updated, unread = :unread, (files, bytes) ="
                f" (SELECT count(*), ifnull(sum(size), 0) {its_files}) WHERE id = :drive",
                values,
            )
            db.execute(_SUM_UP, (drive.id,))

    def listing_key(self, drive: Drive) -> str:
        query = "SELECT listing_key FROM drives WHERE id = ?"
        return str(self.db.execute(query, (drive.id,)).fetchone()[0])

    def note_updated(self, drive: Drive, when: float, listing_key: str) -> None:
        with self.db as db:
            query = "UPDATE drives SET updated = ?, listing_key = ? WHERE id = ?"
            db.execute(query, (when, listing_key, drive.id))

    @property
    def generation(self) -> int:
        return self._catalogue.generation

    def with_a_row(self, file: DriveFile) -> DriveFile:
        """For one that only `.axdup/` has told of. No scan takes that row for a reading."""
        with self.db as db:
            folder = FolderRows(db).id_of(Folder("/", RECORDED, "/", 0, False))
            name = os.fsencode(os.path.basename(file.path))
            added = db.execute(
                "INSERT INTO files (folder, name, inode, size, mtime_ns, ctime_ns, digest, settled)"
                " VALUES (?, ?, 0, ?, ?, 0, ?, 0)",
                (folder, name, file.size, file.mtime_ns, file.digest),
            )
        return file._replace(id=added.lastrowid or 0)

    def _clear(self, drive: Drive) -> None:
        self.db.execute("DELETE FROM drive_runs WHERE drive = ?", (drive.id,))
        self.db.execute("DELETE FROM drive_contents WHERE drive = ?", (drive.id,))

    def runs(self, drive: Drive) -> list[Run]:
        """In order of id."""
        query = "SELECT * FROM drive_runs WHERE drive = ? ORDER BY first_file"
        return list(map(Run._make, self.db.execute(query, (drive.id,))))

    def runs_by_folder(self, drive: Drive) -> dict[bytes, list[Run]]:
        folders: dict[bytes, list[Run]] = {}
        for run in self.runs(drive):
            folders.setdefault(run.prefix, []).append(run)
        return folders

    def files_in(self, run: Run) -> list[DriveFile]:
        """The run may have been split since it was read."""
        query = (
            f"{_BY_RUN} WHERE runs.drive = :drive AND first_file BETWEEN (SELECT max(first_file)"
            " FROM drive_runs WHERE drive = :drive AND first_file <= :first_file) AND :last_file"
            " AND +files.id BETWEEN :first_file AND :last_file"
        )
        return list(map(_file, self.db.execute(query, run._asdict())))

    def files(self, drive: Drive) -> Iterator[DriveFile]:
        return map(_file, self.db.execute(f"{_BY_RUN} WHERE runs.drive = ?", (drive.id,)))

    def file_at(self, drive: Drive, path: str) -> DriveFile | None:
        """`path` is within the drive."""
        folder, slash, name = os.fsencode(path).rpartition(b"/")
        row = self.db.execute(
            "SELECT drive, id, id, prefix, verified"
            " FROM drive_runs CROSS JOIN files ON id BETWEEN first_file AND last_file"
            " WHERE drive = ? AND prefix = ? AND name = ?",
            (drive.id, folder + slash, name),
        ).fetchone()
        return self.files_in(Run._make(row))[0] if row else None

    def has_folder(self, drive: Drive, prefix: bytes) -> bool:
        query = "SELECT 1 FROM drive_runs WHERE drive = ?1 AND substr(prefix, 1, length(?2)) = ?2"
        return not prefix or bool(self.db.execute(query, (drive.id, prefix)).fetchone())

    def sample(self, drive: Drive, count: int) -> list[DriveFile]:
        """About this many of its sound files, evenly spread."""
        step, passed, files = max(1, drive.files // count), 0, []
        for run in self.runs(drive):
            for number in range(run.first_file + -passed % step, run.last_file + 1, step):
                files += self.files_in(run._replace(first_file=number, last_file=number))
            passed += run.last_file - run.first_file + 1
        undamaged = [file for file in files if not file.damage]
        # An empty sample would fit any disk.
        return [file for file in undamaged if file.counts] or undamaged

    def with_key(self, key: int) -> list[DriveFile]:
        query = f"{_BY_CONTENT} WHERE key = ?"
        if not self._with_unnamed:
            query += " AND (SELECT is_named FROM drives WHERE id = contents.drive)"
        return list(map(_file, self.db.execute(query, (key,))))

    def all_with(self, digest: bytes) -> list[DriveFile]:
        """As `with_digest`, and always with the drives that have no name."""
        rows = self.db.execute(f"{_BY_CONTENT} WHERE key = ?", (content_key(digest),))
        return [file for file in map(_file, rows) if file.digest == digest]

    def with_digest(self, digest: bytes) -> list[DriveFile]:
        """The files that should have these bytes, on all drives. See `DriveFile.counts`."""
        return [file for file in self.with_key(content_key(digest)) if file.digest == digest]

    def damaged(self) -> list[DriveFile]:
        """With the unexplained, and those that an edit has replaced since the last update."""
        rows = self.db.execute("SELECT DISTINCT digest FROM damage").fetchall()
        return [file for (digest,) in rows for file in self.with_digest(digest) if file.damage]

    def lapsed(self, drive: int) -> list[DriveFile]:
        query = f"{_BY_CONTENT} WHERE contents.drive = ? AND lapse > 0"
        return list(map(_file, self.db.execute(query, (drive,))))

    def save_lapses(self, files: Iterable[DriveFile]) -> None:
        with self.db:
            self._set_lapses(files)

    def _set_lapses(self, files: Iterable[DriveFile]) -> None:
        self.db.executemany(
            "UPDATE drive_contents SET lapse = ? WHERE key = ? AND drive = ? AND file = ?",
            ((int(x.lapse), content_key(x.digest), x.drive, x.id) for x in files),
        )

    def knows_damage(self) -> bool:
        return bool(self.db.execute("SELECT 1 FROM damage").fetchone())

    def damaged_in_listing(self, key: str) -> set[str]:
        """The paths at which a scan saw damaged files, on a drive or not."""
        query = (
            "SELECT prefix, name FROM listings JOIN listing_runs ON listing = listings.id"
            " CROSS JOIN damage ON file BETWEEN first_file AND last_file"
            " CROSS JOIN files ON files.id = file WHERE key = ?"
        )
        return {os.fsdecode(prefix + name) for prefix, name in self.db.execute(query, (key,))}

    def mark_damaged(
        self,
        file: DriveFile,
        cause: str,
        wrong_digest: bytes | None = None,
        kind: Kind = Kind.DAMAGED,
        hint: Hint | None = None,
    ) -> None:
        with self.db as db:
            size = self.right_size(file)
            add_damage(db, file.id, file.digest, wrong_digest, cause, kind, hint, size)

    def right_size(self, file: DriveFile) -> int:
        """Its row has another once an update has met its wrong bytes."""
        query = "SELECT ifnull(max(right_size), ?) FROM damage WHERE digest = ?"
        return int(self.db.execute(query, (file.size, file.digest)).fetchone()[0])

    def hint_for(self, file: DriveFile, wrong_digest: bytes, by_its_row: Hint) -> Hint:
        """What its times said when these bytes first appeared. A later `touch` explains nothing."""
        if by_its_row == Hint.UNTOUCHED:
            if self._digest_in_row(file) == file.digest:
                return by_its_row
            by_its_row = Hint.SAME_DATE
        query = "SELECT hint FROM damage WHERE digest = ? AND wrong_digest = ? ORDER BY file DESC"
        row = self.db.execute(query, (file.digest, wrong_digest)).fetchone()
        return Hint(row[0]) if row else by_its_row

    def _digest_in_row(self, file: DriveFile) -> bytes | None:
        (digest,) = self.db.execute("SELECT digest FROM files WHERE id = ?", (file.id,)).fetchone()
        return bytes(digest) if digest else None

    def is_known_edit(self, old_digest: bytes, new_digest: bytes) -> bool:
        query = "SELECT 1 FROM edits WHERE old_digest = ? AND new_digest = ?"
        return bool(self.db.execute(query, (old_digest, new_digest)).fetchone())

    def note_edit(self, old_digest: bytes, new_digest: bytes) -> None:
        with self.db as db:
            db.execute("REPLACE INTO edits VALUES (?, ?)", (old_digest, new_digest))

    def take_edit(self, file: DriveFile, status: os.stat_result, digest: bytes) -> None:
        """The bytes that were just read are its right ones from now on."""
        has_its_row = self._digest_in_row(file) == digest
        if not has_its_row:  # as where an edit can keep the whole stamp
            self._catalogue.raise_generation()
        identities = {drive.id: drive.identity for drive in self.all_drives()}
        edit = self.right_size(file), Fate.EDITED, time.time(), None, digest
        with self.db as db:
            for same in self.all_with(file.digest):
                if same.id == file.id:
                    departure = Departure(same.path, file.digest, *edit)
                    add_departures(db, identities[same.drive], [departure])
            if has_its_row:
                db.execute(
                    "UPDATE drive_contents SET key = ?, lapse = 0 WHERE key = ? AND file = ?",
                    (content_key(digest), content_key(file.digest), file.id),
                )
            else:
                drives = self._renew(file, status, time.time(), digest)
                db.executemany(_SUM_UP, ((drive,) for drive in drives))
            db.execute(_FORGET_DAMAGE, (file.id, file.digest, content_key(file.digest)))

    def mark_verified(self, files: Iterable[DriveFile], when: float) -> None:
        """Give many at once: files that are marked together take no more room."""
        ordered = sorted({(file.drive, file.id) for file in files})
        with self.db as db:
            for _, group in groupby(enumerate(ordered), lambda x: (x[1][0], x[1][1] - x[0])):
                members = [member for _, member in group]
                (drive, first), (_, last) = members[0], members[-1]
                self._isolate(drive, first, last)
                db.execute(
                    "UPDATE drive_runs SET verified = ?"
                    " WHERE drive = ? AND first_file BETWEEN ? AND ?",
                    (when, drive, first, last),
                )
            db.executemany(_SUM_UP, {(drive,) for drive, _ in ordered})

    def mark_sound(self, files: Iterable[tuple[DriveFile, os.stat_result]]) -> None:
        """These were just read, and have their right bytes, perhaps under new stamps.

        Each gets a new row on every drive that has it, and is no longer damaged.
        """
        by_id, drives = {file.id: (file, status) for file, status in files}, set()
        when = time.time()
        with self.db as db:
            for number in sorted(by_id):
                file, status = by_id[number]
                drives.update(self._renew(file, status, when, file.digest))
            db.executemany(_SUM_UP, ((drive,) for drive in drives))

    def _renew(
        self, file: DriveFile, status: os.stat_result, when: float, digest: bytes
    ) -> list[int]:
        """Returns the drives that have it."""
        times = clamped(status.st_mtime_ns), clamped(status.st_ctime_ns)
        new_id = self.db.execute(
            "INSERT INTO files (folder, name, inode, size, mtime_ns, ctime_ns, digest, settled)"
            " SELECT folder, name, ?, ?, ?, ?, ?, 1 FROM files WHERE id = ?",
            (signed(status.st_ino), status.st_size, *times, digest, file.id),
        ).lastrowid
        drives = [x.drive for x in self.all_with(file.digest) if x.id == file.id]
        for drive in drives:
            self._isolate(drive, file.id, file.id)
            self.db.execute(
                "UPDATE drive_runs SET first_file = ?1, last_file = ?1, verified = ?2"
                " WHERE drive = ?3 AND first_file = ?4",
                (new_id, when, drive, file.id),
            )
        self.db.execute(
            "UPDATE drive_contents SET key = ?, file = ?, lapse = 0 WHERE key = ? AND file = ?",
            (content_key(digest), new_id, content_key(file.digest), file.id),
        )
        return drives

    def _isolate(self, drive: int, first: int, last: int) -> None:
        """Split the runs so that none reaches across either end of this range."""
        for start in first, last + 1:
            row = self.db.execute(
                "SELECT * FROM drive_runs WHERE drive = ? AND first_file < ?"
                " ORDER BY first_file DESC LIMIT 1",
                (drive, start),
            ).fetchone()
            if row and (run := Run._make(row)).last_file >= start:
                halves = run._replace(last_file=start - 1), run._replace(first_file=start)
                self.db.executemany("REPLACE INTO drive_runs VALUES (?, ?, ?, ?, ?)", halves)


def add_damage(
    db: sqlite3.Connection,
    file_id: int,
    digest: bytes,
    wrong_digest: bytes | None,
    cause: str,
    kind: Kind = Kind.DAMAGED,
    hint: Hint | None = None,
    right_size: int | None = None,
) -> None:
    """Within the caller's transaction. What was first known to be right stays so."""
    judged = kind == Kind.UNEXPLAINED, hint, right_size
    db.execute(_ADD_DAMAGE, (file_id, digest, wrong_digest, time.time(), cause, *judged))
    query = "SELECT files.digest, damage.digest FROM damage JOIN files ON id = file WHERE id = ?"
    for in_row, right in db.execute(query, (file_id,)).fetchall():
        if in_row and in_row != right:
            db.execute(
                "UPDATE drive_contents SET key = ? WHERE key = ? AND file = ?",
                (content_key(right), content_key(in_row), file_id),
            )


def add_departures(db: sqlite3.Connection, identity: str, departures: Iterable[Departure]) -> int:
    """Within the caller's transaction. Returns how many were news."""
    rows = (
        (identity, os.fsencode(path), *known, os.fsencode(new_path or "") or None, new_digest)
        for path, *known, new_path, new_digest in departures
    )
    if count := db.executemany(_ADD_DEPARTURE, rows).rowcount:
        outdate_memory(db, identity)
    return count


def outdate_memory(db: sqlite3.Connection, identity: str) -> None:
    """That of its backups too, since they have its departures."""
    db.execute(
        "UPDATE drives SET contents_key = ''"
        " WHERE identity = ?1 OR identity IN (SELECT backup FROM pairs WHERE archive = ?1)",
        (identity,),
    )


def note_corruption(catalogue: Catalogue, file_ids: Iterable[int]) -> None:
    """A rehash found other bytes in these, which must not become what a drive expects."""
    query = "SELECT digest FROM files WHERE id = ? AND digest IS NOT NULL"
    with catalogue.db as db:
        for file_id in file_ids:
            for (digest,) in db.execute(query, (file_id,)).fetchall():
                add_damage(db, file_id, digest, None, OTHER_BYTES, Kind.UNEXPLAINED)


def _drive(row: tuple[Any, ...]) -> Drive:
    number, name, volume, path, seen_at, *rest, is_named, added = row
    values: list[Any] = [os.fsdecode(path), os.fsdecode(seen_at), *rest, bool(is_named), added]
    return Drive(number, name, volume, *values)


def _file(row: tuple[Any, ...]) -> DriveFile:
    number, drive, prefix, name, *stamp, digest, settled, verified, cause, lapse, unexplained = row
    path = os.fsdecode(prefix + name)
    state = bool(settled), verified, cause, Lapse(lapse), bool(unexplained)
    return DriveFile._make((number, drive, path, *stamp, digest, *state))
