"""Read a library from a copy. SQLite would write beside the real one, even to read it."""

import os
import re
import shutil
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from axdup.catalogue.library_store import ITEM_VERSION, LibraryStore
from axdup.display import quote
from axdup.fs import progress
from axdup.fs.errors import reason
from axdup.fs.opened import is_settled
from axdup.libraries.reader import Read, Reader, Unreadable
from axdup.model.libraries import Item

_LOGS = "-wal", "-journal"  # they have the latest changes while the program is open
_TRIES = 3
_ON_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")


class _Stamp(NamedTuple):
    name: str
    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int


def refresh(store: LibraryStore, reader: Reader, catalogue: str, *, with_tags: bool) -> None:
    """Make the store say what the library does now. Raises Unreadable, and then changes nothing."""
    skim = None if with_tags else reader.skim
    with _explained():
        stamps = _stamps(reader, catalogue)
    enough = _key(reader, stamps, is_skimmed=False), _key(reader, stamps, is_skimmed=bool(skim))
    if store.key_of(catalogue) in enough:
        return
    progress.stage(f"Reading {reader.program}'s library", unit="")
    # Only one can be writing, so what is in this folder was left by one that was killed.
    folder = os.path.join(store.workdir, "library-copy")
    with store.writing():
        if store.key_of(catalogue) in enough:  # it was read while we waited
            return
        try:
            with _explained():
                stamps = _copy(reader, catalogue, folder)
                copy = os.path.join(folder, os.path.basename(catalogue))
                roots = {_slashed(a): _slashed(b) for a, b in reader.other_roots(copy).items()}
            key = _key(reader, stamps, is_skimmed=bool(skim))
            store.replace(catalogue, key, _items(skim or reader.read, copy, catalogue), roots)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def bytes_unread(store: LibraryStore, reader: Reader, catalogue: str) -> int:
    """How much `refresh` would copy."""
    try:
        stamps = _stamps(reader, catalogue)
    except (OSError, Unreadable):
        return 0
    keys = [_key(reader, stamps, is_skimmed=x) for x in (False, True)]
    return 0 if store.key_of(catalogue) in keys else sum(x.size for x in stamps)


def _key(reader: Reader, stamps: list[_Stamp], *, is_skimmed: bool) -> str:
    return ascii((ITEM_VERSION, reader.version, is_skimmed, *map(tuple, stamps)))


def _stamps(reader: Reader, catalogue: str) -> list[_Stamp]:
    folder, main = os.path.split(catalogue)
    os.stat(catalogue)  # only the others may be lacking
    stamps = []
    for name in (base + end for base in (main, *reader.beside) for end in ("", *_LOGS)):
        with suppress(FileNotFoundError):
            found = os.stat(os.path.join(folder, name))
            if not stat.S_ISREG(found.st_mode):
                raise Unreadable(f"{quote(name)} is not a regular file")
            times = found.st_mtime_ns, found.st_ctime_ns
            stamps.append(_Stamp(name, found.st_ino, found.st_size, *times))
    return stamps


def _copy(reader: Reader, catalogue: str, folder: str) -> list[_Stamp]:
    """A copy counts only if none of its files changed while it was made."""
    for _ in range(_TRIES):
        shutil.rmtree(folder, ignore_errors=True)
        stamps = _stamps(reader, catalogue)
        latest = max(stamp.ctime_ns for stamp in stamps)
        # A second write within one tick of the clock would leave no trace.
        while latest <= (now := time.time_ns()) and not is_settled(latest, now):
            time.sleep(0.01)
        try:
            os.mkdir(folder)
            for name, *_ in stamps:
                shutil.copyfile(f"{os.path.dirname(catalogue)}/{name}", f"{folder}/{name}")
        except FileNotFoundError:  # the program has closed, and removed its log
            continue
        except OSError as error:
            raise Unreadable(f"it cannot be copied to the state folder: {reason(error)}") from None
        if _stamps(reader, catalogue) == stamps:
            return stamps
    raise Unreadable(f"it keeps changing. Close {reader.program}, and try again")


def _items(read: Read, copy: str, catalogue: str) -> Iterator[Item]:
    """An error of the store, which takes these, does not pass through here."""
    with _explained():
        for item in read(copy, catalogue):
            if not (isinstance(item.size, int) and isinstance(item.original, str)):
                raise TypeError("a file's name or size")
            if "\\" not in "".join(item.files):
                yield item
                continue
            original, edited, *partners = map(
                _slashed, (item.original, item.edited, *item.partners)
            )
            yield item._replace(original=original, edited=edited, partners=tuple(partners))


def _slashed(path: str) -> str:
    return path.replace("\\", "/") if _ON_WINDOWS.match(path) else path


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreadable(reason(error)) from None
    except sqlite3.Error as error:
        raise Unreadable(quote(str(error))) from None
    # SQLite lets any column hold any value.
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise Unreadable(f"it has a value that makes no sense ({quote(str(error))})") from None
