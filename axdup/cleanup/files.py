"""Moving and copying a file, so that a crash at any point loses nothing."""

import base64
import errno
import os
import stat
from collections.abc import Callable
from contextlib import closing, suppress

from axdup.atomic import rename_new, sync_folder
from axdup.cleanup.journal import Intent
from axdup.cleanup.verify import Opened, Refused, digest_of


def xattrs_of(descriptor: int) -> dict[str, str]:
    """Tags, ratings and access lists live here."""
    with suppress(AttributeError, OSError):
        values = {name: os.getxattr(descriptor, name) for name in os.listxattr(descriptor)}
        return {name: base64.b64encode(value).decode() for name, value in values.items()}
    return {}


def discard(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(path)


def temporary_beside(target: str, intent: Intent) -> str:
    return os.path.join(os.path.dirname(target), os.path.basename(intent.temporary))


def write_copy(
    source: str, target: str, intent: Intent, place: Callable[[str, str], None] = rename_new
) -> None:
    """Give `target` the bytes and metadata in the intent: copy, sync, verify, and then name it."""
    temporary = temporary_beside(target, intent)
    discard(temporary)
    try:
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with open(descriptor, "wb") as file, closing(Opened(source)) as original:
            while chunk := original.read(file.tell()):
                file.write(chunk)
            file.flush()
            if digest_of(temporary) != intent.digest:
                raise Refused("Its copy did not come out equal")
            _set_metadata(descriptor, intent)
            os.fsync(descriptor)
        place(temporary, target)
    finally:
        discard(temporary)
    sync_folder(os.path.dirname(target))


def _set_metadata(descriptor: int, intent: Intent) -> None:
    # Owners and modes are not ours to set everywhere, as on FAT or a share.
    for name, value in intent.xattrs.items():
        with suppress(OSError):
            os.setxattr(descriptor, name, base64.b64decode(value))
    with suppress(PermissionError):
        os.fchown(descriptor, intent.uid, intent.gid)
    with suppress(PermissionError):
        os.fchmod(descriptor, stat.S_IMODE(intent.mode))
    os.utime(descriptor, ns=(intent.atime_ns, intent.mtime_ns))


def move(source: str, target: str, intent: Intent, confirm: Callable[[], None]) -> None:
    """Never overwrites. Across file systems, `confirm` runs again before the source goes."""
    try:
        rename_new(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        write_copy(source, target, intent)
        try:
            confirm()
            os.unlink(source)
        except (OSError, Refused):
            discard(target)
            raise


def make_folders(folder: str) -> None:
    """Synced, since a file in a folder that a power cut undoes is lost with it."""
    if not os.path.isdir(folder):
        make_folders(os.path.dirname(folder))
        os.mkdir(folder)
        sync_folder(os.path.dirname(folder))
