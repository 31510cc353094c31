"""The child's side of a `Decoder`: a request on standard input, an answer on the output."""

import os
import pickle
import signal
import warnings
from collections.abc import Callable
from typing import TypeVar

_Request = TypeVar("_Request")


def serve(answer: Callable[[_Request], object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    warnings.simplefilter("ignore")
    with open(0, "rb") as requests, open(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # some decoders print
        while requests.peek(1):
            pickle.dump(answer(pickle.load(requests)), answers)
            answers.flush()


def words(error: Exception) -> str:
    """A decoder's message may quote the file, and so hold anything."""
    return "".join(filter(str.isprintable, str(error)))[:200] or type(error).__name__
