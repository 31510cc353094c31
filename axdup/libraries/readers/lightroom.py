"""Lightroom Classic."""

import functools
import html
import re
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime

from axdup.libraries.reader import Reader, Unreadable
from axdup.libraries.tables import RowsById, SqlRow, Tables, with_levels
from axdup.media.metadata import values
from axdup.model.assets import Area, Face, Moment, Tags
from axdup.model.companions import is_sidecar
from axdup.model.libraries import Item

_IMAGES, _FILES = "Adobe_images", "AgLibraryFile"
_PLAIN_COLLECTION = "com.adobe.ag.library.collection"
_LEVELS = "id_local", "name", "parent"
_UPRIGHT = "AB"
_LARGEST_XMP = 2**24
_TITLE = re.compile(rb"<dc:title>\s*<rdf:Alt>\s*<rdf:li[^<>]*>([^<]*)")


def _read(copy: str, _catalogue: str, *, with_tags: bool = True) -> Iterator[Item]:
    with Tables(copy) as tables:
        folders, albums = _folders(tables), _Albums(tables)
        notes = _Notes(tables) if with_tags else None
        for image, folder, stem, extension, *rest in _images(tables):
            sidecars, import_hash, taken, first_taken, rating, label, pick, master = rest
            if folder not in folders:
                raise Unreadable("it lists a file in a folder that it does not have")
            start = folders[folder] + stem
            size = (import_hash or "").rpartition(":")[2]  # after a time and a name
            yield Item(
                original=f"{start}.{extension}" if extension else start,
                partners=_partners(start, sidecars) if sidecars else (),
                size=int(size) if size.isdecimal() and len(size) < 16 else 0,
                tags=notes.tags(image, taken, rating, label) if notes else _rated(rating),
                first_taken=None if first_taken in (None, taken) else values.moment(first_taken),
                pick=int(pick) if pick in (-1, 1) else 0,
                albums=albums.of(image),
                has_edits=notes.has_edits(image) if notes else False,
                is_virtual_copy=master is not None,
            )


@functools.lru_cache(16)
def _rated(rating: object) -> Tags:
    return Tags(rating=values.rating(rating) if rating else None)


def _partners(start: str, extensions: str) -> tuple[str, ...]:
    """Lightroom calls the JPEG of a RAW file a sidecar too."""
    paths = (f"{start}.{extension}" for extension in extensions.split(","))
    return tuple(path for path in paths if not is_sidecar(path))


def _images(tables: Tables) -> Iterable[SqlRow]:
    tables.need(_IMAGES, "id_local", "rootFile")
    tables.need(_FILES, "id_local", "folder", "baseName", "extension")
    of_file = "folder", "baseName", "extension", "sidecarExtensions", "importHash"
    of_image = "captureTime", "originalCaptureTime", "rating", "colorLabels", "pick", "masterImage"
    columns = [tables.column(_FILES, name) for name in of_file]
    columns += [tables.column(_IMAGES, name) for name in of_image]
    return tables.db.execute(
        f"SELECT {_IMAGES}.id_local, {', '.join(columns)} FROM {_IMAGES}"
        f" JOIN {_FILES} ON {_FILES}.id_local = rootFile ORDER BY 1"
    )


def _folders(tables: Tables) -> dict[int, str]:
    """Each ends with a slash."""
    wanted = {
        "AgLibraryRootFolder": ("id_local", "absolutePath"),
        "AgLibraryFolder": ("id_local", "rootFolder", "pathFromRoot"),
    }
    for table, columns in wanted.items():
        tables.need(table, *columns)
    roots, folders = (list(tables.select(table, *columns)) for table, columns in wanted.items())
    tops = {root: path.rstrip("/") for root, path in roots}
    return {
        folder: f"{tops[root]}/{path or ''}".rstrip("/") + "/"
        for folder, root, path in folders
        if root in tops
    }


def _relative_roots(copy: str) -> dict[str, str]:
    with Tables(copy) as tables:
        rows = tables.select("AgLibraryRootFolder", "absolutePath", "relativePathFromCatalog")
        return {path.rstrip("/") + "/": relative for path, relative in rows if path and relative}


class _Albums:
    """Ask in order of the images' ids."""

    def __init__(self, tables: Tables) -> None:
        names = with_levels(tables.select("AgLibraryCollection", *_LEVELS))
        kinds = tables.select("AgLibraryCollection", "id_local", "creationId", "systemOnly")
        self._names = {
            collection: names[collection]
            for collection, kind, is_system in kinds
            if kind == _PLAIN_COLLECTION and not values.number(is_system)
        }
        self._rows = RowsById(tables.select("AgLibraryCollectionImage", "image", "collection"))

    def of(self, image: int) -> tuple[str, ...]:
        rows = self._rows.take(image)
        return values.keywords(self._names.get(row[0], "") for row in rows) if rows else ()


