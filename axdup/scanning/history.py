"""Earlier scans: Urd sessions, each with a record in its build job."""

import json
import pickle
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from axdup.catalogue import report_file
from axdup.catalogue.state_folder import URD_USER, State
from axdup.engine import inventories, urdlog
from axdup.model import stored_json
from axdup.model.errors import AxdupError
from axdup.model.inventory import Inventory
from axdup.model.report import Report, Run, Skipped, Stats
from axdup.model.settings import Settings

RECORD = "session.json"
VERSION = 2  # of the record. Version 1 lacks the fields that have a default
SCANS = "scan"  # the Urd list

_UNPLUGGED = "It held files and is now empty, so its drive is probably unplugged"


@dataclass(frozen=True)
class Place:
    """A root, or a mount point below one, that has held files."""

    path: str
    identity: str | None  # of the folder that held them
    is_mount: bool
    unplugged: bool = False


@dataclass(frozen=True, kw_only=True)
class Record:
    number: int
    roots: tuple[str, ...]
    full: bool
    settings: Settings
    summary: str
    stats: Stats
    groups: int
    skipped: int
    possibly_corrupt: tuple[str, ...]
    run: Run
    warning: str = ""
    places: tuple[Place, ...] | None = None
    listing: str = ""  # the key of its files in the catalogue
    time: str = ""  # its timestamp in Urd
    release: str = ""
    # By file name. Empty if the report met a failure that may pass, and is not to be given again.
    report_sizes: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Session(Record):
    workdir: Path
    entry: urdlog.Entry

    @property
    def timestamp(self) -> str:
        """In UTC."""
        return self.entry.timestamp

    @property
    def listing_key(self) -> str:
        return self.listing or f"scan of {self.timestamp}"

    @property
    def unplugged(self) -> list[Skipped]:
        return [Skipped(place.path, _UNPLUGGED) for place in self.places or () if place.unplugged]

    def job(self, method: str) -> Path:
        return self.workdir / self.entry.jobs[method]

    def file(self, method: str, name: str) -> Path:
        return self.job(method) / name

    def report(self) -> Report:
        report = report_file.load(self.file("duplicates", "duplicates.json"))
        return replace(
            report,
            skipped=(*self.unplugged, *report.skipped),
            run=self.run,
            possibly_corrupt=self.possibly_corrupt,
        )

    def inventory(self) -> Inventory:
        """Its files are in the catalogue afterwards, whichever release scanned them."""
        inventory = replace(inventories.load(self.job("inventory")), listing=self.listing_key)
        if not self.listing:
            self._add_to_catalogue()
        return inventory

    def _add_to_catalogue(self) -> None:
        from axdup.catalogue.catalogue import Catalogue  # numpy would slow every command's start
        from axdup.catalogue.old_digests import add_old_scan
        from axdup.engine import old_scans

        with Catalogue(str(self.workdir)) as catalogue:
            if not catalogue.has_listing(self.listing_key):
                folders = old_scans.folders_in(self.job("inventory"))
                digests = old_scans.digests_in(self.job("dataset_sort"))
                with catalogue.db as db:
                    catalogue.add_listing(self.listing_key, add_old_scan(db, folders, digests), 0)


def log_of(state: State, name: str) -> Path:
    return state.urd / URD_USER / f"{name}.urd"


def sessions(state: State, name: str = SCANS) -> list[Session]:
    """Oldest first. One whose record was pruned, or torn by a power cut, is left out."""
    found = []
    for entry in urdlog.read(log_of(state, name)):
        with suppress(FileNotFoundError, ValueError):
            record = _load_record(record_file(state, entry))
            if record.time in ("", entry.timestamp):
                found.append(Session(**vars(record), workdir=state.workdir, entry=entry))
    return found


def record_file(state: State, entry: urdlog.Entry) -> Path:
    repeat = repeat_record(state, entry.build_job, entry.timestamp)
    return repeat if repeat.exists() else state.workdir / entry.build_job / RECORD


def repeat_record(state: State, build_job: str, timestamp: str) -> Path:
    """A session that repeats another has no build job of its own."""
    return state.workdir / build_job / "repeats" / timestamp / RECORD


def dumps(record: Record) -> str:
    return stored_json.dumps(record, version=VERSION)


def _load_record(path: Path) -> Record:
    fields = json.loads(path.read_bytes())
    stored_json.version_of(fields, VERSION, path)
    return stored_json.convert(fields, Record)


def refuse_newer(job: Path) -> None:
    """What a newer release wrote is not ours to delete. What is torn may go."""
    with suppress(OSError, ValueError, EOFError, pickle.UnpicklingError):
        if inventories.is_inventory(job):
            inventories.load(job)
        else:
            _load_record(job / RECORD)


def report_from(state: State, file: Path | None) -> Report:
    return report_file.load(file) if file else find(state).report()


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
