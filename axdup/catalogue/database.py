"""A versioned SQLite file, which several processes may use at once."""

import os
import sqlite3
from typing import ClassVar, Self

from axdup.model.display import quote
from axdup.model.errors import AxdupError


class Database:
    FILENAME: ClassVar[str]
    VERSION: ClassVar[int]
    SCHEMA: ClassVar[str]
    IF_DAMAGED: ClassVar[str] = "Delete it, and the next scan reads the files again."

    def __init__(self, workdir: str) -> None:
        self.workdir = workdir
        self._path = os.path.join(workdir, self.FILENAME)
        try:
            self.db = sqlite3.connect(self._path, timeout=600)
            version = self.db.execute("PRAGMA user_version").fetchone()[0]
            if version > self.VERSION:
                self.close()
                raise AxdupError(f"{quote(self._path)} is from a newer axdup. Upgrade axdup.")
            # With a write-ahead log, commits need no sync; a power cut costs the last rows only.
            self.db.execute("PRAGMA synchronous = NORMAL")
            if version == 0:
                self.db.execute("PRAGMA journal_mode = WAL")
                self.db.executescript(
                    f"BEGIN IMMEDIATE; {self.SCHEMA} PRAGMA user_version = {self.VERSION}; COMMIT;"
                )
        except sqlite3.Error as error:
            raise self._explain(error) from None

    @classmethod
    def exists_in(cls, workdir: str) -> bool:
        return os.path.exists(os.path.join(workdir, cls.FILENAME))

    def _explain(self, error: sqlite3.Error) -> AxdupError:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            advice = self.IF_DAMAGED
        else:
            advice = "Check that its disk has free space."
        return AxdupError(f"Cannot use {quote(self._path)}: {error}. {advice}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self.close()
        if isinstance(error, sqlite3.Error):
            raise self._explain(error) from None

    def close(self) -> None:
        self.db.close()
