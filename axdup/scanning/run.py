"""The steps of a scan, in order: list, sample, hash, match, group and record."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from axdup.catalogue import pruning
from axdup.catalogue.scans import Findings, Place, Scan, ScanStore, StoredScan, timestamp
from axdup.catalogue.state_folder import State
from axdup.fs import batches, progress, system
from axdup.libraries.read_ahead import ReadAhead
from axdup.match.contents import Row
from axdup.model.errors import AxdupError
from axdup.model.files import Files
from axdup.model.inventory import Inventory
from axdup.model.report import Group, Run
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.scanning import unplugged
from axdup.scanning.cluster_settings import cluster_readers
from axdup.scanning.entanglement import duplicates_among
from axdup.scanning.survey import survey_here
from axdup.scanning.unchanged import Unchanged
from axdup.scanning.walk import walk

if TYPE_CHECKING:
    from axdup.match.steps import Matched

_KEEP_SCANS = 30
_SURE_TO_NEED_A_POOL = 250  # files
_ROWS_AT_ONCE = 20_000  # as Python objects


class Outcome(NamedTuple):
    found: Findings | int  # or the id of the stored report that says the same
    tally: Tally


def run_scan(state: State, settings: Settings, *, allow_empty: bool = False) -> StoredScan:
    """Scan, and add that to the history. The caller holds the state's lock."""
    started, workdir = time.time(), str(state.workdir)
    scans_to_keep()  # a bad value is refused before the work
    # While this store is open, SQLite does not sync its log each time that a step closes another.
    with state.explaining(), ScanStore(workdir) as store:
        places = unplugged.survey(settings, store.scans(), allow_empty=allow_empty)
        return record(state, settings, _scan(settings, workdir), started, places)


def groups_to_compare(state: State, settings: Settings) -> tuple[Sequence[Group], Tally]:
    """A scan outside the history, so that `clean` never takes it for the latest."""
    settings = replace(settings, bursts=False, thorough=False)  # another shot is no backup
    with state.explaining():
        found, tally = _scan(settings, str(state.workdir))
    with ScanStore(str(state.workdir)) as store:
        report = found if isinstance(found, int) else store.record_unlisted(found)
        return store.report(report).groups, tally


def _scan(settings: Settings, workdir: str) -> Outcome:
    pruning.refuse_newer_stores(workdir)
    cluster, tally = cluster_readers(settings, workdir), Tally()
    with ReadAhead(workdir, settings.roots, settings.libraries) as libraries:
        libraries.begin()
        walked = walk(settings)
        libraries.begin(walked.landmarks)
        unchanged = Unchanged(settings, walked.files, workdir)
        if report := unchanged.earlier_report(walked, tally):
            return Outcome(report, tally)
        survey = survey_here(settings, workdir, walked, first_readers=cluster)

    # An unchanged tree is spared the time that these take to load.
    from axdup.scanning import grouping, plain_groups

    tally.add(survey.tally)
    basis = unchanged.basis(walked.files, survey)
    files, inventory, warnings = survey.hashed, survey.inventory, survey.warnings
    del walked, survey  # each step lets go of what it can, to make room for the groups
    batches.finish_reading()

    wants_versions = settings.similar or settings.videos
    versions = _versions(files, inventory, settings, workdir) if wants_versions else []
    if not all(matched.reusable for matched in versions):
        basis = None

    progress.stage("Grouping", unit="")
    files = files.only(duplicates_among(files))
    system.give_back()
    plain, left = plain_groups.find_plain(files, inventory, settings.keep)
    files = files.only(left)
    others = grouping.find_copies(_by_digest(files), inventory, settings.keep)
    found = grouping.findings_of(inventory, [grouping.Copies(plain), others], versions, warnings)
    return Outcome(replace(found, basis=basis), tally)


def _versions(
    files: Files, inventory: Inventory, settings: Settings, workdir: str
) -> list["Matched"]:
    from axdup.match import matchers
    from axdup.model.keeper import Chooser
    from axdup.runners.processes import Pool

    names = matchers.wanted_by(settings)
    rows = partial(_by_digest, files)
    modules = matchers.modules_of(names)
    if settings.thorough:
        from axdup.match.inside import inside_matcher

        modules.append(inside_matcher.__name__)
    with closing(Pool(modules)) as pool:
        if len(files) > _SURE_TO_NEED_A_POOL:
            pool.start()
        found = {
            name: matchers.match(
                name, rows(), inventory, settings.keep, workdir, pool, bursts=settings.bursts
            )
            for name in names
        }
        if settings.thorough:
            chooser = Chooser(inventory.places(), settings.keep)
            given = inside_matcher.Given(rows, inventory, chooser, workdir, pool, found["pictures"])
            found["pictures"] = inside_matcher.find_inside(given)
        return list(found.values())


def _by_digest(files: Files) -> Iterator[Row]:
    numbers = np.flatnonzero(files.have("digest"))
    numbers = numbers[np.argsort(files.rows["digest"][numbers].view("S32"), kind="stable")]
    for start in range(0, len(numbers), _ROWS_AT_ONCE):
        part = numbers[start : start + _ROWS_AT_ONCE]
        rows = files.rows[part][["digest", "size", "mtime_ns"]].tolist()
        for path, (digest, size, mtime_ns) in zip(files.raw_paths(part), rows, strict=True):
            yield digest.hex(), path, size, mtime_ns


def record(
    state: State,
    settings: Settings,
    outcome: Outcome,
    started: float,
    places: Sequence[Place],
    *,
    walked: float | None = None,
) -> StoredScan:
    """Add a finished scan to the history, and drop the oldest. The caller holds the lock.

    `walked` is its date, if its files were looked at before it `started`.
    """
    found, tally = outcome
    with ScanStore(str(state.workdir)) as store:
        report = store.report(found, groups=0) if isinstance(found, int) else found.report
        scan = Scan(
            number=store.next_number(),
            time=timestamp(walked or started),
            settings=settings,
            run=Run(tally.bytes_read, tally.files_hashed, round(time.time() - started, 3)),
            warning=" ".join([*report.warnings, *tally.warnings()]),
            possibly_corrupt=tuple(sorted(set(tally.corrupt))),
            places=tuple(places),
        )
        store.record(scan, found)
        store.drop_old(scans_to_keep())
        stored = store.scans()[-1]
    if isinstance(found, Findings):
        pruning.compact_if_grown(str(state.workdir))
    return stored


def scans_to_keep() -> int:
    keep = os.environ.get("AXDUP_KEEP_SCANS") or str(_KEEP_SCANS)
    if not keep.isdecimal() or not int(keep):
        raise AxdupError(f"AXDUP_KEEP_SCANS must be a number above 0, not {keep!r}.")
    return int(keep)