class _Notes:
    """What the other tables say of each image. Ask in order of their ids."""

    def __init__(self, tables: Tables) -> None:
        def by_image(table: str, *columns: str, where: str = "{0} IS NOT NULL") -> RowsById:
            """Most rows say nothing, and SQLite is the quicker to pass over them."""
            if not tables.has(table, "image"):
                return RowsById(())
            names = [tables.column(table, name) for name in columns]
            query = f"SELECT image, {', '.join(names)} FROM {table} WHERE {where.format(*names)}"
            return RowsById(tables.db.execute(f"{query} ORDER BY image"))

        self._keyword_names = with_levels(tables.select("AgLibraryKeyword", *_LEVELS))
        # A name that Lightroom only suggests has no `userPick`.
        named = tables.select("AgLibraryKeywordFace", "face", "tag", "userPick", "userReject")
        self._people = {
            face: self._keyword_names.get(keyword, "").rpartition("|")[2]
            for face, keyword, is_confirmed, is_rejected in named
            if is_confirmed and not is_rejected
        }
        corners = "tl_x", "tl_y", "br_x", "br_y"
        self._faces = by_image("AgLibraryFace", "id_local", "imageOrientation", *corners)
        self._keywords = by_image("AgLibraryKeywordImage", "tag")
        self._captions = by_image("AgLibraryIPTC", "caption")
        self._places = by_image("AgHarvestedExifMetadata", "gpsLatitude", "gpsLongitude")
        self._packets = by_image("Adobe_AdditionalMetadata", "xmp")
        edits = "hasDevelopAdjustments", "hasDevelopAdjustmentsEx", "croppedWidth"
        # Without edits, these are -1, nothing or the word "uncropped", which adds up to 0.
        is_edited = "{0} + 0 > 0 OR {1} + 0 > 0 OR {2} + 0 > 0"
        self._edits = by_image("Adobe_imageDevelopSettings", *edits, where=is_edited)

    def tags(self, image: int, taken: object, rating: object, label: object) -> Tags:
        place, title, caption = None, "", ""
        for latitude, longitude in self._places.take(image):
            place = values.place(values.number(latitude), values.number(longitude), None)
        for (packet,) in self._packets.take(image):
            title = _title(packet)
        for (written,) in self._captions.take(image):
            caption = values.text(written)
        keywords = [self._keyword_names.get(tag, "") for (tag,) in self._keywords.take(image)]
        faces = []
        for face, *where in self._faces.take(image):
            if name := self._people.get(face):
                faces.append(Face(name, _area(*where)))
        return Tags(
            taken=_moment(taken) if isinstance(taken, str) else None,
            place=place,
            rating=values.rating(rating) if rating else None,
            label=values.text(label) if label else "",
            keywords=values.keywords(keywords) if keywords else (),
            title=title,
            caption=caption,
            faces=tuple(faces),
        )

    def has_edits(self, image: int) -> bool:
        return bool(self._edits.take(image))


def _moment(written: str) -> Moment | None:
    """Nearly all are whole, and this is much the quicker way to read those."""
    try:
        return Moment(datetime.fromisoformat(written))
    except ValueError:
        return values.moment(written)


def _title(packet: object) -> str:
    """Only the XMP has it. Lightroom always spells it so, and parsing each would take long."""
    if isinstance(packet, str):
        packet = packet.encode(errors="replace")
    elif isinstance(packet, bytes):  # newer versions compress it, and put its length first
        try:
            packet = zlib.decompressobj().decompress(packet[4:], _LARGEST_XMP)
        except zlib.error:
            raise Unreadable("the tags of one of its photos are damaged") from None
    found = _TITLE.search(packet) if isinstance(packet, bytes) else None
    return html.unescape(values.text(found[1])) if found else ""


def _area(orientation: object, *corners: object) -> Area | None:
    """It is not known which way the corners of a turned picture count."""
    left, top, right, bottom = map(values.number, corners)
    if orientation != _UPRIGHT or left is None or top is None or right is None or bottom is None:
        return None
    return Area((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)


READER = Reader(
    program="Lightroom",
    catalogues=("*.lrcat",),
    read=_read,
    skim=functools.partial(_read, with_tags=False),
    usual=("Pictures/Lightroom",),
    other_roots=_relative_roots,
    own=("*.lrdata", "*.lrcat-data", "Lightroom Settings"),
    left_behind="edits and their history, stacks, smart collections, and the IPTC fields other"
    " than title and caption",
)
