"""How a version differs from another, in words."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from axdup.display import clock
from axdup.model.assets import UNREADABLE, Assets, Property, Tags, holds, properties_held, tags_held

Size: TypeAlias = tuple[int, int]

_MARGIN = 0.012  # of a side; less is within the error of a fit
_LISTED = 6  # values in one row
_TILT = 0.4  # degrees
_SAME_SECONDS = 0.25
_TURNS = {1: "rotated left", 2: "upside down", 3: "rotated right"}  # by quarters that undo it
_SIZES = {1 / 4: "a quarter of", 1 / 3: "a third of", 1 / 2: "half", 2: "twice"}
_COUNTED = "date", "place", "rating", "label", "title", "caption", "motion clip", "gain map"
_HAVING = {name: f"has a {name}" for name in (*_COUNTED, "depth map")} | {
    "camera": "names its camera",
    "bit depth": "has more bit depth",
    "frames": "has more frames",
}


class Alignment(NamedTuple):
    """Where a version lies on another. In fractions of each one's sides, its point (x, y) is the
    other's (ax + cy + e, bx + dy + f), as in CSS."""

    matrix: tuple[float, float, float, float, float, float]
    looks_same: bool = True
    edits: tuple[str, ...] = ()  # in words, such as "darker"


class Span(NamedTuple):
    """Where a video plays in the one that its group was matched with."""

    start: float
    seconds: float


class TagRow(NamedTuple):
    name: str
    ours: str
    theirs: str
    is_held: bool  # the other would lose it with this version


class Differences(NamedTuple):
    words: list[str]
    tags: list[TagRow]
    failure: str | None = None  # why the tags are not known


def picture_words(
    alignment: Alignment | None, ours: Size, theirs: Size, looks: Sequence[str] = ()
) -> Iterator[str]:
    """`looks` are the words for its colour and its quality."""
    yield from looks
    if alignment is None:
        yield "cannot be aligned"
        yield from _size_words(math.sqrt(math.prod(ours) / math.prod(theirs)))
        return
    a, b, c, d, e, f = alignment.matrix
    across, down = ([z, z + x, z + y, z + x + y] for x, y, z in ((a, c, e), (b, d, f)))
    cuts = [min(across), min(down), 1 - max(across), 1 - max(down)]
    area = a * d - b * c
    angle = math.degrees(math.atan2(b * theirs[1], a * theirs[0]))
    quarters = round(angle / 90)
    if area < 0:
        yield "mirrored"
        if quarters % 2:
            yield "rotated"
    elif quarters % 4:
        yield _TURNS[quarters % 4]
    if abs(angle - 90 * quarters) > _TILT:
        yield "tilted"
    if max(cuts) > _MARGIN:
        yield "cropped"
    if min(cuts) < -_MARGIN:
        yield "more around the edges"
    yield from _size_words(math.sqrt(math.prod(ours) / (abs(area) * math.prod(theirs))))
    yield from alignment.edits
    if not (alignment.looks_same or alignment.edits or looks):
        yield "other tones or details"


def colour_words(is_coloured: bool, is_other_coloured: bool) -> Iterator[str]:
    if is_coloured != is_other_coloured:
        yield "in colour" if is_coloured else "black and white"


def _size_words(scale: float) -> Iterator[str]:
    """`scale` is that of a side, for the same part of the photo."""
    if abs(scale - 1) < _MARGIN:
        return
    named = [name for value, name in _SIZES.items() if abs(scale / value - 1) < _MARGIN]
    if named:
        yield f"{named[0]} the size"
    else:
        yield f"{scale:.0%} of the size" if scale < 2 else f"{scale:.1f} times the size"


def length_words(ours: Span, theirs: Span) -> Iterator[str]:
    if ours.seconds < theirs.seconds - _SAME_SECONDS:
        yield f"trimmed to {clock(ours.seconds)} of {clock(theirs.seconds)}"
    elif ours.seconds > theirs.seconds + _SAME_SECONDS:
        yield f"{clock(ours.seconds - theirs.seconds)} longer"
    if abs(shift := ours.start - theirs.start) > _SAME_SECONDS:
        yield f"starts {clock(abs(shift))} {'later' if shift > 0 else 'earlier'}"


def asset_words(ours: Assets, theirs: Assets) -> Iterator[str]:
    held, lacking = holds(ours, theirs), holds(theirs, ours)
    is_set = tags_held(ours.tags, Tags())
    if ours.condition.damage:
        yield "damaged"
    for name in lacking:
        if name == UNREADABLE:  # which nobody lacks
            continue
        if name in held:
            yield f"other {name}"
        elif name in ("keywords", "faces", "frames") and (name in is_set or name == "frames"):
            yield f"fewer {name}"
        elif name not in is_set:
            yield "less bit depth" if name == "bit depth" else f"no {name}"
    for name in held:
        if name not in lacking:
            yield _HAVING.get(name, f"has {name}")


def tag_rows(ours: Assets, theirs: Assets) -> list[TagRow]:
    """Only those that differ."""
    differing = {*tags_held(ours.tags, theirs.tags), *tags_held(theirs.tags, ours.tags)}
    held = holds(ours, theirs)
    our_texts, their_texts = _texts(ours.tags, theirs.tags), _texts(theirs.tags, ours.tags)
    return [
        TagRow(name, our_texts.get(name, ""), their_texts.get(name, ""), name in held)
        for name in our_texts | their_texts
        if name in differing
    ]


def _texts(tags: Tags, other: Tags) -> dict[str, str]:
    """By the names that `holds` gives them. Of the properties, only those that the other lacks."""
    values = defaultdict(list)
    for found in properties_held(tags, other):
        values[found.name].append(found)
    place = rating = ""
    if tags.place:
        place = f"{tags.place.latitude:.5f}, {tags.place.longitude:.5f}"
        if tags.place.altitude is not None:
            place += f", {tags.place.altitude:.0f} m"
    if tags.rating:
        rating = f"{tags.rating} of 5" if tags.rating > 0 else "rejected"
    return {
        "date": tags.taken.time.isoformat(" ") if tags.taken else "",
        "camera": f"{tags.camera.make} {tags.camera.model}".strip() if tags.camera else "",
        "place": place,
        "rating": rating,
        "label": tags.label,
        "keywords": ", ".join(tags.keywords),
        "title": tags.title,
        "caption": tags.caption,
        "faces": ", ".join(face.name or "unnamed" for face in tags.faces),
    } | {name: _listed(found) for name, found in values.items()}


def _listed(properties: Sequence[Property]) -> str:
    if len({found.tag for found in properties}) == 1:
        return ", ".join(found.value for found in properties)
    shown = [f"{found.tag.rpartition('}')[2]} {found.value}" for found in properties]
    return ", ".join(shown[:_LISTED]) + (", …" if len(shown) > _LISTED else "")
