"""Take over what earlier releases stored outside the catalogue. No other code knows those formats.

Up to version 2, a state folder was an ExAx project. Each scan was an entry in Urd's log, with its
record, its inventory and its report in jobs. Version 1 also pickled its digests and its files.
"""

import gzip
import io
import json
import os
import pickle
import re
import shutil
import sqlite3
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, groupby, repeat
from pathlib import Path
from typing import Any, Self, TypeAlias

from blake3 import blake3

from axdup.catalogue.catalogue import OLD_SAMPLES, Catalogue
from axdup.catalogue.database import Database
from axdup.catalogue.folder_rows import OLD_SCANS, UNPLACED, add_folder, volume_id
from axdup.catalogue.scans import Coverage, Findings, GroupRow, Place, Scan, ScanStore, StoredScan
from axdup.fs.statuses import clamped, signed
from axdup.model import path_text, stored_json
from axdup.model.paths import is_within
from axdup.model.report import Report, Skipped, Stats

# The last of these goes last, since it says that there is more to do.
_OBSOLETE = (
    *("previews.sqlite", "previews.sqlite-wal", "previews.sqlite-shm"),
    *("results", "urd.db", ".socket.dir", "running", "failure.log", "accelerator.conf"),
)
_JOB = re.compile(r"axdup-(\d+|LATEST)|\.slices")
_GROUP_LINE = re.compile(r'^  (\{"kind".*\})[],]+$', re.MULTILINE)
# The engine never synced, so a power cut may have torn any file of a job.
_TORN = FileNotFoundError, ValueError, EOFError, pickle.PickleError, gzip.BadGzipFile, zlib.error
_INSERT = """
INSERT INTO files (folder, name, inode, size, mtime_ns, ctime_ns, sample, digest, settled)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1)
"""

_File: TypeAlias = tuple[str, int, int, int, int]  # name, inode, size, mtime_ns and ctime_ns
_Run: TypeAlias = tuple[bytes, int, int]  # as in `listing_runs`


@dataclass(frozen=True)
class _Session:
    scan: Scan
    record: dict[str, Any]
    jobs: dict[str, Path]  # by method


def migrate(state: Path) -> None:
    """Under the state folder's lock. If it is cut short, the next call does the rest."""
    workdir = state / "workdir"
    sessions = list(_sessions(state))
    take_over_digests(str(workdir))
    with Catalogue(str(workdir)) as catalogue, ScanStore(str(workdir)) as store:
        _take_over_scans(sessions, _Listings(catalogue), store)
        _sync(catalogue)
    jobs = [path for path in workdir.iterdir() if _JOB.fullmatch(path.name)]
    for path in *jobs, *(state / name for name in _OBSOLETE):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def old_scans(state: Path) -> list[StoredScan]:
    """The history of a folder that is not migrated yet. No report or listing goes with it."""
    return [
        StoredScan(
            **vars(session.scan),
            report=0,
            listing="",
            headline=session.record["summary"],
            stats=Stats(**session.record["stats"]),
            groups=session.record["groups"],
            skipped=session.record["skipped"],
        )
        for session in _sessions(state)
    ]


def _sync(catalogue: Catalogue) -> None:
    """A commit alone does not wait for the disk."""
    catalogue.db.execute("PRAGMA wal_checkpoint(FULL)")


def _sessions(state: Path) -> Iterator[_Session]:
    """Oldest first. One that was pruned or torn is left out."""
    log, workdir = state / "urd.db/axdup/scan.urd", state / "workdir"
    for line in log.read_bytes().splitlines() if log.exists() else ():
        with suppress(*_TORN):
            _, _, _, time, _, _, jobs, _, _, build_job = line.decode().split("\t")
            folder = workdir / json.loads(build_job)
            # A scan that repeated another had no build job of its own.
            repeated = folder / "repeats" / time / "session.json"
            record = _read_json(repeated if repeated.exists() else folder / repeated.name, 2)
            if record.get("time", time) == time:  # job ids were reused
                scan = stored_json.convert({**record, "time": time}, Scan)
                yield _Session(scan, record, {name: workdir / id for name, id in json.loads(jobs)})


def _read_json(path: Path, newest: int) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(path.read_bytes())
    stored_json.version_of(fields, newest, path)
    return fields


