"""Real file systems, and second mounts of a folder. Mounting needs root."""

import shlex
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

_SFTP_SERVER = "/usr/lib/openssh/sftp-server"
_MEGABYTES = {"xfs": 320, "exfat": 32}


class CannotMount(Exception):
    """A tool or a permission is lacking."""


def _run(*command: str | Path) -> str:
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise CannotMount(f"{command[0]} is not installed") from None
    if result.returncode:
        raise CannotMount(f"{command[0]} failed: {' '.join(result.stderr.split())}")
    return result.stdout.strip()


@contextmanager
def _mounted(point: Path, *command: str | Path) -> Iterator[Path]:
    point.mkdir()
    _run(*command, point)
    try:
        yield point
    finally:
        # After Ctrl-C, sshfs has unmounted itself already.
        subprocess.run(["umount", "--lazy", point], capture_output=True, check=False)


def tmpfs(point: Path) -> AbstractContextManager[Path]:
    return _mounted(point, "mount", "-t", "tmpfs", "tmpfs")


def bindfs(folder: Path, point: Path) -> AbstractContextManager[Path]:
    return _mounted(point, "bindfs", folder)


def sshfs(folder: Path, point: Path, *options: str) -> AbstractContextManager[Path]:
    """Over a pipe, with no network. As with a real share, the mount table hides the folder."""
    script = point.with_name(f"{point.name}.ssh")
    script.write_text(f"#!/bin/sh\nexec {_SFTP_SERVER} -d {shlex.quote(str(folder))}\n")
    script.chmod(0o700)
    arguments = [f"-o{option}" for option in (f"ssh_command={script}", *options)]
    return _mounted(point, "sshfs", *arguments, "share:")


@contextmanager
def loop_disk(kind: str, image: Path, point: Path) -> Iterator[Path]:
    """A new disk with xfs or exfat."""
    with image.open("wb") as file:
        file.truncate(_MEGABYTES[kind] * 2**20)
    _run(f"mkfs.{kind}", image)
    device = _run("losetup", "--find", "--show", image)
    try:
        with _mounted(point, "mount.exfat-fuse" if kind == "exfat" else "mount", device):
            yield point
    finally:
        _run("losetup", "--detach", device)
