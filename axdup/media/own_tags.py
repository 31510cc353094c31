"""The tags inside a photo or video, read from its header alone, for a new sidecar to start from."""

import re
from typing import IO

from PIL.ExifTags import Base

from axdup.media.containers.boxes import ADOBE_XMP, box, uuid_box
from axdup.media.containers.jpeg_segments import START_OF_SCAN, segments
from axdup.media.containers.spans import Span
from axdup.media.metadata import exif, properties
from axdup.media.metadata.capture_time import capture_time
from axdup.media.metadata.read_tags import embedded_tags
from axdup.media.metadata.tag_blocks import Block, Kind, blocks_of, layout_of
from axdup.media.parts.inventory import Inventory
from axdup.media.parts.nested_blocks import add_block
from axdup.media.worker import this_thread
from axdup.model.assets import Tags
from axdup.model.filetypes import is_picture

_USUAL_HEADER, _LARGEST_HEADER = 2**17, 24 * 2**20  # bytes
_MOST_PIECES = 2**16
_RARE_LAYOUTS = re.compile(rb"(?P<PSD>8BPS)|(?P<GIF>GIF8)|(?P<JPEG2000>.{4}jP  )", re.DOTALL)
_CREDITS = (Base.Artist, "dc:creator", "Seq"), (Base.Copyright, "dc:rights", "Alt")


def own_tags(file: IO[bytes], name: str) -> Tags:
    """As far as they can be read. The file must be seekable."""
    if not is_picture(name):
        return _in_video(file, name)
    file.seek(0)
    header = file.read(_USUAL_HEADER)
    rare = _RARE_LAYOUTS.match(header)
    layout = (rare and rare.lastgroup) or layout_of(Span.whole(header))
    if layout not in ("JPEG", "RAF", "CR3"):  # which have their tags at the start
        return _in_picture(Span(file, most_pieces=_MOST_PIECES), layout)
    if layout != "JPEG" or all(x.marker != START_OF_SCAN for x in segments(Span.whole(header))):
        header += file.read(_LARGEST_HEADER)
    return _in_picture(Span.whole(header), layout)


def size_of(file: IO[bytes], name: str) -> tuple[int, int] | None:
    """A picture's width and height before it is turned."""
    if not is_picture(name):
        return None
    function = "axdup.media.parts.picture_assets:stored_size"
    sides = this_thread.pictures.call(list, function, [], file.read(_LARGEST_HEADER), name)
    return (sides[0], sides[1]) if isinstance(sides, list) and all(sides) else None


def _in_picture(file: Span, layout: str) -> Tags:
    found, blocks = Inventory(embedded_tags(file, layout).tags), list[Block]()
    with found.taking_apart("tags", b""):
        blocks.extend(blocks_of(file, layout))
    for block in (x for kind in (Kind.XMP, Kind.IPTC) for x in blocks if x.kind is kind):
        with found.taking_apart("tags", b""):
            add_block(block, found)
    with found.taking_apart("tags", b""):
        main = exif.directories(blocks).main
        for number, name, kind in _CREDITS:
            if text := exif.text(main, number):
                found.add_tags([(properties.made(name, text, kind), "")])
    return found.tags


def _in_video(file: IO[bytes], name: str) -> Tags:
    found, movie = Inventory(Tags(taken=capture_time(file, name))), Span(file)
    with found.taking_apart("tags", b""):
        packet = uuid_box(movie, ADOBE_XMP) or box(movie, b"moov", b"udta", b"XMP_")
        found.add_xmp(packet.read())
    return found.tags
