"""Earlier scans: Urd sessions, each with a record in its build job."""

import json
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from axdup.engine import urdlog
from axdup.engine.server import short_temporary_folder
from axdup.engine.state import URD_USER, WORKDIR, State
from axdup.errors import AxdupError
from axdup.report import from_json
from axdup.report.model import Report, Run, Stats

RECORD = "session.json"
SCANS = "scan"  # the Urd list


@dataclass(frozen=True)
class Session:
    number: int
    timestamp: str  # UTC
    roots: tuple[str, ...]
    full: bool
    stats: Stats
    groups: int
    skipped: int
    summary: str
    run: Run
    possibly_corrupt: tuple[str, ...]
    warning: str
    workdir: Path
    entry: urdlog.Entry

    def file(self, method: str, name: str) -> Path:
        return self.workdir / self.entry.jobs[method] / name

    def report(self) -> Report:
        report = from_json.load(self.file("duplicates", "duplicates.json"))
        return replace(report, run=self.run, possibly_corrupt=self.possibly_corrupt)

    def inventory(self, name: str = "result.pickle") -> Any:
        return pickle.loads(self.file("inventory", name).read_bytes())

    def rows(self, *columns: str) -> Iterator[Any]:
        """The files that have a digest."""
        from accelerator import g, job

        g.running = "shell"
        with tempfile.TemporaryDirectory(dir=short_temporary_folder()) as folder:
            alias = job.WORKDIRS[WORKDIR] = f"{folder}/workdir"  # the engine needs a UTF-8 path
            Path(alias).symlink_to(self.workdir)
            dataset = job.Job(self.entry.jobs["dataset_sort"]).dataset()
            for sliceno in range(len(dataset.lines)):
                yield from dataset.iterate(sliceno, columns)


def log_of(state: State, name: str) -> Path:
    return state.urd / URD_USER / f"{name}.urd"


def sessions(state: State, name: str = SCANS) -> list[Session]:
    """Oldest first. One whose record was pruned, or torn by a power cut, is left out."""
    found = []
    for entry in urdlog.read(log_of(state, name)):
        with suppress(FileNotFoundError, ValueError):
            record = json.loads((state.workdir / entry.build_job / RECORD).read_bytes())
            found.append(
                Session(
                    number=record["number"],
                    timestamp=entry.timestamp,
                    roots=tuple(record["roots"]),
                    full=record["full"],
                    stats=Stats(**record["stats"]),
                    groups=record["groups"],
                    skipped=record["skipped"],
                    summary=record["summary"],
                    run=Run(**record["run"]),
                    possibly_corrupt=tuple(record["possibly_corrupt"]),
                    warning=record.get("warning", ""),
                    workdir=state.workdir,
                    entry=entry,
                )
            )
    return found


def report_from(state: State, file: Path | None) -> Report:
    return from_json.load(file) if file else find(state).report()


def find(state: State, name: str | None = None) -> Session:
    """A scan by its number or the start of its timestamp; by default, the latest."""
    scans = sessions(state)
    if not scans:
        raise AxdupError("There is no scan yet. Run `axdup scan FOLDER` first.")
    for scan in reversed(scans):
        if name in (None, str(scan.number)):
            return scan
        if name and "-" in name and scan.timestamp.startswith(name.replace(" ", "T").rstrip("Z")):
            return scan
    raise AxdupError(f"There is no scan {name!r}. `axdup history` lists them.")
