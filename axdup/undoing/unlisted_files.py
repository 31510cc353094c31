"""Files in a quarantine that no journal lists. Their places say where they came from.

Each is described anew from the disk, and then undone or purged like any other.
"""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from blake3 import blake3
from msgspec.structs import replace

from axdup.change import file_writes
from axdup.change.journal import Journal
from axdup.change.quarantine import Quarantine, quarantines_in, quarantines_of
from axdup.fs.aliases import Aliases, Relation
from axdup.fs.errors import Refused, explain
from axdup.fs.mounts import bare_mount_point, foreign_mounts
from axdup.fs.opened import Gone, Opened, digest_at
from axdup.fs.tree import walk_tree
from axdup.fs.volumes import Volumes
from axdup.model.filters import is_cache_folder, is_litter, is_system_file, is_system_folder
from axdup.model.journal import Intent, LitterIntent, QuarantineIntent, metadata_of
from axdup.model.report import Skipped

_AWAY = "away"  # as a volume, it matches no disk


class Unlisted(NamedTuple):
    intents: list[Intent]  # with no keepers
    unreadable: list[Skipped]


def unknown_quarantines(roots: Iterable[str], journals: Sequence[Journal]) -> list[Quarantine]:
    """Those with files at the top of these folders that no journal knows of. Oldest first."""
    known = {found.folder for journal in journals for found in quarantines_of(journal)}
    unknown: set[Quarantine] = set()
    for root in set(roots):
        with suppress(OSError):
            for top in root, *foreign_mounts(root):
                unknown.update(x for x in quarantines_in(top) if x.folder not in known)
    return sorted((x for x in unknown if any(_files_in(x.folder, []))), key=lambda x: x.time)


def find(journal: Journal, journals: Sequence[Journal], also: Iterable[Quarantine]) -> Unlisted:
    """In the journal's own quarantines, and `also` in these."""
    listed = {intent.stored for other in journals for intent in other.intents}
    expected = journal.has_hole or not journal.file
    found, volumes = Unlisted([], []), Volumes()
    quarantines = sorted({*quarantines_of(journal), *also})
    for quarantine in quarantines:
        there = list(_files_in(quarantine.folder, found.unreadable))
        # A disk that ignores case or accents may list a file by another spelling than ours.
        unseen = {x.stored for x in journal.intents if x.stored}.difference(there)
        respelled = {_loosely(path) for path in unseen if os.path.lexists(path)}
        there = [path for path in there if path not in listed and _loosely(path) not in respelled]
        for stored in _without_second_views(there, quarantine, quarantines, listed):
            # A file manager leaves its own files in any folder that it is shown.
            is_incidental = is_litter(stored) or is_system_file(os.path.basename(stored))
            if _is_passing(stored) or (is_incidental and not expected):
                continue
            try:
                found.intents.append(_described(stored, quarantine, volumes))
            except (Gone, FileNotFoundError):
                continue  # a mount remembered what went through another mount
            except (Refused, OSError) as error:
                found.unreadable.append(Skipped(stored, explain(error)))
    return found


def all_in(quarantine: Quarantine) -> Unlisted:
    """Whether or not a journal lists them."""
    return find(Journal(None, 0, quarantine.time, "quarantine"), [], [quarantine])


def sizes_in(quarantine: Quarantine) -> Iterator[tuple[str, int]]:
    """Its files, none of which is read."""
    for path in _files_in(quarantine.folder, []):
        with suppress(OSError):
            yield path, os.lstat(path).st_size


def _without_second_views(
    paths: list[str], own: Quarantine, quarantines: list[Quarantine], listed: set[str | None]
) -> list[str]:
    """One quarantine may be seen through two mounts, and a file be listed under the other."""
    with Aliases() as aliases:

        def is_listed(path: str) -> bool:
            others = (x.folder + path.removeprefix(own.folder) for x in quarantines)
            return any(x in listed and aliases.relation(path, x) is Relation.SAME for x in others)

        return [path for path in paths if not is_listed(path)]


def _loosely(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def with_keepers(intents: Sequence[Intent], folders: Iterable[str]) -> list[QuarantineIntent]:
    """Those that have an exact copy in one of the folders."""
    wanted = [intent for intent in intents if isinstance(intent, QuarantineIntent)]
    sought: dict[int, set[str]] = defaultdict(set)  # digests, by size
    for intent in wanted:
        sought[intent.size].add(intent.digest)
    keepers: dict[str, str] = {}
    for path in _ordinary_files(folders):
        if not any(sought.values()):
            break
        with suppress(Refused, OSError):
            digests = sought.get(os.lstat(path).st_size)
            if digests and (digest := digest_at(path)) and digest in digests:
                digests.remove(digest)
                keepers[digest] = path
    volumes = Volumes()
    return [
        replace(intent, keeper=keeper, keeper_volume=volumes.holding(keeper))
        for intent in wanted
        if (keeper := keepers.get(intent.digest))
    ]


def _ordinary_files(tops: Iterable[str]) -> Iterator[str]:
    for top in dict.fromkeys(tops):
        paths = _files_in(top, [], leaving_out=is_system_folder)
        yield from (path for path in paths if not is_system_file(os.path.basename(path)))


def _files_in(
    top: str, unreadable: list[Skipped], leaving_out: Callable[[str], bool] = is_cache_folder
) -> Iterator[str]:
    def note(folder: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            unreadable.append(Skipped(folder, explain(error)))

    entries = walk_tree(top, lambda folder: not leaving_out(folder), note, by_name=True)
    return (entry.path for entry in entries if not entry.is_dir(follow_symlinks=False))


def _is_passing(path: str) -> bool:
    """A working file of ours, or one that a driver keeps while it is open."""
    name = os.path.basename(path)
    return is_system_file(name) and name.startswith((".axdup-", ".fuse_hidden", ".nfs", ".smb"))


def _described(stored: str, quarantine: Quarantine, volumes: Volumes) -> Intent:
    path, status = quarantine.origin_of(stored), os.lstat(stored)
    folder = os.path.dirname(path)
    # A clean leaves the folders, so without them the file's disk is not there.
    is_away = quarantine.has_full_paths and (not os.path.isdir(folder) or bare_mount_point(folder))
    # The same in each run, so that one clears up after another that was killed.
    working_name = f".axdup-{blake3(os.fsencode(stored)).hexdigest(6)}.tmp"
    intent = QuarantineIntent(
        path=path,
        size=status.st_size,
        temporary=os.path.join(folder, working_name),
        stored=stored,
        volume=_AWAY if is_away else volumes.holding(path),
        stored_volume=volumes.holding(stored),
        digest="",
        **metadata_of(status),
        xattrs={},
        inode=f"{status.st_dev}:{status.st_ino}",
        keeper="",
        keeper_inode=0,
    )
    if os.path.islink(stored):
        shared = {x: getattr(intent, x) for x in LitterIntent.__struct_fields__ if x != "target"}
        return LitterIntent(**shared, target=os.readlink(stored))
    with Opened(stored) as file:
        return replace(intent, digest=file.digest(), xattrs=file_writes.xattrs_of(file.descriptor))
