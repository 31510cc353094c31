"""A journal's lines on disk, and how a hole in them is told from a line that a crash tore.

Each line has a number, a checksum, and the count of the lines that were synced before it. Once it
is synced, it is also written to a spare file. So the spare never has a line that a crash took from
the journal, and it both shows a hole and fills it.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from axdup.fs.atomic import replacing, sync, sync_folder
from axdup.fs.errors import DECAY
from axdup.model import stored_json
from axdup.model.errors import AxdupError
from axdup.model.journal import Event, Header, Intent, Line, Recovered, RemovalIntent, Undoing

VERSION = 4
_FIRST_WITH_CHECKSUMS = 4
_FORMAT = "axdup-journal"
_SUFFIX, _SPARE_SUFFIX = ".jsonl", ".spare"
_GLANCE = 4096  # bytes, in which a first or a last line is sought


class _Start(Header, frozen=True):
    format: str
    version: int


class _Position(Struct):
    line: int
    after: int


class _Numbered(NamedTuple):
    position: _Position
    line: Line


@dataclass
class Contents:
    header: Header | None
    lines: list[Line] = field(default_factory=list)
    is_damaged: bool = False
    has_hole: bool = False  # whether some of what was damaged is not known from the spare either


class JournalFile:
    def __init__(self, folder: Path, number: int) -> None:
        self.path = folder / f"{number}{_SUFFIX}"
        self._spare = self.path.with_suffix(_SPARE_SUFFIX)
        self._last_number = self._synced = 0
        self.is_unreadable = False

    def create(self, header: Header) -> None:
        text = stored_json.dumps(header, format=_FORMAT, version=VERSION).encode() + b"\n"
        with replacing(self.path) as file:
            file.write(text)
        sync_folder(str(self.path.parent))
        sync_folder(str(self.path.parent.parent))
        self._add_to_spare(text)

    def remove(self) -> None:
        self._spare.unlink(missing_ok=True)  # first, or it would tell of a lost journal
        self.path.unlink()

    def append(self, lines: Sequence[Intent | Line]) -> None:
        text = b"\n"  # ends a line that a crash may have torn
        for line in lines:
            self._last_number += 1
            body = stored_json.dumps(line, line=self._last_number, after=self._synced).encode()
            text += stored_json.with_checksum(body) + b"\n"
        with open(self.path, "ab") as file:
            file.write(text)
            file.flush()
            sync(file.fileno())
        self._synced += len(lines)
        self._add_to_spare(text)

    def _add_to_spare(self, text: bytes) -> None:
        with suppress(OSError), open(self._spare, "ab") as file:
            file.write(text)

    def action(self) -> str | None:
        """From its first line alone. None if that takes a closer look."""
        with suppress(OSError, AxdupError), open(self.path, "rb") as file:
            if start := self._start_of([file.readline(_GLANCE)]):
                return start.action
        return None

    def needs_no_recovery(self) -> bool:
        """From its last line alone."""
        return any(isinstance(line, Event | Recovered) for line in self._last_lines(1))

    def has_unfinished_undo(self) -> bool:
        """An event, and a line that a kill tore, may follow the line that began it."""
        marks = [line for line in self._last_lines(3) if isinstance(line, Undoing)]
        return bool(marks) and not marks[-1].is_over

    def _last_lines(self, count: int) -> list[Line | Header]:
        with suppress(OSError), open(self.path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _GLANCE))
            return [item.line for item in _sound_lines(file.read().splitlines()[-count:]).values()]
        return []

    def read(self) -> Contents:
        spare: list[bytes] = []
        with suppress(OSError):  # first, since another process may be adding to both
            spare = self._spare.read_bytes().splitlines()
        own = self._read_own()
        start, spare_start = self._starts_of(own, spare)
        if start and spare_start and _kind_of(start) != _kind_of(spare_start):
            start = None
        header = start or spare_start
        numbered = _sound_lines([*own, *spare])
        if header and header.version >= _FIRST_WITH_CHECKSUMS:
            contents = self._merged(header, numbered, set(own))
        else:
            contents = self._of_earlier_version(header, own[1:] if start else own, numbered)
        contents.is_damaged |= contents.has_hole or not start
        return contents

    def _read_own(self) -> list[bytes]:
        try:
            return self.path.read_bytes().splitlines()
        except FileNotFoundError:
            return []
        except OSError as error:
            if error.errno not in DECAY:
                raise
            self.is_unreadable = True
            return []

    def _starts_of(self, own: list[bytes], spare: list[bytes]) -> list[_Start | None]:
        """A header has no checksum. One that alone tells of a newer release is garbled."""
        starts: list[_Start | None] = []
        refusal = None
        for texts in own, spare:
            try:
                starts.append(self._start_of(texts))
            except AxdupError as error:
                starts.append(None)
                refusal = refusal or error
        if refusal and not any(starts):
            raise refusal
        return starts

    def _start_of(self, texts: list[bytes]) -> _Start | None:
        with suppress(ValueError, IndexError):
            fields = json.loads(texts[0])
            if isinstance(fields, dict) and fields.get("format") == _FORMAT:
                stored_json.version_of(fields, VERSION, self.path)
                return stored_json.convert(fields, _Start)
        return None

    def _merged(
        self, header: Header | None, numbered: dict[bytes, _Numbered], own: set[bytes]
    ) -> Contents:
        ordered = sorted(numbered.values(), key=lambda item: item.position.line)
        self._synced = len(ordered)
        self._last_number = ordered[-1].position.line if ordered else 0
        from_spare = (item.line for text, item in numbered.items() if text not in own)
        return Contents(
            header,
            [item.line for item in ordered],
            is_damaged=any(not isinstance(line, Event) for line in from_spare),
            has_hole=not header
            or any(item.position.after > found for found, item in enumerate(ordered)),
        )

    def _of_earlier_version(
        self, header: Header | None, texts: list[bytes], numbered: dict[bytes, _Numbered]
    ) -> Contents:
        """Versions 1 to 3 have no checksums, but for the lines that we have added since.

        A crash ends the run, so a line was not torn if the same run went on after it.
        """
        contents = Contents(header)
        after_bad_line = False
        for text in texts:
            if not text or text in numbered:
                continue
            try:
                line = _plain_line(text, header)
            except ValueError:
                # The run does go on after it has failed to write a `Left`.
                after_bad_line |= not text.startswith((b'{"kind": "left"', b'{"left"'))
                contents.has_hole |= not _may_be_torn(text)
                continue
            is_of_the_run = isinstance(line, Intent) or line == Event("finished")
            contents.has_hole |= after_bad_line and is_of_the_run
            contents.lines.append(line)
        added = self._merged(header, numbered, set(numbered))
        contents.lines += added.lines
        contents.has_hole |= added.has_hole
        return contents


def numbers_in(folder: Path) -> list[int]:
    """`glob` would take a folder that it may not read for empty, and a number would be reused."""
    try:
        files = list(folder.iterdir())
    except FileNotFoundError:
        return []
    ours = (file for file in files if file.suffix in (_SUFFIX, _SPARE_SUFFIX))
    return sorted({int(file.stem) for file in ours if file.stem.isdecimal()})


def _kind_of(start: _Start) -> tuple[int, str]:
    return start.version, start.action


def _sound_lines(texts: list[bytes]) -> dict[bytes, _Numbered]:
    found = {}
    for text in dict.fromkeys(texts):
        if stored_json.has_its_checksum(text):
            with suppress(ValueError):
                fields = json.loads(text)
                found[text] = _Numbered(stored_json.convert(fields, _Position), _line(fields))
    return found


def _line(fields: object) -> Line:
    return stored_json.convert([fields], list[Line])[0]


def _plain_line(text: bytes, header: Header | None) -> Line:
    fields = json.loads(text)
    if not isinstance(fields, dict) or "crc" in fields:
        raise ValueError("It is no line, or fails its checksum")
    line = _line({"kind": _kind_in_version_1(fields, header), **fields})
    if isinstance(line, RemovalIntent) and not _agrees_with_itself(line):
        raise ValueError("Its path is garbled")
    return line


def _agrees_with_itself(intent: RemovalIntent) -> bool:
    """Its folder is written twice, and in a quarantine its name too."""
    folder, name = os.path.split(intent.path)
    stored_name = os.path.basename(intent.stored or name)
    return (folder, name) == (os.path.dirname(intent.temporary), stored_name)


def _kind_in_version_1(fields: dict[str, object], header: Header | None) -> str:
    for kind in "left", "event", "links":
        if kind in fields:
            return kind
    if fields.get("stored"):  # a version that was dropped in a review, whatever the action
        return "quarantine"
    return header.action if header else "delete"  # whose undo overwrites nothing


def _may_be_torn(text: bytes) -> bool:
    """Whether it looks like the start of a line."""
    is_plain = text.isascii() and text.decode().isprintable()
    return is_plain and b'{"'.startswith(text[:2]) and text.count(b"{") > text.count(b"}")
