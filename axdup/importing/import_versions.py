"""What `import` asks about the versions of the sources' photos and videos."""

from collections.abc import Iterable, Sequence

from axdup.comparing.archive_versions import ArchivedVersions
from axdup.comparing.scanned_files import File
from axdup.match.judge_version import Judge
from axdup.model.report import Group


class ImportVersions:
    """By path. A member of a pack is in no group, and so has no versions."""

    def __init__(
        self,
        groups: Sequence[Group],
        sources: Iterable[File],
        archive: Iterable[File],
        judge: Judge,
    ) -> None:
        self._versions = ArchivedVersions(groups, archive, judge)
        self._sources = {file.path: file for file in sources}
        self._ranks = {
            member.digest: (place > 0, -(member.width or 0) * (member.height or 0), -member.size)
            for group in groups
            if group.kind != "exact"
            for place, member in enumerate(group.files)
        }

    def rank(self, path: str) -> tuple[int, ...]:
        """Of the versions of one picture, the best has the lowest."""
        file = self._sources.get(path)
        return self._ranks.get(file.content, ()) if file else ()

    def no_worse_than(self, path: str) -> tuple[str, str] | None:
        """An equal or better version that is in the archive or was added, and its kind."""
        if file := self._sources.get(path):
            for version in self._versions.of(file):
                if version.lacks_nothing:
                    return version.file.path, version.judgement.kind or ""
        return None

    def add(self, path: str) -> tuple[str, ...]:
        """The file is to be imported. Returns the archive's lesser versions of it."""
        if not (file := self._sources.get(path)):
            return ()
        lesser = [other.path for other in self._versions.lesser_than(file)]
        self._versions.add(file)
        return tuple(sorted(other for other in lesser if other not in self._sources))
