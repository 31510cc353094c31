"""Plan, clean and undo from the page."""

from collections.abc import Sequence

from bottle import request

from axdup.catalogue.state_folder import State
from axdup.cleaning import clean as cleaning
from axdup.cleaning import plan_text
from axdup.display import counted, quote
from axdup.fs.progress import Listener
from axdup.model.cleaning import DetailedClean, Undone
from axdup.model.errors import AxdupError
from axdup.model.plan import DetailedPlan, PlannedOperation, Request
from axdup.model.report import Skipped
from axdup.undoing import undo as undoing
from axdup.web.routing import Route, Served, View, field
from axdup.web.work import Progress, Work, Worker

_LISTED = 500


class Cleaning:
    def __init__(self, served: Served, worker: Worker) -> None:
        self._served, self._worker = served, worker
        self._request = Request(served.review.report)
        self._state = State(served.review.state.path, on_wait=_refuse_to_wait)
        self._planning = Progress()

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/plan", self.plan),
            Route("GET", "/plan/progress", self.planning),
            Route("GET", "/work", self.work),
            Route("POST", "/work/apply", lambda: self._apply().view()),
            Route("POST", "/work/undo", lambda: self._undo().view()),
            # The first release's routes, which answer when the work has ended.
            Route("POST", "/apply", lambda: self._apply().result()),
            Route("POST", "/undo", lambda: self._undo().result()),
            Route("GET", "/progress", self.progress),
        ]

    def work(self) -> View:
        latest = self._worker.latest
        return {"work": latest.view() if latest else None}

    def progress(self) -> View:
        progress = self._worker.latest.progress if self._worker.latest else Progress()
        return {"done": progress.done, "total": progress.total}

    def plan(self) -> View:
        self._planning = Progress()
        return _plan_view(cleaning.preview(self._state, self._request, self._planning))

    def planning(self) -> View:
        return self._planning.view()

    def _apply(self) -> Work:
        key = field("key", str)

        def clean(listener: Listener) -> View:
            return _clean_view(cleaning.clean_as_shown(self._state, self._request, key, listener))

        return self._worker.start(Work(self._served, "Cleaning", clean))

    def _undo(self) -> Work:
        name = field("name", str)
        from_keepers = request.json.get("fromKeepers") is True

        def undo(listener: Listener) -> View:
            undone = undoing.undo(self._state, name, from_keepers=from_keepers, listener=listener)
            return _undo_view(undone)

        return self._worker.start(Work(self._served, "Undoing", undo))


def _refuse_to_wait(_: State) -> None:
    raise AxdupError("Another axdup command is at work. Try again when it has finished.")


def _plan_view(plan: DetailedPlan) -> View:
    # Those first which have no exact copy, since they most need a second look.
    operations = sorted(plan.operations, key=lambda operation: not operation.reviewed)
    removals = [operation for operation in operations if not operation.carries]
    carried = {operation.to: operation.path for operation in operations if operation.to}
    return {
        "key": cleaning.key_of(plan),
        "summary": plan_text.intention(plan),
        "files": len(removals),
        "roots": plan_text.root_lines(plan) if operations else [],
        "warnings": plan_text.warnings(plan)[:_LISTED],
        "versions": len([operation for operation in removals if operation.reviewed]),
        "steps": [_step_view(operation) for operation in removals[:_LISTED]],
        "carry": plan.carry,
        "carried": len(carried),
        "carries": [
            {"to": quote(to), "path": quote(path)} for to, path in list(carried.items())[:_LISTED]
        ],
        "purging": _about_purging(plan),
        **_left(plan.skipped + plan.staying),
    }


def _step_view(operation: PlannedOperation) -> View:
    return {
        "path": quote(operation.path),
        "keeper": quote(operation.keeper),
        "version": bool(operation.reviewed),
    }


def _about_purging(plan: DetailedPlan) -> str:
    if not plan.units:
        return ""
    if any(operation.reviewed for operation in plan.operations):
        return (
            "A plain purge leaves removed versions in the quarantine, since they have no exact"
            " copy. “axdup purge --reviewed --apply” frees their space too, and cannot be undone."
        )
    return "“axdup purge --apply” frees the space. Until then, everything can be undone."


def _clean_view(clean: DetailedClean) -> View:
    foreseen = set(clean.planned.staying)  # the plan has told of these
    staying = [item for item in clean.done.staying if item not in foreseen]
    summary = plan_text.outcome(clean)
    return {
        "summary": summary,
        "outcome": summary,
        "note": _about_purging(clean.done),
        "complete": not clean.done.skipped,
        **_left(clean.done.skipped + staying),
    }


def _undo_view(undone: Undone) -> View:
    summary = f"Restored {counted(undone.restored, 'file')}."
    said = [summary] if undone.restored or not undone.taken_back else []
    if undone.taken_back:
        said.append(f"Took back {counted(undone.taken_back, 'file')} that {undone.name} wrote.")
    note = ""
    if undone.skipped:
        note = "Mend the cause, and undo again to finish."
    elif undone.lost:
        note = "If the keeper of a lost file turns up, undo again."
    elif undone.awaits_sources:
        note = "To finish, put the source back where it was and undo again."
    note = f"{undone.damage} {note}".strip()
    sections = {
        "Not undone": undone.skipped,
        "Lost": undone.lost,
        "Written, and kept": undone.kept,
        "Restored, but not in every detail": undone.incomplete,
    }
    return {
        "summary": summary,
        "outcome": " ".join(said),
        "note": note,
        "complete": not note,
        "sections": [{"title": title, **_left(items)} for title, items in sections.items()],
        **_left(undone.skipped + undone.lost),
    }


def _left(items: Sequence[Skipped]) -> View:
    return {
        "left": len(items),
        "reasons": [f"{quote(item.path)}: {item.reason}" for item in items[:_LISTED]],
    }
