"""The journal of a clean: JSON lines, synced before the files that they name are touched."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from axdup.atomic import replacing, sync_folder
from axdup.display import quote
from axdup.errors import AxdupError

VERSION = 1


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
    temporary: str  # the only temporary name that is used beside the path
    stored: str | None  # the place in quarantine
    keeper_digest: str | None = None  # if the keeper is another version, chosen in a review


@dataclass
class Journal:
    file: Path
    number: int
    time: str
    action: str
    intents: list[Intent] = field(default_factory=list)  # but those known not to be carried out
    events: set[str] = field(default_factory=set)  # of finished, undone and purged

    @property
    def name(self) -> str:
        return f"clean-{self.number}"

    @property
    def status(self) -> str:
        return next(
            (e for e in ("undone", "purged", "finished") if e in self.events), "interrupted"
        )

    def append(self, records: Iterable[dict[str, Any]]) -> None:
        # The first newline ends a line that a crash may have torn.
        text = "\n" + "".join(json.dumps(record) + "\n" for record in records)
        with open(self.file, "ab") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())

    def note(self, event: str) -> None:
        """For the history only, so a full disk here is no failure."""
        self.events.add(event)
        with suppress(OSError):
            self.append([{"event": event}])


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
    left = {record["left"] for record in records if "left" in record}
    names = {item.name for item in fields(Intent)}
    return Journal(
        *(file, _number(file), records[0]["time"], records[0]["action"]),
        intents=[
            Intent(**{name: value for name, value in record.items() if name in names})
            for record in records
            if "path" in record and record["path"] not in left
        ],
        events={record["event"] for record in records if "event" in record},
    )
