"""The decisions of reviews. They are a person's work, so they have a synced file of their own."""

import json
from collections.abc import Iterator, Mapping, Sequence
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
_ROWS = "FROM changes WHERE step = ? AND rowid NOT IN (SELECT value FROM json_each(?))"
_AT_ONCE = 2000  # changes
_STEPS = "SELECT id, description, in_bulk, groups, undone FROM steps"


class DecisionStore(Database):
    """`decisions` has what holds now, and the log has the steps that led there."""

    FILENAME = "decisions.sqlite"
    VERSION = 3
    SCHEMA = _DECISIONS + _LOG
    MIGRATIONS: ClassVar[Mapping[int, str]] = {1: _LOG, 2: ""}  # 3 adds `shown` and `scope`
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
        """The last step, one in bulk, or one by hand that no later step builds on."""
        with self._writing():
            step = self.to_take_back() if wanted is None else self._standing(wanted)
            if not step:
                raise AxdupError("There is no choice to take back.")
            if not step.in_bulk:
                self._refuse_if_built_on(step)
            self.db.execute(
                "UPDATE steps SET undone = (SELECT max(undone) + 1 FROM steps) WHERE id = ?",
                (step.id,),
            )
            return step._replace(undone=True), self._switch(step.id, "old")

    def redo(self) -> tuple[Step, Changes]:
        with self._writing():
            if not (step := self.to_redo()):
                raise AxdupError("There is no choice to redo.")
            self.db.execute("UPDATE steps SET undone = 0 WHERE id = ?", (step.id,))
            return step._replace(undone=False), self._switch(step.id, "new")

    def recent(self, most: int) -> list[Step]:
        """The last steps, and all the earlier ones in bulk."""
        last = "SELECT id FROM steps ORDER BY id DESC LIMIT ?"
        return self._steps(f"WHERE in_bulk OR id IN ({last}) ORDER BY id DESC", most)

    def to_take_back(self) -> Step | None:
        return next(iter(self._steps("WHERE NOT undone ORDER BY id DESC LIMIT 1")), None)

    def to_redo(self) -> Step | None:
        return next(iter(self._steps("WHERE undone ORDER BY undone DESC LIMIT 1")), None)

    def touched_by(self, step: int) -> set[Subject]:
        rows = self.db.execute("SELECT exact, digest, old, new FROM changes WHERE step = ?", [step])
        return {subject for row in rows for subject in _subjects(*row)}

    def _standing(self, wanted: int) -> Step:
        found = self._steps("WHERE id = ? AND NOT undone", wanted)
        if not found:
            raise AxdupError("That choice has been taken back already.")
        return found[0]

    def _standing_after(self, step: int) -> list[Step]:
        return self._steps("WHERE id > ? AND NOT undone ORDER BY id DESC", step)

    def _refuse_if_built_on(self, step: Step) -> None:
        later = self._standing_after(step.id)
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

    def _switch(self, step: int, side: str) -> Changes:
        """Takes a step back or redoes it, wherever no later step has chosen otherwise."""
        but = self._hand_on(step, side)
        self._put(step, side, but)
        rows = self.db.execute(f"SELECT exact, digest, {side} {_ROWS}", [step, json.dumps(but)])
        return {
            Subject(bool(exact), digest): _parsed(text) if text else None
            for exact, digest, text in rows
        }

    def _hand_on(self, step: int, side: str) -> list[int]:
        """The step's rows that later steps replaced. To take those back now leads to this side."""
        heirs: dict[Subject, int] = {}
        for later in self._standing_after(step):
            heirs |= dict.fromkeys(self.touched_by(later.id), later.id)
        if not heirs:
            return []
        rows = self.db.execute(
            "SELECT rowid, step, exact, digest FROM changes WHERE step > ?", [step]
        )
        later_rows = {tuple(key): row for row, *key in rows}
        replaced = []
        for row, text, exact, digest, old, new in self.db.execute(
            f"SELECT rowid, {side}, exact, digest, old, new FROM changes WHERE step = ?", [step]
        ).fetchall():
            steps = [heirs[one] for one in _subjects(exact, digest, old, new) if one in heirs]
            if not steps:
                continue
            replaced.append(row)
            key = min(steps), exact, digest
            if key in later_rows:
                self.db.execute(
                    "UPDATE changes SET old = ? WHERE rowid = ?", (text, later_rows[key])
                )
            else:  # that step stored the same versions under another keeper
                self.db.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", (*key, text, new))
        return replaced

    def _put(self, step: int, side: str, but: Sequence[int] = ()) -> None:
        """Makes one side of a step's changes hold, `but` for some rows."""
        values = step, json.dumps(but)
        self.db.execute(
            "DELETE FROM decisions WHERE (exact, digest) IN"
            f" (SELECT exact, digest {_ROWS} AND {side} IS NULL)",
            values,
        )
        self.db.execute(
            f"REPLACE INTO decisions SELECT exact, digest, {side} {_ROWS} AND {side} IS NOT NULL",
            values,
        )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """All or nothing, and synced."""
        self.db.execute("PRAGMA synchronous = FULL")
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield


def _subjects(exact: int, digest: str, old: str | None, new: str | None) -> Iterator[Subject]:
    """Each content that a change is about. A decision on versions is about all that it names."""
    yield Subject(bool(exact), digest)
    for text in () if exact else filter(None, (old, new)):
        yield from (Subject(False, name) for name in _parsed(text).scoped_names)


def _parsed(text: str) -> Decision:
    try:
        return msgspec.json.decode(text, type=Decision)
    except msgspec.DecodeError:  # a path is not valid UTF-8
        return msgspec.convert(json.loads(text), Decision)
