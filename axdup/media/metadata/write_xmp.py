"""Tags as an XMP document, in the properties that Lightroom, digiKam and darktable read."""

from collections.abc import Iterable, Iterator

from lxml import etree

from axdup.media.metadata.merge_xmp import CannotMerge
from axdup.media.metadata.properties import made
from axdup.media.metadata.safe_xml import Element, parse_xml
from axdup.model.assets import Area, Property, Tags
from axdup.model.carrying import NOT_IN_XML
from axdup.model.xmp_names import NAMESPACES, tag

_PREFIXES = {prefix: uri for prefix, uri in NAMESPACES.items() if prefix not in ("x", "xml")}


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
