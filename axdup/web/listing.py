"""The routes that show the totals and the groups."""

from bottle import HTTPError, request

from axdup.app.selecting import selected
from axdup.web import views
from axdup.web.overview import overview
from axdup.web.routing import Route, Served, View, filters

_MOST_GROUPS = 500


class Listing:
    def __init__(self, served: Served) -> None:
        self._served, self._review = served, served.review

    def routes(self) -> list[Route]:
        return [
            Route("POST", "/refresh", self.refresh),
            Route("GET", "/overview", self.overview),
            Route("GET", "/ids", self.ids),
            Route("GET", "/groups", self.groups),
        ]

    def refresh(self) -> View:
        with self._served.changing:
            self._review.refresh()
        return {}

    def overview(self) -> View:
        return overview(self._review)

    def ids(self) -> View:
        return {"ids": selected(self._review, filters())}

    def groups(self) -> View:
        """Each is asked for as `group.files`."""
        most_files = {}
        try:
            for item in request.query.ids.split(",")[:_MOST_GROUPS]:
                group, files = item.split(".")
                most_files[self._served.number(group)] = int(files)
        except ValueError:
            raise HTTPError(400, "The request needs ids.") from None
        return {"groups": views.group_views(self._review, most_files)}
