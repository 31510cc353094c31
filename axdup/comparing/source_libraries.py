"""What photo libraries say of a source's files: real names, tags, the bin, and what is absent."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.disk_companions import names_in
from axdup.catalogue.lost_files import LostFile, Sighting, sightings_of
from axdup.catalogue.state_folder import State
from axdup.comparing.compare_scan import Compared
from axdup.comparing.library_doubts import has_earlier_date, is_another_photo
from axdup.comparing.library_tags import tags_for
from axdup.comparing.scanned_files import File
from axdup.display import quote
from axdup.libraries.lookup import Libraries
from axdup.model.assets import Moment, Tags
from axdup.model.companions import is_sidecar
from axdup.model.errors import AxdupError
from axdup.model.families import Families
from axdup.model.filetypes import is_picture, is_video
from axdup.model.libraries import Item, Library, LibraryEntry
from axdup.model.paths import is_within, nearest
from axdup.model.report import Skipped
from axdup.model.source_files import InLibrary, SourceFile

# In a bundle. Any other picture that it does not list may be the only one of its kind.
_PREVIEWS = re.compile(r"/(?:scopes/\w+/)?(?:resources/(?:derivatives|caches)|private)/")
_RECORDS = re.compile(r"/(?:database|resources|internal|external|scopes)/")
_LONGEST_STEM = 160  # bytes

_HAS_PREVIEWS = "The previews that a library keeps here"
_HAS_RECORDS = "The records that a library keeps here. --all-files takes them"
_ANOTHER_PHOTO = "The tags that {} has for this path, since they are for another size and date"
_GUESSED_DATE = "Its date in {}, since its name, its folder or a related file has an earlier one"
_OUTSIDE = "Its library keeps it outside the sources. Name its folder as a source too"


@dataclass
class BundleDatabase:
    """That of a bundle which would be wiped with the source."""

    paths: tuple[str, str]  # with its log
    tags: dict[str, list[Tags]] = field(default_factory=dict)  # by path
    outside: list[Skipped] = field(default_factory=list)  # the files that lie in no source


@dataclass
class SourceLibraries:
    """By the paths of the sources' files."""

    places: dict[str, InLibrary] = field(default_factory=dict)
    real_names: dict[str, str] = field(default_factory=dict)
    tags: dict[str, list[Tags]] = field(default_factory=dict)  # of each item that has the file
    binned: set[str] = field(default_factory=set)
    own_files: set[str] = field(default_factory=set)
    left_out: dict[str, Skipped] = field(default_factory=dict)  # by an import; many share a note
    why: dict[str, str] = field(default_factory=dict)  # what a catalogue has that no sidecar gets
    databases: list[BundleDatabase] = field(default_factory=list)
    absent: list[Skipped] = field(default_factory=list)  # by their real names
    remarks: list[Skipped] = field(default_factory=list)

    @property
    def dates(self) -> dict[str, Moment]:
        return {path: x.taken for path, said in self.tags.items() for x in said[::-1] if x.taken}

    def needs_copy(self, path: str) -> bool:
        return path not in self.binned and path not in self.own_files

    def about(self, path: str) -> str | None:
        """For a file that has no copy. A bundle's own name for it would tell nobody anything."""
        name = self.real_names.get(path)
        return f"Its real name is {quote(name)}" if name else self.why.get(path)

    def to_import(self, files: list[SourceFile]) -> list[SourceFile]:
        if not self.places and not self.left_out:
            return files
        return [self._as_listed(file) for file in files if file.path not in self.left_out]

    def _as_listed(self, file: SourceFile) -> SourceFile:
        if not (place := self.places.get(file.path)):
            return file
        if not place.home:
            return file._replace(library=place)
        source = os.path.dirname(file.path).removesuffix(file.folder).rstrip("/")
        # It counts as lying beside its bundle, if that folder is a part of the source.
        home = max(place.home, source, key=len)
        return file._replace(
            library=place._replace(home=home),
            folder=home[len(source) :].lstrip("/"),
            better_name=self.real_names[file.path],
        )

    def notes(self, left: Iterable[Skipped]) -> list[Skipped]:
        """What the plan of an import says of them, together with what it leaves out itself."""
        notes = [item for item in left if item.path not in self.why]
        notes += (Skipped(*item) for item in self.why.items())
        notes += dict.fromkeys(self.left_out.values())
        notes += (item for database in self.databases for item in database.outside)
        return [*notes, *self.absent, *self.remarks]


