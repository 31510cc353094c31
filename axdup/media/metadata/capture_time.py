"""When a photo or video was taken, read from its header alone."""

import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO

from PIL.ExifTags import IFD, Base

from axdup.media.containers.boxes import box
from axdup.media.containers.spans import Span
from axdup.media.containers.tiff import Directory
from axdup.media.metadata import exif, values
from axdup.media.metadata.read_tags import sidecar_tags
from axdup.media.metadata.tag_blocks import TIFF_XMP, Kind, blocks_of, layout_of
from axdup.media.metadata.video_times import movie_tags, video_times
from axdup.model.assets import Moment

_LARGEST_SIDECAR = 2**24  # bytes
_MOST_PNG_CHUNKS = 2**17  # its tags may follow its pixels, which come in chunks of 8 KiB
_MALFORMED = (ValueError, OverflowError, LookupError, RecursionError, struct.error, zlib.error)
_LIVE_PHOTO = b"com.apple.quicktime.content.identifier"
_UUID = re.compile(rb"[\dA-F]{8}(?:-[\dA-F]{4}){3}-[\dA-F]{12}")


def capture_time(file: IO[bytes], name: str) -> Moment | None:
    """Of a photo, a video, an XMP or Takeout's JSON. The file must be seekable.

    A malformed file gives None. An error in reading it is raised, since it may well have a date.
    """
    try:
        return next((m for m in _moments(file, name.lower()) if m and values.is_plausible(m)), None)
    except _MALFORMED:
        return None


def live_photo_links(file: IO[bytes]) -> tuple[bytes, ...]:
    """Apple's identifiers, one of which a Live Photo shares with its clip."""
    with suppress(*_MALFORMED):
        layout = layout_of(header := Span(file))
        if not layout:
            return (
                *_UUID.findall(movie_tags(box(header, b"moov", b"meta")).get(_LIVE_PHOTO, b"")),
            )
        for kind, span in blocks_of(header, layout) if layout in ("JPEG", "HEIF") else ():
            if kind is Kind.EXIF:
                note = Directory.first(span).below(IFD.Exif).raw(Base.MakerNote)
                return tuple(_UUID.findall(note)) if note.startswith(b"Apple") else ()
    return ()


def _moments(file: IO[bytes], name: str) -> Iterable[Moment | None]:
    """The best first."""
    if name.endswith((".xmp", ".json")):
        file.seek(0)
        return [sidecar_tags(file.read(_LARGEST_SIDECAR), name).taken]
    if not (layout := layout_of(header := Span(file))):
        return video_times(header, name)
    if layout == "PNG":
        header = replace(header, most_pieces=_MOST_PNG_CHUNKS)
    return _in_picture(header, layout)


def _in_picture(file: Span, layout: str) -> Iterator[Moment | None]:
    """EXIF, then XMP, then a PNG's own text. A broken block does not hide those before it."""
    in_xmp, in_text = [], []
    with suppress(*_MALFORMED):
        for kind, span in blocks_of(file, layout):
            if kind in (Kind.EXIF, Kind.SHOT):
                main = Directory.first(span)
                yield from exif.times(main.below(IFD.Exif))
                yield from exif.times(main)
                in_xmp.append(_in_packet(main.raw(TIFF_XMP)))
            elif kind is Kind.XMP:
                in_xmp.append(_in_packet(span.read()))
            elif kind is Kind.TIME:
                in_text.append(values.tagged_day(values.text(span.read())))
    yield from in_xmp + in_text


def _in_packet(packet: bytes) -> Moment | None:
    try:
        return sidecar_tags(packet, ".xmp").taken
    except _MALFORMED:
        return None
