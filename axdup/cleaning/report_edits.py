"""Edits to a report's `keep` values that a clean will not follow."""

import os
from collections.abc import Collection, Iterator

from axdup.cleaning.review_decisions import Decisions
from axdup.model.companions import is_sidecar
from axdup.model.paths import nearest
from axdup.model.plan import REMOVING, DetailedPlan
from axdup.model.report import Group, Member, Report, Skipped

_REVIEWED = "a choice saved in `axdup review` comes first"


def is_edited(file: Member) -> bool:
    """A scan gives a reason for each file that it keeps, and for no other."""
    return file.keep != bool(file.reason)


def unfollowed(
    report: Report, decisions: Decisions, plan: DetailedPlan, only: Collection[str] = ()
) -> Iterator[Skipped]:
    """`report` is as it was read, before the decisions were applied."""
    going = {operation.path for operation in plan.operations}
    left = {item.path: item.reason for item in (*plan.staying, *plan.skipped)}
    for group in report.groups:
        for place, file in enumerate(group.files):
            if not is_edited(file) or (only and not nearest(file.path, only)):
                continue
            if file.keep and file.path in going:
                why = _why_it_goes(group, decisions)
                yield Skipped(file.path, f"It goes although `keep` is true: {why}")
            elif not file.keep and file.path not in going and _is_there(file.path):
                why = left.get(file.path) or _why_it_stays(group, place, decisions, plan.action)
                why = why[0].lower() + why[1:]
                yield Skipped(file.path, f"It stays although `keep` is false: {why}")


def _is_there(path: str) -> bool:
    return os.path.exists(path) and not os.path.islink(path)


def _why_it_goes(group: Group, decisions: Decisions) -> str:
    if group.kind == "exact" or decisions.get(group):
        return _REVIEWED
    return "it is also an exact copy, and `keep` counts only in that group"


def _why_it_stays(group: Group, place: int, decisions: Decisions, action: str) -> str:
    if group.kind != "exact":
        return "a version of a photo is removed only by a choice in `axdup review`, or --versions"
    outcome = decisions.outcome(group)
    if outcome.status != "open" and place not in outcome.going:
        return _REVIEWED
    if action not in REMOVING and is_sidecar(group.files[place].path):
        return "a sidecar is never linked"
    return "it is a hard link to a file that is kept"
