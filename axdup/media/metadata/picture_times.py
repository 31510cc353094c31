"""Where each format of picture keeps its times. Each function yields them, the best first."""

import io
import struct
from collections.abc import Iterator

from PIL.ExifTags import IFD, Base

from axdup.media.containers.spans import Span
from axdup.media.metadata import exif, xmp
from axdup.model.assets import Moment

Moments = Iterator[Moment | None]

_APP1 = 0xE1
_EXIF = b"Exif\0\0"
_XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"
_XMP_CHUNK = b"XML:com.adobe.xmp\0"
_CANON_TAGS = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_TIME_TAGS = {tag for tags in exif.TIMES for tag in tags}
_LONGEST_TIME = 32  # bytes
_MOST_ENTRIES = 1000  # in a directory of tags


def in_jpeg(file: Span) -> Moments:
    packets = []
    for marker, segment in file.jpeg_segments():
        if marker != _APP1:
            continue
        start = segment.read(0, len(_XMP_SEGMENT))
        if start.startswith(_EXIF):
            yield from _in_exif(segment)
        elif start == _XMP_SEGMENT:
            packets.append(segment.read(len(start)))
    yield from map(in_xmp, packets)


def in_raf(file: Span) -> Moments:
    """Fujifilm's preview has the tags."""
    return in_jpeg(file.part(int.from_bytes(file.read(84, 4))))


def in_png(file: Span) -> Moments:
    packets = []
    for kind, chunk in file.png_chunks():
        if kind == b"eXIf":
            yield from _in_exif(chunk)
        elif kind == b"iTXt" and (text := chunk.read()).startswith(_XMP_CHUNK):
            packets.append(text.removeprefix(_XMP_CHUNK).lstrip(b"\0"))
    yield from map(in_xmp, packets)


def in_webp(file: Span) -> Moments:
    for kind, chunk in file.riff_chunks():
        if kind == b"EXIF":
            yield from _in_exif(chunk)
        elif kind == b"XMP ":
            yield in_xmp(chunk.read())


def in_cr3(file: Span) -> Moments:
    for kind, inner in file.box(b"moov").boxes():
        if kind == b"uuid" and inner.read(0, 16) == _CANON_TAGS:
            yield from _in_exif(inner.part(16).box(b"CMT2"))


def in_jxl(file: Span) -> Moments:
    return _in_exif_item(file.box(b"Exif"))


def in_heif(file: Span) -> Moments:
    """AVIF is laid out in the same way."""
    meta = _in_memory(file.box(b"meta").part(4))
    # The entry of an item is its number, two zero bytes and its type.
    items = meta.box(b"iinf").read()
    if (place := items.find(b"\0\0Exif")) >= 2:
        wanted = int.from_bytes(items[place - 2 : place])
        for number, is_inline, offset, size in _locations(meta.box(b"iloc").read()):
            if number == wanted:
                home = meta.box(b"idat") if is_inline else file
                yield from _in_exif_item(home.part(offset, size))
                return


def in_tiff(tiff: Span) -> Moments:
    """Most RAW files are laid out as a TIFF, and so is EXIF itself."""
    order = "<" if tiff.read(0, 2) == b"II" else ">"

    def number(value: bytes) -> int:
        return int(struct.unpack(f"{order}I", value)[0])

    def directory(offset: int) -> dict[int, tuple[int, bytes]]:
        (count,) = struct.unpack(f"{order}H", tiff.read(offset, 2))
        entries = tiff.read(offset + 2, 12 * min(count, _MOST_ENTRIES))
        unpacked = struct.iter_unpack(f"{order}H2xI4s", entries)
        return {tag: (size, value) for tag, size, value in unpacked}

    def taken(entries: dict[int, tuple[int, bytes]]) -> Moment | None:
        texts: dict[int, bytes] = {}
        for tag in sorted(_TIME_TAGS.intersection(entries)):
            size, value = entries[tag]
            texts[tag] = value if size <= 4 else tiff.read(number(value), min(size, _LONGEST_TIME))
        return exif.taken(texts)

    main = directory(number(tiff.read(4, 4)))
    if IFD.Exif in main:
        yield taken(directory(number(main[IFD.Exif][1])))
    yield taken(main)
    if Base.XMLPacket in main:
        size, value = main[Base.XMLPacket]
        yield in_xmp(tiff.read(number(value), size))


def in_xmp(packet: bytes) -> Moment | None:
    return xmp.tags_of(xmp.parse(packet)).taken


def _in_exif(block: Span) -> Moments:
    try:
        yield from in_tiff(Span(io.BytesIO(block.read().removeprefix(_EXIF))))
    except struct.error:  # the file's XMP may still be whole
        return


def _in_exif_item(item: Span) -> Moments:
    return _in_exif(item.part(4 + int.from_bytes(item.read(0, 4))))


def _in_memory(span: Span) -> Span:
    """To go back in a zip member is to unpack it again from its start."""
    return Span(io.BytesIO(span.read()))


def _locations(table: bytes) -> Iterator[tuple[int, bool, int, int]]:
    """Each item's number, whether it lies in the header, and its first extent's offset and size."""
    stream = io.BytesIO(table)

    def take(size: int) -> int:
        return int.from_bytes(stream.read(size))

    version = take(4) >> 24
    offset_size, length_size = divmod(take(1), 16)
    base_size, index_size = divmod(take(1), 16)
    index_size, number_size = (index_size if version else 0), (4 if version == 2 else 2)
    take(number_size)  # how many there are
    while stream.tell() < len(table):
        number = take(number_size)
        is_inline = version > 0 and take(2) & 15 == 1
        take(2)  # the file that holds it
        base, extents = take(base_size), take(2)
        if extents:
            take(index_size)
            yield number, is_inline, base + take(offset_size), take(length_size)
            stream.read((extents - 1) * (index_size + offset_size + length_size))
