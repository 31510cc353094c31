"""A clean or an undo, which goes on while the page is used, closed or loaded anew."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TypeAlias

from axdup.fs.errors import reason
from axdup.fs.progress import shown_to
from axdup.model.errors import AxdupError

Task: TypeAlias = Callable[[], dict[str, object]]  # returns its result, for the page


class Busy(AxdupError):
    """A clean or an undo is under way."""


class Progress:
    """A listener that keeps the latest figures."""

    def __init__(self) -> None:
        self.name, self.done, self.total = "", 0, 0

    def stage(self, name: str, total: int, unit: str) -> None:
        self.name, self.done, self.total = name, 0, total

    def advance(self, amount: int) -> None:
        self.done += amount

    def view(self) -> dict[str, object]:
        return {"stage": self.name, "done": self.done, "total": self.total}


class Work(Progress):
    def __init__(self, title: str, task: Task) -> None:
        super().__init__()
        self.title, self._task, self._id = title, task, secrets.token_hex(8)
        self.ending: dict[str, object] = {}  # its result or its error

    def view(self) -> dict[str, object]:
        ending, progress = self.ending, super().view()
        return {"id": self._id, "title": self.title, **progress, "running": not ending, **ending}

    def attempt(self) -> dict[str, object]:
        try:
            with shown_to(self):
                return {"result": self._task()}
        except AxdupError as error:
            return {"error": str(error)}
        except OSError as error:
            return {"error": f"{reason(error)}."}
        except Exception:  # a fault of ours, which must not end the review
            logging.exception("%s failed", self.title)
            return {"error": "It failed unexpectedly. The terminal has the details."}


class Worker:
    """One change at a time. A quick one is waited for, and none can be made during a long one."""

    def __init__(self, afterwards: Callable[[], None]) -> None:
        self.latest: Work | None = None
        self._afterwards = afterwards
        self._lock = threading.Lock()
        self._waiting: SimpleQueue[Work] = SimpleQueue()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For a quick change."""
        with self._lock:
            if self.latest and not self.latest.ending:
                raise Busy(f"{self.latest.title} is under way. Try again when it has finished.")
            yield

    def start(self, title: str, task: Task) -> Work:
        with self.changing():
            self.latest = work = Work(title, task)
        self._waiting.put(work)
        return work

    def run(self) -> None:
        """Until Ctrl-C. On the main thread, that meets the work as it meets `axdup clean`."""
        with suppress(KeyboardInterrupt):
            while True:
                # A signal that comes just before a wait does not end it, so each wait is short.
                with suppress(Empty):
                    self._do(self._waiting.get(timeout=0.25))

    def _do(self, work: Work) -> None:
        ending: dict[str, object]
        ending = {"error": "The review was stopped. Its history tells what was done."}
        try:
            ending = work.attempt()
            with suppress(AxdupError, OSError):  # the page's next refresh tells of it
                self._afterwards()
        finally:
            work.ending = ending
