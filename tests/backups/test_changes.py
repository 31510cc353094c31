"""Real photos that are damaged, edited or unexplained, through `verify` and `drives update`."""

import errno
import fcntl
import os
import random
import shutil
import struct
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from axdup import AxdupError, add_drive, copies, drives, purge, update_drive, verify
from tests.support.cameras import jpeg, shot
from tests.support.formats import exiftool
from tests.support.helpers import edit_in_place, settle, snapshot
from tests.support.mounts import loop_disk, mergerfs, sshfs
from tests.support.pictures import picture

SHUT_DOWN = 0x8004587D  # the ioctl of ext4 and XFS
LONG_AGO = 1_500_000_001_234_567_891


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for number in range(5):
        (folder / f"{number}.jpg").write_bytes(shot(picture(number, 160, 120)))
    exiftool("-AllDates=2008:05:06 07:08:09", folder)
    for path in folder.iterdir():
        os.utime(path, ns=(LONG_AGO, LONG_AGO))
    return folder


@pytest.fixture
def pair(tmp_path, photos, monkeypatch):
    """`fill` makes a folder the drive "archive", beside a backup."""
    monkeypatch.setenv("AXDUP_STATE", str(tmp_path / "state"))
    monkeypatch.setattr(os, "sync", lambda: None)  # it would wait for every other test's writes

    def fill(top, name="archive"):
        (top / "2008").mkdir(parents=True)
        for path in photos.iterdir():
            shutil.copyfile(path, top / "2008" / path.name)
            os.utime(top / "2008" / path.name, ns=(LONG_AGO, LONG_AGO))
        settle()
        add_drive(name, top)
        return top / "2008"

    return SimpleNamespace(fill=fill, backup=fill(tmp_path / "backup", "backup"))


def names(files):
    return [os.path.basename(file.path) for file in files]


def decay(path):
    edit_in_place(path, path.stat().st_size - 500)


def correct_the_date(path):
    size = path.stat().st_size
    exiftool("-P", "-AllDates=2012:05:06 07:08:09", path)
    assert path.stat().st_size == size
    return path.read_bytes()


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_photo_that_is_emptied_or_noise_is_named_and_repaired(pair, root, axdup, is_moved):
    folder = pair.fill(root)
    (folder / "0.jpg").write_bytes(b"")
    (folder / "1.jpg").write_bytes(random.Random(1).randbytes((folder / "1.jpg").stat().st_size))
    (folder / "2.jpg").write_bytes(random.Random(2).randbytes(99_999))
    if is_moved:
        folder = folder.rename(root / "renamed")
    command = ("drives", "update", "archive") if is_moved else ("verify",)
    told = axdup(*command, "--quiet", expect=1)
    assert [str(folder / f"{n}.jpg") in told for n in range(5)] == [True] * 3 + [False] * 2
    assert len(verify(repair=True, apply=True).operations) == 3
    assert all(x.read_bytes() == (pair.backup / x.name).read_bytes() for x in folder.iterdir())
    assert not update_drive("archive").damaged


