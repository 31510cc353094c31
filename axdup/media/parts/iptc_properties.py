"""Photoshop's resources and the IPTC datasets among them, which other formats have as well."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator

from axdup.media.metadata import how_written, values
from axdup.media.metadata.properties import Element, made
from axdup.media.parts import nested_blocks
from axdup.media.parts.inventory import Inventory, words_in

_IPTC, _PROFILE, _EXIF, _XMP = 0x404, 0x40F, 0x422, 0x424
_PATHS = range(2000, 3000)
_RESOURCES = {0x408: "guides", 0x40A: "copyright flag", 0x40B: "URL", 0x41A: "slices"}
_DATASET, _APPLICATION_RECORD = 0x1C, 2
# As the IPTC's standard has them in XMP: a property, and the kind of list that it is, if any.
_FORMS = {
    4: ("Iptc4xmpCore:IntellectualGenre", ""),
    5: ("dc:title", "Alt"),
    10: ("photoshop:Urgency", ""),
    12: ("Iptc4xmpCore:SubjectCode", "Bag"),
    15: ("photoshop:Category", ""),
    20: ("photoshop:SupplementalCategories", "Bag"),
    25: ("dc:subject", "Bag"),
    40: ("photoshop:Instructions", ""),
    80: ("dc:creator", "Seq"),
    85: ("photoshop:AuthorsPosition", ""),
    90: ("photoshop:City", ""),
    92: ("Iptc4xmpCore:Location", ""),
    95: ("photoshop:State", ""),
    100: ("Iptc4xmpCore:CountryCode", ""),
    101: ("photoshop:Country", ""),
    103: ("photoshop:TransmissionReference", ""),
    105: ("photoshop:Headline", ""),
    110: ("photoshop:Credit", ""),
    115: ("photoshop:Source", ""),
    116: ("dc:rights", "Alt"),
    120: ("dc:description", "Alt"),
    122: ("photoshop:CaptionWriter", ""),
}
_TIMES = {(55, 60): "photoshop:DateCreated", (62, 63): "xmp:CreateDate"}


def add_resources(block: bytes, found: Inventory) -> None:
    with found.taking_apart("Photoshop data", block):
        place = 0
        while block.startswith(b"8BIM", place):
            number, name_size = struct.unpack_from(">HB", block, place + 4)
            start = place + 12 + name_size - name_size % 2
            end = start + int.from_bytes(block[start - 4 : start])
            if end > len(block):
                raise ValueError("A resource is cut short")
            _add_resource(number, block[place + 7 :][:name_size], block[start:end], found)
            place = end + (end - start) % 2
        found.add_unless_padding("unknown Photoshop data", block[place:])


def _add_resource(number: int, title: bytes, data: bytes, found: Inventory) -> None:
    if number == _IPTC:
        add_iptc(data, found)
    elif number == _PROFILE:
        found.add_profile(data)
    elif number == _EXIF:
        nested_blocks.add_exif(data, found)
    elif number == _XMP:
        found.add_xmp(data)
    elif number not in how_written.PHOTOSHOP_RESOURCES:
        name = "paths" if number in _PATHS else _RESOURCES.get(number, f"resource {number}")
        found.add(f"Photoshop's {name}", title + b"\0" + data)


def add_iptc(block: bytes, found: Inventory) -> None:
    with found.taking_apart("IPTC data", block):
        texts: dict[int, list[str]] = defaultdict(list)
        for record, number, data in _datasets(block):
            if (record, number) in how_written.IPTC_DATASETS:
                continue
            text = words_in(data)
            if record != _APPLICATION_RECORD or text is None:
                found.add(f"IPTC tag {record}:{number}", data)
            elif text:
                texts[number].append(text)
        elements = list(_times(texts))
        for number, said in texts.items():
            name, kind = _FORMS.get(number, ("", ""))
            if not name:
                found.add(f"IPTC tag {_APPLICATION_RECORD}:{number}", str(said))
            elif kind in ("Bag", "Seq"):
                elements.append(made(name, said, kind))
            else:
                elements += [made(name, text, kind) for text in said]
        found.add_tags([(element, "") for element in elements])


def _datasets(block: bytes) -> Iterator[tuple[int, int, bytes]]:
    place = 0
    while place < len(block) and block[place] == _DATASET:
        record, number, size = struct.unpack_from(">BBH", block, place + 1)
        place += 5
        if size & 0x8000:  # the rest is the length of its length
            start, place = place, place + (size & 0x7FFF)
            size = int.from_bytes(block[start:place])
        yield record, number, block[place : place + size]
        place += size
    if not how_written.is_padding(block[place:]):
        raise ValueError("Something follows the datasets")


def _times(texts: dict[int, list[str]]) -> Iterator[Element]:
    """XMP has one property for a day and its time, which are taken from `texts`."""
    for numbers, name in _TIMES.items():
        day, time = (" ".join(texts.get(number, ())) for number in numbers)
        written = f"{day}T{time}" if time else day
        is_whole = re.fullmatch(r"\d{8}", day) and values.is_all_a_moment(written)
        if is_whole and (moment := values.moment(written)):
            yield made(name, (moment.time if time else moment.time.date()).isoformat())
            for number in numbers:
                texts.pop(number, None)
