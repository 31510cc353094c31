"""A copy of a program's SQLite file. Its tables and columns change with each version."""

import operator
import re
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from typing import Any, Self, TypeAlias

from axdup.libraries.reader import Unreadable
from axdup.media.metadata import values

SqlRow: TypeAlias = tuple[Any, ...]

_NUMBER = int, float


class Tables:
    """Text comes as a file's name would, so pass a tag through `values.text`."""

    def __init__(self, copy: str) -> None:
        self.db = sqlite3.connect(copy)
        # As `os.fsdecode`, with no Python call for each value.
        encoding = sys.getfilesystemencoding()
        self.db.text_factory = operator.methodcaller("decode", encoding, "surrogateescape")
        try:
            self.db.execute("PRAGMA trusted_schema = OFF")
            # No views, since one may never end.
            rows = self.db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            self._names: dict[str, str] = {name.lower(): name for (name,) in rows}
        except sqlite3.Error:
            self.db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def has(self, table: str, *columns: str) -> bool:
        found = {column.lower() for column in self.columns(table)}
        return bool(found) and found.issuperset(map(str.lower, columns))

    def need(self, table: str, *columns: str) -> None:
        """For what tells where the files are. Without that, a library would seem to list none."""
        self.first(table)
        for column in columns:
            if not self.has(table, column):
                raise Unreadable(f"its table {table} has no column {column}")

    def first(self, *tables: str) -> str:
        """The first of these that is there."""
        for table in tables:
            if self.has(table):
                return table
        raise Unreadable(f"it has no table {' or '.join(tables)}")

    def matching(self, pattern: str) -> list[str]:
        """The tables whose whole name matches the regular expression."""
        return [name for name in self._names.values() if re.fullmatch(pattern, name, re.IGNORECASE)]

    def columns(self, table: str) -> list[str]:
        if table.lower() not in self._names:
            return []
        rows = self.db.execute("SELECT name FROM pragma_table_info(?)", (table,))
        return [name for (name,) in rows]

    def column(self, table: str, *names: str) -> str:
        """For a query: the first of these that the table has, as `table.name`, or else NULL."""
        found = (name for name in names if self.has(table, name))
        return next((f"{_quoted(table)}.{_quoted(name)}" for name in found), "NULL")

    def select(self, table: str, *columns: str) -> Iterator[SqlRow]:
        """In order of the first column. None stands for any other that is not there.

        There are no rows if the table or that first column is not there.
        """
        if not self.has(table, columns[0]):
            return iter(())
        wanted = ", ".join(self.column(table, name) for name in columns)
        return self.db.execute(f"SELECT {wanted} FROM {_quoted(table)} ORDER BY 1")


class RowsById:
    """Rows in order of their first column, for a loop over rising ids. None is held for long."""

    def __init__(self, rows: Iterable[SqlRow]) -> None:
        self._rows = iter(rows)
        self._next = next(self._rows, None)

    def take(self, wanted: int) -> list[SqlRow]:
        """The rows with this id, each without it."""
        found, row = [], self._next
        while row and (not isinstance(row[0], _NUMBER) or row[0] <= wanted):
            if row[0] == wanted:
                found.append(row[1:])
            row = next(self._rows, None)
        self._next = row
        return found


def with_levels(tree: Iterable[SqlRow]) -> dict[int, str]:
    """From rows of an id, a name and a parent's id: each name, after those that it lies in."""
    rows = {row[0]: row[1:] for row in tree}
    found = {}
    for number in rows:
        names, above = {}, number
        while above in rows and above not in names:
            names[above], above = values.text(rows[above][0]), rows[above][1]
        found[number] = "|".join(filter(None, reversed(names.values())))
    return found


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
