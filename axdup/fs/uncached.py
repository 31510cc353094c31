"""Read a file of which the disk may have lost some bytes."""

from collections.abc import Callable, Iterator

from axdup.fs.direct import BLOCK
from axdup.fs.errors import DECAY
from axdup.fs.opened import CHUNK, Opened


def digest_on_disk(file: Opened, advance: Callable[[int], None] = lambda _: None) -> str | None:
    """None if the disk has lost some of its bytes. Any other failure is raised."""
    try:
        return file.digest(advance)
    except OSError as error:
        if error.errno not in DECAY:
            raise
        return None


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
