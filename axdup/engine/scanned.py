"""The result of the `scan` job."""

from collections.abc import Sequence
from dataclasses import dataclass

from axdup.display import counted, size
from axdup.model.tally import Tally


@dataclass(frozen=True)
class Scanned:
    scandirs: list[str]  # the jobs that hold the digests
    inventory: str  # the job that holds everything else
    listing: str  # the key of the files in the catalogue
    reused: int  # how many of the scandir jobs
    tally: Tally
    warnings: Sequence[str] = ()

    def describe(self) -> str:
        return (
            f"scandir: {counted(self.reused, 'job')} reused,"
            f" {len(self.scandirs) - self.reused:,} built."
            f" Hashed {counted(self.tally.files_hashed, 'file')},"
            f" read {size(self.tally.bytes_read)}. {self.warning()}"
        ).rstrip()

    def warning(self) -> str:
        warnings = list(self.warnings)
        if self.tally.read_here:
            reads = counted(self.tally.read_here, "read")
            warnings.append(f"{reads} failed on the cluster, and fell to this machine.")
        return " ".join(warnings)
