"""Take apart the blocks that many formats share, some of which hold further ones."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from axdup.media.containers import photoshop, tiff
from axdup.media.containers.photoshop import APPLICATION_RECORD, datasets
from axdup.media.containers.spans import Span
from axdup.media.containers.tiff import Entry, Order, Value
from axdup.media.metadata import how_written, values
from axdup.media.metadata.properties import made
from axdup.media.metadata.safe_xml import Element
from axdup.media.metadata.tag_blocks import IN_PHOTOSHOP, IN_TIFF, Block, Kind, block_of
from axdup.media.parts import exif_properties
from axdup.media.parts.inventory import Inventory, words_in

_DIRECTORIES = {0x8769: "main", 0x8825: "GPS", 0xA005: "interoperability"}
_PIXELS = {273: 279, 324: 325, 513: 514}  # where strips, tiles or a thumbnail lie, and their sizes
_MAKER_NOTE = 0x927C
_NOTE_HEADERS = (0, 6, 8, 10, 12, 14, 18)  # bytes before the directory, as the makers have it
_MOST_DIRECTORIES = 10_000
_PATHS = range(2000, 3000)
_RESOURCES = {0x408: "guides", 0x40A: "copyright flag", 0x40B: "URL", 0x41A: "slices"}

# As the IPTC's standard has them in XMP: a property, and the kind of list that it is, if any.
_IPTC_FORMS = {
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
_IPTC_TIMES = {(55, 60): "photoshop:DateCreated", (62, 63): "xmp:CreateDate"}


def add_block(block: Block, found: Inventory) -> None:
    data = block.span.read()
    match block.kind:
        case Kind.XMP:
            found.add_xmp(data)
        case Kind.PROFILE:
            found.add_profile(data)
        case Kind.IPTC:
            _add_iptc(data, found)
        case Kind.PHOTOSHOP:
            _add_resources(data, found)
        case _:
            _add_exif(data, found)


def _add_resources(block: bytes, found: Inventory) -> None:
    with found.taking_apart("Photoshop data", block):
        place = 0
        for number, title, data, end in photoshop.resources(block):
            if end > len(block):
                raise ValueError("A resource is cut short")
            place = end + end % 2
            if number in IN_PHOTOSHOP:
                add_block(block_of(IN_PHOTOSHOP[number], data), found)
            elif number not in how_written.PHOTOSHOP_RESOURCES:
                name = "paths" if number in _PATHS else _RESOURCES.get(number, f"resource {number}")
                found.add(f"Photoshop's {name}", title + b"\0" + data)
        found.add_unless_padding("unknown Photoshop data", block[place:])


def take_apart_tiff(data: bytes, found: Inventory) -> None:
    used = add_directories(Span.whole(data), found)
    found.add_trailer(data[found.add_unused(data, used, "the file") :])


def _add_exif(block: bytes, found: Inventory) -> None:
    if block.strip(b"\0"):
        with found.taking_apart("EXIF data", block):
            used = add_directories(Span.whole(block), found)
            found.add_unused(block, [*used, (len(block), len(block))], "the EXIF data")


def add_directories(file: Span, found: Inventory, first: str = "main") -> list[tuple[int, int]]:
    """Returns the stretches of the file that they account for."""
    if not tiff.is_tiff(file):
        raise ValueError("It is not laid out as a TIFF")
    order, start = tiff.header(file)
    used, seen, waiting = [(0, 8)], set(), [(first, start)]
    while waiting:
        kind, start = waiting.pop(0)
        if not start or start in seen:
            continue
        seen.add(start)
        entries = list(tiff.entries(file, start, order))
        if len(seen) > _MOST_DIRECTORIES or any(e.start + e.size > file.size for e in entries):
            raise ValueError("A directory is broken")
        end = start + 2 + 12 * len(entries)
        used += [(start, end + 4), *((e.start, e.start + e.size) for e in entries)]
        tags = _tags_among(entries, file, order, found)
        for number in _DIRECTORIES.keys() & tags.keys():
            waiting += [(_DIRECTORIES[number], place) for place in _whole(tags.pop(number))]
        for places, sizes in _PIXELS.items():
            spans = zip(_whole(tags.pop(places, ())), _whole(tags.pop(sizes, ())), strict=True)
            used += [(place, place + size) for place, size in spans]
        # After another kind of directory, some writers leave out the link to the next.
        if kind == "main" and not any(e.start == end for e in entries) and end + 4 <= file.size:
            waiting.append((kind, file.number(end, 4, tiff.ORDERS[order])))
        exif_properties.add_directory(kind, tags, found)
    return used


def _tags_among(
    entries: list[Entry], file: Span, order: Order, found: Inventory
) -> dict[int, Value]:
    """The other entries are blocks of their own, which are taken apart here."""
    tags: dict[int, Value] = {}
    for entry in entries:
        raw = file.read(entry.start, entry.size)
        if entry.number in IN_TIFF:
            add_block(block_of(IN_TIFF[entry.number], raw), found)
        elif entry.number == _MAKER_NOTE:
            for piece in _pieces_of_note(raw):
                found.add_unless_padding("maker notes", piece)
        elif tags.setdefault(entry.number, value := tiff.value_of(entry, raw, order)) != value:
            found.add(f"a second {exif_properties.name_of('main', entry.number)}", raw)
    return tags


def _whole(value: Value) -> list[int]:
    if isinstance(value, bytes):
        raise TypeError("An offset is no number")
    return [int(above) for above, _ in value]


def _pieces_of_note(note: bytes) -> list[bytes]:
    """Its values and the rest, without the offsets that change when a program moves it."""
    for header, order in itertools.product(_NOTE_HEADERS, tiff.ORDERS):
        try:
            entries = list(tiff.entries(Span.whole(note), header, order))
        except ValueError:
            continue
        end = header + 2 + 12 * len(entries)
        if not (offsets := [entry.start for entry in entries if entry.size > 4]):
            continue
        rest, said = bytearray(note), []
        for entry in entries:
            start = entry.start + (end + 4 - min(offsets) if entry.size > 4 else 0)
            value = note[start : start + entry.size]
            said.append((entry.number, entry.kind, entry.size, value))
            rest[start : start + len(value)] = bytes(len(value))
        rest[:end] = bytes(end)
        if bytes(rest[-8:-4]) in (b"II*\0", b"MM\0*"):  # Canon ends with the note's own place
            del rest[-8:]
        return [note[:header] + repr(said).encode(), bytes(rest.strip(b"\0"))]
    return [note]


def _add_iptc(block: bytes, found: Inventory) -> None:
    with found.taking_apart("IPTC data", block):
        texts: dict[int, list[str]] = defaultdict(list)
        place = 0
        for record, number, data, end in datasets(block):
            place = end
            if (record, number) in how_written.IPTC_DATASETS:
                continue
            text = words_in(data)
            if record != APPLICATION_RECORD or text is None:
                found.add(f"IPTC tag {record}:{number}", data)
            elif text:
                texts[number].append(text)
        if not how_written.is_padding(block[place:]):
            raise ValueError("Something follows the datasets")
        elements = list(_iptc_times(texts))
        for number, said in texts.items():
            name, kind = _IPTC_FORMS.get(number, ("", ""))
            if not name:
                found.add(f"IPTC tag {APPLICATION_RECORD}:{number}", str(said))
            elif kind in ("Bag", "Seq"):
                elements.append(made(name, said, kind))
            else:
                elements += [made(name, text, kind) for text in said]
        found.add_tags([(element, "") for element in elements])


def _iptc_times(texts: dict[int, list[str]]) -> Iterator[Element]:
    """XMP has one property for a day and its time, which are taken from `texts`."""
    for numbers, name in _IPTC_TIMES.items():
        day, time = (" ".join(texts.get(number, ())) for number in numbers)
        written = f"{day}T{time}" if time else day
        is_whole = re.fullmatch(r"\d{8}", day) and values.is_all_a_moment(written)
        if is_whole and (moment := values.moment(written)):
            yield made(name, (moment.time if time else moment.time.date()).isoformat())
            for number in numbers:
                texts.pop(number, None)
