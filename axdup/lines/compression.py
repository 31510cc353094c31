"""Compressed input and output. xopen does the work, except where it would let damage pass."""

import bz2
import io
import lzma
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import TYPE_CHECKING, BinaryIO, cast

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_EXTENSIONS = {".gz": "gz", ".zst": "zst", ".xz": "xz", ".bz2": "bz2"}
_SIGNATURES = {
    "gz": rb"\x1f\x8b",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # pzstd starts with a frame to skip
    "xz": rb"\xfd7zXZ\0",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",  # a line of text may start with BZh
    # These cannot be read, but must not be taken for text.
    "zip": rb"PK\x03\x04",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "rar": rb"Rar!\x1a\x07",
    "lz4": rb"\x04\x22\x4d\x18",
}
_LONGEST_SIGNATURE = 10
_ZSTD_LEVEL = 3

_READ = 2**16


class WrongFormat(Exception):
    """Its text says why, as a clause about the file."""


def format_named_by(path: str) -> str | None:
    _, extension = os.path.splitext(path)
    return _EXTENSIONS.get(extension.lower())


def format_of(file: BufferedReader) -> str | None:
    """By its first bytes, which stay unread. None for plain text."""
    start = file.peek(_LONGEST_SIGNATURE)
    return next((name for name, sign in _SIGNATURES.items() if re.match(sign, start)), None)


def decompressing(file: BufferedReader, path: str) -> BufferedReader:
    """A plain file is returned as it is."""
    found = format_of(file)
    if not found:
        if format_named_by(path):
            raise WrongFormat("it is not compressed as its name says, or its start is damaged")
        return file
    if found not in _EXTENSIONS.values():
        raise WrongFormat(f"it is a {found} file, which you must unpack first")
    if found in ("xz", "bz2"):
        return BufferedReader(Streams(file, found))
    from xopen import xopen

    # With threads, it would start another program, outside our budget.
    return cast(BufferedReader, xopen(file, "rb", threads=0, format=found))


@contextmanager
def compressing(file: BinaryIO, wanted: str | None) -> Iterator[BinaryIO]:
    """In the `wanted` format, if any. The file stays open."""
    if not wanted:
        yield file
        return
    file.flush()
    with open(file.fileno(), "wb", closefd=False) as same, _writer(same, wanted) as compressed:
        yield compressed


def _writer(file: BinaryIO, wanted: str) -> BinaryIO:
    if wanted != "zst":
        from xopen import xopen

        return xopen(file, "wb", threads=0, format=wanted)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    # xopen writes zstd without a checksum, so damage would read back as other lines.
    option = zstd.CompressionParameter
    options: dict[int, int] = {option.compression_level: _ZSTD_LEVEL, option.checksum_flag: True}
    writer = zstd.ZstdFile(file, "wb", options=options)
    writer.write(b"")  # a file without a frame is not valid
    return cast(BinaryIO, writer)


def damage(error: Exception) -> str:
    """In words, for what `decompressing` or its result raised."""
    if isinstance(error, WrongFormat):
        return str(error)
    if isinstance(error, EOFError):
        return "it is compressed, and cut short"
    words = "".join(filter(str.isprintable, str(error)))[:80]
    return f"it cannot be decompressed ({words})"


class Streams(io.RawIOBase):
    """Reads every stream of an xz or bzip2 file.

    Python's own readers take a later stream that is damaged, or that follows padding, for the end
    of the file, and so lose its lines without a word.
    """

    def __init__(self, file: io.BufferedReader, kind: str) -> None:
        self._file, self._kind = file, kind
        self._stream = self._new_stream()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view, plain = memoryview(buffer), b""
        while not plain:
            packed = b""
            if self._stream.eof:
                if not (packed := self._after_padding(self._stream.unused_data)):
                    return 0
                self._stream = self._new_stream()
            elif self._stream.needs_input and not (packed := self._file.read(_READ)):
                raise EOFError
            plain = self._stream.decompress(packed, len(view))
        view[: len(plain)] = plain
        return len(plain)

    def _new_stream(self) -> lzma.LZMADecompressor | bz2.BZ2Decompressor:
        if self._kind == "xz":
            return lzma.LZMADecompressor(lzma.FORMAT_XZ)
        return bz2.BZ2Decompressor()

    def _after_padding(self, packed: bytes) -> bytes:
        """Empty at the end of the file."""
        while not (rest := packed.lstrip(b"\0")):
            if not (packed := self._file.read(_READ)):
                break
        return rest
