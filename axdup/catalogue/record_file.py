"""The two files of `.axdup/`, in which a disk remembers what it holds.

The record is complete by itself, and `checksums.b3` repeats its digests for `b3sum`. So a kill
between the two loses nothing. Each line of the record has a checksum, so that damage costs only
the lines that it strikes.
"""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from typing import Annotated, NamedTuple

from blake3 import blake3
from msgspec import Meta, Struct

from axdup.display import quote
from axdup.fs.atomic import replacing, sync_folder
from axdup.model import stored_json
from axdup.model.drives import Departure, Fate, Pair, Side
from axdup.model.errors import AxdupError
from axdup.model.filters import MEMORY
from axdup.model.paths import with_parents

VERSION = 1
_FORMAT = "axdup-record"
_RECORD, _CHECKSUMS = "record.jsonl", "checksums.b3"
_OTHERS_READ = 0o055  # what lets the group and the others list and enter a folder
_ITEMS_IN_A_LINE = 1_000
_LONGEST_LINE = 64 * 2**20
_LEFT_BY_A_KILL = re.compile(r"\.axdup-[0-9a-f]+\.tmp")
_CHECKSUM_LINE = re.compile(rb"(\\?)([0-9a-f]{64})  (.+)\n")

_Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
_Number = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class RecordedFile(NamedTuple):
    name: bytes
    digest: bytes  # the right one
    size: int | None  # `checksums.b3` has no sizes and no times
    mtime_ns: int | None


class RecordedFolder(NamedTuple):
    """A folder may come in several parts."""

    prefix: bytes  # within the drive: empty, or ending with a slash
    files: list[RecordedFile]


class Keys(NamedTuple):
    """The digests of the two files. Each is empty if its file cannot be read."""

    record: str
    checksums: str


class Header(Struct, frozen=True):
    identity: str
    written: float
    pairs: tuple[Pair, ...]

    @property
    def archive(self) -> Side | None:
        """The one of which this is a backup."""
        return next((x.archive for x in self.pairs if x.backup.identity == self.identity), None)


class _Files(Struct, tag="files"):
    folder: str
    names: list[str]
    digests: list[_Digest]
    sizes: list[_Number]
    mtimes_ns: list[_Number]

    def __post_init__(self) -> None:
        if len({len(x) for x in (self.names, self.digests, self.sizes, self.mtimes_ns)}) > 1:
            raise ValueError("its lists differ in length")


class _Change(Struct, omit_defaults=True):
    path: str
    digest: _Digest
    size: _Number
    fate: Fate
    when: float
    new_path: str | None = None
    new_digest: _Digest | None = None


class _Changes(Struct, tag="changes"):
    identity: str
    changes: list[_Change]


class _End(Struct, tag="end"):
    lines: int  # before this one
    checksums: str  # the digest of that file


class _Line(Struct):
    line: _Files | _Changes | _End


def _path(top: str, name: str) -> str:
    return os.path.join(top, MEMORY, name)


