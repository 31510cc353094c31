"""The one way to write a user's file: write, sync, read back from the disk, and then name it.

A crash at any point loses nothing, and that goes for the making of its folders too.
"""

import base64
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import ParamSpec, Self

from blake3 import blake3

from axdup.fs import page_cache, xattrs
from axdup.fs.atomic import delete_closed, rename_new, sync, sync_folder
from axdup.fs.errors import Refused
from axdup.fs.opened import Opened, status_at
from axdup.model.journal import FileIntent
from axdup.model.paths import with_parents

_NOT_EQUAL = "Its copy did not come out equal"

_P = ParamSpec("_P")

PRIVATE = 0o700
LARGEST_SIDECAR = 8 * 2**20  # it is held in memory, and in the journal


class VerifiedCopy:
    """Its methods are called in this order. Many copies can take each step together, and so share
    their waits for the disk. The caller removes the temporary file after a failure.
    """

    digest: str  # from `write`
    size: int
    status: os.stat_result  # from `read_back`

    def __init__(self, temporary: str, mode: int) -> None:
        self._temporary = temporary
        self.descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        self._file = open(self.descriptor, "wb")  # noqa: SIM115
        self.is_verified = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # only a copy that has failed is still open
            self._file.close()

    def write(self, chunks: Iterable[bytes]) -> None:
        """The disk starts to write at once. `sync` waits for it."""
        hasher, self.size = blake3(), 0
        for chunk in chunks:
            hasher.update(chunk)
            self._file.write(chunk)
            self.size += len(chunk)
        self._file.flush()
        page_cache.forget_pages(self.descriptor)
        self.digest = hasher.hexdigest()

    def sync(self) -> None:
        with self._file:
            sync(self.descriptor)

    def read_back(self, advance: Callable[[int], None] = lambda _: None) -> None:
        assert self._file.closed
        with Opened(self._temporary, "Its copy") as written:
            if written.digest(advance) != self.digest:
                raise Refused(_NOT_EQUAL)
        self.status, self.is_verified = written.status, True

    def name(self, target: str, place: Callable[[str, str], None] = rename_new) -> None:
        assert self.is_verified
        place(self._temporary, target)


def xattrs_of(descriptor: int) -> dict[str, str]:
    """As an intent holds them."""
    values = xattrs.read_all(descriptor)
    return {name: base64.b64encode(value).decode() for name, value in values.items()}


def read_sidecar(file: Opened) -> bytes:
    if file.status.st_size > LARGEST_SIDECAR:
        raise Refused(f"{file.who} is larger than {LARGEST_SIDECAR // 2**20} MB")
    return b"".join(map(bytes, file.pieces_on_disk()))


def discard(path: str) -> None:
    if status_at(path):  # a read-only mount refuses to unlink even what is not there
        os.unlink(path)


def beside(target: str, working_name: str) -> str:
    return os.path.join(os.path.dirname(target), os.path.basename(working_name))


def write_copy(
    source: Opened, target: str, intent: FileIntent, place: Callable[[str, str], None] = rename_new
) -> list[str]:
    return write_chunks(source.chunks(), target, intent, place)


def write_chunks(
    chunks: Iterable[bytes],
    target: str,
    intent: FileIntent,
    place: Callable[[str, str], None] = rename_new,
) -> list[str]:
    """Give `target` the bytes and metadata in the intent, as a `VerifiedCopy`.

    Returns what could not be set, such as "mode".
    """
    temporary = beside(target, intent.temporary)
    discard(temporary)
    try:
        with VerifiedCopy(temporary, 0o600) as copy:
            copy.write(chunks)
            if copy.digest != intent.digest:
                raise Refused(_NOT_EQUAL)
            copy.sync()
        copy.read_back()
        # Only now, since a read changes its access time, and its mode may forbid one.
        with Opened(temporary, "Its copy") as file:
            not_set = set_metadata(file.descriptor, intent)
            sync(file.descriptor)
        copy.name(target, place)
    finally:
        if status_at(temporary):
            delete_closed(temporary)
    sync_folder(os.path.dirname(target))
    return not_set


def set_metadata(descriptor: int, intent: FileIntent) -> list[str]:
    """FAT and many shares refuse some of it, which must not cost the bytes."""
    not_set = []
    for name, value in intent.xattrs.items():
        if not succeeds(xattrs.write, descriptor, name, base64.b64decode(value)):
            not_set = ["extended attributes"]
    succeeds(os.fchown, descriptor, intent.uid, intent.gid)
    succeeds(os.fchmod, descriptor, stat.S_IMODE(intent.mode))
    status = os.fstat(descriptor)
    if (status.st_uid, status.st_gid) != (intent.uid, intent.gid):
        not_set.append("owner")
    if status.st_mode != intent.mode:
        not_set.append("mode")
    if not succeeds(os.utime, descriptor, ns=(intent.atime_ns, intent.mtime_ns)):
        not_set.append("times")
    return not_set


def succeeds(call: Callable[_P, None], *arguments: _P.args, **keywords: _P.kwargs) -> bool:
    try:
        call(*arguments, **keywords)
    except OSError as error:
        if error.errno not in xattrs.NOT_OFFERED:
            raise
        return False
    return True


def make_folders(
    folder: str, mode_of: Callable[[str], int] = lambda _: PRIVATE, *, synced: bool = True
) -> None:
    """`os.makedirs` recurses, fails on a deep path, and sets only the last folder's mode.

    A file in a folder that a power cut undoes is lost with it, unless the folder was synced.
    """
    missing = []
    path = folder
    while not status_at(path):
        missing.append(path)
        path = os.path.dirname(path)
    for path in reversed(missing):
        os.mkdir(path, mode_of(path))
        if synced:
            sync_folder(os.path.dirname(path))


def remove_empty(folders: Iterable[str]) -> set[int | None]:
    """The innermost first. Returns the numbers of the errors that it met."""
    errors = set()
    for folder in sorted(folders, reverse=True):
        try:
            os.rmdir(folder)
        except OSError as error:
            errors.add(error.errno)
    return errors


def folder_modes(folder: str) -> tuple[int, ...]:
    """Its own, and that of each folder above it."""
    return tuple(os.stat(path).st_mode & 0o777 for path in with_parents(folder))


def as_they_were(folder: str, modes: Sequence[int]) -> Callable[[str], int]:
    """For `make_folders`, so that a photo that its folders hid stays hidden where it is restored.

    One whose mode is not known is private.
    """
    known = dict(zip(with_parents(folder), modes, strict=False))
    return lambda path: known.get(path, 0) | PRIVATE
