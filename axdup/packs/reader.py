"""List a pack's members, and stream them.

Read them in the pack's order: each step back in a compressed tar decompresses it from its start.
"""

import itertools
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Self

from axdup.fs.errors import Refused, reason
from axdup.fs.opened import CHUNK, Opened
from axdup.packs.formats import Tar, Zip

_ZIP_STARTS = (b"PK\3\4", b"PK\5\6", b"PK\7\x08", b"PK00PK")
_LATEST = 2**33  # seconds; a later time does not fit in 64 bits of nanoseconds
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    NotImplementedError,
    OverflowError,
    RecursionError,  # headers that extend each other without end
    IndexError,
    ValueError,
)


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


class Pack:
    """Whatever cannot be read raises `Refused`, with the cause. `path` has no symlink in it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._members: list[PackMember] = []
        self._names: set[str] = set()
        self._damage: Refused | None = None
        with ExitStack() as stack, _explained():
            self._opened = stack.enter_context(Opened(path))
            self._file = stack.enter_context(open(self._opened.descriptor, "rb", closefd=False))
            is_zip = self._opened.read(0, 8).startswith(_ZIP_STARTS)
            self._contents = Zip(self._file) if is_zip else Tar(self._file)
            self.close = stack.pop_all().close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def position(self) -> int:
        """How far into the pack's own bytes the reading has come."""
        return self._file.tell()

    def members(self) -> Iterator[PackMember]:
        """Each may be read before the next is asked for, all in one pass over the pack.

        A compressed tar has one checksum, at its end. If this raises, trust none of its members.
        A plain tar has no checksum of their bytes, so only decoding them can show damage.
        """
        for number in itertools.count():
            if (member := self.member(number)) is None:
                break
            yield member
        self._opened.require_untouched()

    def member(self, number: int) -> PackMember | None:
        """None past the last."""
        if self._damage:
            raise self._damage
        while number >= len(self._members):
            with _explained():
                entry = self._contents.entry(len(self._members))
            if entry is None:
                return None
            name, refusal = _plain_name(entry.name), entry.refusal
            if name is None:
                name, refusal = entry.name, "Its name leads out of the zip or tar file"
            elif name in self._names:
                refusal = "An earlier member has the same name"
            self._names.add(name)
            mtime_ns = self._opened.status.st_mtime_ns
            if entry.seconds is not None and abs(entry.seconds) < _LATEST:
                mtime_ns = round(entry.seconds * 10**6) * 1000
            self._members.append(
                PackMember(self.path, len(self._members), name, entry.size, mtime_ns, refusal)
            )
        return self._members[number]

    def chunks(self, number: int) -> Iterator[bytes]:
        """A member's bytes, never more than it declares. They are checked only at their end."""
        if (member := self.member(number)) is None:
            raise Refused("It is no longer in its zip or tar file")
        if member.refusal:
            raise Refused(member.refusal)
        left = member.size
        try:
            with _explained(), self._contents.open(number) as stream:
                while chunk := stream.read(CHUNK):
                    if (left := left - len(chunk)) < 0:
                        raise Refused("It outgrows the size that is declared for it")
                    yield chunk
        except Refused as error:
            if isinstance(self._contents, Tar):  # a decompressor that has failed cannot go on
                self._damage = error
            raise
        if left:
            raise Refused("It is shorter than the size that is declared for it")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise Refused("It is truncated") from None
    except OSError as error:
        if error.errno is None:  # as gzip and bz2 report damage
            raise Refused(f"It is damaged: {error}") from None
        raise Refused(f"It cannot be read: {reason(error)}") from None
    except _DAMAGE as error:
        if "CRC" in str(error):
            raise Refused("It is damaged: its checksum is wrong") from None
        raise Refused(f"It is truncated or damaged: {error}") from None


def _plain_name(name: str) -> str | None:
    """Without "." and doubled slashes. None if it is no name of a file inside the pack."""
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if not parts or ".." in parts or name.startswith("/") or "\0" in name:
        return None
    return "/".join(parts)
