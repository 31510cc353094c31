"""Previews, made on demand and cached by digest."""

import time
from collections.abc import Iterable
from contextlib import suppress

from axdup.catalogue.database import Database
from axdup.media import worker
from axdup.model.errors import AxdupError
from axdup.model.extras import decoders
from axdup.model.filetypes import is_picture
from axdup.model.pictures import Failure, Preview

SIDES = {"small": 480, "large": 2048, "full": 8000}
CACHE_BYTES = 256 * 2**20


class PreviewStore(Database):
    FILENAME = "previews.sqlite"
    VERSION = 1
    SCHEMA = """
    CREATE TABLE IF NOT EXISTS previews (
        key TEXT PRIMARY KEY,  -- the digest, the side and the installed decoders
        used REAL NOT NULL,
        failure TEXT, width INTEGER, height INTEGER, taken TEXT, jpeg BLOB
    );
    CREATE INDEX IF NOT EXISTS by_use ON previews (used);
    """

    def get(self, key: str) -> Preview | Failure | None:
        query = "SELECT used, failure, jpeg, width, height, taken FROM previews WHERE key = ?"
        if not (row := self.db.execute(query, (key,)).fetchone()):
            return None
        if row[0] < time.time() - 3600:  # seldom, since it writes the whole row again
            with self.db as db:
                db.execute("UPDATE previews SET used = ? WHERE key = ?", (time.time(), key))
        return Failure(row[1], lasting=True) if row[1] else Preview(*row[2:])

    def add(self, key: str, result: Preview | Failure, limit: int) -> None:
        values = (None, *result) if isinstance(result, Preview) else (result.reason, *[None] * 4)
        with self.db as db:
            db.execute(
                "REPLACE INTO previews (key, used, failure, jpeg, width, height, taken)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                (key, time.time(), *values),
            )
            oldest = "SELECT key FROM previews ORDER BY used LIMIT 1"
            while self._bytes_in_use() > limit:
                if not db.execute(f"DELETE FROM previews WHERE key = ({oldest})").rowcount:
                    break

    def _bytes_in_use(self) -> int:
        pages, free, size = (
            int(self.db.execute(f"PRAGMA {name}").fetchone()[0])
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * size


class Previews:
    """Only a cache: if it is damaged or its disk is full, pictures are decoded each time."""

    def __init__(self, folder: str, limit: int = CACHE_BYTES) -> None:
        self._folder, self._limit, self._decoders = folder, limit, decoders()

    def _key(self, digest: str, size: str) -> str:
        return f"{digest} {SIDES[size]} {self._decoders}"

    def cached(self, digest: str, size: str) -> Preview | Failure | None:
        with suppress(AxdupError), PreviewStore(self._folder) as store:
            return store.get(self._key(digest, size))
        return None

    def make(self, digest: str, size: str, paths: Iterable[str]) -> Preview | Failure:
        """From the first of the paths that still has this digest."""
        result: Preview | Failure = Failure("Not a picture", lasting=True)
        for path in filter(is_picture, paths):
            result = worker.preview(path, digest, SIDES[size])
            if isinstance(result, Preview) or result.lasting:
                if size != "full":  # one of these would push out hundreds of thumbnails
                    with suppress(AxdupError), PreviewStore(self._folder) as store:
                        store.add(self._key(digest, size), result, self._limit)
                break
        return result
