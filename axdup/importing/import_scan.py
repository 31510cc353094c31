"""The scan before an import: what the sources hold, what the archive holds, and what is equal."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.state_folder import State
from axdup.comparing.compare_scan import Compared, scan_to_compare
from axdup.comparing.scanned_files import File, ScannedFiles, as_files
from axdup.comparing.takeouts import Takeouts
from axdup.importing.days import Days
from axdup.importing.import_planner import Stock
from axdup.importing.namesakes import with_namesakes_apart
from axdup.model.paths import is_within, nearest
from axdup.model.report import Skipped
from axdup.model.settings import Settings
from axdup.model.source_files import SourceFile
from axdup.packs.hash_packs import HashedPacks

_DAMAGED = "It is damaged. `axdup verify --repair` shows whether it can be mended"


@dataclass(frozen=True)
class ImportScan:
    folders: Sequence[str]  # the sources that are no packs
    archive: str
    compared: Compared  # those folders and the archive
    packed: HashedPacks
    takeouts: Takeouts = field(default_factory=Takeouts)

    @property
    def scanned(self) -> ScannedFiles:
        return self.compared.scanned

    def with_files(self, scanned: ScannedFiles) -> "ImportScan":
        return replace(self, compared=replace(self.compared, scanned=scanned))

    @cached_property
    def in_archive(self) -> list[File]:
        """As in the verdict, neither a hard link to a source nor a file in a cache is a copy."""
        own, places = {file.first_link for file in self.in_folders}, places_now()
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

    def stock(self, days: Days) -> Stock:
        left_out, in_archive = {item.path for item in self.not_to_copy}, self.in_archive
        in_folders = [file for file in self.in_folders if file.path not in left_out]
        in_packs = as_files(self.packed.files)
        sources = self.takeouts.to_import([*map(self._as_source, in_folders), *self.packed.files])
        return Stock(
            sources=with_namesakes_apart(sources, days.header),
            archived=[file.path for file in in_archive],
            contents={f.path: f.content for f in (*in_folders, *in_archive, *in_packs)},
        )

    def _as_source(self, file: File) -> SourceFile:
        root = nearest(file.path, self.folders) or ""
        digest = None if file.content == file.first_link else file.content or None
        return SourceFile(
            file.path, file.folder[len(root) :].lstrip("/"), file.size, file.mtime_ns, digest
        )


def scan_for_import(
    state: State, settings: Settings, archive: str, packed: HashedPacks
) -> ImportScan:
    """The caller holds the state's lock. A file whose size or sample is its own is not read."""
    folders = settings.references
    compared = scan_to_compare(state, settings, sources=folders, members=packed.files)
    # A pack that is a source counts by its members, wherever it lies.
    files = [file for file in compared.scanned.files if file.path not in packed.packs]
    scan = ImportScan(folders, archive, compared, packed)
    return scan.with_files(replace(compared.scanned, files=files))
