"""Every property of an XMP packet, and every other tag that has a form in XMP, as `Property`."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from blake3 import blake3
from lxml import etree

from axdup.media.metadata import how_written, values, xmp
from axdup.media.metadata.safe_xml import Element
from axdup.model.assets import Property, Tags, details_held, merged, tags_held
from axdup.model.carrying import writable
from axdup.model.xmp_names import NAMESPACES, prefix_of, prefixed, tag

Named: TypeAlias = tuple[Element, str]  # with its name in words, if not that of its tag

_DESCRIPTION, _ITEM, _LANGUAGE = tag("rdf:Description"), tag("rdf:li"), tag("xml:lang")
_BAG, _ALTERNATIVES = tag("rdf:Bag"), tag("rdf:Alt")
_LISTS = _BAG, tag("rdf:Seq"), _ALTERNATIVES
_SYNTAX = {tag("rdf:about"), "about", tag("rdf:parseType"), _LANGUAGE}
_LONGEST_VALUE = 200  # characters; a digest stands for the rest
_CAMERAS = "exif", "exifEX", "aux"
_MEASURE = re.compile(r"[-+]?\d+(/\d+|\.\d+)")
_WORDS = {
    "crs": "Camera Raw's edits",
    "darktable": "darktable's edits",
    "GPano": "panorama tags (GPano)",
    "dc:creator": "artist",
    "dc:rights": "copyright",
    "dc:title": "further title",
    "dc:description": "further caption",
    "exifEX:LensModel": "lens",
    "exifEX:LensMake": "lens",
    "aux:Lens": "lens",
    "xmpMM:History": "editing history",
}
_UNSET = re.compile(r"[-0:/.,; TNSEW]*")  # as a rating, a date or a position that nobody gave
_COORDINATES = "exif:GPSLatitude", "exif:GPSLongitude"
_KEYWORDS = [
    "dc:subject",
    "lr:hierarchicalSubject",
    "digiKam:TagsList",
    "MicrosoftPhoto:LastKeywordXMP",
    "Iptc4xmpExt:PersonInImage",
    "darktable:colorlabels",
]
_FACE_FIELDS = re.compile(
    r"(rdf|xml|stArea|stDim):\w+|mwg-rs:(Regions|AppliedToDimensions|RegionList|Name|Type|Area)"
    r"|MP:RegionInfo|MPRI:Regions|MPReg:(PersonDisplayName|Rectangle)"
)
_MAY_BE_UNSET = (
    *xmp.TIMES,
    *_COORDINATES,
    *("xmp:Rating", "MicrosoftPhoto:Rating", "digiKam:ColorLabel", "digiKam:PickLabel"),
)


def of_packet(packet: bytes) -> list[Named]:
    """Raises ValueError unless all of it is XMP."""
    if (root := xmp.root_of(packet)) is None:
        return []
    if not packet.startswith(xmp.UTF_16) and not how_written.is_padding(packet.partition(b"\0")[2]):
        raise ValueError("Something follows the packet")
    graphs = [root] if root.tag == tag("rdf:RDF") else list(root)
    if prefix_of(root.tag) not in ("x", "rdf") or any(g.tag != tag("rdf:RDF") for g in graphs):
        raise ValueError("It is not XMP")
    return [(field, "") for graph in graphs for node in graph for field in fields_of(node)]


def made(name: str, value: str | Sequence[str] | Mapping[str, str], kind: str = "") -> Element:
    """A property such as "dc:creator". The `kind` of a list is Bag, Seq or Alt."""
    prefix = name.partition(":")[0]
    element = etree.Element(tag(name), nsmap={key: NAMESPACES[key] for key in (prefix, "rdf")})
    if isinstance(value, Mapping):
        element.set(tag("rdf:parseType"), "Resource")
        element.extend(made(field, text) for field, text in value.items())
    elif isinstance(value, str) and not kind:
        element.text = writable(value)
    else:
        items = etree.SubElement(element, tag(f"rdf:{kind or 'Seq'}"))
        for text in [value] if isinstance(value, str) else value:
            item = etree.SubElement(items, _ITEM, {_LANGUAGE: "x-default"} if kind == "Alt" else {})
            item.text = writable(text)
    return element


def completed(tags: Tags, block: Sequence[Named]) -> Tags:
    """With all that one block of tags says and `tags` does not."""
    pieces = [(piece, words) for element, words in block for piece in _pieces(element)]
    together = _as_tags([element for element, _ in block])
    tags = _filled(tags, together)
    found = {}
    for element, words in pieces:
        name, value = prefixed(element.tag), _meaning(element)
        if not value or how_written.is_in_xmp(name, _texts(element)):
            continue
        if not _is_said_by(tags, element, name, value, together):
            found[element.tag, value] = _property(element, words or _words(name, value), value)
    return merged(tags, Tags(properties=tuple(found.values())))


def _filled(tags: Tags, more: Tags) -> Tags:
    """What `tags` has stays as it is."""
    return replace(
        merged(more, tags),
        taken=tags.taken or more.taken,
        camera=tags.camera or more.camera,
        place=tags.place or more.place,
        faces=merged(tags, more).faces,
    )


def fields_of(node: Element) -> Iterator[Element]:
    """A field may be written as an attribute or as a child."""
    prefixes = None
    for name, text in node.items():
        if name not in _SYNTAX:
            prefixes = prefixes or {prefix: uri for prefix, uri in node.nsmap.items() if prefix}
            element = etree.Element(name, nsmap=prefixes)
            element.text = str(text)
            yield element
    yield from node.iterchildren("*")  # but no comments


def _pieces(element: Element) -> Iterator[Element]:
    """A list that has no order counts item by item."""
    if len(element) != 1 or element[0].tag != _BAG or len(element[0]) < 2:
        yield element
        return
    empty = copy.deepcopy(element)
    del empty[0][:]
    for item in element[0]:
        piece = copy.deepcopy(empty)
        piece[0].append(copy.deepcopy(item))
        yield piece


def _texts(element: Element) -> Iterator[str]:
    for part in element.iter():
        texts = [part.text, *(text for name, text in part.items() if name not in _SYNTAX)]
        yield from filter(None, (str(text or "").strip() for text in texts))


def _meaning(element: Element) -> str:
    """The same for the several ways in which programs spell one value. Empty if it has none."""
    own = " ".join(" ".join(filter(None, [element.text, *(c.tail for c in element)])).split())
    if not len(element) and not element.attrib:
        return _measured(prefixed(element.tag), own)
    fields = list(fields_of(element))
    if element.tag in _LISTS:
        items = [(item.get(_LANGUAGE), _meaning(item)) for item in fields]
        texts = [text for _, text in items if text]
        if element.tag == _ALTERNATIVES:
            is_one = len(set(texts)) == 1
            texts = texts[:1] if is_one else [f"{key}: {text}" for key, text in items if text]
    else:
        texts = [_as_field(field) for field in fields]
    ordered = texts if element.tag == tag("rdf:Seq") else sorted(texts)
    return "; ".join(filter(None, [own, *ordered]))


def _as_field(field: Element) -> str:
    value = _meaning(field)
    if not value or field.tag in (*_LISTS, _DESCRIPTION):
        return value
    return f"{etree.QName(field).localname} ({value})"


def _measured(name: str, text: str) -> str:
    """Programs that copy a camera's settings round them to what they would show."""
    if not name.startswith((*_CAMERAS, "rdf:li")) or (number := values.number(text)) is None:
        return text
    if name in ("exif:ApertureValue", "exif:MaxApertureValue") and abs(number) < 100:
        return f"{2 ** (number / 2):.1f}"
    if name == "exif:ShutterSpeedValue" and abs(number) < 100:
        name, number = "exif:ExposureTime", 2**-number
    if name == "exif:ExposureTime" and 1e-9 < number < 0.25001:
        return f"1/{int(0.5 + 1 / number)}"
    if name in ("exif:ExposureTime", "exif:FNumber", "exif:FocalLength", "exif:ExposureBiasValue"):
        return f"{number:.1f}"
    is_measure = _MEASURE.fullmatch(text) and (name != "rdf:li" or "/" in text)
    return f"{number:.6g}" if is_measure else text


