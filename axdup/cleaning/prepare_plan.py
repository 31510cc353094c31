"""The plan for a report, given what the state folder remembers, and parts of that plan."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from axdup.catalogue.catalogue import doubted_paths
from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.state_folder import State
from axdup.catalogue.symlinks import listings_under, targets_of
from axdup.change import journal
from axdup.change.symlink_pins import pinned_by_cleans, symlink_pins
from axdup.cleaning import cautions
from axdup.cleaning.carry_plan import Carrier
from axdup.cleaning.clean_options import Request
from axdup.cleaning.file_facts import DiskFacts
from axdup.cleaning.planner import Dropped, Planner, Rule, is_in_scope
from axdup.cleaning.review_decisions import Decisions
from axdup.cleaning.rule_candidates import accepted_in_review, candidates
from axdup.fs.volumes import disk_of
from axdup.libraries.listed_files import listed_files
from axdup.match.judge_version import Judge, judges_in
from axdup.model.carrying import opened_report
from axdup.model.cleaning import Operation
from axdup.model.filetypes import is_video
from axdup.model.landmarks import Landmark, marked_by
from axdup.model.paths import nearest
from axdup.model.plan import REMOVING, Crossing, DetailedPlan, Unit
from axdup.model.report import Report, Skipped


def decisions_for(
    report: Report,
    state_folder: Path,
    landmarks: Iterable[Landmark] = (),
    *,
    stays_open: bool = False,
) -> Decisions:
    """`landmarks` may show libraries that the state folder does not know yet.

    Work that `stays_open` reads their tags too, or an import would replace what it has read.
    """
    workdir = str(state_folder / "workdir")
    libraries = listed_files(workdir, report.roots, landmarks=landmarks, with_tags=stays_open)
    places = places_now(report.roots, report.references, workdir, libraries)
    return Decisions(str(state_folder), places, doubted_paths(workdir))


def plan_for(state: State, report: Report, request: Request) -> DetailedPlan:
    """The whole plan, with its warnings. `request` comes from `clean_options.resolve`."""
    symlinks, landmarks = _look_again(report.roots if report.groups else ())
    decisions = decisions_for(report, state.path, landmarks)
    pinned = pinned_by_cleans(journal.load_all(state.journals))
    of_versions = (decisions.about(group) for group in report.groups if group.kind != "exact")
    if request.action in REMOVING or request.kinds or any(of_versions):
        pinned |= symlink_pins(targets_of(symlinks, report.roots))
    facts = DiskFacts(decisions.doubted)
    return follow_choices(state, report, request, decisions, pinned, facts, whole=True)


def _look_again(roots: Sequence[str]) -> tuple[list[str], list[Landmark]]:
    """A symlink or a library may be newer than the scan, or lie in a folder that it left out."""
    symlinks, landmarks = list[str](), list[Landmark]()
    for folder, entries in listings_under(roots):
        symlinks += (os.path.join(folder, name) for name in entries.symlinks)
        landmarks += marked_by(folder, entries.files, ())
    return symlinks, landmarks


def follow_choices(
    state: State,
    report: Report,
    request: Request,
    decisions: Decisions,
    pinned: Mapping[str, str],
    facts: DiskFacts,
    *,
    whole: bool = False,
) -> DetailedPlan:
    """Unless `whole`, it is for a few groups on the page, and has no warnings."""
    carry, places, only = request.carry or decisions.carries, decisions.places, request.only
    if carry and request.action in REMOVING:
        report = opened_report(report)
    decided, dropped = decisions.applied_to(report)
    accepted, kinds = accepted_in_review(report, decisions), request.kinds
    asked, left = candidates(report, decisions, kinds, only) if kinds else ([], [])
    by_rule = accepted + asked
    by_hand = decisions.copies_dropped_by_hand(report)
    picked = decisions.picked_by_hand(report.groups)
    planner = Planner(decided, request.action, pinned, places, facts, only, by_hand, picked)
    with _judge_for(state, by_rule + dropped if carry or whole else by_rule) as judge:
        if judge and by_rule:
            planner.rule = Rule(kinds, judge, {item.version.digest or "" for item in accepted})
            if whole:
                pairs = [(item.version.path, item.kept[0].path) for item in by_rule]
                judge.study([pair for pair in pairs if is_in_scope(pair[0], only)])
        if carry:
            planner.carrier = Carrier(facts, places, judge)
        plan = planner.plan(dropped + by_rule)
        plan.carry = carry
        if judge and whole:
            plan.losses = cautions.losses(dropped, plan, judge)
    going = {operation.path for operation in plan.operations}
    plan.staying += [item for item in left if item.path not in going and os.path.exists(item.path)]
    if whole:
        plan.unfollowed = list(cautions.unfollowed(report, decisions, plan, only))
        plan.crossings = _crossings(plan)
        keepers = (operation.keeper for operation in plan.operations)
        plan.listed = {path: item for path in keepers if (item := places.of(path).item)}
        plan.overruled = cautions.overruled(report, decisions)
    return plan


@contextmanager
def _judge_for(state: State, versions: Sequence[Dropped]) -> Iterator[Judge | None]:
    if not versions:
        yield None
        return
    with state.explaining():
        state.workdir.mkdir(parents=True, exist_ok=True)
    videos = any(is_video(item.version.path) for item in versions)
    with judges_in(state, videos=videos) as new_judge:
        yield new_judge()


def limited_to(plan: DetailedPlan, wanted: Sequence[Operation]) -> DetailedPlan:
    """The units of which every operation is wanted. All else that is wanted is skipped."""
    reasons = {item.path: item.reason for item in (*plan.staying, *plan.skipped)}
    allowed = set(wanted)
    units = []
    for unit in plan.units:
        unwanted = [planned for planned in unit if planned.summary not in allowed]
        if not unwanted:
            units.append(unit)
        for planned in unit:
            if unwanted and planned not in unwanted:
                reasons[planned.path] = "The plan lacks a file that must go with it"
    limited = with_units(plan, units)
    accepted = {planned.summary for planned in limited.operations}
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
