"""Write tags as XMP, in the properties that Lightroom, digiKam and darktable read.

Adding one document to another goes by the structure of XMP, so it serves properties that axdup
knows nothing of, and the other loses nothing by it.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from lxml import etree

from axdup.media.metadata import how_written
from axdup.media.metadata.properties import fields_of, made, of_packet
from axdup.media.metadata.safe_xml import Element, NotXmp, has_document_type, parse_xml
from axdup.model.assets import Area, Property, Tags
from axdup.model.carrying import NOT_IN_XML
from axdup.model.xmp_names import EDITS, NAMESPACES, prefix_of, prefixed, tag

_RDF, _DESCRIPTION, _ABOUT = tag("rdf:RDF"), tag("rdf:Description"), tag("rdf:about")
_BAG, _SEQUENCE, _ITEM = tag("rdf:Bag"), tag("rdf:Seq"), tag("rdf:li")
_SYNTAX = {_ABOUT, "about", tag("rdf:parseType")}
_KEYWORDS = set(map(tag, ("dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList")))
_REGIONS, _REGION_LIST = tag("mwg-rs:Regions"), tag("mwg-rs:RegionList")
_OTHER_VALUES, _TOOLKIT = "axdup:OtherValues", "axdup"

SizeOf: TypeAlias = Callable[[], tuple[int, int] | None]  # of a picture, asked only for faces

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
    rdf, elements = _parse(existing), _values_in(addition)
    for why in _conflicts(rdf, elements).values():
        raise CannotMerge(why)
    return _written(rdf) if _add(rdf, elements) else existing


def filled(existing: bytes, addition: bytes) -> bytes:
    """With what it has no word on. A value that was cleared in it stays cleared."""
    rdf, elements = _parse(existing), _values_in(addition)
    taken = set(_conflicts(rdf, elements))
    taken |= {_group_of(x) for _, x in _properties(rdf) if _is_blank(x) and _set_in(x) is None}
    return (
        _written(rdf) if _add(rdf, [x for x in elements if _group_of(x) not in taken]) else existing
    )


def joined(existing: bytes, addition: bytes) -> bytes:
    """As `merged`, but a value for which there is no room is kept in axdup:OtherValues."""
    rdf, elements = _parse(existing), _values_in(addition)
    try:
        of_packet(addition)
    except ValueError:
        raise CannotMerge("a sidecar has more than XMP in it") from None
    if not _remarks(_parse(addition)) <= _remarks(rdf):
        raise CannotMerge("a sidecar has remarks in it")
    conflicts = _conflicts(rdf, elements)
    has_grown = _add(rdf, [x for x in elements if _group_of(x) not in conflicts])
    has_grown |= _keep_aside(rdf, [x for x in elements if _group_of(x) in conflicts])
    return _written(rdf) if has_grown else existing


def says(document: bytes, other: bytes) -> bool:
    """Whether nothing would be lost with the other sidecar."""
    try:
        return document == other or joined(document, other) == document
    except CannotMerge:
        return False


def with_room_for(document: bytes, tags: Tags) -> bytes:
    """Its own values for those that `tags` has are moved to axdup:OtherValues."""
    rdf, groups = _parse(document), set(map(_group_of, _values_in(document_of(tags))))
    leaving = [found for found in _properties(rdf) if _group_of(found.element) in groups]
    _keep_aside(rdf, [found.element for found in leaving])
    for found in leaving:
        found.remove()
    return _written(rdf)


def is_by_axdup(document: bytes) -> bool:
    """A program that writes a sidecar anew puts its own name there."""
    return _parse(document).getroottree().getroot().get(tag("x:xmptk")) == _TOOLKIT


def for_all_programs(document: bytes, keywords: Sequence[str], size: SizeOf) -> bytes:
    """Each program reads one list of keywords, and Immich no face without the picture's size."""
    rdf = _parse(document)
    own = {found.element.tag: found.element for found in _properties(rdf)}
    lists = [made(name, items, "Bag") for name, items in _keyword_lists(keywords)]
    for name in "digiKam:TagsList", "MicrosoftPhoto:LastKeywordXMP":
        if tag(name) in own:
            lists.append(made(name, [x.replace("|", "/") for x in _with_levels(keywords)], "Seq"))
    conflicts = _conflicts(rdf, lists)
    has_grown = _add(rdf, [x for x in lists if keywords and _group_of(x) not in conflicts])
    if (regions := own.get(_REGIONS)) is not None and _lacks_size(regions) and (sides := size()):
        fields = {"stDim:w": str(sides[0]), "stDim:h": str(sides[1]), "stDim:unit": "pixel"}
        next(regions.iter(_REGION_LIST)).addprevious(made("mwg-rs:AppliedToDimensions", fields))
        has_grown = True
    return _written(rdf) if has_grown else document


