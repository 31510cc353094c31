"""Moves, truncation and files that cannot be opened: none may hide damage or count as a copy."""

import errno
import os

import axdup
from tests.backups.conftest import RIGHT, WRONG
from tests.support.disk_images import overwrite
from tests.support.helpers import settle
from tests.support.mounts import loop_disk

HOUR = 3600 * 10**9


def counted(home):
    """By the catalogue alone."""
    (content,) = axdup.copies(state=home.state).contents
    return {file.drive for file in content.files if not file.problem}


def test_a_move_hides_no_decay_whether_it_was_known_or_not(home):
    home.decay(home.b)
    home.verify()
    moved = [path.rename(path.with_name("moved")) for path in (home.b, home.c)]
    home.edit(moved[1], RIGHT.upper())
    result = home.verify(repair=True)
    assert [x.path for x in result.damaged] == [str(home.b)]
    assert "axdup drives update b" in result.left[0].reason
    assert home.update("b").drive.damaged == 1
    assert [x.path for x in home.update("c").unexplained] == [str(moved[1])]
    assert not home.verify(repair=True, apply=True).damaged
    assert [path.read_bytes() for path in moved] == [RIGHT, RIGHT.upper()]


def test_a_file_that_cannot_be_read_stays_damaged_when_it_moves(home, tmp_path):
    image = tmp_path / "image"
    with loop_disk("btrfs", tmp_path / "disk", image) as disk:
        (disk / "photo").write_bytes(RIGHT)
        settle()
        axdup.add_drive("disk", disk, state=home.state)
    overwrite(image, RIGHT, WRONG)
    with loop_disk("btrfs", disk, image):
        for old, new in ("photo", "unnoticed"), ("unnoticed", "known"):
            (disk / old).rename(disk / new)
            assert home.update("disk").drive.damaged == 1
        result = home.verify("disk", repair=True, apply=True)
        assert (disk / "known").read_bytes() == RIGHT
        assert "last update could not read 1 file" in result.skipped[0].reason


def test_a_file_that_its_file_system_cut_short_is_damaged(home):
    for path in home.b, home.c:
        home.decay(path, b"")
    assert home.update("c").drive.damaged == 1
    assert ["it is empty" in x.reason for x in home.verify().damaged] == [True] * 2
    assert not home.verify(repair=True, apply=True).damaged
    assert home.b.read_bytes() == home.c.read_bytes() == RIGHT
    done = home.update("c")
    assert (done.changed, done.drive.damaged, done.drive.bytes) == (0, 0, len(RIGHT))
    assert axdup.undo(state=home.state).restored == 2
    assert len(home.verify().damaged) == 2


def test_what_verify_did_not_find_right_counts_again_once_it_does(home, tmp_path):
    home.verify()
    home.b.rename(tmp_path / "aside")
    home.c.write_bytes(RIGHT * 2)
    result = home.verify()
    assert counted(home) == {"a"}
    assert "due on c were edited" in result.warnings[0]
    (tmp_path / "aside").rename(home.b)
    home.c.write_bytes(RIGHT)
    assert home.verify(older_than="1d").stats.files == 2
    assert counted(home) == {"a", "b", "c"}


def test_a_shifted_time_zone_stops_no_check(home):
    home.edit(home.b, WRONG)
    for path in home.b, home.c:
        os.utime(path, ns=(0, path.stat().st_mtime_ns + HOUR))
    result = home.verify("b", "c")
    assert (result.stats.files, [x.path for x in result.unexplained]) == (1, [str(home.b)])
    assert home.update("c").bytes_read == 0


def test_a_file_that_cannot_be_opened_is_no_copy(home, monkeypatch):
    codes, real_open = {str(home.b): errno.EUCLEAN, str(home.c): errno.EACCES}, os.open

    def failing(path, flags, *rest, **options):
        if path in codes and not flags & os.O_PATH:
            raise OSError(codes[path], os.strerror(codes[path]))
        return real_open(path, flags, *rest, **options)

    monkeypatch.setattr(os, "open", failing)
    result = home.verify(repair=True)
    (damaged,) = result.damaged
    assert (damaged.drive, [copy.drive for copy in damaged.good]) == ("b", ["a"])
    assert "fsck" in result.left[0].reason
    assert [x.path for x in result.skipped] == [str(home.c)] and counted(home) == {"a"}
