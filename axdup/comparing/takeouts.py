"""What the JSON files of a Google Takeout say of its other files: albums, the bin, bookkeeping."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from axdup.comparing.scanned_files import File
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import Opened
from axdup.media.metadata import values
from axdup.media.metadata.takeout_json import read_takeout_json
from axdup.model.companions import (
    families,
    has_photos,
    is_json,
    is_sidecar,
    json_owners,
    tag_sidecars,
)
from axdup.model.paths import name_key
from axdup.model.report import Skipped
from axdup.model.source_files import SourceFile
from axdup.model.takeout_names import in_google_photos, json_start, photo_key, split_number

_LARGEST_JSON = 8 * 2**20


def _words(text: str) -> frozenset[str]:
    return frozenset(name_key(word.strip()) for word in text.split(","))


_BIN = _words(
    "trash, bin, papierkorb, corbeille, papelera, paperera, cestino, lixeira, lixo, reciclagem,"
    " prullenbak, papperskorg, papperskorgen, papirkurv, roskakori, kosz, koš, kôš, kuka, smeti,"
    " otpad, coș de gunoi, çöp kutusu, корзина, кошик, кошче, κάδος, κάδος απορριμμάτων, sampah,"
    " thùng rác, ถังขยะ, ゴミ箱, ごみ箱, 回收站, 垃圾桶, 휴지통, אשפה, المهملات, ट्रैश"
)
_METADATA = _words(
    "metadata, metadaten, métadonnées, metadatos, metadades, metadati, metadados, metadane,"
    " metadate, metadáta, metagegevens, metatiedot, metaadatok, metapodaci, metapodatki,"
    " meta veri, meta veriler, метаданные, метадані, метаданни, μεταδεδομένα, siêu dữ liệu,"
    " ข้อมูลเมตา, メタデータ, 元数据, 中繼資料, 메타데이터, מטא-נתונים, البيانات الوصفية"
)
_BOOKKEEPING = _words(
    "archive_browser.html, print-subscriptions.json, shared_album_comments.json,"
    " user-generated-memory-titles.json"
)
_PHOTO_FIELDS = frozenset({"photoTakenTime", "creationTime", "imageViews"})
_TYPED_FIELDS = ("description", "location", "enrichments", "sharedAlbumComments")  # of an album
_ALBUM_FIELDS = frozenset({"title", "access", "date", "geoData", *_TYPED_FIELDS})

_IN_BIN = "It is in Google's bin"
_NOT_USED = "so not all that it says is used"
_GOOGLES_OWN = "It is Google's own bookkeeping. --all-files takes it"
_TYPED = "Of this album, only the title is used. --all-files takes its description and comments"


@dataclass
class Takeouts:
    """By the paths of the sources' files."""

    albums: dict[str, str] = field(default_factory=dict)  # the title of the one that it is in
    better_names: dict[str, str] = field(default_factory=dict)
    binned: set[str] = field(default_factory=set)
    bookkeeping: dict[str, str] = field(default_factory=dict)  # with what to say of each
    faults: list[Skipped] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # by an import, and why

    def to_import(self, files: Iterable[SourceFile]) -> list[SourceFile]:
        return [
            file._replace(
                album=self.albums.get(file.path, ""),
                better_name=self.better_names.get(file.path, ""),
            )
            for file in files
            if file.path not in self.left_out
        ]

    @property
    def notes(self) -> list[Skipped]:
        """What the plan of an import says of them."""
        return sorted([*(Skipped(*item) for item in self.left_out.items()), *self.faults])


class _Said(NamedTuple):
    """The little that is kept of each JSON file."""

    fault: str = ""
    of_photo: bool = False
    trashed: bool = False
    title: str | None = None  # None if it is no text
    of_album: bool = False  # by its fields, whatever its name
    of_account: bool = False  # likewise
    has_typed: bool = False


