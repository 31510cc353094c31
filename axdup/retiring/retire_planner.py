"""What retiring would do, or what stands in its way. Making the plan changes nothing."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple

from axdup.catalogue.disk_companions import attributes_of
from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.symlinks import symlinks_under, targets_of
from axdup.change.compare_with_keeper import have_equal_bytes
from axdup.change.joined_sidecars import digests_if_said
from axdup.change.journal import Journal
from axdup.cleaning.file_facts import DiskFacts
from axdup.comparing.merged_sidecars import photos_by_sidecar, xmps_beside
from axdup.display import quote
from axdup.fs.aliases import Aliases, Relation
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import Opened
from axdup.model import space
from axdup.model.attributes import lacking
from axdup.model.filters import is_system_file, is_system_folder
from axdup.model.journal import SymlinkIntent
from axdup.model.landmarks import ReadLibraries
from axdup.model.paths import nearest, with_parents
from axdup.model.places import Places
from axdup.model.plan import Digests, PlannedOperation, Unit
from axdup.model.report import Skipped
from axdup.retiring.folder_contents import Contents, contents_of

RETIRE = "retire"


@dataclass
class RetirementPlan:
    folders: tuple[str, ...]
    unit: Unit = field(default_factory=list)  # one for all the folders: they go together or not
    missing: list[Skipped] = field(default_factory=list)  # those that an import would bring
    obstacles: list[Skipped] = field(default_factory=list)  # all else that stands in the way
    freed: int = 0


class Scanned(NamedTuple):
    """What a scan says of a file. It only points the way, since each file is compared anew."""

    size: int
    content: str


def plan_retirement(
    folders: Sequence[str],
    archives: Sequence[str],
    scanned: Mapping[str, Scanned],
    journals: Sequence[Journal],
    libraries: ReadLibraries | None = None,
) -> RetirementPlan:
    """No folder may lie in another. `scanned` has the files of the folders and of the archives."""
    places = places_now(libraries=libraries)
    contents = contents_of(folders, places)
    plan = RetirementPlan(tuple(folders), obstacles=contents.obstacles)
    plan.obstacles += _link_targets(folders, archives, journals)
    keepers: dict[str, str] = {}
    merged: dict[str, Digests] = {}
    groups = _with_copies(contents.files, scanned, folders)
    copies_of = {path: copies for files, copies in groups for path in files}
    photo_copies = {
        sidecar: [copy for photo in photos for copy in copies_of[photo]]
        for sidecar, photos in photos_by_sidecar(contents.files).items()
    }
    with Aliases() as aliases:
        for files, copies in groups:
            try:
                for path in () if copies else list(files):
                    if said := _merged_into(path, photo_copies.get(path, ())):
                        keepers[path] = _keeper_for([path], list(said), aliases, places)
                        merged[path] = said[keepers[path]]
                        files.remove(path)
                if not files:
                    continue
                keepers.update(dict.fromkeys(files, _keeper_for(files, copies, aliases, places)))
            except _LacksTags as why:
                plan.obstacles += [Skipped(path, str(why)) for path in files if attributes_of(path)]
            except (Refused, OSError) as error:
                for path in files:
                    _note_missing(plan, path, explain(error))
    if not plan.missing and not plan.obstacles:
        plan.unit = _unit(folders, contents, keepers, merged)
        plan.freed = _freed([*contents.files, *contents.litter])
    return plan


def _with_copies(
    files: Mapping[str, int], scanned: Mapping[str, Scanned], folders: Sequence[str]
) -> list[tuple[list[str], list[str]]]:
    """The files of each content, with those in the archive that have it too."""
    sizes = set(files.values())
    archived: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path, (size, content) in scanned.items():
        if size in sizes and not nearest(path, folders):
            archived[size][content].append(path)
    equal: dict[Scanned, list[str]] = defaultdict(list)
    for path, size in files.items():
        known = scanned.get(path)
        if not known or known.size != size:  # it is in a trash folder, or newer than the scan
            alike = archived[size].items()
            found = (content for content, copies in alike if have_equal_bytes(path, copies[0]))
            known = Scanned(size, next(found, path))
        equal[known].append(path)
    return [(paths, archived[size][content]) for (size, content), paths in equal.items()]


def _merged_into(sidecar: str, photos: Sequence[str]) -> dict[str, Digests]:
    """Those of these photos' sidecars that say all that it says."""
    found = {}
    for other in (other for photo in photos for other in xmps_beside(photo)):
        with suppress(Refused, OSError):
            found[other] = digests_if_said(sidecar, other)
    return found