def _lines(path: str) -> Iterator[bytes]:
    """As far as they can be read. A pipe in its place has none."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            while line := file.readline(_LONGEST_LINE):
                yield line


def _digest_of(path: str) -> str:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            hasher = blake3()
            while piece := file.read(2**20):
                hasher.update(piece)
            return hasher.hexdigest()
    return ""


def keys_of(top: str) -> Keys:
    return Keys(_digest_of(_path(top, _RECORD)), _digest_of(_path(top, _CHECKSUMS)))


def has_memory(top: str) -> bool:
    return any(os.path.lexists(_path(top, name)) for name in (_RECORD, _CHECKSUMS))


def read_header(top: str) -> Header | None:
    """It reads one line. None if that is missing or damaged; what a later release wrote raises."""
    path = _path(top, _RECORD)
    text = next(_lines(path), b"").rstrip(b"\n")
    if not stored_json.has_its_checksum(text):
        return None
    try:
        fields = json.loads(text)
        stored_json.version_of(fields, VERSION, path)
        return stored_json.convert(fields, Header)
    except ValueError:
        return None


def _sound_lines(top: str) -> Iterator[_Files | _Changes | _End]:
    for line in islice(_lines(_path(top, _RECORD)), 1, None):
        if stored_json.has_its_checksum(text := line.rstrip(b"\n")):
            try:
                yield stored_json.convert({"line": json.loads(text)}, _Line).line
            except ValueError:
                continue


def checksums_key_in(top: str) -> str | None:
    """The digest that `checksums.b3` should have. None unless the whole record is sound."""
    texts, last = 0, b""
    for line in _lines(_path(top, _RECORD)):
        texts, last = texts + 1, line.rstrip(b"\n")
        if not stored_json.has_its_checksum(last):
            return None
    with suppress(ValueError):
        end = stored_json.loads(last, _End)
        if end.lines == texts - 1:
            return end.checksums
    return None


def read_folders(top: str) -> Iterator[RecordedFolder]:
    for line in _sound_lines(top):
        if isinstance(line, _Files):
            names, digests = map(os.fsencode, line.names), map(bytes.fromhex, line.digests)
            files = map(RecordedFile, names, digests, line.sizes, line.mtimes_ns)
            yield RecordedFolder(os.fsencode(line.folder), list(files))


def read_departures(top: str) -> Iterator[tuple[str, list[Departure]]]:
    """Each part comes with the identity of the drive that they left."""
    for line in _sound_lines(top):
        if isinstance(line, _Changes):
            yield line.identity, list(map(_departure, line.changes))


def _departure(change: _Change) -> Departure:
    new_digest = bytes.fromhex(change.new_digest) if change.new_digest else None
    known = change.path, bytes.fromhex(change.digest), change.size, change.fate, change.when
    return Departure(*known, change.new_path, new_digest)


def _change(gone: Departure) -> _Change:
    known = gone.path, gone.digest.hex(), gone.size, gone.fate, gone.when
    return _Change(*known, gone.new_path, gone.new_digest.hex() if gone.new_digest else None)


def read_checksums(top: str) -> Iterator[RecordedFolder]:
    """All that is left where the record is lost."""
    matches = filter(None, map(_CHECKSUM_LINE.fullmatch, _lines(_path(top, _CHECKSUMS))))
    for prefix, files in groupby(map(_checked_file, matches), lambda item: item[0]):
        yield RecordedFolder(prefix, [file for _, file in files])


def _checked_file(match: re.Match[bytes]) -> tuple[bytes, RecordedFile]:
    is_escaped, digest, path = match.groups()
    if is_escaped:
        path = re.sub(rb"\\(.)", lambda escape: escape[1].replace(b"n", b"\n"), path)
    folder, slash, name = path.removeprefix(b"./").rpartition(b"/")
    return folder + slash, RecordedFile(name, bytes.fromhex(digest.decode()), None, None)


def _checksum_line(path: bytes, digest: str) -> bytes:
    """Empty for a name that `b3sum -c` cannot read back."""
    text = path.decode(errors="replace")
    if "\N{REPLACEMENT CHARACTER}" in text or text.endswith("\r"):
        return b""
    if "\\" in text or "\n" in text:
        digest, text = f"\\{digest}", text.replace("\\", "\\\\").replace("\n", "\\n")
    return f"{digest}  {'./-' if text == '-' else text}\n".encode()


def write_record(
    top: str,
    identity: str,
    pairs: Sequence[Pair],
    folders: Iterable[RecordedFolder],
    departures: Iterable[tuple[str, Iterator[Departure]]],
) -> tuple[Keys, str]:
    """Also returns a key that is equal for equal paths and digests, given in the same order."""
    read_header(top)  # which refuses a later release's
    folder, looked_at = _own_folder(top), {top}
    record_key, checksums_key, contents_key, count = blake3(), blake3(), blake3(), 0
    with replacing(_path(top, _RECORD)) as record:

        def add(line: Struct, **more: object) -> None:
            nonlocal count
            text = stored_json.with_checksum(stored_json.dumps(line, **more).encode()) + b"\n"
            record.write(text)
            record_key.update(text)
            count += 1

        add(Header(identity, time.time(), tuple(pairs)), format=_FORMAT, version=VERSION)
        for whose, left in departures:
            while changes := list(map(_change, islice(left, _ITEMS_IN_A_LINE))):
                add(_Changes(whose, changes))
        with replacing(_path(top, _CHECKSUMS)) as checksums:
            for prefix, files in folders:
                _keep_as_private(folder, top, os.fsdecode(prefix), looked_at)
                for start in range(0, len(files), _ITEMS_IN_A_LINE):
                    part = files[start : start + _ITEMS_IN_A_LINE]
                    names, digests, sizes, mtimes_ns = map(list, zip(*part, strict=True))
                    hexes = list(map(bytes.hex, digests))
                    texts = os.fsdecode(b"/".join(names)).split("/")
                    add(_Files(os.fsdecode(prefix), texts, hexes, sizes, mtimes_ns))
                    lines = b"".join(map(_checksum_line, (prefix + x for x in names), hexes))
                    checksums.write(lines)
                    checksums_key.update(lines)
                    contents_key.update(b"\0".join([prefix, *names, *digests]))
        add(_End(count, checksums_key.hexdigest()))
    sync_folder(folder)
    return Keys(record_key.hexdigest(), checksums_key.hexdigest()), contents_key.hexdigest()


def _keep_as_private(own: str, top: str, prefix: str, looked_at: set[str]) -> None:
    """Whoever is shut out of a folder is not to read the names of its files here."""
    for path in with_parents(os.path.normpath(os.path.join(top, prefix))):
        if path in looked_at:
            return
        looked_at.add(path)
        with suppress(OSError):  # not every disk has modes
            if shut := ~os.stat(path).st_mode & _OTHERS_READ:
                os.chmod(own, os.stat(own).st_mode & ~shut)


def remove_record(top: str) -> None:
    """Its folder stays if anything else is in it."""
    folder = _own_folder(top)
    for name in _CHECKSUMS, _RECORD:
        with suppress(FileNotFoundError):
            os.unlink(_path(top, name))
    os.rmdir(folder)


def _own_folder(top: str) -> str:
    """Writing through a symlink would replace whatever it leads to."""
    folder = os.path.join(top, MEMORY)
    for path in folder, _path(top, _RECORD), _path(top, _CHECKSUMS):
        if os.path.islink(path):
            raise AxdupError(f"Cannot write {quote(path)}, since it is a symlink. Move it away.")
    if not os.path.isdir(folder):
        os.mkdir(folder)
        sync_folder(top)
    for name in filter(_LEFT_BY_A_KILL.fullmatch, os.listdir(folder)):
        os.unlink(os.path.join(folder, name))
    return folder
