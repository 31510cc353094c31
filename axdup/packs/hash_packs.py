"""Read packs through, once each, for the digests of their members."""

import io
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, TypeAlias, cast

from blake3 import blake3

from axdup.display import quote
from axdup.fs import progress
from axdup.fs.errors import Refused, explain
from axdup.fs.spelling import true_path
from axdup.model.errors import AxdupError
from axdup.model.filters import compile_globs, is_cache_folder, is_litter
from axdup.model.paths import with_parents
from axdup.model.report import Skipped
from axdup.model.settings import Settings
from axdup.model.source_files import InPack, SourceFile
from axdup.packs.reader import Pack

# Gets each member's path and bytes during the one pass, to read its metadata.
Look: TypeAlias = Callable[[str, IO[bytes]], None]

_WINDOW = 32  # chunks that are held. A header seldom points further back than that


@dataclass
class HashedPacks:
    packs: Sequence[str] = ()
    files: list[SourceFile] = field(default_factory=list)  # in the packs' order, without litter
    skipped: list[Skipped] = field(default_factory=list)

    def wanted(self, settings: Settings) -> list[SourceFile]:
        """The members that are neither too small nor excluded, themselves or by a folder."""
        files = [file for file in self.files if file.size >= settings.min_size]
        if not settings.exclude:
            return files
        is_excluded = compile_globs(settings.exclude).match
        return [file for file in files if not any(map(is_excluded, _way_to(file)))]


def _way_to(file: SourceFile) -> Iterator[str]:
    return islice(with_parents(file.path), len(Path(file.folder).parts) + 1)


def folders_and_packs(sources: Iterable[str]) -> tuple[list[str], list[str]]:
    """The folders as they were given, and the packs' real, distinct paths."""
    folders, packs = [], set()
    for source in sources:
        if os.path.isfile(source):  # reading it shows whether it really is one
            packs.add(true_path(source))
        else:
            folders.append(source)
    return folders, sorted(packs)


def hash_packs(packs: Sequence[str], look: Look | None = None) -> HashedPacks:
    """A member that cannot be read is skipped. A pack that cannot be listed whole is an error."""
    hashed = HashedPacks(packs)
    if packs:
        progress.stage("Reading zip and tar files", sum(map(os.path.getsize, packs)))
    for path in packs:
        try:
            with Pack(path) as pack:
                _hash_members(pack, look, hashed)
        except (Refused, OSError) as error:
            raise AxdupError(f"Cannot read {quote(path)}. {explain(error)}.") from None
    return hashed


def _hash_members(pack: Pack, look: Look | None, hashed: HashedPacks) -> None:
    shown = 0

    def show_progress() -> None:
        nonlocal shown
        if (position := pack.position) > shown:
            progress.advance(position - shown)
            shown = position

    for member in pack.members():
        if not member.refusal and _is_litter(member.name):
            continue
        file = MemberFile(pack, member.number, show_progress)
        try:
            if look and not member.refusal:
                look(member.path, cast(IO[bytes], file))
            digest = file.digest()
        except Refused as error:
            hashed.skipped.append(Skipped(member.path, str(error)))
            continue
        folder, place = os.path.dirname(member.name), InPack(pack.path, member.name, member.number)
        hashed.files.append(
            SourceFile(member.path, folder, member.size, member.mtime_ns, digest, place)
        )
    if pack.member(0) is None:
        raise Refused("It has no files")


def _is_litter(name: str) -> bool:
    """As in a folder, where a scan does not enter a cache of thumbnails."""
    return is_litter(name) or any(map(is_cache_folder, with_parents(os.path.dirname(f"/{name}"))))


class MemberFile(io.BufferedIOBase):
    """It can be looked into while it is hashed. A step back beyond its window starts it anew."""

    def __init__(self, pack: Pack, number: int, on_chunk: Callable[[], None]) -> None:
        self._pack, self._number, self._on_chunk = pack, number, on_chunk
        self._position = 0
        self._refusal: Refused | None = None
        self._start()

    def _start(self) -> None:
        self._chunks, self._hasher = self._pack.chunks(self._number), blake3()
        self._window: deque[tuple[int, bytes]] = deque(maxlen=_WINDOW)  # each with its offset
        self._end = 0  # of what was hashed

    def _advance(self) -> bytes:
        if self._refusal:  # or the end of the chunks would pass for that of the member
            raise self._refusal
        try:
            chunk = next(self._chunks, b"")
        except Refused as error:
            self._refusal = error
            raise
        self._hasher.update(chunk)
        self._end += len(chunk)
        self._on_chunk()
        return chunk

    def digest(self) -> str:
        """Reads the rest, and ends the looking."""
        self._window.clear()
        while self._advance():
            pass
        return self._hasher.hexdigest()

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            raise io.UnsupportedOperation("A member may not fit in memory")
        start, stop = self._position, self._position + size
        if self._window and start < self._window[0][0]:
            self._start()
        parts = [_part(held, start, stop) for held in self._window]
        while self._end < stop and (chunk := self._advance()):
            self._window.append((self._end - len(chunk), chunk))
            parts.append(_part(self._window[-1], start, stop))
        data = b"".join(parts)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence != io.SEEK_SET or offset < 0:
            raise io.UnsupportedOperation("A member seeks only from its start")
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position


def _part(held: tuple[int, bytes], start: int, stop: int) -> bytes:
    offset, chunk = held
    return chunk[max(0, start - offset) : max(0, stop - offset)]
