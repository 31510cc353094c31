"""Tags as an XMP document, in the properties that Lightroom, digiKam and darktable read."""

from collections.abc import Iterable, Sequence

from lxml import etree

from axdup.media.metadata.merge_xmp import CannotMerge
from axdup.media.metadata.safe_xml import Element, parse_xml
from axdup.model.assets import Face, Place, Property, Tags
from axdup.model.carrying import NOT_IN_XML
from axdup.model.xmp_names import NAMESPACES, tag

_PREFIXES = {prefix: uri for prefix, uri in NAMESPACES.items() if prefix not in ("x", "xml")}


def document_of(tags: Tags) -> bytes:
    root = etree.Element(tag("x:xmpmeta"), {tag("x:xmptk"): "axdup"}, {"x": NAMESPACES["x"]})
    rdf = etree.SubElement(root, tag("rdf:RDF"), nsmap=_PREFIXES)
    photo = etree.SubElement(rdf, tag("rdf:Description"), {tag("rdf:about"): ""})
    if tags.taken:
        _text(photo, "exif:DateTimeOriginal", tags.taken.time.isoformat())
        _text(photo, "photoshop:DateCreated", tags.taken.time.isoformat())
    if tags.camera:
        _text(photo, "tiff:Make", tags.camera.make)
        _text(photo, "tiff:Model", tags.camera.model)
    if tags.place:
        _place(photo, tags.place)
    if tags.rating:
        _text(photo, "xmp:Rating", str(tags.rating))
    _text(photo, "xmp:Label", tags.label)
    _keywords(photo, tags.keywords)
    _in_any_language(photo, "dc:title", tags.title)
    _in_any_language(photo, "dc:description", tags.caption)
    _faces(photo, tags.faces)
    _properties(photo, tags.properties)
    etree.cleanup_namespaces(root)
    return etree.tostring(root, encoding="utf-8", pretty_print=True)


def _properties(photo: Element, properties: Iterable[Property]) -> None:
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


def _child(parent: Element, *names: str) -> Element:
    for name in names:
        parent = etree.SubElement(parent, tag(name))
    return parent


def _structure(parent: Element, name: str) -> Element:
    return etree.SubElement(parent, tag(name), {tag("rdf:parseType"): "Resource"})


def _text(parent: Element, name: str, text: str) -> None:
    if NOT_IN_XML.search(text):
        raise CannotMerge("a value has a character that XMP does not allow")
    if text:
        _child(parent, name).text = text


def _bag(parent: Element, name: str, items: Iterable[str]) -> None:
    if items := sorted(set(items)):
        bag = _child(parent, name, "rdf:Bag")
        for item in items:
            _text(bag, "rdf:li", item)


def _in_any_language(parent: Element, name: str, text: str) -> None:
    if text:
        languages = _child(parent, name, "rdf:Alt")
        _text(languages, "rdf:li", text)
        languages[0].set(tag("xml:lang"), "x-default")


def _keywords(photo: Element, keywords: Sequence[str]) -> None:
    _bag(photo, "dc:subject", (keyword.rpartition("|")[2] for keyword in keywords))
    if any("|" in keyword for keyword in keywords):
        # All of them, since darktable reads only this list where there is one.
        _bag(photo, "lr:hierarchicalSubject", keywords)


def _place(photo: Element, place: Place) -> None:
    _text(photo, "exif:GPSLatitude", _coordinate(place.latitude, "N", "S"))
    _text(photo, "exif:GPSLongitude", _coordinate(place.longitude, "E", "W"))
    if place.altitude is not None:
        _text(photo, "exif:GPSAltitude", f"{round(abs(place.altitude) * 1000)}/1000")
        _text(photo, "exif:GPSAltitudeRef", "1" if place.altitude < 0 else "0")


def _coordinate(degrees: float, positive: str, negative: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60, 7), 60)
    return f"{whole:.0f},{minutes:.7f}{negative if degrees < 0 else positive}"


def _faces(photo: Element, faces: Sequence[Face]) -> None:
    _bag(photo, "Iptc4xmpExt:PersonInImage", (face.name for face in faces if not face.area))
    placed = [(face.name, face.area) for face in faces if face.area]
    if not placed:
        return
    regions = _child(_structure(photo, "mwg-rs:Regions"), "mwg-rs:RegionList", "rdf:Bag")
    for name, area in placed:
        region = _structure(regions, "rdf:li")
        _text(region, "mwg-rs:Name", name)
        _text(region, "mwg-rs:Type", "Face")
        box = _structure(region, "mwg-rs:Area")
        for side, share in zip("xywh", (area.x, area.y, area.width, area.height), strict=True):
            _text(box, f"stArea:{side}", f"{share:.6f}")
        _text(box, "stArea:unit", "normalized")
