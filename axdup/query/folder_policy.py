"""The keeper policy, applied to whole folders."""

import os
from collections.abc import Sequence

from axdup.model.keeper import Chooser, Copy, Rank, is_live
from axdup.model.paths import with_parents
from axdup.query.contents import Contents, Item


class FolderPolicy:
    def __init__(self, contents: Contents, chooser: Chooser) -> None:
        self._chooser, self._companions = chooser, contents.companions
        folders = {item.path.rpartition("/")[0] or "/" for item in contents.items}
        protected = [*chooser.protection.references, *filter(self.is_protected, folders)]
        self._above_protected = {parent for path in protected for parent in with_parents(path)}
        all_live = all(is_live(os.path.join(folder, "")) for folder in folders)
        self.allows_any = all_live and not protected and not chooser.rules
        self._firm_ranks: dict[str, Rank] = {}

    def is_protected(self, folder: str) -> bool:
        return self._chooser.protection.of(os.path.join(folder, "")) is not None

    def holds_protected(self, folder: str) -> bool:
        return folder in self._above_protected

    def rank(self, items: Sequence[Item]) -> Rank:
        """Of a folder's largest content, so that equal folders are ranked by the same photo."""
        largest = max((item.size, item.content) for item in items)
        copies = (self._copy(item) for item in items if (item.size, item.content) == largest)
        return max(map(self._chooser.rank, copies))

    def allows(self, ours: Sequence[Item], theirs: Sequence[Item]) -> bool:
        """Whether our files may go in favour of theirs.

        No live file goes for one in a snapshot. Where the rules prefer ours for some files and
        theirs for others, the bytes decide.
        """
        best: dict[str, Item] = {}
        for item in sorted(theirs, key=self._firm_rank):
            best.setdefault(item.content, item)
        lead = 0
        for item in ours:
            if not (keeper := best.get(item.content)):
                continue
            if is_live(item.path) and not is_live(keeper.path):
                return False
            if self._firm_rank(item) < self._firm_rank(keeper):
                lead += item.size
            elif self._firm_rank(item) > self._firm_rank(keeper):
                lead -= item.size
        return lead <= 0

    def _firm_rank(self, item: Item) -> Rank:
        if item.path not in self._firm_ranks:
            self._firm_ranks[item.path] = self._chooser.firm_rank(self._copy(item))
        return self._firm_ranks[item.path]

    def _copy(self, item: Item) -> Copy:
        return Copy(item.path, *self._companions.get(item.path, (item.mtime_ns,)))
