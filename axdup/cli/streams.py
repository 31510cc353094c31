"""The standard streams, any of which may be closed or broken."""

import os
import sys
from typing import TextIO


def reopen_closed() -> None:
    """The next file to be opened would take a closed stream's place, and be written over.

    Input and output are opened the wrong way round, so that using them is still an error.
    """
    for descriptor, name, mode, access in (
        (0, "stdin", "r", os.O_WRONLY),
        (1, "stdout", "w", os.O_RDONLY),
        (2, "stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            _point_at_nothing(descriptor, access)
            stream = open(descriptor, mode, errors="backslashreplace", closefd=False)  # noqa: SIM115
            setattr(sys, name, stream)


def say(message: str) -> None:
    """A message that cannot be shown is no reason to stop the work, or to change the exit code."""
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    """Python would otherwise try once more to flush what could not be written."""
    _point_at_nothing(stream.fileno(), os.O_WRONLY)


def _point_at_nothing(descriptor: int, access: int) -> None:
    opened = os.open(os.devnull, access)
    if opened != descriptor:
        os.dup2(opened, descriptor)
        os.close(opened)
    os.set_inheritable(descriptor, True)
