"""Let no one else in: not another user of this machine, and not another page in the browser."""

import re
import secrets
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

if TYPE_CHECKING:
    from _typeshed import OptExcInfo

# Any port, since an SSH tunnel may end on another. Other names would allow DNS rebinding.
_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
        " require-trusted-types-for 'script'",
    ),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
]


class Guard:
    """The token is the first part of every path. A cookie would go to all ports of the host."""

    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self.token = secrets.token_urlsafe(24)
        # For the browser's command line, which other users can read. It works once.
        self.ticket = secrets.token_urlsafe(24)

    def __call__(self, request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        def respond(
            status: str, headers: list[tuple[str, str]], error: "OptExcInfo | None" = None
        ) -> Callable[[bytes], object]:
            return start(status, headers + _HEADERS, error)

        def answer(status: str, text: str, *headers: tuple[str, str]) -> list[bytes]:
            respond(status, [("Content-Type", "text/plain"), *headers])
            return [text.encode()]

        host = request.get("HTTP_HOST", "")
        given, slash, rest = request["PATH_INFO"][1:].partition("/")
        if not _HOST.fullmatch(host):
            return answer("403 Forbidden", "Open this page as 127.0.0.1 or localhost.")
        if secrets.compare_digest(given.encode(), self.ticket.encode()):
            self.ticket = secrets.token_urlsafe(24)
            given, slash = self.token, ""
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            return answer("403 Forbidden", "Use the whole address that `axdup review` printed.")
        writes = request["REQUEST_METHOD"] not in ("GET", "HEAD")
        if writes and request.get("HTTP_ORIGIN") != f"http://{host}":
            return answer("403 Forbidden", "Only the review page itself may make changes.")
        if not slash:
            return answer("303 See Other", "", ("Location", f"/{self.token}/"))
        return self._app({**request, "PATH_INFO": f"/{rest}"}, respond)
