"""The routes of the page. They are internal, and name files only by their place in the report."""

import json
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar
from wsgiref.types import WSGIApplication

import bottle
from bottle import HTTPError, request, response

from axdup.app.choices import Choices
from axdup.app.review import Review
from axdup.fs.cores import usable_cores
from axdup.fs.errors import reason
from axdup.media.previews import SIDES, Previews
from axdup.model.errors import AxdupError
from axdup.model.pictures import Failure, Preview
from axdup.web import views
from axdup.web.cleaning import Cleaning
from axdup.web.overview import overview
from axdup.web.views import View

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "html", ".css": "css", ".js": "javascript"}
_MOST_GROUPS = 500
_Field = TypeVar("_Field")


def make_app(review: Review) -> WSGIApplication:
    routes, app = _Routes(review), bottle.Bottle()
    app.install(_explaining)
    app.default_error_handler = _error
    file = "<number:int>/<place:int>"
    for method, path, handler in (
        ("GET", ["/", "/static/<name>"], _static),
        ("POST", "/refresh", routes.refresh),
        ("GET", "/overview", routes.overview),
        ("GET", "/ids", routes.ids),
        ("GET", "/groups", routes.groups),
        ("GET", f"/facts/{file}", routes.facts),
        ("GET", f"/image/{file}/<size>", routes.image),
        ("GET", f"/folders/{file}", routes.folders),
        ("POST", f"/<choice:re:keeper|toggle|distinct|reset>/{file}", routes.choose),
        ("POST", f"/prefer/{file}", routes.prefer),
        ("POST", "/take-back", routes.take_back),
        ("GET", "/plan", routes.cleaning.plan),
        ("GET", "/progress", routes.progress),
        ("POST", "/apply", routes.apply),
        ("POST", "/undo", routes.undo),
    ):
        app.route(path, method, handler)
    application: WSGIApplication = app
    return application


def _explaining(handler: Callable[..., object]) -> Callable[..., object]:
    def explained(**arguments: object) -> object:
        response.set_header("Cache-Control", "no-store")
        try:
            return handler(**arguments)
        except AxdupError as error:
            raise HTTPError(409, str(error)) from None
        except OSError as error:
            raise HTTPError(409, f"{reason(error)}.") from None

    return explained


def _error(error: HTTPError) -> str:
    response.content_type = "application/json"
    return json.dumps({"error": str(error.body)})


def _static(name: str = "index.html") -> bytes:
    if not (file := next((path for path in _STATIC.iterdir() if path.name == name), None)):
        raise HTTPError(404, "There is no such file.")
    kind = _TYPES.get(file.suffix)
    response.content_type = f"text/{kind}; charset=utf-8" if kind else "image/svg+xml"
    return file.read_bytes()


def _field(name: str, kind: type[_Field]) -> _Field:
    value = request.json.get(name) if isinstance(request.json, dict) else None
    if type(value) is not kind:
        raise HTTPError(400, f"The request needs {name}.")
    return value


def _within(index: object, count: int) -> int:
    if type(index) is not int or not 0 <= index < count:
        raise HTTPError(404, "The report has no such item.")
    return index


class _Routes:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._choices = Choices(review)
        self._changing = threading.Lock()
        self._previews = Previews(str(review.state.path))
        self._decoders = ThreadPoolExecutor(min(usable_cores(), 4))  # each holds a whole picture
        self.cleaning = Cleaning(review.report, review.state)

    def _check(self, number: int, place: int) -> None:
        _within(number, len(self._review.groups))
        _within(place, len(self._review.groups[number].files))

    def refresh(self) -> View:
        with self._changing:
            self._review.refresh()
        return {}

    def overview(self) -> View:
        return overview(self._review)

    def ids(self) -> View:
        filters = (request.query.getunicode(name, "") for name in ("kind", "status", "path"))
        return {"ids": views.matching(self._review, *filters)}

    def groups(self) -> View:
        """Each is asked for as `number.files`."""
        most_files = {}
        try:
            for item in request.query.ids.split(",")[:_MOST_GROUPS]:
                number, files = map(int, item.split("."))
                most_files[_within(number, len(self._review.groups))] = files
        except ValueError:
            raise HTTPError(400, "The request needs ids.") from None
        return {"groups": views.group_views(self._review, most_files)}

    def _preview(self, number: int, place: int, size: str) -> Preview | Failure:
        self._check(number, place)
        digest, paths = self._review.content(number, place)
        found = self._previews.cached(digest, size)
        return found or self._decoders.submit(self._previews.make, digest, size, paths).result()

    def facts(self, number: int, place: int) -> View:
        if isinstance(found := self._preview(number, place, "small"), Failure):
            return {"failure": found.reason}
        return {"width": found.width, "height": found.height, "taken": found.taken}

    def image(self, number: int, place: int, size: str) -> bytes:
        if size not in SIDES:
            raise HTTPError(404, "There is no such size.")
        if isinstance(found := self._preview(number, place, size), Failure):
            raise HTTPError(404, found.reason)
        response.content_type = "image/jpeg"
        response.set_header("Cache-Control", "private, max-age=3600")
        return found.jpeg

    def folders(self, number: int, place: int) -> View:
        self._check(number, place)
        return {"folders": views.folder_choices(self._review, number, place)}

    def choose(self, choice: str, number: int, place: int) -> View:
        self._check(number, place)
        count = len(self._review.groups[number].files)
        seen = {_within(index, count) for index in _field("seen", list)}
        with self._changing:
            if choice == "distinct":
                self._choices.mark_distinct(number)
            elif choice == "reset":
                self._choices.reset(number)
            elif choice == "keeper":
                self._choices.keep_only(number, place, seen)
            else:
                self._choices.toggle(number, place, seen)
        return {}

    def prefer(self, number: int, place: int) -> View:
        self._check(number, place)
        folders = self._review.folders_of(number, place)
        folder = folders[_within(_field("level", int), len(folders))]
        with self._changing:
            return {"groups": self._choices.prefer(folder, versions=_field("versions", bool))}

    def take_back(self) -> View:
        with self._changing:
            self._choices.take_back()
        return {}

    def progress(self) -> View:
        return {"done": self.cleaning.done, "total": self.cleaning.total}

    def apply(self) -> View:
        with self._changing:
            return self.cleaning.apply(_field("key", str))

    def undo(self) -> View:
        with self._changing:
            return self.cleaning.undo(_field("name", str))
