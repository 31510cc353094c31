"""Programs prefer a sidecar to the tags inside its photo, so a sidecar repeats those."""

import functools
import re
from dataclasses import replace

from axdup.media.metadata import values, xmp
from axdup.media.metadata.read_tags import all_in_sidecar
from axdup.media.metadata.write_xmp import CannotMerge, document_of, filled
from axdup.model import assets, carrying
from axdup.model.assets import Property, Tags
from axdup.model.carrying import writable
from axdup.model.filetypes import is_raw
from axdup.model.xmp_names import EDITS, prefix_of, prefixed

# Programs read these from the file alone: the camera's settings, and where its parts lie.
_OF_THE_FILE = re.compile(
    r"(?!exif:UserComment)(exif|exifEX|tiff|aux|xmpMM|xmpNote|GPano):|photoshop:DocumentAncestors"
    r"|http://ns\.(google|apple)\.com/|http://ns\.adobe\.com/hdr-gain-map/"
)
_FULLER = {"dc:title": "title", "dc:description": "caption", "mwg-rs:Regions": "faces"}
_BY_THE_CAMERA = {"date", "camera", "place"}


@functools.lru_cache(8)  # each step of a plan asks it of the same few
def tags_in(document: bytes) -> Tags:
    try:
        return all_in_sidecar(document, ".xmp")
    except (ValueError, SyntaxError):
        raise CannotMerge("a sidecar is not XMP") from None


def as_text(tags: Tags) -> Tags:
    """Without the characters that XMP does not allow."""
    camera = tags.camera
    return replace(
        tags,
        camera=camera and assets.Camera(writable(camera.make), writable(camera.model)),
        label=writable(tags.label),
        keywords=values.keywords(map(writable, tags.keywords)),
        title=writable(tags.title),
        caption=writable(tags.caption),
        faces=tuple(replace(face, name=writable(face.name)) for face in tags.faces),
    )


def worth_repeating(own: Tags, photo: str) -> Tags:
    """Of the tags inside a photo. A time in UTC would pass for the local time in a sidecar."""
    taken = own.taken if own.taken and own.taken.is_local else None
    firsts: dict[str, Property] = {}
    properties = tuple(
        found
        for found in own.properties
        if found.xml and _describes(found, photo)
        if firsts.setdefault(found.tag, found) is found or found.adds_up
    )
    is_dated = taken and values.is_plausible(taken)
    return as_text(replace(own, taken=taken if is_dated else None, properties=properties))


def _describes(found: Property, photo: str) -> bool:
    name = prefixed(found.tag)
    if prefix_of(found.tag) in EDITS:
        return is_raw(photo)  # any other picture has them in its pixels, and would get them twice
    return name in _FULLER or not (name in xmp.KNOWN or _OF_THE_FILE.match(name))


def starting_from(own: Tags, ours: Tags) -> Tags:
    """What a new sidecar says. Of two values, ours counts."""
    return assets.merged(_apart_from(own, assets.tags_held(ours, Tags())), ours)


def with_own_tags(document: bytes, own: Tags) -> bytes:
    """With those that it has no word on, and with all keywords and faces."""
    said = tags_in(document)
    names = set(assets.tags_held(own, said)) - set(carrying.conflicts(own, said))
    lacking = carrying.to_write(carrying.only(own, names), replace(said, properties=()))
    return filled(document, document_of(lacking))


def hides(sidecar: Tags, own: Tags) -> bool:
    """Whether a person gave the photo a tag on which the sidecar has no word."""
    lacking = assets.tags_held(replace(own, properties=()), sidecar)
    return bool(set(lacking) - set(carrying.conflicts(own, sidecar)) - _BY_THE_CAMERA)


def _apart_from(own: Tags, names: tuple[str, ...]) -> Tags:
    """A property that has a title in more languages would be written in place of a new title."""
    gone = {name for name, field in _FULLER.items() if field in names and field != "faces"}
    return replace(own, properties=tuple(x for x in own.properties if prefixed(x.tag) not in gone))
