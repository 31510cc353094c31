"""The formats that are a row of pieces: JPEG, PNG, WebP and GIF."""

import re
import struct

from axdup.media.containers import chunks, tiff
from axdup.media.containers.jpeg_segments import END_OF_PICTURE, START_OF_SCAN, all_segments
from axdup.media.containers.spans import Span
from axdup.media.metadata import how_written, tag_blocks, values
from axdup.media.metadata.properties import made
from axdup.media.metadata.tag_blocks import PNG_PROFILE, PNG_XMP, Block, Kind, block_of
from axdup.media.parts.inventory import Inventory, shown, words_in
from axdup.media.parts.nested_blocks import add_block

_APP0, _APP2, _COMMENT = 0xE0, 0xE2, 0xFE
_INDEX, _PICTURES = b"MPF\0", 0xB002
_BY_NAME = (
    tag_blocks.BY_NAME | dict.fromkeys(("icc", "icm", "iccp"), Kind.PROFILE) | {"8bim": Kind.IPTC}
)
# As the XMP specification has them: a property, and the kind of list that it is, if any.
_PNG_TEXTS = {
    "title": ("dc:title", "Alt"),
    "description": ("dc:description", "Alt"),
    "author": ("dc:creator", "Seq"),
    "artist": ("dc:creator", "Seq"),
    "copyright": ("dc:rights", "Alt"),
    "creation time": ("xmp:CreateDate", ""),
}
_WHOLE_DAY = len("2020-01-31")
_SRGB_GAMMA = range(45450, 45460)  # in 100,000ths
_TIMING = "timing of its frames"
_GIF_TEXT, _GIF_CONTROL, _GIF_COMMENT, _GIF_APPLICATION = 0x01, 0xF9, 0xFE, 0xFF


def take_apart_jpeg(data: bytes, found: Inventory) -> None:
    file, used, pieces = Span.whole(data), [(0, 2)], list[Block]()
    is_in_scan, previews = False, []
    for segment in all_segments(file):
        marker, start, end = segment
        used.append((used[-1][1] if is_in_scan else start, end))
        is_in_scan, body = marker == START_OF_SCAN, data[start + 4 : end]
        if marker in how_written.JPEG_TABLES or marker == END_OF_PICTURE:
            continue
        if marker == _COMMENT:
            found.add_comment("JPEG comment", body)
        elif block := tag_blocks.of_jpeg_segment(segment, file):
            if block.kind in (Kind.EXIF, Kind.XMP):
                add_block(block, found)
            else:
                pieces.append(block)
        elif marker == _APP2 and body.startswith(_INDEX):
            with found.taking_apart("an index of pictures", body):
                previews += _previews(body.removeprefix(_INDEX), start + 4 + len(_INDEX))
        elif not how_written.JPEG_SEGMENTS.fullmatch(bytes([marker]) + body):
            kind = f"APP{marker - _APP0}" if 0 <= marker - _APP0 < 16 else f"0x{marker:02x}"
            title = re.match(rb"[A-Za-z][ -~]{2,}", body)
            name = f"JPEG segment {kind} {shown(title[0]) if title else ''}"
            found.add_unless_padding(name.strip(), body)
    for block in tag_blocks.joined(pieces):
        add_block(block, found)
    end = found.add_unused(data, used, "the file")
    if not is_in_scan:  # or it is cut short, which counts as damage
        trailer = data[end:]
        for start, size in sorted(previews, reverse=True):
            if start >= end and data.startswith(b"\xff\xd8", start):
                trailer = trailer[: start - end] + trailer[start - end + size :]
        found.add_trailer(trailer)


def _previews(index: bytes, base: int) -> list[tuple[int, int]]:
    """Where each lies in the file, and its size."""
    order, start = tiff.header(span := Span.whole(index))
    listed = (entry for entry in tiff.entries(span, start, order) if entry.number == _PICTURES)
    table = b"".join(span.read(entry.start, entry.size) for entry in listed)
    entries = struct.iter_unpack(f"{order}III4x", table)
    kinds = how_written.JPEG_PREVIEWS
    return [(base + start, size) for kind, size, start in entries if kind & 0xFFFFFF in kinds]


def take_apart_png(data: bytes, found: Inventory) -> None:
    place, timing, texts, has_exif = 8, [], [], False
    for chunk in chunks.png_chunks(Span.whole(data)):
        kind, place = chunk.kind, chunk.end
        if kind in how_written.PNG_CHUNKS:
            continue
        body = chunk.body.read()
        with found.taking_apart(f"PNG chunk {shown(kind)}", body):
            if kind in chunks.PNG_TEXTS:
                texts.append(chunks.png_text(kind, body))
            elif kind == b"eXIf":
                add_block(block_of(Kind.EXIF, body), found)
                has_exif = True
            elif kind == b"iCCP":
                found.add_profile(chunks.inflated(body.partition(b"\0")[2][1:]))
            elif kind in (b"acTL", b"fcTL"):
                timing.append(body[4:8] if kind == b"acTL" else body[20:24])
            elif not _says_srgb(kind, body):
                found.add(f"PNG chunk {shown(kind)}", body)
    _add_png_texts(texts, has_exif, found)
    if timing:
        found.add(_TIMING, b"".join(timing))
    found.add_trailer(data[place:])


