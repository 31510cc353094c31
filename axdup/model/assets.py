"""What a version holds besides its picture, and what of that another version lacks.

A reader takes a file apart, and each piece of it, known or not, ends in one of four ways:

- as a field of `Tags` or `Container`, if axdup knows what it means;
- as a `Property`, if XMP can hold it, so that it can be carried;
- left out, if media/metadata/how_written.py lists it as saying only how the file was written;
- as a `Part`, in every other case. So is whatever the reader cannot take apart.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TypeVar

_Value = TypeVar("_Value")

_DEGREES = 1e-4  # about 11 m; some writers round a coordinate to a tenth of a second, or further
_METRES = 1.0
_FACE_SHIFT = 0.02  # of the picture's side
_ZONE_STEP, _WIDEST_ZONE = timedelta(minutes=15), timedelta(hours=14)
_BURST_GAP = timedelta(milliseconds=10)
_FULL_RATE = 44_100  # samples a second, which hold all that can be heard
_FEW_BITS = 20_000  # a second, for each channel
_HIGHER_RATE, _MORE_BITS = 1.2, 1.45  # times
_SAME_SECONDS = 0.25

BETTER_SOUND, UNREADABLE = "better sound", "unreadable tags"
# What one of two values may lack, although they are the same as far as both go.
_DETAILS = {
    "time zone": "date",
    "fraction of a second": "date",
    "camera's make": "camera",
    "altitude": "place",
}


@dataclass(frozen=True, slots=True)
class Moment:
    time: datetime  # naive where the zone is not known
    is_local: bool = True  # False for Takeout, which gives UTC and not what the camera's clock said


@dataclass(frozen=True, slots=True)
class Camera:
    make: str = ""
    model: str = ""


@dataclass(frozen=True, slots=True)
class Place:
    latitude: float  # in degrees; south and west are negative
    longitude: float
    altitude: float | None = None  # in metres


@dataclass(frozen=True, slots=True)
class Area:
    """In fractions of the picture's sides, as the Metadata Working Group has it."""

    x: float  # of the centre
    y: float
    width: float
    height: float


@dataclass(frozen=True, slots=True)
class Face:
    name: str  # empty for a face that was found but not named
    area: Area | None = None  # Takeout only says who is in the picture


@dataclass(frozen=True, slots=True)
class Part:
    """A piece of a picture or a video that no sidecar can carry. A keeper needs an equal one."""

    name: str  # in words for a person, such as "subtitles" or "12 bytes after the picture's end"
    value: str = ""  # a digest of what it says, which should not depend on where it lies


@dataclass(frozen=True, slots=True)
class Property:
    """Any further tag, as XMP has it. media/metadata/properties.py makes them."""

    name: str  # in words for a person, such as "Artist". Several may share one
    tag: str  # of XMP, as "{namespace}name"
    value: str  # the same for each way of spelling it
    xml: str  # the element, to write in a sidecar. Empty for a field of Takeout's JSON
    adds_up: bool = False  # it is one item of a list that has no order


@dataclass(frozen=True, slots=True)
class Tags:
    """What a sidecar can carry. Each is None or empty where it is not set."""

    taken: Moment | None = None
    camera: Camera | None = None
    place: Place | None = None
    rating: int | None = None  # 1 to 5, or -1 for rejected; no stars is None
    label: str = ""
    keywords: tuple[str, ...] = ()  # sorted; "|" parts the levels of a hierarchy
    title: str = ""
    caption: str = ""
    faces: tuple[Face, ...] = ()
    properties: tuple[Property, ...] = ()  # all that the fields above do not say


@dataclass(frozen=True, slots=True)
class Sound:
    channels: int
    sample_rate: int
    bit_rate: int  # as AAC would need it
    depth: int = 0  # bits a sample, if it was stored without loss


@dataclass(frozen=True, slots=True)
class Footage:
    """A player that trims a video may only hide the rest, with an edit list."""

    seconds: float = 0  # with the hidden ones
    hidden: str = ""  # a digest of the picture's packets, if some are hidden


@dataclass(frozen=True, slots=True)
class Tracks:
    """What a video has besides its picture."""

    sound: Sound | None = None  # of its first sound track, unless that is silent throughout
    footage: Footage = Footage()
    hdr: bool = False


@dataclass(frozen=True, slots=True)
class Container:
    """What only the file itself can carry."""

    motion_clip: str = ""  # a digest of the clip
    gain_map: bool = False
    depth_map: bool = False
    frames: int = 1  # or pages
    layers: bool = False
    transparency: bool = False  # until the content is examined, an opaque alpha channel counts
    bit_depth: int = 8  # of one channel
    tracks: Tracks = Tracks()


@dataclass(frozen=True, slots=True)
class Condition:
    examined: bool = False  # whether every pixel was decoded, without which damage may go unseen
    damage: str = ""  # in words, such as "truncated"
    lossless: bool = False
    quality: int | None = None  # of the last compression, on JPEG's scale of 1 to 100


