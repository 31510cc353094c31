"""A versioned SQLite file, which several processes may use at once."""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar, Self

from axdup.display import quote
from axdup.model.errors import AxdupError, Unwritable

_PATIENCE = 600  # seconds to wait for another process
_UNWRITABLE = "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN"


class Database:
    FILENAME: ClassVar[str]
    VERSION: ClassVar[int]
    SCHEMA: ClassVar[str]  # makes a new file, at VERSION
    # For each earlier version, the SQL that leads from it to the next. Never edit a released one.
    MIGRATIONS: ClassVar[Mapping[int, str]] = {}
    IF_DAMAGED: ClassVar[str] = "Delete it, and the next scan reads the files again."

    def __init__(self, workdir: str, *, immutable: bool = False) -> None:
        """`immutable` reads the file alone, with no lock and no log, and so writes nothing."""
        self.workdir = workdir
        self._path = os.path.join(workdir, self.FILENAME)
        name = f"{Path(self._path).as_uri()}?immutable=1" if immutable else self._path
        try:
            self.db = sqlite3.connect(name, timeout=_PATIENCE, uri=immutable)
        except sqlite3.Error as error:
            raise self._explain(error) from None
        try:
            self._bring_up_to_date()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise

    @classmethod
    def exists_in(cls, workdir: str) -> bool:
        return os.path.exists(os.path.join(workdir, cls.FILENAME))

    @classmethod
    def to_read(cls, workdir: str) -> Self:
        """Also where SQLite cannot make the files that it keeps beside an open database."""
        try:
            return cls(workdir)
        except Unwritable:
            log = Path(workdir, f"{cls.FILENAME}-wal")
            if log.exists() and log.stat().st_size:  # the file lacks the latest rows
                raise
            return cls(workdir, immutable=True)

    def _bring_up_to_date(self) -> None:
        if self._version() == 0:
            self._use_write_ahead_log()
        # With a write-ahead log, commits need no sync; a power cut costs the last rows only.
        self.db.execute("PRAGMA synchronous = NORMAL")
        while self._version() < self.VERSION:
            self._take_step()

    def _version(self) -> int:
        """Refuses a file that a later release wrote."""
        version: int = self.db.execute("PRAGMA user_version").fetchone()[0]
        if version > self.VERSION:
            raise AxdupError(f"{quote(self._path)} is from a newer axdup. Upgrade axdup.")
        return version

    def _use_write_ahead_log(self) -> None:
        """Of two processes that switch at once, SQLite fails one instead of letting it wait."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                self.db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _take_step(self) -> None:
        """The change and the new version are one transaction, so a kill leaves both or neither."""
        with self.db as db:
            db.execute("BEGIN IMMEDIATE")
            version = self._version()  # another process may have taken the step while we waited
            if version == self.VERSION:
                return
            if version == 0:
                script, reached = self.SCHEMA, self.VERSION
            elif version in self.MIGRATIONS:
                script, reached = self.MIGRATIONS[version], version + 1
            else:
                raise AxdupError(f"{quote(self._path)} has an unknown format. {self.IF_DAMAGED}")
            for statement in _statements(script):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {reached}")

    def _explain(self, error: sqlite3.Error) -> AxdupError:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            advice = self.IF_DAMAGED
        elif error.sqlite_errorname == "SQLITE_IOERR_SHMMAP":
            advice = (
                "Its file system has no shared memory maps (mmap), as mergerfs with"
                " cache.files=off has none. Give --state a folder on another disk, or mount that"
                " one with cache.files=auto-full."
            )
        else:
            advice = "Check that its disk has free space."
        kind = Unwritable if error.sqlite_errorname.startswith(_UNWRITABLE) else AxdupError
        return kind(f"Cannot use {quote(self._path)}: {error}. {advice}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self.close()
        if isinstance(error, sqlite3.Error):
            raise self._explain(error) from None

    def close(self) -> None:
        self.db.close()


def _script(name: str) -> str:
    return Path(__file__).with_name(f"{name}.sql").read_text()


class CatalogueFile(Database):
    """`Catalogue` has its files and `ScanStore` its scans, which can be read without numpy."""

    FILENAME = "catalogue.sqlite"
    VERSION = 4
    MIGRATIONS: ClassVar = {
        1: _script("drives"),
        2: _script("changes"),
        3: _script("scans") + _script("memory"),
    }
    SCHEMA = _script("schema") + "".join(MIGRATIONS.values())
    IF_DAMAGED = (
        "Restore it from a backup, or delete it. If you delete it, the next scan reads the files"
        " again, and each drive has to be plugged in and added again."
    )


def _statements(script: str) -> Iterator[str]:
    """One at a time, since `executescript` would first commit, and so give up our lock."""
    statement = ""
    for part in script.split(";"):
        statement += f"{part};"
        if sqlite3.complete_statement(statement):  # and not a semicolon in a comment or a string
            yield statement
            statement = ""
    yield statement
