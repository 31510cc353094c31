"""Plan and clean. Every face gets its safety rules from here."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from blake3 import blake3

from axdup.catalogue import history
from axdup.catalogue.state_folder import State
from axdup.change import journal, recovery
from axdup.change.changed_bytes import record_unequal
from axdup.change.executor import Executed, execute
from axdup.cleaning import clean_options, plan_text, prepare_plan
from axdup.fs.progress import Listener, shown_to
from axdup.match.judge_version import judges_in
from axdup.model.cleaning import Cleaned, DetailedClean, Origin, Plan
from axdup.model.errors import AxdupError
from axdup.model.plan import DetailedPlan, Request
from axdup.model.report import Report
from axdup.model.videos import VIDEO_KINDS


def report_for(state: State, report: Report | str | None) -> Report:
    """A report, the one in a file, or the latest scan's."""
    if isinstance(report, Report):
        return report
    return history.report_from(state, None if report is None else Path(report))


def plan(state: State, request: Request, listener: Listener | None = None) -> DetailedPlan:
    clean_options.check(request)
    with state.locked():
        return preview(state, request, listener)


def preview(state: State, request: Request, listener: Listener | None = None) -> DetailedPlan:
    """A plan to look at, made without waiting for other commands."""
    report, request = _resolve(state, request)
    return _plan_for(state, report, request, listener)


def plan_for_later(state: State, request: Request) -> Plan:
    """A plan that remembers its report and its state folder, for `apply`."""
    clean_options.check(request)
    with state.locked():
        report, request = _resolve(state, request)
        detailed = _plan_for(state, report, request)
    return Plan(
        operations=tuple(map(prepare_plan.summarised, detailed.operations)),
        left=(*detailed.staying, *detailed.skipped),
        reclaimable_bytes=detailed.freed,
        warnings=tuple(plan_text.warnings(detailed)),
        _origin=Origin(str(state.path), request),
    )


def clean(
    state: State,
    request: Request,
    *,
    approve: Callable[[DetailedPlan], DetailedPlan],
    listener: Listener | None = None,
) -> DetailedClean:
    """Plan afresh, and do what `approve` returns of that plan. No older plan is ever executed."""
    clean_options.check(request)
    with state.locked():
        report, request = _resolve(state, request)
        with state.explaining():
            recovery.recover(state.journals)
        planned = approve(_plan_for(state, report, request, listener))
        executed = Executed("")
        if planned.units:
            with state.explaining(), shown_to(listener):
                executed = execute(planned, state.journals, request.to)
            both = (way for pair in executed.unequal for way in (pair, pair[::-1]))
            record_unequal(str(state.workdir), both)
    return _account(state, planned, executed)


def apply(plan: Plan) -> Cleaned:
    """Do those of the plan's operations that a fresh plan has too."""
    if not isinstance(plan, Plan) or plan._origin is None:
        raise AxdupError("Only a plan from axdup.plan can be applied. Nothing was changed.")
    wanted = tuple(plan.operations)

    def approve(fresh: DetailedPlan) -> DetailedPlan:
        return prepare_plan.limited_to(fresh, wanted)

    return clean(State(plan._origin.state), plan._origin.request, approve=approve).cleaned


def key_of(plan: DetailedPlan) -> str:
    """The same only for plans that do the same."""
    return blake3(ascii(plan.units).encode()).hexdigest()


def clean_as_shown(state: State, request: Request, key: str, listener: Listener) -> DetailedClean:
    """Do the very plan that has this key, or nothing."""

    def approve(fresh: DetailedPlan) -> DetailedPlan:
        if key_of(fresh) != key:
            raise AxdupError("The plan has changed since it was shown. Nothing was moved.")
        return fresh

    return clean(state, request, approve=approve, listener=listener)


def _resolve(state: State, request: Request) -> tuple[Report, Request]:
    report = report_for(state, request.report)
    return report, clean_options.resolve(request, report)


def _plan_for(
    state: State, report: Report, request: Request, listener: Listener | None = None
) -> DetailedPlan:
    decisions = prepare_plan.decisions_for(report, state.path)
    journals = journal.load_all(state.journals)
    decided = (group.kind for group in report.groups if decisions.about(group))
    kinds = {*request.versions, *decided} - {"exact"}
    if not kinds:
        return prepare_plan.plan_for(report, request, decisions, journals)
    with state.explaining():
        state.workdir.mkdir(parents=True, exist_ok=True)
    with judges_in(state, videos=not kinds.isdisjoint(VIDEO_KINDS)) as new_judge:
        return prepare_plan.plan_for(report, request, decisions, journals, new_judge(), listener)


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
