"""A baseline JPEG at an eighth of its size, in half of libjpeg's time. See `_eighth.c`."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from axdup.media import jpeg_segments as jpeg

try:
    from axdup.media._eighth import block_means
except ImportError:  # there was no compiler
    IS_COMPILED = False
else:
    IS_COMPILED = True

_TABLE_SIZE = 16 + 256
_BLOCK = 8
_YCBCR = [1, 2, 3]  # the names of the components
_USUAL_SAMPLING = [[(across, down), (1, 1), (1, 1)] for across in (1, 2) for down in (1, 2)]


class _Scan(NamedTuple):
    start: int
    tables: bytes  # for each component, that of its means and that of its details
    restart_interval: int


def eighth(image: Image.Image, data: bytes, rows: int | None = None) -> Image.Image | None:
    """Of the opened `data`, or of its first rows, unrotated. None for an unusual or damaged one."""
    if not IS_COMPILED or not isinstance(image, JpegImageFile) or not _is_usual(image):
        return None
    if not (scan := _find_scan(data)):
        return None
    _, across, down, _ = image.layer[0]
    width, height = math.ceil(image.width / _BLOCK), math.ceil((rows or image.height) / _BLOCK)
    # A unit has `across` by `down` blocks of brightness, and then one of each colour.
    columns, lines = math.ceil(width / across), math.ceil(height / down)
    units, blocks = columns * lines, bytes([across * down, 1, 1])
    interval = scan.restart_interval or units
    means = block_means(data, scan.start, scan.tables, blocks, units, interval, not rows)
    if means is None:
        return None

    steps = np.repeat([image.quantization[table][0] for *_, table in image.layer], list(blocks))
    levels = np.frombuffer(means, np.int16).reshape(lines, columns, -1) * steps.astype(np.int32)
    shades = ((levels + _BLOCK // 2) // _BLOCK + 128).clip(0, 255).astype(np.uint8)
    grey = shades[..., :-2].reshape(lines, columns, down, across).swapaxes(1, 2)
    planes = [Image.fromarray(grey.reshape(lines * down, columns * across))]
    for colour in shades[..., -2], shades[..., -1]:
        planes.append(Image.fromarray(colour).resize(planes[0].size, Image.Resampling.NEAREST))
    return Image.merge("YCbCr", planes).crop((0, 0, width, height)).convert("RGB")


def _is_usual(image: JpegImageFile) -> bool:
    return (
        [name for name, *_ in image.layer] == _YCBCR
        and [(across, down) for _, across, down, _ in image.layer] in _USUAL_SAMPLING
        and all(table in image.quantization for *_, table in image.layer)
        and image.info.get("adobe_transform") != 0  # which would mean RGB
    )


def _find_scan(data: bytes) -> _Scan | None:
    tables: dict[int, bytes] = {}
    interval, is_baseline = 0, False
    for segment in jpeg.segments(data):
        marker, body = segment.marker, segment.body(data)
        if marker == jpeg.BASELINE_FRAME:
            is_baseline = True
        elif marker == jpeg.RESTART_INTERVAL:
            interval = int.from_bytes(body[:2])
        elif marker == jpeg.HUFFMAN_TABLES:
            tables |= _tables_in(body)
        elif marker == jpeg.START_OF_SCAN:
            names, choices = body[1:-3:2], body[2:-3:2]
            wanted = [key for choice in choices for key in (choice >> 4, 0x10 | choice & 15)]
            if is_baseline and list(names) == _YCBCR and tables.keys() >= set(wanted):
                return _Scan(segment.end, b"".join(tables[key] for key in wanted), interval)
    return None


def _tables_in(body: bytes) -> dict[int, bytes]:
    tables = {}
    while body:
        end = 17 + sum(body[1:17])
        tables[body[0]] = body[1:end].ljust(_TABLE_SIZE, b"\0")
        body = body[end:]
    return tables
