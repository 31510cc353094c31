"""From the files in which an archive and its backup differ to the steps between them. Pure."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from axdup.backups.mirror_plan import FileStamp, MirrorStep
from axdup.display import quote, size
from axdup.model.drives import DriveFile
from axdup.model.filters import is_litter
from axdup.model.packed import Packed


@dataclass(frozen=True)
class Difference:
    """Paths are within the two folders. Files that are alike on both sides may be left out."""

    # The archive's, each with the path that it is to have in the backup. It is read twice.
    wanted: Collection[tuple[str, DriveFile]]
    present: Mapping[str, DriveFile]  # the backup's
    is_from_archive: Callable[[DriveFile], bool]  # whether the archive has or had this one of them
    symlinks: Collection[str] = ()  # the backup's, through which nothing is written
    name_key: Callable[[str], str] = str  # equal for the paths that its disk takes for one
    largest_file: int | None = None
    # Apart from those: sound files of the archive, each with its copy in a folder that has moved.
    moved: Iterable[tuple[DriveFile, DriveFile]] = ()


@dataclass
class BackupSteps:
    steps: Packed[MirrorStep] = field(default_factory=Packed)
    foreign: list[str] = field(default_factory=list)  # put or changed on the backup alone
    blocked: dict[str, str] = field(default_factory=dict)  # the archive's paths, with the reason


def plan_backup(difference: Difference) -> BackupSteps:
    """A file leaves the backup only if it came from the archive, and nothing relies on it."""
    present, key = difference.present, difference.name_key
    taken_names, held_contents = set(map(key, present)), {x.digest for x in present.values()}

    def is_plain_copy(path: str, file: DriveFile) -> bool:
        """Such a file bears on no other, so it need not be kept in mind. There may be a million."""
        return key(path) not in taken_names and file.digest not in held_contents

    wanted = {path: file for path, file in difference.wanted if not is_plain_copy(path, file)}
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
    plan.steps.extend(_steps(missing, movable, origins))
    for file, old in difference.moved:
        if why := obstacles.at(file.path):
            plan.blocked[file.path] = why
        else:
            plan.steps.append(_rename(file.path, old))
    for path, file in difference.wanted:
        if not is_plain_copy(path, file):
            continue
        if why := obstacles.at(path) or _why_not(file, difference):
            plan.blocked[file.path] = why
        else:
            plan.steps.append(_copy(path, file))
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
        return f"The backup's disk takes no file over {size(difference.largest_file)}"
    return ""


def _steps(
    missing: Mapping[str, DriveFile], movable: Mapping[str, DriveFile], origins: Mapping[str, str]
) -> Iterator[MirrorStep]:
    renamed = set(origins.values())
    going = {path: file for path, file in movable.items() if path not in renamed}
    for path, file in missing.items():
        if origin := origins.get(path):
            yield _rename(path, movable[origin])._replace(source=_copy(path, file).source)
        elif old := going.pop(path, None):
            step = _copy(path, file)
            yield step._replace(action="replace", old=_stamp(old), old_digest=old.digest.hex())
        else:
            yield _copy(path, file)
    for path, file in going.items():
        yield MirrorStep("quarantine", path, file.size, file.digest.hex(), _stamp(file))


def _copy(path: str, file: DriveFile) -> MirrorStep:
    source = "" if file.path == path else file.path
    return MirrorStep("copy", path, file.size, file.digest.hex(), source=source)


def _rename(path: str, old: DriveFile) -> MirrorStep:
    return MirrorStep("rename", path, old.size, old.digest.hex(), _stamp(old), old.path)


def _stamp(file: DriveFile) -> FileStamp:
    return FileStamp(file.size, file.mtime_ns)