@dataclass(frozen=True, slots=True)
class Capture:
    """How the camera took it. Each of these is a property or a part too."""

    serial: str = ""  # of the camera
    burst: str = ""  # the camera's name for the burst that it is in
    is_bracketed: bool = False
    bias: float | None = None  # of the exposure, in stops
    distance: float | None = None  # of the focus, in metres


@dataclass(frozen=True, slots=True)
class Assets:
    tags: Tags = Tags()  # with those of its sidecars, once `with_sidecars` has added them
    embedded: Tags = Tags()  # those in the content itself
    sidecars: tuple[Tags, ...] = ()  # those in each sidecar
    container: Container = Container()
    parts: tuple[Part, ...] = ()  # of a picture, known only once it is examined
    condition: Condition = Condition()
    software: str = ""  # that wrote it; a camera gives its firmware
    can_name_software: bool = True  # False in a format that has no place for it
    maker_note: bool = False  # the camera's private block, which most exports drop
    unreadable_tags: bool = False  # a block of tags or a sidecar is broken, so it may hold anything
    orientation: int = 1  # as in EXIF. The areas of faces are those before this turn
    capture: Capture = Capture()


def with_sidecars(assets: Assets, sidecars: Iterable[Tags | None]) -> Assets:
    """A later sidecar overrules an earlier one. None stands for one that cannot be read."""
    for sidecar in sidecars:
        if sidecar is None:
            assets = replace(assets, unreadable_tags=True)
        else:
            each = *assets.sidecars, sidecar
            assets = replace(assets, tags=merged(assets.tags, sidecar), sidecars=each)
    return assets


def merged(under: Tags, over: Tags) -> Tags:
    """Keywords, faces and properties add up. Of two other values, that of `over` counts."""
    new_faces = (face for face in over.faces if not _has_face(under.faces, face))
    return Tags(
        taken=_overruled(under.taken, over.taken, same_moment),
        camera=_overruled(under.camera, over.camera, _same_camera),
        place=_overruled(under.place, over.place, _same_place),
        rating=over.rating or under.rating,
        label=over.label or under.label,
        keywords=tuple(sorted({*under.keywords, *over.keywords})),
        title=over.title or under.title,
        caption=over.caption or under.caption,
        faces=(*under.faces, *new_faces),
        properties=(*under.properties, *properties_held(over, under)),
    )


def holds(version: Assets, keeper: Assets) -> tuple[str, ...]:
    """The names of all that the version has and the keeper lacks, or has otherwise."""
    names = *_in_none(tags_held, version.tags, keeper), *cannot_be_carried(version, keeper)
    return tuple(dict.fromkeys(names))


def _in_none(held: Callable[[Tags, Tags], tuple[str, ...]], tags: Tags, of: Assets) -> list[str]:
    """A value that a sidecar overrules is still there, so each place is asked."""
    elsewhere = [held(tags, theirs) for theirs in (of.embedded, *of.sidecars)]
    return [name for name in held(tags, of.tags) if all(name in names for names in elsewhere)]


def _beneath_tags(version: Assets, keeper: Assets) -> Iterator[str]:
    """What its file or a sidecar says, and a comparison of the two's `tags` would overlook."""
    for said in version.embedded, *version.sidecars:
        lacking = _in_none(tags_held, said, keeper)
        yield from (f"earlier {name}" for name in tags_held(said, version.tags) if name in lacking)
        details = _in_none(_details_lacking, said, keeper)
        yield from (detail for detail in details if _DETAILS[detail] not in lacking)


def cannot_be_carried(version: Assets, keeper: Assets) -> tuple[str, ...]:
    """The part of `holds` that no sidecar can carry."""
    ours, theirs = version.container, keeper.container
    is_held = {
        UNREADABLE: version.unreadable_tags,
        "motion clip": ours.motion_clip not in ("", theirs.motion_clip),
        "gain map": ours.gain_map and not theirs.gain_map,
        "depth map": ours.depth_map and not theirs.depth_map,
        "frames": ours.frames > theirs.frames,
        "layers": ours.layers and not theirs.layers,
        "transparency": ours.transparency and not theirs.transparency,
        "bit depth": ours.bit_depth > max(theirs.bit_depth, 8),
        "HDR": ours.tracks.hdr and not theirs.tracks.hdr,
        **_sound_held(ours.tracks.sound, theirs.tracks.sound),
        "hidden footage": _hides_more(ours.tracks.footage, theirs.tracks.footage),
    }
    is_held |= dict.fromkeys(_beneath_tags(version, keeper), True)
    kept = set(keeper.parts)
    is_held |= {part.name: True for part in version.parts if part not in kept}
    return tuple(name for name, held in is_held.items() if held)


def _sound_held(ours: Sound | None, theirs: Sound | None) -> dict[str, bool]:
    if ours is None:
        return {}
    return {
        "sound": theirs is None,
        "surround sound": ours.channels > max(theirs.channels if theirs else 0, 2),
        BETTER_SOUND: theirs is not None and sounds_better(ours, theirs),
    }


def sounds_better(ours: Sound, theirs: Sound) -> bool:
    """Converters often spend more bits than their source had, so those count only beside few."""
    is_starved = theirs.bit_rate < _FEW_BITS * theirs.channels
    return (
        (ours.channels, theirs.channels) == (2, 1)
        or ours.depth > theirs.depth
        or min(ours.sample_rate, _FULL_RATE) > _HIGHER_RATE * theirs.sample_rate
        or (is_starved and has_more_bits(ours, theirs))
    )


