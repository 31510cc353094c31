"""The files that must not be removed since a symlink leads to them, each with the reason."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from axdup.catalogue.symlinks import symlinks_under, targets_of
from axdup.change.journal import Journal, load_all
from axdup.display import quote
from axdup.fs.aliases import Aliases, Relation
from axdup.fs.errors import Refused
from axdup.model.journal import SymlinkIntent
from axdup.model.plan import REMOVING, PlannedOperation
from axdup.model.report import Report


def pinned_by_cleans(journals: Iterable[Journal]) -> dict[str, str]:
    return {
        intent.keeper: "the target of a symlink from an earlier clean"
        for earlier in journals
        if earlier.can_be_undone
        for intent in earlier.intents
        if isinstance(intent, SymlinkIntent)
        # A link that is not there may have moved, or be on an unplugged drive.
        and (os.path.islink(intent.path) or not os.path.exists(intent.path))
    }


def pinned_by_symlinks(report: Report) -> dict[str, str]:
    """From the disk, since a link may be newer than the scan, or in a folder that it left out."""
    return symlink_pins(targets_of(symlinks_under(report.roots), report.roots))


def symlink_pins(targets: Mapping[str, str]) -> dict[str, str]:
    return {target: f"the target of a symlink, {quote(link)}" for target, link in targets.items()}


class LinkTargets:
    """A plan spares them by their paths, which a second mount does not share."""

    def __init__(self, pinned: Mapping[str, str], journals: Path, aliases: Aliases) -> None:
        self._aliases = aliases
        self._reasons = {**pinned_by_cleans(load_all(journals)), **pinned}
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
