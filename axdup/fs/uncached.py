"""Read files from a disk that may have lost some of their bytes."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from axdup.fs.direct import BLOCK, drop_pages
from axdup.fs.errors import DECAY, Refused
from axdup.fs.opened import CHUNK, Opened


def digest_on_disk(file: Opened, advance: Callable[[int], None] = lambda _: None) -> str | None:
    """None if the disk has lost some of its bytes. Any other failure is raised."""
    try:
        return file.digest(advance)
    except OSError as error:
        if error.errno not in DECAY:
            raise
        return None


def drop_from_cache(paths: Iterable[str]) -> None:
    """So that whatever reads them next, such as the reader of a zip file, asks the disk."""
    for path in paths:
        with suppress(Refused, OSError), Opened(os.path.realpath(path)) as file:
            drop_pages(file.descriptor)


def salvaged(file: Opened) -> Iterator[bytes]:
    """All its bytes, with zeros for each block that the disk has lost."""
    size = file.status.st_size
    for start in range(0, size, CHUNK):
        if (chunk := _read_unless_lost(file, start, CHUNK)) is not None:
            yield chunk
            continue
        for offset in range(start, min(start + CHUNK, size), BLOCK):
            yield _read_unless_lost(file, offset, BLOCK) or bytes(min(BLOCK, size - offset))


def _read_unless_lost(file: Opened, offset: int, length: int) -> bytes | None:
    try:
        return file.read(offset, length)
    except OSError as error:
        if error.errno not in DECAY:
            raise
        return None
