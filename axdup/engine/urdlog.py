"""Urd's log files, read and trimmed with no server. Urd itself cannot expire or mend entries."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from axdup.fs.atomic import replacing


class Entry(NamedTuple):
    timestamp: str
    jobs: dict[str, str]  # by method
    build_job: str


def _parse(line: bytes) -> Entry | None:
    """None for a line that is whole but adds nothing. ValueError for a torn one."""
    version, _, action, timestamp, *rest = line.decode().split("\t")
    if version != "4" or not line.endswith(b"\n"):
        raise ValueError
    if action != "add":
        return None
    _, dependencies, jobs, _, caption, build_job = rest
    json.loads(f"[{dependencies}, {caption}]")
    return Entry(timestamp, dict(json.loads(jobs)), json.loads(build_job))


def _lines(path: Path) -> list[bytes]:
    return path.read_bytes().splitlines(keepends=True) if path.exists() else []


def _whole(lines: list[bytes]) -> list[tuple[bytes, Entry | None]]:
    found = []
    for line in lines:
        try:
            found.append((line, _parse(line)))
        except ValueError:
            continue
    return found


def read(path: Path) -> list[Entry]:
    return [entry for _, entry in _whole(_lines(path)) if entry]


def repeat(path: Path, entry: Entry, timestamp: str) -> None:
    """Add an entry with the same jobs as another."""
    line = next(line for line, other in _whole(_lines(path)) if other == entry)
    version, _, action, _, *rest = line.split(b"\t")
    with path.open("ab") as file:
        file.write(b"\t".join([version, timestamp.encode(), action, timestamp.encode(), *rest]))


def trim(path: Path, keep: Callable[[Entry], bool]) -> None:
    """Drop the torn lines, and the entries that are not to be kept."""
    lines = _lines(path)
    kept = [line for line, entry in _whole(lines) if entry is None or keep(entry)]
    if kept != lines:
        with replacing(path) as file:
            file.writelines(kept)
