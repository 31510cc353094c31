"""The routes by which a person chooses."""

from bottle import request

from axdup.display import quote
from axdup.model.review import Step
from axdup.web.routing import FILE, Routes, Served, View, field, within

_RECENT = 50  # steps

routes = Routes()


@routes.get(f"/folders/{FILE}")
def folders(served: Served, group: str, place: int) -> View:
    found = served.review.folders_to_prefer(*served.spot(group, place))
    return {"folders": list(map(quote, found))}


@routes.post(f"/<choice:re:keeper|frame|toggle|distinct|reset>/{FILE}")
def choose(served: Served, choice: str, group: str, place: int) -> View:
    number, place = served.spot(group, place)
    count = len(served.review.groups[number].files)
    seen = {within(index, count) for index in field("seen", list)}
    with served.worker.changing():
        if choice == "distinct":
            step = served.choices.mark_distinct(number)
        elif choice == "reset":
            step = served.choices.reset(number)
        elif choice == "keeper":
            step = served.choices.keep_only(number, place, seen)
        elif choice == "frame":
            step = served.choices.keep_frame(number, place, seen)
        else:
            step = served.choices.toggle(number, place, seen)
    return {"step": step_view(step)}


@routes.post("/carry")
def carry(served: Served) -> View:
    with served.worker.changing():
        return {"step": step_view(served.choices.set_carrying(field("carry", bool)))}


@routes.post("/take-back")
def take_back(served: Served) -> View:
    """The step that is named, or else the last."""
    wanted = within(field("step", int), 2**63) if "step" in request.json else None
    with served.worker.changing():
        step = served.choices.take_back(wanted)
        last = served.review.decisions.log(0).to_take_back
        return {
            "step": step_view(step),
            "later": bool(last and last.id > step.id),
            "cleaned": served.choices.cleaned_from(step),
        }


@routes.post("/redo")
def redo(served: Served) -> View:
    with served.worker.changing():
        return {"step": step_view(served.choices.redo())}


@routes.get("/steps")
def steps(served: Served) -> View:
    log = served.review.decisions.log(_RECENT)
    return {
        "steps": [step_view(step) for step in log.recent],
        "undo": step_view(log.to_take_back),
        "redo": step_view(log.to_redo),
        "carry": served.review.decisions.carries,
    }


def step_view(step: Step | None) -> View | None:
    return step._asdict() if step else None
