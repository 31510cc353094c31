"""What Ctrl-C does."""

import os
import signal
from contextlib import suppress

_EXIT_CODE = 128 + signal.SIGINT


def exit_at_once() -> None:
    """For when there is nothing to tidy, as at start-up.

    An import may swallow a KeyboardInterrupt, or turn it into another error.
    """
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # it may be ignored
        signal.signal(signal.SIGINT, _exit_now)


def unwind() -> None:
    """From here on, Ctrl-C raises KeyboardInterrupt as usual."""
    if signal.getsignal(signal.SIGINT) is _exit_now:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def exit_interrupted() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # people press it twice
    _tell()
    raise SystemExit(_EXIT_CODE)


def _exit_now(*_: object) -> None:
    _tell()
    os._exit(_EXIT_CODE)


def _tell() -> None:
    with suppress(OSError):
        os.write(2, b"Interrupted.\n")
