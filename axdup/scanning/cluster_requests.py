"""What the workers are asked to read. Paths are bytes, since locales differ."""

from typing import NamedTuple, TypeAlias


class ToHash(NamedTuple):
    path: bytes
    size: int
    mtime_ns: int


class ToDecode(NamedTuple):
    path: bytes
    size: int
    digest: str


Outcome: TypeAlias = bytes | str  # a hash, or why there is none
