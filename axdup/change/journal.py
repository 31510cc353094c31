"""The journal of a clean: JSON lines, synced before the files that they name are touched."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from axdup.formats import records
from axdup.fs.atomic import replacing, sync, sync_folder
from axdup.fs.errors import reason
from axdup.model.display import quote
from axdup.model.errors import AxdupError
from axdup.model.journal import (
    Event,
    EventName,
    Header,
    ImportIntent,
    Intent,
    Left,
    Line,
    Links,
    RemovalIntent,
    RepairIntent,
    Repeat,
    Verified,
)

VERSION = 3
_WITHOUT_REPAIRS = 2  # other journals keep this version, so that earlier releases can undo them
REPAIR = "repair"
IMPORT = "import"  # the action of an import's journal


@dataclass
class Journal:
    file: Path
    number: int
    time: str
    action: str
    intents: list[Intent] = field(default_factory=list)  # but those known not to be carried out
    events: set[EventName] = field(default_factory=set)
    taken_back: list[Intent] = field(default_factory=list)  # known not to be carried out
    lost: frozenset[str] = frozenset()  # the paths that the last undo found no bytes for
    _links: dict[str, Sequence[str]] = field(default_factory=dict)  # by each of the names
    _paths_by_inode: dict[str, list[str]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        command = self.action if self.action in (IMPORT, REPAIR) else "clean"
        return f"{command}-{self.number}"

    @property
    def status(self) -> str:
        if self.lost:
            return "partly undone"
        for event in "undone", "partly undone", "purged", "finished":
            if event in self.events:
                return event
        return "interrupted"

    @property
    def can_be_undone(self) -> bool:
        return bool(self.intents) and "undone" not in self.events

    @property
    def removals(self) -> list[RemovalIntent]:
        return [intent for intent in self.intents if isinstance(intent, RemovalIntent)]

    @property
    def imports(self) -> list[ImportIntent]:
        return [intent for intent in self.intents if isinstance(intent, ImportIntent)]

    @property
    def repairs(self) -> list[RepairIntent]:
        return [intent for intent in self.intents if isinstance(intent, RepairIntent)]

    def add(self, intents: Sequence[Intent], links: Sequence[Links]) -> None:
        self._append_or_stop([*links, *intents])
        self.index(intents, links)

    def add_digests(self, lines: Sequence[Verified]) -> None:
        """The intents have them once the journal is loaded again."""
        self._append_or_stop(lines)

    def add_repeats(self, lines: Sequence[Repeat]) -> None:
        if lines:
            self._append_or_stop(lines)

    def index(self, intents: Sequence[Intent], links: Iterable[Links]) -> None:
        self.intents += intents
        for intent in intents:
            if isinstance(intent, RemovalIntent):
                self._paths_by_inode.setdefault(intent.inode, []).append(intent.path)
        for line in links:
            self._links.update(dict.fromkeys(line.links, line.links))

    def names_of(self, intent: RemovalIntent) -> list[str]:
        """The paths that were hard links to one file with the intent's."""
        return [*self._links.get(intent.path, ()), *self._paths_by_inode.get(intent.inode, ())]

    def take_back(self, intents: Sequence[Intent]) -> None:
        """Spares an undo from looking at these, so a full disk here is no failure."""
        if not intents:
            return
        names = {intent.temporary for intent in intents}
        self.intents = [intent for intent in self.intents if intent.temporary not in names]
        self.taken_back += intents
        with suppress(OSError):
            self._append([Left(name) for name in sorted(names)])

    def note(self, event: EventName, lost: list[str] | None = None) -> None:
        """For the history only, so a full disk here is no failure."""
        line = Event(event, lost)
        self.take_in(line)
        with suppress(OSError):
            self._append([line])

    def take_in(self, line: Event) -> None:
        self.events.add(line.event)
        if line.lost is not None:
            self.lost = frozenset(line.lost)

    def _append_or_stop(self, lines: Sequence[Intent | Line]) -> None:
        try:
            self._append(lines)
        except OSError as error:
            raise AxdupError(
                f"Cannot write the journal {quote(str(self.file))}: {reason(error)}."
                " Stopped there; nothing is lost."
            ) from None

    def _append(self, lines: Sequence[Intent | Line]) -> None:
        # The first newline ends a line that a crash may have torn.
        text = "\n" + "".join(records.dumps(line) + "\n" for line in lines)
        with open(self.file, "ab") as file:
            file.write(text.encode())
            file.flush()
            sync(file.fileno())


