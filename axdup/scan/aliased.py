"""Find the files that a walk met twice, through a second mount of their folder."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from axdup.fs.aliases import Aliases, Relation, Times
from axdup.model.paths import nearest
from axdup.scan.model import Folder

_MOST_COMPARED = 32  # thousands of files may share a size and a time


class _Suspect(NamedTuple):
    # The order of the fields says which of a file's paths stays in the scan.
    outside_references: bool
    relayed: bool
    path: str
    times: Times


def second_faces(
    folders: Sequence[Folder], roots: Collection[str], references: Collection[str]
) -> set[str]:
    """The paths to leave out, so that no file is listed as its own duplicate."""
    with Aliases() as aliases:
        one_of_each_volume = {folder.volume: folder for folder in folders}
        relayed = {v for v, f in one_of_each_volume.items() if aliases.is_relayed(f.prefix)}
        if not relayed:
            return set()
        alike: dict[tuple[int, int], list[_Suspect]] = defaultdict(list)
        for folder in folders:
            outside = nearest(folder.path, roots) not in references
            for name, _, size, mtime_ns, ctime_ns in folder.files:
                times = Times(mtime_ns, ctime_ns)
                suspect = _Suspect(outside, folder.volume in relayed, folder.prefix + name, times)
                alike[size, mtime_ns // 10**9].append(suspect)
        found = set()
        for suspects in alike.values():
            if len(suspects) > 1 and any(suspect.relayed for suspect in suspects):
                found.update(_repeated(sorted(suspects), aliases))
        return found


def _repeated(suspects: list[_Suspect], aliases: Aliases) -> list[str]:
    repeated = []
    origins: set[str] = set()
    firsts: list[_Suspect] = []
    by_name: dict[str, list[_Suspect]] = defaultdict(list)
    for suspect in suspects:
        origin, namesakes = aliases.origin(suspect.path), by_name[os.path.basename(suspect.path)]
        others = islice(firsts if len(firsts) <= _MOST_COMPARED else namesakes, _MOST_COMPARED)
        if origin in origins or any(_are_one(suspect, other, aliases) for other in others):
            repeated.append(suspect.path)
        else:
            origins.add(origin)
            firsts.append(suspect)
            namesakes.append(suspect)
    return repeated


def _are_one(one: _Suspect, other: _Suspect, aliases: Aliases) -> bool:
    if not (one.relayed or other.relayed) or one.times.differ_from(other.times):
        return False
    return aliases.relation(one.path, other.path) is Relation.SAME
