"""Real file systems, and second mounts of a folder. Each yields its mount point."""

import os
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.helpers import FUSE_HIDDEN, behind_fuse, mounted, need, wait_for

SFTP_SERVER = "/usr/lib/openssh/sftp-server"
_MEGABYTES = {"ext4": 32, "xfs": 320, "btrfs": 128, "exfat": 32}


def _run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        assert not os.environ.get("CI"), result.stderr
        pytest.skip(f"{command[0]} does not work here")
    return result.stdout.strip()


@contextmanager
def _fuse(point, folders, *command):
    """Once it is unmounted, the folders that it showed must keep no deleted file."""
    point.mkdir(parents=True, exist_ok=True)
    _run(*command, point)
    behind_fuse.extend([point, *folders])
    try:
        yield point
    finally:
        for folder in point, *folders:
            behind_fuse.remove(folder)
        if subprocess.run(["umount", point], capture_output=True, check=False).returncode:
            subprocess.run(["umount", "--lazy", point], check=True)
    for folder in folders:
        _wait_until_none_is_hidden(folder)


def _wait_until_none_is_hidden(folder):
    wait_for(lambda: not any(Path(folder).rglob(f"{FUSE_HIDDEN}*")), seconds=10)


def bindfs(folder, point, *options):
    return _fuse(point, [folder], need("bindfs"), *options, folder)


def sshfs(folder, point, *options, hidden=False):
    """Over a pipe, with no network. With `hidden`, the mount table does not name the folder."""
    script = point.with_name(f"{point.name}.ssh")
    script.write_text(f"#!/bin/sh\nexec {need(SFTP_SERVER)} -d {shlex.quote(str(folder))}\n")
    script.chmod(0o700)
    arguments = [f"-o{option}" for option in (f"ssh_command={script}", *options)]
    source = "share:" if hidden else f"share:{folder}"
    return _fuse(point, [folder], need("sshfs"), *arguments, source)


@contextmanager
def loop_disk(kind, point, image=None):
    """ext4, xfs, btrfs or exfat. An image that exists is mounted again as it is."""
    image = image or point.with_name(f"{point.name}.{kind}")
    if not image.exists():
        with image.open("wb") as file:
            file.truncate(_MEGABYTES[kind] * 2**20)
        _run(need(f"mkfs.{kind}"), image)
    point.mkdir(parents=True, exist_ok=True)
    if kind != "exfat":
        with mounted(point, "-o", "loop", image):
            yield point
        return
    driver = need("mount.exfat-fuse")
    device = _run(need("losetup"), "--find", "--show", image)
    try:
        with _fuse(point, [], driver, device):
            yield point
            _wait_until_none_is_hidden(point)  # there is nothing to look at afterwards
    finally:
        subprocess.run(["losetup", "--detach", device], check=True)


def mergerfs(disks, point, *options):
    arguments = [f"-o{option}" for option in ("minfreespace=0", *options)]
    return _fuse(point, disks, need("mergerfs"), *arguments, ":".join(map(str, disks)))
