"""Read the source of an import once, from a folder or a pack, in constant memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from axdup.catalogue.disk_companions import attributes_beside
from axdup.fs import page_cache, xattrs
from axdup.fs.errors import Refused
from axdup.fs.opened import CHUNK, Opened
from axdup.fs.statuses import clamped
from axdup.model.source_files import InPack, SourceFile
from axdup.packs.open_packs import OpenPacks

CHANGED = "It has changed since the import was planned"

_DEFAULT_MODE = 0o666  # which the umask narrows


class Stream(NamedTuple):
    chunks: Iterator[bytes]  # raises Refused at its end if the source changed meanwhile
    mode: int = _DEFAULT_MODE
    status: os.stat_result | None = None  # of a file on disk
    tags: tuple[tuple[str, bytes], ...] = ()  # the extended attributes that a user gave it


class Sources(OpenPacks):
    def __init__(self) -> None:
        super().__init__()
        self._stamps: dict[str, tuple[int, int]] = {}  # of the packs, when they were first read

    @contextmanager
    def open(self, source: SourceFile) -> Iterator[Stream]:
        if source.packed:
            yield Stream(self.member_chunks(source.packed))
            return
        with Opened(source.path) as file:
            status = file.status
            if (status.st_size, clamped(status.st_mtime_ns)) != (source.size, source.mtime_ns):
                raise Refused(CHANGED)
            attributes = (attributes_beside(source.path) | xattrs.read_all(file.descriptor)).items()
            tags = tuple(item for item in attributes if item[0].startswith("user."))
            yield Stream(_file_chunks(file), mode_like(status), status, tags)

    def member_chunks(self, packed: InPack) -> Iterator[bytes]:
        self.require_same_pack(packed.pack)
        yield from self.chunks(packed)
        self.require_same_pack(packed.pack)

    def require_same_pack(self, pack: str) -> None:
        status = os.stat(pack)
        stamp = status.st_size, status.st_mtime_ns
        if self._stamps.setdefault(pack, stamp) != stamp:
            raise Refused("Its zip or tar file changed while it was being read")


def mode_like(source: os.stat_result) -> int:
    """As private as the source, but not locked or executable, as files on a card may seem."""
    return source.st_mode & 0o666 | 0o600


def prefetch(source: SourceFile) -> None:
    if not source.packed:
        with suppress(Refused, OSError), Opened(source.path) as file:
            page_cache.prefetch(file.descriptor, min(source.size, CHUNK))


def _file_chunks(file: Opened) -> Iterator[bytes]:
    offset = 0
    while offset < file.status.st_size and (chunk := file.read(offset)):
        yield chunk
        offset += len(chunk)
    file.require_untouched()
    page_cache.forget_pages(file.descriptor)
