"""On a disk or share without extended attributes, a Mac keeps those of "1.jpg" in "._1.jpg".

Netatalk keeps them in ".AppleDouble/1.jpg". Both are in the AppleDouble format of RFC 1740.
"""

import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress

LARGEST = 2**25  # bytes; a resource fork has at most half of that

_MAGIC = b"\x00\x05\x16\x07"
_RESOURCE_FORK, _COMMENT, _FINDER_INFO = 2, 4, 9  # the other entries have names, dates and ids
_FINDER_INFO_SIZE = 32
_EMPTY_FORK_SIZE = 286  # a header, and a list of no resources
_LABEL = 0x0E  # the bits of a colour, in the tenth byte of the Finder's info


def paths_for(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    return f"{folder}/._{name}", f"{folder}/.AppleDouble/{name}"


def are_among(names: Iterable[str]) -> bool:
    """Whether a folder with these names may have one. Its disk may ignore case."""
    text = f"/{'/'.join(names)}/"
    return "/." in text and ("/._" in text or "/.appledouble/" in text.lower())


def attributes_in(data: bytes) -> dict[str, bytes]:
    """Under their names on Linux. Of a file that is cut short, those that can be read."""
    found = {}
    with suppress(struct.error):
        for name, value in _entries(data) if data.startswith(_MAGIC) else ():
            found[f"user.{name}"] = value
    return found


def _entries(data: bytes) -> Iterator[tuple[str, bytes]]:
    (count,) = struct.unpack_from(">H", data, 24)
    table = (struct.unpack_from(">III", data, 26 + 12 * number) for number in range(count))
    for kind, (start, size) in {kind: span for kind, *span in table}.items():
        if kind == _RESOURCE_FORK and size > _EMPTY_FORK_SIZE:
            yield "com.apple.ResourceFork", data[start : start + size]
        elif kind == _COMMENT and (comment := data[start : start + size].rstrip(b"\0")):
            yield "xdg.comment", comment
        elif kind == _FINDER_INFO:
            if struct.unpack_from("B", data, start + 9)[0] & _LABEL:
                yield "com.apple.FinderInfo", data[start : start + _FINDER_INFO_SIZE]
            if size > _FINDER_INFO_SIZE:
                yield from _named(data, start + _FINDER_INFO_SIZE + 2)


def _named(data: bytes, at: int) -> Iterator[tuple[str, bytes]]:
    """macOS lists the other attributes after the Finder's info."""
    magic, count = struct.unpack_from(">4s30xH", data, at)
    at += 36
    room = len(data)  # values that overlap must not fill the memory
    for _ in range(count if magic == b"ATTR" else 0):
        start, size, name_size = struct.unpack_from(">II2xB", data, at)
        name = data[at + 11 : at + 11 + name_size].partition(b"\0")[0]
        if (room := room - size) < 0:
            return
        yield name.decode(errors="replace"), data[start : start + size]
        at += (11 + name_size + 3) // 4 * 4
