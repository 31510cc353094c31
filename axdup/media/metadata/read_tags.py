"""The tags in a picture's EXIF, IPTC and XMP, and in a sidecar: XMP, or Takeout's JSON."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import msgspec
from PIL.ExifTags import Base

from axdup.media.containers.photoshop import APPLICATION_RECORD, DATASET, datasets
from axdup.media.containers.spans import Span
from axdup.media.metadata import exif, how_written, properties, values, xmp
from axdup.media.metadata.tag_blocks import Block, Kind, blocks_of
from axdup.model.assets import Assets, Face, Moment, Place, Property, Tags, merged

_TITLE, _KEYWORDS, _DATE, _TIME, _CAPTION = 5, 25, 55, 60, 120  # in IPTC

_FAVOURITE = 5  # stars


def embedded_tags(file: Span, layout: str) -> Assets:
    """Only the fields of `Tags`, and what the tags tell of how the file was written."""
    found, blocks, broken = Assets(), list[Block](), list[Exception]()
    with _noting(broken):
        blocks.extend(blocks_of(file, layout))
    if not blocks:
        return Assets(unreadable_tags=bool(broken))
    with _noting(broken):
        directories = exif.directories(blocks)
        found = Assets(
            tags=exif.tags_of(directories),
            software=exif.text(directories.main, Base.Software),
            maker_note=bool(directories.shot.value(Base.MakerNote)),
            orientation=exif.orientation(directories.main),
        )
    from_exif, from_iptc, in_xmp = found.tags, Tags(), xmp.Properties()
    for kind, span in blocks:
        with _noting(broken):
            if kind is Kind.IPTC:
                from_iptc = _in_iptc(span.read())
            elif kind is Kind.XMP:
                in_xmp |= xmp.parse(span.read())

    # Words are most often kept up in XMP, and what the camera recorded in EXIF.
    tags = merged(from_exif, from_iptc)
    if in_xmp:
        tags = merged(tags, xmp.tags_of(in_xmp))
    tags = replace(
        tags,
        taken=from_exif.taken or tags.taken,
        camera=from_exif.camera or tags.camera,
        place=from_exif.place or tags.place,
    )
    software = found.software or xmp.text(in_xmp, "xmp:CreatorTool")
    return replace(found, tags=tags, embedded=tags, software=software, unreadable_tags=bool(broken))


def _in_iptc(block: bytes) -> Tags:
    fields: dict[int, list[str]] = defaultdict(list)
    start = max(0, block.find(bytes([DATASET, APPLICATION_RECORD])))  # other things come first
    for record, number, data, _ in datasets(block[start:]):
        if record == APPLICATION_RECORD:
            fields[number].append(values.text(data))
    title, date, time, caption = (" ".join(fields[n]) for n in (_TITLE, _DATE, _TIME, _CAPTION))
    return Tags(
        taken=values.moment(f"{date}T{time}"),
        keywords=values.keywords(fields[_KEYWORDS]),
        title=title,
        caption=caption,
    )


@contextmanager
def _noting(errors: list[Exception]) -> Iterator[None]:
    """One block may be broken in any way, and the picture and the other blocks whole."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # noqa: BLE001
        errors.append(error)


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
