"""Which files of a source have no copy in an archive."""

import functools
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import NamedTuple

from axdup.catalogue.disk_companions import attributes_of
from axdup.catalogue.disk_landmarks import places_now
from axdup.change.joined_sidecars import read_xmp
from axdup.comparing.archive_versions import ArchivedVersion, ArchivedVersions, judged_files
from axdup.comparing.compare_scan import Compared
from axdup.comparing.library_tags import lacking_beside
from axdup.comparing.merged_sidecars import photos_by_sidecar, xmps_beside
from axdup.comparing.scanned_files import File, ScannedFiles
from axdup.comparing.source_libraries import SourceLibraries
from axdup.comparing.takeouts import Takeouts
from axdup.display import quote
from axdup.fs.aliases import Aliases, Relation
from axdup.fs.errors import Refused, explain, reason
from axdup.fs.opened import digest_at
from axdup.fs.tree import walk_tree
from axdup.fs.volumes import disk_of
from axdup.match.judge_version import Judge
from axdup.media.metadata.write_xmp import says
from axdup.model import json_text
from axdup.model.assets import Tags
from axdup.model.attributes import lacking
from axdup.model.companions import is_xmp
from axdup.model.errors import AxdupError
from axdup.model.filters import is_litter, is_system_file
from axdup.model.paths import nearest
from axdup.model.places import Places
from axdup.model.report import Skipped, Stats
from axdup.model.rule import Judgement
from axdup.model.source_files import SOUND_COPY


class Backup(IntEnum):
    """What a copy is worth, from the least to the most."""

    NONE = auto()
    HIDES_ANOTHER = auto()  # the source's path stands for more than the file that was looked for
    DAMAGED = auto()
    SNAPSHOT = auto()
    MIRRORED = auto()
    UNSURE = auto()
    REMEMBERED = auto()  # on a drive that is away. From here on, the file is not missing
    SAME_DISK = auto()
    OTHER_DISK = auto()


_REASONS = {
    Backup.HIDES_ANOTHER: "Its path may also stand for a different file, on a disk of its pool",
    Backup.DAMAGED: "Its only copy is damaged",
    Backup.SNAPSHOT: "Its only copy is in a snapshot or trash folder, or in a cache",
    Backup.MIRRORED: "Its only copy has its path in another synced folder, and may go with a sync",
    Backup.UNSURE: "Its copy may be the file itself, seen through a second mount",
}


@dataclass(frozen=True)
class MissingFile:
    """The `path` and `size` of a file of the source with no copy in the archive.

    `reason`: why a copy or version that the archive does have is no backup.
    """

    path: str
    size: int
    reason: str | None = None


@dataclass(frozen=True)
class PresentVersion:
    """The `path` and `size` of a source's file that the archive has in an equal or better version.

    `version`: the path in the archive.
    `kind`: "same-pixels", "same-photo", "same-streams" or "same-video".
    """

    path: str
    size: int
    version: str
    kind: str

    def _json(self) -> json_text.Fields:
        return json_text.pick(self, "path", "size", "kind", "version")


@dataclass(frozen=True, kw_only=True)
class BackupCheck:
    """All that a verdict rests on."""

    checked: Stats  # the source's files that were looked for
    missing: tuple[MissingFile, ...]
    versions: tuple[PresentVersion, ...] = ()
    unsure: int  # missing files whose copy may be the file itself
    on_same_disk: int  # files whose every copy is on their own disk
    skipped: tuple[Skipped, ...]  # in the source and in the archive
    skipped_in_source: int
    left_out: tuple[str, ...]  # trash, quarantine and state in the source
    filtered: bool
    binned: int = 0  # files in Google's bin, which were not looked for
    bookkeeping: int = 0  # Google's own files, likewise
    absent: int = 0  # missing files that a library lists, and that the source does not have
    in_library_bins: int = 0  # files that were not looked for, as the next are
    of_libraries: int = 0  # previews and databases
    remembered: int = 0  # files whose every copy is on a drive that is away
    without_tags: int = 0  # missing files that have a copy, which lacks their names or tags
    deleted: int = 0  # files that have no copy since it was deleted or edited, and are not missing
    names_left_behind: bool = False  # since an import was told not to carry them
    rests_on: tuple[str, ...] = ()  # the paths of the files that were found, and of their backups
    is_read: bool = False  # whether all of those were read from the disk in this run

    @property
    def safe(self) -> bool:
        doubts = self.skipped or self.left_out or self.filtered or self.remembered
        return self.is_read and not (self.missing or self.deleted or doubts)


