"""Which files of a source have no copy in an archive."""

import functools
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from enum import IntEnum, auto

from axdup.fs.aliases import Aliases, Relation
from axdup.fs.volumes import disk_of
from axdup.model.errors import AxdupError
from axdup.model.filters import is_litter, is_system_file, is_system_folder
from axdup.model.missing import BackupCheck, MissingFile
from axdup.model.paths import nearest, with_parents
from axdup.model.report import Stats
from axdup.query.scanned import File, ScannedFiles


class _Backup(IntEnum):
    """What a copy is worth, from the least to the most."""

    NONE = auto()
    SNAPSHOT = auto()
    UNSURE = auto()
    SAME_DISK = auto()
    OTHER_DISK = auto()


_REASONS = {
    _Backup.SNAPSHOT: "Its only copy is in a snapshot or trash folder",
    _Backup.UNSURE: "Its copy may be the file itself, seen through a second mount",
}


def check_backups(
    scanned: ScannedFiles, sources: Collection[str], suffixes: tuple[str, ...], *, filtered: bool
) -> BackupCheck:
    """Looks for the files in `sources` that have one of the suffixes. Other roots are archives."""

    @functools.cache
    def in_source(path: str) -> bool:
        return nearest(path, scanned.roots) in sources

    source = [file for file in scanned.files if in_source(file.folder)]
    checked = [file for file in source if file.path.lower().endswith(suffixes)]
    skipped_in_source = sum(in_source(item.path) for item in scanned.skipped)
    if not checked and not skipped_in_source:
        raise AxdupError("Nothing was checked: the source has no matching files.")
    backups = _best_backups(source, scanned.files)
    to_back_up = [file for file in checked if file.size]
    counts = Counter(backups[file.content] for file in to_back_up)
    left_out = [path for path in scanned.left_out if in_source(path)]
    for folder in filter(in_source, scanned.partial):
        left_out += _system_files_in(folder)
    return BackupCheck(
        checked=Stats(len(checked), sum(file.size for file in checked), reclaimable_bytes=0),
        missing=tuple(
            MissingFile(file.path, file.size, _REASONS.get(backups[file.content]))
            for file in to_back_up
            if backups[file.content] < _Backup.SAME_DISK
        ),
        unsure=counts[_Backup.UNSURE],
        on_same_disk=counts[_Backup.SAME_DISK],
        skipped=scanned.skipped,
        skipped_in_source=skipped_in_source,
        left_out=tuple(left_out),
        filtered=filtered,
    )


def _system_files_in(folder: str) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:  # then it is among the skipped
        return []
    wanted = [name for name in names if is_system_file(name) and not is_litter(name)]
    return [os.path.join(folder, name) for name in wanted]


def _best_backups(source: Sequence[File], everything: Sequence[File]) -> dict[str, _Backup]:
    """The best that the archive has of each of the source's contents."""
    originals: dict[str, list[File]] = defaultdict(list)
    for file in source:
        if file.size:
            originals[file.content].append(file)
    own = {file.first_link for file in source}  # a file is never its own backup, under any name
    backups = dict.fromkeys(originals, _Backup.NONE)
    with Aliases() as aliases:
        judge = _Judge(aliases)
        for copy in everything:
            best = backups.get(copy.content)
            if best is not None and best < _Backup.OTHER_DISK and copy.first_link not in own:
                backups[copy.content] = max(best, judge.worth(copy, originals[copy.content]))
    return backups


class _Judge:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases = aliases
        self._disk_of = functools.cache(disk_of)
        self._is_transient = functools.cache(_is_transient)

    def worth(self, copy: File, originals: Sequence[File]) -> _Backup:
        """As a backup of the source's files with its content."""
        if self._is_transient(os.path.dirname(self._aliases.origin(copy.path))):
            return _Backup.SNAPSHOT
        relayed = self._aliases.is_relayed
        relations = {
            self._aliases.relation(copy.path, original.path)
            for original in originals
            if relayed(copy.path) or relayed(original.path)  # else the walk has told them apart
        }
        if Relation.SAME in relations:
            return _Backup.NONE
        if Relation.UNKNOWN in relations:
            return _Backup.UNSURE
        disk = self._disk_of(copy.folder)
        apart = any(self._disk_of(original.folder) != disk for original in originals)
        return _Backup.OTHER_DISK if apart else _Backup.SAME_DISK


def _is_transient(folder: str) -> bool:
    return any(map(is_system_folder, with_parents(folder)))
