"""A drive is found wherever it is mounted, and no other disk is taken for it."""

import os
import shlex
import subprocess
from contextlib import contextmanager

import pytest

from axdup import AxdupError, add_drive, drives, missing, update_drive
from axdup.fs import volumes
from tests.support.helpers import mounted, need, settle, small_disk, write
from tests.support.mounts import SFTP_SERVER, loop_disk, sshfs

PHOTOS = {"photos/a/1.jpg": 1, "photos/2.jpg": 2}


@pytest.fixture(autouse=True)
def as_a_user(tmp_path, monkeypatch):
    """Only root may read a device, and a test machine may have udev or not."""
    monkeypatch.setenv("AXDUP_STATE", str(tmp_path / "state"))
    monkeypatch.setattr(volumes, "_uuid_from_device", lambda mount: None)
    monkeypatch.setattr(volumes, "_uuid_from_udev", lambda mount: None)


def fill(point):
    write(point, PHOTOS)
    for name in PHOTOS:
        os.utime(point / name, (1e9, 1e9))
    settle()


def online():
    return {drive.name: drive.path for drive in drives() if drive.online}


@pytest.mark.parametrize("kind", ["ext4", "xfs", "btrfs", "exfat"])
def test_a_disk_is_found_at_another_mount_point_and_not_read_again(kind, root, tmp_path):
    write(root, {"1.jpg": 1})
    image = tmp_path / "image"
    with loop_disk(kind, tmp_path / "here", image) as point:
        fill(point)
        updated = add_drive("d", point / "photos").drive.updated
    assert [(x.online, x.files, x.updated) for x in drives()] == [(False, 2, updated)]
    answer = missing(root, "d")
    assert (answer.remembered, answer.drives[0].as_of) == (1, updated)
    with loop_disk(kind, tmp_path / "there", image) as point:
        assert online() == {"d": str(point / "photos")}
        done = update_drive("d")
    assert (done.bytes_read, done.added, done.changed, done.removed) == (0, 0, 0, 0)


@pytest.mark.parametrize("kind", ["ext4", "exfat"])
def test_mirrors_that_take_turns_at_one_mount_point_are_not_confused(kind, tmp_path):
    point = tmp_path / "usb"
    for name in "ab":
        with loop_disk(kind, point, tmp_path / name):
            fill(point)
            assert add_drive(name, point).bytes_read == 20_000
            assert list(online()) == [name]
    with loop_disk(kind, point, tmp_path / "b"):
        for path in None, point:
            with pytest.raises(AxdupError):
                update_drive("a", path)
    assert [drive.same_disk for drive in drives()] == [(), ()]
    assert not online()


def test_a_clone_is_not_taken_for_its_twin(tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    with loop_disk("ext4", tmp_path / "usb", one) as point:
        fill(point)
        add_drive("d", point)
    subprocess.run(["cp", "--sparse=always", one, two], check=True)
    with loop_disk("ext4", point, two):
        assert not online()
        assert "clone" in drives()[0].doubt
        with loop_disk("ext4", tmp_path / "other", one) as other:
            done = add_drive("twin", point)
            assert online() == {"d": str(other), "twin": str(point)}
    assert "clone" in done.warnings[0]
    assert (done.bytes_read, done.drive.same_disk) == (20_000, ())


def test_drives_on_one_volume_are_one_disk_and_hard_links_one_file(root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    os.link(root / "a/1.jpg", root / "a/link.jpg")
    assert add_drive("a", root / "a").drive.files == 1
    assert add_drive("b", root / "b").drive.same_disk == ("a",)


def test_subvolumes_are_one_disk_and_a_bind_mount_is_found(tmp_path):
    (tmp_path / "bound").mkdir()
    with loop_disk("btrfs", tmp_path / "disk") as point:
        for name in "ab":
            subprocess.run([need("btrfs"), "-q", "subvolume", "create", point / name], check=True)
        fill(point / "a")
        add_drive("a", point / "a/photos")
    with loop_disk("btrfs", point):
        assert add_drive("b", point / "b").drive.same_disk == ("a",)
        with (
            mounted(tmp_path / "bound", "--bind", point / "a") as bound,
            mounted(point, "-t", "tmpfs", "tmpfs"),
        ):
            assert online() == {"a": str(bound / "photos")}


def test_a_share_is_found_elsewhere_and_is_one_disk_however_it_is_mounted(tmp_path):
    with small_disk(tmp_path / "server", "1m") as server:
        fill(server)
        write(server, {"more/3.jpg": 3})
        with sshfs(server, tmp_path / "here") as share:
            add_drive("a", share / "photos")
        with sshfs(server, tmp_path / "there") as share:
            assert update_drive("a").drive.path == str(share / "photos")
            assert update_drive("a").bytes_read == 0
            with sshfs(server, tmp_path / "again", hidden=True) as again:
                assert add_drive("b", again).drive.same_disk == ("a",)


def test_folders_in_a_home_on_one_server_are_one_disk_and_are_found_elsewhere(tmp_path):
    script = tmp_path / "ssh"
    script.write_text(f"#!/bin/sh\nexec {need(SFTP_SERVER)} -d {shlex.quote(str(tmp_path))}\n")
    script.chmod(0o700)

    @contextmanager
    def share(folder, point):
        point.mkdir()
        source = f"{need('sshfs')}#nas:{folder}"
        with mounted(point, "-t", "fuse", "-o", f"ssh_command={script}", source):
            yield point

    for name in "ab":
        fill(tmp_path / name)
        with share(name, tmp_path / f"{name} here") as point:
            done = add_drive(name, point)
    assert (done.drive.same_disk, done.warnings) == (("a",), ())
    with share("a", tmp_path / "there") as point:
        assert online() == {"a": str(point)}
        assert update_drive("a").bytes_read == 0


def test_an_unrecognised_volume_is_believed_only_after_a_sample(root, tmp_path):
    fill(root)
    write(tmp_path, dict.fromkeys([f"impostor/{name}" for name in PHOTOS], 9))
    for name in PHOTOS:
        os.utime(tmp_path / "impostor" / name, (1e9, 1e9))
    with sshfs(root, tmp_path / "here", hidden=True) as share:
        add_drive("d", share)
        assert online() == {"d": str(share)}
    with sshfs(tmp_path / "impostor", share, hidden=True):
        assert not online()
        with pytest.raises(AxdupError, match="sample"):
            update_drive("d", share)
    with sshfs(root, tmp_path / "there", hidden=True) as share:
        with pytest.raises(AxdupError, match="say where it is"):
            update_drive("d")
        assert update_drive("d", share).bytes_read == 0
        assert online() == {"d": str(share)}


def test_unrecognised_mirrors_are_told_apart_only_by_the_user(tmp_path):
    for name in "ab":
        fill(tmp_path / name)
        with sshfs(tmp_path / name, tmp_path / "share", hidden=True) as share:
            add_drive(name, share)
    with sshfs(tmp_path / "a", share, hidden=True):
        assert not online()
        assert "looks like both" in drives()[0].doubt
        assert update_drive("a", share).drive.files == 2


def test_a_file_system_mounted_inside_is_no_part_of_the_drive(root):
    fill(root)
    with small_disk(root / "inner [1]", "1m") as inner:
        write(inner, {"3.jpg": 3})
        done = add_drive("d", root)
    assert done.drive.files == 2
    assert "another file system" in done.warnings[0]
