"""Choose the file of the archive that stands in for some equal files of a folder."""

import os
from collections.abc import Sequence
from enum import IntEnum, auto

from axdup.catalogue.disk_companions import attributes_of
from axdup.fs.aliases import Aliases, Relation
from axdup.fs.errors import Refused
from axdup.model.attributes import lacking
from axdup.model.places import Places


class LacksTags(Refused):
    """An import would not help, since the archive has the bytes."""


class _Worth(IntEnum):
    """From the least to the most."""

    GONE = auto()
    ITSELF = auto()
    SNAPSHOT = auto()
    UNSURE = auto()  # only the move can prove that it is another file
    LAST_CHOICE = auto()
    SURE = auto()


_REASONS = {
    _Worth.GONE: "It has no copy in the archive",
    _Worth.ITSELF: "The archive has only the file itself, by a hard link or a second mount",
    _Worth.SNAPSHOT: "Its only copy is in a snapshot or trash folder, or in a cache",
}


def keeper_for(
    files: Sequence[str], copies: Sequence[str], aliases: Aliases, places: Places
) -> str:
    """One for them all, so that no two files can each pass for the other's copy.

    A copy of the same name comes first, since its companions are the likeliest to be beside it.
    """
    names = set(map(os.path.basename, files))
    if tags := frozenset[str]().union(*map(attributes_of, files)):
        copies = _with_tags(tags, [copy for copy in copies if os.path.isfile(copy)])
    best, best_worth = "", _Worth.GONE
    for copy in sorted(copies, key=lambda copy: (os.path.basename(copy) not in names, copy)):
        if (worth := _worth(copy, files, aliases, places)) > best_worth:
            best, best_worth = copy, worth
        if best_worth == _Worth.SURE:
            break
    if best_worth in _REASONS:
        raise Refused(_REASONS[best_worth])
    return best


def _with_tags(tags: frozenset[str], copies: Sequence[str]) -> list[str]:
    lacks = {copy: lacking(tags, attributes_of(copy)) for copy in copies}
    if lacks and all(lacks.values()):
        raise LacksTags(f"Its copy in the archive lacks its tags, in {lacks[copies[0]]}")
    return [copy for copy in copies if not lacks[copy]]


def _worth(copy: str, files: Sequence[str], aliases: Aliases, places: Places) -> _Worth:
    if os.path.islink(copy) or not os.path.isfile(copy):
        return _Worth.GONE
    place = places.of(copy)
    if place.why_transient or places.of(aliases.origin(copy)).why_transient:
        return _Worth.SNAPSHOT
    relations = {_relation(copy, file, aliases) for file in files}
    if Relation.SAME in relations:
        return _Worth.ITSELF
    if Relation.UNKNOWN in relations:
        return _Worth.UNSURE
    return _Worth.LAST_CHOICE if place.store or place.card else _Worth.SURE


def _relation(copy: str, file: str, aliases: Aliases) -> Relation:
    if aliases.is_relayed(copy) or aliases.is_relayed(file):
        return aliases.relation(copy, file)
    return Relation.SAME if os.path.samefile(copy, file) else Relation.DISTINCT