class TakeoutReader:
    def __init__(self) -> None:
        self._said: dict[str, _Said] = {}

    def look(self, path: str, file: IO[bytes]) -> None:
        """A pack's members are looked at in the one pass over it."""
        if is_json(path):
            file.seek(0)
            self._said[path] = _read(file.read(_LARGEST_JSON + 1))

    def survey(self, sources: Iterable[File], *, all_files: bool = False) -> Takeouts:
        """All parts count as one tree, since Google puts the files of a folder in any of them."""
        folders: dict[str, list[File]] = defaultdict(list)
        for file in sources:
            inner = file.folder[len(file.pack) :]
            folders[in_google_photos(inner) or inner].append(file)
        found = Takeouts()
        for files in folders.values():
            self._survey_folder(files, found)
        _add_index_pages([file for files in folders.values() for file in files], found)
        found.left_out = {} if all_files else dict(found.bookkeeping)
        found.left_out |= dict.fromkeys(found.binned, _IN_BIN)
        return found

    def _survey_folder(self, files: Sequence[File], found: Takeouts) -> None:
        inner = in_google_photos(files[0].folder)
        found.bookkeeping |= {f.path: _GOOGLES_OWN for f in files if _key(f.path) in _BOOKKEEPING}
        if not inner and not has_photos(_name(file.path) for file in files):
            return
        jsons = (f for f in files if f.size and is_json(f.path) and f.path not in found.bookkeeping)
        said = {file.path: self._of(file.path) for file in jsons}
        is_googles = bool(inner) or any(json.of_photo for json in said.values())
        titles = {}
        for path, json in said.items():
            is_named = split_number(_key(path).removesuffix(".json"))[0] in _METADATA
            if is_googles and not json.of_photo and (is_named or json.of_album):
                if json.title is None and not json.fault:
                    said[path] = json = json._replace(fault='Its "title" cannot be read')
                if json.title:
                    titles[os.path.dirname(path)] = json.title
                if not json.fault:
                    found.bookkeeping[path] = _TYPED if json.has_typed else _GOOGLES_OWN
            elif inner and "/" not in inner and json.of_account:
                found.bookkeeping[path] = _GOOGLES_OWN
        if titles:
            # Of two Takeouts, each may have an album in a folder of this name.
            any_title = next(iter(titles.values()))
            found.albums |= {file.path: titles.get(file.folder, any_title) for file in files}
        elif _is_bin(files[0].folder, is_googles=is_googles):
            found.binned.update(file.path for file in files)
        if not said:
            return
        found.better_names |= _named_by_titles(files, said)
        paths = defaultdict(list)
        for file in files:
            paths[found.better_names.get(file.path, _name(file.path))].append(file.path)
        if any(json.trashed for json in said.values()):
            found.binned.update(_trashed(paths, said))
        if faulty := [p for p, json in said.items() if json.fault and p not in found.binned]:
            companions = families(paths)
            found.faults += [
                Skipped(path, f"{said[path].fault}, {_NOT_USED}")
                for path in faulty
                if is_googles or _name(path) in companions
            ]

    def _of(self, path: str) -> _Said:
        if path not in self._said:
            try:
                with Opened(path) as opened, open(opened.descriptor, "rb", closefd=False) as file:
                    self.look(path, file)
            except (Refused, OSError) as error:
                return _Said(fault=explain(error))
        return self._said[path]


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _key(path: str) -> str:
    return name_key(_name(path))


def _read(data: bytes) -> _Said:
    if len(data) > _LARGEST_JSON:
        return _Said(fault="It is over the limit of 8 MiB for a JSON file")
    fields, _, trashed, fault = read_takeout_json(data)
    if isinstance(fields.get("albumData"), dict):  # as older Takeouts have it
        fields = fields["albumData"]
    title = fields.get("title") or ""
    return _Said(
        fault,
        of_photo=not _PHOTO_FIELDS.isdisjoint(fields),
        trashed=trashed,
        title=values.text(title) if isinstance(title, str) else None,
        of_album={"title", "access"} <= fields.keys() <= _ALBUM_FIELDS,
        of_account=data.strip() in (b"[]", b"{}")
        or (len(fields) == 1 and isinstance(title or fields.get("sharedAlbumComments"), list)),
        has_typed=any(map(fields.get, _TYPED_FIELDS)),
    )


def _is_bin(folder: str, *, is_googles: bool) -> bool:
    """Elsewhere, a folder of such a name is a person's own."""
    parent = _key(os.path.dirname(folder))
    return is_googles and "google" in parent and _key(folder) in _BIN


def _named_by_titles(files: Sequence[File], said: dict[str, _Said]) -> dict[str, str]:
    """Where a JSON's name fits no photo, several or the wrong one, its title tells whose it is."""
    titled = {path: json.title for path, json in said.items() if json.of_photo and json.title}
    if not titled:
        return {}
    names = {_name(file.path) for file in files}
    by_names, photos = families(names), defaultdict(list)
    for name in sorted(names, key=lambda name: (len(name), name)):  # so "(2)" before "(10)"
        if not is_sidecar(name):
            photos[photo_key(name.rpartition(".")[0])].append(name)
    unsure, taken = defaultdict(list), set()
    for path, title in titled.items():
        stem, extension = (title, "") if is_sidecar(title) else os.path.splitext(title.lower())
        fitting = tuple(x for x in photos[photo_key(stem)] if x.lower().endswith(extension))
        owners = json_owners(_name(path), by_names.get(_name(path), ()))
        if len(owners) == 1 and (owners[0] in fitting or not fitting):
            taken.add(owners[0])
        else:
            unsure[fitting].append(path)
    better: dict[str, str] = {}
    for fitting, jsons in unsure.items():
        free = [photo for photo in fitting if photo not in taken and f"{photo}.json" not in names]
        if len(free) == len(jsons):  # Google numbers both in one order
            jsons.sort(key=lambda path: json_start(path)[1].rjust(12))
            better |= {path: f"{photo}.json" for path, photo in zip(jsons, free, strict=True)}
    return better


def _trashed(paths: dict[str, list[str]], said: dict[str, _Said]) -> Iterator[str]:
    """Each JSON that says so, and its photo, with the edits and clips that have no JSON."""
    yield from (path for path, json in said.items() if json.trashed)
    for name, family in families(paths).items():
        if is_sidecar(name):
            continue
        jsons = [
            path for json in tag_sidecars(name, family) for path in paths[json] if path in said
        ]
        for photo in paths[name]:
            beside = [path for path in jsons if os.path.dirname(path) == os.path.dirname(photo)]
            if jsons and all(said[path].trashed for path in beside or jsons):
                yield photo


def _add_index_pages(files: Sequence[File], found: Takeouts) -> None:
    """In some languages "archive_browser.html" has another name. It is the one page at the top."""
    pages = defaultdict(list)
    for file in files:
        if file.path.endswith(".html") and _name(file.folder) == "Takeout":
            pages[file.folder].append(file.path)
    if pages and any(in_google_photos(file.folder) for file in files):
        found.bookkeeping |= {page: _GOOGLES_OWN for page, *more in pages.values() if not more}
