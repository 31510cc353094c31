"""The keeper policy, applied to whole folders."""

from collections.abc import Sequence

from axdup.comparing.scanned_files import File, ScannedFiles
from axdup.model.keeper import Chooser, Copy, Rank
from axdup.model.paths import with_parents
from axdup.model.places import Place


class FolderPolicy:
    def __init__(self, scanned: ScannedFiles, chooser: Chooser) -> None:
        self._chooser = chooser
        self._companions = scanned.companions
        self._places = places = chooser.places
        by_path = {file.path: places.of(file.path) for file in scanned.files}
        protected = [*places.references, *(path for path, at in by_path.items() if at.why_fixed)]
        self._above_protected = {parent for path in protected for parent in with_parents(path)}
        self.allows_any = set(by_path.values()) <= {Place()} and not chooser.rules
        self._ranks: dict[str, Rank] = {}
        self._firm_ranks: dict[str, Rank] = {}

    def is_protected(self, folder: str) -> bool:
        return self._places.of_folder(folder).why_fixed is not None

    def holds_protected(self, folder: str) -> bool:
        return folder in self._above_protected

    def rank(self, files: Sequence[File]) -> Rank:
        """Of a folder's largest content, so that equal folders are ranked by the same photo."""
        largest = max((file.size, file.content) for file in files)
        return max(self._rank(file) for file in files if (file.size, file.content) == largest)

    def allows(self, ours: Sequence[File], theirs: Sequence[File]) -> bool:
        """Whether our files may go in favour of theirs.

        Their places must let each of them go. Where the rules prefer ours for some files and
        theirs for others, the bytes decide.
        """
        keepers: dict[str, File] = {}
        for file in sorted(theirs, key=self._firm_rank):
            keepers.setdefault(file.content, file)
        lead = 0
        for file in ours:
            if not (keeper := keepers.get(file.content)):
                continue
            if self._places.objection(file.path, keeper.path):
                return False
            if self._firm_rank(file) < self._firm_rank(keeper):
                lead += file.size
            elif self._firm_rank(file) > self._firm_rank(keeper):
                lead -= file.size
        return lead <= 0

    def _rank(self, file: File) -> Rank:
        if file.path not in self._ranks:
            self._ranks[file.path] = self._chooser.rank(self._copy(file))
        return self._ranks[file.path]

    def _firm_rank(self, file: File) -> Rank:
        if file.path not in self._firm_ranks:
            self._firm_ranks[file.path] = self._chooser.firm_rank(self._copy(file))
        return self._firm_ranks[file.path]

    def _copy(self, file: File) -> Copy:
        mtime_ns, companions = self._companions.get(file.path, (file.mtime_ns, ()))
        return Copy(file.path, mtime_ns, companions)
