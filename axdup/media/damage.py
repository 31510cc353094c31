"""Find damage in a picture or a video in one pass, cheaply enough to do it for each new file.

Most are vouched for by their structure. A decoder, in its child, sees only the others.
"""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple, cast

from axdup.media import soundness
from axdup.media.containers import chunks, heif, jpeg_segments, tiff
from axdup.media.containers.spans import Span
from axdup.media.pictures import jpeg_eighth
from axdup.media.videos import video_calls
from axdup.media.worker import this_thread
from axdup.model.filetypes import is_raw, is_video
from axdup.model.pictures import Failure

LARGEST_PICTURE = 64 * 2**20  # that is held in memory. A larger one is looked at as a video is
JPEG, PNG = b"\xff\xd8\xff", b"\x89PNG"

_HOLE = bytes(2048)
_CORRUPT, _ZEROED = "its picture data is corrupt", "it is partly overwritten with zeros"
_MAY_BE_UNCOMPRESSED = (b"BM", b"8BPS", b"II", b"MM")


class Damage(NamedTuple):
    fault: str = ""  # in words. If there is none, a sound copy may still show one of these:
    may_have_hole: bool = False  # it has a run of zeros, which may be padding
    may_be_cut: bool = False  # nothing in it says where it should end


class Forwards(io.BufferedIOBase):
    """Chunks as a file that can step back only a little. It notices a run of zeros in them."""

    def __init__(self, source: Iterator[bytes]) -> None:
        self.has_hole = False
        self._chunks, self._held = source, b""
        self._start = self._position = 0  # the first is of what is held

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence != io.SEEK_SET or offset < self._start:
            raise io.UnsupportedOperation("It is read forwards")
        self._position = offset
        return offset

    def read(self, size: int | None = -1) -> bytes:
        assert size is not None and size >= 0
        stop = self._position + size
        while self._start + len(self._held) < stop and (chunk := next(self._chunks, b"")):
            passed = min(self._position - self._start, len(self._held))
            dropped = max(0, passed - soundness.HEAD)
            self._held, self._start = self._held[dropped:] + chunk, self._start + dropped
            self.has_hole = self.has_hole or _HOLE in self._held
        data = self._held[self._position - self._start : stop - self._start]
        self._position += len(data)
        return data


def of_stream(file: Forwards, size: int, name: str) -> Damage:
    """What its container shows."""
    head = file.read(soundness.HEAD)
    if not soundness.is_meant_as_media(name, head):
        return Damage()
    if fault := _fault_of_structure(Span(cast(IO[bytes], file), 0, size), head, name):
        return Damage(fault)
    file.seek(size)
    file.read(1)  # past all the rest
    return Damage("", file.has_hole and _zeros_are_no_picture(head, name), head[4:8] != b"ftyp")


def of_picture(data: bytes, name: str) -> Damage:
    head, file = data[: soundness.HEAD], Span.whole(data)
    if not soundness.is_meant_as_media(name, head):
        return Damage()
    fault = _fault_of_structure(file, head, name) or _fault_of_picture(data, name)
    return Damage(fault, _HOLE in data and _zeros_are_no_picture(head, name), is_raw(name))


def of_decoded_video(path: str, digest: str) -> str:
    """By its packets and key frames. Empty also if FFmpeg is not installed, or cannot tell."""
    outline = video_calls.outline(path, digest)
    return "" if isinstance(outline, Failure) else _as_clause(outline.traits.damage)


def _fault_of_structure(file: Span, head: bytes, name: str) -> str:
    if soundness.starts_as_media(head):
        return soundness.fault_of_container(file, head)
    if not any(head):
        return "its start is overwritten with zeros"
    if is_raw(name):  # some cameras write the sensor's data alone
        return ""
    return f"it does not start as a {'video' if is_video(name) else 'picture'} does"


def _zeros_are_no_picture(head: bytes, name: str) -> bool:
    """In plain pixels they are black, as where someone has covered a face."""
    return is_raw(name) or not head.startswith(_MAY_BE_UNCOMPRESSED)


def _fault_of_picture(data: bytes, name: str) -> str:
    file = Span.whole(data)
    if data.startswith(JPEG):
        return _fault_of_jpeg(jpeg_segments.with_end_marker(data), name)
    if data.startswith(PNG):
        return _fault_of_png(file)
    if tiff.is_tiff(file) and tiff.is_cut_short(file):
        return soundness.CUT_SHORT
    if is_raw(name):  # to decode one takes many times as long as to copy it
        return ""
    if data[4:8] == b"ftyp":  # and so does a HEIC
        return _ZEROED if _HOLE in data and _has_zeroed_tile(file) else ""
    return _decoded(data, name)


def _fault_of_jpeg(data: bytes, name: str) -> str:
    if not jpeg_eighth.is_whole(data) and (fault := _decoded(data, name)):
        return fault
    if not data.endswith(jpeg_segments.END) and jpeg_segments.has_cut_clip(data):
        return "its motion clip is cut short"
    return ""


def _fault_of_png(file: Span) -> str:
    for chunk in chunks.png_chunks(file):
        if chunk.kind == b"IEND":
            return ""
        if chunk.end > file.size:
            break
        is_broken = chunk.kind == b"IDAT" and not chunks.has_right_checksum(file, chunk)
        if is_broken or not chunk.kind.isalpha():
            return _CORRUPT
    return soundness.CUT_SHORT


def _has_zeroed_tile(file: Span) -> bool:
    """HEVC never has three zeros in a row, and its decoder would take them for data."""
    with suppress(ValueError, IndexError):
        meta = heif.meta_of(file)
        tiles = {number for number, item in heif.items(meta).items() if item.kind == b"hvc1"}
        return any(_HOLE in tile.content().read() for tile in heif.locations(file, meta, tiles))
    return False


def _decoded(data: bytes, name: str) -> str:
    function = "axdup.media.pictures.picture_soundness:decoding_damage"
    found = this_thread.pictures.call(str, function, [], data, name)
    return "" if isinstance(found, Failure) else _as_clause(found)


def _as_clause(damage: str) -> str:
    """The decoders give some of theirs as adjectives."""
    clauses = {"truncated": soundness.CUT_SHORT, "partly overwritten with zeros": _ZEROED}
    return clauses.get(damage, damage)
