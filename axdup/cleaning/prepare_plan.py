"""The plan for a report, given what the state folder remembers, and parts of that plan."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from axdup.catalogue.catalogue import doubted_paths
from axdup.catalogue.disk_landmarks import places_now
from axdup.change.journal import Journal
from axdup.change.symlink_pins import pinned_by_cleans, pinned_by_symlinks
from axdup.cleaning import cautions, report_edits
from axdup.cleaning.carry_plan import Carrier
from axdup.cleaning.file_facts import DiskFacts
from axdup.cleaning.planner import Rule, is_in_scope, make_plan
from axdup.cleaning.review_decisions import Decisions
from axdup.cleaning.rule_candidates import accepted_in_review, candidates
from axdup.fs.progress import Listener
from axdup.fs.volumes import disk_of
from axdup.match.judge_version import Judge
from axdup.model.carrying import opened_report
from axdup.model.cleaning import Operation
from axdup.model.paths import nearest
from axdup.model.plan import REMOVING, Crossing, DetailedPlan, PlannedOperation, Request, Unit
from axdup.model.report import Report, Skipped
from axdup.model.rule import kinds_up_to


def decisions_for(report: Report, state_folder: Path) -> Decisions:
    workdir = str(state_folder / "workdir")
    places = places_now(report.roots, report.references, workdir)
    return Decisions(str(state_folder), places, doubted_paths(workdir))


def plan_for(
    report: Report,
    request: Request,
    decisions: Decisions,
    journals: Sequence[Journal],
    judge: Judge | None = None,
    listener: Listener | None = None,
) -> DetailedPlan:
    """`request` comes from `requests.resolve`. Only a plan for exact copies needs no judge."""
    carry = request.carry or decisions.carries
    if carry and request.action in REMOVING:
        report = opened_report(report)
    decided, dropped = decisions.applied_to(report)
    rule = None
    left: list[Skipped] = []
    versions = accepted_in_review(report, decisions)
    if request.versions or versions:
        assert judge
        accepted = {item.version.digest or "" for item in versions}
        rule = Rule(kinds_up_to(request.versions), judge, accepted)
        if request.versions:
            asked, left = candidates(report, decisions, rule.kinds, request.only)
            versions += asked
        dropped += versions
        rule.judge.study(
            [
                (item.version.path, item.kept[0].path)
                for item in versions
                if is_in_scope(item.version.path, request.only)
            ],
            listener,
        )
    pinned = pinned_by_cleans(journals)
    if report.groups and (request.action in REMOVING or dropped):
        pinned |= pinned_by_symlinks(report)
    facts = DiskFacts(doubted=decisions.doubted)
    carrier = Carrier(facts, decisions.places, judge) if carry else None
    plan = make_plan(
        decided,
        request.action,
        pinned,
        dropped,
        only=request.only,
        facts=facts,
        rule=rule,
        carrier=carrier,
        places=decisions.places,
        by_hand=decisions.copies_dropped_by_hand(report),
    )
    going = {operation.path for operation in plan.operations}
    plan.staying += [item for item in left if item.path not in going and os.path.exists(item.path)]
    plan.unfollowed = list(report_edits.unfollowed(report, decisions, plan, request.only))
    plan.crossings = _crossings(plan)
    plan.carry = carry
    plan.losses = cautions.losses(dropped, plan, judge) if judge else {}
    plan.overruled = cautions.overruled(report, decisions)
    return plan


def summarised(planned: PlannedOperation) -> Operation:
    return Operation(planned.action, planned.path, planned.keeper, planned.size, planned.to)


def limited_to(plan: DetailedPlan, wanted: Sequence[Operation]) -> DetailedPlan:
    """The units of which every operation is wanted. All else that is wanted is skipped."""
    reasons = {item.path: item.reason for item in (*plan.staying, *plan.skipped)}
    allowed = set(wanted)
    units = []
    for unit in plan.units:
        unwanted = [planned for planned in unit if summarised(planned) not in allowed]
        if not unwanted:
            units.append(unit)
        for planned in unit:
            if unwanted and planned not in unwanted:
                reasons[planned.path] = "It goes only with its companions, which the plan lacks"
    limited = with_units(plan, units)
    accepted = set(map(summarised, limited.operations))
    refused = {
        operation.path: reasons.get(operation.path, "A plan made now does not have this operation")
        for operation in wanted
        if operation not in accepted
    }
    limited.staying = [item for item in plan.staying if item.path not in refused]
    limited.skipped = [item for item in plan.skipped if item.path not in refused]
    limited.skipped += [Skipped(path, why) for path, why in refused.items()]
    return limited


def with_units(plan: DetailedPlan, units: Iterable[Unit]) -> DetailedPlan:
    """A part of the plan, with its own totals."""
    part = replace(plan, units=[unit for unit in units if unit])
    part.frees = Counter(part.freed_by(part.operations))
    part.freed = part.frees.total()
    if plan.crossings:
        part.crossings = _crossings(part)
    return part


def _crossings(plan: DetailedPlan) -> list[Crossing]:
    disk = cache(disk_of)
    counts: Counter[tuple[str, str]] = Counter()
    for operation in plan.operations:
        if operation.carries:
            continue
        keepers_folder = os.path.dirname(operation.keeper)
        if disk(os.path.dirname(operation.path)) != disk(keepers_folder):
            counts[operation.root, nearest(operation.keeper, plan.roots) or keepers_folder] += 1
    return [Crossing(root, keepers_root, files) for (root, keepers_root), files in counts.items()]