def _note_missing(plan: RetirementPlan, path: str, why: str) -> None:
    try:
        Opened(path).close()
    except Refused as error:
        plan.obstacles.append(Skipped(path, str(error)))
        return
    folder, name = os.path.split(path)
    top = nearest(path, plan.folders) or folder
    inner = (parent for parent in with_parents(folder) if len(parent) > len(top))
    if is_system_file(name) or any(map(is_system_folder, inner)):
        why += ". An import takes nothing from a trash or a snapshot, so move it out or delete it"
        plan.obstacles.append(Skipped(path, why))
    else:
        plan.missing.append(Skipped(path, why))


def _link_targets(
    folders: Sequence[str], archives: Sequence[str], journals: Sequence[Journal]
) -> Iterator[Skipped]:
    """What symlinks that stay lead to: those in the archives, and those that cleans made."""
    links = set(symlinks_under(archives))
    targets = {}
    for journal in journals:
        for intent in journal.intents if journal.can_be_undone else ():
            if isinstance(intent, SymlinkIntent) and not nearest(intent.path, folders):
                links.add(intent.path)
                if not os.path.isdir(os.path.dirname(intent.path)):  # its drive may be unplugged
                    targets[intent.keeper] = intent.path
    staying = sorted(link for link in links if os.path.islink(link) and not nearest(link, folders))
    targets |= targets_of(staying, folders)
    for link in filter(os.path.exists, staying):
        # It may lead to a folder, or only pass through a symlink that would go.
        first = os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))
        targets |= dict.fromkeys((first, os.path.realpath(link)), link)
    for target, link in sorted(targets.items()):
        if nearest(target, folders) and os.path.lexists(target):
            yield Skipped(target, f"It is the target of a symlink, {quote(link)}")


def _unit(
    tops: Sequence[str],
    contents: Contents,
    keepers: Mapping[str, str],
    merged: Mapping[str, Digests],
) -> Unit:
    def operation(action: str, path: str, size: int = 0) -> PlannedOperation:
        # The root is where the quarantine goes, which must be outside the folder.
        root = os.path.dirname(nearest(path, tops) or path)
        return PlannedOperation(
            action, path, keepers.get(path, ""), size, root, merged.get(path), joined=path in merged
        )

    return [
        *(operation("folder", path) for path in contents.folders),
        *(operation(RETIRE, path, size) for path, size in sorted(contents.files.items())),
        *(operation("litter", path, size) for path, size in sorted(contents.litter.items())),
        *(operation("rmdir", path) for path in reversed(contents.folders)),
    ]


def _freed(paths: Sequence[str]) -> int:
    facts, known = DiskFacts(), {}
    for path in paths:
        with suppress(OSError, Refused):
            if storage := facts.storage(path):
                known[path] = storage
    return sum(space.freed_by(list(known), known).values())


class _LacksTags(Refused):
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


def _keeper_for(
    files: Sequence[str], copies: Sequence[str], aliases: Aliases, places: Places
) -> str:
    """The archive's file that stands in for these equal ones. One for them all, so that no two
    files can each pass for the other's copy.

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
        raise _LacksTags(f"Its copy in the archive lacks its tags, in {lacks[copies[0]]}")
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
