"""Serve the page of a review, to this machine only."""

import gc
import logging
import os
import socket
import threading
from collections.abc import Callable
from typing import NamedTuple

import waitress

from axdup.model.errors import AxdupError
from axdup.review.review import Review
from axdup.web.app import make_app
from axdup.web.guard import Guard
from axdup.web.routing import Served


class PageAddress(NamedTuple):
    port: int
    lasting: str  # for the person
    once: str  # for a browser's command line, which other users can read


def serve(review: Review, port: int, announce: Callable[[PageAddress], None]) -> None:
    """Returns on Ctrl-C. Port 0 is any free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise AxdupError(f"Cannot use port {port}: {why}. Try another --port.") from None
    _, port = listener.getsockname()
    served = Served(review)
    guard = Guard(make_app(served))
    logging.getLogger("waitress").setLevel(logging.ERROR)  # it warns of every queued request
    server = waitress.create_server(
        guard, sockets=[listener], threads=8, max_request_body_size=2**20
    )
    base = f"http://127.0.0.1:{port}"
    gc.freeze()  # or each full collection walks through all the groups
    gc.set_threshold(50_000)  # a choice in bulk makes many objects, and no cycles
    announce(PageAddress(port, lasting=f"{base}/{guard.token}/", once=f"{base}/{guard.ticket}"))
    threading.Thread(target=server.run, daemon=True).start()
    served.worker.run()
    server.task_dispatcher.shutdown()  # lets the requests that have begun end
