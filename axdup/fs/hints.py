"""Tell the kernel what will and will not be read."""

import os


def prefetch(descriptor: int, length: int, offset: int = 0) -> None:
    _advise(descriptor, offset, length, os.POSIX_FADV_WILLNEED)


def forget_pages(descriptor: int) -> None:
    """For a file that will not be read again. It is faster, and spares other programs' pages."""
    _advise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def _advise(descriptor: int, offset: int, length: int, advice: int) -> None:
    try:  # noqa: SIM105 - `suppress` costs as much as the call
        os.posix_fadvise(descriptor, offset, length, advice)
    except OSError:  # only a hint, which some file systems lack
        pass
