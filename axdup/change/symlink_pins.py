"""The files that must not be removed since a symlink leads to them, each with the reason."""

import os
from collections.abc import Iterable, Mapping

from axdup.catalogue.symlinks import symlinks_under, targets_of
from axdup.change.journal import Journal
from axdup.display import quote
from axdup.model.journal import SymlinkIntent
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
