import os
import sqlite3
from types import SimpleNamespace

import pytest

import axdup
from tests.support.helpers import settle
from tests.support.memory import in_memory  # noqa: F401

RIGHT, WRONG = b"the right bytes " * 300, b"the wrong bytes " * 300


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("AXDUP_STATE", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sync", lambda: None)  # it would wait for every other test's writes
    state = tmp_path / "state"
    for name in "abc":
        (tmp_path / name).mkdir()
        (tmp_path / name / "photo").write_bytes(RIGHT)
    os.link(tmp_path / "a/photo", tmp_path / "a/twin")
    settle()
    for name in "abc":
        axdup.add_drive(name, tmp_path / name, state=state)

    def verify(*names, **options):
        return axdup.verify(names, state=state, **options)

    def update(name):
        return axdup.update_drive(name, state=state)

    def edit(path, content):
        before = path.stat()
        path.write_bytes(content)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def decay(path, content=WRONG):
        """No call keeps a ctime, so the catalogue is given the new one."""
        edit(path, content)
        db = sqlite3.connect(state / "workdir/catalogue.sqlite")
        with db:
            query = "UPDATE files SET ctime_ns = ?, settled = 1 WHERE inode = ?"
            db.execute(query, (path.stat().st_ctime_ns, path.stat().st_ino))
        db.close()

    a, b, c = (tmp_path / name / "photo" for name in "abc")
    return SimpleNamespace(
        state=state, verify=verify, update=update, edit=edit, decay=decay, a=a, b=b, c=c
    )