class _Found(NamedTuple):
    """The best that the archive has of one file."""

    backup: Backup
    version: ArchivedVersion | None = None  # if that is no copy
    objection: str = ""  # why it is no backup of this file, though it has the picture
    copy: File | None = None  # the copy or version, if it is at hand
    is_merged: bool = False  # whether that is a sidecar which was just read, and says it all
    lacks_tags: bool = False  # whether the objection is only to that


@dataclass(frozen=True)
class BackupSearch:
    """For the files in `sources` that have one of the suffixes. Other roots are archives."""

    sources: Collection[str]
    members: Sequence[File]  # of the packs that are sources too
    unread_members: Sequence[Skipped]
    takeouts: Takeouts
    libraries: SourceLibraries
    packed_sidecars: Mapping[str, bytes] = field(default_factory=dict)
    suffixes: tuple[str, ...] = ("",)
    filtered: bool = False
    remembered: Callable[[Sequence[File]], Backup] | None = None  # by the drives that are away
    sound_copies: Mapping[str, str] = field(default_factory=dict)  # of damaged files, by path

    def confirmed(self, compared: Compared, judges: Callable[[], Judge] | None) -> BackupCheck:
        """With `judges`, a version may stand in for a copy."""
        answer = functools.partial(self._by_digests, compared=compared, judges=judges)
        _, check = compared.reads.confirm(compared.scanned, answer, lambda _, x: x.rests_on)
        return replace(check, is_read=not compared.reads.quick)

    def _by_digests(
        self, scanned: ScannedFiles, compared: Compared, judges: Callable[[], Judge] | None
    ) -> BackupCheck:
        """It is not `safe` until what it `rests_on` has been read."""

        @functools.cache
        def in_source(path: str) -> bool:
            return nearest(path, scanned.roots) in self.sources

        source = [file for file in scanned.files if in_source(file.folder)]
        source += self.members
        checked = [file for file in source if file.path.lower().endswith(self.suffixes)]
        skipped_in_source = sum(in_source(item.path) for item in scanned.skipped) + len(
            self.unread_members
        )
        if not checked and not skipped_in_source:
            raise AxdupError("Nothing was checked: the source has no matching files.")
        binned = {file for file in checked if file.path in self.takeouts.binned}
        googles = {file for file in checked if file.path in self.takeouts.bookkeeping} - binned
        checked = [file for file in checked if file not in binned and file not in googles]
        libraries, paths = self.libraries, {file.path for file in checked}
        checked = [file for file in checked if libraries.needs_copy(file.path)]
        own = {file.first_link for file in source}  # a file is never its own backup, under any name
        archive = [file for file in scanned.files if file.first_link not in own]
        with Aliases() as aliases:
            versions = ArchivedVersions(compared.groups, archive, judges()) if judges else None
            backups = _Backups(
                source,
                archive,
                aliases,
                versions,
                self.remembered,
                self.packed_sidecars,
                self.sound_copies,
                places_now(libraries=compared.libraries()),
            )
            found = [(file, backups.of(file)) for file in checked if file.size]
            found, absent = self._with_libraries(found, source, backups)
        checked += [file for file, _ in found if not libraries.needs_copy(file.path)]
        paths.difference_update(file.path for file in checked)
        counts = Counter(best.backup for _, best in found)
        left_out = [path for path in scanned.left_out if in_source(path) and holds_anything(path)]
        for folder in filter(in_source, scanned.partial):
            left_out += _system_files_in(folder)
        missing = (
            MissingFile(file.path, file.size, _why_missing(best) or libraries.about(file.path))
            for file, best in found
            if best.backup < Backup.REMEMBERED
        )
        return BackupCheck(
            checked=Stats(len(checked), sum(file.size for file in checked), reclaimable_bytes=0),
            missing=(*missing, *absent),
            absent=len(absent),
            without_tags=sum(best.lacks_tags for _, best in found),
            in_library_bins=len(paths.intersection(libraries.binned)),
            of_libraries=len(paths.intersection(libraries.own_files)),
            versions=tuple(
                PresentVersion(
                    file.path, file.size, version.file.path, version.judgement.kind or ""
                )
                for file, (backup, version, *_) in found
                if version and backup >= Backup.SAME_DISK
            ),
            unsure=counts[Backup.UNSURE],
            on_same_disk=sum(
                best.backup == Backup.SAME_DISK and backups.away(file) < Backup.REMEMBERED
                for file, best in found
            ),
            remembered=counts[Backup.REMEMBERED],
            skipped=(*scanned.skipped, *self.unread_members),
            skipped_in_source=skipped_in_source,
            left_out=tuple(left_out),
            filtered=self.filtered,
            binned=len(binned),
            bookkeeping=len(googles),
            rests_on=tuple(path for file, best in found for path in _rests_on(file, best)),
        )

    def _with_libraries(
        self, found: list[tuple[File, _Found]], source: Sequence[File], backups: "_Backups"
    ) -> tuple[list[tuple[File, _Found]], list[MissingFile]]:
        """A library's database needs no copy, but then the archive needs all that it says."""
        absent = list(self.libraries.absent)
        for database in self.libraries.databases:
            parts = [file for file in source if file.path in database.paths and file.size]
            copies = [(file, backups.of(file)) for file in parts]
            if copies and all(best.backup >= Backup.REMEMBERED for _, best in copies):
                found = [*found, *copies]
                continue
            absent += database.outside
            found = [
                (file, backups.with_said(file, best, database.tags.get(file.path, ())))
                for file, best in found
            ]
        return found, [MissingFile(item.path, 0, item.reason) for item in absent]


