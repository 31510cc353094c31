"""darktable. It has no albums: its film rolls are the folders."""

import functools
import os
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from axdup.libraries.reader import Reader, Unreadable
from axdup.libraries.tables import RowsById, SqlRow, Tables
from axdup.media.metadata import values
from axdup.model.assets import Moment, Property, Tags
from axdup.model.libraries import Item

_TAGS = "data.db"
_STARS, _REJECTED = 0b111, 0b1000  # in an image's flags
_ONCE_REJECTED = 6  # stars, before rejection had a flag
# The keys of meta_data.
_TITLE, _CAPTION = 2, 3
_CREDITS = {0: ("dc:creator", "Seq"), 1: ("dc:publisher", "Bag"), 4: ("dc:rights", "Alt")}


def _read(copy: str, _catalogue: str) -> Iterator[Item]:
    with Tables(copy) as tables:
        images, notes = _images(tables), _Notes(tables, _tag_names(tables, copy))
        for image, folder, name, is_duplicate, flags, taken, steps, *place in images:
            if not (folder and name):
                raise Unreadable("it lists a file with no folder or no name")
            stars = (flags or 0) & _STARS
            is_rejected = stars == _ONCE_REJECTED or (flags or 0) & _REJECTED
            texts = notes.texts(image)
            credits = tuple([(key, texts[key]) for key in _CREDITS if texts.get(key)])
            latitude, longitude, altitude = map(values.number, place)
            yield Item(
                original=f"{folder.rstrip('/')}/{name}",
                tags=Tags(
                    taken=_taken(taken),
                    place=values.place(latitude, longitude, altitude),
                    rating=values.rating(stars),
                    label=notes.label(image),
                    keywords=notes.keywords(image),
                    title=texts.get(_TITLE, ""),
                    caption=texts.get(_CAPTION, ""),
                    properties=_properties(credits) if credits else (),
                ),
                pick=-1 if is_rejected else 0,
                has_edits=bool(steps) and not notes.is_as_imported(image),
                is_virtual_copy=bool(is_duplicate),
            )


def _images(tables: Tables) -> Iterable[SqlRow]:
    tables.need("film_rolls", "id", "folder")
    tables.need("images", "id", "film_id", "filename")
    further = "flags", "datetime_taken", "history_end", "latitude", "longitude", "altitude"
    # Its version would not tell a duplicate, since the first may have been removed.
    return tables.db.execute(
        "SELECT images.id, folder, filename,"
        " images.id > min(images.id) OVER (PARTITION BY film_id, filename),"
        f" {', '.join(tables.column('images', name) for name in further)}"
        " FROM images LEFT JOIN film_rolls ON film_rolls.id = film_id ORDER BY 1"
    )


def _tag_names(tables: Tables, copy: str) -> dict[int, str]:
    """Old versions had them in the library itself."""
    names: dict[int, str] = dict(tables.select("tags", "id", "name"))
    if os.path.exists(path := os.path.join(os.path.dirname(copy), _TAGS)):
        with Tables(path) as data:
            names.update(data.select("tags", "id", "name"))
    words = ((tag, values.text(name)) for tag, name in names.items())
    return {tag: name for tag, name in words if not name.startswith("darktable|")}  # its own notes


def _taken(written: object) -> Moment | None:
    """Microseconds since the year 1 on the camera's clock, and text before version 4."""
    if not isinstance(written, int):
        return values.moment(values.text(written))
    try:
        return Moment(datetime.min + timedelta(microseconds=written)) if written > 0 else None
    except OverflowError:
        return None


@functools.lru_cache(64)
def _properties(credits: tuple[tuple[int, str], ...]) -> tuple[Property, ...]:
    from axdup.media.metadata.properties import completed, made  # lxml is slow to load

    block = [(made(_CREDITS[key][0], text, _CREDITS[key][1]), "") for key, text in credits]
    return completed(Tags(), block).properties


class _Notes:
    """What the other tables say of each image. Ask in order of their ids."""

    def __init__(self, tables: Tables, tag_names: dict[int, str]) -> None:
        self._tag_names = tag_names
        self._tags = RowsById(tables.select("tagged_images", "imgid", "tagid"))
        self._colours = RowsById(tables.select("color_labels", "imgid", "color"))
        self._texts = RowsById(tables.select("meta_data", "id", "key", "value"))
        hashes = "current_hash", "basic_hash", "auto_hash"
        self._hashes = RowsById(tables.select("history_hash", "imgid", *hashes))

    def keywords(self, image: int) -> tuple[str, ...]:
        return values.keywords(self._tag_names.get(tag, "") for (tag,) in self._tags.take(image))

    def label(self, image: int) -> str:
        colours = sorted(str(colour) for (colour,) in self._colours.take(image))
        return ", ".join(values.DARKTABLE_LABELS.get(colour, colour) for colour in colours)

    def texts(self, image: int) -> dict[int, str]:
        return {key: values.text(value) for key, value in self._texts.take(image)}

    def is_as_imported(self, image: int) -> bool:
        """Every picture that was opened has the steps that darktable applies by itself."""
        return any(now and now in automatic for now, *automatic in self._hashes.take(image))


READER = Reader(
    program="darktable",
    catalogues=("library.db",),
    read=_read,
    beside=(_TAGS,),
    usual=(
        ".config/darktable",
        ".var/app/org.darktable.Darktable/config/darktable",
        "snap/darktable/current/.config/darktable",
        "AppData/Local/darktable",
    ),
    left_behind="edits that it has not written to a sidecar, groups and notes",
)
