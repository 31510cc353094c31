"""The decisions of reviews. They are a person's work, so they have a synced file of their own."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import ClassVar, TypeAlias

import msgspec

from axdup.catalogue.database import Database
from axdup.model.errors import AxdupError
from axdup.model.review import Decision, Step, Subject, as_json

Changes: TypeAlias = Mapping[Subject, Decision | None]  # None where there is to be no decision

_DECISIONS = """
CREATE TABLE IF NOT EXISTS decisions (
    exact INTEGER NOT NULL,
    digest TEXT NOT NULL,    -- the keeper's
    decision TEXT NOT NULL,  -- JSON
    PRIMARY KEY (exact, digest)
);
"""
_LOG = """
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used again, since a page may still hold it
    description TEXT NOT NULL,
    in_bulk INTEGER NOT NULL,
    groups INTEGER NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0      -- or 1 for the first that was taken back, then 2...
);
CREATE TABLE changes (
    step INTEGER NOT NULL,
    exact INTEGER NOT NULL,
    digest TEXT NOT NULL,
    old TEXT,  -- as in `decisions`, or NULL for none
    new TEXT
);
CREATE INDEX changes_by_step ON changes (step);
"""
_CHANGES = """
INSERT INTO changes SELECT ?1, ?2, key, decision, value
FROM json_each(?3) LEFT JOIN decisions ON exact = ?2 AND digest = key
"""
_AT_ONCE = 2000  # changes
_STEPS = "SELECT id, description, in_bulk, groups, undone FROM steps"


class DecisionStore(Database):
    """`decisions` has what holds now, and the log has the steps that led there."""

    FILENAME = "decisions.sqlite"
    VERSION = 2
    SCHEMA = _DECISIONS + _LOG
    MIGRATIONS: ClassVar[Mapping[int, str]] = {1: _LOG}
    IF_DAMAGED = "Restore it from a backup, or move it away to start the review afresh."

    def load(self) -> dict[Subject, Decision]:
        rows = self.db.execute("SELECT exact, digest, decision FROM decisions")
        return {Subject(bool(exact), digest): _parsed(text) for exact, digest, text in rows}

    def add(self, changes: Changes, description: str, in_bulk: bool, groups: int) -> Step:
        """What was taken back can no longer be redone after this."""
        with self._writing():
            self.db.execute("DELETE FROM changes WHERE step IN (SELECT id FROM steps WHERE undone)")
            self.db.execute("DELETE FROM steps WHERE undone")
            added = self.db.execute(
                "INSERT INTO steps (description, in_bulk, groups) VALUES (?, ?, ?)",
                (description, in_bulk, groups),
            )
            step = Step(added.lastrowid or 0, description, in_bulk, groups, undone=False)
            for exact in False, True:
                by_digest = {key.digest: one for key, one in changes.items() if key.exact == exact}
                digests = sorted(by_digest)  # the index is quickest to fill in its own order
                for start in range(0, len(digests), _AT_ONCE):
                    some = {name: by_digest[name] for name in digests[start : start + _AT_ONCE]}
                    self.db.execute(_CHANGES, (step.id, exact, as_json(some).decode()))
            self._put(step.id, "new")
        return step

    def take_back(self, wanted: int | None) -> tuple[Step, Changes]:
        """The last step, or an earlier one that no later step builds on."""
        with self._writing():
            step = self.to_take_back() if wanted is None else self._standing(wanted)
            if not step:
                raise AxdupError("There is no choice to take back.")
            self._refuse_if_built_on(step)
            self.db.execute(
                "UPDATE steps SET undone = (SELECT max(undone) + 1 FROM steps) WHERE id = ?",
                (step.id,),
            )
            self._put(step.id, "old")
            return step._replace(undone=True), self._changes(step.id, "old")

    def redo(self) -> tuple[Step, Changes]:
        with self._writing():
            if not (step := self.to_redo()):
                raise AxdupError("There is no choice to redo.")
            self.db.execute("UPDATE steps SET undone = 0 WHERE id = ?", (step.id,))
            self._put(step.id, "new")
            return step._replace(undone=False), self._changes(step.id, "new")

    def recent(self, most: int) -> list[Step]:
        return self._steps("ORDER BY id DESC LIMIT ?", most)

    def to_take_back(self) -> Step | None:
        return next(iter(self._steps("WHERE NOT undone ORDER BY id DESC LIMIT 1")), None)

    def to_redo(self) -> Step | None:
        return next(iter(self._steps("WHERE undone ORDER BY undone DESC LIMIT 1")), None)

    def touched_by(self, step: int) -> set[Subject]:
        """Each content that the step is about. A decision on versions is about all it names."""
        touched = set()
        rows = self.db.execute("SELECT exact, digest, old, new FROM changes WHERE step = ?", [step])
        for exact, digest, old, new in rows:
            touched.add(Subject(bool(exact), digest))
            for text in () if exact else filter(None, (old, new)):
                touched.update(Subject(False, name) for name in _parsed(text).names)
        return touched

    def _standing(self, wanted: int) -> Step:
        found = self._steps("WHERE id = ? AND NOT undone", wanted)
        if not found:
            raise AxdupError("That choice has been taken back already.")
        return found[0]

    def _refuse_if_built_on(self, step: Step) -> None:
        later = self._steps("WHERE id > ? AND NOT undone ORDER BY id DESC", step.id)
        touched = self.touched_by(step.id) if later else set()
        for other in later:
            if not touched.isdisjoint(self.touched_by(other.id)):
                raise AxdupError(
                    f"First take back a later choice about the same files: {other.description}"
                )

    def _steps(self, clauses: str, *values: int) -> list[Step]:
        rows = self.db.execute(f"{_STEPS} {clauses}", values)
        return [
            Step(number, description, bool(in_bulk), groups, bool(undone))
            for number, description, in_bulk, groups, undone in rows
        ]

    def _changes(self, step: int, side: str) -> Changes:
        rows = self.db.execute(f"SELECT exact, digest, {side} FROM changes WHERE step = ?", [step])
        return {
            Subject(bool(exact), digest): _parsed(text) if text else None
            for exact, digest, text in rows
        }

    def _put(self, step: int, side: str) -> None:
        """Makes one side of a step's changes hold."""
        self.db.execute(
            "DELETE FROM decisions WHERE (exact, digest) IN"
            f" (SELECT exact, digest FROM changes WHERE step = ? AND {side} IS NULL)",
            [step],
        )
        self.db.execute(
            f"REPLACE INTO decisions SELECT exact, digest, {side} FROM changes"
            f" WHERE step = ? AND {side} IS NOT NULL",
            [step],
        )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """All or nothing, and synced."""
        self.db.execute("PRAGMA synchronous = FULL")
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield


def _parsed(text: str) -> Decision:
    try:
        return msgspec.json.decode(text, type=Decision)
    except msgspec.DecodeError:  # a path is not valid UTF-8
        return msgspec.convert(json.loads(text), Decision)
