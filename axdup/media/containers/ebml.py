"""The elements of which a Matroska or WebM file is made. Their numbers are those of RFC 9559."""

from collections.abc import Iterator

from axdup.media.containers.spans import Span

SEGMENT, TAG_NAME, TAG_TEXT = 0x18538067, 0x45A3, 0x4487


def element_header(data: bytes) -> tuple[int, int | None, int] | None:
    """An element's number, its size unless that is left open, and the bytes that both take."""
    first = 9 - data[0].bit_length()
    if first > 4 or len(data) <= first or not data[first]:
        return None
    second = 9 - data[first].bit_length()
    most = (1 << 7 * second) - 1
    size = int.from_bytes(data[first : first + second]) & most
    return int.from_bytes(data[:first]), None if size == most else size, first + second


def elements(span: Span) -> Iterator[tuple[int, Span]]:
    """The number and the contents of each. One whose size is left open takes all that is left."""
    for _ in range(span.most_pieces):
        if not (head := span.read(0, 12)) or not (header := element_header(head)):
            return
        number, size, width = header
        size = span.size if size is None else size
        yield number, span.part(width, size)
        span = span.part(width + size)


def all_at(span: Span, wanted: int, *below: int) -> Iterator[Span]:
    """The contents of each element at this path."""
    for number, inner in elements(span):
        if number == wanted:
            yield from all_at(inner, *below) if below else [inner]


def stated_size(head: bytes) -> int:
    """Of the file that starts so. 0 if it leaves that open."""
    place = 0
    while place < len(head) and (header := element_header(head[place : place + 12])):
        number, size, width = header
        if size is None:
            break
        place += width + size
        if number == SEGMENT:
            return place
    return 0