def survey_libraries(
    state: State,
    sources: Sequence[str],
    named: Sequence[str],
    compared: Compared,
    files: Sequence[File],
    *,
    all_files: bool = False,
) -> SourceLibraries:
    """The caller holds the state's lock. `files` are those of the sources."""
    found = SourceLibraries()
    if not sources:
        return found
    landmarks = [x for x in compared.landmarks if nearest(x.folder, sources)]
    with Libraries(str(state.workdir), sources, named, landmarks) as libraries:
        if not libraries.all:
            return found
        survey = _Survey(found, libraries, sources, all_files)
        for file in files:
            survey.add(file)
        for library in libraries.all:
            survey.look_for_absent(library)
    if survey.lost:
        with Catalogue(str(state.workdir)) as catalogue:
            seen = sightings_of(catalogue, list(survey.lost))
        for lost, item in survey.lost.items():
            found.absent.append(Skipped(item.path, item.reason + _whereabouts(seen.get(lost))))
    return found


class _Survey:
    def __init__(
        self, found: SourceLibraries, libraries: Libraries, sources: Sequence[str], all_files: bool
    ) -> None:
        self._found, self._libraries, self._sources = found, libraries, sources
        self._all_files = all_files
        self._families = Families(names_in)
        self._taken_over: set[tuple[str, str]] = set()  # a catalogue, and a path that it lists
        self.lost: dict[LostFile, Skipped] = {}
        self._tellers: set[str] = set()  # the catalogues that list a file of the sources
        # Where two differ, as a catalogue and its backup do, the one used last counts.
        self._changed = {library.path: _last_change(library) for library in libraries.all}
        self._databases = {
            library.path: BundleDatabase((library.path, f"{library.path}-wal"))
            for library in libraries.all
            if _is_bundle(library) and not library.problem and nearest(library.path, sources)
        }
        self._bundles = {x.folder: x for x in libraries.all if _is_bundle(x)}
        found.databases += self._databases.values()

    def add(self, file: File) -> None:
        found, path = self._found, file.path
        if not (entries := self._entries(path)):
            self._add_unlisted(path)
        elif kept := [entry for entry in entries if not entry.item.is_in_bin]:
            self._add_listed(path, sorted(kept, key=lambda x: -self._changed[x.library.path]))
        elif binned := [entry for entry in entries if _is_surely(entry, file)]:
            found.binned.add(path)
            found.left_out[path] = Skipped(path, f"It is in the bin of {binned[0].library.program}")

    def _entries(self, path: str) -> list[LibraryEntry]:
        """Without what a library says of an earlier photo at this path, or only guessed."""
        entries, remarks = [], []
        for library, item in self._libraries.entries(path):
            if not _is_stored(library, item.original) and is_another_photo(item):
                self._taken_over.add((library.path, item.original))
                remarks.append(_ANOTHER_PHOTO.format(library.program))
                continue
            if has_earlier_date(item, self._families):
                item = item._replace(tags=replace(item.tags, taken=None))
                remarks.append(_GUESSED_DATE.format(library.program))
            entries.append(LibraryEntry(library, item))
        self._found.remarks += (Skipped(path, remark) for remark in dict.fromkeys(remarks))
        return entries

    def _add_unlisted(self, path: str) -> None:
        bundle = nearest(path, self._bundles) or ""
        inner = path[len(bundle) :] if bundle else ""
        if ".lrdata/" in path and self._libraries.owner_of(path):
            told = Skipped(f"{path.partition('.lrdata/')[0]}.lrdata", _HAS_PREVIEWS)
        elif match := _PREVIEWS.match(inner):
            told = Skipped(bundle + match[0].rstrip("/"), _HAS_PREVIEWS)
        elif (match := _RECORDS.match(inner)) and is_sidecar(path):
            told = Skipped(bundle + match[0].rstrip("/"), _HAS_RECORDS)
        else:
            return
        # Of a bundle that cannot be read, we cannot tell which files are of no loss.
        needs_copy = bool(bundle and self._bundles[bundle].problem)
        if not needs_copy:
            self._found.own_files.add(path)
        if not (self._all_files and (needs_copy or told.reason == _HAS_RECORDS)):
            self._found.left_out[path] = told

    def _add_listed(self, path: str, entries: Sequence[LibraryEntry]) -> None:
        found, (library, item) = self._found, entries[0]
        self._tellers.update(entry.library.path for entry in entries)
        albums = tuple(dict.fromkeys(album for entry in entries for album in entry.item.albums))
        found.places[path] = InLibrary(library.path, albums)
        if _is_stored(library, path):
            is_apart = not _is_stored(library, item.original)
            shot = os.path.dirname(item.original) if is_apart else item.original
            found.places[path] = InLibrary(
                library.path, albums, os.path.dirname(library.folder), shot
            )
            found.real_names[path] = _real_name(library, item, path)
        if is_sidecar(path) or (is_video(path) and is_picture(item.original)):
            return  # its picture takes the tags
        for library, item in entries:
            if (tags := tags_for(item, is_edit=path == item.edited)) != Tags():
                found.tags.setdefault(path, []).append(tags)
                if database := self._databases.get(library.path):
                    database.tags.setdefault(path, []).append(tags)

    def look_for_absent(self, library: Library) -> None:
        """Only a library that goes with the source, or that was named, must be whole."""
        found, sources = self._found, self._sources
        is_inside = bool(nearest(library.path, sources))
        has_source = any(is_within(source, library.folder) for source in sources)
        if library.problem and library.found != "known":
            why = f"This {library.program} library cannot be read: {library.problem}"
            if library.found == "named":
                raise AxdupError(f"--library {quote(library.path)}: {why}.")
            found.why[library.path] = f"{why}. Its names and tags cannot come along"
            return
        is_all_wanted = is_inside or library.found == "named"
        if is_all_wanted or (has_source and _is_bundle(library)):
            for item in self._libraries.items(library):
                if not item.is_in_bin and (is_all_wanted or nearest(item.original, sources)):
                    self._note_absent(library, item)
        why = f"What cannot come along from {library.program}: {library.left_behind or 'edits'}"
        if is_inside and not _is_bundle(library):
            found.why[library.path] = f"{why}. Only --all-files takes the catalogue itself"
        elif library.path in self._tellers:
            found.remarks.append(Skipped(library.path, why))

    def _note_absent(self, library: Library, item: Item) -> None:
        database = self._databases.get(library.path)
        for path in item.files:
            if path in item.absent or (library.path, path) in self._taken_over:
                name, shown = os.path.basename(path), path
                if _is_stored(library, path):
                    name = _real_name(library, item, path)
                    shown = os.path.join(library.folder, name)
                lost = LostFile(path, name, (item.size or None) if path == item.original else None)
                self.lost[lost] = Skipped(shown, _why_absent(library, item, path))
            elif database and not nearest(path, self._sources):
                database.outside.append(Skipped(path, _OUTSIDE))


