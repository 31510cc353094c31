"""The tags in a sidecar: XMP, or the JSON file that Google Takeout puts beside each photo."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import msgspec

from axdup.media.metadata import how_written, properties, values, xmp
from axdup.model.assets import Face, Moment, Place, Property, Tags

_FAVOURITE = 5  # stars


class _Time(msgspec.Struct, frozen=True):
    timestamp: int = 0


class _Position(msgspec.Struct, frozen=True):
    latitude: float | None = None
    longitude: float | None = None
    altitude: float | None = None


class _Person(msgspec.Struct):
    name: str = ""


class _Photo(msgspec.Struct, rename="camel"):
    """Its `title` is only the file's name, and its `creationTime` that of the upload."""

    photo_taken_time: _Time | None = None
    geo_data: _Position | None = None
    geo_data_exif: _Position | None = None
    description: str | None = None
    people: list[_Person] | None = None
    tags: list[str] | None = None
    favorited: bool | None = None


def sidecar_tags(data: bytes, name: str) -> Tags:
    """Raises an error if it is broken."""
    return _in_takeout(data) if name.lower().endswith(".json") else xmp.tags_of(xmp.parse(data))


def all_in_sidecar(data: bytes, name: str) -> Tags:
    """With the properties that `sidecar_tags` passes over."""
    tags = sidecar_tags(data, name)
    if name.lower().endswith(".json"):
        return replace(tags, properties=_other_fields(data))
    return properties.completed(tags, properties.of_packet(data))


def _in_takeout(data: bytes) -> Tags:
    """Raises an error if it is no JSON object, or has one of these fields in another form."""
    written = data.decode(json.detect_encoding(data))
    photo = msgspec.json.decode(written, type=_Photo, strict=False)
    seconds = photo.photo_taken_time.timestamp if photo.photo_taken_time else 0
    names = (values.text(person.name) for person in photo.people or ())
    return Tags(
        taken=Moment(datetime.fromtimestamp(seconds, UTC), is_local=False) if seconds else None,
        place=_place(photo.geo_data) or _place(photo.geo_data_exif),
        rating=_FAVOURITE if photo.favorited else None,
        keywords=values.keywords(map(values.text, photo.tags or ())),
        caption=values.text(photo.description),
        faces=tuple(Face(name) for name in names if name),
    )


def _other_fields(data: bytes) -> tuple[Property, ...]:
    """Such as the comments in a shared album. They are carried only with the JSON file itself."""
    known = {*_Photo.__struct_encode_fields__, *how_written.TAKEOUT_FIELDS}
    return tuple(
        Property(f"Takeout's {json.dumps(key[:40])}", ascii(key), json.dumps(value), xml="")
        for key, value in json.loads(data).items()
        if value and key not in known
    )


def _place(position: _Position | None) -> Place | None:
    if position is None:
        return None
    return values.place(position.latitude, position.longitude, position.altitude)
