"""The other names of a file that a clean changes, so that an undo can link them again."""

import functools
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from axdup.change import journal
from axdup.fs.opened import status_at
from axdup.model.journal import FileIntent, Links


class HardLinks:
    """A file does not know its names. They are sought in the report and in earlier journals."""

    def __init__(self, copies: Mapping[str, Sequence[str]], journals: Path) -> None:
        self._copies, self._journals = copies, journals
        self._by_digest: dict[str, dict[tuple[int, int], list[str]]] = {}

    @functools.cached_property
    def _cleaned_before(self) -> dict[str, dict[str, None]]:
        return journal.known_copies(journal.load_all(self._journals))

    def look_for(self, intent: FileIntent, status: os.stat_result) -> Links | None:
        """Only for the first of a file's names that is asked about."""
        if status.st_nlink == 1:
            return None
        if intent.digest not in self._by_digest:
            self._by_digest[intent.digest] = self._by_inode(intent.digest)
        names = self._by_digest[intent.digest].pop((status.st_dev, status.st_ino), [])
        others = [name for name in names if name != intent.path]
        return Links([intent.path, *others]) if others else None

    def _by_inode(self, digest: str) -> dict[tuple[int, int], list[str]]:
        names = defaultdict(list)
        for path in sorted({*self._copies.get(digest, ()), *self._cleaned_before.get(digest, ())}):
            if status := status_at(path):
                names[status.st_dev, status.st_ino].append(path)
        return names
