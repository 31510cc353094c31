"""What a plan does by a choice in a review, or against an edited report, and may not be meant."""

import os
from collections.abc import Collection, Iterable, Iterator

from axdup.cleaning.planner import Dropped
from axdup.cleaning.review_decisions import Decisions
from axdup.display import clock
from axdup.fs.errors import Refused
from axdup.match.judge_version import Judge
from axdup.model.assets import holds
from axdup.model.companions import is_sidecar
from axdup.model.keeper import is_by_users_rule
from axdup.model.paths import nearest
from axdup.model.plan import REMOVING, DetailedPlan
from axdup.model.report import RELATED_KINDS, Group, Member, Report, Skipped
from axdup.model.rule import Unexamined
from axdup.model.video_rule import SLACK

_REVIEWED = "a choice saved in `axdup review` comes first"
# Two pictures always differ in their other tags.
_ADDED_BY_PEOPLE = {"rating", "label", "keywords", "title", "caption", "faces"}


def losses(dropped: Iterable[Dropped], plan: DetailedPlan, judge: Judge) -> dict[str, list[str]]:
    """For each version that a person dropped, what it has and none of the kept ones has."""
    by_hand = {item.version.digest: item for item in dropped if not item.by_rule}
    found = {}
    for operation, family in ((one, unit) for unit in plan.units for one in unit):
        if not (operation.reviewed and (item := by_hand.get(operation.reviewed.copy))):
            continue
        lost = list(_picture_lost(item.version, item.kept))
        kept = [operation.keeper, *(other.path for other in item.kept[1:])]
        try:
            if item.related:
                lost += [os.path.basename(x.path) for x in family if x.reviewed and x != operation]
                tags = _assets_lost(operation.path, kept, judge)
                lost += [name for name in tags if name in _ADDED_BY_PEOPLE]
            elif not plan.carry:  # or else the version goes only if all its assets are carried
                lost += _assets_lost(operation.path, kept, judge)
            # The scan would have kept it, so the rule may know what speaks for it.
            if item.version.reason and not (lost or item.related):
                why = judge.judge(operation.path, operation.keeper).objection
                lost = [f"a version that may not be lesser. {why}"] if why else []
        except (Unexamined, Refused, OSError):
            lost.append("any tags of its own, since the files cannot be compared")
        if lost:
            found[operation.path] = lost
    return found


def _picture_lost(version: Member, kept: Iterable[Member]) -> Iterator[str]:
    """`lacks` compares each with the suggested keeper, which may be neither of them."""
    sound = [other for other in kept if version.damaged or not other.damaged]
    if not sound:
        yield "the only undamaged version"
        return
    if version.seconds and (seconds := seconds_lost(version, sound)) > SLACK:
        yield f"{clock(seconds)} of its {clock(version.seconds)} of video"
    largest = max(sound, key=_pixels)
    if _pixels(version) > _pixels(largest):
        yield f"its size of {_size(version)}, for {_size(largest)}"
    for lack in "quality", "frame rate":
        if lack not in version.lacks and all(lack in other.lacks for other in sound):
            yield f"its higher {lack}"


def seconds_lost(version: Member, kept: Iterable[Member]) -> float:
    """How much of the video none of the kept ones plays."""
    reached, end = _span(version)
    lost = 0.0
    for kept_start, kept_end in sorted(map(_span, kept)):
        lost += max(0, min(kept_start, end) - reached)
        reached = max(reached, kept_end)
    return lost + max(0, end - reached)


def _span(video: Member) -> tuple[float, float]:
    start = video.start or 0
    return start, start + (video.seconds or 0)


def _pixels(file: Member) -> int:
    return (file.width or 0) * (file.height or 0)


def _size(file: Member) -> str:
    return f"{file.width} x {file.height}"


def _assets_lost(path: str, kept: Iterable[str], judge: Judge) -> list[str]:
    ours = judge.assets_of_judged(path)
    first, *others = (holds(ours, judge.assets_of_judged(other)) for other in kept)
    return [name for name in first if all(name in held for held in others)]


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
    return "it is also an exact duplicate, and `keep` counts only in that group"


def _why_it_stays(group: Group, place: int, decisions: Decisions, action: str) -> str:
    if group.kind in RELATED_KINDS:
        return "a picture in such a group is removed only by a choice in `axdup review`"
    if group.kind != "exact":
        return "a version is removed only by a choice in `axdup review`, or --similar or --videos"
    outcome = decisions.outcome(group)
    if outcome.status != "open" and place not in outcome.going:
        return _REVIEWED
    if action not in REMOVING and is_sidecar(group.files[place].path):
        return "a sidecar is never linked"
    return "it is a hard link to a file that is kept"
