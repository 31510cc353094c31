"""What the pipeline's jobs return.

A result is not `reusable` if its job met a failure that may pass, such as a file that could not
be opened. The job is then built again, although its inputs are the same.
"""

from dataclasses import dataclass

from axdup.model.report import Stats


@dataclass(frozen=True)
class Duplicates:
    summary: str
    stats: Stats
    groups: int
    skipped: int
    sizes: dict[str, int]  # of the reports, by file name, so that a torn one shows
    reusable: bool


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
