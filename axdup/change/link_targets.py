"""The files that symlinks lead to, when seen through another mount."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from axdup.change import journal
from axdup.change.symlink_pins import pinned_by_cleans
from axdup.fs.aliases import Aliases, Relation
from axdup.fs.errors import Refused
from axdup.model.plan import REMOVING, PlannedOperation


class LinkTargets:
    """The plan spares them by their paths, which a second mount does not share."""

    def __init__(self, pinned: Mapping[str, str], journals: Path, aliases: Aliases) -> None:
        self._aliases = aliases
        self._reasons = {**pinned_by_cleans(journal.load_all(journals)), **pinned}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self._reasons:
            self._by_name[os.path.basename(path)].append(path)

    def protect(self, operation: PlannedOperation) -> None:
        if operation.action not in REMOVING:
            return
        for target in self._by_name.get(os.path.basename(operation.path), ()):
            relayed = self._aliases.is_relayed(operation.path) or self._aliases.is_relayed(target)
            if relayed and self._aliases.relation(operation.path, target) is Relation.SAME:
                raise Refused(f"It is {self._reasons[target]}")
