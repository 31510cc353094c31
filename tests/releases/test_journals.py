"""Journals of versions 1 to 3, as their releases write them, get the same care as today's."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.helpers import settle, snapshot, write
from tests.support.mounts import loop_disk

FILES = {f"{folder}/{number}.jpg": number for folder in "ab" for number in range(8)}


def version_of(axdup):
    return json.loads((axdup.state / "cleans/1.jsonl").read_bytes().splitlines()[0])["version"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_hole_in_an_old_journal_is_told_and_strands_nothing(
    first, last, axdup, root, tmp_path, version
):
    write(root, FILES)
    before = snapshot(root)
    earlier = (first if version == 1 else last).on(axdup.state)
    earlier("scan", root)
    earlier("clean", "--apply")
    assert version_of(axdup) == version
    journal = axdup.state / "cleans/1.jsonl"
    data = journal.read_bytes()
    shutil.copytree(root, tmp_path / "cleaned")
    for damaged, code in (
        (data[:900] + bytes(2048) + data[2948:], 1),
        (data.replace(b"b/3.jpg", b"b/9.jpg", 1), 1),
        (bytes(len(data)), 1),
        (data.splitlines()[0], 1),
        (data[:-8], 0),  # torn in its last line
    ):
        shutil.rmtree(root)
        shutil.copytree(tmp_path / "cleaned", root)
        journal.write_bytes(damaged)
        journal.with_suffix(".spare").unlink(missing_ok=True)
        assert ("is damaged" in axdup("undo", expect=code)) == bool(code)
        assert snapshot(root) == before
        assert axdup.json("history")["cleans"][0]["status"] == "undone"


def test_an_old_journal_follows_its_disk_and_an_old_quarantine_needs_none(last, axdup, tmp_path):
    image, elsewhere, earlier = tmp_path / "image", tmp_path / "elsewhere", last.on(axdup.state)
    elsewhere.mkdir()
    with loop_disk("ext4", tmp_path / "Photos", image) as disk:
        write(disk / "all", FILES)
        before = snapshot(disk / "all")
        earlier("scan", disk / "all")
        earlier("clean", "--to", elsewhere, "--apply")
        assert "Restored 8 files" in axdup("undo", elsewhere, "--state", tmp_path / "other")
        assert snapshot(disk / "all") == before
        earlier("clean", "--apply")
    with loop_disk("ext4", tmp_path / "Photos1", image) as disk:
        assert "Deleted 8 files" in axdup("purge", "--apply")
        assert "Restored 8 files" in axdup("undo")
        assert snapshot(disk / "all") == before


def test_an_old_repair_is_undone(last, axdup, root):
    write(root, {"a/1.bin": 1, "b/1.bin": 1})
    settle()
    earlier, file = last.on(axdup.state), root / "a/1.bin"
    for name in "ab":
        earlier("drives", "add", name, root / name)
    status, decayed = file.stat(), b"?" + file.read_bytes()[1:]
    with file.open("r+b") as opened:
        opened.write(decayed)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    # Decay changes no ctime, but no call keeps one, so the catalogue is given the new one.
    with closing(sqlite3.connect(axdup.state / "workdir/catalogue.sqlite")) as db, db:
        query = "UPDATE files SET ctime_ns = ?, settled = 1 WHERE inode = ?"
        db.execute(query, (file.stat().st_ctime_ns, status.st_ino))
    earlier("verify", "--repair", "--apply")
    assert (version_of(axdup), file.read_bytes()) == (3, (root / "b/1.bin").read_bytes())
    assert "Restored 1 file of repair-1" in axdup("undo")
    assert file.read_bytes() == decayed
