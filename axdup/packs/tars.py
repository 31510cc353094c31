"""Tar files, plain or compressed."""

import bz2
import gzip
import lzma
import tarfile
from typing import IO, cast

from axdup.fs.errors import Refused
from axdup.fs.opened import CHUNK
from axdup.packs.members import NOT_A_FILE, Entry

_END = bytes(tarfile.BLOCKSIZE)
_LONGEST_READ = 16 * CHUNK  # tarfile reads a header whole, however long it claims to be


class Tar:
    """Headers are read as they are asked for, so one pass can list the members and read them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._tape = _Tape(_decompressed(file))
        try:
            self._tar = tarfile.TarFile(fileobj=cast(IO[bytes], self._tape))
        except tarfile.TarError:
            raise Refused("It is not a folder, a zip file or a tar file") from None
        self._infos: list[tarfile.TarInfo] = []
        self._has_ended = False

    def entry(self, number: int) -> Entry | None:
        while number >= len(self._infos):
            if self._has_ended:
                return None
            if (info := self._tar.next()) is None:
                self._check_end()
                self._has_ended = True
            elif info.size < 0:
                raise Refused("It is damaged: a member has a size below zero")
            elif not info.isdir():
                self._infos.append(info)
        info = self._infos[number]
        return Entry(info.name, info.size, info.mtime, None if info.isreg() else NOT_A_FILE)

    def open(self, number: int) -> IO[bytes]:
        return cast(IO[bytes], self._tar.extractfile(self._infos[number]))

    def _check_end(self) -> None:
        """tarfile takes any broken header for the end. A compressor's checksum comes last."""
        if self._tape.last_read != _END:
            raise Refused("It is truncated or damaged: a member's header cannot be read")
        while rest := self._tape.read(CHUNK):
            if rest.strip(b"\0"):
                raise Refused("It is damaged, or several tar files in one: more follows its end")


def _decompressed(file: IO[bytes]) -> IO[bytes]:
    start = file.read(tarfile.BLOCKSIZE)
    file.seek(0)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        return bz2.BZ2File(file)
    if start.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(file)
    return file


class _Tape:
    """The bytes of a tar file, as tarfile reads them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable
        self.last_read = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LONGEST_READ:
            raise Refused("It is damaged: a member's header is too long")
        self.last_read = self._file.read(size)
        return self.last_read
