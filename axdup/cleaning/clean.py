"""Plan and clean. Every face gets its safety rules from here."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from axdup.catalogue import history
from axdup.catalogue.state_folder import State, as_state
from axdup.change import recovery
from axdup.change.changed_bytes import record_unequal
from axdup.change.executor import Executed, execute
from axdup.cleaning import clean_options, plan_text, prepare_plan
from axdup.cleaning.clean_options import Request
from axdup.model.arguments import StrPath, as_paths
from axdup.model.cleaning import Cleaned, Operation
from axdup.model.errors import AxdupError
from axdup.model.plan import DEFAULT_ACTION, DetailedPlan
from axdup.model.report import Report, Skipped


def report_for(state: State, report: Report | str | None) -> Report:
    """A report, the one in a file, or the latest scan's."""
    if isinstance(report, Report):
        return report
    return history.report_from(state, None if report is None else Path(report))


class Origin(NamedTuple):
    """All that is needed to make a plan again."""

    state: str
    request: Request


@dataclass(frozen=True)
class Plan:
    """What a clean would do.

    `operations`, `reclaimable_bytes`: the changes, and what they would free.
    `left`: the copies that stay, each with the reason.
    `warnings`: sentences to read before the plan is applied.
    """

    operations: tuple[Operation, ...]
    left: tuple[Skipped, ...] = ()
    reclaimable_bytes: int = 0
    warnings: tuple[str, ...] = ()
    _origin: Origin | None = field(default=None, repr=False, compare=False, kw_only=True)


@dataclass(frozen=True)
class DetailedClean:
    """What a clean did, for the command and the page to tell."""

    cleaned: Cleaned
    planned: DetailedPlan
    done: DetailedPlan  # the part that was carried out, with all that stayed or was skipped


def plan(
    report: Report | StrPath | None = None,
    *,
    action: str = DEFAULT_ACTION,
    quarantine: StrPath | None = None,
    only: StrPath | Iterable[StrPath] = (),
    similar: bool = False,
    videos: bool = False,
    lossless: bool = False,
    carry: bool = False,
    state: StrPath | None = None,
) -> Plan:
    """Say what `axdup clean` would do. This changes no file.

    `report` is a report, or the path of one in JSON. By default it is the latest scan.
    `similar` and `videos` add the lesser versions, and `lossless` narrows those to the ones with
    their keeper's very pixels or streams. `quarantine` is the folder to put the quarantine in.
    """
    request = Request(
        report=report if report is None or isinstance(report, Report) else os.fsdecode(report),
        action=action,
        quarantine=None if quarantine is None else os.fsdecode(quarantine),
        only=as_paths(only),
        similar=similar,
        videos=videos,
        lossless=lossless,
        carry=carry,
    )
    with as_state(state).locked() as folder:
        report, request = _resolve(folder, request)
        detailed = prepare_plan.plan_for(folder, report, request)
    return Plan(
        operations=tuple(planned.summary for planned in detailed.operations),
        left=(*detailed.staying, *detailed.skipped),
        reclaimable_bytes=detailed.freed,
        warnings=tuple(plan_text.warnings(detailed)),
        _origin=Origin(str(folder.path), request),
    )


def preview(state: State, request: Request) -> DetailedPlan:
    """A plan to look at. It does not wait for other commands, unless the caller holds the lock."""
    report, request = _resolve(state, request)
    return prepare_plan.plan_for(state, report, request)


def clean(
    state: State,
    request: Request,
    *,
    approve: Callable[[DetailedPlan], DetailedPlan],
) -> DetailedClean:
    """Plan afresh, and do what `approve` returns of that plan. No older plan is ever executed."""
    with state.locked():
        report, request = _resolve(state, request)
        with state.explaining():
            recovery.recover(state.journals)
        planned = approve(prepare_plan.plan_for(state, report, request))
        executed = Executed("")
        if planned.units:
            with state.explaining():
                executed = execute(planned, state.journals, request.quarantine)
            both = (way for pair in executed.unequal for way in (pair, pair[::-1]))
            record_unequal(str(state.workdir), both)
    return _account(state, planned, executed)


def apply(plan: Plan) -> Cleaned:
    """Carry out a plan, in the state folder that it was made in.

    The plan is made again first, and only operations that are in both are done. So you can take
    operations out of a plan, but one that you add, or that is no longer safe, ends in `skipped`.
    """
    if not isinstance(plan, Plan) or plan._origin is None:
        raise AxdupError("Only a plan from axdup.plan can be applied. Nothing was changed.")
    wanted = tuple(plan.operations)

    def approve(fresh: DetailedPlan) -> DetailedPlan:
        return prepare_plan.limited_to(fresh, wanted)

    return clean(State(plan._origin.state), plan._origin.request, approve=approve).cleaned


def key_of(plan: DetailedPlan) -> str:
    """The same only for plans that do the same."""
    return blake3(ascii(plan.units).encode()).hexdigest()


def clean_as_shown(state: State, request: Request, key: str) -> DetailedClean:
    """Do the very plan that has this key, or nothing."""

    def approve(fresh: DetailedPlan) -> DetailedPlan:
        if key_of(fresh) != key:
            raise AxdupError("The plan has changed since it was shown. Nothing was moved.")
        return fresh

    return clean(state, request, approve=approve)


def _resolve(state: State, request: Request) -> tuple[Report, Request]:
    report = report_for(state, request.report)
    return report, clean_options.resolve(request, report)


def _account(state: State, planned: DetailedPlan, executed: Executed) -> DetailedClean:
    changed = {operation.path for operation in executed.done}
    units = [[item for item in unit if item.path in changed] for unit in planned.units]
    done = replace(
        prepare_plan.with_units(planned, units),
        staying=planned.staying + executed.staying,
        skipped=planned.skipped + executed.skipped,
    )
    cleaned = Cleaned(
        name=executed.name if changed else None,
        operations=tuple(executed.done),
        left=(*done.staying, *done.skipped),
        skipped=tuple(done.skipped),
        reclaimable_bytes=done.freed,
        _state=str(state.path),
    )
    return DetailedClean(cleaned, planned, done)
