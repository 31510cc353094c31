"""The pieces of an AVI file, which is made of chunks."""

import re
from collections.abc import Iterator

from axdup.media.containers.chunks import riff_chunks
from axdup.media.containers.spans import Span
from axdup.media.videos.parts import pieces
from axdup.media.videos.parts.pieces import Piece, named, piece, tag_pieces, unless_blank, xmp_piece

_TYPES = b"AVI ", b"AVIX", b"hdrl", b"strl", b"odml", b"movi", b"rec ", b"INFO"
_LISTS = {kind + name: len(name) for kind in (b"RIFF", b"LIST") for name in _TYPES}
# Headers, indexes and packets.
_LAYOUT = re.compile(rb"avih|strh|strf|vprp|dmlh|indx|idx1|ix\d\d|\d\d(ix|d[bc]|wb|pc|tx|sb|__)")


def pieces_of(file: Span) -> Iterator[Piece]:
    """What a list holds follows its header, so one pass meets every chunk."""
    place = end = 0
    padding: list[Span] = []
    for kind, inner, start, size, following in riff_chunks(file, _LISTS, 0):
        if kind.startswith(b"RIFF"):
            end = start + 8 + size
        if kind not in _LISTS and start + 8 + size > min(end, file.end):
            break
        place = following
        if kind == b"JUNK":
            padding.append(inner)
        elif kind == b"_PMX":
            yield xmp_piece(inner)
        elif kind.startswith(b"I"):
            yield from tag_pieces(kind, inner, inner.read())
        elif kind not in _LISTS and not _LAYOUT.fullmatch(kind):
            yield piece(named("chunk", inner.read(0, 4) if kind == b"LIST" else kind), inner)
    yield from unless_blank(pieces.PADDING, *padding)
    yield from unless_blank(pieces.AFTER_THE_END, file.part(place))
