"""digiKam, with its SQLite database. Its albums are the folders on the disk."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from urllib.parse import unquote

from axdup.libraries.reader import Reader, Unreadable
from axdup.libraries.tables import RowsById, SqlRow, Tables, with_levels
from axdup.media.metadata import values
from axdup.model.assets import Area, Face, Moment, Tags
from axdup.model.libraries import Item

_HIDDEN, _GONE = 2, (3, 4)  # of `status`. What is in the bin has moved to .dtrash
_NO_ROOT = 0  # of an album that was removed
_CAPTION, _TITLE = 1, 3
_INTERNAL = "_Digikam_Internal_Tags_|"
_LABEL = "Color Label "
_NOBODY = "unknownPerson", "unconfirmedPerson", "ignoredPerson"
_SAME_TIME = timedelta(seconds=2)
_SIDE = re.compile(r'(\w+)="(-?\d{1,9})"')
_SETTINGS = ".config", ".var/app/org.kde.digikam/config", "AppData/Local", "Library/Preferences"
_DATABASE_SETTING = re.compile(rb"^Database Name(?:\[\$e\])?=([^\r\n\0]+)", re.MULTILINE)
_LARGEST_SETTINGS = 2**22


def _read(copy: str, _catalogue: str) -> Iterator[Item]:
    with Tables(copy) as tables:
        folders, notes = _folders(tables), _Notes(tables)
        tables.need("Images", "id", "album", "name")
        columns = "id", "album", "name", "status", "fileSize", "modificationDate"
        for image, album, name, status, size, modified in tables.select("Images", *columns):
            if not album or status in _GONE:
                continue
            if album not in folders:
                raise Unreadable("it lists a file in a folder that it does not have")
            if folder := folders[album]:
                item = Item(folder + name, size=size or 0, is_hidden=status == _HIDDEN)
                yield notes.added_to(item, image, modified)


def _folders(tables: Tables) -> dict[int, str]:
    """Each ends with a slash. That of an album that was removed is empty."""
    roots = {root: paths[0] for root, paths in _roots(tables).items()}
    columns = "id", "albumRoot", "relativePath"
    tables.need("Albums", *columns)
    return {
        album: "" if root == _NO_ROOT else _joined(roots[root], path)
        for album, root, path in tables.select("Albums", *columns)
        if root in roots or root == _NO_ROOT
    }


def _roots(tables: Tables) -> dict[int, list[str]]:
    """A share may have several paths. A disk that is known by its UUID has none before its top."""
    columns = "id", "identifier", "specificPath"
    tables.need("AlbumRoots", *columns)
    found = {}
    for root, identifier, inner in tables.select("AlbumRoots", *columns):
        tops = re.findall(r"[?&](?:mount)?path=([^&]*)", identifier or "") or [""]
        found[root] = [_joined(unquote(top, errors="surrogateescape"), inner) for top in tops]
    return found


def _second_paths(copy: str) -> dict[str, str]:
    with Tables(copy) as tables:
        return {paths[0]: paths[1] for paths in _roots(tables).values() if len(paths) > 1}


def _joined(top: str, inner: str | None) -> str:
    return f"{top.rstrip('/')}/{(inner or '').lstrip('/')}".rstrip("/") + "/"


class _Notes:
    """What the other tables say of each image. Ask in order of their ids."""

    def __init__(self, tables: Tables) -> None:
        def by_image(table: str, *columns: str) -> RowsById:
            return RowsById(tables.select(table, "imageid", *columns))

        self._names = with_levels(tables.select("Tags", "id", "name", "pid"))
        properties = list(tables.select("TagProperties", "tagid", "property"))
        for tag, kind in properties:
            if kind in _NOBODY:
                self._names.pop(tag, None)
        self._people = {tag for tag, kind in properties if kind == "person"}
        dates, shape = ("creationDate", "digitizationDate"), ("width", "height", "orientation")
        self._information = by_image("ImageInformation", "rating", *dates, *shape)
        self._places = by_image("ImagePositions", "latitudeNumber", "longitudeNumber", "altitude")
        self._comments = by_image("ImageComments", "type", "language", "comment")
        self._tags = by_image("ImageTags", "tagid")
        self._regions = by_image("ImageTagProperties", "tagid", "property", "value")

    def added_to(self, item: Item, image: int, modified: object) -> Item:
        rating, created, digitised, *shape = next(iter(self._information.take(image)), [None] * 6)
        place = next(iter(self._places.take(image)), None)
        comments = self._comments.take(image)
        names = {tag: self._names.get(tag, "") for (tag,) in self._tags.take(image)}
        marks = {x.removeprefix(_INTERNAL) for x in names.values() if x.startswith(_INTERNAL)}
        labels = {mark.removeprefix(_LABEL) for mark in marks if mark.startswith(_LABEL)}
        tags = Tags(
            taken=_taken(created, digitised, modified),
            place=values.place(*map(values.number, place)) if place else None,
            rating=None if rating == -1 else values.rating(rating),  # here, -1 is not rated
            label=min(labels - {"None"}, default=""),
            keywords=values.keywords(x for x in names.values() if not x.startswith(_INTERNAL)),
            title=_comment(comments, _TITLE),
            caption=_comment(comments, _CAPTION),
            faces=tuple(self._faces(image, list(names), shape)),
        )
        return item._replace(
            tags=tags,
            pick=("Pick Label Accepted" in marks) - ("Pick Label Rejected" in marks),
            has_edits="Current Version" in marks or "Intermediate Version" in marks,
        )

    def _faces(self, image: int, tags: list[int], shape: Sequence[object]) -> Iterator[Face]:
        """A name that digiKam only suggests is not among the image's tags."""
        regions = [(tag, x) for tag, kind, x in self._regions.take(image) if kind == "tagRegion"]
        for tag in sorted(self._people.intersection(tags)):
            if name := self._names.get(tag, "").rpartition("|")[2]:
                areas = [_area(region, *shape) for person, region in regions if person == tag]
                yield from (Face(name, area) for area in areas or [None])


