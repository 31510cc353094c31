"""Scans and cleans in brief."""

from dataclasses import dataclass
from typing import Literal

from axdup.model import json_text
from axdup.model.report import Run, Skipped, Stats


@dataclass(frozen=True, kw_only=True)
class ScanSummary:
    number: int
    time: str  # ISO 8601, in UTC
    mode: Literal["full", "quick"]
    roots: tuple[str, ...]
    stats: Stats
    groups: int
    skipped: int
    run: Run
    headline: str
    warning: str
    possibly_corrupt: tuple[str, ...]
    unplugged: tuple[Skipped, ...]

    @property
    def is_complete(self) -> bool:
        """A drive below a root may come and go, but a scan of a bare mount point missed its aim."""
        return not self.skipped and not any(item.path in self.roots for item in self.unplugged)

    @property
    def all_is_well(self) -> bool:
        return not (self.skipped or self.unplugged or self.possibly_corrupt or self.warning)

    def _json(self) -> json_text.Fields:
        shown = json_text.pick(self, "time", "mode", "roots", "stats", "groups", "skipped", "run")
        return {"id": self.number, **shown}


@dataclass(frozen=True, kw_only=True)
class CleanSummary:
    name: str
    time: str  # ISO 8601, in UTC
    action: str
    files: int
    bytes: int
    status: str

    def _json(self) -> json_text.Fields:
        return {"id": self.name, **json_text.pick(self, "time", "action", "files", "status")}


@dataclass(frozen=True)
class History:
    """Oldest first."""

    scans: tuple[ScanSummary, ...]
    cleans: tuple[CleanSummary, ...]
