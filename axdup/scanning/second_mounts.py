"""Find the files that a walk met twice, through a second mount of their folder."""

import os
from collections import defaultdict
from itertools import islice
from typing import NamedTuple

import numpy as np

from axdup.fs.aliases import Aliases, Relation, Times
from axdup.model.files import Files, Mask, repeated
from axdup.model.paths import nearest
from axdup.model.settings import Settings

_MOST_COMPARED = 32  # thousands of files may share a size and a time


class _Suspect(NamedTuple):
    # The order of the fields says which of a file's paths stays in the scan.
    outside_references: bool
    relayed: bool
    path: str
    times: Times
    number: int


def second_faces(files: Files, among: Mask, settings: Settings) -> Mask:
    """The paths to leave out, so that no file is listed as its own duplicate."""
    found = np.zeros(len(files), np.bool_)
    with Aliases() as aliases:
        one_of_each_volume = {folder.volume: folder for folder in files.folders}
        relayed = {v for v, f in one_of_each_volume.items() if aliases.is_relayed(f.prefix)}
        if not relayed:
            return found
        rows = files.rows
        seconds = rows["mtime_ns"] // 10**9
        numbers = np.flatnonzero(repeated(rows["size"] ^ (seconds << 32), among))
        columns = rows[["folder", "size", "mtime_ns", "ctime_ns"]][numbers].tolist()
        alike: dict[tuple[int, int], list[_Suspect]] = defaultdict(list)
        for number, path, row in zip(numbers.tolist(), files.paths(numbers), columns, strict=True):
            folder, size, mtime_ns, ctime_ns = row
            outside = nearest(path, settings.roots) not in settings.references
            is_relayed = files.folders[folder].volume in relayed
            suspect = _Suspect(outside, is_relayed, path, Times(mtime_ns, ctime_ns), number)
            alike[size, mtime_ns // 10**9].append(suspect)
        for suspects in alike.values():
            if any(suspect.relayed for suspect in suspects):
                found[_repeated(sorted(suspects), aliases)] = True
    return found


def _repeated(suspects: list[_Suspect], aliases: Aliases) -> list[int]:
    numbers = []
    origins: set[str] = set()
    firsts: list[_Suspect] = []
    by_name: dict[str, list[_Suspect]] = defaultdict(list)
    for suspect in suspects:
        origin, namesakes = aliases.origin(suspect.path), by_name[os.path.basename(suspect.path)]
        others = islice(firsts if len(firsts) <= _MOST_COMPARED else namesakes, _MOST_COMPARED)
        if origin in origins or any(_are_one(suspect, other, aliases) for other in others):
            numbers.append(suspect.number)
        else:
            origins.add(origin)
            firsts.append(suspect)
            namesakes.append(suspect)
    return numbers


def _are_one(one: _Suspect, other: _Suspect, aliases: Aliases) -> bool:
    if not (one.relayed or other.relayed) or one.times.differ_from(other.times):
        return False
    return aliases.relation(one.path, other.path) is Relation.SAME
