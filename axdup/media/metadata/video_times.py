"""The times in a video's header. Each `_in_` function yields those of one format, the best first.

The libraries that read them are under the GPL, or bring all of FFmpeg or MediaInfo.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta, timezone
from itertools import islice
from typing import TypeAlias

from axdup.media.containers import asf, ebml
from axdup.media.containers.boxes import (
    FROM_1904_TO_1970,
    box,
    boxes,
    in_movie_meta,
    movie_header,
    tag_names,
)
from axdup.media.containers.spans import Span
from axdup.media.metadata import values
from axdup.model.assets import Moment

Times: TypeAlias = Iterator[Moment | None]

_HEAD = 2**16  # bytes
_FIRST_YEAR = 1991  # of QuickTime. An earlier time comes from a clock that was never set
_ISO_TIME = re.compile(rb"\d{4}-\d\d-\d\d(?:[T ][-+:.\dZ]+)?")
_EXIF_TIME = re.compile(rb"(?:19|20)\d\d:\d\d:\d\d \d\d:\d\d:\d\d")

_FIRST_MOVIE_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
_APPLE_DATE, _DATE = b"com.apple.quicktime.creationdate", b"\xa9day"
_SAMSUNG_ZONE = b"com.samsung.android.utc_offset"
# Its firmware's version, its settings, its make, or the name of its track or encoder.
_GOPRO = re.compile(
    rb"\0\0\0.FIRM|GPMF|GoPro(?:\0| (?:AVC|H\.26|HEVC|AAC|MET|TCD|HERO))", re.DOTALL
)
_GOPRO_NAME = re.compile(r"(?:gopr|g[hlpx]\d\d)\d{4}(?!\d)")
_GOPRO_ZONE = re.compile(rb"TZONs\x02\0\x01(..)", re.DOTALL)  # in minutes
_GOPRO_IN_UTC = re.compile(rb"FIRMH2[3-9]")  # from the HERO12 on

_MATROSKA, _WMV = b"\x1a\x45\xdf\xa3", b"\x30\x26\xb2\x75"
_INFO, _DATE_UTC, _CLUSTER = 0x1549A966, 0x4461, 0x1F43B675
_INDEX, _INDEX_ENTRY, _INDEXED, _POSITION = 0x114D9B74, 0x4DBB, 0x53AB, 0x53AC
_TAGS, _TAG, _SIMPLE_TAG = 0x1254C367, 0x7373, 0x67C8
_DATE_TAGS = _APPLE_DATE.decode(), "date_recorded", "date", "wm/year", "creation_time"

# A camcorder's records: their number, and then a kind and four bytes for each.
_AVCHD_TIME = re.compile(rb"MDPM.(?:[\0-\x17]....)*\x18.(...)\x19(....)", re.DOTALL)
# A frame of DV is made of blocks of 80 bytes: a header, two of time codes, and three of notes.
_DV_HEADER = rb"\x1f\x07\x00[\x3f\xbf]"
_DV_NOTES = re.compile(_DV_HEADER + rb".{76}[\x20-\x3f].{159}([\x40-\x5f].{239})", re.DOTALL)
_DV_DAY, _DV_TIME = 0x62, 0x63  # the kinds of note
_FIRST_FRAME = 2**18  # bytes, within which it begins


def video_times(file: Span, name: str) -> Times:
    """The name is in lower case."""
    head = file.read(0, 8)
    if head.startswith(b"RIFF"):
        return _in_avi(file)
    if head[4:] in _FIRST_MOVIE_BOXES:
        return _in_movie(file, name)
    if head.startswith(_MATROSKA):
        return _in_matroska(file)
    if head.startswith(_WMV):
        return _in_wmv(file)
    return _in_stream(file)


def movie_tags(meta: Span) -> dict[bytes, bytes]:
    """By their names."""
    names, found = {}, {}
    for kind, inner in boxes(in_movie_meta(meta)):
        if kind == b"keys":
            names = tag_names(inner)
        elif kind == b"ilst":
            found = {key: item.read(16, 64) for key, item in boxes(inner)}
    return {names.get(key, key): value for key, value in found.items()}


def _in_movie(file: Span, name: str) -> Times:
    """MP4, MOV and 3GP. The header's own time is in UTC, so any local time comes before it."""
    yield from _in_first_frame(box(file, b"mdat").read(0, _FIRST_FRAME))
    header, user_data, track = b"", b"", b""
    tags: dict[bytes, bytes] = {}
    for kind, inner in boxes(box(file, b"moov")):
        if kind == b"mvhd":
            header = inner.read(0, 12)
        elif kind == b"trak":
            track = track or box(inner, b"mdia").read(0, 512)  # with its name and its encoder's
        elif kind == b"meta":
            tags |= movie_tags(inner)
        elif kind == b"udta":
            user_data = inner.read(0, _HEAD)
            tags |= {_DATE: box(inner, _DATE).read(), **movie_tags(box(inner, b"meta"))}
    yield _first(_ISO_TIME, tags.get(_APPLE_DATE, b""))
    yield _first(_EXIF_TIME, user_data)  # cameras keep their tags there, each in another form
    yield _first(_ISO_TIME, tags.get(_DATE, b""))
    seconds, _, _ = movie_header(b"mvhd", header)
    if seconds >= FROM_1904_TO_1970:  # else it is unset, or its writer counted from 1970
        seconds -= FROM_1904_TO_1970
    if not (created := _counted(1970, seconds)):
        return
    if zone := re.search(rb"[-+]\d{4}", tags.get(_SAMSUNG_ZONE, b"")):
        yield Moment(created.time.astimezone(values.zone(zone[0].decode()) or UTC))
    if _GOPRO.search(track + user_data) or _GOPRO_NAME.match(name):
        yield _of_gopro(created, user_data)
    yield created


