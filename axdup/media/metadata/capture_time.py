"""When a photo or video was taken, read from its header alone."""

import struct
from collections.abc import Iterable, Iterator
from typing import IO

from PIL.ExifTags import IFD

from axdup.media.containers.spans import Span
from axdup.media.containers.tiff import Directory
from axdup.media.metadata import exif, video_times
from axdup.media.metadata.sidecar_tags import sidecar_tags
from axdup.media.metadata.tag_blocks import TIFF_XMP, Kind, blocks_of, layout_of
from axdup.media.metadata.values import is_plausible
from axdup.model.assets import Moment

_LARGEST_SIDECAR = 2**24  # bytes
_DATED_BY_XMP = "JPEG", "RAF", "PNG", "WEBP"  # the others only by XMP that is among their EXIF
_MALFORMED = (ValueError, OverflowError, LookupError, RecursionError, struct.error)


def capture_time(file: IO[bytes], name: str) -> Moment | None:
    """Of a photo, a video, an XMP or Takeout's JSON. The file must be seekable.

    A malformed file gives None. An error in reading it is raised, since it may well have a date.
    """
    try:
        return next((m for m in _moments(file, name.lower()) if m and is_plausible(m)), None)
    except _MALFORMED:
        return None


def _moments(file: IO[bytes], name: str) -> Iterable[Moment | None]:
    """The best first."""
    if name.endswith((".xmp", ".json")):
        file.seek(0)
        return [sidecar_tags(file.read(_LARGEST_SIDECAR), name).taken]
    if layout := layout_of(header := Span(file)):
        return _in_picture(header, layout)
    return video_times.in_video(header, name)


def _in_picture(file: Span, layout: str) -> Iterator[Moment | None]:
    packets = []
    for kind, span in blocks_of(file, layout):
        if kind in (Kind.EXIF, Kind.SHOT):
            main = Directory.first(span)
            yield exif.taken(main.below(IFD.Exif))
            yield exif.taken(main)
            packets.append(main.raw(TIFF_XMP))
        elif kind is Kind.XMP and layout in _DATED_BY_XMP:
            packets.append(span.read())
    yield from (sidecar_tags(packet, ".xmp").taken for packet in packets if packet)
