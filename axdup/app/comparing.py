"""Compare folders by their contents: what an archive lacks, and which folders repeat."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from axdup.app import drive_archives
from axdup.app.judging import judges_in
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drives import DriveStore
from axdup.catalogue.landmarks import places_now
from axdup.engine.history import Session
from axdup.engine.run import run_scan
from axdup.engine.state import State
from axdup.formats.missing import verdict
from axdup.fs.progress import Listener, shown_to
from axdup.model.display import quote
from axdup.model.errors import AxdupError
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.filters import Filter
from axdup.model.folders import FoldersReport
from axdup.model.keeper import Chooser, unmatched_warnings
from axdup.model.missing import MissingReport
from axdup.model.paths import is_within
from axdup.model.report import Run
from axdup.model.settings import ScanOptions, Settings
from axdup.model.tally import Tally
from axdup.packs.hashing import HashedPacks, folders_and_packs, hash_packs
from axdup.query import folders
from axdup.query.damage import discount_damage
from axdup.query.missing import check_backups
from axdup.query.remembered import Remembered
from axdup.query.scanned import File, ScannedFiles, scanned_files
from axdup.query.versions import ArchivedVersions
from axdup.scanning.settings import make_settings, resolve_roots
from axdup.scanning.survey import survey_here

# Apart from the history, so that `clean` never takes such a scan for the latest.
URD_LIST = "compare"


class _Compared(NamedTuple):
    scanned: ScannedFiles
    run: Run
    possibly_corrupt: tuple[str, ...]
    session: Session | None = None  # only if there was an archive to scan


def find_missing(
    state: State,
    sources: Sequence[str],
    archives: Sequence[str],
    options: ScanOptions,
    listener: Listener | None = None,
    *,
    drives: Sequence[str] = (),
) -> MissingReport:
    if not archives and not drives:
        raise AxdupError("No archive to look in was given.")
    source_folders, packs = folders_and_packs(sources)
    real_sources = resolve_roots(source_folders) if source_folders or not packs else ()
    drive_archives.refuse_empty_places(state, archives)
    named = drive_archives.find(state, drives)
    real_archives = resolve_roots(archives) if archives else ()
    _check_sources(real_sources, [*real_archives, *named.folders])
    roots = [*source_folders, *archives, *named.folders]
    asked = make_settings(roots or None, options, default_extensions=ANY_EXTENSION)
    # A copy counts under any extension. As references, the sources are walked first, so that a
    # mount of one inside the archive cannot pass for a backup.
    settings = replace(
        asked,
        extensions=ANY_EXTENSION,
        references=real_sources,
        exclude=(*asked.exclude, *named.excludes([*real_sources, *real_archives])),
    )
    with_versions = settings.similar or settings.videos
    with shown_to(listener):
        packed = hash_packs(packs)
    with state.locked(), ExitStack() as stack:
        versions_in = remembered = None
        if named.away:
            compared = _scan_with_digests(state, settings, listener)
            catalogue = stack.enter_context(Catalogue(str(state.workdir)))
            remembered = Remembered(DriveStore(catalogue), named.away)
        else:
            compared = _scan(state, settings, listener)
        stack.enter_context(shown_to(listener))
        if with_versions and compared.session:
            judge = stack.enter_context(judges_in(state, videos=settings.videos))()
            versions_in = partial(ArchivedVersions, compared.session.report().groups, judge=judge)
        check = check_backups(
            compared.scanned,
            real_sources,
            Filter(asked).suffixes,
            filtered=options.has_filters,
            versions_in=versions_in,
            members=_wanted_members(packed, asked),
            unread_members=packed.skipped,
            remembered=remembered,
        )
    return MissingReport(
        safe=check.safe,
        verdict=verdict(check, named.told, similar=with_versions),
        missing=check.missing,
        versions=check.versions if with_versions else None,
        skipped=check.skipped,
        roots=tuple(sorted([*compared.scanned.roots, *packs])),
        stats=check.checked,
        run=compared.run,
        possibly_corrupt=compared.possibly_corrupt,
        drives=named.told,
        remembered=check.remembered,
    )


def _scan(state: State, settings: Settings, listener: Listener | None) -> _Compared:
    session, scanned = scan_to_compare(state, settings, listener)
    return _Compared(scanned, session.run, session.possibly_corrupt, session)


def _scan_with_digests(state: State, settings: Settings, listener: Listener | None) -> _Compared:
    """A drive that is away is asked by digest, so the sources are read in full."""
    started, tally, sources = time.time(), Tally(), settings.references
    compared = _Compared(ScannedFiles((), []), Run(0, 0, 0), ())
    if sources:
        in_full = replace(settings, roots=sources, quick=False, similar=False, videos=False)
        with state.explaining(), shown_to(listener):
            survey = survey_here(in_full, str(state.workdir))
        tally = survey.tally
        with Catalogue(str(state.workdir)) as catalogue:
            compared = compared._replace(scanned=scanned_files(catalogue, survey.inventory))
    if settings.roots != sources:
        compared = _scan(state, settings, listener)
    run = Run(
        compared.run.bytes_read + tally.bytes_read,
        compared.run.files_hashed + tally.files_hashed,
        round(time.time() - started, 3),
    )
    corrupt = tuple(sorted({*compared.possibly_corrupt, *tally.corrupt}))
    return compared._replace(run=run, possibly_corrupt=corrupt)


def _wanted_members(packed: HashedPacks, settings: Settings) -> list[File]:
    return [
        File(file.path, file.size, file.digest, file.path, file.mtime_ns, file.packed.pack)
        for file in packed.wanted(settings)
        if file.digest and file.packed
    ]


def _check_sources(sources: Sequence[str], archives: Sequence[str]) -> None:
    for source in sources:
        if not os.listdir(source):
            raise AxdupError(f"{quote(source)} is empty. Is it mounted?")
        for archive in archives:
            if archive != source and is_within(archive, source):
                raise AxdupError(f"The archive {quote(archive)} would be wiped with the source.")


def find_folders(
    state: State, paths: Sequence[str], options: ScanOptions, listener: Listener | None = None
) -> FoldersReport:
    settings = make_settings(paths, options, default_extensions=ANY_EXTENSION)
    # The rules choose between folders here, and would only slow the scan's choice between files.
    with state.locked():
        session, scanned = scan_to_compare(state, replace(settings, keep=()), listener)
    places = places_now(settings.roots, settings.references, str(state.workdir))
    found = folders.find(scanned, Chooser(places, settings.keep))
    return FoldersReport(
        folders=tuple(found),
        skipped=scanned.skipped,
        roots=scanned.roots,
        stats=folders.stats_of(scanned, found),
        run=session.run,
        possibly_corrupt=session.possibly_corrupt,
        warnings=tuple(unmatched_warnings(settings.keep, scanned.names_by_folder)),
    )


def scan_to_compare(
    state: State, settings: Settings, listener: Listener | None
) -> tuple[Session, ScannedFiles]:
    """The caller holds the state's lock."""
    session = run_scan(state, settings, listener, URD_LIST)
    with Catalogue(str(state.workdir)) as catalogue:
        inventory = session.inventory()
        return session, discount_damage(scanned_files(catalogue, inventory), catalogue, inventory)
