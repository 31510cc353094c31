"""The boxes of which MP4, MOV, HEIF, AVIF, CR3, JPEG 2000 and JPEG XL files are made."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from axdup.media.containers.spans import Span

ADOBE_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")  # how a `uuid` box of XMP starts
FROM_1904_TO_1970 = 2_082_844_800  # seconds; a movie counts its times from 1904
_LARGEST_UNPACKED = 32 * 2**20  # bytes


class Box(NamedTuple):
    kind: bytes
    body: Span
    start: int
    end: int  # as it claims, which is past the end of a file that is cut short
    is_open: bool  # it gives no size, and takes all that is left


def walk(span: Span) -> Iterator[Box]:
    """They end where the data stops making sense."""
    place = 0
    for _ in range(span.most_pieces):
        if len(head := span.read(place, 8)) < 8:
            return
        stated, header, left = int.from_bytes(head[:4]), 8, span.size - place
        if stated == 1:
            stated, header = span.number(place + 8, 8), 16
        size = stated or left
        if min(size, left) < header:
            return
        body = span.part(place + header, size - header)
        yield Box(head[4:], body, place, place + size, is_open=not stated)
        place += size


def boxes(span: Span) -> Iterator[tuple[bytes, Span]]:
    """The type and the contents of each."""
    return ((found.kind, found.body) for found in walk(span))


def box(span: Span, *path: bytes) -> Span:
    """The contents of the first box at this path, or an empty span."""
    for wanted in path:
        span = next((found.body for found in walk(span) if found.kind == wanted), span.part(0, 0))
    return span


def uuid_box(span: Span, uuid: bytes) -> Span | None:
    found = (inner for kind, inner in boxes(span) if kind == b"uuid")
    return next((inner.part(16) for inner in found if inner.read(0, 16) == uuid), None)


def in_movie_meta(meta: Span) -> Span:
    """Before its boxes, MP4 has a version, and QuickTime none."""
    return meta.part(4) if meta.read(0, 4) == bytes(4) else meta


def tag_names(keys: Span) -> dict[bytes, bytes]:
    """QuickTime lists the names of its tags apart, and gives each value's box a number as type."""
    return {n.to_bytes(4): key.read() for n, (_, key) in enumerate(boxes(keys.part(8)), 1)}


def movie_header(kind: bytes, data: bytes) -> tuple[int, int, bytes]:
    """When a movie or a track was made and changed, and what follows its duration."""
    width = 8 if data[:1] == b"\1" else 4
    made, changed = (int.from_bytes(data[start : start + width]) for start in (4, 4 + width))
    return made, changed, data[4 + 3 * width + (8 if kind == b"tkhd" else 4) :]


def unpacked(kind: bytes, inner: Span) -> tuple[bytes, Span]:
    """JPEG XL may compress a box."""
    if kind != b"brob":
        return kind, inner
    import brotli  # only here, since few files need it

    unpacker = brotli.Decompressor()
    with suppress(brotli.error):
        data = unpacker.process(inner.read(4), output_buffer_limit=_LARGEST_UNPACKED)
        if unpacker.is_finished():
            return inner.read(0, 4), Span.whole(data)
    raise ValueError("A compressed box is too large, or broken")


def is_cut_short(movie: Span) -> bool:
    """Whether its data or its index reaches past the end."""
    return any(found.kind in (b"mdat", b"moov") and found.end > movie.size for found in walk(movie))
