"""Find the wanted files, in three steps, so that ExAx can run the slow middle one in parallel."""

import errno
import os
import stat
from collections.abc import Iterable
from typing import NamedTuple

from axdup import progress
from axdup.errors import reason
from axdup.scanning.filters import Filter, is_our_state
from axdup.scanning.model import INODE, NAME, File, Folder, Skipped, Walk
from axdup.scanning.settings import Settings


class Listing(NamedTuple):
    path: str
    names: list[str]


class Examined(NamedTuple):
    folder: Folder
    devices: list[int]  # of each file
    skipped: list[Skipped]


def walk(settings: Settings) -> Walk:
    listings, skipped = list_folders(settings)
    return assemble(settings, [examine(listing, settings) for listing in listings], skipped)


def list_folders(settings: Settings) -> tuple[list[Listing], list[Skipped]]:
    """Every folder with a wanted name, once, however many roots or mounts lead to it."""
    wanted = Filter(settings)
    listings, skipped = [], []
    visited = set()
    pending = list(reversed(settings.roots))
    while pending:
        path = pending.pop()
        try:
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino or path)
            if identity in visited:
                continue
            visited.add(identity)
            if len(visited) % 50 == 0:
                progress.advance(50)
            names, folders = _read_directory(path)
        except OSError as error:
            skipped.append(Skipped(path, reason(error)))
            continue
        if is_our_state(names):
            continue
        pending += sorted(filter(wanted.wants_folder, folders), reverse=True)
        if names := wanted.wanted_files(os.path.join(path, ""), names):
            listings.append(Listing(path, names))
    return listings, skipped


def _read_directory(path: str) -> tuple[list[str], list[str]]:
    names, folders = [], []
    with os.scandir(path) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                names.append(entry.name)
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
    return names, folders


def examine(listing: Listing, settings: Settings) -> Examined:
    """Stat one folder's files."""
    path, names = listing
    try:
        directory = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        return Examined(Folder(path, 0, []), [], [Skipped(path, reason(error))])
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
    return Examined(Folder(path, inode, files), devices, skipped)


def assemble(settings: Settings, examined: Iterable[Examined], skipped: list[Skipped]) -> Walk:
    """Join the folders, and set aside each file's further names."""
    folders = []
    links: dict[str, list[str]] = {}
    skipped = list(skipped)
    first_names: dict[int, tuple[str, File]] = {}
    for folder, devices, failures in sorted(examined, key=lambda e: e.folder.path):
        skipped += failures
        prefix, files = folder.prefix, []
        for file, device in zip(folder.files, devices, strict=True):
            first_prefix, first = first_names.setdefault(device << 64 | file[INODE], (prefix, file))
            # Some network file systems repeat inode numbers; real links agree in all but name.
            if first is not file and file[INODE] and first[INODE:] == file[INODE:]:
                links.setdefault(first_prefix + first[NAME], []).append(prefix + file[NAME])
            else:
                files.append(file)
        if files and settings.ignore_inodes:
            folders.append(Folder(folder.path, 0, [without_inode(file) for file in files]))
        elif files:
            folders.append(folder._replace(files=files))
    return Walk(settings.roots, folders, links, sorted(skipped))


def without_inode(file: File) -> File:
    name, _, size, mtime, _ = file
    return name, 0, size, mtime, 0
