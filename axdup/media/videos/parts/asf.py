"""The pieces of a WMV file, which is made of ASF's objects. Each is known by its GUID's start."""

import struct
from collections.abc import Iterator

from axdup.media.containers.spans import Span
from axdup.media.videos.parts import pieces
from axdup.media.videos.parts.pieces import Piece, named, piece, tag_pieces, unless_blank, xmp_piece

_HOLDERS = {0x75B22630: 30, 0x5FBF03B5: 46}  # the header and its extension, with their own sizes
_DESCRIPTION, _TAGS, _PADDING, _XMP = 0x75B22633, 0xD2D0A440, 0x1806D474, 0xCBCF7ABE
_STREAM_TAGS = 0xC5F8CBEA, 0x44231C94
_LAYOUT = {
    *(0x8CABDCA1, 0xB7DC0791, 0x14E6A5CB, 0x86D15240, 0x7BF875CE),  # the file, streams and codecs
    *(0x7C4346A9, 0x26F18B5D, 0xD4FED15B, 0xD9AADE20),  # languages, and hints for a server
    *(0x75B22636, 0x33000890, 0xD6E229D3, 0xD6E229DF),  # the packets and their indexes
}
_DESCRIBED = "title", "author", "copyright", "description", "rating"


def pieces_of(file: Span) -> Iterator[Piece]:
    place = 0
    while len(head := file.read(place, 24)) == 24:
        kind, size = struct.unpack("<I12xQ", head)
        if not 24 <= size <= file.end - place:
            break
        inner = file.part(place + 24, size - 24)
        place += _HOLDERS.get(kind, size)
        if kind in (_DESCRIPTION, _TAGS, *_STREAM_TAGS):
            yield from _tag_pieces(kind, inner)
        elif kind == _PADDING:
            yield from unless_blank(pieces.PADDING, inner)
        elif kind == _XMP:
            yield xmp_piece(inner)
        elif kind not in _LAYOUT and kind not in _HOLDERS:
            yield piece(named("object", f"{kind:08X}"), inner)
    yield from unless_blank(pieces.AFTER_THE_END, file.part(place))


def _tag_pieces(kind: int, tags: Span) -> Iterator[Piece]:
    for name, value in _described(tags) if kind == _DESCRIPTION else _listed(tags, kind == _TAGS):
        if value.read().strip(b"\0"):
            yield from tag_pieces(name, value, _text(value).encode())


def _described(tags: Span) -> Iterator[tuple[str, Span]]:
    place = 2 * len(_DESCRIBED)
    for number, name in enumerate(_DESCRIBED):
        yield name, tags.part(place, size := tags.number(2 * number, 2, "little"))
        place += size


def _listed(tags: Span, is_short: bool) -> Iterator[tuple[str, Span]]:
    place = 2
    for _ in range(tags.number(0, 2, "little")):
        if is_short:  # the name's size, the name, a type, the value's size, the value
            name = tags.part(place + 2, tags.number(place, 2, "little"))
            place = name.end - tags.start
            value = tags.part(place + 4, tags.number(place + 2, 2, "little"))
        else:  # a language, a stream, the name's size, a type, the value's size, and then both
            name = tags.part(place + 12, tags.number(place + 4, 2, "little"))
            value = tags.part(name.end - tags.start, tags.number(place + 8, 4, "little"))
        yield _text(name), value
        place = value.end - tags.start


def _text(span: Span) -> str:
    return span.read().decode("utf-16-le", "replace").rstrip("\0")
