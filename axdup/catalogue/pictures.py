"""Fingerprints and verdicts, by content digest. Like digests, they outlive the jobs."""

import json
import zlib
from collections.abc import Collection

from axdup.catalogue.database import Database
from axdup.model.extras import decoders
from axdup.model.pictures import SIDE, Failure, Fingerprint, Match, Traits


class PictureStore(Database):
    FILENAME = "pictures.sqlite"
    VERSION = 1
    SCHEMA = """
    CREATE TABLE IF NOT EXISTS pictures (
        digest TEXT PRIMARY KEY,
        traits TEXT NOT NULL,     -- JSON
        pixels TEXT,              -- a digest of the decoded pixels, once it has been needed
        thumbnails BLOB NOT NULL  -- grey, then colour; deflated
    );
    CREATE TABLE IF NOT EXISTS failures (digest TEXT PRIMARY KEY, decoders TEXT, reason TEXT);
    CREATE TABLE IF NOT EXISTS pairs (
        one TEXT, other TEXT,  -- in order
        kind TEXT,             -- NULL for different pictures
        score REAL,
        PRIMARY KEY (one, other)
    ) WITHOUT ROWID;
    """

    def traits(self, digest: str) -> Traits | None:
        row = self.db.execute("SELECT traits FROM pictures WHERE digest = ?", (digest,)).fetchone()
        return Traits(**json.loads(row[0])) if row else None

    def failures(self) -> dict[str, str]:
        query = "SELECT digest, reason FROM failures WHERE decoders = ?"
        return dict(self.db.execute(query, (decoders(),)))

    def fingerprint(self, digest: str) -> Fingerprint:
        query = "SELECT traits, thumbnails FROM pictures WHERE digest = ?"
        traits, packed = self.db.execute(query, (digest,)).fetchone()
        data = zlib.decompress(packed)
        return Fingerprint(Traits(**json.loads(traits)), data[: SIDE**2], data[SIDE**2 :])

    def add(self, digest: str, result: Fingerprint | Failure) -> None:
        with self.db as db:
            if isinstance(result, Fingerprint):
                packed = zlib.compress(result.grey + result.colour, 1)
                values = digest, json.dumps(result.traits._asdict()), packed
                db.execute("REPLACE INTO pictures VALUES (?, ?, NULL, ?)", values)
            elif result.lasting:
                failure = digest, decoders(), result.reason
                db.execute("REPLACE INTO failures VALUES (?, ?, ?)", failure)

    def pixels(self, digest: str) -> str | None:
        row = self.db.execute("SELECT pixels FROM pictures WHERE digest = ?", (digest,)).fetchone()
        return None if row[0] is None else str(row[0])

    def add_pixels(self, digest: str, pixels: str) -> None:
        with self.db as db:
            db.execute("UPDATE pictures SET pixels = ? WHERE digest = ?", (pixels, digest))

    def verdict(self, one: str, other: str) -> list[Match | None]:
        """Empty if the pair has not been verified."""
        query = "SELECT kind, score FROM pairs WHERE one = ? AND other = ?"
        rows = self.db.execute(query, (one, other))
        return [Match(kind, score) if kind else None for kind, score in rows]

    def add_verdict(self, one: str, other: str, match: Match | None) -> None:
        with self.db as db:
            db.execute(
                "REPLACE INTO pairs VALUES (?, ?, ?, ?)", (one, other, *(match or [None] * 2))
            )

    def keep_only(self, digests: Collection[bytes]) -> None:
        self.db.create_function("kept", 1, lambda digest: bytes.fromhex(digest) in digests)
        with self.db as db:
            db.execute("DELETE FROM pictures WHERE NOT kept(digest)")
            db.execute("DELETE FROM failures WHERE NOT kept(digest)")
            db.execute("DELETE FROM pairs WHERE NOT (kept(one) AND kept(other))")
        if self.db.total_changes:
            self.db.execute("VACUUM")
