"""What `import --carry` writes beside a photo: its Takeout's tags, and its albums as keywords."""

import functools
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO, NamedTuple

from axdup.display import quote
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import Opened, status_at
from axdup.importing.import_plan import ImportPlan, PlannedFile
from axdup.importing.import_planner import families_of, owner_of
from axdup.importing.typed_names import is_typed_folder
from axdup.media.metadata.read_tags import sidecar_tags
from axdup.media.metadata.write_xmp import CannotMerge, document_of, merged
from axdup.media.pictures import picture_calls
from axdup.media.read_assets import sidecars_of
from axdup.model import assets, carrying
from axdup.model.assets import Tags
from axdup.model.carrying import writable
from axdup.model.companions import is_sidecar, may_have_tags
from axdup.model.filetypes import is_picture
from axdup.model.paths import name_key
from axdup.model.report import Skipped
from axdup.model.source_files import SourceFile

_LARGEST_SIDECAR = 8 * 2**20
_HEADER = 24 * 2**20  # bytes of a picture in which its tags are looked for
_LONGEST_NAME = 255  # bytes


class _FileTags(NamedTuple):
    """What one file says."""

    tags: Tags = Tags()
    xmp: bytes = b""  # the whole document, if it is one
    is_broken: bool = False


class TagReader:
    """A pack is read only once, so `look` keeps what each of its members says."""

    def __init__(self) -> None:
        self._of_members: dict[str, _FileTags] = {}

    def look(self, path: str, file: IO[bytes]) -> None:
        self._of_members[path] = _read_tags(path, file)

    def of(self, path: str) -> _FileTags:
        if path in self._of_members:
            return self._of_members[path]
        with Opened(path, quote(path)) as opened, open(opened.descriptor, "rb", closefd=False) as f:
            return _read_tags(path, f)


def _read_tags(path: str, file: IO[bytes]) -> _FileTags:
    file.seek(0)
    if is_picture(path):
        found = picture_calls.header_tags(file.read(_HEADER), path)
        return _FileTags(found) if isinstance(found, Tags) else _FileTags(is_broken=True)
    if not may_have_tags(path):
        return _FileTags()
    if len(data := file.read(_LARGEST_SIDECAR + 1)) > _LARGEST_SIDECAR:
        return _FileTags(is_broken=True)
    try:
        return _FileTags(sidecar_tags(data, path), data if path.lower().endswith(".xmp") else b"")
    except Exception:  # noqa: BLE001 - it may be broken in any way
        return _FileTags(is_broken=True)


class _Occurrence(NamedTuple):
    """One of the places where the sources have a photo."""

    photo: SourceFile
    jsons: Sequence[SourceFile]


def add_sidecars(plan: ImportPlan, sources: Iterable[SourceFile], reader: TagReader) -> None:
    """For each photo or video that the plan brings to the archive, or finds there."""
    places = {item.source.path: item.at for item in plan.present}
    places |= {item.source.path: item.to for item in plan.new_files}
    by_place: dict[str, list[_Occurrence]] = defaultdict(list)
    for found in _occurrences(sources):
        if found.photo.path in places:
            by_place[places[found.photo.path]].append(found)
    writer = _Writer(plan, reader)
    for place, occurrences in by_place.items():
        try:
            writer.add(place, occurrences)
        except CannotMerge as why:
            plan.left.append(
                Skipped(occurrences[0].photo.path, f"Its tags are not carried, since {why}")
            )
        except (Refused, OSError) as error:
            why_not = f"Its tags are not carried: {explain(error)}"
            plan.skipped.append(Skipped(occurrences[0].photo.path, why_not))


def _occurrences(sources: Iterable[SourceFile]) -> Iterator[_Occurrence]:
    for members in families_of(sources):
        jsons = [file for file in members if file.name.lower().endswith(".json")]
        shots = [file for file in members if not is_sidecar(file.name)]
        # A Live Photo's clip needs no sidecar of its own.
        for photo in [file for file in shots if is_picture(file.name)] or shots:
            own = [file for file in jsons if owner_of(file, shots) == photo]
            yield _Occurrence(photo, own or jsons)  # an edit shares the JSON of its original


