"""A deletion is a decision: which files an import leaves out, since the archive once had them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

from axdup.change.joined_sidecars import read_xmp
from axdup.comparing.archive_versions import ArchivedVersions
from axdup.comparing.merged_sidecars import xmps_beside
from axdup.comparing.scanned_files import File, as_files
from axdup.display import quote
from axdup.fs.errors import Refused
from axdup.importing.import_planner import Members, Stock, families_of, owner_of
from axdup.importing.import_scan import ImportScan
from axdup.media.metadata.write_xmp import CannotMerge, says
from axdup.model.companions import is_sidecar, is_xmp
from axdup.model.drives import Departure, Fate
from axdup.model.paths import name_key
from axdup.model.source_files import SourceFile

Deletions = Mapping[str, Departure]  # by digest


def deleted_files(scan: ImportScan, stock: Stock, deletions: Deletions) -> dict[SourceFile, str]:
    """Each with the reason. The sources' files that have the size of a deleted one are hashed."""
    return _Deleted(scan, stock, deletions).files()


class _Deleted:
    def __init__(self, scan: ImportScan, stock: Stock, deletions: Deletions) -> None:
        self._scan, self._sources, self._contents = scan, stock.sources, stock.contents
        self._copies: dict[str, list[str]] = defaultdict(list)  # the archive's, by content
        for path in stock.archived:
            self._copies[stock.contents[path]].append(path)
        self._reasons = {
            file.path: _reason(gone)
            for file in stock.sources
            if file.size and not self._copies_of(file)
            if (gone := deletions.get(stock.contents[file.path]))
        }

    def files(self) -> dict[SourceFile, str]:
        self._add_versions()
        return dict(item for family in families_of(self._sources) for item in self._of(family))

    def _add_versions(self) -> None:
        """A lesser version goes with a deleted photo, and one whose better stayed is present."""
        scan = self._scan
        if not scan.judges:
            return
        files = [*scan.in_folders, *as_files(scan.packed.files)]
        kept = ArchivedVersions(scan.compared.groups, scan.in_archive, scan.judges())
        deleted = [file for file in files if file.path in self._reasons]
        gone = ArchivedVersions(scan.compared.groups, deleted, scan.judges())
        for file in files:
            if file.content in self._copies or _stand_in(kept, file):
                self._reasons.pop(file.path, None)
            elif better := _stand_in(gone, file):
                why = f"It is a version of {quote(better)}, which was deleted or edited"
                self._reasons.setdefault(file.path, f"{why} in the archive")

    def _of(self, family: Members) -> Iterator[tuple[SourceFile, str]]:
        shots = [file for file in family if not is_sidecar(file.name)] or family
        deleted = [shot for shot in shots if shot.path in self._reasons]
        yield from ((shot, self._reasons[shot.path]) for shot in deleted)
        for file in family:
            if file in shots or self._copies_of(file):
                continue
            owner, own_reason = owner_of(file, shots), self._reasons.get(file.path)
            is_owners_alone = name_key(file.name).startswith(name_key(f"{owner.name}."))
            # A new photo brings its sidecar, although a deleted one's had the same bytes.
            is_of_new_photo = owner not in deleted and not self._copies_of(owner)
            if owner in deleted and (is_owners_alone or deleted == shots):
                yield file, own_reason or "Its photo was deleted or edited in the archive"
            elif own_reason and not is_of_new_photo and not self._is_merged(file, shots):
                yield file, own_reason

    def _is_merged(self, sidecar: SourceFile, shots: Members) -> bool:
        """Then the archive's sidecar was only added to, as an import does."""
        photos = (copy for shot in shots for copy in self._copies_of(shot))
        for path in (path for photo in photos for path in xmps_beside(photo)):
            with suppress(CannotMerge, Refused, OSError):
                if is_xmp(sidecar.name) and says(read_xmp(path), self._scan.tags.xmp(sidecar)):
                    return True
        return False

    def _copies_of(self, file: SourceFile) -> list[str]:
        return self._copies.get(self._contents[file.path], [])


def _stand_in(versions: ArchivedVersions, file: File) -> str | None:
    return next((x.file.path for x in versions.of(file) if x.lacks_nothing), None)


def _reason(gone: Departure) -> str:
    if gone.fate == Fate.EDITED:
        return f"It has been edited in the archive, as {quote(gone.new_path or gone.path)}"
    return f"It was deleted from the archive, where it was {quote(gone.path)}"
