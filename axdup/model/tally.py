"""What reading cost, and what went wrong."""

from dataclasses import dataclass, field

from axdup.display import counted
from axdup.model.report import Skipped


@dataclass
class Tally:
    bytes_read: int = 0
    files_hashed: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    corrupt: list[str] = field(default_factory=list)  # other bytes, with the same size and times
    read_here: int = 0  # files that a cluster left to this machine

    def warnings(self) -> list[str]:
        reads = counted(self.read_here, "read")
        return (
            [f"{reads} failed on the cluster, and fell to this machine."] if self.read_here else []
        )

    def add(self, other: "Tally") -> None:
        self.bytes_read += other.bytes_read
        self.files_hashed += other.files_hashed
        self.skipped += other.skipped
        self.corrupt += other.corrupt
        self.read_here += other.read_here