class _Writer:
    def __init__(self, plan: ImportPlan, reader: TagReader) -> None:
        self._plan, self._reader = plan, reader
        self._arriving = {name_key(item.to): item for item in plan.new_files}
        self._family_numbers = {
            item.to: number for number, family in enumerate(plan.families) for item in family
        }
        # These must stay as they are, or a source would no longer have its copy.
        self._copies = {*self._arriving, *(name_key(item.at) for item in plan.present)}
        self._versions = {item.at for item in plan.present if item.kind != "exact"}

    def add(self, photo: str, occurrences: Sequence[_Occurrence]) -> None:
        if (ours := self._gathered(occurrences)) == Tags():
            return
        sidecars = {path: self._tags_at(path) for path in self._xmps_of(photo)}
        if any(said.is_broken for said in sidecars.values()):
            raise CannotMerge("its XMP sidecar cannot be read")
        in_sidecars = functools.reduce(assets.merged, (s.tags for s in sidecars.values()), Tags())
        theirs = assets.merged(self._tags_at(photo).tags, in_sidecars)
        # A Takeout's values are newer than its photo's own. Others may have been set since.
        newer = theirs if photo in self._versions else in_sidecars
        lacking, conflicts = assets.tags_held(ours, theirs), carrying.conflicts(ours, newer)
        names = [name for name in lacking if name not in conflicts]
        if names:
            addition = document_of(carrying.to_write(carrying.only(ours, names), theirs))
            # Whichever sidecar a program prefers, this one hides nothing of another.
            xmp = functools.reduce(merged, [*(said.xmp for said in sidecars.values()), addition])
            self._plan_write(
                PlannedFile(occurrences[0].photo, self._target(photo, sidecars), xmp), photo
            )
        if overruled := [name for name in lacking if name in conflicts]:
            raise CannotMerge(f"the archive has other values: {', '.join(overruled)}")

    def _gathered(self, occurrences: Sequence[_Occurrence]) -> Tags:
        """Where the JSON files of its repeats disagree, the first counts."""
        albums = {album for found in occurrences for album in albums_of(found.photo.folder)}
        tags = Tags(keywords=tuple(sorted(albums)))
        for json in (json for found in occurrences for json in found.jsons):
            said = self._reader.of(json.path)
            if said.is_broken:
                self._plan.left.append(Skipped(json.path, "No tags can be read from it to carry"))
            tags = assets.merged(said.tags, tags)
        return replace(
            tags,
            caption=carrying.writable(tags.caption),
            keywords=tuple(map(carrying.writable, tags.keywords)),
            faces=tuple(replace(face, name=carrying.writable(face.name)) for face in tags.faces),
        )

    def _xmps_of(self, photo: str) -> list[str]:
        """Those that it will have without us. "1.jpg.xmp" comes before "1.xmp"."""
        found = {path for path in sidecars_of(photo) if carrying.is_xmp_of(path, photo)}
        for name in carrying.xmp_names(photo):
            if new_file := self._arriving.get(name_key(name)):
                found.add(new_file.to)
        return sorted(found, key=lambda path: (-len(path), path))

    def _tags_at(self, path: str) -> _FileTags:
        new_file = self._arriving.get(name_key(path))
        return self._reader.of(new_file.source.path if new_file and new_file.to == path else path)

    def _target(self, photo: str, sidecars: Iterable[str]) -> str:
        for path in *sidecars, *carrying.xmp_names(photo):
            fits = len(os.fsencode(os.path.basename(path))) <= _LONGEST_NAME
            if fits and name_key(path) not in self._copies:
                self._copies.add(name_key(path))
                return path
        raise CannotMerge("no name is free for its XMP sidecar")

    def _plan_write(self, sidecar: PlannedFile, photo: str) -> None:
        if status_at(sidecar.to):
            self._plan.amendments.append(sidecar)
        elif (number := self._family_numbers.get(photo)) is not None:
            self._plan.families[number] += (sidecar,)
        else:
            self._plan.families.append((sidecar,))


def albums_of(folder: str) -> set[str]:
    """The names in it that say something about a photo. `folder` is relative to its source."""
    names = map(_as_text, folder.split("/"))
    # A bar would part the levels of a keyword.
    return {name.replace("|", "/") for name in names if is_typed_folder(name)}


def _as_text(name: str) -> str:
    """XMP holds only text, so a byte that is not UTF-8 is spelled out, as in "\\xe9"."""
    text = os.fsencode(name).decode(errors="backslashreplace")
    return " ".join(writable(unicodedata.normalize("NFC", text)).split())
