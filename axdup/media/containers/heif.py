"""What Pillow leaves out of an AVIF file."""

import struct
from collections.abc import Iterator

from axdup.media.containers.boxes import box, boxes


def crop_box(data: bytes, size: tuple[int, int]) -> tuple[int, int, int, int] | None:
    """The part that viewers show, before any rotation. Like them, we ignore one that is unsound."""
    aperture = next((inner for kind, inner in _properties(data) if kind == b"clap"), b"")
    if len(aperture) < 32:
        return None
    numbers = struct.unpack_from(">IIIIiIiI", aperture)
    if 0 in numbers[1::2]:
        return None
    width, height, across, down = (a / b for a, b in zip(numbers[::2], numbers[1::2], strict=True))
    left, top = int((size[0] - width) / 2 + across), int((size[1] - height) / 2 + down)
    right, bottom = left + round(width), top + round(height)
    fits = 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]
    return (left, top, right, bottom) if fits else None


def bit_depth(data: bytes) -> int:
    depths = [8]
    # The picture's own properties lack the codec's if it is a grid of tiles.
    for kind, inner in boxes(box(data, b"meta", b"iprp", b"ipco")):
        if kind == b"av1C" and inner[2] & 0x40:
            depths.append(12 if inner[2] & 0x20 else 10)
    return max(depths)


def without_exif(data: bytes) -> bytes:
    """Its EXIF item gets a type that nothing reads, since Pillow refuses a broken one."""
    items = bytes(box(data, b"meta", b"iinf"))
    return data.replace(items, items.replace(b"Exif", b"skip"), 1)


def _properties(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Those of the primary item."""
    meta = box(data, b"meta")
    primary = int.from_bytes(box(meta, b"pitm")[4:])
    return ((kind, inner) for item, kind, inner in properties_by_item(meta) if item == primary)


def properties_by_item(meta: memoryview) -> Iterator[tuple[int, bytes, memoryview]]:
    """HEIF has them in the same way."""
    properties = dict(enumerate(boxes(box(meta, b"iprp", b"ipco")), 1))
    if not (table := box(meta, b"iprp", b"ipma")):
        return
    item_size, index_size = 4 if table[0] else 2, 2 if table[3] & 1 else 1
    rest = table[8:]
    while len(rest) > item_size:
        item, count = int.from_bytes(rest[:item_size]), rest[item_size]
        indexes, rest = rest[item_size + 1 :], rest[item_size + 1 + count * index_size :]
        for start in range(0, count * index_size, index_size):
            flagged = int.from_bytes(indexes[start : start + index_size])
            if found := properties.get(flagged % 2 ** (8 * index_size - 1)):
                yield item, *found
