"""The routes that show the totals and the groups."""

import itertools
from collections.abc import Sequence
from contextlib import suppress

from bottle import HTTPError, request

from axdup.model.review import Filters
from axdup.review.review import key_of
from axdup.review.selection import selected
from axdup.web import views
from axdup.web.changing import Busy
from axdup.web.overview import overview
from axdup.web.routing import Route, Served, View, filters

_MOST_GROUPS = 500
_LISTS_KEPT = 16


class Listing:
    def __init__(self, served: Served) -> None:
        self._served, self._review = served, served.review
        self._totals = served.totals
        self._lists: dict[int, Sequence[int]] = {}
        self._serials = itertools.count(1)

    def routes(self) -> list[Route]:
        return [
            Route("POST", "/refresh", self.refresh),
            Route("GET", "/overview", self.overview),
            Route("GET", "/ids", self.ids),
            Route("GET", "/groups", self.groups),
        ]

    def refresh(self) -> View:
        with suppress(Busy), self._served.changing:  # the work ends with a refresh
            self._review.refresh()
        return {}

    def overview(self) -> View:
        """With `wait`, in milliseconds, it answers by then, and may have more to count."""
        seconds = _whole_number("wait", 0) / 1000 if "wait" in request.query else float("inf")
        return overview(self._review, self._totals, seconds)

    def ids(self) -> View:
        """A page of a list. Pages that name the first one's `list` do not shift with choices."""
        serial = _whole_number("list", 0)
        if (numbers := self._lists.get(serial)) is None:
            wanted, every = filters(), range(len(self._review.groups))
            numbers = every if wanted == Filters() else selected(self._review, wanted)
            serial = next(self._serials)
            self._lists[serial] = numbers
            self._lists.pop(serial - _LISTS_KEPT, None)
        start = _whole_number("start", 0)
        page = numbers[start : start + _whole_number("count", len(numbers))]
        return {
            "ids": list(page),
            "keys": [key_of(self._review.groups[number]) for number in page],
            "total": len(numbers),
            "list": serial,
            "at": self._position(request.query.at, numbers),
        }

    def _position(self, key: str, numbers: Sequence[int]) -> int | None:
        number = self._review.number_of(key) if key else None
        return numbers.index(number) if number is not None and number in numbers else None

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


def _whole_number(name: str, default: int) -> int:
    text = request.query.get(name, str(default))
    if not (text.isascii() and text.isdecimal() and len(text) < 12):
        raise HTTPError(400, f"The request's {name} must be a whole number.")
    return int(text)
