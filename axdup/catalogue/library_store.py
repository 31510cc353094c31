"""What was read from photo managers' libraries, so that an unchanged one is not read again."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from axdup.catalogue.database import Database
from axdup.model import stored_json
from axdup.model.errors import AxdupError
from axdup.model.libraries import Item
from axdup.model.paths import nearest

ITEM_VERSION = 2  # raise it when `Item` changes, and each library is read again

_ITEMS_AT_ONCE = 2_000
_ROWS_IN_AN_INSERT = 100  # a statement for each would take twice as long
_ENCODING = sys.getfilesystemencoding()
_DECODER = msgspec.json.Decoder(Item)
_FOLDERS = "SELECT id FROM library_folders WHERE library = ?1"
_FORGET = (
    "DELETE FROM library_items WHERE id IN"
    f" (SELECT item FROM library_files WHERE folder IN ({_FOLDERS}))",
    f"DELETE FROM library_files WHERE folder IN ({_FOLDERS})",
    "DELETE FROM library_folders WHERE library = ?1",
    "DELETE FROM libraries WHERE id = ?1",
)
_REACH = """
SELECT path, EXISTS (SELECT 1 FROM library_folders WHERE library = libraries.id AND written != x'')
FROM libraries
"""
_REPLACED = "A photo manager's library changed while axdup was using it. Try again."


class WrittenFolder(NamedTuple):
    id: int
    path: str  # ends with a slash, or is empty for the catalogue's own folder
    other: str


class WrittenFiles(NamedTuple):
    """A name comes once for each item that has it."""

    names: Sequence[str]
    items: Sequence[int]
    sizes: Sequence[int]


def split_written(path: str) -> tuple[str, str]:
    """The folder, as `WrittenFolder` has it, and the name."""
    folder, slash, name = path.rpartition("/")
    return folder + slash, name


class LibraryStore(Database):
    """A file of its own, so that a long reading does not lock the catalogue."""

    FILENAME = "libraries.sqlite"
    VERSION = 1
    SCHEMA = Path(__file__).with_name("libraries.sql").read_text()
    IF_DAMAGED = "Delete it, and scan again with each --library that you need."

    def paths_near(self, roots: Sequence[str]) -> list[str]:
        """Those that may list a file there. Picasa has one in each folder, for that one alone."""
        rows = ((os.fsdecode(path), reaches_out) for path, reaches_out in self.db.execute(_REACH))
        return [path for path, reaches_out in rows if reaches_out or nearest(path, roots)]

    def key_of(self, path: str) -> str | None:
        query = "SELECT key FROM libraries WHERE path = ?"
        row = self.db.execute(query, (os.fsencode(path),)).fetchone()
        return row[0] if row else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One process at a time. After an error, the rows are as they were."""
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    def replace(
        self, path: str, key: str, items: Iterable[Item], other_roots: Mapping[str, str]
    ) -> None:
        """While `writing`."""
        self._forget(os.fsencode(path))
        add = "INSERT INTO libraries (path, key) VALUES (?, ?)"
        library = self.db.execute(add, (os.fsencode(path), key)).lastrowid
        folders: dict[str, int | None] = {}
        last = "SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'library_items'"
        numbered = enumerate(items, self.db.execute(last).fetchone()[0] + 1)
        while some := list(islice(numbered, _ITEMS_AT_ONCE)):
            files: list[object] = []
            texts: list[object] = []
            for number, item in some:
                # Python's sqlite3 is slow to bind bytes, and quick with a bytearray.
                texts += number, bytearray(_encoded(item))
                is_original, size = 1, item.size
                for file in item.files:
                    folder, name = split_written(file)
                    if folder not in folders:
                        folders[folder] = self._add_folder(library, folder, other_roots)
                    raw = bytearray(name, _ENCODING, "surrogateescape")
                    files += folders[folder], raw, number, is_original, size
                    is_original = size = 0
            self._insert("library_items", 2, texts)
            self._insert("library_files", 5, files)

    def _insert(self, table: str, width: int, values: list[object]) -> None:
        """`values` has one row after the other."""
        row, step = f"({', '.join('?' * width)})", width * _ROWS_IN_AN_INSERT
        for start in range(0, len(values), step):
            some = values[start : start + step]
            rows = ",".join([row] * (len(some) // width))
            self.db.execute(f"INSERT OR IGNORE INTO {table} VALUES {rows}", some)

    def _add_folder(
        self, library: int | None, folder: str, other_roots: Mapping[str, str]
    ) -> int | None:
        root = max(filter(folder.startswith, other_roots), key=len, default=None)
        other = "" if root is None else f"{other_roots[root]}/{folder[len(root) :]}"
        add = "INSERT INTO library_folders (library, written, other) VALUES (?, ?, ?)"
        return self.db.execute(add, (library, os.fsencode(folder), os.fsencode(other))).lastrowid

    def _forget(self, path: bytes) -> None:
        if row := self.db.execute("SELECT id FROM libraries WHERE path = ?", (path,)).fetchone():
            for statement in _FORGET:
                self.db.execute(statement, row)

    def forget_those_gone(self) -> None:
        with self.writing():
            for (path,) in self.db.execute("SELECT path FROM libraries").fetchall():
                if not os.path.exists(path):
                    self._forget(path)
        if self.db.total_changes:
            self.db.execute("VACUUM")

    def folders_of(self, path: str) -> list[WrittenFolder]:
        rows = self.db.execute(
            "SELECT id, written, other FROM library_folders"
            " WHERE library = (SELECT id FROM libraries WHERE path = ?) ORDER BY written",
            (os.fsencode(path),),
        )
        return [
            WrittenFolder(id_, os.fsdecode(one), os.fsdecode(other)) for id_, one, other in rows
        ]

    def files_in(self, folder: int, most: int = -1) -> WrittenFiles:
        query = "SELECT name, item, size FROM library_files WHERE folder = ? LIMIT ?"
        if not (rows := self.db.execute(query, (folder, most)).fetchall()):
            raise AxdupError(_REPLACED)  # since every folder has a file
        names, items, sizes = zip(*rows, strict=True)
        return WrittenFiles(os.fsdecode(b"/".join(names)).split("/"), items, sizes)

    def items(self, numbers: Sequence[int]) -> dict[int, Item]:
        query = "SELECT id, json FROM library_items WHERE id IN (SELECT value FROM json_each(?))"
        rows = self.db.execute(query, (json.dumps(numbers),))
        found = {number: _decoded(text) for number, text in rows}
        if len(found) < len(set(numbers)):
            raise AxdupError(_REPLACED)
        return found

    def items_in(self, folder: int) -> Iterator[Item]:
        """Those whose original is there."""
        query = "SELECT item FROM library_files WHERE folder = ? AND is_original"
        numbers = [number for (number,) in self.db.execute(query, (folder,))]
        for start in range(0, len(numbers), _ITEMS_AT_ONCE):
            some = numbers[start : start + _ITEMS_AT_ONCE]
            yield from map(self.items(some).__getitem__, some)


def _decoded(text: bytes) -> Item:
    try:
        return _DECODER.decode(text)
    except msgspec.DecodeError:  # as in `_encoded`
        return stored_json.loads(text, Item)


def _encoded(item: Item) -> bytes:
    try:
        return msgspec.json.encode(item)
    except UnicodeEncodeError:  # a name that is not UTF-8, which only the slower way can write
        return json.dumps(msgspec.to_builtins(item)).encode()
