"""Can these sources be wiped? Only if an archive has all of their files."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import IO

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.state_folder import as_state
from axdup.comparing.compare_scan import scan_to_compare
from axdup.comparing.member_versions import with_judges
from axdup.comparing.merged_sidecars import PackedSidecars
from axdup.comparing.missing_drives import (
    AskedDrive,
    Remembered,
    ask_drives,
    folders_and_drives,
    refuse_empty_places,
)
from axdup.comparing.missing_files import BackupSearch, MissingFile, PresentVersion
from axdup.comparing.scanned_files import as_files
from axdup.comparing.source_libraries import survey_libraries
from axdup.comparing.takeouts import TakeoutReader
from axdup.comparing.verdict import verdict
from axdup.display import quote
from axdup.fs.opened import drop_from_cache
from axdup.model.arguments import StrPath, as_paths, as_strings
from axdup.model.errors import AxdupError
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.filters import Filter
from axdup.model.paths import is_within, nearest
from axdup.model.report import Run, Skipped, Stats
from axdup.model.settings import DEFAULT_READERS, ScanOptions
from axdup.packs.hash_packs import folders_and_packs, hash_packs
from axdup.scanning.scan_settings import make_settings, resolve_roots


@dataclass(frozen=True, kw_only=True)
class MissingReport:
    """Whether a source can be wiped.

    `safe`, `verdict`: the answer, and the same in words. Go by `safe` alone.
    `missing`: the files with no copy. What was not checked is not among them.
    `stats`: of the source's files that were checked.
    `versions`: the files that the archive has only in another version. None unless those were
        looked for.
    `drives`: the drives that were asked.
    `remembered`: how many files have a copy only on a drive that is away.
    `roots`, `skipped`, `run`, `possibly_corrupt`: as in a `Report`.
    """

    safe: bool
    verdict: str
    missing: tuple[MissingFile, ...]
    skipped: tuple[Skipped, ...]
    roots: tuple[str, ...]
    stats: Stats
    run: Run
    possibly_corrupt: tuple[str, ...]
    versions: tuple[PresentVersion, ...] | None = None
    drives: tuple[AskedDrive, ...] = ()
    remembered: int = 0


def missing(
    sources: StrPath | Iterable[StrPath],
    archives: StrPath | Iterable[StrPath] = (),
    *,
    libraries: StrPath | Iterable[StrPath] = (),
    similar: bool = False,
    videos: bool = False,
    quick: bool = False,
    extensions: Iterable[str] = (),
    all_files: bool = False,
    exclude: Iterable[str] = (),
    min_size: int = 0,
    rehash: bool = False,
    ignore_inodes: bool = False,
    readers: int = DEFAULT_READERS,
    state: StrPath | None = None,
) -> MissingReport:
    """Find the sources' files that have no copy in an archive, as `axdup missing` does.

    Looks at every file type, and finds a copy under any name. The result is `safe` only if every
    file was checked and found, and so never with a filter. AxdupError means that there is no
    verdict. With `similar`, a photo is also found if the archive has it in an equal or better
    version that lacks nothing, and is then listed in `versions`; `videos` does the same for videos.
    A source may be a zip or tar file, whose members count as files.
    An archive is a folder or a drive's name. A drive that is away answers from the catalogue, and
    a copy that is only remembered is never `safe`.
    Each file and its copy are read from the disk. `quick` goes by remembered digests instead, and
    is never `safe`.
    """
    options = ScanOptions(
        libraries=as_paths(libraries),
        similar=similar,
        videos=videos,
        extensions=as_strings(extensions),
        all_files=all_files,
        exclude=as_paths(exclude),
        min_size=min_size,
        rehash=rehash,
        ignore_inodes=ignore_inodes,
        readers=readers,
    )
    state = as_state(state)
    archives, drives = folders_and_drives(state, as_paths(archives))
    if not archives and not drives:
        raise AxdupError("No archive to look in was given.")
    source_folders, packs = folders_and_packs(as_paths(sources))
    real_sources = resolve_roots(source_folders) if source_folders or not packs else ()
    refuse_empty_places(state, archives)
    named = ask_drives(state, drives)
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
    if not quick:
        drop_from_cache(packs)
    takeouts, sidecars = TakeoutReader(), PackedSidecars()

    def look(path: str, member: IO[bytes]) -> None:
        takeouts.look(path, member)
        sidecars.look(path, member)

    packed = hash_packs(packs, look)
    with state.locked(), ExitStack() as stack:
        compared = scan_to_compare(
            state,
            settings,
            sources=real_sources,
            members=packed.files,
            hash_sources=bool(named.away),  # a drive that is away is asked by digest
            quick=quick,
        )
        remembered = None
        if named.away:
            catalogue = stack.enter_context(Catalogue(str(state.workdir)))
            remembered = Remembered(DriveStore(catalogue), named.away).best_for
        compared, judges = stack.enter_context(with_judges(state, settings, compared, packed.files))
        scanned = compared.scanned
        ours = [x for x in scanned.files if nearest(x.path, scanned.roots) in real_sources]
        check = BackupSearch(
            real_sources,
            members=as_files(packed.wanted(asked)),
            unread_members=packed.skipped,
            takeouts=takeouts.survey([*ours, *as_files(packed.files)]),
            libraries=survey_libraries(state, real_sources, settings.libraries, compared, ours),
            packed_sidecars=sidecars,
            suffixes=Filter(asked).suffixes,
            filtered=options.has_filters,
            remembered=remembered,
        ).confirmed(compared, judges)
    return MissingReport(
        safe=check.safe,
        verdict=verdict(check, named.told, similar=similar or videos),
        missing=check.missing,
        versions=check.versions if similar or videos else None,
        skipped=check.skipped,
        roots=tuple(sorted([*compared.scanned.roots, *packs])),
        stats=check.checked,
        run=compared.run,
        possibly_corrupt=compared.possibly_corrupt,
        drives=named.told,
        remembered=check.remembered,
    )


def _check_sources(sources: Sequence[str], archives: Sequence[str]) -> None:
    for source in sources:
        if not os.listdir(source):
            raise AxdupError(f"{quote(source)} is empty. Is it mounted?")
        for archive in archives:
            if archive != source and is_within(archive, source):
                raise AxdupError(f"The archive {quote(archive)} would be wiped with the source.")
