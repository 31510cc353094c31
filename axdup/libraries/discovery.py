"""Which libraries matter to some folders: those named, inside, above, and in the usual places."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import filterfalse
from typing import TypeAlias

import platformdirs

from axdup.display import quote
from axdup.libraries.reader import Reader, all_readers
from axdup.model.errors import AxdupError
from axdup.model.filetypes import is_picture
from axdup.model.landmarks import Landmark, marked_by
from axdup.model.libraries import Found, Library
from axdup.model.paths import with_parents

Discovered: TypeAlias = tuple[Library, Reader | None]


def discover(
    roots: Sequence[str], named: Iterable[str], landmarks: Iterable[Landmark], known: Iterable[str]
) -> list[Discovered]:
    """Each once, in order of their paths."""
    above = sorted({folder for root in roots for folder in with_parents(os.path.dirname(root))})
    inside = {*roots, *(landmark.folder for landmark in landmarks if landmark.kind == "library")}
    found = [one for path in named for one in _named(path)]
    found += (one for folder in inside for one in _at(folder, "inside"))
    found += (one for folder in above for one in _at(folder, "above"))
    # A folder above may be the home on an old disk.
    usual = _usual_folders([*above, *roots])
    found += (one for folder in usual for one in _at(folder, "usual") if one[1])
    further = set(known).difference(library.path for library, _ in found)
    for folder in set(map(os.path.dirname, further)):
        found += (one for one in _in(folder, "known") if one[0].path in further)
    by_path = {library.path: (library, reader) for library, reader in reversed(found)}
    return [by_path[path] for path in sorted(by_path)]


def _named(given: str) -> list[Discovered]:
    """A catalogue, or the folder or bundle that holds one."""
    path = os.path.abspath(os.path.expanduser(given))
    if not os.path.exists(path):
        raise AxdupError(f"The library {quote(path)} is not there. Is its disk plugged in?")
    if os.path.isdir(path):
        found = _at(os.path.realpath(path), "named")
    else:
        beside = _at(os.path.realpath(os.path.dirname(path)), "named")
        found = [one for one in beside if one[0].path == os.path.realpath(path)]
    if not any(reader for _, reader in found):
        known = ", ".join(pattern for reader in all_readers() for pattern in reader.catalogues)
        raise AxdupError(f"{quote(path)} is no library that axdup can read. It reads {known}.")
    return found


def _usual_folders(other_homes: Sequence[str]) -> set[str]:
    chosen = os.environ.get("AXDUP_LIBRARY_HOME")
    homes = {chosen or os.path.expanduser("~"), *other_homes}
    starts = [("", home) for home in homes]
    if not chosen and os.path.expanduser("~") != "~":
        starts.append((".config/", platformdirs.user_config_dir()))
        starts.append((".local/share/", platformdirs.user_data_dir()))
    folders: list[str] = []
    for reader in all_readers():
        folders += (folder for home in homes for folder in reader.configured(home))
        for start, top in starts:
            for pattern in (usual for usual in reader.usual if usual.startswith(start)):
                folders += glob.glob(os.path.join(glob.escape(top), pattern.removeprefix(start)))
    return {os.path.realpath(folder) for folder in folders if os.path.isdir(folder)}


def _at(folder: str, how: Found) -> list[Discovered]:
    """In the folder, or in that part of it where a bundle has its catalogue."""
    patterns = (pattern for reader in all_readers() for pattern in reader.catalogues)
    parts = {os.path.dirname(pattern) for pattern in patterns} - {""}
    inner = (one for part in parts for one in _in(os.path.join(folder, part), how))
    return [*_in(folder, how), *(one for one in inner if one[0].folder == folder)]


def _in(folder: str, how: Found) -> Iterator[Discovered]:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    if not any(landmark.kind == "library" for landmark in marked_by(folder, names, ())):
        return
    for name in filterfalse(is_picture, names):
        marks = [mark for mark in marked_by(folder, [name], ()) if mark.kind == "library"]
        # A Mac leaves a file's attributes under its name, after "._".
        if marks and not name.startswith("._") and not os.path.isdir(f"{folder}/{name}"):
            yield _described(marks[0], name, names, how)


def _described(landmark: Landmark, name: str, beside: list[str], how: Found) -> Discovered:
    folder = landmark.folder
    path = os.path.realpath(os.path.join(folder, name))
    for reader in all_readers():
        for pattern in reader.catalogues:
            if _matches(os.path.join(folder, name), f"*/{pattern}"):
                patterns = *reader.own, *(f"{glob.escape(x)}*" for x in (name, *reader.beside))
                own = sorted(x for x in beside if any(_matches(x, mine) for mine in patterns))
                top = os.path.dirname(folder) if "/" in pattern else folder
                paths = tuple(os.path.join(folder, x) for x in own)
                library = Library(reader.program, path, top, how, landmark, paths)
                return library._replace(left_behind=reader.left_behind), reader
    problem = "axdup does not know its format"
    return Library(landmark.name, path, folder, how, landmark, problem=problem), None


def _matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name.lower(), pattern.lower())
