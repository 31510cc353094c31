"""XMP's tags, from a picture or a sidecar. Programs differ in where and how they put each."""

import codecs
from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree

from axdup.media.metadata import values
from axdup.media.metadata.safe_xml import Element, NotXmp, has_document_type, parse_xml
from axdup.model.assets import Area, Face, Place, Tags, merged
from axdup.model.xmp_names import prefixed, tag

# By "prefix:name", with the usual prefix whatever the file chose.
Properties: TypeAlias = dict[str, Element]

UTF_16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_DESCRIPTION, _ITEM, _LANGUAGE = tag("rdf:Description"), tag("rdf:li"), tag("xml:lang")
TIMES = "exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate"
# All that `tags_of` reads, besides the position.
KNOWN = {
    *TIMES,
    *("tiff:Make", "tiff:Model", "dc:title", "dc:description"),
    *("xmp:Rating", "xmp:Label", "digiKam:ColorLabel", "darktable:colorlabels"),
    *("dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList", "MicrosoftPhoto:LastKeywordXMP"),
    *("mwg-rs:Regions", "MP:RegionInfo", "Iptc4xmpExt:PersonInImage"),
}
_COLOURS = "Red", "Orange", "Yellow", "Green", "Blue", "Magenta", "Gray", "Black", "White"
_DIGIKAM_LABELS = {str(number): colour for number, colour in enumerate(_COLOURS, 1)}


def parse(packet: bytes) -> Properties:
    """Raises NotXmp for broken XML, and for any with a document type."""
    found: Properties = {}
    if (root := root_of(packet, lenient=True)) is not None:
        for rdf in root.iter(tag("rdf:RDF")):
            found |= _fields(rdf)
    return found


def root_of(packet: bytes, *, lenient: bool = False) -> Element | None:
    """None if it is empty. Its bytes tell its encoding better than its own words do."""
    if packet.startswith(UTF_16):
        written = packet.decode("utf-16").strip()
    else:
        written = values.text(packet.removeprefix(codecs.BOM_UTF8))
    if not written:
        return None
    if has_document_type(root := parse_xml(written.encode(), encoding="utf-8", lenient=lenient)):
        raise NotXmp("not XMP")
    return root


def tags_of(found: Properties) -> Tags:
    moments = (values.moment(text(found, name)) for name in TIMES if name in found)
    tags = Tags(
        taken=next(filter(None, moments), None),
        camera=values.camera(text(found, "tiff:Make"), text(found, "tiff:Model")),
        place=_place(found),
        rating=values.rating(text(found, "xmp:Rating")),
        label=_label(found),
        keywords=values.keywords(_keywords(found)),
        title=text(found, "dc:title"),
        caption=text(found, "dc:description"),
        faces=tuple(_faces(found)),
    )
    # digiKam writes each face in all three ways.
    people = tuple(map(Face, _texts(found, "Iptc4xmpExt:PersonInImage")))
    for faces in tuple(_windows_faces(found)), people:
        tags = merged(tags, Tags(faces=faces)) if faces else tags
    return tags


def text(found: Properties, name: str) -> str:
    """Of several languages, the default one."""
    return next(iter(_texts(found, name)), "") if name in found else ""


def _fields(element: Element | None) -> Properties:
    """A field may be an attribute or a child, of the element or of a description in it."""
    found: Properties = {}
    if element is None:
        return found
    for holder in element, *element.iterchildren(_DESCRIPTION):
        for name, value in holder.items():
            found[prefixed(str(name))] = field = etree.Element("attribute")
            field.text = str(value)
        found.update((prefixed(child.tag), child) for child in holder)
    return found


def _items(found: Properties, name: str) -> list[Element]:
    """Where a list belongs, some write its one item alone."""
    if (element := found.get(name)) is None:
        return []
    return element.findall(f"*/{_ITEM}") or [element]


def _texts(found: Properties, name: str) -> list[str]:
    if name not in found:
        return []
    items = sorted(_items(found, name), key=lambda item: item.get(_LANGUAGE) != "x-default")
    return [words for item in items if (words := values.text(item.text))]


def _place(found: Properties) -> Place | None:
    if "exif:GPSLatitude" not in found:
        return None

    def degrees(name: str) -> float | None:
        """As "48,51.5N", "48,51,30N" or "48.858"."""
        written = text(found, name).upper()
        side = written[-1] if written[-1:].isalpha() else text(found, f"{name}Ref")
        return values.degrees(written.rstrip("NSEW").split(","), side)

    altitude = values.number(text(found, "exif:GPSAltitude"))
    if altitude and text(found, "exif:GPSAltitudeRef") == "1":
        altitude = -altitude
    return values.place(degrees("exif:GPSLatitude"), degrees("exif:GPSLongitude"), altitude)


def _label(found: Properties) -> str:
    colours = (values.DARKTABLE_LABELS.get(n, n) for n in _texts(found, "darktable:colorlabels"))
    digikam = _DIGIKAM_LABELS.get(text(found, "digiKam:ColorLabel"), "")
    return text(found, "xmp:Label") or digikam or ", ".join(colours)


def _keywords(found: Properties) -> Iterator[str]:
    yield from _texts(found, "dc:subject")
    for keyword in _texts(found, "lr:hierarchicalSubject"):
        if not keyword.startswith("darktable|"):  # its own notes, such as "darktable|exported"
            yield keyword
    for name in "digiKam:TagsList", "MicrosoftPhoto:LastKeywordXMP":
        yield from (keyword.replace("/", "|") for keyword in _texts(found, name))


def _faces(found: Properties) -> Iterator[Face]:
    for item in _items(_fields(found.get("mwg-rs:Regions")), "mwg-rs:RegionList"):
        region = _fields(item)
        name, area = text(region, "mwg-rs:Name"), _fields(region.get("mwg-rs:Area"))
        numbers = _numbers([text(area, f"stArea:{side}") for side in "xywh"])
        if name or (numbers and text(region, "mwg-rs:Type") == "Face"):  # and not a focus point
            yield Face(name, Area(*numbers) if numbers else None)


def _windows_faces(found: Properties) -> Iterator[Face]:
    for item in _items(_fields(found.get("MP:RegionInfo")), "MPRI:Regions"):
        region = _fields(item)
        name = text(region, "MPReg:PersonDisplayName")
        if numbers := _numbers(text(region, "MPReg:Rectangle").split(",")):
            left, top, width, height = numbers
            yield Face(name, Area(left + width / 2, top + height / 2, width, height))
        elif name:
            yield Face(name)


def _numbers(written: list[str]) -> list[float]:
    """The four of an area, or none."""
    numbers = [number for number in map(values.number, written) if number is not None]
    return numbers if len(numbers) == 4 else []
