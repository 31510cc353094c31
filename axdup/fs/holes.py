"""Give back the room of a part of a file."""

import mmap
from contextlib import suppress


def punch_hole(descriptor: int, offset: int, length: int) -> None:
    """The offset is a multiple of the page size. Where the file system cannot, nothing happens."""
    with suppress(OSError), mmap.mmap(descriptor, length, offset=offset) as part:
        part.madvise(mmap.MADV_REMOVE)
