"""A report as it reads with the choices that were saved in a review."""

from dataclasses import replace

from axdup.cleaning.review_decisions import Decisions, Outcome
from axdup.model.report import Group, Member
from axdup.model.space import freed_by_plain


def as_chosen(group: Group, decisions: Decisions) -> Group:
    """For showing only: a clean works from the report and the choices themselves."""
    outcome = decisions.outcome(group)
    if group.kind == "exact" and outcome.status == "open":
        if not decisions.differs_from_scan(group, outcome):
            return group
    elif not decisions.about(group):
        return group
    files = [_member(group, place, outcome, decisions) for place in range(len(group.files))]
    files.insert(0, files.pop(outcome.keeper))
    reclaimable = group.reclaimable_bytes
    if {file.path for file in files if file.keep} != {f.path for f in group.files if f.keep}:
        reclaimable = sum(freed_by_plain(file) for file in files if not file.keep)
    return replace(group, files=tuple(files), reclaimable_bytes=reclaimable)


def _member(group: Group, place: int, outcome: Outcome, decisions: Decisions) -> Member:
    file = group.files[place]
    if place in outcome.by_rule:
        return replace(file, keep=False, reason=None, note="you left it to the rule")
    if place in outcome.going:
        note = file.note if group.kind == "exact" else "you chose to remove it"
        return replace(file, keep=False, reason=None, note=note)
    if reason := decisions.why_kept(group, file):
        if any(decision.distinct for decision in decisions.about(group)):
            reason = "not duplicates"
        return replace(file, keep=True, reason=reason, note=None)
    return replace(file, keep=True) if group.kind == "exact" else file
