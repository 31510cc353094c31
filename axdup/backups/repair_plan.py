"""Plan the repair of damaged files from good copies on the drives."""

import os
from collections.abc import Iterator

from axdup.backups.examine_files import Examiner
from axdup.catalogue.disk_landmarks import places_now
from axdup.change.journal import REPAIR
from axdup.display import counted, quote
from axdup.fs.tree import walk_tree
from axdup.model.decay import UNOPENABLE
from axdup.model.drives import DriveFile, Lapse, update_command
from axdup.model.filters import is_system_folder
from axdup.model.plan import Damage, DetailedPlan, PlannedOperation
from axdup.model.report import Skipped


def plan_repairs(examiner: Examiner, damaged: list[DriveFile]) -> tuple[DetailedPlan, list[str]]:
    plan, warnings, places = DetailedPlan(REPAIR), [], places_now()
    names: dict[tuple[int, int], list[str]] = {}  # of each damaged file, so far
    links: dict[tuple[int, int], int] = {}
    other_names = _hard_links(examiner, damaged)
    # A drive may lie within another.
    for path, file in {examiner.path_of(file): file for file in damaged}.items():
        copies = examiner.good_copies(file)
        sources = tuple(examiner.path_of(copy) for copy in copies if examiner.has(copy.drive))
        reading, root = examiner.damaged.get(path), examiner.places[file.drive].path
        if file.is_unexplained:
            plan.staying.append(Skipped(path, "Its change is unexplained, and may be an edit"))
        elif not root or not reading:
            plan.staying.append(Skipped(path, _why_out_of_reach(examiner, file)))
        elif why := places.of(path).why_closed:
            plan.staying.append(Skipped(path, f"It is {why}. Restore it with that program"))
        elif not copies:
            plan.staying.append(Skipped(path, "No drive has a good copy"))
        elif not sources:
            away = quote(examiner.drives[copies[0].drive].name)
            plan.staying.append(Skipped(path, f"Plug in {away}, which has a good copy"))
        else:
            status = reading.status
            identity = status.st_dev, status.st_ino
            twins, links[identity] = names.setdefault(identity, []), status.st_nlink
            damage = Damage(file.digest.hex(), reading.digest, status.st_mtime_ns)
            for name in path, *other_names.get((root, status.st_ino), ()):
                if name not in twins and not places.of(name).why_closed:
                    planned = PlannedOperation(REPAIR, name, sources[0], status.st_size, root)
                    linked = damage._replace(twins=tuple(twins))
                    plan.units.append([planned._replace(sources=sources, damage=linked)])
                    twins.append(name)
    for identity, paths in names.items():
        if (others := links[identity] - len(paths)) > 0:
            warnings.append(
                f"{quote(paths[0])} has {counted(others, 'hard link')} outside the drives that"
                " were verified, or in a program's own store. A repair leaves the damaged bytes"
                " there."
            )
    return plan, warnings


def _hard_links(examiner: Examiner, damaged: list[DriveFile]) -> dict[tuple[str, int], list[str]]:
    """By drive and inode. A drive lists such a file once, but each of its names needs mending."""
    names: dict[tuple[str, int], list[str]] = {}
    for file in damaged:
        reading = examiner.damaged.get(examiner.path_of(file))
        root = examiner.places[file.drive].path
        if root and reading and reading.status.st_nlink > 1:
            names[root, reading.status.st_ino] = []
    for root in {root for root, _ in names}:
        for entry in _within_drive(root):
            if (root, entry.inode()) in names and not entry.is_dir(follow_symlinks=False):
                names[root, entry.inode()].append(entry.path)
    return {file: sorted(paths) for file, paths in names.items()}


def _within_drive(top: str) -> Iterator[os.DirEntry[str]]:
    """Other file systems, trash, snapshots and folders that cannot be read are left out."""
    device = os.stat(top).st_dev
    return walk_tree(top, lambda x: not is_system_folder(x) and os.stat(x).st_dev == device)


def _why_out_of_reach(examiner: Examiner, file: DriveFile) -> str:
    if file.lapse == Lapse.GONE:
        return (
            f"It is gone. If you moved it, run: {update_command(examiner.drives[file.drive].name)}"
        )
    if file.damage == UNOPENABLE and examiner.has(file.drive):
        return "Its file system needs mending first, as with fsck"
    return "It cannot be reached"
