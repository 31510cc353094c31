"""The directories of tags, of which a TIFF file, most RAW files and a block of EXIF are made."""

import re
import struct
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from axdup.media.containers.spans import Span

Order: TypeAlias = Literal["<", ">"]
Value: TypeAlias = bytes | tuple[tuple[float, int], ...]  # numbers are fractions

ORDERS: dict[Order, Literal["little", "big"]] = {"<": "little", ">": "big"}
# Some writers swap its last two bytes, and Olympus and Panasonic have their own.
_SIGNATURE = re.compile(rb"((II|MM)(\*\0|\0\*)|IIRO|IIRS|IIU\0).{4}", re.DOTALL)
_FORMATS = {**dict(enumerate("BcHIIbBhiifdI", 1)), 5: "II", 10: "ii", 129: "c"}  # by type
_SIZES = {kind: struct.calcsize(f"<{form}") for kind, form in _FORMATS.items()}
_TEXT, _BYTES, _FRACTIONS = (2, 129), (1, 7), (5, 10)
_SUBDIRECTORIES = 330
_PIXELS = (273, 279), (324, 325)  # the tags that say where strips and tiles start, and their sizes
_MOST_DIRECTORIES = 32


class Entry(NamedTuple):
    number: int
    kind: int
    start: int  # of its value
    size: int


def is_tiff(tiff: Span) -> bool:
    return bool(_SIGNATURE.match(tiff.read(0, 8)))


def header(tiff: Span) -> tuple[Order, int]:
    """The byte order, and where the first directory starts."""
    order: Order = "<" if tiff.read(0, 2) == b"II" else ">"
    return order, tiff.number(4, 4, ORDERS[order])


def entries(tiff: Span, start: int, order: Order, *, strict: bool = True) -> Iterator[Entry]:
    """Those of one directory. Unless it is `strict`, it may be cut short or have unknown types."""
    count = tiff.number(start, 2, ORDERS[order])
    table = tiff.read(start + 2, 12 * count)
    if strict and start + 2 + 12 * count > tiff.size:
        raise ValueError("A directory is cut short")
    rows = struct.iter_unpack(f"{order}HHII", table[: len(table) // 12 * 12])
    for row, (number, kind, items, offset) in enumerate(rows):
        if strict and items and kind not in _SIZES:
            raise ValueError("A tag has an unknown type")
        size = items * _SIZES.get(kind, 1)
        yield Entry(number, kind, offset if size > 4 else start + 12 * row + 10, size)


def value_of(entry: Entry, raw: bytes, order: Order) -> Value:
    if not raw or entry.kind in (*_TEXT, *_BYTES):
        return raw
    items = struct.iter_unpack(order + _FORMATS[entry.kind], raw)
    return tuple(items) if entry.kind in _FRACTIONS else tuple((item, 1) for (item,) in items)


class Directory:
    """The tags of a directory, however damaged. A value is read when it is asked for."""

    def __init__(self, tiff: Span, order: Order, start: int) -> None:
        self._tiff, self._order = tiff, order
        listed = entries(tiff, start, order, strict=False) if start else ()
        self.entries = {entry.number: entry for entry in listed if entry.size}

    @classmethod
    def first(cls, tiff: Span) -> "Directory":
        return cls(tiff, *header(tiff))

    def below(self, number: int) -> "Directory":
        """The one to which this tag points, or an empty one."""
        start = int.from_bytes(self.raw(number)[:4], ORDERS[self._order])
        return Directory(self._tiff, self._order, start)

    def raw(self, number: int) -> bytes:
        """As much of its value as there is."""
        entry = self.entries.get(number)
        return self._tiff.read(entry.start, entry.size) if entry else b""

    def value(self, number: int) -> Value:
        """Empty unless it is whole."""
        entry, raw = self.entries.get(number), self.raw(number)
        if not entry or entry.kind not in _SIZES or len(raw) < entry.size:
            return b""
        return value_of(entry, raw, self._order)

    def starts_badly(self) -> bool:
        """Then its place is most likely wrong, and what follows no tags at all."""
        first = next((entry for entry in self.entries.values() if entry.kind in _SIZES), None)
        return not first or first.start + first.size > self._tiff.size

    def numbers(self, number: int) -> list[int]:
        value = self.value(number)
        return [] if isinstance(value, bytes) else [x for x, _ in value if isinstance(x, int)]


def is_cut_short(tiff: Span) -> bool:
    """Whether a directory, or the pixels of one, would lie past the end."""
    order, first = header(tiff)
    starts = [first]
    for _ in range(_MOST_DIRECTORIES):
        if not starts:
            break
        if (start := starts.pop()) >= tiff.size:
            return True
        directory = Directory(tiff, order, start)
        if directory.starts_badly():
            continue
        for places, sizes in _PIXELS:
            pieces = zip(directory.numbers(places), directory.numbers(sizes), strict=False)
            if any(place + size > tiff.size for place, size in pieces):
                return True
        last = start + 2 + 12 * tiff.number(start, 2, ORDERS[order])
        following = tiff.number(last, 4, ORDERS[order])
        starts += filter(None, [following, *directory.numbers(_SUBDIRECTORIES)])
    return False
