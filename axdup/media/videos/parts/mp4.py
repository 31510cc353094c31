"""The pieces of an MP4, MOV or 3GP file, which is made of boxes."""

import re
from collections import deque
from collections.abc import Iterator

from axdup.media.containers import boxes
from axdup.media.containers.boxes import box
from axdup.media.containers.spans import Span
from axdup.media.metadata import how_written
from axdup.media.videos.open_video import opened
from axdup.media.videos.parts import pieces
from axdup.media.videos.parts.pieces import Piece, named, piece, tag_pieces, unless_blank, xmp_piece

_SPHERICAL_UUID = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
_DEEPEST = 12
_HOLDERS = b"moov trak edts mdia minf stbl udta meta mvex moof traf wave".split()
_PADDING = b"free", b"skip", b"wide", bytes(4)
_LAYOUT = {
    *b"ftyp mdat mfra sidx ssix styp prft pdin mehd trex trep mfhd tfhd tfdt trun".split(),
    *b"iods elst tref tapt trgr load hdlr keys dinf nmhd gmhd sthd hmhd".split(),
    *b"stts ctts cslg stsc stsz stz2 stco co64 stss stps sdtp sgpd sbgp".split(),
    # What a decoder needs. The colour and the fields are compared with the picture.
    *b"avcC hvcC av1C vpcC vvcC esds d263 glbl pasp btrt colr fiel clap mdcv clli chrm".split(),
    *b"frma mp4a enda chan chnl srat pcmC dOps dac3 dec3 dfLa alac damr".split(),
}
_FEATURES = {
    b"dvcC": pieces.DOLBY_VISION,
    b"dvvC": pieces.DOLBY_VISION,
    b"dvwC": pieces.DOLBY_VISION,
    b"sv3d": pieces.PROJECTION,
    b"st3d": pieces.STEREO_3D,
    b"vexu": pieces.STEREO_3D,
    b"lhvC": pieces.STEREO_3D,
    b"SA3D": "spatial sound",
}
# What follows the times in each header, if nobody has set a speed, a volume, a poster and so on.
_PLAIN_HEADERS = {
    b"mvhd": re.compile(rb"\0\x01\0\0\x01\0.{46}\0{24}.{4}", re.DOTALL),
    b"tkhd": re.compile(rb".{8}(\0\0|\xff\xff)..[\0\x01]\0.*", re.DOTALL),
    b"mdhd": re.compile(rb".*", re.DOTALL),
}
_PLAIN_MIXING = re.compile(rb".{4}(\0*|\0\x40(\x80\0){3})", re.DOTALL)  # in vmhd and smhd
_PLAIN_PLACE = re.compile(rb".{6}\0\0.{12}earth\0\0", re.DOTALL)  # with no name and no notes
_ONE_WRITING = 3600  # seconds, within which the times of headers say no more than the first
_TEXT_STARTS = (0, 4, 6)  # bytes before the text of a tag, in its several forms
_SOUND_HEADERS = {0: 28, 1: 44, 2: 64}  # bytes before the boxes of a description, by its version
_PICTURE_HEADER = 78


def pieces_of(file: Span) -> Iterator[Piece]:
    created, _, _ = boxes.movie_header(b"mvhd", box(file, b"moov", b"mvhd").read())
    yield from _pieces(file, (), created)
    yield from unless_blank(pieces.BETWEEN_PACKETS, *_unused(file))


