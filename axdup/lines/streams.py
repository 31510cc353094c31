"""Read every stream of an xz or bzip2 file.

Python's own readers take a later stream that is damaged, or that follows padding, for the end of
the file, and so lose its lines without a word.
"""

import bz2
import io
import lzma
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_READ = 2**16


class Streams(io.RawIOBase):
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
