"""The one way to write a user's file: write, sync, read back from the disk, and then name it."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Self

from blake3 import blake3

from axdup.fs import page_cache
from axdup.fs.atomic import rename_new, sync
from axdup.fs.errors import Refused
from axdup.fs.opened import Opened

NOT_EQUAL = "Its copy did not come out equal"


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
                raise Refused(NOT_EQUAL)
        self.status, self.is_verified = written.status, True

    def name(self, target: str, place: Callable[[str, str], None] = rename_new) -> None:
        assert self.is_verified
        place(self._temporary, target)
