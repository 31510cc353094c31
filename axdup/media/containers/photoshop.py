"""The sections of a PSD file, Photoshop's resources, and the IPTC datasets among those."""

from collections.abc import Iterator

from axdup.media.containers.spans import Span

DATASET, APPLICATION_RECORD = 0x1C, 2


def psd_sections(file: Span) -> Iterator[Span]:
    """Its colours, its resources, its layers and its pixels."""
    file = file.part(26)
    for _ in range(3):
        yield file.part(4, size := file.number(0, 4))
        file = file.part(4 + size)
    yield file


def resources(block: bytes) -> Iterator[tuple[int, bytes, bytes, int]]:
    """The number, the title and the data of each, and where it claims that its data ends."""
    place = 0
    while block.startswith(b"8BIM", place):
        number, title_size = divmod(int.from_bytes(block[place + 4 : place + 7]), 256)
        start = place + 12 + title_size - title_size % 2
        end = start + int.from_bytes(block[start - 4 : start])
        yield number, block[place + 7 : place + 7 + title_size], block[start:end], end
        place = end + end % 2


def datasets(block: bytes) -> Iterator[tuple[int, int, bytes, int]]:
    """The record, the number and the data of each, and where it ends."""
    place = 0
    while place + 5 <= len(block) and block[place] == DATASET:
        record, number = block[place + 1 : place + 3]
        size, place = int.from_bytes(block[place + 3 : place + 5]), place + 5
        if size & 0x8000:  # the rest is the length of its length
            start, place = place, place + (size & 0x7FFF)
            size = int.from_bytes(block[start:place])
        yield record, number, block[place : place + size], place + size
        place += size
