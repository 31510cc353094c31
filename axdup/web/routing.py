"""What the modules of routes share. A request names a group by its key, and a file by its place."""

import itertools
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

import msgspec
from bottle import HTTPError, request

from axdup.review.bulk import Bulk, Proposal
from axdup.review.choices import Choices
from axdup.review.pictures_shown import Looker
from axdup.review.review import Review, Spot
from axdup.review.selection import Filters
from axdup.review.totals import Totals
from axdup.undoing.set_aside import SetAsidePhoto
from axdup.web.work import Progress, Worker

FILE = "<group>/<place:int>"

View: TypeAlias = dict[str, object]  # goes to the page as JSON
Handler: TypeAlias = Callable[..., object]

_Field = TypeVar("_Field")


class Routes(list[tuple[str, str, Handler]]):
    """Those of one module. A handler gets `Served`, and then the parts of its path."""

    def get(self, path: str) -> Callable[[Handler], None]:
        return lambda handler: self.append(("GET", path, handler))

    def post(self, path: str) -> Callable[[Handler], None]:
        return lambda handler: self.append(("POST", path, handler))


class Served:
    """A review, and all that is kept from one request to the next."""

    def __init__(self, review: Review) -> None:
        self.review = review
        self.choices, self.looker, self.totals = Choices(review), Looker(review), Totals(review)
        self.worker = Worker(afterwards=review.refresh)
        self.planning = Progress()
        self.lists: dict[int, Sequence[int]] = {}  # the latest that were filtered, by their serials
        # The latest that was shown, after the request and the review's revision that it is for.
        self.proposed: tuple[object, Bulk, Proposal] | None = None
        self.set_aside: dict[str, SetAsidePhoto] = {}  # as last listed, by their ids
        self.serials = itertools.count(1)

    def number(self, key: str) -> int:
        if (number := self.review.number_of(key)) is None:
            raise HTTPError(404, "The report has no such item.")
        return number

    def spot(self, key: str, place: int) -> Spot:
        number = self.number(key)
        return Spot(number, within(place, len(self.review.groups[number].files)))


def whole_number(name: str, default: int | None = None) -> int:
    """From the query."""
    text = request.query.get(name, str(default))
    if not (text.isascii() and text.isdecimal() and len(text) < 12):
        raise HTTPError(400, f"The request's {name} must be a whole number.")
    return int(text)


def check_request() -> None:
    """Before any route: what it will read is valid text, and a POST has a JSON object."""
    try:
        for name, value in request.query.allitems():
            f"{name}={value}".encode("latin-1").decode()  # WSGI gives bytes as Latin-1
        if request.method == "POST":
            msgspec.json.decode(request.body.read(), type=dict)
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise HTTPError(400, "The request cannot be read.") from None
    if request.method == "POST" and request.json is None:
        raise HTTPError(400, "The request must be JSON.")


def field(name: str, kind: type[_Field]) -> _Field:
    value = request.json.get(name)
    if type(value) is not kind:
        raise HTTPError(400, f"The request needs {name}.")
    return value


def within(index: object, count: int) -> int:
    if type(index) is not int:
        raise HTTPError(400, "The request must name an item by its number.")
    if not 0 <= index < count:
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
