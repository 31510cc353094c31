"""The tags of EXIF that axdup knows the meaning of."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from PIL.ExifTags import GPS, IFD, Base

from axdup.media.containers.spans import Span
from axdup.media.containers.tiff import Directory, is_tiff
from axdup.media.metadata import values
from axdup.media.metadata.tag_blocks import Block, Kind
from axdup.model.assets import Moment, Place, Tags

TIMES = (
    (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized),
)
_EMPTY = 26  # bytes; a longer block in which no tag can be found is broken


class Exif(NamedTuple):
    main: Directory
    shot: Directory
    gps: Directory


def directories(blocks: Sequence[Block]) -> Exif:
    """Among the blocks of one file. Raises ValueError if its EXIF is broken."""
    spans = [span for kind, span in blocks if kind is Kind.EXIF]  # a JPEG may cut it into several
    tiff = spans[0] if len(spans) == 1 else Span.whole(b"".join(span.read() for span in spans))
    main = Directory.first(tiff)
    is_broken = main.starts_badly() and len(tiff.read().rstrip(b"\0")) > _EMPTY
    if is_broken or (tiff.size and not is_tiff(tiff)):
        raise ValueError("No tag can be read")
    apart = {kind: Directory.first(span) for kind, span in blocks if kind in (Kind.SHOT, Kind.GPS)}
    shot = apart.get(Kind.SHOT) or main.below(IFD.Exif)
    return Exif(main, shot, apart.get(Kind.GPS) or main.below(IFD.GPSInfo))


def tags_of(exif: Exif) -> Tags:
    main = exif.main
    return Tags(
        taken=next(chain(times(exif.shot), times(main)), None),
        camera=values.camera(text(main, Base.Make), text(main, Base.Model)),
        place=_place(exif.gps),
        rating=values.rating(numbers(main, Base.Rating)[0]),
        keywords=values.keywords(_from_windows(main, Base.XPKeywords).split(";")),
        title=_from_windows(main, Base.XPTitle),
        caption=text(main, Base.ImageDescription) or _from_windows(main, Base.XPComment),
    )


def text(directory: Directory, tag: int) -> str:
    return values.text(directory.value(tag))


def numbers(directory: Directory, tag: int) -> list[float | None]:
    """At least one, which is None if it is not set."""
    if isinstance(value := directory.value(tag), bytes):
        return [values.number(values.text(value))]
    return [values.number(above / below) if below else None for above, below in value]


def _from_windows(directory: Directory, tag: int) -> str:
    value = directory.value(tag)
    return values.text(value.decode("utf-16-le", "ignore")) if isinstance(value, bytes) else ""


def orientation(main: Directory) -> int:
    turn = numbers(main, Base.Orientation)[0] or 1
    return int(turn) if turn in range(1, 9) else 1


def times(directory: Directory) -> Iterator[Moment]:
    """The best first."""
    for tags in TIMES:
        written, fraction, zone = (values.text(directory.raw(tag)) for tag in tags)
        if found := values.moment(written):
            time = found.time
            microsecond = time.microsecond or values.microseconds(fraction)
            tzinfo = time.tzinfo or values.zone(zone)
            yield Moment(time.replace(microsecond=microsecond, tzinfo=tzinfo))


def _place(gps: Directory) -> Place | None:
    altitude = numbers(gps, GPS.GPSAltitude)[0]
    if altitude and gps.value(GPS.GPSAltitudeRef) in (b"\1", ((1, 1),)):
        altitude = -altitude
    latitude = values.degrees(numbers(gps, GPS.GPSLatitude), text(gps, GPS.GPSLatitudeRef))
    longitude = values.degrees(numbers(gps, GPS.GPSLongitude), text(gps, GPS.GPSLongitudeRef))
    return values.place(latitude, longitude, altitude)
