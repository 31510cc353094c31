"""The JSON files of a Google Takeout. Each field is read by itself, so a bad one costs no other."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple

import msgspec

from axdup.media.metadata import how_written, values
from axdup.model.assets import Face, Moment, Place, Property, Tags

_FAVOURITE = 5  # stars
_BEFORE_VALUE = re.compile(r'\s*[{,]\s*"(\w+)"\s*:\s*')


class _Time(msgspec.Struct):
    timestamp: Annotated[int, msgspec.Meta(ge=-(2**33), le=2**33)]


class _Position(msgspec.Struct):
    latitude: Annotated[float, msgspec.Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, msgspec.Meta(ge=-180, le=180)] | None = None
    altitude: Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)] | None = None


class _Person(msgspec.Struct):
    name: str = ""


# A photo's `title` is only its file's name, and its `creationTime` that of the upload.
_TAGS: dict[str, Any] = {
    "photoTakenTime": _Time,
    "geoData": _Position,
    "geoDataExif": _Position,
    "description": str,
    "people": list[_Person],
    "tags": list[str],
    "favorited": bool,
}
_KINDS = _TAGS | {"trashed": bool}


class TakeoutJson(NamedTuple):
    fields: dict[str, Any]  # all that could be parsed, as they are written
    tags: Tags = Tags()
    trashed: bool = False
    fault: str = ""  # what of it cannot be read, as a sentence

    @property
    def other_fields(self) -> tuple[Property, ...]:
        """Such as the comments in a shared album. They are carried only with the file itself."""
        known = {*_TAGS, *how_written.TAKEOUT_FIELDS}
        return tuple(
            Property(f"Takeout's {json.dumps(key[:40])}", ascii(key), json.dumps(value), xml="")
            for key, value in self.fields.items()
            if value and key not in known
        )


def read_takeout_json(data: bytes) -> TakeoutJson:
    fields, fault = _parse(data)
    good, bad = {}, []
    for key, kind in _KINDS.items():
        if fields.get(key) is not None:
            try:
                good[key] = msgspec.convert(fields[key], kind, strict=False)
            except (msgspec.ValidationError, UnicodeError):
                bad.append(f'"{key}"')
    if bad and not fault:
        fault = f"Its {' and '.join(bad)} cannot be read"
    return TakeoutJson(fields, _tags_of(good), good.get("trashed", False), fault)


def _parse(data: bytes) -> tuple[dict[str, Any], str]:
    try:
        fields = json.loads(data)
    except UnicodeDecodeError:
        fault = "It is not all UTF-8 text"
    except (ValueError, RecursionError):
        fault = "It is cut short, or is not valid JSON"
    else:
        return (fields, "") if isinstance(fields, dict) else ({}, "It is JSON without fields")
    return dict(_whole_fields(data.decode(json.detect_encoding(data), "replace"))), fault


def _whole_fields(text: str) -> Iterator[tuple[str, Any]]:
    """Those before the place where it breaks off, and in which no letter is lost."""
    decoder, end = json.JSONDecoder(), 0
    with suppress(ValueError, RecursionError):
        while match := _BEFORE_VALUE.match(text, end):
            value, end = decoder.raw_decode(text, match.end())
            if "\ufffd" not in text[match.end() : end]:
                yield match[1], value


def _tags_of(good: dict[str, Any]) -> Tags:
    seconds = good.get("photoTakenTime", _Time(0)).timestamp
    names = (values.text(person.name) for person in good.get("people", ()))
    return Tags(
        taken=Moment(datetime.fromtimestamp(seconds, UTC), is_local=False) if seconds else None,
        place=_place(good.get("geoData")) or _place(good.get("geoDataExif")),
        rating=_FAVOURITE if good.get("favorited") else None,
        keywords=values.keywords(map(values.text, good.get("tags", ()))),
        caption=values.text(good.get("description")),
        faces=tuple(Face(name) for name in names if name),
    )


def _place(position: _Position | None) -> Place | None:
    if position is None:
        return None
    return values.place(position.latitude, position.longitude, position.altitude)
