"""A clean or an undo, which goes on while the page is used, closed or loaded anew."""

import logging
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from axdup.fs.errors import reason
from axdup.fs.progress import Listener
from axdup.model.errors import AxdupError
from axdup.web.routing import Served, View


class Progress:
    """A listener that keeps the latest figures."""

    def __init__(self) -> None:
        self.name, self.done, self.total = "", 0, 0

    def stage(self, name: str, total: int, unit: str) -> None:
        self.name, self.done, self.total = name, 0, total

    def advance(self, amount: int) -> None:
        self.done += amount

    def view(self) -> View:
        return {"stage": self.name, "done": self.done, "total": self.total}


class Work:
    """No choice can be made from its creation to its end."""

    def __init__(self, served: Served, title: str, task: Callable[[Listener], View]) -> None:
        served.changing.reserve(f"{title} is under way. Try again when it has finished.")
        self._served, self._title, self._task = served, title, task
        self._id, self._ended = secrets.token_hex(8), threading.Event()
        self._result: View | None = None
        self._error = "The review was stopped. Its history tells what was done."
        self.progress = Progress()

    def run(self) -> None:
        try:
            self._attempt()
            with suppress(AxdupError, OSError):  # the page's next refresh tells of it
                self._served.review.refresh()
        finally:
            self._served.changing.release()
            self._ended.set()

    def _attempt(self) -> None:
        try:
            self._result = self._task(self.progress)
        except AxdupError as error:
            self._error = str(error)
        except OSError as error:
            self._error = f"{reason(error)}."
        except Exception:  # a fault of ours, which must not end the review
            logging.exception("%s failed", self._title)
            self._error = "It failed unexpectedly. The terminal has the details."

    def result(self) -> View:
        """Waits for the end."""
        self._ended.wait()
        if self._result is None:
            raise AxdupError(self._error)
        return self._result

    def view(self) -> View:
        view = {"id": self._id, "title": self._title, **self.progress.view()}
        if not self._ended.is_set():
            return {**view, "running": True}
        if self._result is None:
            return {**view, "running": False, "error": self._error}
        return {**view, "running": False, "result": self._result}


class Worker:
    """Does the work on the main thread, so that Ctrl-C meets it as it meets `axdup clean`."""

    def __init__(self) -> None:
        self.latest: Work | None = None
        self._waiting: SimpleQueue[Work] = SimpleQueue()

    def start(self, work: Work) -> Work:
        self.latest = work
        self._waiting.put(work)
        return work

    def run(self) -> None:
        """Until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            while True:
                # A signal that comes just before a wait does not end it, so each wait is short.
                with suppress(Empty):
                    self._waiting.get(timeout=0.25).run()
