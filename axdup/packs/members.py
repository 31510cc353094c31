"""What a pack lists, and which of that may be read."""

from dataclasses import dataclass
from typing import IO, NamedTuple, Protocol

_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tbz", ".tbz2", ".tar.bz2", ".txz", ".tar.xz")

NOT_A_FILE = "It is a link or a device, not a file"


@dataclass(frozen=True, slots=True)
class PackMember:
    pack: str  # its path
    number: int  # in the pack's order, from 0
    name: str  # as `os.fsdecode` gives it. Unless refused, it is relative and has no ".."
    size: int  # as declared
    mtime_ns: int
    refusal: str | None = None  # why it is not read

    @property
    def path(self) -> str:
        """For people, as if the pack were a folder. No system call can open it."""
        return f"{self.pack}/{self.name}"


class Entry(NamedTuple):
    """A member as its pack declares it. Folders are not among them."""

    name: str
    size: int
    seconds: float | None
    refusal: str | None


class Contents(Protocol):
    """One format of pack."""

    def entry(self, number: int) -> Entry | None:
        """None past the last."""

    def open(self, number: int) -> IO[bytes]: ...


def has_pack_name(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def plain_name(name: str) -> str | None:
    """Without "." and doubled slashes. None if it is no name of a file inside the pack."""
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if not parts or ".." in parts or name.startswith("/") or "\0" in name:
        return None
    return "/".join(parts)
