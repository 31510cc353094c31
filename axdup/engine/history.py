"""Earlier scans: Urd sessions, each with a record in its build job."""

import json
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from axdup.engine import urdlog
from axdup.engine.server import short_temporary_folder
from axdup.engine.state import URD_USER, WORKDIR, State
from axdup.formats import from_json
from axdup.model.display import quote
from axdup.model.errors import AxdupError
from axdup.model.report import Report, Run, Skipped, Stats
from axdup.model.settings import Settings

RECORD = "session.json"
VERSION = 1  # of the record
SCANS = "scan"  # the Urd list

_INVENTORY_VERSION = 1
_RESULT = "result.pickle"
_UNPLUGGED = "It held files and is now empty, so its drive is probably unplugged"


class Place(NamedTuple):
    """A root, or a mount point below one, that has held files."""

    path: str
    identity: str | None  # of the folder that held them
    is_mount: bool
    unplugged: bool = False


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
    settings: Settings
    places: tuple[Place, ...] | None

    @property
    def unplugged(self) -> list[Skipped]:
        return [Skipped(place.path, _UNPLUGGED) for place in self.places or () if place.unplugged]

    def file(self, method: str, name: str) -> Path:
        return self.workdir / self.entry.jobs[method] / name

    def report(self) -> Report:
        report = from_json.load(self.file("duplicates", "duplicates.json"))
        return replace(
            report,
            skipped=(*self.unplugged, *report.skipped),
            run=self.run,
            possibly_corrupt=self.possibly_corrupt,
        )

    def inventory(self, name: str = _RESULT) -> Any:
        result = _load_inventory(self.file("inventory", _RESULT))
        return (
            result if name == _RESULT else pickle.loads(self.file("inventory", name).read_bytes())
        )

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
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            record = _load_record(state.workdir / entry.build_job / RECORD)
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
                    settings=_settings(record),
                    places=tuple(Place(**p) for p in record["places"])
                    if "places" in record
                    else None,
                )
            )
    return found


def _settings(record: Any) -> Settings:
    stored = {"roots": record["roots"], **record.get("settings", {})}
    return Settings.from_options(
        {f.name: stored[f.name] for f in fields(Settings) if f.name in stored}
    )


def _load_record(path: Path) -> Any:
    return _unless_newer(json.loads(path.read_bytes()), VERSION, path)


def _load_inventory(path: Path) -> Any:
    return _unless_newer(pickle.loads(path.read_bytes()), _INVENTORY_VERSION, path)


def _unless_newer(stored: Any, newest: int, path: Path) -> Any:
    if stored["version"] not in range(newest + 1):
        raise AxdupError(
            f"{quote(str(path))} was written by a newer axdup. Upgrade, or use --state."
        )
    return stored


def refuse_newer(job: Path) -> None:
    """What a newer release wrote is not ours to delete. What is torn may go."""
    with suppress(OSError, ValueError, LookupError, TypeError, EOFError, pickle.UnpicklingError):
        if (job / "folders.pickle").exists():
            _load_inventory(job / _RESULT)
        else:
            _load_record(job / RECORD)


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
