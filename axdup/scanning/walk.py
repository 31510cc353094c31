"""Find the wanted files, in three steps, so that ExAx can run the slow middle one in parallel."""

import errno
import os
import stat
from collections.abc import Iterable
from typing import NamedTuple

from axdup import progress
from axdup.errors import reason
from axdup.fs.volumes import volume_of
from axdup.scanning.aliased import second_faces
from axdup.scanning.companions import families
from axdup.scanning.filters import Filter, is_litter, is_our_state
from axdup.scanning.model import INODE, MTIME, NAME, File, Folder, Skipped, Walk
from axdup.scanning.settings import Settings


class Listing(NamedTuple):
    path: str
    names: list[str]  # the wanted files
    others: list[str]  # the unwanted ones, among which may be companions
    volume: str


class Listed(NamedTuple):
    listings: list[Listing]
    partial: list[str]
    left_out: list[str]
    skipped: list[Skipped]


class Examined(NamedTuple):
    folder: Folder
    devices: list[int]  # of each file
    companions: dict[str, tuple[int, tuple[str, ...]]]
    partial: bool
    skipped: list[Skipped]


def walk(settings: Settings) -> Walk:
    listed = list_folders(settings)
    return assemble(settings, [examine(listing, settings) for listing in listed.listings], listed)


def list_folders(settings: Settings) -> Listed:
    """Every folder with a wanted name, once, however many roots or mounts lead to it."""
    wanted = Filter(settings)
    listings, partial, left_out, skipped = listed = Listed([], [], [], [])
    visited: dict[tuple[int, int | str], str] = {}
    volumes: dict[int, str] = {}
    # References first, so that one which is also mounted elsewhere is known by its own path.
    pending = [*reversed(settings.roots), *reversed(settings.references)]
    while pending:
        path = pending.pop()
        try:
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino or path)
            if identity in visited:
                if visited[identity] != path:
                    partial.append(path)
                continue
            visited[identity] = path
            if len(visited) % 50 == 0:
                progress.advance(50)
            names, folders, special = _read_directory(path)
            if status.st_dev not in volumes:
                volumes[status.st_dev] = volume_of(path)
        except OSError as error:
            skipped.append(Skipped(path, reason(error)))
            continue
        if is_our_state(names):
            left_out.append(path)
            continue
        pending += sorted(filter(wanted.wants_folder, folders), reverse=True)
        left_out += filter(wanted.hides_files, folders)
        files = wanted.wanted_files(os.path.join(path, ""), names)
        others = sorted(set(names).difference(files)) if len(files) < len(names) else []
        if files:
            listings.append(Listing(path, files, others, volumes[status.st_dev]))
        if special or not all(map(is_litter, others)):
            partial.append(path)
    return listed


def _read_directory(path: str) -> tuple[list[str], list[str], bool]:
    """The files' names, the folders' paths, and whether there is anything else."""
    names, folders, special = [], [], False
    with os.scandir(path) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                names.append(entry.name)
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            else:
                special = True
    return names, folders, special


def examine(listing: Listing, settings: Settings) -> Examined:
    """Stat one folder's files."""
    path, names, others, volume = listing
    try:
        directory = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        return Examined(Folder(path, 0, []), [], {}, True, [Skipped(path, reason(error))])
    files: list[File] = []
    devices, skipped = [], []
    user = os.geteuid()
    for name in sorted(names):
        try:
            s = os.lstat(name, dir_fd=directory)
            if not stat.S_ISREG(s.st_mode) or s.st_size < settings.min_size:
                continue
            # A quick scan opens few files, and must still list the unreadable ones.
            readable = s.st_mode & (stat.S_IRUSR if s.st_uid == user else stat.S_IROTH)
            if not readable and not os.access(name, os.R_OK, dir_fd=directory):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        except OSError as error:
            skipped.append(Skipped(os.path.join(path, name), reason(error)))
        else:
            files.append((name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns))
            devices.append(s.st_dev)
    inode = os.fstat(directory).st_ino
    os.close(directory)
    folder = Folder(path, inode, files, volume)
    companions = _companions(folder, [*names, *others])
    return Examined(folder, devices, companions, len(files) < len(names), skipped)


def _companions(folder: Folder, names: list[str]) -> dict[str, tuple[int, tuple[str, ...]]]:
    if not (found := families(names)):
        return {}
    mtimes = {file[NAME]: file[MTIME] for file in folder.files}
    return {
        folder.prefix + name: (
            min(mtimes[member] for member in family if member in mtimes),
            tuple(member.rpartition(".")[2].lower() for member in family if member != name),
        )
        for name, family in found.items()
        if name in mtimes
    }


def assemble(settings: Settings, examined: Iterable[Examined], listed: Listed) -> Walk:
    """Join the folders, and set aside each file's further names."""
    folders = []
    links: dict[str, list[str]] = {}
    companions = {}
    partial, skipped = set(listed.partial), list(listed.skipped)
    first_names: dict[int, tuple[str, File]] = {}
    examined = sorted(examined, key=lambda e: e.folder.path)
    aliased = second_faces([e.folder for e in examined], settings.roots, settings.references)
    for folder, devices, families_here, incomplete, failures in examined:
        skipped += failures
        companions.update(families_here)
        if incomplete:
            partial.add(folder.path)
        prefix, files = folder.prefix, []
        for file, device in zip(folder.files, devices, strict=True):
            if aliased and prefix + file[NAME] in aliased:
                partial.add(folder.path)
                continue
            first_prefix, first = first_names.setdefault(device << 64 | file[INODE], (prefix, file))
            # Some network file systems repeat inode numbers; real links agree in all but name.
            if first is not file and file[INODE] and first[INODE:] == file[INODE:]:
                links.setdefault(first_prefix + first[NAME], []).append(prefix + file[NAME])
            else:
                files.append(file)
        if files and settings.ignore_inodes:
            folders.append(folder._replace(inode=0, files=[*map(without_inode, files)]))
        elif files:
            folders.append(folder._replace(files=files))
    return Walk(
        settings.roots,
        folders,
        links,
        companions,
        sorted(partial),
        sorted(listed.left_out),
        sorted(skipped),
    )


def without_inode(file: File) -> File:
    name, _, size, mtime, _ = file
    return name, 0, size, mtime, 0
