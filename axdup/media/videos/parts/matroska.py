"""The pieces of a Matroska or WebM file. The numbers of its elements are those of RFC 9559."""

from collections.abc import Iterator

from axdup.media.containers.ebml import SEGMENT, TAG_NAME, TAG_TEXT, element_header
from axdup.media.containers.spans import Span
from axdup.media.videos.parts import pieces
from axdup.media.videos.parts.pieces import Piece, named, piece, tag_pieces, unless_blank


def _numbers(listed: str) -> set[int]:
    return {int(number, 16) for number in listed.split()}


_VOID, _ADDITIONS = 0xEC, 0x75A1
_TAG_BYTES, _CHAPTER_TITLE = 0x4485, 0x85
_HOLDERS = _numbers(
    "18538067 1549A966 1654AE6B AE E0 E1 1F43B675 A0"  # segment, info, tracks, clusters
    " 1254C367 7373 67C8 1941A469 61A7 1043A770 45B9 B6 80"  # tags, attachments, chapters
)
# What lays the file out or sets up a decoder, and what FFmpeg always reads.
_READ = _numbers(
    "1A45DFA3 114D9B74 1C53BB6B BF"  # header, indexes, checksums
    " 2AD7B1 4489 4461 7BA9 4D80 5741 73A4"  # info
    " D7 73C5 83 B9 88 55AA 9C 6DE7 6DF8 23E383 23314F 55EE 536E 22B59C 22B59D 86 63A2 258688 AA"
    " 56AA 56BB 6D80"  # tracks
    " 9A 9D 53B8 53C0 B0 BA 54B0 54BA 54B2 54B3 2EB524 55B0 B5 78B5 9F 6264"  # picture and sound
    " E7 A7 AB A3 A1 9B FB 75A2"  # clusters
    " 63C0 447A 447B 4484 466E 4660 465C 46AE 467E"  # tags and attachments
    " 45BC 45BD 45DB 45DD 73C4 91 92 98 4598 437C 437D"  # chapters
)
_FEATURES = {0x41E4: pieces.DOLBY_VISION, 0x7670: pieces.PROJECTION}


def pieces_of(file: Span) -> Iterator[Piece]:
    """What a holder holds follows its header, so one pass meets every element."""
    place, end, tag = 0, file.end, b""
    additions: list[Span] = []
    while place < end and (header := element_header(file.read(place, 12))):
        number, size, width = header
        if number in _HOLDERS:
            if number == SEGMENT and size is not None:
                end = min(end, place + width + size)
            place += width
            continue
        if size is None or place + width + size > end:
            break
        inner = file.part(place + width, size)
        place += width + size
        if number == TAG_NAME:
            tag = inner.read()
        elif number in (TAG_TEXT, _TAG_BYTES):
            yield from tag_pieces(tag, inner, inner.read())
        elif number == _CHAPTER_TITLE:
            yield piece("chapters", inner, inner.read())
        elif number == _VOID:
            yield from unless_blank(pieces.PADDING, inner)
        elif number == _ADDITIONS:
            additions.append(inner)
        elif number not in _READ:
            yield piece(_FEATURES.get(number) or named("element", f"{number:X}"), inner)
    yield from unless_blank("additions to its frames", *additions)
    yield from unless_blank(pieces.AFTER_THE_END, file.part(place))
