"""What a plan does by a choice in a review, and the person may not have meant."""

from collections.abc import Iterable

from axdup.change.decisions import Decisions
from axdup.model.keeper import is_by_users_rule
from axdup.model.plan import DetailedPlan, Dropped
from axdup.model.report import Member, Report

_OF_THE_PICTURE = ("resolution", "quality", "frame rate")  # in `lacks` too, but no assets


def uncarried(dropped: Iterable[Dropped], plan: DetailedPlan) -> dict[str, tuple[str, ...]]:
    """For the versions that a person dropped, what their keepers lack. The rule drops none such."""
    held = {item.version.digest: _held(item.version, item.kept[0]) for item in dropped}
    return {
        operation.path: names
        for operation in plan.operations
        if operation.reviewed and not operation.by_rule
        if (names := held.get(operation.reviewed.copy))
    }


def _held(version: Member, keeper: Member) -> tuple[str, ...]:
    """The report compares each with the suggested keeper, which may be neither of them."""
    own = [name for name in version.holds if name not in keeper.holds]
    shared = [name for name in keeper.lacks if name not in (*version.lacks, *_OF_THE_PICTURE)]
    return tuple(dict.fromkeys(own + shared))


def overruled(report: Report, decisions: Decisions) -> dict[str, str]:
    """The files that `scan --keep` picked and a choice removes, each with the scan's reason."""
    found = {}
    for group in () if decisions.is_empty else report.groups:
        suggested = group.files[0]
        if not (suggested.reason and is_by_users_rule(suggested.reason)):
            continue
        outcome = decisions.outcome(group)
        if 0 in outcome.going | outcome.by_rule:
            found[suggested.path] = suggested.reason
    return found
