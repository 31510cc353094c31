"""From the files in which an archive and its backup differ to the steps between them. Pure."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from axdup.backups.mirror_plan import FileStamp, MirrorStep
from axdup.display import quote, size
from axdup.model.drives import DriveFile
from axdup.model.filters import is_litter


@dataclass(frozen=True)
class Difference:
    """Paths are within the two folders. Files that are alike on both sides may be left out."""

    wanted: Mapping[str, DriveFile]  # the archive's, by the path that each is to have in the backup
    present: Mapping[str, DriveFile]  # the backup's
    is_from_archive: Callable[[DriveFile], bool]  # whether the archive has or had this one of them
    symlinks: Collection[str] = ()  # the backup's, through which nothing is written
    name_key: Callable[[str], str] = str  # equal for the paths that its disk takes for one
    largest_file: int | None = None


@dataclass
class BackupSteps:
    steps: list[MirrorStep] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)  # put or changed on the backup alone
    blocked: dict[str, str] = field(default_factory=dict)  # the archive's paths, with the reason


def plan_backup(difference: Difference) -> BackupSteps:
    """A file leaves the backup only if it came from the archive, and nothing relies on it."""
    wanted, present, key = difference.wanted, difference.present, difference.name_key
    missing = {path: file for path, file in wanted.items() if not _are_alike(file, present, path)}
    surplus = {path: file for path, file in present.items() if not _are_alike(file, wanted, path)}
    plan, movable = BackupSteps(), {}
    for path, file in surplus.items():
        if file.is_unexplained or file.lapse:
            continue  # it is told as what it is
        if difference.is_from_archive(file) or (is_litter(path) and path in missing):
            movable[path] = file
        elif not is_litter(path):
            plan.foreign.append(path)
    while True:  # a file that has to stay may be in the way of another
        origins = _origins(missing, movable)
        staying = (path for path in surplus if path not in movable)
        obstacles = _Obstacles([*staying, *difference.symlinks], key)
        blocked = {
            path: why
            for path, file in missing.items()
            if (why := obstacles.at(path) or (path not in origins and _why_not(file, difference)))
        }
        if not blocked:
            break
        names, contents = set(map(key, blocked)), {missing[path].digest for path in blocked}
        plan.blocked.update({missing.pop(path).path: why for path, why in blocked.items()})
        movable = {
            path: file
            for path, file in movable.items()
            if key(path) not in names and file.digest not in contents
        }
    plan.steps = list(_steps(missing, movable, origins))
    return plan


def _are_alike(file: DriveFile, others: Mapping[str, DriveFile], path: str) -> bool:
    return path in others and others[path].digest == file.digest


def _origins(missing: Mapping[str, DriveFile], movable: Mapping[str, DriveFile]) -> dict[str, str]:
    """For the paths that a rename can fill, the backup's path that has their bytes now."""
    origins: dict[str, str] = {}
    # A damaged file cannot be copied, so it has the first choice.
    paths = sorted(missing, key=lambda path: missing[path].counts) if movable else []
    for likeness in os.path.basename, lambda _path: "":
        unused, used = defaultdict(list), set(origins.values())
        for path, file in reversed(list(movable.items())):
            if file.counts and path not in used:
                unused[file.digest, likeness(path)].append(path)
        for path in paths:
            if path not in origins and (
                found := unused.get((missing[path].digest, likeness(path)))
            ):
                origins[path] = found.pop()
    return origins


class _Obstacles:
    """The paths that stay in the backup, although the archive lacks them."""

    def __init__(self, paths: Iterable[str], key: Callable[[str], str]) -> None:
        self._key = key
        self._files = {key(path): path for path in paths}
        self._folders = {x: path for name, path in self._files.items() for x in _folders_of(name)}

    def at(self, path: str) -> str:
        if not self._files:
            return ""
        name = self._key(path)
        above = (self._files[folder] for folder in _folders_of(name) if folder in self._files)
        other = self._files.get(name) or self._folders.get(name) or next(above, None)
        if other is None:
            return ""
        return f"The backup's own {quote(other)} is in its way. Move that, and back up again"


def _folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _why_not(file: DriveFile, difference: Difference) -> str:
    """Why it cannot be copied, if so."""
    if file.damage:
        return "Its change is unexplained" if file.is_unexplained else "It is damaged"
    if file.lapse:
        return "It could not be read"
    if difference.largest_file is not None and file.size > difference.largest_file:
        return f"The backup's disk holds no file over {size(difference.largest_file)}"
    return ""


def _steps(
    missing: Mapping[str, DriveFile], movable: Mapping[str, DriveFile], origins: Mapping[str, str]
) -> Iterator[MirrorStep]:
    renamed = set(origins.values())
    going = {path: file for path, file in movable.items() if path not in renamed}
    for path, file in missing.items():
        source = "" if file.path == path else file.path
        step = MirrorStep("copy", path, file.size, file.digest.hex(), source=source)
        if origin := origins.get(path):
            old = movable[origin]
            yield step._replace(action="rename", size=old.size, old=_stamp(old), old_path=origin)
        elif path in going:
            old = going.pop(path)
            yield step._replace(action="replace", old=_stamp(old), old_digest=old.digest.hex())
        else:
            yield step
    for path, file in going.items():
        yield MirrorStep("quarantine", path, file.size, file.digest.hex(), _stamp(file))


def _stamp(file: DriveFile) -> FileStamp:
    return FileStamp(file.size, file.mtime_ns)
