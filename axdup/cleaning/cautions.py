"""What a plan does by a choice in a review, and the person may not have meant."""

from collections.abc import Iterable, Iterator

from axdup.cleaning.review_decisions import Decisions
from axdup.display import clock
from axdup.fs.errors import Refused
from axdup.match.judge_version import Judge
from axdup.model.assets import holds
from axdup.model.keeper import is_by_users_rule
from axdup.model.plan import DetailedPlan, Dropped
from axdup.model.report import Member, Report
from axdup.model.rule import Unexamined
from axdup.model.video_rule import SLACK


def losses(dropped: Iterable[Dropped], plan: DetailedPlan, judge: Judge) -> dict[str, list[str]]:
    """For each version that a person dropped, what it has and none of the kept ones has."""
    by_hand = {item.version.digest: item for item in dropped if not item.by_rule}
    found = {}
    for operation in plan.operations:
        if not (operation.reviewed and (item := by_hand.get(operation.reviewed.copy))):
            continue
        lost = list(_picture_lost(item.version, item.kept))
        try:
            if not plan.carry:  # or else the version goes only if all its assets are carried
                kept = [operation.keeper, *(other.path for other in item.kept[1:])]
                lost += _assets_lost(operation.path, kept, judge)
            # The scan would have kept it, so the rule may know what speaks for it.
            if item.version.reason and not lost:
                why = judge.judge(operation.path, operation.keeper).objection
                lost = [f"a version that is no lesser copy. {why}"] if why else []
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
