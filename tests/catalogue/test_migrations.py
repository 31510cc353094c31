"""Stores move to a new format whole, or not at all."""

import json
import multiprocessing
import os
import signal
import sqlite3
import zlib
from contextlib import closing
from dataclasses import asdict
from typing import ClassVar

import pytest

from axdup.catalogue import picture_store
from axdup.catalogue.database import Database
from axdup.catalogue.picture_store import PictureStore
from axdup.model.errors import AxdupError
from axdup.model.extras import decoders
from axdup.model.pictures import SIDE, Failure, Fingerprint, Match, Traits, Verdict

FORK = multiprocessing.get_context("fork")


class First(Database):
    FILENAME = "numbers.sqlite"
    VERSION = 1
    SCHEMA = (
        "CREATE TABLE numbers (n); -- a comment; with a semicolon\nINSERT INTO numbers VALUES (1)"
    )


class Third(First):
    VERSION = 3
    SCHEMA = "CREATE TABLE numbers (n, note); INSERT INTO numbers VALUES (30, 'a;b');"
    MIGRATIONS: ClassVar = {
        1: "UPDATE numbers SET n = n + 2;",
        2: "UPDATE numbers SET n = n * 10; ALTER TABLE numbers ADD note DEFAULT 'a;b';",
    }


class Killed(Third):
    def _take_step(self):
        def die_at_last_statement(statement):
            if "user_version = 3" in statement:
                os.kill(os.getpid(), signal.SIGKILL)

        self.db.execute("PRAGMA cache_size = 0")
        self.db.set_trace_callback(die_at_last_statement)
        super()._take_step()


def stored(folder):
    with closing(sqlite3.connect(folder / First.FILENAME)) as db:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        return version, db.execute("SELECT * FROM numbers").fetchall()


def test_a_kill_keeps_the_finished_steps_and_none_of_the_next(tmp_path):
    First(tmp_path).close()
    child = FORK.Process(target=Killed, args=[tmp_path])
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    assert stored(tmp_path) == (2, [(3,)])
    Third(tmp_path).close()
    assert stored(tmp_path) == (3, [(30, "a;b")])


def test_a_step_that_fails_changes_nothing(tmp_path):
    class Broken(Third):
        MIGRATIONS: ClassVar = {1: "DROP TABLE numbers; DROP TABLE absent;"}

    First(tmp_path).close()
    with pytest.raises(AxdupError, match="absent"):
        Broken(str(tmp_path))
    assert stored(tmp_path) == (1, [(1,)])


@pytest.mark.parametrize("is_new", [True, False])
def test_processes_that_open_at_once_take_each_step_once(tmp_path, is_new):
    def open_with_the_others(folder, barrier):
        barrier.wait()
        Third(folder).close()

    for attempt in range(8):
        folder = tmp_path / str(attempt)
        folder.mkdir()
        if not is_new:
            First(folder).close()
        barrier = FORK.Barrier(6)
        children = [
            FORK.Process(target=open_with_the_others, args=[folder, barrier]) for _ in range(6)
        ]
        for child in children:
            child.start()
        for child in children:
            child.join()
        assert [child.exitcode for child in children] == [0] * 6
        assert stored(folder) == (3, [(30, "a;b")])


def test_a_newer_store_is_refused_and_left_as_it_is(tmp_path):
    Third(tmp_path).close()
    before = (tmp_path / First.FILENAME).read_bytes()
    with pytest.raises(AxdupError, match="newer axdup"):
        First(str(tmp_path))
    assert (tmp_path / First.FILENAME).read_bytes() == before


PICTURES_1 = """
CREATE TABLE pictures (digest TEXT PRIMARY KEY, traits TEXT, pixels TEXT, thumbnails BLOB);
CREATE TABLE failures (digest TEXT PRIMARY KEY, decoders TEXT, reason TEXT);
CREATE TABLE pairs (one TEXT, other TEXT, kind TEXT, score REAL, PRIMARY KEY (one, other));
INSERT INTO pairs VALUES ('aa', 'bb', 'similar', 0.9), ('aa', 'cc', NULL, NULL);
PRAGMA user_version = 1;
"""
FINGERPRINT = Fingerprint(
    Traits(640, 480, "JPEG", 1, True, 600, 400, True, False, False), b"g" * SIDE**2, b"colour"
)


@pytest.fixture
def store(tmp_path):
    """Migrated from version 1."""
    traits = json.dumps(asdict(FINGERPRINT.traits))
    packed = zlib.compress(FINGERPRINT.grey + FINGERPRINT.colour)
    with closing(sqlite3.connect(tmp_path / PictureStore.FILENAME)) as db, db:
        db.executescript(PICTURES_1)
        for digest, pixels in ("aa", "1234"), ("bb", None):
            db.execute("INSERT INTO pictures VALUES (?, ?, ?, ?)", (digest, traits, pixels, packed))
        db.execute("INSERT INTO failures VALUES ('dd', ?, 'Truncated')", (decoders(),))
    with PictureStore(str(tmp_path)) as store:
        yield store


def test_all_that_was_known_of_pictures_is_migrated(store, monkeypatch):
    assert store.fingerprint("aa") == store.fingerprint("bb") == FINGERPRINT
    assert store.untried(["aa", "bb", "dd", "ee"]) == {"ee"}
    assert store.failures() == {"dd": "Truncated"}
    assert [store.pixels("aa"), store.pixels("bb")] == ["1234", None]
    assert store.verdict("aa", "bb") is None  # that release's algorithm joined screenshots
    monkeypatch.setattr(picture_store, "VERDICT_DERIVATION", "aligned-1 decoded-1 pixels-1")
    assert store.verdict("aa", "bb") == Verdict(Match("similar", 0.9))
    assert store.verdict("aa", "cc") == Verdict(None)
    assert store.verdict("bb", "cc") is None


def test_each_derivation_sees_only_its_own_rows(store, monkeypatch):
    with monkeypatch.context() as patch:
        for name in "FINGERPRINT", "PIXELS", "VERDICT":
            patch.setattr(picture_store, f"{name}_DERIVATION", "another-1")
        assert store.untried(["aa", "dd"]) == {"aa", "dd"}
        assert [store.traits("aa"), store.pixels("aa"), store.verdict("aa", "bb")] == [None] * 3
        store.add("aa", FINGERPRINT._replace(colour=b"other"))
        store.add("dd", Failure("No thumbnail", lasting=True))
        assert store.fingerprint("aa").colour == b"other"
    assert store.fingerprint("aa") == FINGERPRINT
    assert store.failures() == {"dd": "Truncated"}
