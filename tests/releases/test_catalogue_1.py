"""Drives came with version 2 of the catalogue. What was stored before them opens whole."""

import sqlite3
from contextlib import closing

from axdup.catalogue.catalogue import Catalogue
from tests.support.helpers import write

BEFORE_DRIVES = "c37a657"


def contents(state):
    with closing(sqlite3.connect(state / "workdir/catalogue.sqlite")) as db:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        tables = "volumes", "folders", "files", "listings", "listing_runs"
        return version, [db.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


def test_a_catalogue_of_version_1_keeps_every_row_and_serves_a_drive(installed, axdup, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1, "b/2.jpg": 2})
    earlier = installed(BEFORE_DRIVES).on(axdup.state)
    earlier("scan", root, "--full")
    version, rows = contents(axdup.state)
    assert version == 1

    assert axdup.json("drives")["drives"] == []
    assert contents(axdup.state) == (Catalogue.VERSION, rows)
    added = axdup.json("drives", "add", "d", root)["stats"]
    assert (added["added"], added["bytes_read"]) == (3, 0)
    assert len(axdup.json("clean")["operations"]) == 1
