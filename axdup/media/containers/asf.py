"""The objects of which a WMV file is made. Each is known by its GUID's start."""

import struct
from collections.abc import Iterator

from axdup.media.containers.spans import Span

HOLDERS = {0x75B22630: 30, 0x5FBF03B5: 46}  # the header and its extension, with sizes
FILE_PROPERTIES, TAGS, PACKETS = 0x8CABDCA1, 0xD2D0A440, 0x75B22636


def objects(file: Span) -> Iterator[tuple[int, Span, int]]:
    """The kind and the contents of each, and where the next starts. A holder's own follow it."""
    place = 0
    for _ in range(file.most_pieces):
        if len(head := file.read(place, 24)) < 24:
            return
        kind, size = struct.unpack("<I12xQ", head)
        if not 24 <= size <= file.end - place:
            return
        inner = file.part(place + 24, size - 24)
        place += HOLDERS.get(kind, size)
        yield kind, inner, place


def listed_tags(tags: Span, is_short: bool) -> Iterator[tuple[str, Span]]:
    place = 2
    for _ in range(tags.number(0, 2, "little")):
        if is_short:  # the name's size, the name, a type, the value's size, the value
            name = tags.part(place + 2, tags.number(place, 2, "little"))
            place = name.end - tags.start
            value = tags.part(place + 4, tags.number(place + 2, 2, "little"))
        else:  # a language, a stream, the name's size, a type, the value's size, and then both
            name = tags.part(place + 12, tags.number(place + 4, 2, "little"))
            value = tags.part(name.end - tags.start, tags.number(place + 8, 4, "little"))
        yield text(name), value
        place = value.end - tags.start


def text(span: Span) -> str:
    return span.read().decode("utf-16-le", "replace").rstrip("\0")


def stated_size(head: bytes) -> int:
    """Of the file that starts so. 0 if it was a broadcast, which states none."""
    for kind, inner, _ in objects(Span(head)):
        if kind == FILE_PROPERTIES and not inner.number(64, 1) & 1:
            return inner.number(16, 8, "little")
    return 0