def _rests_on(file: File, best: _Found) -> list[str]:
    if best.is_merged:
        return []
    if best.backup < Backup.SAME_DISK or not best.copy:
        # A version that falls short may do so because it has decayed, which is worth knowing.
        return [best.version.file.path] if best.version else []
    if best.version:
        return [*(() if file.pack else judged_files(file.path)), *judged_files(best.copy.path)]
    return [best.copy.path] if file.pack else [file.path, best.copy.path]


def _why_missing(best: _Found) -> str | None:
    if best.objection:
        return best.objection
    if best.version and (why := best.version.judgement.why_it_stays):
        # It may be another shot, such as the next frame of a burst.
        return f"The similar file {quote(best.version.file.path)} cannot be its keeper. {why}"
    return _REASONS.get(best.backup)


def holds_anything(folder: str) -> bool:
    """A card that has been in a computer has a trash folder, which is most often empty."""
    unread: list[str] = []
    entries = walk_tree(folder, on_error=lambda path, _: unread.append(path))
    try:
        return any(not (x.is_dir() or is_litter(x.name)) for x in entries) or bool(unread)
    except OSError:  # a symlink that cannot be followed
        return True


def _system_files_in(folder: str) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:  # then it is among the skipped
        return []
    wanted = [name for name in names if is_system_file(name) and not is_litter(name)]
    return [os.path.join(folder, name) for name in wanted]