@pytest.mark.parametrize("mtime", [LONG_AGO, LONG_AGO // 10**9 * 10**9, 1_700_000_000 * 10**9])
def test_decay_under_new_times_is_not_adopted(pair, root, tmp_path, axdup, mtime):
    """After `chmod -R`, or in a copy that cut its times to seconds or kept none."""
    folder = pair.fill(root)
    for path in list(folder.iterdir()):
        if mtime != LONG_AGO:
            os.replace(shutil.copyfile(path, root / "copy"), path)
        path.chmod(0o640)
        os.utime(path, ns=(mtime, mtime))
    decay(folder / "0.jpg")
    pair.backup.parent.rename(tmp_path / "drawer")
    for _ in range(2):
        assert names(update_drive("archive").unexplained) == ["0.jpg"]
        os.utime(folder / "0.jpg")
    (told,) = axdup.json("verify", "--quiet", "--older-than", "1d", expect=1)["unexplained"]
    assert (told["drive"], told["path"]) == ("archive", str(folder / "0.jpg"))
    (tmp_path / "drawer").rename(pair.backup.parent)
    assert names(verify().damaged) == ["0.jpg"]
    assert verify(repair=True, apply=True).applied
    assert (folder / "0.jpg").read_bytes() == (pair.backup / "0.jpg").read_bytes()


@pytest.mark.parametrize("kind", ["exfat", "sshfs", "renamed"])
def test_a_corrected_date_survives_a_repair_and_a_purge(pair, root, tmp_path, kind):
    places = {
        "exfat": lambda: loop_disk("exfat", tmp_path / "disk"),
        "sshfs": lambda: sshfs(root, tmp_path / "share", "dir_cache=no"),
        "renamed": lambda: nullcontext(root),
    }
    with places[kind]() as top:
        folder = pair.fill(top)
        verify()
        edited = correct_the_date(folder / "0.jpg")
        if kind == "renamed":
            folder = folder.rename(top / "2012")
            assert update_drive("archive").changed == 1
        result = verify(repair=True, apply=True)
        assert not (result.operations or result.damaged or result.unexplained)
        purge(apply=True)
        assert (folder / "0.jpg").read_bytes() == edited
        assert update_drive("archive").changed == (kind != "renamed")
        assert update_drive("archive").changed == 0 and verify("archive").stats.files == 5
        # No drive has the old bytes now, but the edit is known.
        shutil.copy2(folder / "0.jpg", pair.backup)
        assert (update_drive("backup").changed, verify().stats.files) == (1, 10)


def test_an_unexplained_file_is_no_copy_and_no_source_until_it_is_accepted(
    pair, root, tmp_path, axdup
):
    folder, archive = pair.fill(root), tmp_path / "other"
    edited = correct_the_date(folder / "0.jpg")
    (pair.backup / "0.jpg").write_bytes(b"")
    (folder / "1.jpg").write_bytes(jpeg(picture(1, 160, 120), 50))
    (folder / "2.jpg").write_bytes(b"")
    (pair.backup / "2.jpg").unlink()
    assert str(folder / "0.jpg") in axdup("drives", "update", "archive", "--quiet", expect=1)
    before = snapshot(root), snapshot(pair.backup)
    result = verify(repair=True, apply=True)
    assert names(result.unexplained) == ["0.jpg"] and not result.operations
    assert (snapshot(root), snapshot(pair.backup)) == before
    (content,) = copies([folder / "0.jpg"]).contents
    assert content.copies == 0 and "unexplained" in content.files[-1].problem
    axdup("import", root, "--into", archive, "--apply", expect={1, 3})
    assert edited not in [data for data, *_ in snapshot(archive).values()]

    with pytest.raises(AxdupError, match="no such file"):
        update_drive("archive", accept=pair.backup / "1.jpg")
    done = update_drive("archive", accept=[folder, "2008/3.jpg"])
    assert (done.changed, done.unexplained, names(done.damaged)) == (1, (), ["2.jpg"])
    assert "no change to accept" in done.warnings[0]
    axdup("drives", "update", "archive", "--accept", folder / "2.jpg")
    assert verify("archive").stats.files == 5 and (folder / "0.jpg").read_bytes() == edited
    assert copies([folder / "0.jpg"]).contents[0].copies == 1


@pytest.mark.parametrize("kind", ["ext4", "xfs"])
def test_a_file_system_that_was_shut_down_is_away(pair, tmp_path, kind):
    with loop_disk(kind, tmp_path / "disk") as top:
        pair.fill(top / "photos")
        descriptor = os.open(top, os.O_RDONLY)
        fcntl.ioctl(descriptor, SHUT_DOWN, struct.pack("I", 0))
        os.close(descriptor)
        result = verify(repair=True)
        assert (result.away, result.damaged, result.gone) == (("archive",), (), ())
        assert [(x.online, x.damaged) for x in drives()] == [(False, 0), (True, 0)]


def test_a_disk_that_fails_every_read_is_away(pair, root, monkeypatch):
    inodes, read = {path.stat().st_ino for path in pair.fill(root).iterdir()}, os.preadv

    def failing(descriptor, *rest):
        if os.fstat(descriptor).st_ino in inodes:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return read(descriptor, *rest)

    monkeypatch.setattr(os, "preadv", failing)
    result = verify()
    assert (result.away, result.damaged) == (("archive",), ())
    assert "stopped answering" in result.warnings[0]


def test_a_state_folder_without_shared_memory_maps_is_named_as_the_cause(root, tmp_path, axdup):
    (tmp_path / "disk").mkdir()
    (root / "a.jpg").write_bytes(b"a")
    with mergerfs([tmp_path / "disk"], tmp_path / "pool", "cache.files=off") as pool:
        for command in ("drives", "add", "a", root), ("scan", root):
            axdup(*command, "--state", pool / "state", expect=2)
            assert "cache.files=off" in axdup.err
