"""Compare folders by their contents: what an archive lacks, and which folders repeat."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.pictures import PictureStore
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
from axdup.model.keeper import Chooser, Protection, unmatched_warnings
from axdup.model.missing import MissingReport
from axdup.model.paths import is_within
from axdup.model.settings import ScanOptions, Settings
from axdup.packs.hashing import HashedPacks, folders_and_packs, hash_packs
from axdup.query import folders
from axdup.query.missing import check_backups
from axdup.query.scanned import File, ScannedFiles, scanned_files
from axdup.query.versions import ArchivedVersions
from axdup.scanning.settings import make_settings, resolve_roots

# Apart from the history, so that `clean` never takes such a scan for the latest.
URD_LIST = "compare"


def find_missing(
    state: State,
    sources: Sequence[str],
    archives: Sequence[str],
    options: ScanOptions,
    listener: Listener | None = None,
) -> MissingReport:
    if not archives:
        raise AxdupError("No archive to look in was given.")
    source_folders, packs = folders_and_packs(sources)
    real_sources = resolve_roots(source_folders) if source_folders or not packs else ()
    _check_sources(real_sources, resolve_roots(archives))
    asked = make_settings([*source_folders, *archives], options, default_extensions=ANY_EXTENSION)
    # A copy counts under any extension. As references, the sources are walked first, so that a
    # mount of one inside the archive cannot pass for a backup.
    settings = replace(asked, extensions=ANY_EXTENSION, references=real_sources)
    with shown_to(listener):
        packed = hash_packs(packs)
    with state.locked(), ExitStack() as stack:
        session, scanned = scan_to_compare(state, settings, listener)
        stack.enter_context(shown_to(listener))
        versions_in = None
        if settings.similar:
            store = stack.enter_context(PictureStore(str(state.workdir)))
            versions_in = partial(ArchivedVersions, session.report().groups, store=store)
        check = check_backups(
            scanned,
            real_sources,
            Filter(asked).suffixes,
            filtered=options.has_filters,
            versions_in=versions_in,
            members=_wanted_members(packed, asked),
            unread_members=packed.skipped,
        )
    return MissingReport(
        safe=check.safe,
        verdict=verdict(check),
        missing=check.missing,
        versions=check.versions if settings.similar else None,
        skipped=check.skipped,
        roots=tuple(sorted([*scanned.roots, *packs])),
        stats=check.checked,
        run=session.run,
        possibly_corrupt=session.possibly_corrupt,
    )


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
    chooser = Chooser(Protection(settings.roots, settings.references), settings.keep)
    found = folders.find(scanned, chooser)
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
        return session, scanned_files(catalogue, session.inventory())
