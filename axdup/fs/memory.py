"""Take memory from the system, and hand it back."""

import mmap
from contextlib import suppress

from axdup.fs.libc import libc


def give_back() -> None:
    """glibc keeps what was freed in small pieces, which after a large walk is hundreds of MB."""
    if trim := getattr(libc(), "malloc_trim", None):
        trim(0)


def scratch(size: int) -> mmap.mmap:
    """Memory whose pages are taken only when touched, and are huge if it is large."""
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with suppress(OSError):  # a kernel may be built without huge pages
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memory
