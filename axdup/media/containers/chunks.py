"""The chunks of which a PNG is made, and those of RIFF, as in WebP and AVI."""

import zlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from axdup.media.containers.spans import Span

PNG_TEXTS = b"tEXt", b"zTXt", b"iTXt"
_LARGEST_TEXT = 64 * 2**20


class Chunk(NamedTuple):
    kind: bytes
    body: Span
    start: int
    size: int  # of its body, as it claims
    end: int  # where the next one starts


def riff_chunks(file: Span, holders: Mapping[bytes, int], place: int = 12) -> Iterator[Chunk]:
    """The chunks in one of the `holders` follow it, after so many bytes of its own.

    A holder's kind may include its type, as in "LISThdrl".
    """
    for _ in range(file.most_pieces):
        if len(head := file.read(place, 12)) < 8:
            return
        typed, size = head[:4] + head[8:], int.from_bytes(head[4:8], "little")
        kind = typed if typed in holders else head[:4]
        start, place = place, place + 8 + holders.get(kind, size + size % 2)
        yield Chunk(kind, file.part(start + 8, size), start, size, place)


def png_chunks(file: Span) -> Iterator[Chunk]:
    place = 8
    for _ in range(file.most_pieces):
        if place + 12 > file.size or len(head := file.read(place, 8)) < 8:
            return
        kind, size = head[4:], int.from_bytes(head[:4])
        if not (kind.isalpha() or file.is_in_memory):  # a look at a header has lost its way
            return
        start, place = place, place + 12 + size
        yield Chunk(kind, file.part(start + 8, size), start, size, place)
        if kind == b"IEND":
            return


def has_right_checksum(png: Span, chunk: Chunk) -> bool:
    return zlib.crc32(chunk.kind + chunk.body.read()) == png.number(chunk.end - 4, 4)


def _is_compressed(kind: bytes, text_chunk: bytes) -> bool:
    return kind == b"zTXt" or (kind == b"iTXt" and text_chunk.partition(b"\0")[2][:1] != b"\0")


def png_text(kind: bytes, body: bytes) -> tuple[bytes, bytes]:
    """Its key and its text."""
    key, _, text = body.partition(b"\0")
    if kind == b"zTXt":
        text = text[1:]
    elif kind == b"iTXt":
        _, _, text = text[2:].split(b"\0", 2)  # its language, and the key in that
    return key, inflated(text) if _is_compressed(kind, body) else text


def inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    whole = inflater.decompress(data, _LARGEST_TEXT)
    if not inflater.eof or inflater.unused_data:
        raise ValueError("It is too large, or broken")
    return whole


def raw_profile(text: bytes) -> bytes:
    """A block in a text, as ImageMagick writes it: three lines of header, and then hexadecimal."""
    return bytes.fromhex("".join(text.decode().split("\n")[3:]))
