"""Progress, from the processes that do the work to the command that shows it.

They append lines to the file that AXDUP_PROGRESS_FILE names. Without it, nothing is reported.
"""

import os
from contextlib import suppress
from typing import Protocol

VARIABLE = "AXDUP_PROGRESS_FILE"


class Listener(Protocol):
    def stage(self, name: str, total: int, unit: str) -> None:
        """A new stage begins. A total of 0 means that it is not known."""

    def advance(self, amount: int) -> None: ...


def stage(name: str, total: int = 0, unit: str = "B") -> None:
    _append(f"{total}\t{unit}\t{name}\n")


def advance(amount: int) -> None:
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
