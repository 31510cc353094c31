"""What retiring would do, or what stands in its way. Making the plan changes nothing."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from axdup.catalogue.disk_companions import attributes_of
from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.symlinks import symlinks_under, targets_of
from axdup.change.compare_with_keeper import have_equal_bytes
from axdup.change.journal import Journal
from axdup.cleaning.file_facts import DiskFacts
from axdup.display import quote
from axdup.fs.aliases import Aliases
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import Opened
from axdup.model import space
from axdup.model.filters import is_system_file, is_system_folder
from axdup.model.journal import SymlinkIntent
from axdup.model.paths import nearest, with_parents
from axdup.model.plan import PlannedOperation, Unit
from axdup.model.report import Skipped
from axdup.retiring.folder_contents import Contents, contents_of
from axdup.retiring.retire_keepers import LacksTags, keeper_for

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
) -> RetirementPlan:
    """No folder may lie in another. `scanned` has the files of the folders and of the archives."""
    places = places_now()
    contents = contents_of(folders, places)
    plan = RetirementPlan(tuple(folders), obstacles=contents.obstacles)
    plan.obstacles += _link_targets(folders, archives, journals)
    keepers: dict[str, str] = {}
    with Aliases() as aliases:
        for files, copies in _with_copies(contents.files, scanned, folders):
            try:
                keepers.update(dict.fromkeys(files, keeper_for(files, copies, aliases, places)))
            except LacksTags as why:
                plan.obstacles += [Skipped(path, str(why)) for path in files if attributes_of(path)]
            except (Refused, OSError) as error:
                for path in files:
                    _note_missing(plan, path, explain(error))
    if not plan.missing and not plan.obstacles:
        plan.unit = _unit(folders, contents, keepers)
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


def _unit(tops: Sequence[str], contents: Contents, keepers: Mapping[str, str]) -> Unit:
    def operation(action: str, path: str, size: int = 0) -> PlannedOperation:
        # The root is where the quarantine goes, which must be outside the folder.
        root = os.path.dirname(nearest(path, tops) or path)
        return PlannedOperation(action, path, keepers.get(path, ""), size, root)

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
