"""The page's application: its files, its routes, and how their errors are told."""

import json
from functools import partial
from pathlib import Path
from wsgiref.types import WSGIApplication

import bottle
from bottle import HTTPError, response

from axdup.fs.errors import reason
from axdup.model.errors import AxdupError, BadRequest
from axdup.web import (
    bulk_routes,
    choice_routes,
    clean_routes,
    folder_routes,
    group_routes,
    overview_routes,
    picture_routes,
    quarantine_routes,
    status_routes,
)
from axdup.web.routing import Handler, Served, check_request

_MODULES = (
    group_routes,
    overview_routes,
    folder_routes,
    picture_routes,
    choice_routes,
    bulk_routes,
    clean_routes,
    quarantine_routes,
    status_routes,
)
_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "html", ".css": "css", ".js": "javascript"}


def make_app(served: Served) -> WSGIApplication:
    app = bottle.Bottle()
    app.default_error_handler = _error
    app.route(["/", "/static/<name>"], "GET", _explaining(_static))
    for module in _MODULES:
        for method, path, handler in module.routes:
            app.route(path, method, _explaining(partial(handler, served)))
    application: WSGIApplication = app
    return application


def _explaining(handler: Handler) -> Handler:
    def explained(**arguments: object) -> object:
        response.set_header("Cache-Control", "no-store")
        check_request()
        try:
            return handler(**arguments)
        except AxdupError as error:
            raise HTTPError(400 if isinstance(error, BadRequest) else 409, str(error)) from None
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
