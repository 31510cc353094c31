"""One change at a time. A quick one is waited for, and a long one is not."""

import threading

from axdup.model.errors import AxdupError


class Busy(AxdupError):
    """A clean or an undo is under way."""


class Changing:
    """`with` is for a quick change. `reserve` and `release` enclose a long one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._refusal = ""

    def __enter__(self) -> None:
        self._lock.acquire()
        if refusal := self._refusal:
            self._lock.release()
            raise Busy(refusal)

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def reserve(self, refusal: str) -> None:
        with self:
            self._refusal = refusal

    def release(self) -> None:
        self._refusal = ""
