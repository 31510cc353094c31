"""How many operations share one sync."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from axdup.fs.system import most_open_files

_Item = TypeVar("_Item")

_BATCH_FILES = 256
_BATCH_BYTES = 256 * 2**20


def batches(
    items: Iterable[_Item], files_and_bytes: Callable[[_Item], tuple[int, int]]
) -> Iterator[list[_Item]]:
    # Each file holds two descriptors, and half of them are left for all else.
    most = min(_BATCH_FILES, most_open_files() // 4)
    batch, count, size = [], 0, 0
    for item in items:
        batch.append(item)
        its_files, its_bytes = files_and_bytes(item)
        count += its_files
        size += its_bytes
        if count >= most or size >= _BATCH_BYTES:
            yield batch
            batch, count, size = [], 0, 0
    if batch:
        yield batch
