"""Decide, for each file of the sources, whether the archive needs it and where it is to go."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import chain
from typing import TypeAlias

from axdup.catalogue.disk_companions import attributes_of
from axdup.catalogue.disk_landmarks import places_now
from axdup.comparing.archive_versions import ArchivedVersions
from axdup.comparing.scanned_files import File
from axdup.importing.archive_names import ArchiveNames
from axdup.importing.event_folders import ArchiveFolders, EventFolders
from axdup.importing.folder_dates import folder_period
from axdup.importing.import_plan import ImportPlan, PlannedFile, Present
from axdup.importing.layout import Layout
from axdup.importing.typed_names import is_typed_file
from axdup.match.judge_version import Judge
from axdup.media.metadata.written_dates import Period
from axdup.model.carrying import is_xmp_of, place_beside
from axdup.model.companions import is_json, is_sidecar, json_owners
from axdup.model.families import Families
from axdup.model.filetypes import is_picture, is_video
from axdup.model.filters import is_system_file
from axdup.model.journal import ImportIntent
from axdup.model.paths import composed, name_key
from axdup.model.report import Group, Skipped
from axdup.model.shots import shots_of
from axdup.model.source_files import SourceFile
from axdup.model.takeout_names import in_google_photos, split_number
from axdup.packs.formats import has_pack_name

Members: TypeAlias = list[SourceFile]  # a family, its photo first, or one file alone

_NEVER_CUT = 22  # characters of its photo's name that a Takeout's JSON has, even if all are emoji


class ImportVersions:
    """The versions of the sources' files, by path."""

    def __init__(
        self,
        groups: Sequence[Group],
        sources: Iterable[File],
        archive: Iterable[File],
        judge: Judge,
    ) -> None:
        self._versions = ArchivedVersions(groups, archive, judge)
        self._sources = {file.path: file for file in sources}
        self._leads = {
            member.digest: group.files[0].digest
            for group in groups
            if group.kind in ("same-pixels", "same-photo")
            for member in group.files
        }
        self._ranks = {
            member.digest: (place > 0, -(member.width or 0) * (member.height or 0), -member.size)
            for group in groups
            if group.kind != "exact"
            for place, member in enumerate(group.files)
        }

    def picture_of(self, content: str) -> str:
        """A key that the versions of one picture share."""
        return self._leads.get(content) or content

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


@dataclass(frozen=True)
class Stock:
    """The files of the sources and of the archive."""

    sources: Sequence[SourceFile]
    archived: Sequence[str]
    contents: Mapping[str, str]  # for each path of either, a key that only its copies share
    imported: Callable[[], Iterable[ImportIntent]] = tuple  # by earlier imports
    damaged: Collection[str] = ()  # by path, as the next is
    originality: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # lowest is best


def families_of(files: Iterable[SourceFile]) -> Iterator[Members]:
    """All packs count as one tree, since a Takeout parts a photo from its JSON.

    So do the parts of a Takeout that is unpacked.
    """
    layers: dict[tuple[int, int], dict[str, SourceFile]] = defaultdict(dict)
    for file, layer in _in_layers(files):
        layers[file.namesake, layer][os.path.join(_folder_of(file), file.name)] = file
    for by_path in layers.values():
        found, seen = Families.among(by_path), set[str]()
        for path in by_path:
            if path not in seen:
                family = [member for member in found.of(path) if member not in seen]
                seen.update(family)
                members = [by_path[member] for member in family]
                yield sorted(members, key=_photo_first) if len(members) > 1 else members


def _in_layers(files: Iterable[SourceFile]) -> Iterator[tuple[SourceFile, int]]:
    """Two packs may each have a name. The later one's files of that shot then go a layer up."""
    folders: dict[str, Members] = defaultdict(list)
    for file in files:
        folders[_folder_of(file)].append(file)
    for folder in folders.values():
        if len({file.name for file in folder}) == len(folder):
            yield from ((file, 0) for file in folder)
            continue
        shots: dict[str, dict[str, Members]] = defaultdict(lambda: defaultdict(list))
        keys = shots_of([file.name.partition(".")[0] for file in folder])
        for file, key in zip(folder, keys, strict=True):
            shots[split_number(key)[0][:_NEVER_CUT]][os.path.dirname(file.path)].append(file)
        for parts in shots.values():
            layer, names = 0, set[str]()
            for part in parts.values():
                if any(file.name in names for file in part):
                    layer, names = layer + 1, set()
                names.update(file.name for file in part)
                yield from ((file, layer) for file in part)


