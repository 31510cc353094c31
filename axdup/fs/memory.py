"""Hand freed memory back to the system."""

import ctypes


def give_back() -> None:
    """glibc keeps what was freed in small pieces, which after a large walk is hundreds of MB."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
