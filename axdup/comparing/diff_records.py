"""What differs between two scans."""

from dataclasses import dataclass

from axdup.model import json_text


@dataclass(frozen=True)
class Duplicate:
    """A file that is in its group in only one of the two scans."""

    path: str
    digest: str  # of the group's keeper
    size: int  # of the group's keeper
    group_size: int  # how many files the group has

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "digest")


@dataclass(frozen=True)
class Move:
    """A content that left one path and came to another."""

    path: str
    old_path: str

    def _json(self) -> json_text.Fields:
        return {"path": self.path, "from": self.old_path}


@dataclass(frozen=True, kw_only=True)
class Diff:
    """The differences in what both scans looked at."""

    old: int  # the scans' numbers in the history
    new: int
    old_time: str  # ISO 8601, in UTC
    new_time: str
    appeared: tuple[Duplicate, ...]
    gone: tuple[Duplicate, ...]
    # These four are None unless both scans were full.
    added: tuple[str, ...] | None = None
    removed: tuple[str, ...] | None = None
    moved: tuple[Move, ...] | None = None
    changed: tuple[str, ...] | None = None
    possibly_corrupt: tuple[str, ...]
    not_compared: int  # known files that only one of the scans looked for
    unplugged: tuple[str, ...]  # folders that look so in the newer scan

    @property
    def differs(self) -> bool:
        files = self.added, self.removed, self.moved, self.changed, self.possibly_corrupt
        return any((self.appeared, self.gone, *files))
