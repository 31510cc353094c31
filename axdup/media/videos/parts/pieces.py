"""What the readers of containers give: every piece that is not just the file's layout."""

from collections.abc import Iterable
from typing import NamedTuple

from blake3 import blake3

from axdup.media.containers.spans import Span
from axdup.media.metadata import how_written

XMP = "XMP"
AFTER_THE_END = "bytes after the video's end"
BETWEEN_PACKETS = "bytes between the packets"
UNKNOWN = "bytes that cannot be taken apart"
PADDING = "data in its padding"
DOLBY_VISION, PROJECTION, STEREO_3D = "Dolby Vision", "spherical projection", "stereo 3D"


class Piece(NamedTuple):
    name: str  # for a person
    value: str = ""  # a digest
    texts: tuple[bytes, ...] = ()  # what it may say as a tag, which FFmpeg may then have read


def piece(name: str, span: Span, *texts: bytes) -> Piece:
    hasher = blake3()
    for chunk in _chunks(span):
        hasher.update(chunk)
    return Piece(name, hasher.hexdigest(), texts)


def tag_pieces(name: bytes | str, span: Span, *texts: bytes) -> list[Piece]:
    text = name.decode("latin-1") if isinstance(name, bytes) else name
    is_listed = how_written.VIDEO_TAGS.fullmatch(text.lower())
    return [] if is_listed else [piece(named("tag", text), span, *texts)]


def xmp_piece(span: Span) -> Piece:
    return piece(XMP, span, b"".join(_chunks(span.part(0, 2**25))))


def unless_blank(name: str, *spans: Span) -> list[Piece]:
    """One piece for those of them that have more than padding."""
    return of_chunks(name, (chunk for span in spans for chunk in _chunks(span)))


def of_chunks(name: str, chunks: Iterable[bytes]) -> list[Piece]:
    hasher, is_blank = blake3(), True
    for chunk in chunks:
        if not (how_written.is_padding(chunk) or how_written.VIDEO_PADDING.fullmatch(chunk)):
            hasher.update(chunk)
            is_blank = False
    return [] if is_blank else [Piece(name, hasher.hexdigest())]


def named(what: str, name: bytes | str) -> str:
    """As "the box sefd". A file may give anything as a name."""
    text = name.decode("latin-1") if isinstance(name, bytes) else name
    return f"the {what} " + "".join(c if c.isprintable() else "?" for c in text.strip()[:60])


def _chunks(span: Span) -> Iterable[bytes]:
    place = 0
    while chunk := span.read(place):
        yield chunk
        place += len(chunk)
