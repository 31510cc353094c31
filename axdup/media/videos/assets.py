"""Read what a video holds besides its picture. Of that, only the first frame is decoded."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

from blake3 import blake3

from axdup.media.capture.reading import capture_time
from axdup.media.capture.spans import Span
from axdup.media.metadata import values, xmp
from axdup.media.videos import boxes
from axdup.media.videos.container import is_movie, opened, picture_stream
from axdup.media.videos.frames import playing
from axdup.media.videos.sound_track import sound_of
from axdup.media.videos.tracks import footage_of, further_tracks, ways_to_show
from axdup.model.assets import (
    Assets,
    Container,
    Moment,
    Part,
    Place,
    Tags,
    Tracks,
    merged,
    tags_held,
)
from axdup.model.days import is_plausible

_ISO_6709 = re.compile(r"([-+]\d+(?:\.\d+)?)([-+]\d+(?:\.\d+)?)([-+]\d+(?:\.\d+)?)?")
_MAKERS = re.compile(r"\A(com\.apple\.quicktime|com\.android)\.")
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, as ITU-T H.273 numbers them
_WITHOUT_TAGS = ("mpegts", "mpeg", "mpegvideo")
_MKV_DOLBY_VISION = re.compile(rb"\x41\xe7\x84dv[cvw]C")  # the type of a track's addition
_DATES = ("creationdate", "date", "creation_time", "date_recorded")
_LIVE_PHOTO = "content.identifier"
# Tags that say only how the file was written. Matroska may add a language to a name.
_TECHNICAL = re.compile(
    r"(encoder|encoder_options|software|version|major_brand|minor_version|compatible_brands"
    r"|handler_name|vendor_id|language|duration|creation_time|timecode|stereo_mode|bps"
    r"|number_of_\w+|_statistics_\w+|itunsmpb|gsst|gstd|location\.accuracy\.\w+)(-\w+)?"
)


def assets(file: BinaryIO) -> Assets:
    """Those of the content alone."""
    taken = capture_time(file, "video.mts")  # the name only lets it try a camcorder's format too
    try:
        in_xmp, is_broken = xmp.tags_of(xmp.parse(boxes.xmp_packet(Span(file)))), False
    except (ValueError, ParseError):
        in_xmp, is_broken = Tags(), True
    with opened(file) as container:
        picture = picture_stream(container)
        written = _by_name({**picture.metadata, **container.metadata})
        has_boxes, has_tags = is_movie(container), container.format.name not in _WITHOUT_TAGS
        others = list(further_tracks(container))
        depth = 8
        if first := next(playing(container, 0), None):
            depth = max(part.bits for part in first.frame.format.components)
            others += ways_to_show(first.frame)
        is_hdr = picture.codec_context.color_trc in _HDR_TRANSFERS
    if has_boxes:
        others += boxes.unread(Span(file), written.values())
    elif _MKV_DOLBY_VISION.search(Span(file).read()):
        others.append((boxes.DOLBY_VISION, ""))
    tags = _tags(written)
    tags = merged(in_xmp, replace(tags, taken=taken or tags.taken))
    others += _other_tags(written, tags)
    tracks = Tracks(sound_of(file), footage_of(file), is_hdr)
    return Assets(
        tags=tags,
        embedded=tags,
        container=Container(bit_depth=depth, tracks=tracks),
        parts=tuple(Part(*other) for other in sorted(set(others))),
        software=written.get("encoder") or written.get("software", ""),
        can_name_software=has_tags,
        unreadable_tags=is_broken,
    )


def _by_name(metadata: Mapping[str, str]) -> dict[str, str]:
    return {_MAKERS.sub("", name.lower()): values.text(value) for name, value in metadata.items()}


def _tags(written: Mapping[str, str]) -> Tags:
    def first(*names: str) -> str:
        return next(filter(None, map(written.get, names)), "")

    return Tags(
        taken=next(filter(None, (_moment(first(name)) for name in _DATES)), None),
        camera=values.camera(first("make", "manufacturer"), first("model")),
        place=_place(first("location.iso6709", "location", "location-eng")),
        rating=values.rating(first("rating.user", "rating")),
        keywords=values.keywords(first("keywords").split(",")),
        title=first("title", "displayname"),
        caption=first("description", "comment"),
    )


def _other_tags(written: Mapping[str, str], tags: Tags) -> Iterator[tuple[str, str]]:
    """Each is known by its text alone, since every container has its own names."""
    for name, text in written.items():
        if name == _LIVE_PHOTO and text:
            yield "Live Photo link", text
        elif text and not _TECHNICAL.fullmatch(name) and not _is_among(tags, name, text):
            yield boxes.OTHER_TAGS, blake3(text.encode()).hexdigest()


def _is_among(tags: Tags, name: str, text: str) -> bool:
    """A second caption, or a date that another one overrules, is not."""
    name, _, _ = name.partition("-")  # FFmpeg repeats a tag under its language
    alone = _tags({name: text})
    if alone == Tags():
        return not text.strip("+-0./")  # as a place or a rating that is not set
    return bool(alone.camera) or not tags_held(alone, tags)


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
