"""The pieces of AVI, WMV and Flash files."""

import re
from collections.abc import Iterator

from axdup.media.containers import asf
from axdup.media.containers.chunks import riff_chunks
from axdup.media.containers.spans import Span
from axdup.media.videos.parts import pieces
from axdup.media.videos.parts.pieces import Piece, named, piece, tag_pieces, unless_blank, xmp_piece

_AVI_TYPES = b"AVI ", b"AVIX", b"hdrl", b"strl", b"odml", b"movi", b"rec ", b"INFO"
_AVI_LISTS = {kind + name: len(name) for kind in (b"RIFF", b"LIST") for name in _AVI_TYPES}
# Headers, indexes and packets.
_AVI_LAYOUT = re.compile(
    rb"avih|strh|strf|vprp|dmlh|indx|idx1|ix\d\d|\d\d(ix|d[bc]|wb|pc|tx|sb|__)"
)

_ASF_DESCRIPTION, _ASF_PADDING, _ASF_XMP = 0x75B22633, 0x1806D474, 0xCBCF7ABE
_ASF_STREAM_TAGS = 0xC5F8CBEA, 0x44231C94
_ASF_LAYOUT = {
    *(asf.FILE_PROPERTIES, 0xB7DC0791, 0x14E6A5CB, 0x86D15240, 0x7BF875CE),  # streams and codecs
    *(0x7C4346A9, 0x26F18B5D, 0xD4FED15B, 0xD9AADE20),  # languages, and hints for a server
    *(asf.PACKETS, 0x33000890, 0xD6E229D3, 0xD6E229DF),  # the packets and their indexes
}
_ASF_DESCRIBED = "title", "author", "copyright", "description", "rating"

_SOUND, _PICTURE, _SCRIPT = 8, 9, 18
_FLV_TAGS = b"\2\0\x0aonMetaData\x08"
_NUMBER, _TRUTH, _TEXT, _END = b"\0", b"\1", b"\2", b"\x09"
_FLV_FIRST = 13  # bytes before the first record


def avi_pieces(file: Span) -> Iterator[Piece]:
    """What a list holds follows its header, so one pass meets every chunk."""
    place = end = 0
    padding: list[Span] = []
    for kind, inner, start, size, following in riff_chunks(file, _AVI_LISTS, 0):
        if kind.startswith(b"RIFF"):
            end = start + 8 + size
        if kind not in _AVI_LISTS and start + 8 + size > min(end, file.end):
            break
        place = following
        if kind == b"JUNK":
            padding.append(inner)
        elif kind == b"_PMX":
            yield xmp_piece(inner)
        elif kind.startswith(b"I"):
            yield from tag_pieces(kind, inner, inner.read())
        elif kind not in _AVI_LISTS and not _AVI_LAYOUT.fullmatch(kind):
            yield piece(named("chunk", inner.read(0, 4) if kind == b"LIST" else kind), inner)
    yield from unless_blank(pieces.PADDING, *padding)
    yield from unless_blank(pieces.AFTER_THE_END, file.part(place))


def asf_pieces(file: Span) -> Iterator[Piece]:
    place = 0
    for kind, inner, following in asf.objects(file):
        place = following
        if kind in (_ASF_DESCRIPTION, asf.TAGS, *_ASF_STREAM_TAGS):
            yield from _tag_pieces(kind, inner)
        elif kind == _ASF_PADDING:
            yield from unless_blank(pieces.PADDING, inner)
        elif kind == _ASF_XMP:
            yield xmp_piece(inner)
        elif kind not in _ASF_LAYOUT and kind not in asf.HOLDERS:
            yield piece(named("object", f"{kind:08X}"), inner)
    yield from unless_blank(pieces.AFTER_THE_END, file.part(place))


def _tag_pieces(kind: int, tags: Span) -> Iterator[Piece]:
    for name, value in (
        _described(tags) if kind == _ASF_DESCRIPTION else asf.listed_tags(tags, kind == asf.TAGS)
    ):
        if value.read().strip(b"\0"):
            yield from tag_pieces(name, value, asf.text(value).encode())


def _described(tags: Span) -> Iterator[tuple[str, Span]]:
    place = 2 * len(_ASF_DESCRIBED)
    for number, name in enumerate(_ASF_DESCRIBED):
        yield name, tags.part(place, size := tags.number(2 * number, 2, "little"))
        place += size


def flv_pieces(file: Span) -> Iterator[Piece]:
    """A Flash video is a row of records: of sound, of the picture or of a script."""
    place = _FLV_FIRST
    while (head := file.read(place, 4)) and head[0] in (_SOUND, _PICTURE, _SCRIPT):
        size = int.from_bytes(head[1:])
        if place + 11 + size > file.end:
            break
        if head[0] == _SCRIPT:
            yield from _script(file.part(place + 11, size))
        place += 11 + size + 4
    yield from unless_blank(pieces.AFTER_THE_END, file.part(place))


def _script(script: Span) -> Iterator[Piece]:
    """Its tags, as far as they are plain values, and then the rest as one piece."""
    if script.read(0, len(_FLV_TAGS)) == _FLV_TAGS:
        script = script.part(len(_FLV_TAGS) + 4)
        while True:
            name = script.read(2, script.number(0, 2))
            kind, rest = script.read(2 + len(name), 1), script.part(3 + len(name))
            if kind == _TEXT:
                value = rest.part(2, rest.number(0, 2))
            elif kind in (_NUMBER, _TRUTH):
                value = rest.part(0, 8 if kind == _NUMBER else 1)
            else:
                script = rest if kind == _END else script
                break
            yield from tag_pieces(name, value, value.read())
            script = script.part(value.end - script.start)
    yield from unless_blank("a script", script)