def _folder_of(file: SourceFile) -> str:
    if file.library and file.library.item:
        return file.library.item
    folder = file.folder if file.packed else os.path.dirname(file.path)
    return in_google_photos(folder) or folder


def _way_to(sidecar: SourceFile, photo: SourceFile) -> list[str]:
    """The subfolders that lead to it from the photo's folder."""
    inner = _folder_of(sidecar).removeprefix(_folder_of(photo))
    return [name for name in inner.split("/") if name]


def _photo_first(file: SourceFile) -> tuple[bool, int, bool, int, str]:
    name, depth = file.name, len(_folder_of(file))
    return is_sidecar(name), depth, not is_picture(name), len(os.path.splitext(name)[0]), name


def plan_import(
    stock: Stock,
    archive: str,
    layout: Layout,
    day_of: Callable[[Members], date | None],
    *,
    all_files: bool = False,
    versions: ImportVersions | None = None,
) -> ImportPlan:
    planner = _Planner(stock, archive, layout, day_of, versions)
    left = [Skipped(file.path, "It is empty") for file in stock.sources if not file.size]
    wanted = []
    for members in families_of(file for file in stock.sources if file.size):
        name = members[0].name
        if not is_system_file(name) and (all_files or len(members) > 1 or not is_sidecar(name)):
            wanted.append(members)
        elif not planner.note_if_present(members[0]):
            left.append(Skipped(members[0].path, _why_not_taken(members[0])))
    planner.place_all(wanted)
    plan = planner.plan
    plan.families.sort(key=lambda family: family[0].source.path)
    plan.present.sort(key=lambda present: present.source.path)
    plan.left = sorted(left)
    return plan


def _why_not_taken(file: SourceFile) -> str:
    if is_system_file(file.name):  # only a pack lists these, and no scan would find the copy
        return "Its name marks it as deleted or temporary. Unpack and rename it to import it"
    if has_pack_name(file.name) and not file.packed:
        return "It is a zip or tar file. Name it as a source to import what is in it"
    return "It is not a photo, a video or a sidecar of one. --all-files takes it"


