"""The page's application: its files, its routes, and how their errors are told."""

import json
from collections.abc import Callable
from pathlib import Path
from wsgiref.types import WSGIApplication

import bottle
from bottle import HTTPError, response

from axdup.fs.errors import reason
from axdup.model.errors import AxdupError
from axdup.review.review import Review
from axdup.web.bulk import InBulk
from axdup.web.cleaning import Cleaning
from axdup.web.deciding import Deciding
from axdup.web.history import History
from axdup.web.listing import Listing
from axdup.web.looking import Looking
from axdup.web.piles import Piles
from axdup.web.routing import Served
from axdup.web.work import Worker

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "html", ".css": "css", ".js": "javascript"}


def make_app(review: Review, worker: Worker) -> WSGIApplication:
    served, app = Served(review), bottle.Bottle()
    app.install(_explaining)
    app.default_error_handler = _error
    app.route(["/", "/static/<name>"], "GET", _static)
    parts = Listing, Piles, Looking, Deciding, InBulk, History
    routes = [route for part in parts for route in part(served).routes()]
    for method, path, handler in routes + Cleaning(served, worker).routes():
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
