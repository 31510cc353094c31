"""The journal of a clean: JSON lines, synced before the files that they name are touched."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from axdup.change.journal_file import JournalFile, numbers_in
from axdup.change.remounts import DiskNotes, Remounts
from axdup.display import quote
from axdup.fs.errors import reason
from axdup.fs.volumes import Volumes
from axdup.model.errors import AxdupError
from axdup.model.journal import (
    BroughtBack,
    Event,
    EventName,
    Header,
    ImportIntent,
    Intent,
    Left,
    Line,
    Links,
    MirrorCopyIntent,
    MirrorIntent,
    Recovered,
    RemovalIntent,
    RepairIntent,
    Undoing,
    Verified,
)

BACKUP = "backup"
REPAIR = "repair"
IMPORT = "import"  # the action of an import's journal


@dataclass
class Journal:
    file: JournalFile | None  # None for a quarantine whose journal is lost
    number: int
    time: str
    action: str
    intents: list[Intent] = field(default_factory=list)  # but those in the two lists below
    events: set[EventName] = field(default_factory=set)
    taken_back: list[Intent] = field(default_factory=list)  # known not to be carried out
    brought_back: list[Intent] = field(default_factory=list)  # by `undo --only`
    lost: frozenset[str] = frozenset()  # the paths that the last undo found no bytes for
    is_damaged: bool = False
    has_hole: bool = False  # whether the damage has cost lines that its spare lacks too
    has_header: bool = True  # without it, `time` is only known not to be too early
    lost_name: str = ""  # what a lost journal was called
    _remounts: Remounts = field(default_factory=Remounts)
    _disk_notes: DiskNotes = field(default_factory=DiskNotes)
    _links: dict[str, Sequence[str]] = field(default_factory=dict)  # by each of the names
    _paths_by_inode: dict[str, list[str]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        command = self.action if self.action in (BACKUP, IMPORT, REPAIR) else "clean"
        return self.lost_name or f"{command}-{self.number}"

    @property
    def is_unreadable(self) -> bool:
        return bool(self.file and self.file.is_unreadable)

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
        return (bool(self.intents) or self.has_hole) and "undone" not in self.events

    @property
    def shown_status(self) -> str:
        if self.is_damaged and "undone" not in self.events:
            return "damaged"
        return "partly undone" if self.brought_back and self.status == "finished" else self.status

    @property
    def all_intents(self) -> list[Intent]:
        """Even one that was taken back may have left a folder."""
        return self.intents + self.taken_back + self.brought_back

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
        self.add_lines([*self._disk_notes.new_for(intents), *links, *intents])
        if self.action == BACKUP:  # it may have a million, and its run looks only at these again
            intents = [intent for intent in intents if intent.stored]
        self.index(intents, links)

    def add_lines(self, lines: Sequence[Intent | Line]) -> None:
        """Nothing may be done that the journal lacks, so a failure here stops the command."""
        try:
            self._append(lines)
        except OSError as error:
            assert self.file
            raise AxdupError(
                f"Cannot write the journal {quote(str(self.file.path))}: {reason(error)}."
                " Stopped there; nothing is lost."
            ) from None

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
            self._append([Left(self._remounts.as_written(name)) for name in sorted(names)])

    def note_brought_back(self, intents: Sequence[Intent]) -> None:
        """An undo can run twice, so a full disk here is no failure."""
        names = {intent.temporary for intent in intents}
        self.intents = [intent for intent in self.intents if intent.temporary not in names]
        self.brought_back += intents
        with suppress(OSError):
            self._append([BroughtBack(self._remounts.as_written(name)) for name in sorted(names)])

    def note(self, event: EventName, lost: list[str] | None = None) -> None:
        """For the history only, so a full disk here is no failure."""
        line = Event(event, lost and list(map(self._remounts.as_written, lost)))
        self.take_in(line)
        with suppress(OSError):
            self._append([line])

    def note_recovered(self) -> None:
        """Spares later commands from reading it, so a full disk here is no failure."""
        with suppress(OSError):
            self._append([Recovered()])

    def note_undoing(self, *, is_over: bool) -> None:
        """An undo may be what frees the disk, so a full one here is no failure."""
        with suppress(OSError):
            self._append([Undoing(is_over)])

    def take_in(self, line: Event) -> None:
        self.events.add(line.event)
        if line.lost is not None:
            self.lost = frozenset(map(self._remounts.now, line.lost))

    def _append(self, lines: Sequence[Intent | Line]) -> None:
        if self.file and lines:
            self.file.append(lines)

    def remove(self) -> None:
        if self.file:
            self.file.remove()


def begin(folder: Path, action: str, time: str | None = None) -> Journal:
    folder.mkdir(0o700, exist_ok=True)
    number = 1 + max(numbers_in(folder), default=0)
    header = Header(time or _as_time(datetime.now(UTC)), action)
    file = JournalFile(folder, number)
    file.create(header)
    return Journal(file, number, header.time, action)


def load_all(folder: Path, *, with_backups: bool = False) -> list[Journal]:
    """Oldest first. Their paths are those that the files have where their disks are now.

    A backup's journal is long, and only an undo, a purge and the history have a use for it.
    """
    return _load_if(folder, lambda file: with_backups or file.action() != BACKUP)


def load_interrupted(folder: Path) -> list[Journal]:
    logs = _load_if(folder, lambda file: not file.needs_no_recovery())
    return [log for log in logs if log.status == "interrupted"]


def half_undone_paths(folder: Path) -> set[str]:
    """Those of the imports whose undo was killed, unless a later import has taken them."""
    paths: set[str] = set()
    volumes = Volumes()
    for number in numbers_in(folder):
        file = JournalFile(folder, number)
        if file.has_unfinished_undo():
            paths |= {intent.path for intent in _load(file, number, volumes).intents}
        elif paths and file.action() == IMPORT:
            paths -= {intent.path for intent in _load(file, number, volumes).intents}
    return paths


def _load_if(folder: Path, is_wanted: Callable[[JournalFile], bool]) -> list[Journal]:
    volumes = Volumes()
    files = {number: JournalFile(folder, number) for number in numbers_in(folder)}
    return [_load(file, number, volumes) for number, file in files.items() if is_wanted(file)]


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


def _as_time(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%S")


def _load(file: JournalFile, number: int, volumes: Volumes) -> Journal:
    contents = file.read()
    lines = contents.lines
    header = contents.header or _likely_header(file, lines)
    remounts = Remounts(lines, volumes)
    journal = Journal(file, number, header.time, header.action, _remounts=remounts)
    journal.is_damaged, journal.has_hole = contents.is_damaged, contents.has_hole
    journal.has_header = contents.header is not None
    left = {line.left for line in lines if isinstance(line, Left)}
    back = {line.temporary for line in lines if isinstance(line, BroughtBack)}
    digests = {line.temporary: line.digest for line in lines if isinstance(line, Verified)}
    intents: list[Intent] = []
    for line in lines:
        if isinstance(line, ImportIntent | MirrorCopyIntent):
            line = replace(line, digest=digests.get(line.temporary))
        if isinstance(line, Event):
            journal.take_in(line)
        elif isinstance(line, Intent) and line.temporary in back:
            journal.brought_back.append(remounts.followed(line))
        elif isinstance(line, Intent):
            is_left = line.temporary in left or line.path in left
            (journal.taken_back if is_left else intents).append(remounts.followed(line))
    links = (line.links for line in lines if isinstance(line, Links))
    journal.index(intents, [Links(list(map(remounts.now, names))) for names in links])
    return journal


def _likely_header(file: JournalFile, lines: Sequence[Line]) -> Header:
    """Its time is no earlier than the true one, so `purge --older-than` takes nothing too soon."""
    written = datetime.now(UTC)
    with suppress(OSError):
        written = datetime.fromtimestamp(file.path.stat().st_mtime, UTC)
    intents = (line for line in lines if isinstance(line, Intent))
    actions = (BACKUP if isinstance(x, MirrorIntent) else x.action for x in intents)
    return Header(_as_time(written), next(actions, "quarantine"))
