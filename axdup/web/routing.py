"""What the modules of routes share. A request names a group by its key, and a file by its place."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias, TypeVar

import msgspec
from bottle import HTTPError, request

from axdup.model.review import Filters, Spot
from axdup.review.review import Review
from axdup.review.totals import Totals
from axdup.web.changing import Changing

FILE = "<group>/<place:int>"

View: TypeAlias = dict[str, object]  # goes to the page as JSON

_Field = TypeVar("_Field")


class Route(NamedTuple):
    method: str
    path: str
    handler: Callable[..., object]


class Served:
    """The review that the routes share."""

    def __init__(self, review: Review) -> None:
        self.review = review
        self.totals = Totals(review)
        self.changing = Changing()

    def number(self, group: str) -> int:
        """From its key. The first release's routes gave the number itself, which still works."""
        if group.isascii() and group.isdecimal() and len(group) < 12:
            return within(int(group), len(self.review.groups))
        if (number := self.review.number_of(group)) is None:
            raise HTTPError(404, "The report has no such item.")
        return number

    def spot(self, group: str, place: int) -> Spot:
        number = self.number(group)
        return Spot(number, within(place, len(self.review.groups[number].files)))


def field(name: str, kind: type[_Field]) -> _Field:
    value = request.json.get(name) if isinstance(request.json, dict) else None
    if type(value) is not kind:
        raise HTTPError(400, f"The request needs {name}.")
    return value


def within(index: object, count: int) -> int:
    if type(index) is not int or not 0 <= index < count:
        raise HTTPError(404, "The report has no such item.")
    return index


def filters() -> Filters:
    """From the query of a GET, or the `filters` of a POST."""
    if request.method == "POST":
        given = field("filters", dict)
    else:
        given = {name: request.query.getunicode(name, "") for name in request.query}
    try:
        return msgspec.convert(given, Filters)
    except msgspec.ValidationError:
        raise HTTPError(400, "The request has filters that are not text.") from None
