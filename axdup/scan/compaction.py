"""Drop the hashes that no file can match any more, and none that one still may."""

import os
import pickle
import time
from contextlib import suppress

from axdup.fs.volumes import volume_of
from axdup.scan.model import NAME, File
from axdup.scan.store import DigestStore, Hashes
from axdup.scan.walk import without_inode

# A file that is gone may only have moved with its folder, which the next scan will find out.
GRACE_SECONDS = 90 * 24 * 3600

_BASELINE = "compacted bytes"


def has_grown(store: DigestStore) -> bool:
    """Whether it has doubled since it was last compacted."""
    if not store.counter(_BASELINE):
        store.set_counter(_BASELINE, _size(store))
    return _size(store) > 2 * store.counter(_BASELINE) + 2**20


def compact(store: DigestStore) -> None:
    now = time.time()
    where = "kind = ? AND path = ? AND inode = ? AND volume = ?"
    query = "SELECT kind, path, inode, volume FROM hashes GROUP BY 1, 2, 3, 4"
    with store.db as db:
        for key in db.execute(query).fetchall():
            rows = db.execute(
                f"SELECT id, missing_since, files FROM hashes WHERE {where} ORDER BY id", key
            ).fetchall()
            stored = [(since, pickle.loads(files)) for _, since, files in rows]
            kept = _sort_out(os.fsdecode(key[1]), int(key[2]), key[3], stored, now)
            if kept == dict(stored) and len(kept) == len(rows):
                continue
            db.execute(f"DELETE FROM hashes WHERE {where}", key)
            # The last id again, so that rows stored since under another path still override these.
            ids = [row[0] for row in rows]
            for since, hashes in kept.items():
                values = (ids.pop() if ids else None, *key, since, pickle.dumps(hashes, 5))
                db.execute("INSERT INTO hashes VALUES (?, ?, ?, ?, ?, ?, ?)", values)
    db.execute("VACUUM")
    store.set_counter(_BASELINE, _size(store))


def all_digests(store: DigestStore) -> set[bytes]:
    rows = store.db.execute("SELECT files FROM hashes WHERE kind = 'digest'")
    return {digest for (files,) in rows for digest in pickle.loads(files).values()}


def _size(store: DigestStore) -> int:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return int(store.db.execute(query).fetchone()[0])


def _sort_out(
    path: str, inode: int, volume: str, rows: list[tuple[float | None, Hashes]], now: float
) -> dict[float | None, Hashes]:
    """The hashes to keep, by the time since which their files are missing."""
    stored = {file: (since, value) for since, hashes in rows for file, value in hashes.items()}
    on_disk = {file: _on_disk(path, file) for file in stored}
    matched = any(file == found for file, found in on_disk.items())
    mounted = matched or volume_of(path) in (volume, f"fsid:{volume}")
    same_folder = matched or (mounted and _inode(path) == inode)
    kept: dict[float | None, Hashes] = {}
    for file, (since, value) in stored.items():
        if on_disk[file] == file or not mounted:
            since = None
        elif on_disk[file] and same_folder:
            continue  # the file has changed
        elif now - (since := since or now) > GRACE_SECONDS:
            continue
        kept.setdefault(since, {})[file] = value
    return dict(sorted(kept.items(), key=lambda item: item[0] is not None))


def _on_disk(folder: str, file: File) -> File | None:
    try:
        s = os.lstat(os.path.join(folder, file[NAME]))
    except OSError:
        return None
    found = (file[NAME], s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns)
    return without_inode(found) if file == without_inode(file) else found


def _inode(path: str) -> int | None:
    with suppress(OSError):
        return os.stat(path).st_ino
    return None
