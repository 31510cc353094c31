"""Where each format of picture keeps its EXIF, IPTC and XMP.

Its date, its tags and its parts all come from these blocks. We read them ourselves, to account for
every byte. Exiv2 knows more formats, but is under the GPL, and every install would need it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from axdup.media.containers import chunks, heif, photoshop
from axdup.media.containers.boxes import ADOBE_XMP, box, boxes, unpacked, uuid_box
from axdup.media.containers.jpeg_segments import START_OF_SCAN, Segment, segments
from axdup.media.containers.spans import Span
from axdup.media.containers.tiff import Directory


class Kind(Enum):
    EXIF = auto()
    SHOT = auto()  # two directories of EXIF, which a CR3 file has as blocks of their own
    GPS = auto()
    IPTC = auto()
    XMP = auto()
    MORE_XMP = auto()  # a piece of a second packet, for what does not fit one segment of a JPEG
    PHOTOSHOP = auto()  # resources, some of which are blocks
    PROFILE = auto()  # of colours
    TIME = auto()  # a PNG's text that says when it was made


class Block(NamedTuple):
    kind: Kind
    span: Span


PNG_XMP, PNG_PROFILE = b"XML:com.adobe.xmp", b"Raw profile type "
_PNG_TIMES = b"Creation Time", b"exif:DateTimeOriginal"
TIFF_XMP, _TIFF_IPTC = 700, 33723
IN_TIFF = {TIFF_XMP: Kind.XMP, _TIFF_IPTC: Kind.IPTC, 34377: Kind.PHOTOSHOP, 34675: Kind.PROFILE}
IN_PHOTOSHOP = {0x404: Kind.IPTC, 0x40F: Kind.PROFILE, 0x422: Kind.EXIF, 0x424: Kind.XMP}
_JP2_EXIF, _JP2_IPTC = b"JpgTiffExif->JP2", bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38")
IN_JPEG_2000 = {_JP2_EXIF: Kind.EXIF, ADOBE_XMP: Kind.XMP, _JP2_IPTC: Kind.IPTC}  # by UUID
# The chunks of a WebP, and ImageMagick's texts in a PNG, in lower case.
BY_NAME = {"exif": Kind.EXIF, "app1": Kind.EXIF, "xmp": Kind.XMP, "iptc": Kind.IPTC}
_IN_JPEG = {  # by marker, and how the segment starts
    0xE1: {
        b"Exif\0": Kind.EXIF,
        b"http://ns.adobe.com/xap/1.0/\0": Kind.XMP,
        b"http://ns.adobe.com/xmp/extension/\0": Kind.MORE_XMP,
    },
    0xE2: {b"ICC_PROFILE\0": Kind.PROFILE},
    0xED: {b"Photoshop 3.0\0": Kind.PHOTOSHOP},
}
_CANON_TAGS = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_IN_CR3 = {b"CMT1": Kind.EXIF, b"CMT2": Kind.SHOT, b"CMT4": Kind.GPS}
_LAYOUTS = {  # those that have their tags in the header, by how they start
    "JPEG": rb"\xff\xd8",
    "TIFF": rb"II|MM",  # and most RAW files
    "PNG": rb"\x89PNG",
    "RAF": rb"FUJIFILM",
    "WEBP": rb"RIFF.*WEBP\Z",
    "JXL": rb".{4}JXL ",
    "CR3": rb".{4}ftypcrx ",
    "HEIF": rb".{4}ftyp(hei|hev|mif|msf|avi)",
}
_LAYOUT = re.compile(
    b"|".join(b"(?P<%s>%s)" % (name.encode(), start) for name, start in _LAYOUTS.items()), re.DOTALL
)


def layout_of(file: Span) -> str:
    match = _LAYOUT.match(file.read(0, 12))
    return (match and match.lastgroup) or ""


def blocks_of(file: Span, layout: str) -> Iterator[Block]:
    """`layout` is from `layout_of`, or a format as Pillow names it.

    Of an open file, only those that may have its date.
    """
    return _FINDERS[layout](file) if layout in _FINDERS else iter(())


def block_of(kind: Kind, data: bytes | Span) -> Block:
    """EXIF loses the words that a JPEG has before it, which programs copy into other formats."""
    span = data if isinstance(data, Span) else Span.whole(data)
    if kind is Kind.EXIF:
        span = span.in_memory()
        while span.read(0, 5) == b"Exif\0":
            span = span.part(6)
    return Block(kind, span)


def of_jpeg_segment(segment: Segment, file: Span) -> Block | None:
    """Any but EXIF and XMP is only a piece, for `joined`."""
    for start, kind in _IN_JPEG.get(segment.marker, {}).items():
        body = file.part(segment.start + 4, segment.end - segment.start - 4)
        if body.read(0, len(start)) == start:
            return block_of(kind, body if kind is Kind.EXIF else body.part(len(start)))
    return None


def joined(pieces: Iterable[Block]) -> Iterator[Block]:
    by_kind: dict[Kind, list[bytes]] = defaultdict(list)
    packets: dict[bytes, list[bytes]] = defaultdict(list)
    for kind, span in pieces:
        if kind is Kind.MORE_XMP:  # its packet's name and size, and then its own place
            packets[span.read(0, 32)].append(span.read(36))
        else:
            by_kind[kind].append(span.read())
    for packet in packets.values():
        yield block_of(Kind.XMP, b"".join(piece[4:] for piece in sorted(packet)))
    if profile := sorted(by_kind[Kind.PROFILE]):  # each starts with its place, and their number
        yield block_of(Kind.PROFILE, b"".join(piece[2:] for piece in profile))
    if resources := by_kind[Kind.PHOTOSHOP]:
        yield block_of(Kind.PHOTOSHOP, b"".join(resources))


def _in_jpeg(file: Span) -> Iterator[Block]:
    pieces = []
    for block in filter(None, (of_jpeg_segment(segment, file) for segment in segments(file))):
        if block.kind in (Kind.EXIF, Kind.XMP):
            yield block
        elif file.is_in_memory:
            pieces.append(block)
    for block in joined(pieces):
        if block.kind is Kind.PHOTOSHOP:
            yield from (found for found in _in_resources(block.span) if found.kind is Kind.IPTC)
        else:
            yield block


def fuji_preview(file: Span) -> Span:
    """It has the tags of a RAF file."""
    preview = file.part(file.number(84, 4), file.number(88, 4))
    if layout_of(preview) != "JPEG":
        raise ValueError("It has no preview")
    return preview


def _in_raf(file: Span) -> Iterator[Block]:
    yield from _in_jpeg(preview := fuji_preview(file))
    if file.is_in_memory and all(found.marker != START_OF_SCAN for found in segments(preview)):
        raise ValueError("Its preview breaks off among its tags")


def _in_png(file: Span) -> Iterator[Block]:
    """ImageMagick's texts count only where the block itself is missing."""
    kinds, profiles = set(), {}
    for chunk in chunks.png_chunks(file):
        if chunk.kind == b"eXIf":
            kinds.add(Kind.EXIF)
            yield block_of(Kind.EXIF, chunk.body)
        if chunk.kind not in chunks.PNG_TEXTS:
            continue
        key = (body := chunk.body.read()).partition(b"\0")[0]
        if key == PNG_XMP:
            kinds.add(Kind.XMP)
            yield block_of(Kind.XMP, chunks.png_text(chunk.kind, body)[1])
        elif key in _PNG_TIMES:
            yield block_of(Kind.TIME, chunks.png_text(chunk.kind, body)[1])
        elif key.startswith(PNG_PROFILE):
            profiles[key.removeprefix(PNG_PROFILE).decode("latin-1").lower()] = chunk.kind, body
    for name, kind in BY_NAME.items():
        if name in profiles and kind not in kinds:
            kinds.add(kind)
            yield block_of(kind, chunks.raw_profile(chunks.png_text(*profiles[name])[1]))


