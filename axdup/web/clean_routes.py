"""The routes that plan, clean and undo, and that list earlier changes."""

from collections import Counter
from collections.abc import Sequence

from bottle import request

from axdup.catalogue.state_folder import State
from axdup.cleaning import clean as cleaning
from axdup.cleaning import plan_text
from axdup.cleaning.clean import DetailedClean
from axdup.cleaning.clean_options import Request
from axdup.display import counted, quote, size
from axdup.fs.progress import shown_to
from axdup.model.errors import AxdupError
from axdup.model.plan import DetailedPlan, PlannedOperation
from axdup.model.report import Skipped
from axdup.undoing import undo as undoing
from axdup.undoing.past_changes import PastChange, PastFile, past_change, past_changes
from axdup.undoing.undo import Undone
from axdup.web.routing import Routes, Served, View, field
from axdup.web.work import Progress

_LISTED = 500

routes = Routes()


@routes.get("/plan")
def show_plan(served: Served) -> View:
    review, served.planning = served.review, Progress()
    state, wanted = without_waiting(review.state), Request(review.report)
    with shown_to(served.planning):
        return _plan_view(cleaning.preview(state, wanted))


@routes.get("/plan/progress")
def planning(served: Served) -> View:
    return served.planning.view()


@routes.get("/work")
def work(served: Served) -> View:
    latest = served.worker.latest
    return {"work": latest.view() if latest else None}


@routes.post("/work/apply")
def apply(served: Served) -> View:
    state, key = without_waiting(served.review.state), field("key", str)
    wanted = Request(served.review.report)

    def task() -> View:
        return _clean_view(cleaning.clean_as_shown(state, wanted, key))

    return served.worker.start("Cleaning", task).view()


@routes.post("/work/undo")
def undo(served: Served) -> View:
    state, name = without_waiting(served.review.state), field("name", str)
    from_keepers = request.json.get("fromKeepers") is True

    def task() -> View:
        return undo_view(undoing.undo(name, state=state, from_keepers=from_keepers))

    return served.worker.start("Undoing", task).view()


@routes.get("/history")
def changes(served: Served) -> View:
    return {"changes": [_change_view(change) for change in past_changes(served.review.state)]}


@routes.get("/history/<name>")
def one_change(served: Served, name: str) -> View:
    change = past_change(served.review.state, name)
    # Those first which are stuck, and those last which are back.
    order = ["blocked", "away", "unheld", "stands", "undone"]
    files = sorted(change.files, key=lambda file: order.index(file.standing))
    return {**_change_view(change), "listed": [_file_view(file) for file in files[:_LISTED]]}


def without_waiting(state: State) -> State:
    def refuse(_: State) -> None:
        raise AxdupError("Another axdup command is at work. Try again when it has finished.")

    return State(state.path, on_wait=refuse)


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
        **left_view(plan.skipped + plan.staying),
    }


def _step_view(operation: PlannedOperation) -> View:
    what = "another version of" if operation.reviewed else "a duplicate of"
    return {
        "path": quote(operation.path),
        "keeper": quote(operation.keeper),
        "what": "another picture than" if operation.related else what,
    }


def _about_purging(plan: DetailedPlan) -> str:
    if not plan.units:
        return ""
    note = "The files wait under Quarantine, and their space is freed when you empty it."
    if any(operation.reviewed for operation in plan.operations):
        return f"{note} Removed versions are last copies, and are deleted only if you say so there."
    return note


def _clean_view(clean: DetailedClean) -> View:
    foreseen = set(clean.planned.staying)  # the plan has told of these
    staying = [item for item in clean.done.staying if item not in foreseen]
    return {
        "outcome": plan_text.outcome(clean.done),
        "note": _about_purging(clean.done),
        "complete": not clean.done.skipped,
        **left_view(clean.done.skipped + staying),
    }


def undo_view(undone: Undone) -> View:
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
        "outcome": " ".join(said),
        "note": note,
        "complete": not note,
        "sections": [{"title": title, **left_view(items)} for title, items in sections.items()],
    }


def left_view(items: Sequence[Skipped]) -> View:
    return {
        "left": len(items),
        "reasons": [f"{quote(item.path)}: {item.reason}" for item in items[:_LISTED]],
    }


def _change_view(change: PastChange) -> View:
    own = [file for file in change.files if not file.is_written]
    return {
        "name": quote(change.name),
        "time": change.time,
        "action": quote(change.action),
        "status": change.status,
        "undoable": change.can_be_undone,
        "purged": change.is_purged,
        "folders": list(map(quote, change.folders)),
        "sources": list(map(quote, change.sources)),
        "files": len(own),
        "written": len(change.files) - len(own),
        "size": size(sum(file.size for file in own)),
        "standing": Counter(file.standing for file in own),
        "unheldVersions": sum(file.is_version and file.standing == "unheld" for file in own),
    }


def _file_view(file: PastFile) -> View:
    return {
        "path": quote(file.path),
        "standing": file.standing,
        "version": file.is_version,
        "written": file.is_written,
    }
