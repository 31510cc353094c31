"""The routes by which a person chooses."""

from bottle import request

from axdup.model.review import Step
from axdup.review.bulk import Bulk
from axdup.review.choices import Choices
from axdup.web import views
from axdup.web.routing import FILE, Route, Served, View, field, within

_RECENT = 50  # steps


class Deciding:
    def __init__(self, served: Served) -> None:
        self._served, self._review = served, served.review
        self._choices = Choices(served.review)

    def routes(self) -> list[Route]:
        return [
            Route("GET", f"/folders/{FILE}", self.folders),
            Route("POST", f"/<choice:re:keeper|toggle|distinct|reset>/{FILE}", self.choose),
            Route("POST", f"/prefer/{FILE}", self.prefer),
            Route("POST", "/carry", self.carry),
            Route("POST", "/take-back", self.take_back),
            Route("POST", "/redo", self.redo),
            Route("GET", "/steps", self.steps),
        ]

    def folders(self, group: str, place: int) -> View:
        return {"folders": views.folder_choices(self._review, *self._served.spot(group, place))}

    def choose(self, choice: str, group: str, place: int) -> View:
        number, place = self._served.spot(group, place)
        count = len(self._review.groups[number].files)
        seen = {within(index, count) for index in field("seen", list)}
        with self._served.changing:
            if choice == "distinct":
                step = self._choices.mark_distinct(number)
            elif choice == "reset":
                step = self._choices.reset(number)
            elif choice == "keeper":
                step = self._choices.keep_only(number, place, seen)
            else:
                step = self._choices.toggle(number, place, seen)
        return {"step": step_view(step)}

    def prefer(self, group: str, place: int) -> View:
        """The first release's route, which has no preview. The page uses those of web/bulk.py."""
        review = self._review
        folders = review.folders_of(*self._served.spot(group, place))
        bulk = Bulk(review, "prefer", folders[within(field("level", int), len(folders))])
        versions = field("versions", bool)
        numbers = (n for n, other in enumerate(review.groups) if versions or other.kind == "exact")
        with self._served.changing:
            step = bulk.apply(bulk.propose(numbers))
        return {"groups": step.groups if step else 0}

    def carry(self) -> View:
        with self._served.changing:
            return {"step": step_view(self._choices.set_carrying(field("carry", bool)))}

    def take_back(self) -> View:
        """The step that is named, or else the last."""
        is_named = isinstance(request.json, dict) and "step" in request.json
        wanted = within(field("step", int), 2**63) if is_named else None
        with self._served.changing:
            return {"step": step_view(self._choices.take_back(wanted))}

    def redo(self) -> View:
        with self._served.changing:
            return {"step": step_view(self._choices.redo())}

    def steps(self) -> View:
        log = self._review.decisions.log(_RECENT)
        return {
            "steps": [step_view(step) for step in log.recent],
            "undo": step_view(log.to_take_back),
            "redo": step_view(log.to_redo),
            "carry": self._review.decisions.carries,
        }


def step_view(step: Step | None) -> View | None:
    return step._asdict() if step else None