def _pieces(
    span: Span, path: tuple[bytes, ...], created: int, track: bytes = b""
) -> Iterator[Piece]:
    for kind, inner in _boxes(span):
        uuid = inner.read(0, 16) if kind == b"uuid" else None
        if not kind:
            yield from unless_blank(pieces.UNKNOWN if path else pieces.AFTER_THE_END, inner)
        elif kind in _HOLDERS and len(path) < _DEEPEST:
            inner = boxes.in_movie_meta(inner) if kind == b"meta" else inner
            handler = box(inner, b"hdlr").read(8, 4) if kind == b"mdia" else track
            yield from _pieces(inner, (*path, kind), created, handler)
        elif kind == b"stsd" and len(path) < _DEEPEST:
            for described in _descriptions(inner, track):
                yield from _pieces(described, (*path, kind), created)
        elif kind == b"ilst":
            yield from _listed_tags(inner, box(span, b"keys"))
        elif kind in _PADDING:
            yield from unless_blank(pieces.PADDING, inner)
        elif kind in _PLAIN_HEADERS:
            yield from _header_pieces(kind, inner, created)
        elif kind in (b"vmhd", b"smhd") and _PLAIN_MIXING.fullmatch(inner.read()):
            continue
        elif kind == b"XMP_" or uuid == boxes.ADOBE_XMP:
            yield xmp_piece(inner.part(16 if uuid else 0))
        elif uuid == _SPHERICAL_UUID:
            yield piece(pieces.PROJECTION, inner)
        elif kind in _FEATURES:
            yield piece(_FEATURES[kind], inner)
        elif kind in _LAYOUT or kind in how_written.VIDEO_BOXES:
            continue
        elif path[-1:] == (b"udta",):
            yield from _user_data(kind, inner)
        else:
            yield piece(named("box", kind), inner)


def _boxes(span: Span) -> Iterator[tuple[bytes, Span]]:
    """Those that are whole, and then without a type whatever follows them."""
    end = 0
    for found in boxes.walk(span):
        # A recording may leave its packets open, or a copy cut them short.
        if found.kind != b"mdat" and (found.is_open or found.end > span.size):
            break
        yield found.kind, found.body
        end = found.end
    yield b"", span.part(end)


def _descriptions(table: Span, track: bytes) -> Iterator[Span]:
    """The boxes in those of a picture or a sound. Other tracks count as a whole."""
    for _, entry in boxes.boxes(table.part(8)):
        if track == b"vide":
            yield entry.part(_PICTURE_HEADER)
        elif track == b"soun":
            yield entry.part(_SOUND_HEADERS.get(entry.number(8, 2), 0))


def _header_pieces(kind: bytes, inner: Span, created: int) -> Iterator[Piece]:
    made, changed, rest = boxes.movie_header(kind, inner.read())
    for time in {made, changed} - {0, boxes.FROM_1904_TO_1970}:
        if abs(time - created) > _ONE_WRITING:
            yield Piece("a further date", str(time))
    if not _PLAIN_HEADERS[kind].fullmatch(rest):
        yield Piece("settings for a player", rest.hex())


def _user_data(kind: bytes, inner: Span) -> Iterator[Piece]:
    written = inner.read()
    # FFmpeg reads these as chapters and as a place.
    if kind != b"chpl" and not (kind == b"loci" and _PLAIN_PLACE.fullmatch(written)):
        yield from tag_pieces(kind, inner, *(written[start:] for start in _TEXT_STARTS))


def _listed_tags(tags: Span, keys: Span) -> Iterator[Piece]:
    names = boxes.tag_names(keys)
    for kind, tag in _boxes(tags):
        if not kind or kind in _PADDING:
            yield from unless_blank(pieces.PADDING, tag)
        else:
            name = box(tag, b"name").read(4) or names.get(kind, kind)
            for field, value in _boxes(tag):
                if field not in (b"mean", b"name") and value.read(8 if field == b"data" else 0, 1):
                    yield from tag_pieces(name, value, value.read(8))


def _unused(file: Span) -> Iterator[Span]:
    """The stretches among the packets that no track refers to."""
    top = list(_boxes(file))
    with opened(file.file, ignore_editlist="1") as container:
        if any(kind == b"moof" for kind, _ in top):
            deque(container.demux(), maxlen=0)  # which reads the index of each fragment
        used = deque(
            sorted((entry.pos, entry.size) for s in container.streams for entry in s.index_entries)
        )
    for kind, data in top:
        place = data.start
        while kind == b"mdat" and place < data.end:
            start, size = used.popleft() if used and used[0][0] < data.end else (data.end, 0)
            if start > place:
                yield Span(file.file, place, start)
            place = max(place, start + size)