def _in_webp(file: Span) -> Iterator[Block]:
    for chunk in chunks.riff_chunks(file, {}):
        if chunk.kind == b"EXIF":
            yield block_of(Kind.EXIF, chunk.body)
        elif chunk.kind == b"XMP ":
            yield Block(Kind.XMP, chunk.body)


def _in_tiff(file: Span) -> Iterator[Block]:
    yield Block(Kind.EXIF, file)
    for number, entry in Directory.first(file).entries.items():
        if number in (_TIFF_IPTC, TIFF_XMP):
            yield Block(IN_TIFF[number], file.part(entry.start, entry.size))


def _in_resources(block: Span) -> Iterator[Block]:
    for number, _, data, _ in photoshop.resources(block.read()):
        if kind := IN_PHOTOSHOP.get(number):
            yield block_of(kind, data)


def _in_psd(file: Span) -> Iterator[Block]:
    _, resources, _, _ = photoshop.psd_sections(file)
    return _in_resources(resources)


def _in_cr3(file: Span) -> Iterator[Block]:
    if not (canon := uuid_box(box(file, b"moov"), _CANON_TAGS)):
        raise ValueError("It has no tags")
    for name, inner in boxes(canon):
        if name in _IN_CR3:
            yield Block(_IN_CR3[name], inner.in_memory())
    if file.is_in_memory and (packet := uuid_box(file, ADOBE_XMP)):
        yield Block(Kind.XMP, packet)


