"""The two formats of pack: zip files, and tar files that are plain or compressed."""

import bz2
import copy
import gzip
import lzma
import os
import stat
import struct
import sys
import tarfile
import zipfile
from contextlib import suppress
from datetime import datetime
from typing import IO, NamedTuple, cast

from axdup.fs.errors import Refused
from axdup.fs.opened import CHUNK
from axdup.packs import zip_methods

_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tbz", ".tbz2", ".tar.bz2", ".txz", ".tar.xz")

_NOT_A_FILE = "It is a link or a device, not a file"

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flags
_DOS = 0  # the system that made it
_UNIX_TIME = 0x5455  # an extra field
_END_RECORD, _LONGEST_END = b"PK\5\6", 22 + 2**16  # with a comment
_MANY = 0xFFFF  # members; the end record can count no further
_SPLIT_MARKER = 4  # bytes that may come before the first member
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, *zip_methods.METHODS)

_END = bytes(tarfile.BLOCKSIZE)
_LONGEST_READ = 16 * CHUNK  # tarfile reads a header whole, however long it claims to be


class Entry(NamedTuple):
    """A member as its pack declares it. Folders are not among them."""

    name: str
    size: int
    seconds: float | None
    refusal: str | None


def has_pack_name(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


class Zip:
    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
        except zipfile.BadZipFile:
            raise Refused("It is truncated or damaged: its list of members is missing") from None
        infos = sorted(self._zip.infolist(), key=lambda info: info.header_offset)
        count = _declared_count(file)
        file.seek(0)  # progress goes by this
        # zipfile takes a zip that is cut off just after a zip inside it for that inner one.
        starts_late = bool(infos) and infos[0].header_offset not in (0, _SPLIT_MARKER)
        if starts_late or count not in (len(infos) & _MANY, _MANY):
            raise Refused("It is truncated or damaged: its list of members does not cover it")
        self._infos = [info for info in infos if info.file_size or not _name(info).endswith("/")]

    def entry(self, number: int) -> Entry | None:
        """None past the last."""
        if number >= len(self._infos):
            return None
        info = self._infos[number]
        return Entry(_name(info), info.file_size, _seconds(info), _refusal(info))

    def open(self, number: int) -> IO[bytes]:
        info = copy.copy(self._infos[number])
        info.file_size = sys.maxsize  # or zipfile would silently drop what outgrows it
        if info.compress_type not in zip_methods.METHODS:
            return self._zip.open(info)
        info.compress_type = zipfile.ZIP_STORED  # zipfile then gives the compressed bytes
        del info.CRC
        return cast(IO[bytes], zip_methods.Decompressed(self._zip.open(info), self._infos[number]))


def _declared_count(file: IO[bytes]) -> int:
    """zipfile does not compare it, and one wrong length in the list can hide all that follows."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - _LONGEST_END))
    end = file.read()
    start = end.rfind(_END_RECORD, 0, len(end) - 18)
    return int.from_bytes(end[start + 10 : start + 12], "little")


def _name(info: zipfile.ZipInfo) -> str:
    raw = info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437")
    if info.create_system == _DOS:
        # Windows may part folders by backslashes. Outside UTF-8 that byte may be half a letter.
        with suppress(UnicodeDecodeError):
            raw = raw.decode().replace("\\", "/").encode()
    return os.fsdecode(raw)


def _refusal(info: zipfile.ZipInfo) -> str | None:
    if stat.S_IFMT(info.external_attr >> 16) not in (0, stat.S_IFREG):
        return _NOT_A_FILE
    if info.flag_bits & _ENCRYPTED:
        return "It is encrypted. Unpack the zip with its password first"
    if info.compress_type not in _METHODS:
        return "It is compressed by a method that axdup cannot read. Unpack the zip first"
    return None


def _seconds(info: zipfile.ZipInfo) -> float | None:
    extra = info.extra
    while len(extra) >= 4:
        kind, length = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + length], extra[4 + length :]
        if kind == _UNIX_TIME and len(field) >= 5 and field[0] & 1:
            return int.from_bytes(field[1:5], "little", signed=True)
    try:
        return datetime(*info.date_time).timestamp()  # local time, in an unknown zone
    except ValueError:
        return None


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
        return Entry(info.name, info.size, info.mtime, None if info.isreg() else _NOT_A_FILE)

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
