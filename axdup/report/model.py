"""What a scan found."""

from dataclasses import dataclass

from axdup.scanning.model import Skipped


@dataclass(frozen=True, slots=True)
class Member:
    """One name of a file in a group."""

    path: str
    size: int
    keep: bool
    reason: str | None = None  # why it is kept
    link_of: str | None = None  # the member that this is a hard link to


@dataclass(frozen=True, slots=True)
class Group:
    """Files with the same content. The first is the keeper."""

    kind: str
    digest: str
    reclaimable_bytes: int
    files: tuple[Member, ...]


@dataclass(frozen=True)
class Stats:
    """Totals, in which a file with several hard links counts once."""

    files: int
    bytes: int
    reclaimable_bytes: int


@dataclass(frozen=True)
class Run:
    """What one scan cost."""

    bytes_read: int
    files_hashed: int
    seconds: float


@dataclass(frozen=True)
class Report:
    """Groups come in order of reclaimable space."""

    roots: tuple[str, ...]
    stats: Stats
    groups: tuple[Group, ...]
    skipped: tuple[Skipped, ...]
    references: tuple[str, ...] = ()  # those of the roots that are never changed
    run: Run | None = None
    possibly_corrupt: tuple[str, ...] = ()  # other bytes, with the same size and times
