"""Progress, from the code that does the work to the face that shows it.

The work calls `stage` and `advance`, and a face calls `shown_to` around it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Listener(Protocol):
    def stage(self, name: str, total: int, unit: str) -> None:
        """A new stage begins. A total of 0 means that it is not known."""

    def advance(self, amount: int) -> None: ...


# Each thread of the review has its own. Helper threads have none, and report to the latest.
_own: ContextVar[Listener | None] = ContextVar("listener", default=None)
_active: list[Listener] = []


@contextmanager
def shown_to(listener: Listener | None) -> Iterator[None]:
    if not listener:
        yield
        return
    token = _own.set(listener)
    _active.append(listener)
    try:
        yield
    finally:
        _active.remove(listener)
        _own.reset(token)


def stage(name: str, total: int = 0, unit: str = "B") -> None:
    if listener := _own.get():
        listener.stage(name, total, unit)


def advance(amount: int) -> None:
    if listener := _own.get() or next(iter(_active[-1:]), None):
        listener.advance(amount)
