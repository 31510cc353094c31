"""The routes of the page. They are internal, and name files only by their place in the report."""

import json
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import bottle
from bottle import HTTPError, request, response

from axdup.fs.cores import usable_cores
from axdup.fs.errors import reason
from axdup.media.previews import SIDES, Previews
from axdup.model.errors import AxdupError
from axdup.model.pictures import Failure, Preview
from axdup.web import views
from axdup.web.cleaning import Cleaning
from axdup.web.overview import overview
from axdup.web.session import Session

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "html", ".css": "css", ".js": "javascript"}
_MOST_GROUPS = 500


def make_app(session: Session) -> Any:
    routes, app = _Routes(session), bottle.Bottle()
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
    return app


def _explaining(handler: Callable[..., Any]) -> Callable[..., Any]:
    def explained(**arguments: Any) -> Any:
        response.set_header("Cache-Control", "no-store")
        try:
            return handler(**arguments)
        except AxdupError as error:
            raise HTTPError(409, str(error)) from None
        except OSError as error:
            raise HTTPError(409, f"{reason(error)}.") from None

    return explained


def _error(error: Any) -> str:
    response.content_type = "application/json"
    return json.dumps({"error": str(error.body)})


def _static(name: str = "index.html") -> bytes:
    if not (file := next((path for path in _STATIC.iterdir() if path.name == name), None)):
        raise HTTPError(404, "There is no such file.")
    kind = _TYPES.get(file.suffix)
    response.content_type = f"text/{kind}; charset=utf-8" if kind else "image/svg+xml"
    return file.read_bytes()


def _field(name: str, kind: type) -> Any:
    value = request.json.get(name) if isinstance(request.json, dict) else None
    if type(value) is not kind:
        raise HTTPError(400, f"The request needs {name}.")
    return value


def _within(index: object, count: int) -> int:
    if type(index) is not int or not 0 <= index < count:
        raise HTTPError(404, "The report has no such item.")
    return index


class _Routes:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._changing = threading.Lock()
        self._previews = Previews(str(session.state.path))
        self._decoders = ThreadPoolExecutor(min(usable_cores(), 4))  # each holds a whole picture
        self.cleaning = Cleaning(session.report, session.state)

    def _check(self, number: int, place: int) -> None:
        _within(number, len(self._session.groups))
        _within(place, len(self._session.groups[number].files))

    def refresh(self) -> dict[str, Any]:
        with self._changing:
            self._session.refresh()
        return {}

    def overview(self) -> dict[str, Any]:
        return overview(self._session)

    def ids(self) -> dict[str, Any]:
        filters = (request.query.getunicode(name, "") for name in ("kind", "status", "path"))
        return {"ids": views.matching(self._session, *filters)}

    def groups(self) -> dict[str, Any]:
        """Each is asked for as `number.files`."""
        try:
            wanted = [[*map(int, item.split("."))] for item in request.query.ids.split(",")]
            most = {_within(number, len(self._session.groups)): n for number, n in wanted}
        except ValueError:
            raise HTTPError(400, "The request needs ids.") from None
        asked = [*most.items()][:_MOST_GROUPS]
        return {"groups": views.group_views(self._session, dict(asked))}

    def _preview(self, number: int, place: int, size: str) -> Preview | Failure:
        self._check(number, place)
        digest, paths = self._session.content(number, place)
        found = self._previews.cached(digest, size)
        return found or self._decoders.submit(self._previews.make, digest, size, paths).result()

    def facts(self, number: int, place: int) -> dict[str, Any]:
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

    def folders(self, number: int, place: int) -> dict[str, Any]:
        self._check(number, place)
        return {"folders": views.folder_choices(self._session, number, place)}

    def choose(self, choice: str, number: int, place: int) -> dict[str, Any]:
        self._check(number, place)
        session = self._session
        seen = {_within(n, len(session.groups[number].files)) for n in _field("seen", list)}
        with self._changing:
            if choice == "distinct":
                session.mark_distinct(number)
            elif choice == "reset":
                session.reset(number)
            else:
                (session.keep_only if choice == "keeper" else session.toggle)(number, place, seen)
        return {}

    def prefer(self, number: int, place: int) -> dict[str, Any]:
        self._check(number, place)
        folders = views.folders_of(self._session, number, place)
        folder = folders[_within(_field("level", int), len(folders))]
        with self._changing:
            return {"groups": self._session.prefer(folder, versions=_field("versions", bool))}

    def take_back(self) -> dict[str, Any]:
        with self._changing:
            self._session.take_back()
        return {}

    def progress(self) -> dict[str, Any]:
        return {"done": self.cleaning.done, "total": self.cleaning.total}

    def apply(self) -> dict[str, Any]:
        with self._changing:
            return self.cleaning.apply(_field("key", str))

    def undo(self) -> dict[str, Any]:
        with self._changing:
            return self.cleaning.undo(_field("name", str))
