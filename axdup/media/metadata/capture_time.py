"""When a photo or video was taken, read from its header alone.

The libraries that read a video's times are under the GPL, or bring all of FFmpeg or MediaInfo.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from email.utils import parsedate
from typing import IO

from PIL.ExifTags import IFD

from axdup.media.containers.boxes import (
    FROM_1904_TO_1970,
    box,
    boxes,
    in_movie_meta,
    movie_header,
    tag_names,
)
from axdup.media.containers.spans import Span
from axdup.media.containers.tiff import Directory
from axdup.media.metadata import exif, values
from axdup.media.metadata.read_tags import sidecar_tags
from axdup.media.metadata.tag_blocks import TIFF_XMP, Kind, blocks_of, layout_of
from axdup.model.assets import Moment

_LARGEST_SIDECAR = 2**24  # bytes
_DATED_BY_XMP = "JPEG", "RAF", "PNG", "WEBP"  # the others only by XMP that is among their EXIF
_MALFORMED = (ValueError, OverflowError, LookupError, RecursionError, struct.error)

_APPLE_DATE, _DATE = b"com.apple.quicktime.creationdate", b"\xa9day"
_SAMSUNG_ZONE = b"com.samsung.android.utc_offset"
_FIRST_MOVIE_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
_FIRST_YEAR = 1991  # of QuickTime. An earlier time comes from a clock that was never set
_HEAD = 2**16  # bytes
_ISO_TIME = re.compile(rb"\d{4}-\d\d-\d\d(?:T[-+:.\dZ]+)?")
_EXIF_TIME = re.compile(rb"(?:19|20)\d\d:\d\d:\d\d \d\d:\d\d:\d\d")
_AVCHD_TIME = re.compile(rb"MDPM.\x18.(...)\x19(....)", re.DOTALL)
# A frame of DV is made of blocks of 80 bytes: a header, two of time codes, and three of notes.
_DV_HEADER = rb"\x1f\x07\x00[\x3f\xbf]"
_DV_NOTES = re.compile(_DV_HEADER + rb".{76}[\x20-\x3f].{159}([\x40-\x5f].{239})", re.DOTALL)
_DV_DAY, _DV_TIME = 0x62, 0x63  # the kinds of note
_DV_START = 2**18  # bytes, within which the first frame begins


def capture_time(file: IO[bytes], name: str) -> Moment | None:
    """Of a photo, a video, an XMP or Takeout's JSON. The file must be seekable.

    A malformed file gives None. An error in reading it is raised, since it may well have a date.
    """
    try:
        return next((m for m in _moments(file, name.lower()) if m and values.is_plausible(m)), None)
    except _MALFORMED:
        return None


def _moments(file: IO[bytes], name: str) -> Iterable[Moment | None]:
    """The best first."""
    if name.endswith((".xmp", ".json")):
        file.seek(0)
        return [sidecar_tags(file.read(_LARGEST_SIDECAR), name).taken]
    if layout := layout_of(header := Span(file)):
        return _in_picture(header, layout)
    return _in_video(header, name)


def _in_picture(file: Span, layout: str) -> Iterator[Moment | None]:
    packets = []
    for kind, span in blocks_of(file, layout):
        if kind in (Kind.EXIF, Kind.SHOT):
            main = Directory.first(span)
            yield exif.taken(main.below(IFD.Exif))
            yield exif.taken(main)
            packets.append(main.raw(TIFF_XMP))
        elif kind is Kind.XMP and layout in _DATED_BY_XMP:
            packets.append(span.read())
    yield from (sidecar_tags(packet, ".xmp").taken for packet in packets if packet)


def _in_video(file: Span, name: str) -> Iterable[Moment | None]:
    """Each of the functions below yields the times of one format, the best first."""
    head = file.read(0, 8)
    if head.startswith(b"RIFF"):
        return _in_avi(file)
    if head[4:] in _FIRST_MOVIE_BOXES:
        return _in_movie(file)
    if re.match(_DV_HEADER, head):
        return _in_dv(file)
    return _in_avchd(file) if name.endswith((".mts", ".m2ts")) else ()


def _in_movie(file: Span) -> Iterator[Moment | None]:
    """MP4, MOV and 3GP. The header's own time is in UTC, so any local time comes before it."""
    yield from _in_dv(box(file, b"mdat"))
    header, user_data = b"", b""
    tags: dict[bytes, bytes] = {}
    for kind, inner in boxes(box(file, b"moov")):
        if kind == b"mvhd":
            header = inner.read(0, 12)
        elif kind == b"meta":
            tags |= _tags(inner)
        elif kind == b"udta":
            user_data = inner.read(0, _HEAD)
            tags |= {_DATE: box(inner, _DATE).read(), **_tags(box(inner, b"meta"))}
    yield _iso_time(tags.get(_APPLE_DATE, b""))
    yield _exif_time(user_data)  # cameras keep their own tags there, each maker in another form
    yield _iso_time(tags.get(_DATE, b""))
    if created := _header_time(header):
        if zone := re.search(rb"[-+]\d{4}", tags.get(_SAMSUNG_ZONE, b"")):
            yield Moment(created.astimezone(datetime.strptime(zone[0].decode(), "%z").tzinfo))
        yield Moment(created, is_local=False)


