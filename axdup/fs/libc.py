"""The C library, for the calls that Python lacks."""

import functools
from typing import Any


@functools.cache
def libc() -> Any:
    import ctypes  # only once it is needed

    return ctypes.CDLL(None)
