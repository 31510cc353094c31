"""What retiring a folder would do, and what it did."""

from dataclasses import dataclass, field

from axdup.model.cleaning import Cleaned
from axdup.model.plan import Unit
from axdup.model.report import Skipped

RETIRE = "retire"


@dataclass
class RetirementPlan:
    folders: tuple[str, ...]
    unit: Unit = field(default_factory=list)  # one for all the folders: they go together or not
    missing: list[Skipped] = field(default_factory=list)  # those that an import would bring
    obstacles: list[Skipped] = field(default_factory=list)  # all else that stands in the way
    freed: int = 0


@dataclass(frozen=True, kw_only=True)
class Retired(Cleaned):
    """What retiring did, or would do. `left` lists what stands in the way."""

    folders: tuple[str, ...]
    safe: bool  # whether nothing stands in the way
    applied: bool  # whether the folders went to quarantine
    import_command: str | None  # for a shell. It brings the missing files into the archive
    warnings: tuple[str, ...]