def _comment(comments: list[SqlRow], wanted: int) -> str:
    """Of several languages, the default one."""
    found = [
        (language != "x-default", text)
        for kind, language, written in comments
        if kind == wanted and (text := values.text(written))
    ]
    return min(found)[1] if found else ""


def _taken(created: object, digitised: object, modified: object) -> Moment | None:
    """For a photo with no date, digiKam writes when its file was made, which says nothing."""
    taken = values.moment(created) if isinstance(created, str) else None
    if not taken or digitised:
        return taken
    if taken.time.microsecond:  # no person types one
        return None
    if not (changed := values.moment(values.text(modified))):
        return taken
    gap = taken.time.replace(tzinfo=None) - changed.time.replace(tzinfo=None)
    return taken if abs(gap) > _SAME_TIME else None


def _area(region: object, width: object, height: object, orientation: object) -> Area | None:
    """digiKam counts the pixels of the picture as it is shown, and an area is before the turn."""
    sides = {name: int(number) for name, number in _SIDE.findall(values.text(region))}
    across, down = values.number(width), values.number(height)
    if not (across and down and sides.keys() >= {"x", "y", "width", "height"}):
        return None
    wide, high = sides["width"], sides["height"]
    x, y = sides["x"] + wide / 2, sides["y"] + high / 2
    if orientation in (5, 6, 7, 8):
        x, y, wide, high = y, x, high, wide
    if orientation in (2, 3, 7, 8):
        x = across - x
    if orientation in (3, 4, 6, 7):
        y = down - y
    return Area(x / across, y / down, wide / across, high / down)


def _configured(home: str) -> Iterator[str]:
    for folder in _SETTINGS:
        if os.path.isfile(path := os.path.join(home, folder, "digikamrc")):
            with suppress(OSError), open(path, "rb") as file:
                for written in _DATABASE_SETTING.findall(file.read(_LARGEST_SETTINGS)):
                    # With MySQL it is a database's name, and no path.
                    if os.path.isabs(found := os.fsdecode(written).replace("$HOME", home, 1)):
                        yield found


READER = Reader(
    program="digiKam",
    catalogues=("digikam4.db",),
    read=_read,
    usual=("Pictures",),
    configured=_configured,
    other_roots=_second_paths,
    own=("thumbnails-digikam.db*", "recognition.db*", "similarity.db*"),
    left_behind="groups, saved searches, captions of albums and in further languages, and the"
    " turns and copyright notes that it has not written to the files",
)
