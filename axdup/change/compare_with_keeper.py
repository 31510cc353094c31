"""Show, at this moment, that a copy equals its keeper. Both are always read from the disk."""

import os
from contextlib import suppress
from itertools import zip_longest
from typing import Self

from blake3 import blake3

from axdup.fs.errors import DECAY, Refused, reason
from axdup.fs.opened import Opened, digest_at
from axdup.fs.page_cache import prefetch
from axdup.fs.system import EXCLUSIVE_LOCK, SHARED_LOCK
from axdup.model.plan import Digests

_HEAD = 4096


class Unequal(Refused):
    """The disk did not give the bytes that were expected, so either file may be damaged."""

    def __init__(self, why: str, pair: "Pair") -> None:
        super().__init__(why)
        self.paths = pair.copy.path, pair.keeper.path


class Pair:
    """Two files that must be equal, or else have the two digests that a person reviewed."""

    def __init__(self, path: str, keeper: str, reviewed: Digests | None = None) -> None:
        self._reviewed = reviewed
        self.digest = ""
        self.copy = Opened(path)
        try:
            self.keeper = Opened(keeper, "Its keeper")
        except Refused:
            self.copy.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.copy.close()
        finally:
            self.keeper.close()

    def compare(self) -> None:
        """Byte by byte. Sets `digest`, which lets an undo trust the keeper later."""
        if os.path.samestat(self.copy.status, self.keeper.status):
            raise Refused("It is the same file as its keeper")
        try:
            self.digest = self._as_reviewed(self._reviewed) if self._reviewed else self._as_equal()
        except OSError as error:
            if error.errno not in DECAY:
                raise
            raise Unequal(f"It or its keeper cannot be read: {reason(error)}", self) from None
        prefetch(self.keeper.descriptor, _HEAD)  # for `open_keeper_again`

    def _as_reviewed(self, reviewed: Digests) -> str:
        for file, wanted in zip((self.copy, self.keeper), reviewed, strict=True):
            if file.digest() != wanted:
                raise Unequal(f"{file.who} has changed since the review", self)
        return reviewed.copy

    def _as_equal(self) -> str:
        digest = _common_digest(self.copy, self.keeper)
        if not digest or self.digest not in ("", digest):
            raise Unequal("It no longer equals its keeper", self)
        return digest

    def lock(self) -> None:
        """This stops a second clean, even on another state folder, from removing the keeper."""
        self.copy.lock(EXCLUSIVE_LOCK)
        self.keeper.lock(SHARED_LOCK)

    def confirm(self, compared: "Pair") -> None:
        """These are the files that were compared; if that is in doubt, they are compared again."""
        self.digest = compared.digest
        copy_untouched = self.copy.is_untouched_since(compared.copy)
        keeper_untouched = self.keeper.is_untouched_since(compared.keeper)
        if not (copy_untouched and keeper_untouched):
            self.compare()
            self.copy.require_untouched()
            self.keeper.require_untouched()

    def open_keeper_again(self) -> None:
        """By its path, which a server must look up anew, and with the same bytes."""
        before, head = self.keeper, self.keeper.read(0, _HEAD)
        before.close()  # on SMB, its lock would stop us from reading through another descriptor
        self.keeper = Opened(before.path, before.who)
        self.keeper.lock(SHARED_LOCK)
        if self.keeper.looks_like(before) and self.keeper.read(0, _HEAD) == head:
            return
        if self.keeper.digest() != (self._reviewed.keeper if self._reviewed else self.digest):
            raise Refused("Its keeper changed while it was being checked")


def _common_digest(one: Opened, other: Opened) -> str | None:
    if one.status.st_size != other.status.st_size:
        return None
    hasher = blake3()
    chunks = (map(bytes, file.pieces_on_disk()) for file in (one, other))
    for chunk, other_chunk in zip_longest(*chunks):
        if chunk != other_chunk:
            return None
        hasher.update(chunk)
    return hasher.hexdigest()


def have_equal_bytes(path: str, other: str) -> bool:
    with suppress(Refused), Pair(path, other) as pair:
        return _common_digest(pair.copy, pair.keeper) is not None
    return False


def digest_of(path: str) -> str | None:
    with suppress(Refused):
        return digest_at(path)
    return None


def require_real_folder(folder: str) -> None:
    """A folder that has become a symlink may lead anywhere, such as into a reference folder."""
    if os.path.realpath(folder) != folder:
        raise Refused("Its folder, or its keeper's, now leads through a symlink")
