"""What an import adds to each photo's one sidecar: names, other sidecars, and programs' tags.

It is planned once every file has its place. A sidecar that comes along is first copied as it is,
and then extended like one that the archive had, so an undo goes back by the same two steps.
"""

import functools
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from blake3 import blake3

from axdup.catalogue.disk_landmarks import places_now
from axdup.change.file_writes import LARGEST_SIDECAR
from axdup.change.joined_sidecars import read_xmp
from axdup.comparing.library_tags import not_in_archive
from axdup.fs import progress
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import status_at
from axdup.importing.capture_day import repeats
from axdup.importing.import_plan import MERGED, Amendment, ImportPlan, PlannedFile, Present
from axdup.importing.import_planner import Stock, families_of, owner_of
from axdup.importing.tag_reader import TagReader
from axdup.importing.typed_names import is_typed_file, typed_folders_of
from axdup.media.metadata import properties, write_xmp
from axdup.media.metadata.new_sidecar import (
    as_text,
    hides,
    starting_from,
    tags_in,
    with_own_tags,
    worth_repeating,
)
from axdup.media.metadata.write_xmp import CannotMerge, document_of, says
from axdup.model import assets, carrying
from axdup.model.assets import Tags
from axdup.model.companions import is_json, is_sidecar, is_xmp, tag_sidecars
from axdup.model.filetypes import is_picture, is_raw
from axdup.model.paths import name_key
from axdup.model.report import Skipped
from axdup.model.source_files import SourceFile

_LONGEST_NAME = 255  # bytes
_NUMBER = re.compile(r" \(\d+\)\Z")  # which an import adds to a name that is taken


class _Occurrence(NamedTuple):
    """One of the places where the sources have a photo or video."""

    shot: SourceFile
    jsons: Sequence[SourceFile]
    xmps: Sequence[SourceFile]
    is_clip: bool  # beside a picture of its shot, which takes the names for both


@dataclass
class _Sidecar:
    """One of the archive's, as the plan has it so far."""

    path: str
    before: bytes  # empty if it is new
    document: bytes
    tellers: dict[SourceFile, None] = field(default_factory=dict)  # whose words it has gained


def add_sidecars(
    plan: ImportPlan,
    stock: Stock,
    reader: TagReader,
    damaged: Collection[str],
    in_libraries: Mapping[str, Sequence[Tags]],
    *,
    carry: bool,
) -> None:
    """Without `carry` nothing is written, but what an earlier import merged is still found."""
    places = {item.source.path: item.at for item in plan.present}
    places |= {item.source.path: item.to for item in plan.new_files}
    by_place: dict[str, list[_Occurrence]] = defaultdict(list)
    for found in _occurrences(stock.sources, places):
        by_place[places[found.shot.path]].append(found)
    progress.stage("Reading tags", len(by_place), "file")
    writer = _Writer(plan, stock, reader, damaged, carry)
    # A RAW file comes first, since the JPEG of its shot can share its sidecar.
    for place in sorted(by_place, key=lambda place: not is_raw(place)):
        writer.add(place, by_place[place], in_libraries)
        progress.advance(1)
    writer.finish()


def _occurrences(sources: Iterable[SourceFile], places: dict[str, str]) -> Iterator[_Occurrence]:
    for members in families_of(file for file in sources if file.path in places):
        shots = [file for file in members if not is_sidecar(file.name)]
        if len(members) == 1:
            yield from (_Occurrence(shot, (), (), is_clip=False) for shot in shots)
            continue
        names = [file.name for file in members]
        folders = {os.path.dirname(places[x.path]) for x in shots if is_picture(x.name)}
        xmps = [file for file in members if is_xmp(file.name)]
        for shot in sorted(shots, key=lambda shot: not is_raw(shot.name)):
            is_clip = not is_picture(shot.name) and os.path.dirname(places[shot.path]) in folders
            about = tag_sidecars(shot.name, names)
            jsons = [file for file in members if is_json(file.name) and file.name in about]
            if is_clip:  # and shares no JSON with it
                jsons = [file for file in jsons if owner_of(file, shots) == shot]
                is_clip = not jsons  # a video with its own is a shot of its own
            named = [x for x in xmps if x.folder == shot.folder]
            named = [x for x in named if carrying.is_xmp_of(x.name, shot.name)]
            xmps = [file for file in xmps if file not in named]
            yield _Occurrence(shot, jsons, named, is_clip)


