"""The items of a HEIF or AVIF file, and those of their properties that Pillow leaves out."""

import io
import re
import struct
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple, TypeAlias

from axdup.media.containers.boxes import box, boxes
from axdup.media.containers.spans import Span

Links: TypeAlias = dict[tuple[bytes, int], list[int]]  # by their kind, and the item they are from
_TYPES_OF_TAGS = re.compile(rb"Exif|mime")


class Item(NamedTuple):
    kind: bytes
    about: bytes  # its name, and the type of what it holds


class Location(NamedTuple):
    item: int
    home: Span | None  # the file or its `idat` box. None if it lies elsewhere
    extents: list[tuple[int, int]]  # from where to where in that

    def content(self) -> Span:
        if self.home is None:
            raise ValueError("An item lies elsewhere")
        spans = [self.home.part(start, end - start) for start, end in self.extents]
        return spans[0] if len(spans) == 1 else Span.whole(b"".join(map(Span.read, spans)))


def meta_of(file: Span) -> Span:
    """The boxes that describe the items."""
    return box(file, b"meta").part(4).in_memory()


def primary(meta: Span) -> int:
    return int.from_bytes(box(meta, b"pitm").read(4))


def items(meta: Span, *, skip_to_tags: bool = False) -> dict[int, Item]:
    """A phone lists some fifty tiles before the tags."""
    table, found = box(meta, b"iinf"), {}
    start = 8 if table.number(0, 1) else 6
    if skip_to_tags and (first := table.find(_TYPES_OF_TAGS, start)):
        start = max(start, table.read(0, first).rfind(b"infe") - 4)
    for _, inner in boxes(table.part(start)):
        entry = inner.read()
        after = 8 if entry[0] > 2 else 6  # its number
        kind, about = entry[after + 2 : after + 6], entry[after + 6 :]
        found[int.from_bytes(entry[4:after])] = Item(kind, about)
    return found


def links(meta: Span) -> Links:
    table = box(meta, b"iref")
    found: Links = defaultdict(list)
    size = 4 if table.number(0, 1) else 2
    for kind, inner in boxes(table.part(4)):
        link = inner.read()
        targets = [int.from_bytes(link[n : n + size]) for n in range(size + 2, len(link), size)]
        found[kind, int.from_bytes(link[:size])] += targets
    return found


def locations(file: Span, meta: Span, wanted: Container[int] | None = None) -> Iterator[Location]:
    table = io.BytesIO(box(meta, b"iloc").read())

    def take(size: int) -> int:
        if len(read := table.read(size)) < size:
            raise ValueError("The table of locations is cut short")
        return int.from_bytes(read)

    homes = {0: file, 1: box(meta, b"idat")}
    version = take(4) >> 24
    offset_size, length_size = divmod(take(1), 16)
    base_size, index_size = divmod(take(1), 16)
    index_size, number_size = (index_size if version else 0), (4 if version == 2 else 2)
    for _ in range(take(number_size)):
        number, method = take(number_size), take(2) & 15 if version else 0
        if wanted is not None and number not in wanted:
            count = take(2 + base_size + 2) % 2**16  # of its extents, after its file and its base
            take(count * (index_size + offset_size + length_size))
            continue
        is_in_another_file, base, extents = take(2), take(base_size), []
        for _ in range(take(2)):
            take(index_size)
            start, length = base + take(offset_size), take(length_size)
            extents.append((start, start + length if length else file.size))
            if not (offset_size or length_size or index_size):  # countless ones would take no room
                break
        extents = extents if file.is_in_memory else extents[:1]  # a header costs one read
        yield Location(number, None if is_in_another_file else homes.get(method), extents)


def listed_properties(meta: Span) -> Iterator[tuple[bytes, Span]]:
    return boxes(box(meta, b"iprp", b"ipco"))


def properties_by_item(meta: Span) -> Iterator[tuple[int, bytes, Span]]:
    properties = dict(enumerate(listed_properties(meta), 1))
    if not (table := box(meta, b"iprp", b"ipma").read()):
        return
    item_size, index_size = 4 if table[0] else 2, 2 if table[3] & 1 else 1
    rest = memoryview(table)[8:]
    while len(rest) > item_size:
        item, count = int.from_bytes(rest[:item_size]), rest[item_size]
        indexes, rest = rest[item_size + 1 :], rest[item_size + 1 + count * index_size :]
        for start in range(0, count * index_size, index_size):
            flagged = int.from_bytes(indexes[start : start + index_size])
            if found := properties.get(flagged % 2 ** (8 * index_size - 1)):
                yield item, *found


def crop_box(data: bytes, size: tuple[int, int]) -> tuple[int, int, int, int] | None:
    """The part that viewers show, before any rotation. Like them, we ignore one that is unsound."""
    meta = meta_of(Span.whole(data))
    picture = primary(meta)
    own = ((kind, inner) for item, kind, inner in properties_by_item(meta) if item == picture)
    aperture = next((inner.read() for kind, inner in own if kind == b"clap"), b"")
    if len(aperture) < 32:
        return None
    numbers = struct.unpack_from(">IIIIiIiI", aperture)
    if 0 in numbers[1::2]:
        return None
    width, height, across, down = (a / b for a, b in zip(numbers[::2], numbers[1::2], strict=True))
    left, top = int((size[0] - width) / 2 + across), int((size[1] - height) / 2 + down)
    right, bottom = left + round(width), top + round(height)
    fits = 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]
    return (left, top, right, bottom) if fits else None


def bit_depth(data: bytes) -> int:
    """Of an AVIF file."""
    depths = [8]
    # The picture's own properties lack the codec's if it is a grid of tiles.
    for kind, inner in listed_properties(meta_of(Span.whole(data))):
        if kind == b"av1C" and (flags := inner.number(2, 1)) & 0x40:
            depths.append(12 if flags & 0x20 else 10)
    return max(depths)


def without_exif(data: bytes) -> bytes:
    """Its EXIF item gets a type that nothing reads, since Pillow refuses a broken one."""
    table = box(meta_of(Span.whole(data)), b"iinf").read()
    return data.replace(table, table.replace(b"Exif", b"skip"), 1)
