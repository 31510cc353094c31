"""The pieces of a Flash video: a row of records, of sound, of the picture or of a script."""

from collections.abc import Iterator

from axdup.media.containers.spans import Span
from axdup.media.videos.parts import pieces
from axdup.media.videos.parts.pieces import Piece, tag_pieces, unless_blank

_SOUND, _PICTURE, _SCRIPT = 8, 9, 18
_TAGS = b"\2\0\x0aonMetaData\x08"
_NUMBER, _TRUTH, _TEXT, _END = b"\0", b"\1", b"\2", b"\x09"
_FIRST = 13  # bytes before the first record


def pieces_of(file: Span) -> Iterator[Piece]:
    place = _FIRST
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
    if script.read(0, len(_TAGS)) == _TAGS:
        script = script.part(len(_TAGS) + 4)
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
