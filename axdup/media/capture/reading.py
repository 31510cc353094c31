"""The time that one file gives. `model/days.py` turns those of a family into its day."""

import struct
from collections.abc import Iterable
from typing import IO
from xml.etree.ElementTree import ParseError

from axdup.media.capture import pictures, videos
from axdup.media.capture.spans import Span
from axdup.media.metadata import takeout
from axdup.model.assets import Moment
from axdup.model.days import is_plausible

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
        return [pictures.in_xmp(data) if name.endswith(".xmp") else takeout.tags_of(data).taken]
    whole = Span(file)
    head = whole.read(0, 12)
    if head.startswith(b"\xff\xd8"):
        return pictures.in_jpeg(whole)
    if head.startswith((b"II", b"MM")):
        return pictures.in_tiff(whole)
    if head.startswith(b"\x89PNG"):
        return pictures.in_png(whole)
    if head.startswith(b"FUJIFILM"):
        return pictures.in_raf(whole)
    if head.startswith(b"RIFF"):
        return pictures.in_webp(whole) if head.endswith(b"WEBP") else videos.in_avi(whole)
    if head[4:8] == b"JXL ":
        return pictures.in_jxl(whole)
    if head[4:] == b"ftypcrx ":
        return pictures.in_cr3(whole)
    if head[4:8] == b"ftyp" and head[8:].startswith(_HEIF_BRANDS):
        return pictures.in_heif(whole)
    if head[4:8] in _FIRST_MOVIE_BOXES:
        return videos.in_movie(whole)
    if videos.is_dv(head):
        return videos.in_dv(whole)
    return videos.in_avchd(whole) if name.endswith((".mts", ".m2ts")) else ()
