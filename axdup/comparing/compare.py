"""Compare folders by their contents: what an archive lacks, and which folders repeat."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.state_folder import State
from axdup.cleaning.version_judge import judges_in
from axdup.comparing import drive_archives, repeated_folders
from axdup.comparing.archive_versions import ArchivedVersions
from axdup.comparing.compare_scan import Compared, scan_to_compare
from axdup.comparing.folders_records import FoldersReport
from axdup.comparing.missing_files import check_backups
from axdup.comparing.missing_records import BackupCheck, MissingReport
from axdup.comparing.missing_text import verdict
from axdup.comparing.remembered_drives import Remembered
from axdup.comparing.scanned_files import File, ScannedFiles
from axdup.display import quote
from axdup.fs.opened import drop_from_cache
from axdup.fs.progress import Listener, shown_to
from axdup.media.judge_version import Judge
from axdup.model.errors import AxdupError
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.filters import Filter
from axdup.model.keeper import Chooser, unmatched_warnings
from axdup.model.paths import is_within
from axdup.model.settings import ScanOptions, Settings
from axdup.packs.hashing import HashedPacks, folders_and_packs, hash_packs
from axdup.scanning.scan_settings import make_settings, resolve_roots


def find_missing(
    state: State,
    sources: Sequence[str],
    archives: Sequence[str],
    options: ScanOptions,
    listener: Listener | None = None,
    *,
    drives: Sequence[str] = (),
    quick: bool = False,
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
    if not quick:
        drop_from_cache(packs)
    with shown_to(listener):
        packed = hash_packs(packs)
    with state.locked(), ExitStack() as stack:
        compared = scan_to_compare(
            state,
            settings,
            listener,
            sources=real_sources,
            members=packed.files,
            hash_sources=bool(named.away),  # a drive that is away is asked by digest
            quick=quick,
        )
        remembered = judges = None
        if named.away:
            catalogue = stack.enter_context(Catalogue(str(state.workdir)))
            remembered = Remembered(DriveStore(catalogue), named.away)
        if compared.groups:
            judges = stack.enter_context(judges_in(state, videos=settings.videos))
        stack.enter_context(shown_to(listener))
        check = confirmed_backups(
            compared,
            judges,
            partial(
                check_backups,
                sources=real_sources,
                suffixes=Filter(asked).suffixes,
                filtered=options.has_filters,
                members=_wanted_members(packed, asked),
                unread_members=packed.skipped,
                remembered=remembered,
            ),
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


def confirmed_backups(
    compared: Compared, judges: Callable[[], Judge] | None, check: Callable[..., BackupCheck]
) -> BackupCheck:
    """`check` is `check_backups`, with all but the files and the versions filled in."""

    def answer(scanned: ScannedFiles) -> BackupCheck:
        versions_in = partial(ArchivedVersions, compared.groups, judge=judges()) if judges else None
        return check(scanned, versions_in=versions_in)

    _, found = compared.reads.confirm(compared.scanned, answer, lambda _, found: found.rests_on)
    return replace(found, is_read=not compared.reads.quick)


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
    with state.locked():
        # The rules choose between folders here, and would only slow the scan.
        compared = scan_to_compare(state, replace(settings, keep=()), listener, every_file=True)
        places = places_now(settings.roots, settings.references, str(state.workdir))
        answer = partial(repeated_folders.find, chooser=Chooser(places, settings.keep))
        with shown_to(listener):
            scanned, found = compared.reads.confirm(
                compared.scanned, answer, repeated_folders.rests_on
            )
    return FoldersReport(
        folders=tuple(found),
        skipped=scanned.skipped,
        roots=scanned.roots,
        stats=repeated_folders.stats_of(scanned, found),
        run=compared.run,
        possibly_corrupt=compared.possibly_corrupt,
        warnings=tuple(unmatched_warnings(settings.keep, scanned.names_by_folder)),
    )
