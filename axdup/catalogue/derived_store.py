"""What was derived from contents, by digest and derivation. Like digests, it outlives the scans.

A derivation names the code that made a row, and its version. Rows of others are left unread.
"""

from collections.abc import Collection
from typing import Any, ClassVar

from axdup.catalogue.database import Database


class DerivedStore(Database):
    BY_DIGEST: ClassVar[tuple[str, ...]]  # the tables whose key starts with digest and derivation
    BY_PAIR: ClassVar[str]  # the table whose key is one, other and derivation

    def failures(self) -> dict[str, str]:
        """Why each digest could not be decoded, where another try would end the same way."""
        raise NotImplementedError

    def _get(self, table: str, column: str, digest: str, derivation: str) -> Any:
        query = f"SELECT {column} FROM {table} WHERE digest = ? AND derivation = ?"
        row = self.db.execute(query, (digest, derivation)).fetchone()
        return row[0] if row else None

    def _get_of_pair(self, column: str, one: str, other: str, derivation: str) -> Any:
        query = f"SELECT {column} FROM {self.BY_PAIR} WHERE (one, other, derivation) = (?, ?, ?)"
        row = self.db.execute(query, (one, other, derivation)).fetchone()
        return row[0] if row else None

    def _digests(self, table: str, *derivations: str) -> set[str]:
        query = f"SELECT digest FROM {table} WHERE derivation IN ({_marks(derivations)})"
        return {digest for (digest,) in self.db.execute(query, derivations)}

    def _put(self, table: str, *row: object) -> None:
        """Within the caller's transaction."""
        self.db.execute(f"REPLACE INTO {table} VALUES ({_marks(row)})", row)

    def _commit(self, table: str, *row: object) -> None:
        with self.db:
            self._put(table, *row)

    def keep_only(self, digests: Collection[bytes]) -> None:
        self.db.create_function("kept", 1, lambda digest: bytes.fromhex(digest) in digests)
        with self.db as db:
            for table in self.BY_DIGEST:
                db.execute(f"DELETE FROM {table} WHERE NOT kept(digest)")
            are_kept = "kept(one) AND (other = '' OR kept(other))"
            db.execute(f"DELETE FROM {self.BY_PAIR} WHERE NOT ({are_kept})")
        if self.db.total_changes:
            self.db.execute("VACUUM")


def _marks(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))