class _Backups:
    def __init__(
        self,
        source: Sequence[File],
        archive: Sequence[File],
        aliases: Aliases,
        versions: ArchivedVersions | None,
        remembered: Callable[[Sequence[File]], Backup] | None,
        packed_sidecars: Mapping[str, bytes],
        sound_copies: Mapping[str, str],
        places: Places,
    ) -> None:
        whole = {file.path: file for file in archive if not file.lost} if sound_copies else {}
        self._sound_copies = {path: whole[at] for path, at in sound_copies.items() if at in whole}
        self._source, self._packed_sidecars = source, packed_sidecars
        self._aliases, self._versions, self._archive = aliases, versions, archive
        self._disks: dict[object, str] = {}
        self._places = places
        self._originals: dict[str, list[File]] = defaultdict(list)
        for file in source:
            if file.size:
                self._originals[file.content].append(file)
        self._copies = dict.fromkeys(self._originals, _Found(Backup.NONE))  # the best, by content
        for copy in archive:
            best = self._copies.get(copy.content)
            if best is not None and best.backup < Backup.OTHER_DISK:
                worth = self._worth(copy, self._originals[copy.content])
                if worth > best.backup:
                    self._copies[copy.content] = _Found(worth, copy=copy)
            elif self._copies.get(copy.lost) == _Found(Backup.NONE):
                self._copies[copy.lost] = _Found(Backup.DAMAGED)
        self._away: dict[str, Backup] = {}
        if remembered:
            self._away = {content: remembered(files) for content, files in self._originals.items()}

    def away(self, file: File) -> Backup:
        """The best that the drives which are away had of it."""
        return self._away.get(file.content, Backup.NONE)

    def of(self, file: File) -> _Found:
        if not file.pack and self._hides_another(file.path):
            return _Found(Backup.HIDES_ANOTHER)
        best, away = self._at_hand(file), self.away(file)
        if best.backup >= Backup.SAME_DISK and not file.pack:
            try:
                best = self._with_tags(file, best)
            except OSError as error:
                best = _Found(
                    Backup.NONE, objection=f"Its tags cannot be compared: {reason(error)}"
                )
        if best.backup < Backup.SAME_DISK and is_xmp(file.path):
            best = self._merged(file) or best
        return _Found(away) if away > best.backup else best

    def with_said(self, file: File, best: _Found, said: Sequence[Tags]) -> _Found:
        """One of its copies must have the tags that a library gives it."""
        if not said or best.backup < Backup.SAME_DISK or not best.copy:
            return best
        copies = self._by_content[best.copy.content]
        paths = [x.path for x in copies if self._worth(x, [file]) >= Backup.SAME_DISK]
        try:
            names = lacking_beside(paths or [best.copy.path], said)
        except (Refused, OSError) as error:
            return _Found(Backup.NONE, objection=f"Its tags cannot be compared: {explain(error)}")
        why = f"Its copy lacks what its library says of it: {', '.join(names)}"
        return _Found(Backup.NONE, objection=why, lacks_tags=True) if names else best

    def _merged(self, sidecar: File) -> _Found | None:
        """It needs no copy if a sidecar of its photo's backup says all that it says."""
        for photo in self._photos_by_sidecar.get(sidecar.path, ()):
            backup = self._at_hand(self._sources_by_path[photo])
            copies = self._by_content[backup.copy.content] if backup.copy else ()
            for path in (path for copy in copies for path in xmps_beside(copy.path)):
                other = File(path, 0, content=path, first_link=path)  # the scan need not list it
                worth = min(backup.backup, self._worth(other, [sidecar]))
                if worth >= Backup.SAME_DISK and self._is_said_by(sidecar, path):
                    return _Found(worth, copy=other, is_merged=True)
        return None

    def _is_said_by(self, sidecar: File, other: str) -> bool:
        with suppress(Refused, OSError):
            if sidecar.pack:
                document = self._packed_sidecars.get(sidecar.path)
                return document is not None and says(read_xmp(other), document)
            tags = lacking(attributes_of(sidecar.path), attributes_of(other))
            if not tags and not os.path.samefile(sidecar.path, other):
                return says(read_xmp(other), read_xmp(sidecar.path))
        return False

    @functools.cached_property
    def _sources_by_path(self) -> dict[str, File]:
        return {file.path: file for file in self._source if file.size}

    @functools.cached_property
    def _photos_by_sidecar(self) -> dict[str, list[str]]:
        return photos_by_sidecar(self._sources_by_path)

    def _hides_another(self, path: str) -> bool:
        """To wipe a pool's path is to wipe all that it stands for, but a scan saw one file."""
        parts = self._places.of(path).pooled
        if parts is None:
            return False
        try:
            return not parts or len(set(map(digest_at, parts))) > 1 or not os.path.exists(parts[0])
        except (Refused, OSError):
            return True

    def _with_tags(self, file: File, best: _Found) -> _Found:
        """Only a copy that has the file's extended attributes too stands in for it."""
        if not (tags := attributes_of(file.path)):
            return best
        copies = self._by_content[best.version.file.content if best.version else file.content]
        lacks = {copy: lacking(tags, attributes_of(copy.path)) for copy in copies}
        worths = [(self._worth(copy, [file]), copy) for copy in copies if not lacks[copy]]
        if worths and max(worths)[0] >= Backup.SAME_DISK:
            worth, copy = max(worths)
            return best._replace(backup=min(best.backup, worth), copy=copy)
        why = f"Its copy lacks its tags, in {max(lacks.values())}"
        return _Found(Backup.NONE, objection=why)

    @functools.cached_property
    def _by_content(self) -> dict[str, list[File]]:
        found = defaultdict(list)
        for copy in self._archive:
            found[copy.content].append(copy)
        return found

    def _at_hand(self, file: File) -> _Found:
        best = self._copies[file.content]
        if best.backup < Backup.SAME_DISK and (sound := self._sound_copies.get(file.path)):
            version = ArchivedVersion(sound, Judgement(None, kind=SOUND_COPY))
            return _Found(self._worth_of_version(sound, file), version, copy=sound)
        if best.backup >= Backup.SAME_DISK or not self._versions:
            return best
        for version in self._versions.of(file):
            if not version.lacks_nothing:
                if best == _Found(Backup.NONE):
                    best = _Found(Backup.NONE, version)  # only to say why
            elif (worth := self._worth_of_version(version.file, file)) > best.backup:
                best = _Found(worth, version, copy=version.file)
                if worth == Backup.OTHER_DISK:
                    break
        return best

    def _disk_of(self, path: str) -> str:
        """Only a mount that relays others can show several disks."""
        mount = self._aliases.mount_holding(os.path.join(path, ""))
        key = path if mount.relays else mount
        if key not in self._disks:
            self._disks[key] = disk_of(path)
        return self._disks[key]

    def _worth_of_version(self, version: File, file: File) -> Backup:
        worth = self._worth(version, [file])
        # It may be another file of the source, seen through a second mount.
        twins = self._originals.get(version.content)
        return min(worth, self._worth(version, twins)) if twins else worth

    def _worth(self, copy: File, originals: Sequence[File]) -> Backup:
        """As a backup of these files of the source."""
        places = self._places
        if (
            places.of(copy.path).why_transient
            or places.of(self._aliases.origin(copy.path)).why_transient
        ):
            return Backup.SNAPSHOT
        relayed = self._aliases.is_relayed
        relations = {
            self._aliases.relation(copy.path, original.path)
            for original in originals
            if not original.pack
            if relayed(copy.path) or relayed(original.path)  # else the walk has told them apart
        }
        if Relation.SAME in relations:
            return Backup.NONE
        if any(places.may_be_mirrors(file.path, copy.path) for file in originals if not file.pack):
            return Backup.MIRRORED
        if Relation.UNKNOWN in relations:
            return Backup.UNSURE
        disk = self._disk_of(copy.folder)
        apart = any(self._disk_of(file.pack or file.folder) != disk for file in originals)
        return Backup.OTHER_DISK if apart else Backup.SAME_DISK
