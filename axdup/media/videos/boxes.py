"""What an MP4 or MOV file has in boxes that FFmpeg passes over, and that a remux therefore drops.

A box counts unless it is known to hold nothing of its own, since every maker invents more.
"""

from collections.abc import Collection, Iterator

from blake3 import blake3

from axdup.media.capture.spans import Span

DOLBY_VISION, PROJECTION, STEREO_3D = "Dolby Vision", "spherical projection", "stereo 3D"
OTHER_TAGS, _MAKERS_DATA = "other tags", "maker's data"

_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_SPHERICAL_UUID = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
_DEEPEST = 6
_HOLDERS = (b"moov", b"trak", b"udta", b"meta", b"ilst")
_OF_TAGS = (b"udta", b"meta", b"ilst")
_PASSED = {
    *b"ftyp mdat free skip wide moof mfra sidx ssix styp prft pdin".split(),  # the file's layout
    *b"mvhd iods mvex tkhd edts tref tapt trgr load hdlr keys".split(),  # that of its tracks
    *b"name tsel kind hinf hnti WLOC LOOP SelO AllF".split(),  # hints for a player
    *b"\xa9too \xa9swr \xa9enc beam gsst gstd".split(),  # marks of the program that wrote it
    *b"XMP_ loci trkn disk gnre covr chpl".split(),  # read as tags, a cover picture or chapters
}
# In the description of a track's samples.
_FEATURES = {
    b"dvcC": DOLBY_VISION,
    b"dvvC": DOLBY_VISION,
    b"dvwC": DOLBY_VISION,
    b"sv3d": PROJECTION,
    b"vexu": STEREO_3D,
    b"lhvC": STEREO_3D,
    b"SA3D": "spatial sound",
}
_TEXT_STARTS = (0, 4, 6)  # bytes before the text of a tag, in its several forms


def xmp_packet(file: Span) -> bytes:
    """Where MP4 keeps it, or else where QuickTime does."""
    for kind, inner in file.boxes():
        if kind == b"uuid" and inner.read(0, 16) == _XMP_UUID:
            return inner.read(16)
    return file.box(b"moov").box(b"udta").box(b"XMP_").read()


def unread(file: Span, texts: Collection[str]) -> Iterator[tuple[str, str]]:
    """The name of each as an asset, and a digest. `texts` are the tags that FFmpeg has read."""
    return _unread(file, {text.encode() for text in texts if text}, ())


def _unread(span: Span, texts: set[bytes], path: tuple[bytes, ...]) -> Iterator[tuple[str, str]]:
    is_tag = bool(path) and path[-1] in _OF_TAGS
    for kind, inner in _parts(span):
        uuid = inner.read(0, 16) if kind == b"uuid" else None
        if kind in _HOLDERS and len(path) < _DEEPEST:
            has_version = kind == b"meta" and inner.read(0, 4) == bytes(4)
            yield from _unread(inner.part(4 if has_version else 0), texts, (*path, kind))
        elif kind == b"mdia":
            described = inner.box(b"minf").box(b"stbl").box(b"stsd").read()
            yield from ((name, "") for mark, name in _FEATURES.items() if mark in described)
        elif uuid == _SPHERICAL_UUID:
            yield PROJECTION, ""
        elif kind in _PASSED or uuid == _XMP_UUID or (is_tag and _is_read(inner, texts)):
            continue
        elif digest := _digest(inner):
            yield OTHER_TAGS if is_tag else _MAKERS_DATA, digest


def _parts(span: Span) -> Iterator[tuple[bytes, Span]]:
    """All its boxes, however many, and then whatever follows them."""
    while boxes := list(span.boxes()):
        yield from boxes
        _, last = boxes[-1]
        span = span.part(last.end - span.start)
    yield b"", span


def _is_read(tag: Span, texts: set[bytes]) -> bool:
    values = [inner.read(8) for kind, inner in tag.boxes() if kind == b"data"]
    if values:
        return all(not value or value.strip(b"\0 ") in texts for value in values)
    written = tag.read()
    return any(written[start:].strip(b"\0 ") in texts for start in _TEXT_STARTS)


def _digest(span: Span) -> str:
    """Empty if it has only zeros, which are padding."""
    hasher, place, is_blank = blake3(), 0, True
    while chunk := span.read(place):
        hasher.update(chunk)
        place += len(chunk)
        is_blank = is_blank and chunk.count(0) == len(chunk)
    return "" if is_blank else hasher.hexdigest()
