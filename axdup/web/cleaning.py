"""Plan, clean and undo from the page."""

from collections.abc import Sequence

from bottle import request

from axdup.app import cleaning
from axdup.engine.state import State
from axdup.formats import plans
from axdup.model.display import counted, quote
from axdup.model.errors import AxdupError
from axdup.model.plan import Request
from axdup.model.report import Skipped
from axdup.web.routing import Route, Served, View, field

_LISTED = 500


class Cleaning:
    """Also the listener to the progress of a clean."""

    def __init__(self, served: Served) -> None:
        self._served, self._report = served, served.review.report
        self._state = State(served.review.state.path, on_wait=_refuse_to_wait)
        self.done = self.total = 0

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/plan", self.plan),
            Route("GET", "/progress", self.progress),
            Route("POST", "/apply", self.apply),
            Route("POST", "/undo", self.undo),
        ]

    def progress(self) -> View:
        return {"done": self.done, "total": self.total}

    def stage(self, name: str, total: int, unit: str) -> None:
        self.done, self.total = 0, total

    def advance(self, amount: int) -> None:
        self.done += amount

    def plan(self) -> View:
        carry = request.query.get("carry") == "true"
        plan = cleaning.preview(self._state, Request(self._report, carry=carry))
        # Those first which have no exact copy, since they most need a second look.
        operations = sorted(plan.operations, key=lambda operation: not operation.reviewed)
        return {
            "key": cleaning.key_of(plan),
            "summary": plans.intention(plan),
            "files": len(operations),
            "roots": plans.root_lines(plan) if operations else [],
            "warnings": plans.warnings(plan)[:_LISTED],
            "versions": len([operation for operation in operations if operation.reviewed]),
            "steps": [
                {
                    "path": quote(operation.path),
                    "keeper": quote(operation.keeper),
                    "version": bool(operation.reviewed),
                }
                for operation in operations[:_LISTED]
            ],
            **_left(plan.skipped + plan.staying),
        }

    def apply(self) -> View:
        with self._served.changing:
            self.done = self.total = 0
            key = field("key", str)
            asked = Request(self._report, carry=request.json.get("carry") is True)
            clean = cleaning.clean_as_shown(self._state, asked, key, self)
        foreseen = set(clean.planned.staying)  # the plan has told of these
        staying = [item for item in clean.done.staying if item not in foreseen]
        return {"summary": plans.outcome(clean), **_left(clean.done.skipped + staying)}

    def undo(self) -> View:
        with self._served.changing:
            self.done = self.total = 0
            undone = cleaning.undo(self._state, field("name", str))
        return {
            "summary": f"Restored {counted(undone.restored, 'file')}.",
            **_left(undone.skipped + undone.lost),
        }


def _refuse_to_wait(_: State) -> None:
    raise AxdupError("Another axdup command is at work. Try again when it has finished.")


def _left(items: Sequence[Skipped]) -> View:
    return {
        "left": len(items),
        "reasons": [f"{quote(item.path)}: {item.reason}" for item in items[:_LISTED]],
    }
