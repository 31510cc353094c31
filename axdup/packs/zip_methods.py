"""Deflate64, bzip2 and LZMA in a zip. zipfile lacks the first, and has no bound on memory."""

import bz2
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from axdup.fs.errors import Refused
from axdup.fs.opened import CHUNK

_DEFLATE64 = 9  # as Windows writes a large zip
_DEFLATE64_STEP = 512  # bytes. Its output has no limit, and may be 30,000 times as long
_LZMA_HAS_END_MARK = 0x2  # a flag
_LARGEST_DICTIONARY = 2**28  # bytes


def _deflate64(raw: IO[bytes], _info: zipfile.ZipInfo) -> Iterator[bytes]:
    import inflate64  # few zips need it

    # inflate64 never frees what it is given, so it is always given the same buffer.
    inflater, step = inflate64.Inflater(), bytearray(_DEFLATE64_STEP)
    while not inflater.eof:
        if not (data := raw.read(_DEFLATE64_STEP)):
            raise EOFError
        step[:] = data.ljust(_DEFLATE64_STEP, b"\0")
        yield inflater.inflate(step)


def _bzip2(raw: IO[bytes], _info: zipfile.ZipInfo) -> Iterator[bytes]:
    with bz2.BZ2File(raw) as stream:
        yield from iter(lambda: stream.read(CHUNK), b"")


def _lzma(raw: IO[bytes], info: zipfile.ZipInfo) -> Iterator[bytes]:
    """Its header is rewritten to that of an .lzma file, which can tell the size."""
    header = raw.read(9)
    dictionary = min(int.from_bytes(header[5:], "little"), info.file_size)
    if dictionary > _LARGEST_DICTIONARY:
        raise Refused("Its LZMA dictionary is over the limit of 256 MiB. Unpack the zip first")
    size = 2**64 - 1 if info.flag_bits & _LZMA_HAS_END_MARK else info.file_size
    data = header[4:5] + dictionary.to_bytes(4, "little") + size.to_bytes(8, "little")
    decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
    while not decompressor.eof:
        if decompressor.needs_input and not (data := data + raw.read(CHUNK)):
            raise EOFError
        yield decompressor.decompress(data, CHUNK)
        data = b""


METHODS = {_DEFLATE64: _deflate64, zipfile.ZIP_BZIP2: _bzip2, zipfile.ZIP_LZMA: _lzma}


class Decompressed(io.BufferedIOBase):
    """A member, from its compressed bytes. Its checksum is compared at its end."""

    def __init__(self, raw: IO[bytes], info: zipfile.ZipInfo) -> None:
        self._raw, self._pieces = raw, METHODS[info.compress_type](raw, info)
        self._declared, self._checksum = info.CRC, 0
        self._held = bytearray()

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            raise io.UnsupportedOperation("A member may not fit in memory")
        while len(self._held) < size and (piece := next(self._pieces, None)) is not None:
            self._held += piece
        data = bytes(self._held[:size])
        del self._held[:size]
        self._checksum = zlib.crc32(data, self._checksum)
        if size and not data and self._checksum != self._declared:
            raise zipfile.BadZipFile("Bad CRC-32")
        return data

    def close(self) -> None:
        self._raw.close()
        super().close()
