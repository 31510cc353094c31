"""Find the wanted files, in three steps, so that ExAx can run the slow middle one in parallel."""

import errno
import os
import stat
from collections.abc import Iterable
from typing import NamedTuple

from axdup.fs import progress
from axdup.fs.errors import reason
from axdup.fs.volumes import volume_of
from axdup.model.companions import families
from axdup.model.filters import Filter, is_litter, is_our_state
from axdup.model.report import Skipped
from axdup.model.settings import Settings
from axdup.scan.aliased import second_faces
from axdup.scan.model import INODE, MTIME, NAME, File, Folder, Walk


class Listing(NamedTuple):
    path: str
    names: list[str]  # the wanted files
    others: list[str]  # the unwanted ones and the symlinks, among which may be companions
    volume: str


class Listed(NamedTuple):
    listings: list[Listing]
    partial: list[str]
    left_out: list[str]
    skipped: list[Skipped]
    symlinks: list[str]


class Examined(NamedTuple):
    folder: Folder
    devices: list[int]  # of each file
    companions: dict[str, tuple[int, tuple[str, ...]]]
    partial: bool
    skipped: list[Skipped]
    families: dict[str, tuple[str, ...]]
    link_counts: dict[str, int]


def walk(settings: Settings) -> Walk:
    listed = list_folders(settings)
    return assemble(settings, [examine(listing, settings) for listing in listed.listings], listed)


def list_folders(settings: Settings) -> Listed:
    """Every folder with a wanted name, once, however many roots or mounts lead to it."""
    wanted = Filter(settings)
    listings, partial, left_out, skipped, symlinks = listed = Listed([], [], [], [], [])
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
            names, folders, links, special = _read_directory(path)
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
        symlinks += (os.path.join(path, link) for link in links)
        if files:
            listings.append(Listing(path, files, others + links, volumes[status.st_dev]))
        if special or links or not all(map(is_litter, others)):
            partial.append(path)
    return listed


def _read_directory(path: str) -> tuple[list[str], list[str], list[str], bool]:
    """The files' names, the folders' paths, the symlinks' names, and whether there is more."""
    names, folders, symlinks, special = [], [], [], False
    with os.scandir(path) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                names.append(entry.name)
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            elif entry.is_symlink():
                symlinks.append(entry.name)
            else:
                special = True
    return names, folders, symlinks, special


def examine(listing: Listing, settings: Settings) -> Examined:
    """Stat one folder's files."""
    path, names, others, volume = listing
    try:
        directory = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        return Examined(Folder(path, 0, []), [], {}, True, [Skipped(path, reason(error))], {}, {})
    files: list[File] = []
    devices, skipped, link_counts = [], [], {}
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
            if s.st_nlink > 1:
                link_counts[os.path.join(path, name)] = s.st_nlink
    inode = os.fstat(directory).st_ino
    os.close(directory)
    folder = Folder(path, inode, files, volume)
    found = families([*names, *others])
    companions, partial = _companions(folder, found), len(files) < len(names)
    return Examined(folder, devices, companions, partial, skipped, found, link_counts)


def _companions(
    folder: Folder, found: dict[str, tuple[str, ...]]
) -> dict[str, tuple[int, tuple[str, ...]]]:
    if not found:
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
    companions, families_by_folder, link_counts = {}, {}, {}
    partial, skipped = set(listed.partial), list(listed.skipped)
    first_names: dict[int, tuple[str, File]] = {}
    examined = sorted(examined, key=lambda e: e.folder.path)
    aliased = second_faces([e.folder for e in examined], settings.roots, settings.references)
    for seen in examined:
        folder = seen.folder
        skipped += seen.skipped
        companions.update(seen.companions)
        link_counts.update(seen.link_counts)
        if seen.families:
            families_by_folder[folder.path] = seen.families
        if seen.partial:
            partial.add(folder.path)
        prefix, files = folder.prefix, []
        for file, device in zip(folder.files, seen.devices, strict=True):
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
        families_by_folder,
        link_counts,
        listed.symlinks,
    )


def without_inode(file: File) -> File:
    name, _, size, mtime, _ = file
    return name, 0, size, mtime, 0
