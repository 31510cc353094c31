"""The journal of a clean: JSON lines, synced before the files that they name are touched."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from axdup.fs.atomic import replacing, sync, sync_folder
from axdup.model.display import quote
from axdup.model.errors import AxdupError

VERSION = 2


@dataclass(frozen=True)
class Intent:
    """All that is needed to bring one file back."""

    path: str
    keeper: str
    digest: str
    size: int
    mode: int
    uid: int
    gid: int
    atime_ns: int
    mtime_ns: int
    inode: str  # with the device; equal for hard links to one file
    keeper_inode: int
    xattrs: dict[str, str]  # values in base64
    temporary: str  # the name beside the path under which a link or a copy is made
    stored: str | None  # the place in quarantine
    keeper_digest: str | None = None  # if the keeper is another version, chosen in a review
    # Version 1 has no volumes.
    volume: str | None = None
    keeper_volume: str | None = None
    stored_volume: str | None = None

    @property
    def aside(self) -> str:
        """The name that the file has while its keeper is proved to be another file."""
        return self.temporary.removesuffix(".tmp") + ".aside"


@dataclass
class Journal:
    file: Path
    number: int
    time: str
    action: str
    intents: list[Intent] = field(default_factory=list)  # but those known not to be carried out
    events: set[str] = field(default_factory=set)  # of finished, undone and purged
    taken_back: list[Intent] = field(default_factory=list)  # known not to be carried out
    lost: frozenset[str] = frozenset()  # the paths that the last undo found no bytes for
    _links: dict[str, Sequence[str]] = field(default_factory=dict)  # by each of the names
    _paths_by_inode: dict[str, list[str]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"clean-{self.number}"

    @property
    def status(self) -> str:
        if self.lost:
            return "partly undone"
        return next(
            (e for e in ("undone", "purged", "finished") if e in self.events), "interrupted"
        )

    def add(self, intents: Sequence[Intent], links: Sequence[Sequence[str]]) -> None:
        """`links` has the names of each file that has several."""
        self._append([*({"links": names} for names in links), *map(vars, intents)])
        self.index(intents, links)

    def index(self, intents: Sequence[Intent], links: Iterable[Sequence[str]]) -> None:
        self.intents += intents
        for intent in intents:
            self._paths_by_inode.setdefault(intent.inode, []).append(intent.path)
        for names in links:
            self._links.update(dict.fromkeys(names, names))

    def names_of(self, intent: Intent) -> list[str]:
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
            self._append({"left": name} for name in sorted(names))

    def note_undone(self, lost: Sequence[str]) -> None:
        self.events.add("undone")
        self.lost = frozenset(lost)
        with suppress(OSError):
            self._append([{"event": "undone", "lost": lost}])

    def _append(self, records: Iterable[dict[str, Any]]) -> None:
        # The first newline ends a line that a crash may have torn.
        text = "\n" + "".join(json.dumps(record) + "\n" for record in records)
        with open(self.file, "ab") as file:
            file.write(text.encode())
            file.flush()
            sync(file.fileno())

    def note(self, event: str) -> None:
        """For the history only, so a full disk here is no failure."""
        self.events.add(event)
        with suppress(OSError):
            self._append([{"event": event}])


def begin(folder: Path, action: str) -> Journal:
    folder.mkdir(0o700, exist_ok=True)
    number = 1 + max(map(_number, _files(folder)), default=0)
    time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S")
    journal = Journal(folder / f"{number}.jsonl", number, time, action)
    header = {"format": "axdup-journal", "version": VERSION, "time": time, "action": action}
    with replacing(journal.file) as file:
        file.write(json.dumps(header).encode())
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
        for intent in journal.intents:
            copies[intent.keeper_digest or intent.digest][intent.keeper] = None
            copies[intent.digest][intent.path] = None
    return copies


def _files(folder: Path) -> list[Path]:
    return [file for file in folder.glob("*.jsonl") if file.stem.isdecimal()]


def _number(file: Path) -> int:
    return int(file.stem)


def _load(file: Path) -> Journal:
    records = []
    for line in file.read_bytes().splitlines():
        with suppress(ValueError):  # torn before its sync, so nothing was done on its word
            records.append(json.loads(line))
    if not records or "version" not in records[0]:
        raise AxdupError(f"The journal {quote(str(file))} is damaged. Move it away to go on.")
    if records[0]["version"] > VERSION:
        raise AxdupError(f"{quote(str(file))} was written by a newer axdup. Upgrade axdup.")
    journal = Journal(file, _number(file), records[0]["time"], records[0]["action"])
    # Version 1 names an intent that was not carried out by its path.
    left = {record["left"] for record in records if "left" in record}
    names = {item.name for item in fields(Intent)}
    intents: list[Intent] = []
    for record in records:
        if "path" in record:
            intent = Intent(**{name: value for name, value in record.items() if name in names})
            not_done = intent.temporary in left or intent.path in left
            (journal.taken_back if not_done else intents).append(intent)
        elif "event" in record:
            journal.events.add(record["event"])
            journal.lost = frozenset(record.get("lost", journal.lost))
    journal.index(intents, [record["links"] for record in records if "links" in record])
    return journal
