"""What a scan's entangled groups free: the plan of a default clean, made from recorded facts."""

from collections.abc import Sequence
from dataclasses import replace

from axdup.change.symlink_pins import symlink_pins
from axdup.cleaning.file_facts import RecordedFacts
from axdup.cleaning.planner import Planner
from axdup.model.inventory import Entanglement
from axdup.model.places import Places
from axdup.model.plan import DEFAULT_ACTION, DetailedPlan
from axdup.model.report import Group, Member, Report


def as_planned(report: Report, recorded: Entanglement, places: Places) -> Sequence[Group]:
    """The report's groups, each with what a clean would free."""
    sizes = {file.path: file.size for group in report.groups for file in group.files}
    pinned = symlink_pins(recorded.symlink_targets)
    facts = RecordedFacts(recorded, sizes)
    plan = Planner(report, DEFAULT_ACTION, pinned, places, facts).plan()
    staying = {item.path: item.reason for item in (*plan.staying, *plan.skipped)}
    return [
        replace(
            group,
            reclaimable_bytes=sum(plan.frees[file.path] for file in group.files),
            files=tuple(_with_note(file, plan, staying.get(file.path)) for file in group.files),
        )
        for group in report.groups
    ]


def _with_note(file: Member, plan: DetailedPlan, why_it_stays: str | None) -> Member:
    if why_it_stays and not file.keep:
        return replace(file, note=f"stays: {why_it_stays[0].lower()}{why_it_stays[1:]}")
    storage = plan.storage.get(file.path)
    if file.keep or file.link_of or not storage or plan.frees[file.path] >= file.size:
        return file
    if storage.shared:
        return replace(file, note="shares its blocks")
    return replace(file, note="has another hard link")
