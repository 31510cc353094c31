"""The scan before an import: what the sources hold, what the archive holds, and what is equal."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import IO

from axdup.catalogue.state_folder import State
from axdup.change.journal import Journal, load_all
from axdup.comparing.compare_scan import Compared, scan_to_compare
from axdup.comparing.member_versions import with_judges
from axdup.comparing.scanned_files import File, ScannedFiles, as_files
from axdup.comparing.source_libraries import SourceLibraries, survey_libraries
from axdup.comparing.takeouts import TakeoutReader, Takeouts
from axdup.fs.opened import drop_from_cache
from axdup.importing.days import Days
from axdup.importing.import_planner import Stock
from axdup.importing.namesakes import with_namesakes_apart
from axdup.importing.tag_reader import TagReader
from axdup.match.judge_version import Judge
from axdup.model.journal import ImportIntent
from axdup.model.paths import is_within, nearest
from axdup.model.report import Skipped
from axdup.model.settings import Settings
from axdup.model.source_files import SourceFile
from axdup.packs.hash_packs import HashedPacks, hash_packs
from axdup.scanning.scan_settings import resolve_roots

_DAMAGED = "It is damaged. `axdup verify --repair` shows whether it can be mended"


@dataclass(frozen=True)
class ImportScan:
    folders: Sequence[str]  # the sources that are no packs
    archive: str
    compared: Compared  # those folders and the archive
    packed: HashedPacks
    takeouts: Takeouts
    libraries: SourceLibraries
    days: Days
    tags: TagReader
    judges: Callable[[], Judge] | None  # if a version may stand in for a copy
    journals: Callable[[], list[Journal]]  # which may be large, so they are read only if asked for

    @property
    def scanned(self) -> ScannedFiles:
        return self.compared.scanned

    def with_files(self, scanned: ScannedFiles) -> "ImportScan":
        if scanned is self.scanned:
            return self  # with all that has been worked out
        return replace(self, compared=replace(self.compared, scanned=scanned))

    @property
    def possibly_corrupt(self) -> set[str]:
        return {*self.compared.possibly_corrupt, *(x.path for x in self.scanned.files if x.lost)}

    @cached_property
    def in_archive(self) -> list[File]:
        """As in the verdict, neither a hard link to a source nor a file in a cache is a copy."""
        own, places = {file.first_link for file in self.in_folders}, self.compared.places
        others = (file for file in self.scanned.files if file.first_link not in own)
        return [file for file in others if not places.of_folder(file.folder).why_transient]

    @cached_property
    def in_folders(self) -> list[File]:
        return [file for file in self.scanned.files if not is_within(file.path, self.archive)]

    @cached_property
    def not_to_copy(self) -> list[Skipped]:
        """The sources' damaged files, unless the archive has what they should hold."""
        if not self.compared.damaged:
            return []
        archived = {file.content for file in self.in_archive}
        return [
            Skipped(file.path, _DAMAGED)
            for file in self.in_folders
            if file.path in self.compared.damaged and file.content not in archived
        ]

    @cached_property
    def stock(self) -> Stock:
        left_out, in_archive = {item.path for item in self.not_to_copy}, self.in_archive
        in_folders = [file for file in self.in_folders if file.path not in left_out]
        in_packs = as_files(self.packed.files)
        sources = self.takeouts.to_import([*map(self._as_source, in_folders), *self.packed.files])
        sources = self.libraries.to_import(sources)
        return Stock(
            sources=with_namesakes_apart(sources, self.days.header),
            archived=[file.path for file in in_archive],
            contents={f.path: f.content for f in (*in_folders, *in_archive, *in_packs)},
            imported=self._imported_before,
        )

    def _imported_before(self) -> list[ImportIntent]:
        """What earlier imports brought into this archive, but for those that were undone."""
        logs = (log for log in self.journals() if "undone" not in log.status)
        top = os.path.join(self.archive, "")
        return [intent for log in logs for intent in log.imports if intent.path.startswith(top)]

    def _as_source(self, file: File) -> SourceFile:
        root = nearest(file.path, self.folders) or ""
        digest = None if file.content == file.first_link else file.content or None
        return SourceFile(
            file.path, file.folder[len(root) :].lstrip("/"), file.size, file.mtime_ns, digest
        )


@contextmanager
def scanning_for_import(
    state: State, settings: Settings, archive: str, packs: Sequence[str], *, all_files: bool
) -> Iterator[ImportScan]:
    """The caller holds the state's lock. The roots of `settings` are the sources' folders.

    A file whose size or sample is its own is not read.
    """
    folders, takeouts, days, tags = settings.roots, TakeoutReader(), Days(), TagReader()

    def look(path: str, member: IO[bytes]) -> None:
        takeouts.look(path, member)
        days.look(path, member)
        tags.look(path, member)

    if os.path.exists(archive):
        settings = replace(settings, roots=tuple(sorted([*folders, *resolve_roots([archive])])))
    drop_from_cache(packs)
    packed = hash_packs(packs, look)
    compared = scan_to_compare(state, settings, sources=folders, members=packed.files)
    # A pack that is a source counts by its members, wherever it lies.
    files = [file for file in compared.scanned.files if file.path not in packed.packs]
    compared = replace(compared, scanned=replace(compared.scanned, files=files))
    in_folders = [file for file in files if not is_within(file.path, archive)]
    surveyed = takeouts.survey([*in_folders, *as_files(packed.files)], all_files=all_files)
    libraries = survey_libraries(
        state, folders, settings.libraries, compared, in_folders, all_files=all_files
    )
    days.in_libraries = libraries.dates
    journals = cache(partial(load_all, state.journals))
    with with_judges(state, settings, compared, packed.files) as (compared, judges):
        yield ImportScan(
            folders, archive, compared, packed, surveyed, libraries, days, tags, judges, journals
        )
