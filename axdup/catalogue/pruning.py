"""Drop old scans, and the rows that no scan or drive lists once no file can match them."""

import os
import shutil
import sqlite3
import time
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.database import Database
from axdup.catalogue.derived_store import DerivedStore
from axdup.catalogue.folder_rows import OLD_SCANS, RECORDED, UNPLACED
from axdup.catalogue.library_store import LibraryStore
from axdup.catalogue.scans import ScanStore
from axdup.catalogue.state_folder import State
from axdup.fs.blocks import bytes_used
from axdup.fs.statuses import clamped, signed
from axdup.fs.volumes import volume_of
from axdup.model.errors import AxdupError

# A file that is gone may only have moved with its folder, which the next scan will find out.
GRACE_SECONDS = 90 * 24 * 3600

_BASELINE = "pruned rows"
_UNLISTED = """
SELECT seen_at, volumes.name, folders.inode,
    files.id, files.name, files.inode, size, mtime_ns, ctime_ns, missing_since
FROM files JOIN folders ON folders.id = folder JOIN volumes ON volumes.id = volume
WHERE files.id NOT IN (
    SELECT files.id FROM listing_runs JOIN files ON files.id BETWEEN first_file AND last_file
    UNION ALL SELECT file FROM drive_contents
    UNION ALL SELECT file FROM damage
)
ORDER BY folder
"""


class _Row(NamedTuple):
    id: int
    name: bytes
    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int
    missing_since: float | None

    def matches(self, status: os.stat_result) -> bool:
        if (self.size, self.mtime_ns) != (status.st_size, clamped(status.st_mtime_ns)):
            return False
        found = signed(status.st_ino), clamped(status.st_ctime_ns)
        return (self.inode, self.ctime_ns) in ((0, 0), found)


class Pruned(NamedTuple):
    scans: int
    bytes_before: int  # of the state folder
    bytes_after: int


def prune_state(state: State, keep: int) -> Pruned:
    """Keeps the latest scans, and every digest that may still be of use."""
    with state.locked(migrating=False), state.explaining():
        before = bytes_used(state.path)
        if shutil.disk_usage(state.path).free < 2 * bytes_used(state.workdir):
            # Even a deletion in the catalogue needs room, and this is only a cache.
            shutil.rmtree(state.path / "previews", ignore_errors=True)
        state.bring_up_to_date()
        with ScanStore(str(state.workdir)) as store:
            scans = store.drop_old(keep)
        with Catalogue(str(state.workdir)) as catalogue:
            _compact(catalogue)
        return Pruned(scans, before, bytes_used(state.path))


def refuse_newer_stores(workdir: str) -> None:
    """Before any work. This also migrates older ones."""
    stores: list[type[Database]] = [Catalogue, LibraryStore, *_derived_in(workdir)]
    for store in stores:
        if store.exists_in(workdir):
            store(workdir).close()


def _derived_in(workdir: str) -> list[type[DerivedStore]]:
    others = Catalogue.FILENAME, LibraryStore.FILENAME
    if all(path.name in others for path in Path(workdir).glob("*.sqlite")):
        return []  # which spares loading what is known of pictures and videos
    from axdup.catalogue.feature_store import FeatureStore
    from axdup.catalogue.picture_store import PictureStore
    from axdup.catalogue.video_store import VideoStore

    return [store for store in (PictureStore, FeatureStore, VideoStore) if store.exists_in(workdir)]


def compact_if_grown(workdir: str) -> None:
    # This can wait if the disk is full.
    with suppress(AxdupError), Catalogue(workdir) as catalogue:
        if _has_grown(catalogue):
            _compact(catalogue)


def _compact(catalogue: Catalogue) -> None:
    with catalogue.db as db:
        db.execute("DELETE FROM listings WHERE key NOT IN (SELECT listing FROM reports)")
        db.execute("DELETE FROM listing_runs WHERE listing NOT IN (SELECT id FROM listings)")
    if LibraryStore.exists_in(catalogue.workdir):
        with LibraryStore(catalogue.workdir) as libraries:
            libraries.forget_those_gone()
    prune(catalogue)
    for store in _derived_in(catalogue.workdir):
        with store(catalogue.workdir) as derived:
            derived.keep_only(_all_digests(catalogue))


def _has_grown(catalogue: Catalogue) -> bool:
    """Whether it has doubled since it was last pruned."""
    if not catalogue.counter(_BASELINE):
        catalogue.set_counter(_BASELINE, _size(catalogue))
    return _size(catalogue) > 2 * catalogue.counter(_BASELINE) + 10_000


def prune(catalogue: Catalogue) -> None:
    with catalogue.db as db:
        unlisted = db.execute(_UNLISTED).fetchall()
        for (path, volume, inode), rows in groupby(unlisted, lambda row: row[:3]):
            _prune_folder(db, path, volume, inode, [_Row._make(row[3:]) for row in rows])
        db.execute("DELETE FROM folders WHERE id NOT IN (SELECT folder FROM files)")
    db.execute("VACUUM")
    catalogue.set_counter(_BASELINE, _size(catalogue))


def _all_digests(catalogue: Catalogue) -> set[bytes]:
    rows = catalogue.db.execute("SELECT digest FROM files WHERE digest IS NOT NULL")
    return {digest for (digest,) in rows}


def _size(catalogue: Catalogue) -> int:
    """In rows. Groups do not count, since they go with their scans and their room is reused."""
    query = "SELECT (SELECT count(*) FROM files) + (SELECT count(*) FROM listing_runs)"
    return int(catalogue.db.execute(query).fetchone()[0])


def _prune_folder(
    db: sqlite3.Connection, path: bytes, volume: str, inode: int, rows: list[_Row]
) -> None:
    if volume in (OLD_SCANS, RECORDED):
        db.executemany("DELETE FROM files WHERE id = ?", ((row.id,) for row in rows))
        return
    now = time.time()
    statuses = [_status(os.path.join(path, row.name)) for row in rows]
    matched = [bool(s and row.matches(s)) for row, s in zip(rows, statuses, strict=True)]
    mounted_here = volume_of(os.fsdecode(path))
    is_mounted = any(matched) or mounted_here in (volume, volume.replace(UNPLACED, "fsid:"))
    folder = _status(path)
    is_same_folder = any(matched) or bool(folder and signed(folder.st_ino) == inode)
    for row, status, is_match in zip(rows, statuses, matched, strict=True):
        since = None if is_match or not is_mounted else row.missing_since or now
        has_changed = since and status and is_same_folder
        if has_changed or (since and now - since > GRACE_SECONDS):
            db.execute("DELETE FROM files WHERE id = ?", (row.id,))
        elif since != row.missing_since:
            db.execute("UPDATE files SET missing_since = ? WHERE id = ?", (since, row.id))


def _status(path: bytes) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None
