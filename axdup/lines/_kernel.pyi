from collections.abc import Callable
from mmap import mmap

def sort(
    padded: memoryview,
    size: int,
    work: mmap,
    room: int,
    out: mmap,
    write: Callable[[memoryview], object],
    end: bytes,
    delimiter: bytes,
    field: int,
    quoted: bool,
    by_place: bool,
    is_tagged: bool,
    place: int,
    form: int,
    /,
) -> tuple[int, int, int, int, int]: ...
def drop_seen(padded: mmap, size: int, table: mmap, end: bytes, /) -> tuple[int, int, int]: ...
