"""One slice's share of a subjob: read what is not known yet, and store what was learnt."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from axdup.model.report import Skipped
from axdup.scan.model import INODE, NAME, SIZE, File, Folder, Kind
from axdup.scan.reading import bytes_to_read, read_all
from axdup.scan.store import GENERATION, DigestStore, Hashes

_SAVE_SECONDS = 2.0  # how much reading an interruption can cost
_OPEN_COST = 64 * 1024  # opening a file takes about as long as reading this much

Item: TypeAlias = tuple[int, File]  # the number of a folder in the task, and one of its files


class Task(NamedTuple):
    """Files to hash: those of a whole scan, or of one subjob."""

    kind: Kind
    folders: list[Folder]
    known: list[Hashes]  # for each folder; these files are not read
    doubted: list[Hashes]  # what a rehash compares with
    readers: int

    def only(self, numbers: list[int]) -> "Task":
        return self._replace(
            folders=[self.folders[number] for number in numbers],
            known=[self.known[number] for number in numbers],
            doubted=[self.doubted[number] for number in numbers],
        )


@dataclass
class Tally:
    """What reading cost, and what went wrong."""

    bytes_read: int = 0
    files_hashed: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    corrupt: list[str] = field(default_factory=list)  # other bytes, with the same size and times
    reusable: bool = True
    read_here: int = 0  # files that a cluster left to this machine

    def add(self, others: Iterable["Tally"]) -> "Tally":
        for other in others:
            self.bytes_read += other.bytes_read
            self.files_hashed += other.files_hashed
            self.skipped += other.skipped
            self.corrupt += other.corrupt
            self.reusable &= other.reusable
        return self


def share_out(task: Task, slices: int) -> list[list[Item]]:
    """For each slice, a run of the files to read: in inode order, and of about equal cost."""
    items = [
        (number, file)
        for number, (folder, known) in enumerate(zip(task.folders, task.known, strict=True))
        for file in folder.files
        if file not in known
    ]
    items.sort(key=lambda item: item[1][INODE])
    costs = [_OPEN_COST + (file[SIZE] if task.kind == "digest" else 0) for _, file in items]
    shares: list[list[Item]] = [[] for _ in range(slices)]
    working, total, done = min(slices, task.readers), sum(costs), 0
    for item, cost in zip(items, costs, strict=True):
        shares[(done + cost // 2) * working // total].append(item)
        done += cost
    return shares


def hash_share(
    task: Task, share: list[Item], slices: int, workdir: str
) -> tuple[list[bytes | None], Tally]:
    """A hash for each item, or None where the tally says why not."""
    prefixes = [folder.prefix for folder in task.folders]
    requests = [(prefixes[number] + file[NAME], file) for number, file in share]
    values: list[bytes | None] = []
    tally = Tally()
    learnt: dict[int, Hashes] = {}
    saved = time.monotonic()
    for outcomes in read_all(task.kind, requests, max(1, task.readers // slices)):
        items = share[len(values) : len(values) + len(outcomes)]
        for (number, file), outcome in zip(items, outcomes, strict=True):
            if isinstance(outcome, str):
                tally.skipped.append(Skipped(prefixes[number] + file[NAME], outcome))
                tally.reusable = False
                values.append(None)
                continue
            value, settled = outcome
            values.append(value)
            tally.bytes_read += bytes_to_read(task.kind, file[SIZE])
            known = task.doubted[number].get(file)
            if known and known != value:
                tally.corrupt.append(prefixes[number] + file[NAME])
                _withdraw(task.folders[number], file, workdir)
            if not settled:
                tally.reusable = False
            elif known != value:
                learnt.setdefault(number, {})[file] = value
        if time.monotonic() - saved > _SAVE_SECONDS:
            _save(task, learnt, workdir)
            saved = time.monotonic()
    _save(task, learnt, workdir)
    if task.kind == "digest":
        tally.files_hashed = len(values) - len(tally.skipped)
    return values, tally


def by_folder(task: Task, share: list[Item], values: list[bytes | None]) -> dict[int, list[Any]]:
    """For each folder in the share, a value or None for each of its files. Quick to pickle."""
    found: dict[int, dict[str, bytes | None]] = defaultdict(dict)
    for (number, file), value in zip(share, values, strict=True):
        found[number][file[NAME]] = value
    return {n: [found[n].get(file[NAME]) for file in task.folders[n].files] for n in found}


def _save(task: Task, learnt: dict[int, Hashes], workdir: str) -> None:
    if learnt:
        with DigestStore(workdir) as store:
            store.remember(task.kind, ((task.folders[n], hashes) for n, hashes in learnt.items()))
        learnt.clear()


def _withdraw(folder: Folder, file: File, workdir: str) -> None:
    with DigestStore(workdir) as store:
        store.set_counter(GENERATION, store.counter(GENERATION) + 1)
        store.remember("sample", [(folder, {file: b""})])
