"""EXIF's tags."""

from collections.abc import Mapping
from typing import NamedTuple

from PIL import ExifTags, Image
from PIL.ExifTags import GPS, Base

from axdup.media.metadata import values
from axdup.model.assets import Moment, Place, Tags

Directory = Mapping[int, object]

TIMES = (
    (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized),
)


class Exif(NamedTuple):
    main: Directory
    shot: Directory
    gps: Directory


def directories(block: bytes) -> Exif:
    """Of an EXIF block, or of a whole file that is laid out as a TIFF."""
    main = Image.Exif()
    main.load(block)
    return Exif(main, main.get_ifd(ExifTags.IFD.Exif), main.get_ifd(ExifTags.IFD.GPSInfo))


def tags_of(exif: Exif) -> Tags:
    main = exif.main
    return Tags(
        taken=taken(exif.shot) or taken(main),
        camera=values.camera(text(main, Base.Make), text(main, Base.Model)),
        place=_place(exif.gps),
        rating=values.rating(main.get(Base.Rating)),
        keywords=values.keywords(_from_windows(main, Base.XPKeywords).split(";")),
        title=_from_windows(main, Base.XPTitle),
        caption=text(main, Base.ImageDescription) or _from_windows(main, Base.XPComment),
    )


def text(directory: Directory, tag: int) -> str:
    value = directory.get(tag)
    # Pillow took the bytes for Latin-1.
    return values.text(value.encode("latin-1", "replace") if isinstance(value, str) else value)


def _from_windows(directory: Directory, tag: int) -> str:
    value = directory.get(tag)
    return values.text(value.decode("utf-16-le", "ignore")) if isinstance(value, bytes) else ""


def taken(directory: Directory) -> Moment | None:
    for tags in TIMES:
        time, fraction, zone = (text(directory, tag) for tag in tags)
        if found := values.moment(f"{time}.{fraction if fraction.isdigit() else 0}{zone}"):
            return found
    return None


def _place(gps: Directory) -> Place | None:
    def degrees(tag: int, side: int) -> float | None:
        parts = gps.get(tag)
        return values.degrees(parts if isinstance(parts, tuple) else [parts], text(gps, side))

    altitude = values.number(gps.get(GPS.GPSAltitude))
    if altitude and gps.get(GPS.GPSAltitudeRef) in (1, b"\1"):
        altitude = -altitude
    latitude = degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef)
    return values.place(latitude, degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef), altitude)