def begin(folder: Path, action: str) -> Journal:
    folder.mkdir(0o700, exist_ok=True)
    number = 1 + max(map(_number, _files(folder)), default=0)
    header = Header(datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"), action)
    journal = Journal(folder / f"{number}.jsonl", number, header.time, action)
    version = VERSION if action == REPAIR else _WITHOUT_REPAIRS
    with replacing(journal.file) as file:
        file.write(records.dumps(header, format="axdup-journal", version=version).encode())
    sync_folder(str(folder))
    sync_folder(str(folder.parent))
    return journal


def load_all(folder: Path) -> list[Journal]:
    """Oldest first."""
    return [_load(file) for file in sorted(_files(folder), key=_number)]


def known_copies(journals: Sequence[Journal]) -> dict[str, dict[str, None]]:
    """For each digest, the paths that held it, the latest first."""
    copies: dict[str, dict[str, None]] = defaultdict(dict)
    for journal in reversed(journals):
        for intent in journal.removals:
            copies[intent.keeper_digest or intent.digest][intent.keeper] = None
            copies[intent.digest][intent.path] = None
        for imported in journal.imports:
            if imported.digest and not imported.composed:
                copies[imported.digest].update({imported.path: None, imported.source: None})
    return copies


def _files(folder: Path) -> list[Path]:
    """`glob` would take a folder that it may not read for empty, and a number would be reused."""
    try:
        files = list(folder.iterdir())
    except FileNotFoundError:
        return []
    return [file for file in files if file.suffix == ".jsonl" and file.stem.isdecimal()]


def _number(file: Path) -> int:
    return int(file.stem)


def _load(file: Path) -> Journal:
    try:
        header, lines = _read(file)
    except ValueError:
        raise AxdupError(
            f"The journal {quote(str(file))} is damaged. Move it away to go on."
        ) from None
    journal = Journal(file, _number(file), header.time, header.action)
    left = {line.left for line in lines if isinstance(line, Left)}
    digests = {line.temporary: line.digest for line in lines if isinstance(line, Verified)}
    intents: list[Intent] = []
    for line in lines:
        if isinstance(line, ImportIntent):
            line = replace(line, digest=digests.get(line.temporary))
        if isinstance(line, Event):
            journal.take_in(line)
        elif isinstance(line, Intent):
            if line.temporary in left or line.path in left:
                journal.taken_back.append(line)
            else:
                intents.append(line)
    journal.index(intents, [line for line in lines if isinstance(line, Links)])
    return journal


def _read(file: Path) -> tuple[Header, list[Line]]:
    """Raises ValueError if it is no journal."""
    parsed = []
    for text in file.read_bytes().splitlines():
        with suppress(ValueError):  # torn before its sync, so nothing was done on its word
            parsed.append(json.loads(text))
    first, *others = parsed
    records.version_of(first, VERSION, file)
    header = records.convert(first, Header)
    tagged = [_with_kind(fields, header) for fields in others]
    return header, records.convert(tagged, list[Line])


def _with_kind(fields: object, header: Header) -> object:
    """The lines of version 1 do not name their kind."""
    if not isinstance(fields, dict) or "kind" in fields:
        return fields
    for kind in "left", "event", "links":
        if kind in fields:
            return {**fields, "kind": kind}
    # A version that was dropped in a review went to quarantine, whatever the action.
    return {**fields, "kind": "quarantine" if fields.get("stored") else header.action}
