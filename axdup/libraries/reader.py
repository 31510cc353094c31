"""What a program's file in `readers/` has to say."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from axdup.libraries import readers
from axdup.model.libraries import Item

# Gets the path of a private copy, and that of the catalogue itself, which it must not open.
Read: TypeAlias = Callable[[str, str], Iterable[Item]]


class Unreadable(Exception):
    """The message names the cause, and can follow "Cannot read the library: "."""


class Reader(NamedTuple):
    program: str
    # Patterns, in any case, as "*.lrcat". In a bundle they have a folder, as "database/a.db".
    catalogues: tuple[str, ...]
    read: Read
    # A quicker `read`, for a scan or a clean. Of the items it needs to give only their files and
    # sizes, stars and albums, `is_in_bin`, `is_virtual_copy` and `synced_by`.
    skim: Read | None = None
    version: int = 1  # raise it when `read` changes, and each library is read again
    beside: tuple[str, ...] = ()  # the names of further files to copy, if they are there
    usual: tuple[str, ...] = ()  # patterns for the folders that hold a library, within a home
    # Given a home, the folders that the program's settings there name.
    configured: Callable[[str], Iterable[str]] = lambda home: ()
    # From the copy: for the start of a path, a second one that may be relative to the catalogue.
    other_roots: Callable[[str], Mapping[str, str]] = lambda copy: {}
    own: tuple[str, ...] = ()  # patterns for its previews and the like, beside the catalogue
    left_behind: str = ""  # as in `Library`


@functools.cache
def all_readers() -> list[Reader]:
    """Every scan loads these, so a reader imports nothing that is slow."""
    modules = pkgutil.iter_modules(readers.__path__, f"{readers.__name__}.")
    return [importlib.import_module(module.name).READER for module in modules]