def _take_over_scans(sessions: list[_Session], listings: "_Listings", store: ScanStore) -> None:
    reports: dict[tuple[Path, Path], int] = {}  # which scans share if they shared the jobs
    roots: set[str] = set()
    for session in sessions:
        scan, jobs = session.scan, (session.jobs["inventory"], session.jobs["duplicates"])
        roots.update(scan.settings.roots)
        with suppress(*_TORN):
            if store.next_number() <= scan.number:
                if "places" not in session.record:
                    scan = replace(scan, places=_places_with_files(session, roots))
                store.record(scan, reports.get(jobs) or _findings(session, listings))
            reports.update((jobs, row.report) for row in store.scans() if row.time == scan.time)


def _places_with_files(session: _Session, roots: set[str]) -> tuple[Place, ...]:
    """Version 1 noted no places, but its files show which roots would look unplugged if empty."""
    folders = [path for path, _ in _folders(session)]
    held = (root for root in sorted(roots) if any(is_within(path, root) for path in folders))
    return tuple(Place(root, "", is_mount=False) for root in held)


def _findings(session: _Session, listings: "_Listings") -> Findings:
    record, settings, job = session.record, session.scan.settings, session.jobs["duplicates"]
    # A large report is parsed a line at a time.
    text = (job / "duplicates.json").read_text()
    groups = list(_groups(text, job / "duplicates.txt"))
    if len(groups) != record["groups"]:
        raise ValueError("a torn report")
    end = json.loads("{" + text[text.rindex('\n "skipped": [') :])
    report = Report(
        roots=settings.roots,
        references=settings.references,
        stats=Stats(**record["stats"]),
        groups=(),
        skipped=tuple(
            Skipped(path_text.read(item["path"], item.get("path_base64")), item["reason"])
            for item in end["skipped"]
        ),
        warnings=tuple(end.get("warnings", ())),
        entangled=end.get("entangled"),
    )
    job = session.jobs["inventory"]
    inventory = pickled_inventory(job) or _read_json(job / "inventory.json", 3)
    unread = [item["path"] for item in inventory["skipped"]]
    return Findings(
        report=report,
        groups=groups,
        headline=record["summary"],
        listing=inventory["listing"] or listings.add(session),
        coverage=Coverage(inventory["links"], inventory["left_out"], unread),
    )


def pickled_inventory(job: Path) -> dict[str, Any] | None:
    """One of version 1, with the fields of later ones. The ExAx project may still have such."""
    if not (job / "folders.pickle").exists():
        return None
    fields = _unpickle((job / "result.pickle").read_bytes())
    skipped = [{"path": path, "reason": reason} for path, reason in fields["skipped"]]
    return {**fields, "listing": "", "skipped": skipped}


def _groups(report: str, text_file: Path) -> Iterator[GroupRow]:
    texts = []
    with suppress(*_TORN):  # a scan is of use without its text
        texts = text_file.read_text("utf-8").rstrip("\n").split("\n\n")[1:]
    for line, text in zip(_GROUP_LINE.findall(report), chain(texts, repeat("")), strict=False):
        group = json.loads(line)
        yield GroupRow(
            group["kind"], group["digest"], group["reclaimable_bytes"], line, f"{text}\n"
        )


