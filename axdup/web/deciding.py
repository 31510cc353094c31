"""The routes by which a person chooses."""

from axdup.app.choices import Choices
from axdup.web import views
from axdup.web.routing import FILE, Route, Served, View, field, within


class Deciding:
    def __init__(self, served: Served) -> None:
        self._served, self._review = served, served.review
        self._choices = Choices(served.review)

    def routes(self) -> list[Route]:
        return [
            Route("GET", f"/folders/{FILE}", self.folders),
            Route("POST", f"/<choice:re:keeper|toggle|distinct|reset>/{FILE}", self.choose),
            Route("POST", f"/prefer/{FILE}", self.prefer),
            Route("POST", "/take-back", self.take_back),
        ]

    def folders(self, group: str, place: int) -> View:
        return {"folders": views.folder_choices(self._review, *self._served.spot(group, place))}

    def choose(self, choice: str, group: str, place: int) -> View:
        number, place = self._served.spot(group, place)
        count = len(self._review.groups[number].files)
        seen = {within(index, count) for index in field("seen", list)}
        with self._served.changing:
            if choice == "distinct":
                self._choices.mark_distinct(number)
            elif choice == "reset":
                self._choices.reset(number)
            elif choice == "keeper":
                self._choices.keep_only(number, place, seen)
            else:
                self._choices.toggle(number, place, seen)
        return {}

    def prefer(self, group: str, place: int) -> View:
        folders = self._review.folders_of(*self._served.spot(group, place))
        folder = folders[within(field("level", int), len(folders))]
        with self._served.changing:
            return {"groups": self._choices.prefer(folder, versions=field("versions", bool))}

    def take_back(self) -> View:
        with self._served.changing:
            self._choices.take_back()
        return {}