def _exif_item(content: Span) -> Block:
    """It starts with how much to skip, which some writers get wrong."""
    rest = content.part(4 + content.number(0, 4))
    return block_of(Kind.EXIF, rest if rest.size > 4 else content.part(4))


def of_heif_item(item: heif.Item, content: Span) -> Block:
    """For one that `has_tags`."""
    return _exif_item(content) if item.kind == b"Exif" else Block(Kind.XMP, content)


def has_tags(item: heif.Item) -> bool:
    return item.kind == b"Exif" or (item.kind == b"mime" and b"application/rdf+xml" in item.about)


def is_about(picture: int, item: int, links: heif.Links) -> bool:
    return picture in (links[b"cdsc", item] or [picture])


def _in_heif(file: Span) -> Iterator[Block]:
    meta = heif.meta_of(file)
    listed = heif.items(meta, skip_to_tags=True)
    if items := {number: item for number, item in listed.items() if has_tags(item)}:
        picture, links = heif.primary(meta), heif.links(meta)
        for place in heif.locations(file, meta, items):
            if is_about(picture, place.item, links):
                yield of_heif_item(items[place.item], place.content())


def of_jxl_box(kind: bytes, inner: Span) -> Block | None:
    if kind == b"Exif":
        return _exif_item(inner)
    return Block(Kind.XMP, inner) if kind == b"xml " else None


def _in_jxl(file: Span) -> Iterator[Block]:
    for kind, inner in boxes(file) if layout_of(file) == "JXL" else ():
        is_wanted = kind != b"brob" or inner.read(0, 4) in (b"Exif", b"xml ")
        if is_wanted and (block := of_jxl_box(*unpacked(kind, inner))):
            yield block


def _anywhere(file: Span) -> Iterator[Block]:
    """GIF and JPEG 2000, which programs give a packet in several ways."""
    if exif := uuid_box(file, _JP2_EXIF):
        yield block_of(Kind.EXIF, exif)
    data, last = file.read(), b"</x:xmpmeta>"
    if 0 <= (start := data.find(b"<x:xmpmeta")) < (end := data.find(last)):
        yield Block(Kind.XMP, file.part(start, end + len(last) - start))


_FINDERS: dict[str, Callable[[Span], Iterator[Block]]] = {
    "JPEG": _in_jpeg,
    "MPO": _in_jpeg,
    "RAF": _in_raf,
    "PNG": _in_png,
    "WEBP": _in_webp,
    "TIFF": _in_tiff,
    "PSD": _in_psd,
    "CR3": _in_cr3,
    "HEIF": _in_heif,
    "AVIF": _in_heif,
    "JXL": _in_jxl,
    "GIF": _anywhere,
    "JPEG2000": _anywhere,
}
