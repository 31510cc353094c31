"""Read packs through, once each, for the digests of their members."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, TypeAlias, cast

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
from axdup.packs.member_file import MemberFile
from axdup.packs.reader import Pack

# Gets each member's path and bytes during the one pass, to read its metadata.
Look: TypeAlias = Callable[[str, IO[bytes]], None]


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
        raise Refused("It holds no files")


def _is_litter(name: str) -> bool:
    """As in a folder, where a scan does not enter a cache of thumbnails."""
    return is_litter(name) or any(map(is_cache_folder, with_parents(os.path.dirname(f"/{name}"))))
