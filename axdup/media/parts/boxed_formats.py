"""The formats that are made of boxes: HEIF and AVIF, JPEG 2000 and JPEG XL."""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from axdup.media.containers import heif
from axdup.media.containers.boxes import box, boxes
from axdup.media.metadata import how_written
from axdup.media.metadata.tag_blocks import ADOBE_XMP, JP2_EXIF
from axdup.media.parts import iptc_properties, nested_blocks
from axdup.media.parts.inventory import Inventory, shown
from axdup.media.pictures import jxl

_ALPHA = b"auxid:1\0", b"auxiliary:alpha\0"
_ENCODERS_MARGIN = 64  # pixels; they add up to so many, and crop them again
_JP2_IPTC = bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38")
_JP2_PLAIN_COLOURS = 16, 17, 18  # sRGB, its greys and its YCC
_J2K_TILE, _J2K_DATA, _J2K_END, _J2K_COMMENT = 0xFF90, 0xFF93, 0xFFD9, 0xFF64


class _Item(NamedTuple):
    kind: bytes
    about: bytes  # its name, and the type of what it holds


def take_apart_heif(data: bytes, found: Inventory) -> None:
    meta = box(data, b"meta")
    own = bytes(box(meta, b"idat"))
    primary = int.from_bytes(box(meta, b"pitm")[4:])
    items, links = dict(_items(box(meta, b"iinf"))), _links(box(meta, b"iref"))
    # Transparency is judged with the pixels. So are the tiles, and thumbnails do not count.
    shown_items = {primary, *(n for n in items if primary in links[b"thmb", n])}
    shown_items |= {n for n in _alpha_planes(meta) if shown_items & set(links[b"auxl", n])}
    if all(items[n].kind != b"iovl" for n in shown_items):  # an overlay may cover things up
        shown_items.update(*(links[b"dimg", n] for n in list(shown_items)))
    used = []
    for number, is_own, spans in _locations(bytes(box(meta, b"iloc")), len(data)):
        used += [] if is_own else spans
        if number not in shown_items:
            content = b"".join((own if is_own else data)[start:end] for start, end in spans)
            is_of_picture = primary in (links[b"cdsc", number] or [primary])
            _add_item(items[number], content, is_of_picture, found)
    listed = box(meta, b"iprp", b"ipco")
    for kind, inner in *boxes(meta), *boxes(listed):
        if kind == b"colr":
            _add_colours(bytes(inner), found)
        elif kind == b"clap":
            _add_crop(inner, listed, data, found)
        elif kind not in (b"idat", b"iprp"):
            _add_box(kind, inner, found)
    end = 0
    for kind, start, contents, end in _spans(data):
        used.append((start, contents if kind == b"mdat" else end))
        if kind not in (b"meta", b"mdat"):
            _add_box(kind, data[contents:end], found)
    found.add_trailer(data[max(end, found.add_unused(data, [*used, (end, end)], "the file")) :])


def _spans(data: bytes) -> Iterator[tuple[bytes, int, int, int]]:
    """Each box that is whole: its type, its start, the start of its contents, and its end."""
    start = 0
    for kind, inner in boxes(data):
        size, header = int.from_bytes(data[start : start + 4]), 8
        if size == 1:
            size, header = int.from_bytes(data[start + 8 : start + 16]), 16
        if size > header + len(inner) or not kind.isascii() or not kind.decode().isprintable():
            return
        yield kind, start, start + header, start + header + len(inner)
        start += header + len(inner)


def _add_box(kind: bytes, inner: bytes | memoryview, found: Inventory) -> None:
    if kind not in how_written.PICTURE_BOXES:
        found.add_unless_padding(found.extra or f"box {shown(kind)}", bytes(inner))


def _items(table: memoryview) -> Iterator[tuple[int, _Item]]:
    for _, entry in boxes(table[8 if table[0] else 6 :]):
        after = 8 if entry[0] > 2 else 6  # its number
        kind, about = entry[after + 2 : after + 6], entry[after + 6 :]
        yield int.from_bytes(entry[4:after]), _Item(bytes(kind), bytes(about))


def _links(table: memoryview) -> dict[tuple[bytes, int], list[int]]:
    """By the kind of link, and the item that it is from."""
    links: dict[tuple[bytes, int], list[int]] = defaultdict(list)
    size = 4 if table and table[0] else 2
    for kind, inner in boxes(table[4:]):
        targets = range(size + 2, len(inner), size)
        numbers = [int.from_bytes(inner[place : place + size]) for place in targets]
        links[kind, int.from_bytes(inner[:size])] += numbers
    return links


def _alpha_planes(meta: memoryview) -> Iterator[int]:
    for item, kind, inner in heif.properties_by_item(meta):
        if kind == b"auxC" and any(name in bytes(inner) for name in _ALPHA):
            yield item


