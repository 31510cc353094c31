"""The history of scans and their groups, as rows in the catalogue. `scans.sql` has the tables."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain
from typing import Literal, NamedTuple

from axdup.catalogue import report_file
from axdup.catalogue.database import CatalogueFile
from axdup.model import stored_json
from axdup.model.history import ScanSummary
from axdup.model.report import Report, Run, Skipped, Stats
from axdup.model.settings import Settings

_UNPLUGGED = "It had files and is now empty, so its drive is probably unplugged"

_SCANS = """
SELECT number, time, settings, warning, possibly_corrupt, places, report, listing, headline,
    groups, skipped, bytes_read, files_hashed, seconds, files, bytes, reclaimable_bytes
FROM scans JOIN reports ON reports.id = report ORDER BY number
"""


class GroupRow(NamedTuple):
    """A group as it is printed, so that the report of an unchanged tree costs no work."""

    kind: str
    digest: str
    reclaimable_bytes: int
    json: str
    text: str


@dataclass(frozen=True)
class Coverage:
    """What `diff` must know of a scan besides its listing."""

    links: dict[str, list[str]] = field(default_factory=dict)  # by a file's first name
    left_out: Sequence[str] = ()  # folders that were not entered
    unread: Sequence[str] = ()


class Basis(NamedTuple):
    """What a later scan must meet to be given the same report."""

    walk: str
    inventory: str
    duplicates: bytes


@dataclass(frozen=True, kw_only=True)
class Findings:
    report: Report  # its groups are not stored, but these:
    groups: Sequence[GroupRow]
    headline: str
    listing: str  # the key of the scan's files
    coverage: Coverage = field(default_factory=Coverage)
    basis: Basis | None = None  # None if it met a failure that may pass


@dataclass(frozen=True)
class Place:
    """A root, or a mount point below one, that has held files."""

    path: str
    identity: str | None  # of the folder that held them
    is_mount: bool
    unplugged: bool = False


@dataclass(frozen=True, kw_only=True)
class Scan:
    """What is a scan's own, and not shared with others that found the same."""

    number: int
    time: str  # as `timestamp` gives it
    settings: Settings
    run: Run
    warning: str = ""
    possibly_corrupt: tuple[str, ...] = ()
    places: tuple[Place, ...] = ()

    @property
    def unplugged(self) -> tuple[Skipped, ...]:
        return tuple(Skipped(place.path, _UNPLUGGED) for place in self.places if place.unplugged)


@dataclass(frozen=True, kw_only=True)
class StoredScan(Scan):
    report: int  # its id
    listing: str
    headline: str
    stats: Stats
    groups: int
    skipped: int

    def summary(self) -> ScanSummary:
        return ScanSummary(
            number=self.number,
            time=f"{self.time}Z",
            mode="quick" if self.settings.quick else "full",
            roots=self.settings.roots,
            stats=self.stats,
            groups=self.groups,
            skipped=self.skipped,
            run=self.run,
            headline=self.headline,
            warning=self.warning,
            possibly_corrupt=self.possibly_corrupt,
            unplugged=self.unplugged,
        )