class _Writer:
    def __init__(
        self,
        plan: ImportPlan,
        stock: Stock,
        reader: TagReader,
        damaged: Collection[str],
        carry: bool,
    ) -> None:
        self._plan, self._reader, self._damaged, self._carry = plan, reader, damaged, carry
        self._arriving = {item.to: item.source for item in plan.new_files}
        self._destinations = {source: to for to, source in self._arriving.items()}
        self._destinations |= {item.source: item.at for item in plan.present}
        self._versions = {item.at for item in plan.present if item.is_version}
        self._contents, self._places = stock.contents, places_now()
        self._imported = stock.imported
        self._copies: dict[str, list[str]] = defaultdict(list)  # the archive's, by content
        for path in stock.archived:
            self._copies[stock.contents[path]].append(path)
        self._planned_names: dict[str, list[str]] = defaultdict(list)
        for folder, name in map(os.path.split, self._arriving):
            self._planned_names[folder].append(name)
        self._folders: dict[str, dict[str, str]] = {}  # their paths, by the key of each name
        self._of_raws: set[str] = set()  # the keys of the paths that RAW files' sidecars may have
        self._sidecars: dict[str, _Sidecar] = {}
        self._photos: dict[str, str] = {}  # for each new sidecar, the photo that it comes with
        self._renamed: dict[str, str] = {}  # for the planned copy of a sidecar, its better name
        self._merged: dict[str, str] = {}  # or the sidecar that takes in what it says

    def add(
        self,
        photo: str,
        occurrences: Sequence[_Occurrence],
        in_libraries: Mapping[str, Sequence[Tags]],
    ) -> None:
        for file in (file for found in occurrences for file in found.xmps):
            # If it cannot be merged, it arrives whole, under the name that the plan gave it.
            with suppress(CannotMerge, Refused, OSError):
                self._take_in(file, photo, occurrences[0].shot)
        for shot in (found.shot for found in occurrences):
            for tags in in_libraries.get(shot.path, ()):
                try:
                    self._add_from_library(photo, tags, shot)
                except (CannotMerge, Refused, OSError) as error:
                    self._plan.not_carried[shot] = _why_not_carried(error)
        places = self._copies_of(photo)
        each = self._all_said_by(occurrences, places)
        # A name that it got in the archive, and has no more, was replaced on purpose.
        if each and photo in self._contents:
            former = self._imported_as.get(self._contents[photo])
            each = self._all_said_by(occurrences, [*places, former]) if former else each
        if not (tellers := [found for found, _ in each]):
            return
        # Where the JSON files of its repeats disagree, the first counts.
        said = functools.reduce(assets.merged, (tags for _, tags in reversed(each)))
        try:
            self._add_tags(photo, said, tellers)
        except (CannotMerge, Refused, OSError) as error:
            self._plan.not_carried |= {found.shot: _why_not_carried(error) for found in tellers}

    @functools.cached_property
    def _imported_as(self) -> dict[str | None, str]:
        """By digest, the path that the latest import gave to a file."""
        return {intent.digest: intent.path for intent in self._imported()}

    def _take_in(self, file: SourceFile, photo: str, shot: SourceFile) -> None:
        """A source's sidecar that would be a rival to the photo's goes into that one."""
        to = self._destinations[file]
        if self._arriving.get(to) != file or (to in self._sidecars and self._sidecars[to].tellers):
            return
        own = self._xmps_of(photo)
        if to in own and all(path in self._arriving for path in own):
            return
        if not (own := [path for path in own if path != to]):
            if self._carry:
                self._renamed[to] = name = self._new_name(photo)
                self._arriving[name] = file
                self._forget(to)
            return
        addition = self._reader.xmp(file)
        others = (x for x in self._xmps_of_copies(photo) if x != to and not _is_link(x, file))
        there = next((path for path in others if self._says(path, addition)), None)
        if not there and self._carry:
            sidecar, tags = self._sidecar(there := own[0]), tags_in(addition)
            document = write_xmp.joined(self._giving_way(sidecar.document, tags, photo), addition)
            conflicts = carrying.conflicts(tags, tags_in(document))
            self._change(sidecar, document, photo, [shot, file], also_says=addition)
            if conflicts:
                why = "It differs from the archive's sidecar, which keeps both values of: "
                self._plan.left.append(Skipped(file.path, why + ", ".join(conflicts)))
        if there:
            self._merged[to] = there
            self._forget(to)

    def _forget(self, planned: str) -> None:
        folder, name = os.path.split(planned)
        del self._names_in(folder)[name_key(name)]

    def _says(self, path: str, addition: bytes) -> bool:
        with suppress(CannotMerge, Refused, OSError):
            return says(self._sidecar(path).document, addition)
        return False

    def _serving(self, photo: str) -> tuple[list[str], list[bytes]]:
        """Its own sidecars, and what those of all its copies say."""
        own, documents = self._xmps_of(photo), []
        # The new sidecar of its RAW file serves it too, unless that would hide its own tags.
        shared = self._sidecars.get(own[0]) if own and self._is_shared(own[0], photo) else None
        if (
            shared
            and not shared.before
            and hides(tags_in(shared.document), as_text(self._inside(photo)))
        ):
            return [], []
        for path in self._xmps_of_copies(photo):
            with suppress(CannotMerge, Refused, OSError):
                documents.append(self._sidecar(path).document)
        return own, documents

    def _add_from_library(self, photo: str, said: Tags, shot: SourceFile) -> None:
        """No file brings the rest, as a Takeout's JSON does. So of two values both are kept."""
        inside, (own, documents) = self._inside(photo), self._serving(photo)
        if (ours := not_in_archive(said, inside, documents)) == Tags():
            return
        if not self._carry:
            self._plan.names_left_behind = True
            return
        if not own:
            self._begin(photo, starting_from(worth_repeating(inside, photo), ours), [shot])
            return
        sidecar = self._sidecar(own[0])
        document = self._giving_way(sidecar.document, ours, photo)
        if conflicts := carrying.conflicts(ours, there := tags_in(document)):
            if sidecar.path in self._arriving and not sidecar.tellers:
                # A library is ahead of the sidecar that it wrote.
                there = replace(there, keywords=(), faces=(), properties=())
                document = write_xmp.with_room_for(document, carrying.only(there, conflicts))
            else:
                why = "Its library differs from the archive's sidecar, which keeps both values of: "
                self._plan.left.append(Skipped(shot.path, why + ", ".join(conflicts)))
        self._change(sidecar, write_xmp.joined(document, document_of(ours)), photo, [shot])

    def _add_tags(self, photo: str, ours: Tags, tellers: Sequence[_Occurrence]) -> None:
        own, documents = self._serving(photo)
        for document in documents:
            with suppress(CannotMerge):
                ours = carrying.lacking(ours, tags_in(document))
        if ours == Tags():
            return
        ours = carrying.lacking(ours, inside := self._inside(photo))
        if ours.taken and inside.taken and repeats(ours.taken, inside.taken):
            ours = replace(ours, taken=None)
        if photo in self._versions:  # whose own tags may be newer than a Takeout
            ours = self._agreeing(ours, inside, tellers)
        if ours == Tags():
            return
        if not self._carry:
            self._plan.names_left_behind = True
            return
        shots = [found.shot for found in tellers]
        if not own:
            self._begin(photo, starting_from(worth_repeating(inside, photo), ours), shots)
            return
        sidecar = self._sidecar(own[0])
        document = self._giving_way(sidecar.document, ours, photo)
        if (ours := self._agreeing(ours, tags_in(document), tellers)) != Tags():
            document = write_xmp.joined(document, document_of(ours))
            self._change(sidecar, document, photo, shots)

    def _all_said_by(
        self, occurrences: Sequence[_Occurrence], places: Sequence[str]
    ) -> list[tuple[_Occurrence, Tags]]:
        each = ((found, self._said_by(found, places)) for found in occurrences)
        return [(found, tags) for found, tags in each if tags != Tags()]

    def _said_by(self, found: _Occurrence, places: Sequence[str]) -> Tags:
        """Its Takeout's tags, and its typed names that these paths in the archive do not have."""
        tags = Tags()
        for json in reversed(found.jsons):
            with suppress(Refused, OSError):  # its copy fails too, and says why
                tags = assets.merged(tags, self._reader.tags(json.path))
        name, typed_folders = found.shot.name, typed_folders_of(found.shot)
        if found.is_clip or (not typed_folders and places[0].endswith(f"/{name}")):
            return tags
        folders, stems = set[str](), set[str]()
        for place in places:
            *way, own = place.removeprefix(self._plan.archive).split("/")
            folders.update(map(name_key, way))
            stems |= {name_key(stem := os.path.splitext(own)[0]), name_key(_NUMBER.sub("", stem))}
        albums = (album for album in typed_folders if name_key(album) not in folders)
        # A bar would part the levels of a keyword.
        keywords = {_as_text(album).replace("|", "/") for album in albums} - {""}
        tags = assets.merged(tags, Tags(keywords=tuple(keywords)))
        if name_key(os.path.splitext(name)[0]) in stems or not is_typed_file(name):
            return tags
        listed = properties.made("axdup:FileNames", [_as_text(name)], "Bag")
        return properties.completed(tags, [(listed, "")])

    def _agreeing(self, ours: Tags, theirs: Tags, tellers: Sequence[_Occurrence]) -> Tags:
        """The rest is in a JSON file, which arrives too."""
        if conflicts := carrying.conflicts(ours, theirs):
            why = "Its JSON is not followed where the archive has other values: "
            why += ", ".join(conflicts)
            self._plan.left += [Skipped(found.shot.path, why) for found in tellers if found.jsons]
        return carrying.only(ours, set(assets.tags_held(ours, Tags())) - set(conflicts))

    def _giving_way(self, document: bytes, tags: Tags, photo: str) -> bytes:
        """A value that axdup only repeated from the photo gives way to one that a person set."""
        if not write_xmp.is_by_axdup(document) or photo in self._versions:
            return document
        said = replace(tags_in(document), keywords=(), faces=(), properties=())
        if not (conflicts := carrying.conflicts(tags, said)):
            return document
        repeated = set(conflicts) - set(assets.tags_held(said, self._inside(photo)))
        return write_xmp.with_room_for(document, carrying.only(said, repeated))

    def _begin(self, photo: str, tags: Tags, shots: Sequence[SourceFile]) -> None:
        self._require_open(photo)
        document = document_of(tags)
        if b"RegionList" in document:
            document = write_xmp.for_all_programs(document, (), lambda: self._size(photo))
        _require_small(document)
        path = self._new_name(photo)
        self._sidecars[path] = _Sidecar(path, b"", document, dict.fromkeys(shots))
        self._photos[path] = photo

    def _change(
        self,
        sidecar: _Sidecar,
        document: bytes,
        photo: str,
        tellers: Sequence[SourceFile],
        also_says: bytes = b"",
    ) -> None:
        if not self._is_shared(sidecar.path, photo):
            inside = worth_repeating(self._inside(photo), photo)
            if sidecar.before and tags_in(sidecar.before).keywords:
                inside = replace(inside, keywords=())  # one that it lacks was taken off on purpose
            document = with_own_tags(document, inside)
        keywords = tags_in(document).keywords
        document = write_xmp.for_all_programs(document, keywords, lambda: self._size(photo))
        if not all(says(document, old) for old in (sidecar.document, also_says) if old):
            raise CannotMerge("its sidecar would lose something")
        self._require_open(photo)
        _require_small(document)
        if (status := status_at(sidecar.path)) and status.st_nlink > 1:
            raise CannotMerge("its sidecar has another hard link")
        sidecar.document = document
        sidecar.tellers |= dict.fromkeys(tellers)

    def _require_open(self, photo: str) -> None:
        if why := self._places.of(photo).why_closed:
            raise CannotMerge(f"the archive's copy is {why}")

    def _sidecar(self, path: str) -> _Sidecar:
        if path not in self._sidecars:
            if path in self._damaged:
                raise CannotMerge("its sidecar in the archive is damaged")
            source = self._arriving.get(path)
            document = self._reader.xmp(source) if source else read_xmp(path)
            if not document:
                raise CannotMerge("its sidecar is empty")
            self._sidecars[path] = _Sidecar(path, document, document)
        return self._sidecars[path]

    def _inside(self, photo: str) -> Tags:
        return self._reader.tags(self._arriving[photo].path if photo in self._arriving else photo)

    def _size(self, photo: str) -> tuple[int, int] | None:
        return self._reader.size(self._arriving.get(photo) or SourceFile(photo, "", 0, 0))

    def _copies_of(self, photo: str) -> list[str]:
        """What the archive says of any of its copies, it says of the photo."""
        return list(dict.fromkeys([photo, *self._copies.get(self._contents.get(photo, ""), ())]))

    def _names_in(self, folder: str) -> dict[str, str]:
        if folder not in self._folders:
            names = self._planned_names[folder]
            with suppress(OSError):  # it is yet to be made
                names = [*os.listdir(folder), *names]
            self._folders[folder] = {name_key(x): os.path.join(folder, x) for x in sorted(names)}
            raws = (os.path.join(folder, name) for name in names if is_raw(name))
            self._of_raws.update(name_key(carrying.new_xmp_names(raw)[0]) for raw in raws)
        return self._folders[folder]

    def _xmps_of(self, photo: str) -> list[str]:
        """With those that are planned. "1.jpg.xmp" comes before "1.xmp"."""
        folder, name = os.path.split(photo)
        keys, there = map(name_key, carrying.xmp_names(name)), self._names_in(folder)
        return [there[key] for key in keys if key in there]

    def _xmps_of_copies(self, photo: str) -> list[str]:
        return [path for copy in self._copies_of(photo) for path in self._xmps_of(copy)]

    def _is_shared(self, sidecar: str, photo: str) -> bool:
        return not is_raw(photo) and name_key(sidecar) in self._of_raws

    def _new_name(self, photo: str) -> str:
        folder, name = os.path.split(photo)
        there = self._names_in(folder)
        for wanted in carrying.new_xmp_names(name):
            if len(os.fsencode(wanted)) <= _LONGEST_NAME and name_key(wanted) not in there:
                return there.setdefault(name_key(wanted), os.path.join(folder, wanted))
        raise CannotMerge("no name is free for its XMP sidecar")

    def finish(self) -> None:
        plan, new = self._plan, defaultdict[str, list[PlannedFile]](list)
        for sidecar in self._sidecars.values():
            if sidecar.document == sidecar.before:
                continue
            first = next(iter(sidecar.tellers))
            plan.tellers[sidecar.path] = tuple(sidecar.tellers)
            if sidecar.before:
                replaces = blake3(sidecar.before).hexdigest()
                plan.amendments.append(Amendment(first, sidecar.path, sidecar.document, replaces))
            else:
                new_file = PlannedFile(first, sidecar.path, sidecar.document)
                new[self._photos[sidecar.path]].append(new_file)
        plan.present += (Present(self._arriving[to], to) for to in self._merged)
        plan.present = sorted(map(self._as_now, plan.present), key=lambda item: item.source.path)
        families = []
        for family in plan.families:
            kept = (item for item in family if item.to not in self._merged)
            copies = [item._replace(to=self._renamed.get(item.to, item.to)) for item in kept]
            families.append((*copies, *(x for item in family for x in new.pop(item.to, ()))))
        plan.families = [*filter(None, families), *map(tuple, new.values())]
        plan.left += [Skipped(file.path, why) for file, why in plan.not_carried.items()]

    def _as_now(self, item: Present) -> Present:
        at = self._merged.get(item.at) or self._renamed.get(item.at, item.at)
        if item.at in self._merged or (is_xmp(at) and at in self._plan.tellers):
            return Present(item.source, at, MERGED)
        return item._replace(at=at)


def _why_not_carried(error: CannotMerge | Refused | OSError) -> str:
    why = f", since {error}" if isinstance(error, CannotMerge) else f": {explain(error)}"
    return f"Its names and tags are not carried{why}"


def _is_link(path: str, source: SourceFile) -> bool:
    status = None if source.packed else status_at(path)
    return status is not None and os.path.samestat(status, os.stat(source.path))


def _require_small(document: bytes) -> None:
    if len(document) > LARGEST_SIDECAR:
        raise CannotMerge(f"its sidecar would be larger than {LARGEST_SIDECAR // 2**20} MB")


def _as_text(name: str) -> str:
    """XMP holds only text, so a byte that is not UTF-8 is spelled out, as in "\\xe9"."""
    text = os.fsencode(name).decode(errors="backslashreplace")
    return " ".join(carrying.writable(unicodedata.normalize("NFC", text)).split())
