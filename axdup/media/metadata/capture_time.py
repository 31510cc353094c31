"""The time that one file gives. `importing/capture_day.py` turns those of a family into its day."""

import struct
from collections.abc import Iterable
from typing import IO
from xml.etree.ElementTree import ParseError

from axdup.media.containers.spans import Span
from axdup.media.metadata import picture_times, sidecar_tags, video_times
from axdup.media.metadata.values import is_plausible
from axdup.model.assets import Moment

_LARGEST_SIDECAR = 2**24  # bytes
_HEIF_BRANDS = (b"hei", b"hev", b"mif", b"msf", b"avi")
_FIRST_MOVIE_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
_MALFORMED = (ValueError, OverflowError, LookupError, RecursionError, struct.error, ParseError)


def capture_time(file: IO[bytes], name: str) -> Moment | None:
    """Of a photo, a video, an XMP or Takeout's JSON. The file must be seekable.

    A malformed file gives None. An error in reading it is raised, since it may well have a date.
    """
    try:
        return next((m for m in _moments(file, name.lower()) if m and is_plausible(m)), None)
    except _MALFORMED:
        return None


def _moments(file: IO[bytes], name: str) -> Iterable[Moment | None]:
    if name.endswith((".xmp", ".json")):
        file.seek(0)
        data = file.read(_LARGEST_SIDECAR)
        return [
            picture_times.in_xmp(data)
            if name.endswith(".xmp")
            else sidecar_tags.tags_of(data).taken
        ]
    whole = Span(file)
    head = whole.read(0, 12)
    if head.startswith(b"\xff\xd8"):
        return picture_times.in_jpeg(whole)
    if head.startswith((b"II", b"MM")):
        return picture_times.in_tiff(whole)
    if head.startswith(b"\x89PNG"):
        return picture_times.in_png(whole)
    if head.startswith(b"FUJIFILM"):
        return picture_times.in_raf(whole)
    if head.startswith(b"RIFF"):
        return picture_times.in_webp(whole) if head.endswith(b"WEBP") else video_times.in_avi(whole)
    if head[4:8] == b"JXL ":
        return picture_times.in_jxl(whole)
    if head[4:] == b"ftypcrx ":
        return picture_times.in_cr3(whole)
    if head[4:8] == b"ftyp" and head[8:].startswith(_HEIF_BRANDS):
        return picture_times.in_heif(whole)
    if head[4:8] in _FIRST_MOVIE_BOXES:
        return video_times.in_movie(whole)
    if video_times.is_dv(head):
        return video_times.in_dv(whole)
    return video_times.in_avchd(whole) if name.endswith((".mts", ".m2ts")) else ()
