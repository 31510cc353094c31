"""Write tags as XMP, in the properties that Lightroom, digiKam and darktable read.

Adding one document to another goes by the structure of XMP, so it serves properties that axdup
knows nothing of, and the other loses nothing by it.
"""

import copy
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lxml import etree

from axdup.media.metadata import how_written
from axdup.media.metadata.properties import fields_of, made
from axdup.media.metadata.safe_xml import Element, NotXmp, has_document_type, parse_xml
from axdup.model.assets import Area, Property, Tags
from axdup.model.carrying import NOT_IN_XML
from axdup.model.xmp_names import EDITS, NAMESPACES, prefix_of, prefixed, tag

_RDF, _DESCRIPTION, _ABOUT = tag("rdf:RDF"), tag("rdf:Description"), tag("rdf:about")
_BAG, _SEQUENCE, _ITEM = tag("rdf:Bag"), tag("rdf:Seq"), tag("rdf:li")
_SYNTAX = {_ABOUT, "about", tag("rdf:parseType")}
_KEYWORDS = set(map(tag, ("dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList")))

_PREFIXES = {prefix: uri for prefix, uri in NAMESPACES.items() if prefix not in ("x", "xml")}


class CannotMerge(Exception):
    """The message can follow "since"."""


class _Property(NamedTuple):
    description: Element
    element: Element  # made up, if the property is written as an attribute

    def remove(self) -> None:
        if self.element.tag in self.description.attrib:
            del self.description.attrib[self.element.tag]
        else:
            self.description.remove(self.element)


def merged(existing: bytes, addition: bytes) -> bytes:
    """Returns `existing` itself if it says it all already. Keywords and faces are joined."""
    rdf = _parse(existing)
    own = {found.element.tag: found for found in _properties(rdf)}
    edits = set(EDITS).intersection(map(prefix_of, own))
    new, extended = [], False
    for _, element in _properties(_parse(addition)):
        present = own.get(element.tag)
        if _is_of_the_file(element) or _is_blank(element):
            continue
        if present and _meaning(present.element) == _meaning(element):
            continue
        if prefix_of(element.tag) in edits:
            raise CannotMerge("the two have different edits")
        if not present:
            new.append(element)
        elif _is_blank(present.element):
            own.pop(element.tag).remove()
            new.append(element)
        else:
            extended |= _extend(present.element, element)
    if new:
        _describe(rdf, new)
    if not new and not extended:
        return existing
    return etree.tostring(rdf.getroottree(), encoding="utf-8") + b"\n"


def _parse(document: bytes) -> Element:
    try:
        root = parse_xml(document, as_written=True)
    except NotXmp as error:
        raise CannotMerge(f"a sidecar is {error}") from None
    found = list(root.iter(_RDF))
    if len(found) != 1 or has_document_type(root):
        raise CannotMerge("a sidecar is not XMP")
    if any(child.tag != _DESCRIPTION for child in _children(found[0])):
        raise CannotMerge("a sidecar is in a form of XMP that axdup does not know")
    return found[0]


def _children(element: Element) -> list[Element]:
    return list(element.iterchildren("*"))  # but no comments


def _attributes(element: Element) -> dict[str, str]:
    return {str(name): str(value) for name, value in element.items() if name not in _SYNTAX}


def _properties(rdf: Element) -> Iterator[_Property]:
    for description in _children(rdf):
        for element in fields_of(description):
            if element.getparent() is description or prefix_of(element.tag) != "xml":
                yield _Property(description, element)


def _is_of_the_file(element: Element) -> bool:
    """How one file was written would be untrue of another."""
    parts = element.iter("*")
    texts = (text for part in parts for text in (part.text or "", *_attributes(part).values()))
    return how_written.is_in_xmp(prefixed(element.tag), filter(None, map(str.strip, texts)))


def _is_blank(element: Element) -> bool:
    """Programs write these for a value that nobody has set."""
    if element.tag == tag("xmp:Rating") and element.text == "0":
        return True
    parts = list(element.iter("*"))
    has_fields = any(_attributes(part).keys() - {tag("xml:lang")} for part in parts)
    return not has_fields and not "".join(map(str, element.itertext())).strip()


def _meaning(element: Element) -> object:
    """The same for the several ways in which XMP can spell one value."""
    children, attributes = _children(element), _attributes(element)
    if not children:
        text = element.text or ""
        if not attributes:
            return text
        return attributes, [], text.strip()
    if [child.tag for child in children] == [_DESCRIPTION] and not attributes:
        return _meaning(children[0])
    fields = {child.tag: _meaning(child) for child in children if child.tag != _ITEM}
    items = [_meaning(child) for child in children if child.tag == _ITEM]
    return attributes | fields, items, ""


def _extend(present: Element, other: Element) -> bool:
    """Whether there was an item to add."""
    own, others = _set_in(present), _set_in(other)
    if own is None or others is None:
        raise CannotMerge(f"the two differ in {etree.QName(present).localname}")
    known = list(map(_meaning, _children(own)))
    items = [item for item in _children(others) if _meaning(item) not in known]
    own.extend(map(copy.deepcopy, items))
    return bool(items)


