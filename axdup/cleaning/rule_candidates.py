"""The versions that a clean's rule puts to the judge, and those that it leaves unasked."""

from collections.abc import Collection
from typing import NamedTuple

from axdup.cleaning.planner import Dropped, is_in_scope
from axdup.cleaning.review_decisions import Decisions
from axdup.display import quote
from axdup.model.keeper import reason_in_words
from axdup.model.report import RELATED_KINDS, Member, Report, Skipped
from axdup.model.rule import PHOTO_RULE_KINDS, VIDEO_RULE_KINDS
from axdup.model.video_rule import CUT_ON_PURPOSE
from axdup.model.videos import PART_OF


class Candidates(NamedTuple):
    versions: list[Dropped]
    left: list[Skipped]


def candidates(
    report: Report, decisions: Decisions, kinds: Collection[str], only: Collection[str] = ()
) -> Candidates:
    """The report only proposes. Whether a version goes is judged from the files."""
    found = Candidates([], [])
    for group in report.groups:
        if group.kind == "exact" or group.kind in RELATED_KINDS:
            continue
        _, keeper, going, accepted = decisions.outcome(group)
        for place, file in enumerate(group.files):
            if place == keeper or place in going or place in accepted:
                continue
            if not (why := _why_it_is_left(file, decisions, kinds)):
                found.versions.append(Dropped(file, [group.files[keeper]], by_rule=True))
            elif is_in_scope(file.path, only):
                found.left.append(Skipped(file.path, why))
    return found


def accepted_in_review(report: Report, decisions: Decisions) -> list[Dropped]:
    """The versions that a choice in bulk left to the rule. Every clean puts them to the judge."""
    found = []
    for group in () if decisions.is_empty else report.groups:
        if group.kind != "exact":
            outcome = decisions.outcome(group)
            kept = [group.files[outcome.keeper]]
            found += [Dropped(group.files[n], kept, by_rule=True) for n in sorted(outcome.by_rule)]
    return found


def _why_it_is_left(file: Member, decisions: Decisions, kinds: Collection[str]) -> str | None:
    if decisions.are_about(file.digest or ""):
        return "You made a choice about it in `axdup review`, which comes first"
    return why_the_report_leaves(file, kinds)


def why_the_report_leaves(file: Member, kinds: Collection[str]) -> str | None:
    if file.keep:
        why = f": {quote(reason_in_words(file.reason))}" if file.reason else ""
        return f"The report keeps it{why}"
    if file.kind == "similar":
        return "It is only similar to its keeper, as an edit or another shot is"
    if file.kind == PART_OF and not file.damaged:
        return CUT_ON_PURPOSE
    if file.kind == PART_OF:
        return f"It is damaged ({quote(str(file.damaged))}), so it cannot be compared"
    if file.kind in kinds:
        return None
    for flag, covered in ("--similar", PHOTO_RULE_KINDS), ("--videos", VIDEO_RULE_KINDS):
        if file.kind in covered and covered.isdisjoint(kinds):
            return f"It goes only with {flag}"
        if file.kind in covered:
            return "It was compressed or resized, so --lossless leaves it"
    return f"Its kind is {quote(str(file.kind))}, which no rule removes"
