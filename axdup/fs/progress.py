"""Progress, from the processes that do the work to the command that shows it.

They append lines to the file that AXDUP_PROGRESS_FILE names. Without it, nothing is reported.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

VARIABLE = "AXDUP_PROGRESS_FILE"


class Listener(Protocol):
    def stage(self, name: str, total: int, unit: str) -> None:
        """A new stage begins. A total of 0 means that it is not known."""

    def advance(self, amount: int) -> None: ...


_local: list[Listener] = []  # for work that the command does itself


@contextmanager
def shown_to(listener: Listener | None) -> Iterator[None]:
    if not listener or listener in _local:
        yield
        return
    _local.append(listener)
    try:
        yield
    finally:
        _local.remove(listener)


def current() -> Listener | None:
    return _local[-1] if _local else None


def stage(name: str, total: int = 0, unit: str = "B") -> None:
    for listener in _local:
        listener.stage(name, total, unit)
    _append(f"{total}\t{unit}\t{name}\n")


def advance(amount: int) -> None:
    for listener in _local:
        listener.advance(amount)
    _append(f"{amount}\n")


def _append(line: str) -> None:
    if path := os.environ.get(VARIABLE):
        with suppress(OSError), open(path, "a") as file:
            file.write(line)


def replay(text: str, listener: Listener) -> str:
    """Pass on the whole lines in `text`, and return the rest."""
    *lines, rest = text.split("\n")
    for line in lines:
        match line.split("\t"):
            case [total, unit, name]:
                listener.stage(name, int(total), unit)
            case [amount]:
                listener.advance(int(amount))
    listener.advance(0)  # keeps the clock moving
    return rest
