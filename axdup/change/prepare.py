"""The plan for a report, given what the state folder remembers."""

import os
from collections.abc import Collection, Iterable

from axdup.catalogue.symlinks import symlinks_under, targets_of
from axdup.change import edits, journal
from axdup.change.decisions import Decisions
from axdup.change.plan import make_plan, symlink_pins
from axdup.engine.state import State
from axdup.fs.errors import reason
from axdup.fs.spelling import true_path
from axdup.model.display import quote
from axdup.model.errors import AxdupError
from axdup.model.keeper import Protection
from axdup.model.paths import is_within
from axdup.model.plan import REMOVING, Plan
from axdup.model.report import Report


def decisions_for(report: Report, state: State) -> Decisions:
    return Decisions(str(state.path), Protection(report.roots, report.references))


def plan_for(report: Report, action: str, state: State, only: Collection[str] = ()) -> Plan:
    """`only` comes from `resolve_only`."""
    decisions = decisions_for(report, state)
    decided, dropped = decisions.applied_to(report)
    pinned = pinned_by_cleans(journal.load_all(state.journals))
    if report.groups and (action in REMOVING or dropped):
        pinned |= pinned_by_symlinks(report)
    plan = make_plan(decided, action, pinned, dropped, only=only)
    plan.unfollowed = list(edits.unfollowed(report, decisions, plan, only))
    return plan


def pinned_by_cleans(journals: Iterable[journal.Journal]) -> dict[str, str]:
    return {
        intent.keeper: "the target of a symlink from an earlier clean"
        for earlier in journals
        if earlier.action == "symlink" and "undone" not in earlier.events
        for intent in earlier.intents
        # A link that is not there may have moved, or be on an unplugged drive.
        if not intent.stored and (os.path.islink(intent.path) or not os.path.exists(intent.path))
    }


def pinned_by_symlinks(report: Report) -> dict[str, str]:
    """From the disk, since a link may be newer than the scan, or in a folder that it left out."""
    return symlink_pins(targets_of(symlinks_under(report.roots), report.roots))


def resolve_only(paths: Iterable[str], report: Report) -> tuple[str, ...]:
    resolved = []
    for typed in paths:
        try:
            os.stat(typed)
        except OSError as error:
            raise AxdupError(f"--only {quote(typed) or repr('')}: {reason(error)}.") from None
        path = true_path(typed)
        if not any(is_within(path, root) or is_within(root, path) for root in report.roots):
            roots = ", ".join(map(quote, report.roots))
            raise AxdupError(f"--only {quote(path)} is outside what was scanned: {roots}.")
        resolved.append(path)
    return tuple(resolved)