def _of_gopro(created: Moment, user_data: bytes) -> Moment:
    """Only the models that know their zone write UTC. The others write what their clock says."""
    if zone := _GOPRO_ZONE.search(user_data):
        offset = timedelta(minutes=int.from_bytes(zone[1], signed=True))
        return Moment(created.time.astimezone(timezone(offset)))
    return created if _GOPRO_IN_UTC.search(user_data) else Moment(created.time.replace(tzinfo=None))


def _in_avi(file: Span) -> Times:
    head = file.read(0, _FIRST_FRAME)
    yield from _in_first_frame(head)
    yield _first(_EXIF_TIME, head[:_HEAD])
    for kind in b"IDIT", b"ICRD":
        chunk = head[:_HEAD].partition(kind)[2]
        yield values.tagged_day(values.text(chunk[4:64][: int.from_bytes(chunk[:4], "little")]))


def _in_matroska(file: Span) -> Times:
    """Its tags come before the frames, or else its index says where."""
    segment = next(ebml.all_at(file, ebml.SEGMENT), file.part(0, 0))
    nanoseconds, holders, indexed = 0, list[Span](), list[int]()
    for number, inner in ebml.elements(segment):
        if number == _CLUSTER:
            yield from _in_first_frame(inner.read(0, _HEAD))
            break
        if number == _INFO:
            written = b"".join(found.read(0, 8) for found in ebml.all_at(inner, _DATE_UTC))
            nanoseconds = int.from_bytes(written, signed=True)
        elif number == _TAGS:
            holders.append(inner)
        elif number == _INDEX:
            for entry in map(_fields, ebml.all_at(inner, _INDEX_ENTRY)):
                if entry[_INDEXED] == _TAGS.to_bytes(4):
                    indexed.append(int.from_bytes(entry[_POSITION]))
    for place in indexed[:1]:
        holders += islice(ebml.all_at(segment.part(place), _TAGS), 1)
    tags = {}
    for holder in holders:
        for tag in map(_fields, ebml.all_at(holder, _TAG, _SIMPLE_TAG)):
            tags[values.text(tag[ebml.TAG_NAME])] = values.text(tag[ebml.TAG_TEXT])
    yield from _in_tags(tags)
    yield _counted(2001, nanoseconds // 10**9) if nanoseconds else None


def _fields(element: Span) -> dict[int, bytes]:
    return defaultdict(bytes, {n: inner.read(0, 64) for n, inner in ebml.elements(element)})


def _in_wmv(file: Span) -> Times:
    ticks = 0  # of 100 nanoseconds
    for kind, inner, _ in asf.objects(file):
        if kind == asf.PACKETS:
            break
        if kind == asf.FILE_PROPERTIES:
            ticks = inner.number(24, 8, "little")
        elif kind == asf.TAGS:
            listed = asf.listed_tags(inner.in_memory(), is_short=True)
            yield from _in_tags({name: asf.text(value) for name, value in listed})
    yield _counted(1601, ticks // 10**7)


def _in_tags(tags: Mapping[str, str]) -> Times:
    by_name = {name.lower(): text for name, text in tags.items()}
    return (values.tagged_day(by_name.get(name, "")) for name in _DATE_TAGS)


def _in_stream(file: Span) -> Times:
    """DV, and AVCHD, whose frames are cut into packets of 188 bytes after a time of 4 or none."""
    head = file.read(0, _HEAD)
    for start, step in (4, 192), (0, 188):
        if head[start::step][:2] != b"GG":
            continue
        tracks: dict[int, bytes] = defaultdict(bytes)
        for place in range(start, len(head) - 187, step):
            packet = head[place : place + 188]
            padding = 1 + packet[4] if packet[3] & 0x20 else 0
            tracks[int.from_bytes(packet[1:3]) & 0x1FFF] += packet[4 + padding :]
        head = b"".join(tracks.values())
        break
    return _in_first_frame(head)


def _in_first_frame(data: bytes) -> Times:
    """A camcorder's time of recording. The container's own time is when that was copied."""
    if match := _DV_NOTES.search(data):
        starts = (block + note for block in (0, 80, 160) for note in range(3, 78, 5))
        notes = {match[1][start]: match[1][start + 2 : start + 5] for start in starts}
        if _DV_DAY in notes:
            day, month, year = notes[_DV_DAY]
            second, minute, hour = notes.get(_DV_TIME, bytes(3))
            written = 0x19 if year >= 0x70 else 0x20, year, month & 0x1F, day & 0x3F
            yield _decimal_time(bytes([*written, hour & 0x3F, minute & 0x7F, second & 0x7F]))
    records = data[max(0, data.find(b"MDPM")) :][:256]
    if match := _AVCHD_TIME.match(records.replace(b"\0\0\3", b"\0\0")):  # H.264 adds that 3
        yield _decimal_time(match[1] + match[2])


def _decimal_time(digits: bytes) -> Moment | None:
    """From the century to the second, with two digits to a byte."""
    return values.tagged_day(f"{digits[:4].hex()}T{digits[4:].hex()}")


def _first(pattern: re.Pattern[bytes], data: bytes) -> Moment | None:
    match = pattern.search(data)
    return values.tagged_day(match[0].decode()) if match else None


def _counted(epoch: int, seconds: int) -> Moment | None:
    """A header's own time, which is in UTC."""
    created = datetime(epoch, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return Moment(created, is_local=False) if created.year >= _FIRST_YEAR else None