def _last_change(library: Library) -> int:
    times = [0]
    for path in library.path, f"{library.path}-wal":
        with suppress(OSError):
            times.append(os.stat(path).st_mtime_ns)
    return max(times)


def _is_bundle(library: Library) -> bool:
    return library.folder != os.path.dirname(library.path)


def _is_stored(library: Library, path: str) -> bool:
    """Whether the program chose its folder and its name."""
    return _is_bundle(library) and is_within(path, library.folder)


def _is_surely(entry: LibraryEntry, file: File) -> bool:
    """A card that is used again has a new photo at the path of an old one."""
    library, item = entry
    is_original = file.path == item.original and file.size == item.size
    return is_original or _is_stored(library, file.path)


def _real_name(library: Library, item: Item, path: str) -> str:
    """A library may say anything. The type is that of the file, which may have been converted."""
    own = os.path.basename(item.original)
    given = item.real_name if _is_stored(library, item.original) else own
    stem, extension = os.path.splitext(re.sub("[/\0]", "_", given).lstrip(". ") or own)
    while len(os.fsencode(stem)) > _LONGEST_STEM:
        stem = stem[: min(len(stem) - 1, _LONGEST_STEM)]
    folder, stored_as = os.path.dirname(path), os.path.splitext(path)[1]
    if path == item.edited or os.path.dirname(item.original) != folder == os.path.dirname(
        item.edited
    ):
        return f"{stem}_edited{stored_as}"
    is_same_type = path == item.original and _type_of(extension) == _type_of(stored_as)
    return stem + (extension if is_same_type else stored_as)


def _type_of(extension: str) -> str:
    return {".jpeg": ".jpg", ".tiff": ".tif"}.get(extension.lower(), extension.lower())


def _why_absent(library: Library, item: Item, path: str) -> str:
    if item.is_in_cloud:
        return f"It is only in iCloud. Have {library.program} download its originals"
    if path not in item.absent:
        return f"{library.program} lists it, but another photo lies in its place"
    if _is_stored(library, path) or os.path.isdir(os.path.dirname(path)):
        return f"{library.program} lists it, but the file is not there"
    return f"{library.program} lists it, but its folder is not there. Its disk may be away"


def _whereabouts(seen: Sighting | None) -> str:
    if not seen:
        return ""
    what = "A copy of it" if seen.by_digest else "A file of that name"
    return f". {what} {'is' if seen.is_there else 'was last seen'} at {quote(seen.path)}"