def _in_avi(file: Span) -> Iterator[Moment | None]:
    yield from _in_dv(file)
    head = file.read(0, _HEAD)
    yield _exif_time(head)
    _, _, chunk = head.partition(b"IDIT")
    if parts := parsedate(values.text(chunk[4:36])):  # as "SUN MAR 14 23:30:00 2021"
        yield Moment(datetime(*parts[:6]))


def _in_avchd(file: Span) -> Iterator[Moment | None]:
    """A camcorder writes the time into the first frame, with two decimal digits to a byte."""
    if match := _AVCHD_TIME.search(file.read(0, _HEAD)):
        yield _decimal_time(match[1] + match[2])


def _in_dv(file: Span) -> Iterator[Moment | None]:
    """The time of recording. The container's own time is when the tape was read."""
    if not (match := _DV_NOTES.search(file.read(0, _DV_START))):
        return
    starts = (block + note for block in (0, 80, 160) for note in range(3, 78, 5))
    notes = {match[1][start]: match[1][start + 2 : start + 5] for start in starts}
    if _DV_DAY in notes:
        (day, month, year), (second, minute, hour) = notes[_DV_DAY], notes.get(_DV_TIME, bytes(3))
        century = 0x19 if year >= 0x70 else 0x20
        digits = century, year, month & 0x1F, day & 0x3F, hour & 0x3F, minute & 0x7F, second & 0x7F
        yield _decimal_time(bytes(digits))


def _decimal_time(digits: bytes) -> Moment | None:
    """From the century to the second. Where the clock is not set, the day alone."""
    day, clock = digits[:4].hex(), digits[4:].hex()
    return values.moment(f"{day}T{clock}") or values.moment(day)


def _tags(meta: Span) -> dict[bytes, bytes]:
    """By their names."""
    names, found = {}, {}
    for kind, inner in boxes(in_movie_meta(meta)):
        if kind == b"keys":
            names = tag_names(inner)
        elif kind == b"ilst":
            found = {key: item.read(16, 64) for key, item in boxes(inner)}
    return {names.get(key, key): value for key, value in found.items()}


def _iso_time(data: bytes) -> Moment | None:
    if not (match := _ISO_TIME.search(data)) or not (found := values.moment(match[0].decode())):
        return None
    return Moment(found.time, is_local=not match[0].endswith(b"Z"))


def _exif_time(data: bytes) -> Moment | None:
    match = _EXIF_TIME.search(data)
    return values.moment(match[0].decode()) if match else None


def _header_time(header: bytes) -> datetime | None:
    seconds, _, _ = movie_header(b"mvhd", header)
    if seconds >= FROM_1904_TO_1970:  # else it is unset, or its writer counted from 1970
        seconds -= FROM_1904_TO_1970
    created = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return created if created.year >= _FIRST_YEAR else None
