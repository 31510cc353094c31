"""Verifying and repairing, on real files."""

import errno
import json
import os
import sqlite3
from types import SimpleNamespace

import pytest

import axdup
from axdup.formats.verifying import render_json, render_text
from tests.support.mounts import loop_disk

RIGHT, WRONG = b"the right bytes " * 300, b"the wrong bytes " * 300


@pytest.fixture
def home(tmp_path):
    state = tmp_path / "state"
    for name in "abc":
        (tmp_path / name).mkdir()
        (tmp_path / name / "photo").write_bytes(RIGHT)
    os.link(tmp_path / "a/photo", tmp_path / "a/twin")
    for name in "abc":
        axdup.add_drive(name, tmp_path / name, state=state)

    def verify(*names, **options):
        return axdup.verify(names, state=state, **options)

    def edit(path, content):
        before = path.stat()
        path.write_bytes(content)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def decay(path):
        """No call keeps a ctime, so the catalogue is given the new one."""
        edit(path, WRONG)
        db = sqlite3.connect(state / "workdir/catalogue.sqlite")
        with db:
            query = "UPDATE files SET ctime_ns = ?, settled = 1 WHERE inode = ?"
            db.execute(query, (path.stat().st_ctime_ns, path.stat().st_ino))
        db.close()

    a, b, c = (tmp_path / name / "photo" for name in "abc")
    return SimpleNamespace(state=state, verify=verify, edit=edit, decay=decay, a=a, b=b, c=c)


def test_a_bit_that_flips_beneath_a_cached_file_is_found(tmp_path):
    image, state = tmp_path / "image", tmp_path / "state"
    with loop_disk("ext4", tmp_path / "disk", image) as disk:
        photo = disk / "photo"
        photo.write_bytes(RIGHT)
        axdup.add_drive("disk", disk, state=state)
        assert not axdup.verify(state=state).damaged
        with photo.open("rb") as file:
            os.fsync(file.fileno())
            assert file.read() == RIGHT
        with image.open("r+b") as file:
            file.seek(file.read().index(RIGHT))
            file.write(b"u")
        assert photo.read_bytes() == RIGHT
        assert [file.path for file in axdup.verify(state=state).damaged] == [str(photo)]
    away = axdup.verify(state=state)
    assert (away.away, len(away.damaged)) == (("disk",), 1)


def test_damage_is_told_until_the_right_bytes_are_back(home):
    home.decay(home.b)
    home.verify()
    home.b.chmod(0o600)
    result = home.verify(older_than="1d")
    (damaged,) = json.loads("".join(render_json(result)))["damaged"]
    assert (damaged["drive"], damaged["path"]) == ("b", str(home.b))
    assert {copy["drive"] for copy in damaged["good"]} == {"a", "c"}
    assert f"good copy: {home.c} on c" in "".join(render_text(result))
    home.b.write_bytes(RIGHT)
    assert not home.verify(older_than="1d").damaged


def test_a_repair_passes_over_a_damaged_copy_keeps_links_and_can_be_undone(home):
    twin = home.a.with_name("twin")
    home.a.chmod(0o640)
    home.decay(home.a)
    home.decay(home.b)
    before = home.a.stat()
    assert [x.keeper for x in home.verify("a", repair=True).operations] == [str(home.c)] * 2
    assert home.a.read_bytes() == WRONG
    result = home.verify("a", repair=True, apply=True)
    assert not result.damaged and home.a.read_bytes() == RIGHT and home.a.samefile(twin)
    assert (home.a.stat().st_mode, home.a.stat().st_mtime_ns) == (0o100640, before.st_mtime_ns)
    home.c.rename(home.c.with_name("moved"))
    assert len(axdup.undo(state=home.state).skipped) == 2  # it is the only good copy
    home.c.with_name("moved").rename(home.c)
    assert axdup.undo(state=home.state).restored == 2
    assert home.a.read_bytes() == WRONG and home.a.samefile(twin)
    assert axdup.drives(state=home.state)[0].damaged == 2


def test_an_edit_is_never_repaired(home):
    home.decay(home.b)
    home.verify()
    for path in home.b, home.c:
        home.edit(path, RIGHT.upper())
    home.a.with_name("twin").unlink()
    result = home.verify(repair=True, apply=True)
    assert result.changed == (str(home.b), str(home.c)) and len(result.gone) == 1
    assert not result.damaged and home.b.read_bytes() == home.c.read_bytes() == RIGHT.upper()


def test_damaged_bytes_are_purged_only_while_the_repaired_file_is_right(home):
    home.decay(home.b)
    (repair,) = home.verify(repair=True, apply=True).operations
    home.edit(home.b, RIGHT.upper())
    assert axdup.purge(apply=True, state=home.state).skipped and os.path.exists(repair.to)
    home.edit(home.b, RIGHT)
    assert axdup.purge(apply=True, state=home.state).operations and not os.path.exists(repair.to)


@pytest.mark.parametrize("code", [errno.EIO, errno.EACCES])
def test_only_lost_bytes_are_damage_and_they_need_not_be_read_to_be_repaired(
    home, monkeypatch, code
):
    inode, read = home.b.stat().st_ino, os.preadv

    def failing(descriptor, *rest):
        if os.fstat(descriptor).st_ino == inode:
            raise OSError(code, os.strerror(code))
        return read(descriptor, *rest)

    monkeypatch.setattr(os, "preadv", failing)
    result = home.verify(repair=True, apply=True)
    assert (result.applied, bool(result.skipped)) == (code == errno.EIO, code != errno.EIO)
    assert not result.damaged


def test_short_runs_in_turn_cover_everything(home):
    assert [home.verify(duration="0s", readers=1).stats.files for _ in range(4)] == [1] * 4
    assert not any(drive.unverified for drive in axdup.drives(state=home.state))
    assert home.verify(older_than="1d").stats.bytes_read == 0
