"""Whether a file of any type is sound, and what it is made of. Decoders run in their children."""

import codecs
import os
import re
from dataclasses import replace
from typing import IO

from axdup.fs.errors import CHANGED, Refused
from axdup.fs.opened import CHUNK, Opened
from axdup.media.containers import asf, ebml
from axdup.media.containers.boxes import boxes, walk
from axdup.media.containers.spans import Span
from axdup.media.metadata.capture_time import capture_time
from axdup.media.metadata.safe_xml import NotXmp, parse_xml
from axdup.media.pictures import picture_calls
from axdup.media.read_assets import read_assets
from axdup.media.videos import video_calls
from axdup.media.videos.parts.pieces import piece
from axdup.model.changes import Inspection, with_assets
from axdup.model.extras import is_installed
from axdup.model.filetypes import is_picture, is_video
from axdup.model.pictures import Failure

_BOXES = re.compile(rb".{4}(ftyp|moov|mdat|wide|free|skip|pnot)", re.DOTALL)
# How the other pictures, RAW files and videos begin. Names often give the wrong one of these.
_SIGNATURES = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8|BM|8BPS|RIFF|\xff\x0a|\xff\x4f|.{4}(JXL |jP  )"
    rb"|II|MM|FUJIFILM|\0MRM|FOVb"
    rb"|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75|FLV|OggS|\0\0\x01[\xb3\xba]|\x1f\x07\0"
    rb"|G.{187}G|.{4}G.{191}G",
    re.DOTALL,
)
_PACKETS = re.compile(rb"(G.{187}){3}|(.{4}G.{187}){3}", re.DOTALL)
HEAD = 4096
CUT_SHORT = "it is cut short"
_ALSO_SOURCE_CODE = (".mod", ".mts")
_TEXT = (".xmp", ".xml", ".aae", ".gpx", ".json", ".txt", ".md", ".csv", ".srt")
_LARGEST_DOCUMENT = 32 * 2**20
_WIDE_TEXT = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_NO_TEXT = re.compile(rb"[\0-\x08\x0e-\x19]")


def inspect_file(path: str, digest: str, name: str = "") -> Inspection:
    """As a file of the type that `name` gives, or else its own. Raises unless it has the digest."""
    name = os.path.basename(name or path).lower()
    with Opened(path) as opened, open(opened.descriptor, "rb", closefd=False) as file:
        if opened.digest() != digest:
            raise Refused(CHANGED)
        found, head = Inspection(opened.status.st_size), file.read(HEAD)
        if not is_meant_as_media(name, head):
            return replace(found, fault=_fault_of_document(file, name))
        if not starts_as_media(head):
            what = "video" if is_video(name) else "picture"
            return replace(found, fault=f"it is no longer a {what}")
        fault = fault_of_container(Span(file, 0, found.size), head)
        found = replace(found, is_media=True, fault=fault)
        # A HEIC keeps its tags among its picture data.
        if not fault and _BOXES.match(head) and is_video(name):
            found = _of_movie(file, found, name)
    if found.fault:
        return found
    return _of_video(path, digest, found) if is_video(name) else _of_picture(path, digest, found)


def is_meant_as_media(name: str, head: bytes) -> bool:
    is_named = (is_picture(name) or is_video(name)) and not name.startswith("._")
    return is_named and not (name.lower().endswith(_ALSO_SOURCE_CODE) and _is_text(head))


def starts_as_media(head: bytes) -> bool:
    return bool(_BOXES.match(head) or _SIGNATURES.match(head))


def fault_of_container(file: Span, head: bytes) -> str:
    """What its structure tells with no decoder. The file is read forwards only."""
    if not _BOXES.match(head):
        return CUT_SHORT if _is_cut_short(head, file.size) else ""
    has_index = False
    for found in walk(file):  # a phone may append what is no box
        if found.kind in (b"mdat", b"moov") and found.end > file.size:
            return CUT_SHORT
        has_index |= found.kind in (b"moov", b"meta")
    return "" if has_index else "it has lost its index"


def _is_cut_short(head: bytes, size: int) -> bool:
    """Several formats state their size, and a camcorder's stream is made of whole packets."""
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return size < ebml.stated_size(head)
    if head.startswith(b"\x30\x26\xb2\x75"):
        return size < asf.stated_size(head)
    if head.startswith(b"RIFF"):
        return size < 8 + int.from_bytes(head[4:8], "little")
    packets = _PACKETS.match(head)
    return bool(packets and size % len(packets[1] or packets[2]))


def _is_text(data: bytes) -> bool:
    return data.startswith(_WIDE_TEXT) or not _NO_TEXT.search(data)


def _fault_of_document(file: IO[bytes], name: str) -> str:
    file.seek(0)
    if not any(chunk.strip(b"\0") for chunk in iter(lambda: file.read(CHUNK), b"")):
        return "it has nothing but zeros"
    if name.startswith("._") or not name.endswith(_TEXT):
        return ""
    file.seek(0)
    data = file.read(_LARGEST_DOCUMENT)
    if name.endswith(".xmp"):
        data = data.removesuffix(b"\0")  # as some programs end it
    if not _is_text(data):
        return "it is no longer text"
    # People edit the others by hand, and a slip of theirs is no damage.
    try:
        if name.endswith(".xmp") and len(data) < _LARGEST_DOCUMENT:
            parse_xml(data.strip(), lenient=True)
    except NotXmp:
        return "it is no longer sound XMP"
    return ""


def _of_movie(file: IO[bytes], found: Inspection, name: str) -> Inspection:
    """What MP4 and MOV tell with no decoder."""
    listed = list(boxes(Span(file, 0, found.size)))
    streams = "".join(piece("", inner).value for kind, inner in listed if kind == b"mdat")
    tags = {"date": repr(taken)} if (taken := capture_time(file, name)) else {}
    return replace(found, is_checked=True, picture=streams, tags=tags)


def _of_picture(path: str, digest: str, found: Inspection) -> Inspection:
    answer = picture_calls.inspect(path, digest)
    if isinstance(answer, Failure):
        _require_lasting(answer)
        return found
    return replace(answer, size=found.size)  # the child may have added an end marker


def _of_video(path: str, digest: str, found: Inspection) -> Inspection:
    if not is_installed("video"):
        return found
    outline = video_calls.outline(path, digest)
    if isinstance(outline, Failure):  # as for a codec that FFmpeg lacks
        _require_lasting(outline)
        return replace(found, is_checked=False)
    damage, tags = outline.traits.damage, {**found.tags, "turn": str(outline.traits.flag)}
    found = replace(found, is_checked=True, picture=found.picture + outline.streams, tags=tags)
    if damage:
        found = replace(found, fault=f"it is no longer a sound video ({damage})")
    assets = read_assets(path, digest, sidecars=())
    if isinstance(assets, Failure):
        _require_lasting(assets)
        return found
    return with_assets(found, assets)


def _require_lasting(failure: Failure) -> None:
    """A crash or a lack of memory says nothing about the file."""
    if not failure.lasting:
        raise Refused(failure.reason)
