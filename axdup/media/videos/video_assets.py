"""Read what a video holds besides its picture. Of that, only the first frame is decoded.

FFmpeg reads its tracks and most of its tags. The readers in `parts` then go over the file's own
bytes, and each piece that FFmpeg has not told of is a part.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import BinaryIO, NamedTuple

from av.container import InputContainer
from blake3 import blake3

from axdup.media.containers.spans import Span
from axdup.media.metadata import how_written, properties, values
from axdup.media.metadata.capture_time import capture_time
from axdup.media.videos.frames import playing
from axdup.media.videos.open_video import opened, picture_stream
from axdup.media.videos.parts import matroska, mp4, mpeg, older_formats, pieces
from axdup.media.videos.parts.pieces import Piece
from axdup.media.videos.sound_track import coding_of
from axdup.media.videos.tracks import footage_of, further_tracks, ways_to_show
from axdup.model.assets import Assets, Container, Moment, Part, Place, Tags, Tracks, tags_held

_READERS: dict[str, Callable[[Span], Iterable[Piece]]] = {  # by FFmpeg's name for a format
    "mov": mp4.pieces_of,
    "matroska": matroska.pieces_of,
    "avi": older_formats.avi_pieces,
    "asf": older_formats.asf_pieces,
    "flv": older_formats.flv_pieces,
    "mpegts": mpeg.transport_pieces,
    "mpeg": mpeg.program_pieces,
}
_ISO_6709 = re.compile(r"([-+]\d+(?:\.\d+)?)([-+]\d+(?:\.\d+)?)([-+]\d+(?:\.\d+)?)?")
_APPLE = "com.apple.quicktime."
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, as ITU-T H.273 numbers them
_WITHOUT_TAGS = ("mpegts", "mpeg", "mpegvideo")
_DATES = ("creationdate", "date", "creation_time", "date_recorded")
_LIVE_PHOTO = "content.identifier"
_IN_XMP = {"artist": ("dc:creator", "Seq"), "copyright": ("dc:rights", "Alt")}
_LANGUAGE = re.compile(r"-[a-z]{3}\Z")  # under which FFmpeg repeats a tag


class _Tag(NamedTuple):
    owner: str  # "" for the file, or else the type of a track
    name: str
    text: str


def assets(file: BinaryIO) -> Assets:
    """Those of the content alone."""
    taken = capture_time(file, "video")
    with opened(file) as container:
        picture, kind = picture_stream(container), container.format.name.partition(",")[0]
        listed = list(_listed(container))
        written = dict(_by_name({**picture.metadata, **container.metadata}))
        told = _texts_read(container, listed)
        parts = list(further_tracks(container))
        depth = 8
        if first := next(playing(container, 0), None):
            depth = max(part.bits for part in first.frame.format.components)
            parts += ways_to_show(first.frame)
        is_hdr = picture.codec_context.color_trc in _HDR_TRANSFERS
    tags = _tags(written)
    tags, is_broken = replace(tags, taken=taken or tags.taken), False
    for tag in listed:
        if not _is_accounted_for(tag, tags):
            if tag.name in _IN_XMP and not tag.owner:
                name, form = _IN_XMP[tag.name]
                tags = properties.completed(tags, [(properties.made(name, tag.text, form), "")])
            else:
                parts.append(_as_part(tag))
    for piece in _pieces(file, kind):
        if piece.name == pieces.XMP:
            try:
                tags = properties.completed(tags, properties.of_packet(piece.texts[0]))
            except ValueError:
                is_broken = True
        elif not _was_read(piece, told):
            parts.append(Part(piece.name, piece.value))
    coding = coding_of(file)
    tracks = Tracks(coding.sound if coding else None, footage_of(file), is_hdr)
    return Assets(
        tags=tags,
        embedded=tags,
        container=Container(bit_depth=depth, tracks=tracks),
        parts=tuple(sorted(set(parts), key=lambda part: (part.name, part.value))),
        software=written.get("encoder") or written.get("software", ""),
        can_name_software=kind not in _WITHOUT_TAGS,
        unreadable_tags=is_broken,
    )


def _pieces(file: BinaryIO, kind: str) -> Iterable[Piece]:
    whole = Span.whole(file)
    return _READERS[kind](whole) if kind in _READERS else [pieces.piece(pieces.UNKNOWN, whole)]


def _texts_read(container: InputContainer, listed: list[_Tag]) -> Counter[str]:
    """Those of its tags and chapters, as often as FFmpeg has told of each."""
    titles = (text for mark in container.chapters() for text in mark["metadata"].values())
    # FFmpeg gives the name "encoder" also to the tag for the person who encoded it.
    texts = (tag.text for tag in listed if not how_written.VIDEO_TAGS.fullmatch(tag.name))
    return Counter([*texts, *map(values.text, titles)])


def _was_read(piece: Piece, told: Counter[str]) -> bool:
    """FFmpeg keeps one tag of each name, so a text that it told of once answers for one piece."""
    for written in piece.texts:
        text = values.text(written)
        if written.strip(b"\0 \r\n").decode(errors="replace") == text and told[text]:
            told[text] -= 1
            return True
    return False


def _listed(container: InputContainer) -> Iterator[_Tag]:
    owners = [("", container.metadata), *((s.type, s.metadata) for s in container.streams)]
    for owner, metadata in owners:
        named = list(_by_name(metadata))
        for name, text in named:
            plain = _LANGUAGE.sub("", name)
            if plain == name or (plain, text) not in named:
                yield _Tag(owner, name, text)


def _by_name(metadata: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for name, value in metadata.items():
        name = name.lower().removeprefix(_APPLE)
        yield re.sub(r"\Acom\.android\.(?=manufacturer|model)", "", name), values.text(value)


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


def _is_accounted_for(tag: _Tag, tags: Tags) -> bool:
    """A second caption, or a date that another one overrules, is not."""
    if not tag.text or how_written.VIDEO_TAGS.fullmatch(tag.name):
        return True
    if how_written.VIDEO_DEFAULTS.fullmatch(f"{tag.name}={tag.text}"):
        return True
    if tag.name == "creation_time" and (tag.owner or _is_when_written(tag.text, tags.taken)):
        return True
    name = _LANGUAGE.sub("", tag.name)
    alone = _tags({name: tag.text})
    if alone == Tags():
        return name.startswith(("location", "rating")) and not tag.text.strip("+-0./")  # not set
    if alone.camera and tags.camera:
        return tag.text in (tags.camera.make, tags.camera.model)
    if alone.place and _ISO_6709.sub("", tag.text).strip("/"):
        return False  # the name of the place follows
    if alone.rating and values.number(tag.text) != alone.rating:
        return False
    return not tags_held(alone, tags)


def _is_when_written(text: str, taken: Moment | None) -> bool:
    """Which an earlier time than that of the recording cannot be."""
    if not (taken and (written := _moment(text))):
        return False
    return written.time.replace(tzinfo=None) > taken.time.replace(tzinfo=None) - timedelta(days=1)


def _as_part(tag: _Tag) -> Part:
    if tag.name == _LIVE_PHOTO:
        return Part("Live Photo link", tag.text)
    what = f"{tag.owner} track's tag" if tag.owner else "tag"
    return Part(pieces.named(what, tag.name), blake3(ascii(tag).encode()).hexdigest())


def _moment(written: str) -> Moment | None:
    if not (found := values.moment(written)) or not values.is_plausible(found):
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