def timestamp(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.replace(tzinfo=None).isoformat(timespec="microseconds")


class ScanStore(CatalogueFile):
    def record(self, scan: Scan, found: Findings | int) -> None:
        """All or nothing. `found` may be the id of a stored report."""
        with self.db as db:
            report = found if isinstance(found, int) else self._add(found)
            db.execute(
                "INSERT INTO scans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(scan.number, scan.time, report, stored_json.dumps(scan.settings)),
                    *astuple(scan.run),
                    scan.warning,
                    json.dumps(scan.possibly_corrupt),
                    json.dumps([vars(place) for place in scan.places]),
                ),
            )

    def record_unlisted(self, found: Findings) -> int:
        """A report that is no part of the history. It takes the place of the last such one."""
        with self.db:
            for (report,) in self.db.execute(
                "SELECT id FROM reports EXCEPT SELECT report FROM scans"
            ).fetchall():
                self._delete(report)
            return self._add(found)

    def _add(self, found: Findings) -> int:
        report = replace(found.report, groups=(), run=None, possibly_corrupt=(), _written_ns=None)
        added = self.db.execute(
            "INSERT INTO reports VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(found.listing, found.headline, *astuple(report.stats)),
                *(len(found.groups), len(report.skipped)),
                *(found.basis or (None, None, None)),
                *(stored_json.dumps(report), stored_json.dumps(found.coverage)),
            ),
        ).lastrowid
        rows = ((added, position, *group) for position, group in enumerate(found.groups, 1))
        self.db.executemany("INSERT INTO groups VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        return added or 0

    def next_number(self) -> int:
        return int(self.db.execute("SELECT ifnull(max(number), 0) + 1 FROM scans").fetchone()[0])

    def scans(self) -> list[StoredScan]:
        """Oldest first."""
        return [
            StoredScan(
                number=number,
                time=time,
                settings=stored_json.loads(settings, Settings),
                run=Run(*totals[:3]),
                warning=warning,
                possibly_corrupt=tuple(json.loads(corrupt)),
                places=stored_json.loads(places, tuple[Place, ...]),
                report=report,
                listing=listing,
                headline=headline,
                stats=Stats(*totals[3:]),
                groups=groups,
                skipped=skipped,
            )
            for (
                number, time, settings, warning, corrupt, places,
                report, listing, headline, groups, skipped, *totals,
            ) in self.db.execute(_SCANS)
        ]  # fmt: skip

    def report_of(self, scan: StoredScan, groups: int | None = None) -> Report:
        """With what only that scan knew."""
        report = self.report(scan.report, groups)
        began = datetime.fromisoformat(scan.time).replace(tzinfo=UTC)
        return replace(
            report,
            skipped=(*scan.unplugged, *report.skipped),
            run=scan.run,
            possibly_corrupt=scan.possibly_corrupt,
            _written_ns=int(began.timestamp() * 1e9),
        )

    def report(self, report: int, groups: int | None = None) -> Report:
        """`groups` is how many of them to read, if not all."""
        (details,) = self.db.execute(
            "SELECT details FROM reports WHERE id = ?", (report,)
        ).fetchone()
        lines = self.printed(report, "json", groups)
        return replace(
            stored_json.loads(details, Report), groups=tuple(report_file.groups_in(lines))
        )

    def printed(
        self, report: int, style: Literal["json", "text"], groups: int | None = None
    ) -> Iterator[str]:
        query = f"SELECT {style} FROM groups WHERE report = ? ORDER BY position LIMIT ?"
        return chain.from_iterable(
            self.db.execute(query, (report, -1 if groups is None else groups))
        )

    def reports_of_walk(self, walk: str) -> list[tuple[int, str, Basis]]:
        """Each one's id, listing and basis. The latest comes first."""
        query = "SELECT id, listing, walk, inventory, duplicates FROM reports WHERE walk = ?"
        rows = self.db.execute(f"{query} ORDER BY id DESC", (walk,))
        return [(report, listing, Basis(*basis)) for report, listing, *basis in rows]

    def coverage(self, report: int) -> Coverage:
        (text,) = self.db.execute("SELECT coverage FROM reports WHERE id = ?", (report,)).fetchone()
        return stored_json.loads(text, Coverage)

    def drop_old(self, keep: int) -> int:
        """Keeps the latest scans. Returns how many were dropped."""
        with self.db as db:
            query = "SELECT number, report FROM scans ORDER BY number DESC LIMIT -1 OFFSET ?"
            old = db.execute(query, (keep,)).fetchall()
            for number, report in old:
                db.execute("DELETE FROM scans WHERE number = ?", (number,))
                if not db.execute("SELECT 1 FROM scans WHERE report = ?", (report,)).fetchone():
                    self._delete(report)
        return len(old)

    def _delete(self, report: int) -> None:
        self.db.execute("PRAGMA secure_delete = FAST")  # or each freed page is written once more
        self.db.execute("DELETE FROM groups WHERE report = ?", (report,))
        self.db.execute("DELETE FROM reports WHERE id = ?", (report,))
