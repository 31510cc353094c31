"""Verifying and repairing, on real files."""

import errno
import json
import os
import time

import pytest

import axdup
from axdup.backups.verify_text import render_json, render_text
from tests.backups.conftest import RIGHT, WRONG
from tests.support.cameras import jpeg
from tests.support.disk_images import overwrite
from tests.support.mounts import loop_disk
from tests.support.pictures import picture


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
        overwrite(image, RIGHT, b"u")
        assert photo.read_bytes() == RIGHT
        assert [file.path for file in axdup.verify(state=state).damaged] == [str(photo)]
    away = axdup.verify(state=state)
    assert (away.away, len(away.damaged)) == (("disk",), 1)
    assert "is away" in away.skipped[0].reason  # with no drive to check, cron must hear of it


def test_damage_is_told_until_the_right_bytes_are_back(home):
    def stamps():
        paths = [path for x in (home.a, home.b, home.c) for path in (x.parent, *x.parent.iterdir())]
        return {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in paths}

    home.decay(home.b)
    before = stamps()
    assert home.verify().damaged and home.verify(repair=True).operations
    assert stamps() == before  # without --apply, nothing is written to a drive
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
    assert axdup.drives(state=home.state)[0].damaged == 1
    for _ in range(2):
        assert len(home.verify("a", older_than="1d").damaged) == 1
        home.update("a")
    assert not home.verify(repair=True, apply=True).damaged and twin.read_bytes() == RIGHT
    assert home.update("a").drive.damaged == 0


def test_an_edit_is_never_repaired(home):
    home.decay(home.b)
    home.verify()
    for path in home.b, home.c:
        path.write_bytes(RIGHT.upper())
    home.a.unlink()
    result = home.verify(repair=True, apply=True)
    assert result.changed == (str(home.b), str(home.c)) and len(result.gone) == 1
    assert not result.damaged and home.b.read_bytes() == home.c.read_bytes() == RIGHT.upper()


def test_damaged_bytes_are_purged_only_while_the_repaired_file_is_right(home):
    home.decay(home.b)
    (repair,) = home.verify(repair=True, apply=True).operations
    home.edit(home.b, RIGHT.upper())
    assert axdup.purge(apply=True, state=home.state).skipped and os.path.exists(repair.to)
    home.edit(home.b, RIGHT)
    young = axdup.purge(apply=True, older_than="1d", state=home.state)
    assert [x.path for x in young.recent] == [repair.to] and os.path.exists(repair.to)
    assert axdup.purge(apply=True, state=home.state).operations and not os.path.exists(repair.to)
    assert axdup.undo(state=home.state).kept and home.b.read_bytes() == RIGHT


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


def test_short_runs_in_turn_cover_everything_even_after_a_wrong_clock(home, monkeypatch):
    assert [home.verify(duration="0s", readers=1).stats.files for _ in range(3)] == [1] * 3
    assert not any(drive.unverified for drive in axdup.drives(state=home.state))
    assert home.verify(older_than="1d").stats.bytes_read == 0
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 4e9)
        home.verify()
    assert home.verify(older_than="1d").stats.files == 3


def test_the_file_that_has_waited_longest_comes_first(home):
    for name in "bca":
        home.verify(name)
    home.decay(home.c)
    assert not home.verify(duration="0s", readers=1).damaged
    result = home.verify(duration="0s", readers=1)
    assert [file.drive for file in result.damaged] == ["c"] and result.stats.remaining == 2


def test_known_damage_takes_no_time_from_the_other_files(home):
    home.decay(home.a)
    home.decay(home.b)
    home.decay(home.c)
    assert len(home.verify().damaged) == 3
    home.c.with_name("new").write_bytes(b"new")
    home.update("c")
    result = home.verify(duration="0s", readers=1)
    assert (result.stats.bytes_read, len(result.damaged)) == (3, 3)
    assert home.verify(repair=True, apply=True).left[0].reason == "No drive has a good copy"


def test_damage_outlasts_an_update_and_a_good_copy_may_be_away(home):
    home.decay(home.a)
    home.decay(home.b)
    home.c.parent.rename(home.c.parent.with_name("drawer"))
    home.verify()
    home.update("b")
    result = home.verify("b", older_than="1d", repair=True, apply=True)
    assert [(x.drive, x.online) for x in result.damaged[0].good] == [("c", False)]
    assert result.left[0].reason == "Plug in c, which has a good copy"
    assert not result.applied and home.b.read_bytes() == WRONG


def test_a_source_that_decays_after_it_was_read_is_not_put_in_place(home, monkeypatch):
    home.decay(home.b)
    # This is called between the plan and the first repair.
    monkeypatch.setattr(os, "sync", lambda: [home.edit(x, RIGHT.upper()) for x in (home.a, home.c)])
    result = home.verify(repair=True, apply=True)
    assert "did not come out equal" in result.left[0].reason and result.damaged
    assert os.listdir(home.b.parent) == ["photo"] and home.b.read_bytes() == WRONG


def test_an_undo_that_meets_a_read_error_can_be_tried_again(home, monkeypatch):
    def failing(*_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    home.decay(home.b)
    home.verify(repair=True, apply=True)
    with monkeypatch.context() as patch:
        patch.setattr(os, "preadv", failing)
        assert axdup.undo(state=home.state).skipped
    assert axdup.undo(state=home.state).restored == 1 and home.b.read_bytes() == WRONG


def test_a_file_on_exfat_is_repaired_and_undone_across_mounts(home, tmp_path):
    image, right = tmp_path / "image", jpeg(picture(1, 64, 48))
    wrong = right[:-300] + bytes(200) + right[-100:]
    home.a.with_name("photo.jpg").write_bytes(right)
    home.update("a")
    with loop_disk("exfat", tmp_path / "card", image) as card:
        (card / "photo.jpg").write_bytes(right)
        for number in range(4):  # by which the card is recognised
            (card / str(number)).write_text(str(number))
        for path in card.iterdir():
            os.utime(path, (10**9, 10**9))
        axdup.add_drive("card", card, state=home.state)
        home.verify("card")
    overwrite(image, right, wrong)
    with loop_disk("exfat", tmp_path / "card", image) as card:
        assert home.verify("card", repair=True, apply=True).applied
        assert (card / "photo.jpg").read_bytes() == right and not home.update("card").damaged
        assert axdup.undo(state=home.state).restored == 1
        assert (card / "photo.jpg").read_bytes() == wrong and home.update("card").damaged