def _as_tags(elements: Sequence[Element]) -> Tags:
    return xmp.tags_of({prefixed(found.tag): found for found in elements})


def _is_said_by(tags: Tags, element: Element, name: str, value: str, together: Tags) -> bool:
    """Whether the fields of `tags` say all of it. `together` is what its whole block says."""
    if name in _MAY_BE_UNSET and _UNSET.fullmatch(value):
        return True
    place, stem = together.place, name.removesuffix("Ref")
    if stem in _COORDINATES or (stem == "exif:GPSAltitude" and place and place.altitude):
        alone = Tags(place=place)
    elif name in xmp.KNOWN:
        alone = _as_tags([element])
    else:
        return False
    if name == "tiff:Make" and alone.camera and tags.camera:
        alone = Tags(camera=replace(alone.camera, model=tags.camera.model))
    if alone == Tags() or tags_held(alone, tags):
        return False
    if (alone.taken or alone.camera or alone.place) and details_held(alone, tags):
        return False
    if name in ("mwg-rs:Regions", "MP:RegionInfo"):
        names = {str(key) for part in element.iter() for key in (part.tag, *part.keys())}
        are_faces = not {"Pet", "Focus", "BarCode"}.intersection(_texts(element))
        is_each_read = len(alone.faces) == len(list(element.iter(_ITEM)))
        return are_faces and is_each_read and all(map(_FACE_FIELDS.fullmatch, map(prefixed, names)))
    if name in xmp.TIMES:
        return values.is_all_a_moment(value)
    if name == "xmp:Rating":
        return values.number(value) == alone.rating
    return name in _KEYWORDS or len(set(_texts(element))) == 1


def _words(name: str, value: str) -> str:
    prefix, _, local = name.rpartition(":")
    if words := _WORDS.get(name) or _WORDS.get(prefix):
        return words
    if prefix == "exif" and local.startswith("GPS"):
        return "GPS details"
    if prefix in _CAMERAS and (local == "Flash" or re.fullmatch(r"[-+\d./;e ]+", value)):
        return "camera settings"
    # axdup's own names, such as "rating", are in lower case.
    return local if prefix in NAMESPACES and local[:1].isupper() else f"XMP tag {local}"


def _property(element: Element, words: str, value: str) -> Property:
    if len(value) > _LONGEST_VALUE:
        value = f"{value[:_LONGEST_VALUE]}… {blake3(value.encode()).hexdigest(16)}"
    alone = copy.deepcopy(element)
    etree.cleanup_namespaces(alone)
    written = etree.tostring(alone, encoding="unicode", with_tail=False)
    is_item = len(element) == 1 and element[0].tag == _BAG
    return Property(words, element.tag, value, written, adds_up=is_item)