def has_more_bits(ours: Sound, theirs: Sound) -> bool:
    return ours.bit_rate > _MORE_BITS * theirs.bit_rate


def _hides_more(ours: Footage, theirs: Footage) -> bool:
    """A keeper that hides nothing and is as long plays what the version hides."""
    is_longer = ours.seconds > theirs.seconds + _SAME_SECONDS
    return bool(ours.hidden) and (is_longer or theirs.hidden not in ("", ours.hidden))


def tags_held(ours: Tags, theirs: Tags) -> tuple[str, ...]:
    """The part of `holds` that a sidecar can carry."""
    is_held = {
        "date": _lacks(theirs.taken, ours.taken, same_moment),
        "camera": _lacks(theirs.camera, ours.camera, _same_camera),
        "place": _lacks(theirs.place, ours.place, _same_place),
        "rating": ours.rating not in (None, theirs.rating),
        "label": _plain(ours.label) not in ("", _plain(theirs.label)),
        "keywords": bool(ours.keywords) and not _keywords(ours) <= _keywords(theirs),
        "title": ours.title.split() not in ([], theirs.title.split()),
        "caption": ours.caption.split() not in ([], theirs.caption.split()),
        "faces": not all(_has_face(theirs.faces, face) for face in ours.faces),
    }
    is_held |= {found.name: True for found in properties_held(ours, theirs)}
    return tuple(name for name, held in is_held.items() if held)


def properties_held(ours: Tags, theirs: Tags) -> tuple[Property, ...]:
    if not ours.properties:
        return ()
    known = {(found.tag, found.value) for found in theirs.properties}
    return tuple(found for found in ours.properties if (found.tag, found.value) not in known)


def details_held(ours: Tags, theirs: Tags) -> tuple[str, ...]:
    """What `ours` adds to a date, a camera or a place that both have."""
    held = tags_held(ours, theirs)
    return tuple(name for name in _details_lacking(ours, theirs) if _DETAILS[name] not in held)


def _details_lacking(ours: Tags, theirs: Tags) -> tuple[str, ...]:
    held, known = tags_held(ours, theirs), _details(theirs)
    return tuple(name for name in _details(ours) if name not in known or _DETAILS[name] in held)


def _details(tags: Tags) -> list[str]:
    taken = tags.taken
    is_given = {
        # A sidecar gives Takeout's time in UTC, which says nothing of where it was.
        "time zone": taken and taken.is_local and taken.time.utcoffset(),
        "fraction of a second": taken and taken.time.microsecond,
        "camera's make": tags.camera and tags.camera.make,
        "altitude": tags.place and tags.place.altitude,
    }
    return [name for name, given in is_given.items() if given]


def same_moment(one: Moment, other: Moment) -> bool:
    """As far as both tell it. One may lack the zone, or the fraction of a second."""
    a, b = one.time, other.time
    if not (a.tzinfo and b.tzinfo):
        a, b = a.replace(tzinfo=None), b.replace(tzinfo=None)
    if not (a.microsecond and b.microsecond):
        a, b = a.replace(microsecond=0), b.replace(microsecond=0)
    gap = abs(a - b)
    if not a.tzinfo and one.is_local != other.is_local:
        return gap <= _WIDEST_ZONE and gap % _ZONE_STEP < _BURST_GAP
    return gap < _BURST_GAP


def _lacks(
    theirs: _Value | None, ours: _Value | None, same: Callable[[_Value, _Value], bool]
) -> bool:
    return ours is not None and (theirs is None or not same(ours, theirs))


def _overruled(
    under: _Value | None, over: _Value | None, same: Callable[[_Value, _Value], bool]
) -> _Value | None:
    """Where they agree the first stays, since the other is often a rounded copy of it."""
    return over if _lacks(under, over, same) else under


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _same_camera(one: Camera, other: Camera) -> bool:
    if one.model or other.model:
        return _plain(one.model) == _plain(other.model)
    return _plain(one.make) == _plain(other.make)


def _same_place(one: Place, other: Place) -> bool:
    if one.altitude and other.altitude and abs(one.altitude - other.altitude) > _METRES:
        return False
    return max(abs(one.latitude - other.latitude), abs(one.longitude - other.longitude)) < _DEGREES


def _keywords(tags: Tags) -> set[str]:
    """Each level of a hierarchy is a keyword too, since programs write it both ways."""
    whole = {_plain(keyword) for keyword in tags.keywords}
    return whole.union(*(keyword.split("|") for keyword in whole))


def _has_face(faces: Iterable[Face], wanted: Face) -> bool:
    return any(
        _plain(wanted.name) in ("", _plain(face.name))
        and not _lacks(face.area, wanted.area, _same_area)
        for face in faces
    )


def _same_area(one: Area, other: Area) -> bool:
    shifts = one.x - other.x, one.y - other.y, one.width - other.width, one.height - other.height
    return max(map(abs, shifts)) < _FACE_SHIFT
