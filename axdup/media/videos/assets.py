"""Read what a video holds besides its picture. No more than its first frame is decoded."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

from av.container import InputContainer
from av.stream import Disposition, Stream
from blake3 import blake3

from axdup.media.capture.reading import capture_time
from axdup.media.capture.spans import Span
from axdup.media.metadata import values, xmp
from axdup.media.videos.container import opened, picture_stream
from axdup.media.videos.frames import playing
from axdup.model.assets import Assets, Container, Moment, Place, Tags, Tracks, merged
from axdup.model.days import is_plausible

_ISO_6709 = re.compile(r"([-+]\d+(?:\.\d+)?)([-+]\d+(?:\.\d+)?)([-+]\d+(?:\.\d+)?)?")
_MAKERS = re.compile(r"\A(com\.apple\.quicktime|com\.android)\.")
_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, as ITU-T H.273 numbers them
_TRACKS = {
    "audio": "sound tracks",
    "video": "picture tracks",
    "subtitle": "subtitles",
    "attachment": "attachments",
}
_CHAPTER_TITLES = "SubtitleHandler"  # an MP4 keeps them in a track of data


def assets(file: BinaryIO) -> Assets:
    """Those of the content alone."""
    taken = capture_time(file, "video.mts")  # the name only lets it try a camcorder's format too
    try:
        in_xmp, is_broken = xmp.tags_of(xmp.parse(_xmp_packet(Span(file)))), False
    except (ValueError, ParseError):
        in_xmp, is_broken = Tags(), True
    with opened(file) as container:
        picture = picture_stream(container)
        written = _by_name({**picture.metadata, **container.metadata})
        sounds = container.streams.audio
        channels = sounds[0].channels if sounds and sounds[0].codec_context else len(sounds[:1])
        others = tuple(sorted(_other_tracks(container)))
        if link := written.get("content.identifier"):
            others += (("Live Photo link", link),)
        first = next(playing(container, 0), None)
        depth = max(part.bits for part in first.frame.format.components) if first else 8
        tracks = Tracks(channels, others, picture.codec_context.color_trc in _HDR_TRANSFERS)
    tags = _tags(written)
    tags = merged(in_xmp, replace(tags, taken=taken or tags.taken))
    return Assets(
        tags=tags,
        embedded=tags,
        container=Container(bit_depth=depth, tracks=tracks),
        software=written.get("encoder") or written.get("software", ""),
        unreadable_tags=is_broken,
    )


def _by_name(metadata: Mapping[str, str]) -> dict[str, str]:
    return {_MAKERS.sub("", name.lower()): values.text(value) for name, value in metadata.items()}


def _tags(written: Mapping[str, str]) -> Tags:
    def first(*names: str) -> str:
        return next(filter(None, map(written.get, names)), "")

    return Tags(
        taken=_moment(first("creationdate")) or _moment(first("creation_time", "date_recorded")),
        camera=values.camera(first("make", "manufacturer"), first("model")),
        place=_place(first("location.iso6709", "location", "location-eng")),
        rating=values.rating(first("rating.user", "rating")),
        keywords=values.keywords(first("keywords").split(",")),
        title=first("title", "displayname"),
        caption=first("description", "comment"),
    )


def _moment(written: str) -> Moment | None:
    if not (found := values.moment(written)) or not is_plausible(found):
        return None
    return Moment(found.time, is_local=not written.endswith("Z"))


def _place(written: str) -> Place | None:
    if not (match := _ISO_6709.match(written)):
        return None
    latitude, longitude, altitude = match.groups()
    return values.place(_degrees(latitude, 2), _degrees(longitude, 3), values.number(altitude))


def _degrees(written: str, digits: int) -> float | None:
    """After the digits of the degrees, two more may give minutes, and two more seconds."""
    whole, point, fraction = written[1:].partition(".")
    parts = [whole[:digits], *re.findall("..?", whole[digits:])]
    parts[-1] += point + fraction
    return values.degrees(parts, "S" if written[0] == "-" else "N")


def _xmp_packet(file: Span) -> bytes:
    """Where MP4 keeps it, or else where QuickTime does."""
    for kind, inner in file.boxes():
        if kind == b"uuid" and inner.read(0, 16) == _XMP_UUID:
            return inner.read(16)
    return file.box(b"moov").box(b"udta").box(b"XMP_").read()


def _other_tracks(container: InputContainer) -> Iterator[tuple[str, str]]:
    if chapters := container.chapters():
        marks = [
            (round(float(mark["start"] * (mark["time_base"] or 0)), 1), _by_name(mark["metadata"]))
            for mark in chapters
        ]
        yield "chapters", blake3(ascii(marks).encode()).hexdigest()
    main = {picture_stream(container).index, *(s.index for s in container.streams.audio[:1])}
    streams = [
        stream
        for stream in container.streams
        if stream.index not in main and not (chapters and _has_chapter_titles(stream))
    ]
    hashes = {stream.index: blake3(getattr(stream, "data", b"")) for stream in streams}
    for packet in container.demux(streams) if streams else ():
        if packet.size:
            hashes[packet.stream.index].update(bytes(packet))
    for stream in streams:
        is_cover = Disposition.attached_pic in stream.disposition
        name = "cover picture" if is_cover else _TRACKS.get(stream.type, "telemetry")
        yield name, hashes[stream.index].hexdigest()


def _has_chapter_titles(stream: Stream) -> bool:
    return stream.type == "data" and stream.metadata.get("handler_name") == _CHAPTER_TITLES