class _Planner:
    def __init__(
        self,
        stock: Stock,
        archive: str,
        layout: Layout,
        day_of: Callable[[Members], date | None],
        versions: ImportVersions | None,
    ) -> None:
        self.plan = ImportPlan(archive)
        self._layout, self._day_of, self._versions = layout, day_of, versions
        self._names = ArchiveNames(archive)
        self._contents = dict(stock.contents)  # and those of the files to come
        self._places: dict[str, list[str]] = {self._contents[f.path]: [] for f in stock.sources}
        for path in stock.archived:
            if self._contents[path] in self._places:
                self._places[self._contents[path]].append(path)
        self._destinations: dict[str, str] = {}  # by the source's path
        self._twins: dict[str, list[Members]] = defaultdict(list)  # by the photo's content
        self._days: dict[str, date | None] = {}  # likewise
        self._stock, self._place_of = stock, places_now().of_folder
        self._events: EventFolders | None = None

    def note_if_present(self, file: SourceFile) -> bool:
        places = self._places_of(file)
        if places:
            self.plan.present.append(Present(file, places[0]))
        return bool(places)

    def place_all(self, wanted: list[Members]) -> None:
        wanted.sort(key=self._precedence)
        for members in wanted:
            self._twins[self._contents[members[0].path]].append(members)
        if self._layout.has_events:
            keys = self._stock.contents
            if self._versions:  # an original goes where its smaller copy lay
                keys = {path: self._versions.picture_of(key) for path, key in keys.items()}
            archived = {path: keys[path] for path in self._stock.archived}
            there = ArchiveFolders(self.plan.archive, archived, self._day_of, self._stock.imported)
            self._events = EventFolders(self._layout, wanted, keys, self._day, there)
        for members in wanted:
            self._place(members)

    def _precedence(self, members: Members) -> tuple[object, ...]:
        """Of several copies, the first gives the name, and of several files with one name the
        first keeps it. "IMG_1 - Copy.JPG" is the longer.
        """
        photo = members[0]
        if len(members) == 1 and self._places_of(photo):
            return ()  # it needs no name
        rank = self._versions.rank(photo.path) if self._versions else ()
        tags = sum(len(self._attributes(file)) for file in members)
        is_damaged = any(file.path in self._stock.damaged for file in members)
        is_lesser = bool(rank and rank[0])
        worth = is_damaged, is_lesser, self._stock.originality.get(photo.path, ()), rank
        # No sidecar may be written into a program's own store, and a layout may copy that.
        is_stored = bool(self._place_of(os.path.dirname(photo.path)).store)
        is_stored = is_stored and not photo.library  # which gives its real name
        name = is_stored, not is_typed_file(photo.name), -len(members), len(photo.name), photo.path
        return _is_other(members), worth, -tags, name

    def _attributes(self, file: SourceFile) -> frozenset[str]:
        """Only the first copy brings its own. A file with no digest has no copy to compete with."""
        if file.digest and not file.packed:
            with suppress(OSError):
                return attributes_of(file.path)
        return frozenset()

    def _places_of(self, file: SourceFile) -> list[str]:
        return self._places[self._contents[file.path]]

    def _place(self, members: Members) -> None:
        shots = [file for file in members if not is_sidecar(file.name)] or members[:1]
        sidecars = [file for file in members if file not in shots]
        found = {file: present for file in shots if (present := self._find(file, members))}
        if is_picture(shots[0].name) and shots[0] not in found:
            # A Live Photo comes with its own clip, whatever version of that the archive has.
            found = {
                file: present
                for file, present in found.items()
                if present.kind == "exact" or not is_video(file.name)
            }
        if found:
            self._complete(found, [file for file in shots if file not in found], sidecars)
        else:
            self._place_new(shots, sidecars)

    def _find(self, file: SourceFile, members: Members) -> Present | None:
        if places := self._places_of(file):
            if len(places) > 1 and len(members) > 1:
                places = [max(places, key=lambda place: self._companions_at(place, members))]
            return Present(file, places[0])
        if self._versions and (version := self._versions.no_worse_than(file.path)):
            path, kind = version
            return Present(file, self._destinations.get(path, path), kind)
        return None

    def _companions_at(self, place: str, members: Members) -> int:
        there = {self._contents.get(path) for path in self._names.family_of(place)}
        return sum(self._contents[file.path] in there for file in members)

    def _place_new(self, shots: Members, sidecars: Members) -> None:
        """Of two with one content or one name, the second is placed afterwards."""
        together: Members = []
        later_shots, later_sidecars = [], []
        for file in shots:
            is_twin = any(self._contents[file.path] == self._contents[f.path] for f in together)
            if is_twin or self._clashes(file, together):
                later_shots.append(file)
            else:
                together.append(file)
        for file in sidecars:
            owner = owner_of(file, shots)
            if owner in later_shots or _way_to(file, owner) or self._clashes(file, together):
                later_sidecars.append(file)
            else:
                together.append(file)
        if self._events:
            way = self._events.way_to(together, self._date(together))
        else:
            way = self._layout.folders(self._date(together), together[0].folder)
        paths = self._names.take_family(way, [file.name for file in together])
        new_files = [self._new_file(file, to) for file, to in zip(together, paths, strict=True)]
        for file in later_sidecars:
            if (owner := owner_of(file, shots)) in later_shots:
                continue
            if _way_to(file, owner):
                to = self._take_in_subfolder(file, owner, paths[together.index(owner)])
            else:
                to = self._names.take_spare(paths[0], file.name)
            new_files.append(self._new_file(file, to))
        self.plan.families.append(tuple(new_files))
        for shot in later_shots:
            self._place([shot, *(file for file in later_sidecars if owner_of(file, shots) == shot)])

    def _clashes(self, file: SourceFile, others: Members) -> bool:
        return any(self._names.key(file.name) == self._names.key(other.name) for other in others)

    def _day(self, members: Members) -> date | None:
        """A copy elsewhere may have the sidecar or the name that tells it."""
        if not self._layout.needs_days or _is_other(members):
            return None
        content = self._contents[members[0].path]
        if content not in self._days:
            self._days[content] = self._day_of(self._with_copies(members))
        return self._days[content]

    def _date(self, members: Members) -> date | Period | None:
        """Where there is no day, a folder may tell the month or the year."""
        if (day := self._day(members)) or _is_other(members):
            return day
        return next(filter(None, map(folder_period, self._with_copies(members))), None)

    def _with_copies(self, members: Members) -> Members:
        twins = self._twins[self._contents[members[0].path]]
        return list(dict.fromkeys(chain(members, *twins)))

    def _complete(self, found: dict[SourceFile, Present], new: Members, sidecars: Members) -> None:
        """The archive has a part of the family, and the rest goes beside that."""
        self.plan.present += found.values()
        anchor, shots = next(iter(found.values())), [*found, *new]
        places = {file: present.at for file, present in found.items()}
        new_files, apart = [], []
        for file in new:
            place = place_beside(anchor.at, file.name, anchor.source.name)
            if not self._places_of(file) and place and (to := self._names.take(place)):
                new_files.append(self._new_file(file, places.setdefault(file, to)))
            else:
                apart.append(file)
        # Looked up first, so that the family's own sidecars are not taken for rivals.
        there = {file: self._names.family_of(at) for file, at in places.items() if sidecars}
        for file in sidecars:
            owner = owner_of(file, shots)
            if owner in apart:
                continue
            if at := self._sidecar_in_archive(file, places):
                self.plan.present.append(Present(file, at))
            else:
                to = self._take_for_sidecar(file, owner, places[owner], there[owner])
                new_files.append(self._new_file(file, to))
        if new_files:
            self.plan.families.append(tuple(new_files))
        for shot in apart:
            self._place([shot, *(file for file in sidecars if owner_of(file, shots) == shot)])

    def _sidecar_in_archive(self, file: SourceFile, places: Mapping[SourceFile, str]) -> str | None:
        """Another photo's sidecar does not count, although it may say the same.

        One with no photo does: it was left behind when the archive was reorganised.
        """
        copies = self._places_of(file)
        if not copies:
            return None
        content = self._contents[file.path]
        for shot, place in places.items():
            for photo in place, *self._places_of(shot):
                for path in self._names.family_of(photo):
                    if self._contents.get(path) == content:
                        return path
        return next((path for path in copies if not self._names.family_of(path)), None)

    def _take_for_sidecar(
        self, file: SourceFile, owner: SourceFile, photo: str, family: Sequence[str]
    ) -> str:
        """A second XMP must not hide the archive's from the programs that prefer its name."""
        if _way_to(file, owner):
            return self._take_in_subfolder(file, owner, photo)
        place = place_beside(photo, file.path, owner.path)
        if place and is_xmp_of(place, photo) and any(is_xmp_of(path, photo) for path in family):
            place = None
        return (place and self._names.take(place)) or self._names.take_spare(photo, file.name)

    def _take_in_subfolder(self, file: SourceFile, owner: SourceFile, photo: str) -> str:
        """Its editor looks for it in the same subfolder beside the archive's photo."""
        folder, name = os.path.split(photo)
        inside = os.path.join(self._names.take_way(folder, _way_to(file, owner)), name)
        place: str | None = os.path.join(os.path.dirname(inside), file.name)
        if name != owner.name:
            place = place_beside(inside, file.path, owner.path)
        return (place and self._names.take(place)) or self._names.take_spare(inside, file.name)

    def _new_file(self, file: SourceFile, to: str) -> PlannedFile:
        self._contents[to] = self._contents[file.path]
        self._places_of(file).append(to)
        self._destinations[file.path] = to
        return PlannedFile(
            file, to, supersedes=self._versions.add(file.path) if self._versions else ()
        )


def _is_other(members: Members) -> bool:
    return len(members) == 1 and is_sidecar(members[0].name)


def owner_of(sidecar: SourceFile, shots: Members) -> SourceFile:
    """The member whose whole name the sidecar has, or its stem, or else the first."""
    name = composed(sidecar.name)
    if is_json(name) and (owners := json_owners(name, [shot.name for shot in shots])):
        shots = [shot for shot in shots if shot.name in owners]

    def fit(shot: SourceFile) -> tuple[bool, bool, bool]:
        whole = composed(shot.name)
        return (
            name.startswith(f"{whole}."),
            name_key(name).startswith(name_key(f"{whole}.")),
            name.startswith(f"{os.path.splitext(whole)[0]}."),
        )

    return max(shots, key=fit)
