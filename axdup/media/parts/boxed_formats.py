"""The formats that are made of boxes: HEIF and AVIF, JPEG 2000 and JPEG XL."""

import struct
from collections.abc import Iterator

from axdup.media.containers import heif
from axdup.media.containers.boxes import Box, box, boxes, unpacked, walk
from axdup.media.containers.spans import Span
from axdup.media.metadata import how_written, tag_blocks
from axdup.media.metadata.tag_blocks import IN_JPEG_2000, block_of
from axdup.media.parts.inventory import Inventory, shown
from axdup.media.parts.nested_blocks import add_block
from axdup.media.pictures import jxl

_ALPHA = b"auxid:1\0", b"auxiliary:alpha\0"
_ENCODERS_MARGIN = 64  # pixels; they add up to so many, and crop them again
_JP2_PLAIN_COLOURS = 16, 17, 18  # sRGB, its greys and its YCC
_J2K_TILE, _J2K_DATA, _J2K_END, _J2K_COMMENT = 0xFF90, 0xFF93, 0xFFD9, 0xFF64


def take_apart_heif(data: bytes, found: Inventory) -> None:
    meta = heif.meta_of(file := Span.whole(data))
    picture, items, links = heif.primary(meta), heif.items(meta), heif.links(meta)
    # Transparency is judged with the pixels. So are the tiles, and thumbnails do not count.
    shown_items = {picture, *(n for n in items if picture in links[b"thmb", n])}
    shown_items |= {n for n in _alpha_planes(meta) if shown_items & set(links[b"auxl", n])}
    if all(items[n].kind != b"iovl" for n in shown_items):  # an overlay may cover things up
        shown_items.update(*(links[b"dimg", n] for n in list(shown_items)))
    used = []
    for place in heif.locations(file, meta):
        content = place.content()
        used += place.extents if place.home is file else []
        if place.item in shown_items:
            continue
        item = items[place.item]
        if tag_blocks.has_tags(item) and tag_blocks.is_about(picture, place.item, links):
            add_block(tag_blocks.of_heif_item(item, content), found)
        else:
            found.add(found.extra or f"a further item of type {shown(item.kind)}", content.read())
    for kind, inner in *boxes(meta), *heif.listed_properties(meta):
        if kind == b"colr":
            _add_colours(inner.read(), found)
        elif kind == b"clap":
            _add_crop(inner.read(), meta, file, found)
        elif kind not in (b"idat", b"iprp"):
            _add_box(kind, inner, found)
    end = 0
    for kind, inner, start, end, _ in _whole_boxes(file):
        used.append((start, inner.start if kind == b"mdat" else end))
        if kind not in (b"meta", b"mdat"):
            _add_box(kind, inner, found)
    found.add_trailer(data[max(end, found.add_unused(data, [*used, (end, end)], "the file")) :])


def _whole_boxes(file: Span) -> Iterator[Box]:
    for found in walk(file):
        is_named = found.kind.isascii() and found.kind.decode().isprintable()
        if found.end > file.size or not is_named:
            return
        yield found


def _add_box(kind: bytes, inner: Span, found: Inventory) -> None:
    if kind not in how_written.PICTURE_BOXES:
        found.add_unless_padding(found.extra or f"box {shown(kind)}", inner.read())


def _alpha_planes(meta: Span) -> Iterator[int]:
    for item, kind, inner in heif.properties_by_item(meta):
        if kind == b"auxC" and any(name in inner.read() for name in _ALPHA):
            yield item


def _add_colours(inner: bytes, found: Inventory) -> None:
    if inner[:4] in (b"prof", b"rICC"):
        found.add_profile(inner[4:])
    elif not how_written.is_srgb_code(*struct.unpack_from(">HH", inner, 4)):
        found.add("colour space", inner[:8])


def _add_crop(aperture: bytes, meta: Span, file: Span, found: Inventory) -> None:
    listed = heif.listed_properties(meta)
    sizes = [struct.unpack(">II", size.read(4, 8)) for kind, size in listed if kind == b"ispe"]
    width, per_width, height, per_height = struct.unpack_from(">4I", aperture)
    hidden = max(max(w - width / per_width, h - height / per_height) for w, h in sizes)
    if hidden >= _ENCODERS_MARGIN:
        found.add("pixels that a crop hides", box(file, b"mdat").read())


def take_apart_jpeg_2000(data: bytes, found: Inventory) -> None:
    if data.startswith(b"\xff\x4f"):
        _add_codestream(data, found)
        return
    end, has_picture = 0, False
    for kind, inner, _, following, _ in _whole_boxes(Span.whole(data)):
        end = following
        if kind == b"jp2c" and not has_picture:
            _add_codestream(inner.read(), found)
            has_picture = True
        elif kind == b"jp2h":
            _add_jp2_header(inner, found)
        elif kind == b"uuid" and (tags := IN_JPEG_2000.get(inner.read(0, 16))):
            add_block(block_of(tags, inner.part(16)), found)
        else:
            _add_box(kind, inner, found)
    found.add_trailer(data[end:])


def _add_jp2_header(header: Span, found: Inventory) -> None:
    for kind, inner in boxes(header):
        if kind != b"colr":
            _add_box(kind, inner, found)
        elif inner.read()[0] != 1:
            found.add_profile(inner.read(3))
        elif inner.number(3, 4) not in _JP2_PLAIN_COLOURS:
            found.add("colour space", inner.read())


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
    for whole in () if stream else _whole_boxes(Span.whole(data)):
        (kind, inner), end = unpacked(whole.kind, whole.body), whole.end
        if kind in (b"jxlc", b"jxlp"):
            stream += inner.read(4 if kind == b"jxlp" else 0)
        elif block := tag_blocks.of_jxl_box(kind, inner):
            add_block(block, found)
        else:
            _add_box(kind, inner, found)
    if not jxl.is_plain(stream):
        found.add("colour profile, timing or further channels", stream)
    if not jxl.needs_last_byte(stream):
        found.add("bytes after the picture's end", stream)
    found.add_trailer(data[end:])
