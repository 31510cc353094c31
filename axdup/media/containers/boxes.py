"""The boxes of which HEIF, AVIF, CR3 and JPEG XL files are made."""

from collections.abc import Iterator


def boxes(data: bytes | memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The type and the contents of each. They end where the data stops making sense."""
    rest = memoryview(data)
    while len(rest) >= 8:
        size, kind, header = int.from_bytes(rest[:4]) or len(rest), bytes(rest[4:8]), 8
        if size == 1:
            size, header = int.from_bytes(rest[8:16]), 16
        if size < header:
            return
        yield kind, rest[header:size]
        rest = rest[size:]


def box(data: bytes | memoryview, *path: bytes) -> memoryview:
    """The contents of the first box at this path, or nothing."""
    found = memoryview(data)
    for wanted in path:
        found = next((inner for kind, inner in boxes(found) if kind == wanted), memoryview(b""))
        if wanted == b"meta":
            found = found[4:]  # its version and flags
    return found