def _says_srgb(kind: bytes, body: bytes) -> bool:
    if kind == b"cHRM":
        return how_written.is_srgb([number / 1e5 for number in struct.unpack(">8I", body)])
    if kind == b"cICP":
        return how_written.is_srgb_code(body[0], body[1])
    return kind == b"gAMA" and int.from_bytes(body) in _SRGB_GAMMA


def _add_png_texts(texts: list[tuple[bytes, bytes]], has_exif: bool, found: Inventory) -> None:
    """ImageMagick repeats as texts what the blocks of EXIF and XMP say."""
    by_key = dict(texts)
    has_exif |= not by_key.keys().isdisjoint((b"Raw profile type exif", b"Raw profile type APP1"))
    packet = by_key.get(PNG_XMP) or chunks.raw_profile(by_key.get(b"Raw profile type xmp", b""))
    for key, text in texts:
        repeats_exif = has_exif and (key.startswith(b"exif:") or key == b"unknown")
        repeats_xmp = any(form % (key, text) in packet for form in (b'%s="%s"', b"<%s>%s<"))
        if not (repeats_exif or repeats_xmp):
            with found.taking_apart(f"PNG text {shown(key)}", text):
                _add_png_text(key, text, found)


def _add_png_text(key: bytes, text: bytes, found: Inventory) -> None:
    name, word = f"PNG text {shown(key)}", key.decode("latin-1")
    target, kind = _PNG_TEXTS.get(word.lower(), ("", ""))
    words = words_in(text) if target else None
    if key == PNG_XMP:
        found.add_xmp(text)
    elif key.startswith(PNG_PROFILE):
        _add_named(word.rpartition(" ")[2], chunks.raw_profile(text), name, found)
    elif word.lower() == "comment":
        found.add_comment(name, text)
    elif words and (kind or (len(words) >= _WHOLE_DAY and values.is_all_a_moment(words))):
        moment = None if kind else values.moment(words)
        found.add_tags([(made(target, moment.time.isoformat() if moment else words, kind), name)])
    elif not how_written.PNG_TEXTS.fullmatch(word):
        found.add_unless_padding(name, text)


def _add_named(title: str, data: bytes, name: str, found: Inventory) -> None:
    if (kind := _BY_NAME.get(title.lower())) is None:
        found.add_unless_padding(name, data)
    else:
        is_wrapped = kind is Kind.IPTC and data.startswith(b"8BIM")
        add_block(block_of(Kind.PHOTOSHOP if is_wrapped else kind, data), found)


def take_apart_webp(data: bytes, found: Inventory) -> None:
    place, end, timing = 12, 8 + int.from_bytes(data[4:8], "little"), []
    for kind, body, start, _, following in chunks.riff_chunks(Span.whole(data), {b"ANMF": 16}):
        if start + 8 > end:
            break
        place = following
        if kind in (b"ANIM", b"ANMF"):
            timing.append(body.read(0, 6) if kind == b"ANIM" else body.read(12, 3))
        elif kind not in how_written.WEBP_CHUNKS:
            _add_named(
                kind.decode("latin-1").strip(), body.read(), f"WebP chunk {shown(kind)}", found
            )
    if timing:
        found.add(_TIMING, b"".join(timing))
    found.add_trailer(data[place:])


def take_apart_gif(data: bytes, found: Inventory) -> None:
    place, frames, timing = 13 + _palette_size(data[10]), 0, []
    while (kind := data[place : place + 1]) in (b",", b"!"):
        if kind == b",":
            _, place = _sub_blocks(data, place + 11 + _palette_size(data[place + 9]))
            frames += 1
            continue
        label, start = data[place + 1], place + 2
        body, place = _sub_blocks(data, start)
        if label == _GIF_CONTROL:
            timing.append(body[1:3])
        elif label == _GIF_COMMENT:
            found.add_comment("GIF comment", body)
        elif label == _GIF_APPLICATION and body.startswith(b"XMP DataXMP"):
            found.add_xmp(data[start + 12 : place - 258])  # a ramp of sizes leads readers past it
        elif label == _GIF_APPLICATION and body.startswith(b"ICCRGBG1012"):
            found.add_profile(body[11:])
        elif label != _GIF_APPLICATION:
            found.add("GIF text" if label == _GIF_TEXT else f"GIF extension {label}", body)
        elif how_written.GIF_APPLICATIONS.fullmatch(body):
            timing.append(body if body.startswith(b"NETSCAPE") else b"")
        else:
            found.add(f"GIF extension {shown(body[:11])}", body)
    if frames > 1:
        found.add(_TIMING, b"".join(timing))
    found.add_trailer(data[place:].removeprefix(b";"))


def _palette_size(flags: int) -> int:
    return 3 << (flags & 7) + 1 if flags & 0x80 else 0


def _sub_blocks(data: bytes, place: int) -> tuple[bytes, int]:
    """Their contents, and where they end."""
    pieces = []
    while size := data[place]:
        pieces.append(data[place + 1 : place + 1 + size])
        place += 1 + size
    return b"".join(pieces), place + 1