class _Listings:
    """Rows for the files that scans of version 1 saw. No later scan takes these over."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._runs: dict[bytes, _Run] = {}  # so that scans share the folders that did not change

    def add(self, session: _Session) -> str:
        """Returns the key of the listing."""
        key, digests = f"scan of {session.scan.time}", _digests(session.jobs["dataset_sort"])
        folders, seen = _folders(session), datetime.fromisoformat(f"{session.scan.time}Z")
        if not self._catalogue.has_listing(key):
            with self._catalogue.db:
                runs = [self._run(os.fsencode(path), files, digests) for path, files in folders]
                self._catalogue.add_listing(key, runs, seen.timestamp())
        return key

    def _run(self, path: bytes, files: list[_File], digests: dict[bytes, bytes]) -> _Run:
        db, prefix = self._catalogue.db, os.path.join(path, b"")
        rows = [(*file, None, digests.get(prefix + file[0])) for file in map(_columns, files)]
        key = blake3(repr((path, rows)).encode()).digest()
        if key not in self._runs:
            folder = add_folder(db, volume_id(db, OLD_SCANS), path, 0, path)
            db.executemany(_INSERT, ((folder, *row) for row in rows))
            ids = db.execute("SELECT min(id), max(id) FROM files WHERE folder = ?", (folder,))
            first, last = ids.fetchone()
            self._runs[key] = prefix, first, last
        return self._runs[key]


def _folders(session: _Session) -> list[tuple[str, list[_File]]]:
    return list(_unpickle((session.jobs["inventory"] / "folders.pickle").read_bytes()))


def _digests(dataset_job: Path) -> dict[bytes, bytes]:
    """By path."""
    dataset = _unpickle((dataset_job / "DS/default.p").read_bytes())
    names, digests = (_values(dataset_job.parent, dataset, x) for x in ("name", "digest"))
    return {name: bytes.fromhex(x.decode()) for name, x in zip(names, digests, strict=True)}


def _values(workdir: Path, dataset: dict[str, Any], column: str) -> Iterator[bytes]:
    """A column of an ExAx dataset: for each slice a gzip stream, with a length before each text."""
    _, _, location, _, _, offsets, _ = dataset["columns"][column]
    for number, count in enumerate(dataset["lines"]):
        if count:
            with open(workdir / (location if offsets else location % number), "rb") as file:
                file.seek(offsets[number] if offsets else 0)
                stream = gzip.GzipFile(fileobj=file)
                for _ in range(count):
                    (length,) = stream.read(1)
                    if length == 255:
                        length = int.from_bytes(stream.read(4), sys.byteorder)
                    yield stream.read(length)


class _OldDigests(Database):
    FILENAME = "digests.sqlite"
    VERSION = 1
    SCHEMA = "CREATE TABLE hashes (id INTEGER PRIMARY KEY, kind, path, inode, volume, files)"


def take_over_digests(workdir: str) -> None:
    """In one transaction. The workdir of the ExAx project has them too."""
    if not _OldDigests.exists_in(workdir):
        return
    with Catalogue(workdir) as catalogue:
        with catalogue.db as db:
            db.execute("BEGIN IMMEDIATE")
            if not catalogue.has_old_samples:
                with _OldDigests(workdir) as old:
                    _copy_digests(old.db, db)
                db.execute("INSERT INTO counters VALUES (?, 1)", (OLD_SAMPLES,))
        _sync(catalogue)
    for suffix in "-wal", "-shm", "":
        Path(workdir, _OldDigests.FILENAME + suffix).unlink(missing_ok=True)


def _copy_digests(old: sqlite3.Connection, db: sqlite3.Connection) -> None:
    # A folder that was stored later gets later rows, which override the earlier ones.
    rows = old.execute(
        "SELECT path, inode, volume, kind, files FROM hashes"
        " ORDER BY max(id) OVER (PARTITION BY path, inode, volume), id"
    )
    for (path, inode, fsid), stored in groupby(rows, lambda row: row[:3]):
        folder = add_folder(db, volume_id(db, UNPLACED + fsid), path, signed(int(inode)), path)
        samples: dict[_File, bytes] = {}
        digests: dict[_File, bytes] = {}
        for *_, kind, pickled in stored:
            (samples if kind == "sample" else digests).update(_unpickle(pickled))
        for file in sorted({*samples, *digests}):
            sample, digest = samples.get(file), digests.get(file)  # an empty one was withdrawn
            number = int.from_bytes(sample, sys.byteorder, signed=True) if sample else None
            db.execute(_INSERT, (folder, *_columns(file), number, digest or None))


def _columns(file: _File) -> tuple[bytes, int, int, int, int]:
    name, inode, size, mtime_ns, ctime_ns = file
    return os.fsencode(name), signed(inode), size, clamped(mtime_ns), clamped(ctime_ns)


class _Arguments(tuple[object, ...]):
    def __new__(cls, *arguments: object) -> Self:
        return super().__new__(cls, arguments)


class _PlainUnpickler(pickle.Unpickler):
    """It imports and calls nothing. In place of an object, it gives the arguments that make it."""

    def find_class(self, _module: str, _name: str) -> type[_Arguments]:
        return _Arguments


def _unpickle(data: bytes) -> Any:
    return _PlainUnpickler(io.BytesIO(data)).load()