def _lacks_size(regions: Element) -> bool:
    tags = {part.tag for part in regions.iter("*")}
    return _REGION_LIST in tags and tag("mwg-rs:AppliedToDimensions") not in tags


def _values_in(document: bytes) -> list[Element]:
    elements = (found.element for found in _properties(_parse(document)))
    return [x for x in elements if not _is_of_the_file(x) and not _is_blank(x)]


def _remarks(rdf: Element) -> set[str]:
    return {comment.text or "" for comment in rdf.getroottree().xpath("//comment()")}  # type: ignore[union-attr]


def _group_of(element: Element) -> str:
    """The properties of a group make sense only together."""
    name = prefixed(element.tag)
    if name in ("exif:DateTimeOriginal", "photoshop:DateCreated"):
        return "date"
    if name.startswith("exif:GPS"):
        return "place"
    return prefix if (prefix := prefix_of(element.tag)) in EDITS else name


def _conflicts(rdf: Element, elements: Iterable[Element]) -> dict[str, str]:
    """The groups for which the document has other values, each with a reason."""
    own = {found.element.tag: found.element for found in _properties(rdf)}
    edits, conflicts = set(EDITS).intersection(map(prefix_of, own)), dict[str, str]()
    for element in elements:
        present = own.get(element.tag)
        if present is not None and _meaning(present) == _meaning(element):
            continue
        if prefix_of(element.tag) in edits:
            conflicts.setdefault(_group_of(element), "the two have different edits")
        elif present is None or _is_blank(present):
            continue
        elif _set_in(present) is None or _set_in(element) is None:
            why = f"the two differ in {etree.QName(present).localname}"
            conflicts.setdefault(_group_of(element), why)
    return conflicts


def _add(rdf: Element, elements: Iterable[Element]) -> bool:
    """Whether there was anything to add. None of them may be in conflict with the document."""
    own = {found.element.tag: found for found in _properties(rdf)}
    new, extended = [], False
    for element in elements:
        if not (present := own.get(element.tag)):
            new.append(element)
        elif _is_blank(present.element):
            own.pop(element.tag).remove()
            new.append(element)
        elif _meaning(present.element) != _meaning(element):
            extended |= _extend(present.element, element)
    if new:
        _describe(rdf, new)
    return extended or bool(new)


def _keep_aside(rdf: Element, elements: Sequence[Element]) -> bool:
    """Each group becomes an item of axdup:OtherValues, unless all of it is there already."""
    holders = (x for _, x in _properties(rdf) if x.tag == tag(_OTHER_VALUES))
    items = [item for holder in holders for item in holder.iterfind(f"{_BAG}/{_ITEM}")]
    nodes = (node for item in items for node in (item, *item.iterchildren(_DESCRIPTION)))
    kept = [(field.tag, _meaning(field)) for node in nodes for field in fields_of(node)]
    aside = made(_OTHER_VALUES, [], "Bag")
    for group in dict.fromkeys(_group_of(x) for x in elements if (x.tag, _meaning(x)) not in kept):
        aside[0].append(item := made("rdf:li", {}))
        item.extend(copy.deepcopy(x) for x in elements if _group_of(x) == group)
    return len(aside[0]) > 0 and _add(rdf, [aside])


def _written(rdf: Element) -> bytes:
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
    if element.tag == _REGIONS:
        element = next(element.iter(_REGION_LIST), element)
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
    root = etree.Element(tag("x:xmpmeta"), {tag("x:xmptk"): _TOOLKIT}, {"x": NAMESPACES["x"]})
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
    yield from ((name, items, "Bag") for name, items in _keyword_lists(tags.keywords))
    yield "dc:title", tags.title, "Alt"
    yield "dc:description", tags.caption, "Alt"
    yield "Iptc4xmpExt:PersonInImage", _bag(f.name for f in tags.faces if not f.area), "Bag"


def _keyword_lists(keywords: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    yield "dc:subject", _bag(keyword.rpartition("|")[2] for keyword in keywords)
    yield "lr:hierarchicalSubject", _with_levels(keywords)


def _with_levels(keywords: Sequence[str]) -> list[str]:
    """Beside "People|Bo", a "Bo" would be a second keyword."""
    levels = {level for keyword in keywords if "|" in keyword for level in keyword.split("|")}
    return _bag(keyword for keyword in keywords if keyword not in levels)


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