def _set_in(element: Element) -> Element | None:
    """The property's list, if its order means nothing."""
    if element.tag == tag("mwg-rs:Regions"):
        element = next(element.iter(tag("mwg-rs:RegionList")), element)
    kinds = (_BAG, _SEQUENCE) if element.tag in _KEYWORDS else (_BAG,)
    return next((child for child in _children(element) if child.tag in kinds), None)


def _describe(rdf: Element, properties: list[Element]) -> None:
    """In a description of their own, so that no prefix of the others changes its meaning."""
    about = next((child.get(_ABOUT, "") for child in _children(rdf)), "")
    prefixes = {
        element.prefix: element.nsmap[element.prefix] for element in properties if element.prefix
    }
    description = etree.SubElement(rdf, _DESCRIPTION, {_ABOUT: about}, nsmap=prefixes)
    description.text = description.tail = "\n "
    for element in properties:
        description.append(added := copy.deepcopy(element))
        added.tail = "\n "


def document_of(tags: Tags) -> bytes:
    root = etree.Element(tag("x:xmpmeta"), {tag("x:xmptk"): "axdup"}, {"x": NAMESPACES["x"]})
    rdf = etree.SubElement(root, tag("rdf:RDF"), nsmap=_PREFIXES)
    photo = etree.SubElement(rdf, tag("rdf:Description"), {tag("rdf:about"): ""})
    for name, value, kind in _fields(tags):
        _require_allowed([value] if isinstance(value, str) else value)
        if value:
            photo.append(made(name, value, kind))
    if regions := [_region(face.name, face.area) for face in tags.faces if face.area]:
        photo.append(holder := made("mwg-rs:Regions", {}))
        holder.append(listed := made("mwg-rs:RegionList", [], "Bag"))
        listed[0].extend(regions)
    _add_properties(photo, tags.properties)
    etree.cleanup_namespaces(root)
    return etree.tostring(root, encoding="utf-8", pretty_print=True)


def _add_properties(photo: Element, properties: Iterable[Property]) -> None:
    written: dict[str, Element] = {}
    for found in properties:
        element = parse_xml(found.xml.encode(), lenient=True)
        if (earlier := written.setdefault(found.tag, element)) is element:
            continue
        if not found.adds_up or earlier.find(tag("rdf:Bag")) is None:
            raise CannotMerge(f"it has two values for {found.name}")
        earlier[0].extend(element[0])
    for element in list(photo):  # as a title, which the property has in more languages
        if element.tag in written:
            photo.remove(element)
    photo.extend(written.values())


def _require_allowed(texts: Iterable[str]) -> None:
    if any(map(NOT_IN_XML.search, texts)):
        raise CannotMerge("a value has a character that XMP does not allow")


def _fields(tags: Tags) -> Iterator[tuple[str, str | list[str], str]]:
    """Each property with its value, and the kind of list that it is, if any."""
    if tags.taken:
        yield "exif:DateTimeOriginal", tags.taken.time.isoformat(), ""
        yield "photoshop:DateCreated", tags.taken.time.isoformat(), ""
    if tags.camera:
        yield "tiff:Make", tags.camera.make, ""
        yield "tiff:Model", tags.camera.model, ""
    if place := tags.place:
        yield "exif:GPSLatitude", _coordinate(place.latitude, "N", "S"), ""
        yield "exif:GPSLongitude", _coordinate(place.longitude, "E", "W"), ""
        if place.altitude is not None:
            yield "exif:GPSAltitude", f"{round(abs(place.altitude) * 1000)}/1000", ""
            yield "exif:GPSAltitudeRef", "1" if place.altitude < 0 else "0", ""
    yield "xmp:Rating", str(tags.rating or ""), ""
    yield "xmp:Label", tags.label, ""
    yield "dc:subject", _bag(keyword.rpartition("|")[2] for keyword in tags.keywords), "Bag"
    if any("|" in keyword for keyword in tags.keywords):
        # All of them, since darktable reads only this list where there is one.
        yield "lr:hierarchicalSubject", _bag(tags.keywords), "Bag"
    yield "dc:title", tags.title, "Alt"
    yield "dc:description", tags.caption, "Alt"
    yield "Iptc4xmpExt:PersonInImage", _bag(f.name for f in tags.faces if not f.area), "Bag"


def _bag(items: Iterable[str]) -> list[str]:
    return sorted(set(items) - {""})


def _coordinate(degrees: float, positive: str, negative: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60, 7), 60)
    return f"{whole:.0f},{minutes:.7f}{negative if degrees < 0 else positive}"


def _region(name: str, area: Area) -> Element:
    _require_allowed([name])
    region = made("rdf:li", ({"mwg-rs:Name": name} if name else {}) | {"mwg-rs:Type": "Face"})
    shares = zip("xywh", (area.x, area.y, area.width, area.height), strict=True)
    sides = {f"stArea:{side}": f"{share:.6f}" for side, share in shares}
    region.append(made("mwg-rs:Area", sides | {"stArea:unit": "normalized"}))
    return region
