"""Prove, at this moment, that a copy equals its keeper."""

import errno
import fcntl
import os
import stat
import time
from contextlib import closing, suppress

from blake3 import blake3

from axdup.errors import reason
from axdup.scanning.reading import is_settled, prefetch

_CHUNK = 2**20


class Refused(Exception):
    """A file is left as it is. The message says why."""


def explain(error: Refused | OSError) -> str:
    return reason(error) if isinstance(error, OSError) else str(error)


class Opened:
    """A regular file, held open, with what it looked like then."""

    def __init__(self, path: str, who: str = "It") -> None:
        self.path, self.who = path, who
        try:
            self.descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError as error:
            why = "is now a symlink" if error.errno == errno.ELOOP else ""
            raise Refused(f"{who} {why or f'cannot be read: {reason(error)}'}") from None
        self.status = os.fstat(self.descriptor)
        self._seen_at = time.time_ns()
        if not stat.S_ISREG(self.status.st_mode):
            self.close()
            raise Refused(f"{who} is not a regular file")
        prefetch(self.descriptor, min(self.status.st_size, _CHUNK))

    def close(self) -> None:
        os.close(self.descriptor)

    def read(self, offset: int) -> bytes:
        return os.pread(self.descriptor, min(_CHUNK, max(1, self.status.st_size - offset)), offset)

    def digest(self) -> str:
        hasher, offset = blake3(), 0
        while chunk := self.read(offset):
            hasher.update(chunk)
            offset += len(chunk)
        return hasher.hexdigest()

    def look_again(self) -> bool:
        """Whether it is provably untouched since the last look. Refuses if it has changed."""
        looked_at, before = time.time_ns(), self.status
        try:
            now = os.lstat(self.path)
        except FileNotFoundError:
            raise Refused(f"{self.who} is gone") from None
        if not os.path.samestat(now, before) or (now.st_size, now.st_mtime_ns) != (
            (before.st_size, before.st_mtime_ns)
        ):
            raise Refused(f"{self.who} changed while it was being checked")
        settled = is_settled(before.st_ctime_ns, self._seen_at)
        self.status, self._seen_at = now, looked_at
        return settled and now.st_ctime_ns == before.st_ctime_ns

    def lock(self, mode: int) -> None:
        try:
            fcntl.flock(self.descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refused(f"{self.who} is locked by another program") from None
        except OSError:
            pass  # a file system without locks

    def unlock(self) -> None:
        with suppress(OSError):
            fcntl.flock(self.descriptor, fcntl.LOCK_UN)


class Pair:
    """Two files that must be equal, or else have the two digests that a person reviewed."""

    def __init__(self, path: str, keeper: str, reviewed: tuple[str, str] | None = None) -> None:
        self._reviewed = reviewed
        self.copy = Opened(path)
        try:
            self.keeper = Opened(keeper, "Its keeper")
        except Refused:
            self.copy.close()
            raise
        self.digest = ""

    def close(self) -> None:
        self.copy.close()
        self.keeper.close()

    def compare(self) -> None:
        """Byte by byte. Sets `digest`, which lets an undo trust the keeper later."""
        if os.path.samestat(self.copy.status, self.keeper.status):
            raise Refused("It is the same file as its keeper")
        if self._reviewed:
            for file, wanted in zip((self.copy, self.keeper), self._reviewed, strict=True):
                if file.digest() != wanted:
                    raise Refused(f"{file.who} has changed since the review")
            self.digest = self._reviewed[0]
            return
        digest = _common_digest(self.copy, self.keeper)
        if not digest or self.digest not in ("", digest):
            raise Refused("It no longer equals its keeper")
        self.digest = digest

    def confirm(self) -> None:
        """The last step before acting: both paths still name what was compared.

        The locks stop a second clean, even on another state folder, from removing the keeper.
        """
        self.copy.lock(fcntl.LOCK_EX)
        self.keeper.lock(fcntl.LOCK_SH)
        if not all([self.copy.look_again(), self.keeper.look_again()]):
            # Our own links change a ctime too, so that alone is no reason to refuse.
            before = self.copy.status.st_ctime_ns, self.keeper.status.st_ctime_ns
            self.compare()
            self.copy.look_again()
            self.keeper.look_again()
            if before != (self.copy.status.st_ctime_ns, self.keeper.status.st_ctime_ns):
                raise Refused("It or its keeper changed while they were being checked")


def _common_digest(one: Opened, other: Opened) -> str | None:
    if one.status.st_size != other.status.st_size:
        return None
    hasher, offset = blake3(), 0
    while offset < one.status.st_size:
        chunk = one.read(offset)
        if not chunk or chunk != other.read(offset):
            return None
        hasher.update(chunk)
        offset += len(chunk)
    return hasher.hexdigest()


def have_equal_bytes(path: str, other: str) -> bool:
    with suppress(Refused), closing(Pair(path, other)) as pair:
        return _common_digest(pair.copy, pair.keeper) is not None
    return False


def digest_of(path: str) -> str | None:
    with suppress(Refused), closing(Opened(path)) as file:
        return file.digest()
    return None


def require_real_folder(folder: str) -> None:
    """A folder that has become a symlink may lead anywhere, such as into a reference folder."""
    if os.path.realpath(folder) != folder:
        raise Refused("Its folder, or its keeper's, now leads through a symlink")
