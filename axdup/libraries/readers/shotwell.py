"""Shotwell."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from axdup.libraries.reader import Reader
from axdup.libraries.tables import RowsById, Tables
from axdup.media.metadata import values
from axdup.model.assets import Face, Moment, Tags
from axdup.model.libraries import Item


class _Kind(NamedTuple):
    """Photos and videos count their ids and their flags apart."""

    table: str
    prefix: str  # of an id in a tag's list
    in_bin: int
    flagged: int


_PHOTOS = _Kind("PhotoTable", "thumb", in_bin=0x4, flagged=0x10)
_VIDEOS = _Kind("VideoTable", "video-", in_bin=0x1, flagged=0x4)
_MEMBER = re.compile(r"(thumb|video-)([0-9a-f]+)|(\d+)")  # at first, a photo's plain number
_COLUMNS = (
    *("id", "filename", "filesize", "flags", "event_id", "backlinks"),
    *("exposure_time", "rating", "title", "comment", "gps_lat", "gps_lon"),
    *("transformations", "orientation", "original_orientation", "editable_id"),
    *("develop_camera_id", "develop_shotwell_id", "develop_embedded_id"),
)


def _read(copy: str, _catalogue: str) -> Iterator[Item]:
    with Tables(copy) as tables:
        yield from _items(tables, _PHOTOS)
        if tables.has(_VIDEOS.table):
            yield from _items(tables, _VIDEOS)


def _items(tables: Tables, kind: _Kind) -> Iterator[Item]:
    tables.need(kind.table, "id", "filename")
    if tables.has("BackingPhotoTable"):
        tables.need("BackingPhotoTable", "id", "filepath")
    further_files: dict[int, str] = dict(tables.select("BackingPhotoTable", "id", "filepath"))
    events = {event: values.text(name) for event, name in tables.select("EventTable", "id", "name")}
    people = {face: values.text(name) for face, name in tables.select("FaceTable", "id", "name")}
    faces = RowsById(
        tables.select("FaceLocationTable", "photo_id", "face_id") if kind is _PHOTOS else ()
    )
    names_of_tags = {tag: _keyword(name) for tag, name in tables.select("TagTable", "id", "name")}
    tags_of = _tags_by_member(tables, kind)
    for number, path, size, flags, event, links, *rest in tables.select(kind.table, *_COLUMNS):
        taken, rating, title, caption, latitude, longitude, *rest = rest
        adjustments, orientation, first_orientation, edited, *developed = rest
        tags = *tags_of.pop(number, ()), *_linked(links, "tag")
        its_faces = *(face for (face,) in faces.take(number)), *_linked(links, "face")
        names = values.keywords(people.get(face, "") for face in its_faces)
        partners = {further_files[x] for x in developed if x in further_files} - {path}
        yield Item(
            original=path,
            partners=tuple(sorted(partners)),
            edited=further_files.get(edited, ""),
            size=size or 0,
            tags=Tags(
                taken=_moment(taken),
                place=values.place(values.number(latitude), values.number(longitude), None),
                rating=values.rating(rating),
                keywords=_innermost([names_of_tags.get(tag, "") for tag in tags]),
                title=values.text(title),
                caption=values.text(caption),
                faces=tuple(map(Face, names)),
            ),
            pick=1 if (flags or 0) & kind.flagged else 0,
            albums=values.keywords(events.get(x, "") for x in (event, *_linked(links, "event"))),
            has_edits=bool(adjustments or edited in further_files)
            or orientation != first_orientation,
            is_in_bin=bool((flags or 0) & kind.in_bin),
        )


def _tags_by_member(tables: Tables, kind: _Kind) -> dict[int, list[int]]:
    found = defaultdict(list)
    for tag, members in tables.select("TagTable", "id", "photo_id_list"):
        for member in _MEMBER.finditer(members or ""):
            if (member[1] or _PHOTOS.prefix) == kind.prefix:
                found[int(member[2], 16) if member[1] else int(member[3])].append(tag)
    return found


def _linked(links: str | None, kind: str) -> list[int]:
    """A photo that is in the bin, or was last seen missing, leaves its tags and its event.

    It remembers them in lines such as "tag=2|3|".
    """
    lines = (line for line in (links or "").splitlines() if line.startswith(f"{kind}="))
    return [int(number) for line in lines for number in re.findall(r"\d+", line)]


def _keyword(written: object) -> str:
    """One that has levels starts with a slash."""
    name = values.text(written)
    return name[1:].replace("/", "|") if name.startswith("/") else name


def _innermost(keywords: list[str]) -> tuple[str, ...]:
    """Shotwell also gives a photo every tag above those that were chosen."""
    above = {keyword.rpartition("|")[0] for keyword in keywords}
    return values.keywords(set(keywords) - above)


def _moment(seconds: object) -> Moment | None:
    """Shotwell takes a camera's clock to be in its computer's zone, which it does not record.

    This computer may be in another, so the result must not shift the hour that the file gives.
    """
    if not isinstance(seconds, int) or seconds in (0, -1):
        return None
    try:
        return Moment(datetime.fromtimestamp(seconds, UTC).astimezone(), is_local=False)
    except (OSError, OverflowError, ValueError):
        return None


READER = Reader(
    program="Shotwell",
    catalogues=("photo.db",),
    read=_read,
    usual=(
        ".local/share/shotwell/data",
        ".shotwell/data",
        ".var/app/org.gnome.Shotwell/data/shotwell/data",
        "snap/shotwell/current/.local/share/shotwell/data",
    ),
    left_behind="crops, turns and other adjustments, where in a photo each face is, comments on"
    " events, saved searches, and a shift of a date by whole quarter hours, up to 14 hours",
)
