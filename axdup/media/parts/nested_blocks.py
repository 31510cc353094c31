"""The directories of tags, of which a TIFF file and a block of EXIF data are made."""

import struct
from collections.abc import Iterator
from typing import Literal, NamedTuple

from axdup.media.parts import exif_properties, iptc_properties
from axdup.media.parts.exif_properties import Value
from axdup.media.parts.inventory import Inventory

_FORMATS = {**dict(enumerate("BcHIIbBhiifdI", 1)), 5: "II", 10: "ii", 129: "c"}  # by type
_TEXT, _BYTES, _FRACTIONS = (2, 129), (1, 7), (5, 10)
_DIRECTORIES = {0x8769: "main", 0x8825: "GPS", 0xA005: "interoperability"}
_PIXELS = {273: 279, 324: 325, 513: 514}  # where strips, tiles or a thumbnail lie, and their sizes
_XMP, _IPTC, _PHOTOSHOP, _PROFILE, _MAKER_NOTE = 700, 33723, 34377, 34675, 0x927C
_NOTE_HEADERS = (0, 6, 8, 10, 12, 14, 18)  # bytes before the directory, as the makers have it
_MOST_DIRECTORIES = 10_000

_Order = Literal["<", ">"]


class _Entry(NamedTuple):
    number: int
    kind: int
    start: int  # of its value
    size: int


def take_apart_file(data: bytes, found: Inventory) -> None:
    used = add_directories(data, found)
    found.add_trailer(data[found.add_unused(data, used, "the file") :])


def add_exif(block: bytes, found: Inventory) -> None:
    while block.startswith(b"Exif\0"):
        block = block[6:]
    if block.strip(b"\0"):
        with found.taking_apart("EXIF data", block):
            used = add_directories(block, found)
            found.add_unused(block, [*used, (len(block), len(block))], "the EXIF data")


def add_directories(data: bytes, found: Inventory, first: str = "main") -> list[tuple[int, int]]:
    """Returns the spans of the data that they account for."""
    if data[:4] not in (b"II*\0", b"MM\0*"):
        raise ValueError("It is not laid out as a TIFF")
    order: _Order = "<" if data.startswith(b"II") else ">"
    used, seen = [(0, 8)], set()
    waiting = [(first, struct.unpack_from(f"{order}I", data, 4)[0])]
    while waiting:
        kind, start = waiting.pop(0)
        if not start or start in seen:
            continue
        seen.add(start)
        entries = list(_entries(data, start, order))
        if len(seen) > _MOST_DIRECTORIES or any(e.start + e.size > len(data) for e in entries):
            raise ValueError("A directory is broken")
        end = start + 2 + 12 * len(entries)
        used += [(start, end + 4), *((e.start, e.start + e.size) for e in entries)]
        tags = _tags_among(entries, data, order, found)
        for number in _DIRECTORIES.keys() & tags.keys():
            waiting += [(_DIRECTORIES[number], place) for place in _whole(tags.pop(number))]
        for places, sizes in _PIXELS.items():
            spans = zip(_whole(tags.pop(places, ())), _whole(tags.pop(sizes, ())), strict=True)
            used += [(place, place + size) for place, size in spans]
        # After another kind of directory, some writers leave out the link to the next.
        if kind == "main" and not any(e.start == end for e in entries) and end + 4 <= len(data):
            waiting.append((kind, struct.unpack_from(f"{order}I", data, end)[0]))
        exif_properties.add_directory(kind, tags, found)
    return used


def first_value(data: bytes, number: int) -> tuple[_Order, bytes]:
    """Of a tag in the first directory, with the byte order."""
    order: _Order = "<" if data.startswith(b"II") else ">"
    entries = _entries(data, struct.unpack_from(f"{order}I", data, 4)[0], order)
    return order, b"".join(data[e.start : e.start + e.size] for e in entries if e.number == number)


def _entries(data: bytes, start: int, order: _Order) -> Iterator[_Entry]:
    (count,) = struct.unpack_from(f"{order}H", data, start)
    for place in range(start + 2, start + 2 + 12 * count, 12):
        number, kind, items, offset = struct.unpack_from(f"{order}HHII", data, place)
        size = items and items * struct.calcsize(order + _FORMATS[kind])
        yield _Entry(number, kind, offset if size > 4 else place + 8, size)


def _tags_among(
    entries: list[_Entry], data: bytes, order: _Order, found: Inventory
) -> dict[int, Value]:
    """The other entries are blocks of their own, which are taken apart here."""
    tags: dict[int, Value] = {}
    for entry in entries:
        raw = data[entry.start : entry.start + entry.size]
        if entry.number == _XMP:
            found.add_xmp(raw)
        elif entry.number == _IPTC:
            iptc_properties.add_iptc(raw, found)
        elif entry.number == _PHOTOSHOP:
            iptc_properties.add_resources(raw, found)
        elif entry.number == _PROFILE:
            found.add_profile(raw)
        elif entry.number == _MAKER_NOTE:
            for piece in _pieces_of_note(raw):
                found.add_unless_padding("maker notes", piece)
        elif tags.setdefault(entry.number, value := _value(entry, raw, order)) != value:
            found.add(f"a second {exif_properties.name_of('main', entry.number)}", raw)
    return tags


def _value(entry: _Entry, raw: bytes, order: _Order) -> Value:
    if not raw or entry.kind in (*_TEXT, *_BYTES):
        return raw
    items = struct.iter_unpack(order + _FORMATS[entry.kind], raw)
    return tuple(items) if entry.kind in _FRACTIONS else tuple((item, 1) for (item,) in items)


def _whole(value: Value) -> list[int]:
    if isinstance(value, bytes):
        raise TypeError("An offset is no number")
    return [int(above) for above, _ in value]


def _pieces_of_note(note: bytes) -> list[bytes]:
    """Its values and the rest, without the offsets that change when a program moves it."""
    orders: tuple[_Order, ...] = "<", ">"
    for header, order in ((header, order) for header in _NOTE_HEADERS for order in orders):
        try:
            entries = list(_entries(note, header, order))
        except (struct.error, KeyError):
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
