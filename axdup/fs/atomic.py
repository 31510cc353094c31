"""Write, rename and delete a file, so that each happens whole or not at all."""

import errno
import functools
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from axdup.fs.mounts import all_mounts
from axdup.fs.pools import require_one_file
from axdup.fs.system import held_open, libc

_AT_FDCWD = -100
_RENAME_NOREPLACE = 1


def temporary_name(beside: str) -> str:
    """Short, since the name that it stands in for may be as long as names can be."""
    return os.path.join(os.path.dirname(beside), f".axdup-{os.urandom(6).hex()}.tmp")


def sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        # gvfs and SMB cannot sync a folder, and leave that to the server.
        if error.errno not in (errno.EINVAL, errno.EOPNOTSUPP, errno.ENOSYS):
            raise


def sync_folder(path: str) -> None:
    with held_open(path, os.O_RDONLY) as descriptor:
        sync(descriptor)


@contextmanager
def replacing(path: str | os.PathLike[str], *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """An existing file keeps its mode and owner, and a symlink keeps pointing at it.

    Without `overwrite`, an existing file raises FileExistsError, and nothing is synced.
    """
    target = os.path.realpath(path)
    temporary = temporary_name(target)
    try:
        descriptor = _open_unnamed(os.path.dirname(target))
        with open(temporary, "xb") if descriptor is None else open(descriptor, "wb") as file:
            with suppress(OSError):  # there is no old file, or its file system has no modes
                old = os.stat(target)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            yield file
            file.flush()
            if overwrite:
                sync(file.fileno())
            if descriptor is not None:
                # The folder descriptor is not used; it makes Python call linkat, which follows.
                os.link(f"/proc/self/fd/{descriptor}", temporary, src_dir_fd=descriptor)
        (os.replace if overwrite else rename_new)(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def _open_unnamed(folder: str) -> int | None:
    """Not even a SIGKILL leaves such a file behind. Not every file system has them."""
    with suppress(AttributeError, OSError):
        if os.path.isdir("/proc/self/fd"):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def rename_over(source: str, target: str) -> None:
    require_one_file(source)
    require_one_file(target)
    os.replace(source, target)


def rename_new(source: str, target: str) -> None:
    """Rename, but raise FileExistsError where `os.rename` would overwrite."""
    require_one_file(source)
    renameat2 = getattr(libc(), "renameat2", None)
    if renameat2:
        names = os.fsencode(source), os.fsencode(target)
        if renameat2(_AT_FDCWD, names[0], _AT_FDCWD, names[1], _RENAME_NOREPLACE) == 0:
            return
    # Either the file system lacks the flag, or this raises the same error again.
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
    os.rename(source, target)


def renamed_within_disk(source: str, target: str) -> bool:
    """As `rename_new`. False if the target is on another file system, so that it takes a copy."""
    try:
        rename_new(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        return False
    return True


def delete_closed(path: str) -> None:
    """A FUSE driver hears of a close late, and may keep for good, under a hidden name, a file that
    is deleted meanwhile. A question that it must answer gives it time.
    """
    require_one_file(path)
    folder = os.path.dirname(path)
    with suppress(OSError):
        if _is_behind_fuse(folder, os.lstat(folder).st_dev):
            os.statvfs(folder)
    os.unlink(path)


@functools.lru_cache(256)
def _is_behind_fuse(_folder: str, device: int) -> bool:
    """It is remembered by folder too, since a later mount may get the same device number."""
    number = f"{os.major(device)}:{os.minor(device)}"
    return any(mount.device == number and mount.type.startswith("fuse") for mount in all_mounts())


def move_to_trash(path: str) -> None:
    # The specification says to ignore an empty or relative value. send2trash takes it as it is.
    if not os.path.isabs(os.environ.get("XDG_DATA_HOME", "/")):
        del os.environ["XDG_DATA_HOME"]
    from send2trash import send2trash  # which reads the variable

    send2trash(os.fsencode(path))