def _locations(table: bytes, last: int) -> Iterator[tuple[int, bool, list[tuple[int, int]]]]:
    """Each item, whether it lies in the `idat` box and not in the file, and its spans there."""
    version, stream = table[0], io.BytesIO(table[6:])

    def take(size: int) -> int:
        if len(read := stream.read(size)) < size:
            raise ValueError("The table of locations is cut short")
        return int.from_bytes(read)

    offset_size, length_size = divmod(table[4], 16)
    base_size, index_size = divmod(table[5], 16)
    for _ in range(take(4 if version == 2 else 2)):
        number, method = take(4 if version == 2 else 2), take(2) & 15 if version else 0
        if take(2) or method > 1:
            raise ValueError("An item lies elsewhere")
        base, spans = take(base_size), []
        for _ in range(take(2)):
            take(index_size if version else 0)
            start, length = base + take(offset_size), take(length_size)
            spans.append((start, start + length if length else last))
        yield number, method == 1, spans


def _add_item(item: _Item, content: bytes, is_of_picture: bool, found: Inventory) -> None:
    if item.kind == b"Exif" and is_of_picture:
        nested_blocks.add_exif(content[4 + int.from_bytes(content[:4]) :], found)
    elif item.kind == b"mime" and b"application/rdf+xml" in item.about and is_of_picture:
        found.add_xmp(content)
    else:
        found.add(found.extra or f"a further item of type {shown(item.kind)}", content)


def _add_colours(inner: bytes, found: Inventory) -> None:
    if inner[:4] in (b"prof", b"rICC"):
        found.add_profile(inner[4:])
    elif not how_written.is_srgb_code(*struct.unpack_from(">HH", inner, 4)):
        found.add("colour space", inner[:8])


def _add_crop(aperture: memoryview, listed: memoryview, data: bytes, found: Inventory) -> None:
    sizes = [struct.unpack_from(">II", size, 4) for kind, size in boxes(listed) if kind == b"ispe"]
    width, per_width, height, per_height = struct.unpack_from(">4I", aperture)
    hidden = max(max(w - width / per_width, h - height / per_height) for w, h in sizes)
    if hidden >= _ENCODERS_MARGIN:
        found.add("pixels that a crop hides", bytes(box(data, b"mdat")))


def take_apart_jpeg_2000(data: bytes, found: Inventory) -> None:
    if data.startswith(b"\xff\x4f"):
        _add_codestream(data, found)
        return
    end, has_picture = 0, False
    for kind, _, start, end in _spans(data):
        inner = data[start:end]
        if kind == b"jp2c" and not has_picture:
            _add_codestream(inner, found)
            has_picture = True
        elif kind == b"jp2h":
            _add_jp2_header(inner, found)
        elif kind == b"uuid" and inner.startswith(JP2_EXIF):
            nested_blocks.add_exif(inner[16:], found)
        elif kind == b"uuid" and inner.startswith(ADOBE_XMP):
            found.add_xmp(inner[16:])
        elif kind == b"uuid" and inner.startswith(_JP2_IPTC):
            iptc_properties.add_iptc(inner[16:], found)
        else:
            _add_box(kind, inner, found)
    found.add_trailer(data[end:])


def _add_jp2_header(header: bytes, found: Inventory) -> None:
    for kind, inner in boxes(header):
        if kind != b"colr":
            _add_box(kind, inner, found)
        elif inner[0] != 1:
            found.add_profile(bytes(inner[3:]))
        elif int.from_bytes(inner[3:7]) not in _JP2_PLAIN_COLOURS:
            found.add("colour space", bytes(inner))


def _add_codestream(stream: bytes, found: Inventory) -> None:
    place = tile_end = 2
    while (marker := struct.unpack_from(">H", stream, place)[0]) != _J2K_END:
        end = place + 2 + int.from_bytes(stream[place + 2 : place + 4])
        if marker == _J2K_COMMENT:
            found.add_comment("JPEG 2000 comment", stream[place + 6 : end])
        elif marker == _J2K_TILE:
            tile_end = place + int.from_bytes(stream[place + 6 : place + 10])
        elif marker == _J2K_DATA:
            end = tile_end if tile_end > place else stream.index(b"\xff\xd9", place)
        place = end
    found.add_trailer(stream[place + 2 :])


def take_apart_jxl(data: bytes, found: Inventory) -> None:
    end, stream = (len(data), data) if data.startswith(b"\xff\x0a") else (0, b"")
    for kind, _, start, end in () if stream else _spans(data):
        kind, inner = jxl.unpacked(kind, memoryview(data)[start:end])
        if kind in (b"jxlc", b"jxlp"):
            stream += inner[4 if kind == b"jxlp" else 0 :]
        elif kind == b"Exif":
            nested_blocks.add_exif(bytes(inner[4 + int.from_bytes(inner[:4]) :]), found)
        elif kind == b"xml ":
            found.add_xmp(bytes(inner))
        else:
            _add_box(kind, inner, found)
    if not jxl.is_plain(stream):
        found.add("colour profile, timing or further channels", stream)
    if not jxl.needs_last_byte(stream):
        found.add("bytes after the picture's end", stream)
    found.add_trailer(data[end:])
