"""The decisions of reviews. They are a person's work, so they have a synced file of their own."""

import json
from collections.abc import Iterable, Mapping

import msgspec

from axdup.catalogue.database import Database
from axdup.model.review import Decision, Subject


class DecisionStore(Database):
    FILENAME = "decisions.sqlite"
    VERSION = 1
    SCHEMA = """
    CREATE TABLE IF NOT EXISTS decisions (
        exact INTEGER NOT NULL,
        digest TEXT NOT NULL,    -- the keeper's
        decision TEXT NOT NULL,  -- JSON
        PRIMARY KEY (exact, digest)
    );
    """
    IF_DAMAGED = "Restore it from a backup, or move it away to start the review afresh."

    def load(self) -> dict[Subject, Decision]:
        rows = self.db.execute("SELECT exact, digest, decision FROM decisions")
        return {
            Subject(bool(exact), digest): msgspec.convert(json.loads(text), Decision)
            for exact, digest, text in rows
        }

    def replace(self, old: Iterable[Subject], new: Mapping[Subject, Decision]) -> None:
        """All or nothing, and synced."""
        rows = [
            (subject.exact, subject.digest, json.dumps(msgspec.to_builtins(decision)))
            for subject, decision in new.items()
        ]
        self.db.execute("PRAGMA synchronous = FULL")
        with self.db:
            self.db.executemany("DELETE FROM decisions WHERE exact = ? AND digest = ?", old)
            self.db.executemany("REPLACE INTO decisions VALUES (?, ?, ?)", rows)
