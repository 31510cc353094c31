"""What the jobs return.

A result is not `reusable` if its job met a failure that may pass, such as a file that could not
be opened. `build_whole` then builds the job again, although its inputs are the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from axdup.catalogue.scans import Place
from axdup.display import counted, size
from axdup.model.tally import Tally


@dataclass(frozen=True)
class Scanned:
    scandirs: list[str]  # the jobs that hold the digests
    inventory: str  # the job that holds everything else
    reused: int  # how many of the scandir jobs
    started: float
    places: Sequence[Place]
    tally: Tally
    warnings: Sequence[str]

    def describe(self) -> str:
        counts = (
            f"scandir: {counted(self.reused, 'job')} reused,"
            f" {len(self.scandirs) - self.reused:,} built."
            f" Hashed {counted(self.tally.files_hashed, 'file')},"
            f" read {size(self.tally.bytes_read)}."
        )
        return " ".join([counts, *self.warnings, *self.tally.warnings()])


@dataclass(frozen=True)
class Duplicates:
    """The job's findings.pickle has the rest."""

    summary: str
    skipped: int
    listing: str  # the key of the scan's files in the catalogue
    largest: list[str]  # groups, as JSON


@dataclass(frozen=True)
class Overview:
    reusable: bool


@dataclass(frozen=True)
class SortedLines:
    summary: str  # the counts, or the error
    failed: bool

    @property
    def reusable(self) -> bool:
        return not self.failed
