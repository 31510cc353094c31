"""The pieces of an AVI file, which is made of chunks."""

import re
from collections.abc import Iterator

from axdup.media.containers.spans import Span
from axdup.media.videos.parts import pieces
from axdup.media.videos.parts.pieces import Piece, named, piece, tag_pieces, unless_blank, xmp_piece

_LISTS = b"AVI ", b"AVIX", b"hdrl", b"strl", b"odml", b"movi", b"rec ", b"INFO"
# Headers, indexes and packets.
_LAYOUT = re.compile(rb"avih|strh|strf|vprp|dmlh|indx|idx1|ix\d\d|\d\d(ix|d[bc]|wb|pc|tx|sb|__)")


def pieces_of(file: Span) -> Iterator[Piece]:
    """What a list holds follows its header, so one pass meets every chunk."""
    place = end = 0
    padding: list[Span] = []
    while len(head := file.read(place, 12)) >= 8:
        kind, size = head[:4], int.from_bytes(head[4:8], "little")
        if kind == b"RIFF":
            end = place + 8 + size
        if kind in (b"RIFF", b"LIST") and head[8:] in _LISTS:
            place += 12
            continue
        if place + 8 + size > min(end, file.end):
            break
        inner = file.part(place + 8, size)
        place += 8 + size + size % 2
        if kind == b"JUNK":
            padding.append(inner)
        elif kind == b"_PMX":
            yield xmp_piece(inner)
        elif kind.startswith(b"I"):
            yield from tag_pieces(kind, inner, inner.read())
        elif not _LAYOUT.fullmatch(kind):
            yield piece(named("chunk", head[8:] if kind == b"LIST" else kind), inner)
    yield from unless_blank(pieces.PADDING, *padding)
    yield from unless_blank(pieces.AFTER_THE_END, file.part(place))
