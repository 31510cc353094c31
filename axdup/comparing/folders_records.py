"""Folders that repeat another."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from axdup.model import json_text
from axdup.model.report import Run, Skipped, Stats

FolderRelation: TypeAlias = Literal["identical", "contained", "overlap"]


@dataclass(frozen=True, kw_only=True)
class RepeatedFolder:
    """A folder whose files are also in another. One that only overlaps is not safe to remove."""

    path: str
    other: str
    relation: FolderRelation
    share: float  # of path's bytes that are also in other
    bytes: int  # a file with several hard links counts once
    reclaimable_bytes: int = 0  # if all the identical and contained folders go

    def _json(self) -> json_text.Fields:
        return dict(vars(self))  # even those at their default


@dataclass(frozen=True, kw_only=True)
class FoldersReport:
    """Largest first. All the identical and contained folders can go together with nothing lost."""

    folders: tuple[RepeatedFolder, ...]
    skipped: tuple[Skipped, ...]
    roots: tuple[str, ...]
    stats: Stats
    run: Run
    possibly_corrupt: tuple[str, ...]
    warnings: tuple[str, ...]
