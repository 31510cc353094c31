"""A baseline JPEG at an eighth of its size, in half of libjpeg's time. See `_eighth.c`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from axdup.media.containers import jpeg_segments as jpeg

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
_LAST_RESTART = b"\xff\xd7"  # the markers count from 0 to 7
_TO_FALL_IN_STEP = 24  # units
_TRIES = 32  # since what is read before that may be refused as damage
_STRIDE = 151  # bytes between two tries. Closer ones would soon take the same wrong path


class _Scan(NamedTuple):
    start: int
    tables: bytes  # for each component, that of its means and that of its details
    restart_interval: int


def eighth(image: Image.Image, data: bytes, rows: int | None = None) -> Image.Image | None:
    """Of the opened `data`, or of its first rows, unrotated. None for an unusual or damaged one."""
    if not isinstance(image, JpegImageFile) or not (scan := _usual_scan(image, data)):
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

    firsts = np.array([image.quantization[table][0] for *_, table in image.layer], np.int32)
    steps = np.repeat(firsts, list(blocks))
    levels = np.frombuffer(means, np.int16).reshape(lines, -1) * np.tile(steps, columns)
    levels += 128 * _BLOCK + _BLOCK // 2
    levels //= _BLOCK
    shades = levels.clip(0, 255, out=levels).astype(np.uint8).reshape(lines, columns, -1)
    grey = np.empty((lines * down, columns * across), np.uint8)
    for block in range(across * down):
        grey[block // across :: down, block % across :: across] = shades[..., block]
    planes = [Image.fromarray(grey)]
    for colour in shades[..., -2], shades[..., -1]:
        planes.append(Image.fromarray(colour).resize(planes[0].size, Image.Resampling.NEAREST))
    return Image.merge("YCbCr", planes).crop((0, 0, width, height)).convert("RGB")


def is_whole(data: bytes) -> bool:
    """Whether a JPEG is of the usual kind, and its codes give exactly its blocks."""
    if not IS_COMPILED or not (frame := jpeg.frame_of(data)) or not (scan := _find_scan(data)):
        return False
    if frame.sampling not in _USUAL_SAMPLING:
        return False
    across, down = frame.sampling[0]
    units = math.ceil(frame.width / (_BLOCK * across)) * math.ceil(frame.height / (_BLOCK * down))
    blocks, interval = bytes([across * down, 1, 1]), scan.restart_interval or units
    return bool(block_means(data, scan.start, scan.tables, blocks, units, interval, True))


class Rows:
    """Reads a row from anywhere in a JPEG, without what comes before it.

    Huffman codes fall in step by themselves, wherever one starts to read. But a block's place and
    its brightness follow from all before it. So a row starts in an unknown column and wraps around
    into the next, and its shades are known only up to a constant.
    """

    def __init__(self, image: JpegImageFile, data: bytes, scan: _Scan) -> None:
        _, across, down, table = image.layer[0]
        self.count = math.ceil(image.height / (_BLOCK * down))
        self.start, self.end = scan.start, len(data)
        self._data, self._scan = data, scan
        self._blocks = bytes([across * down, 1, 1])
        self._columns = math.ceil(image.width / (_BLOCK * across))
        self._step = image.quantization[table][0] / _BLOCK
        if (
            not data.endswith(jpeg.END) and (end := data.find(jpeg.END, scan.start)) > 0
        ):  # a clip follows
            self.end = end

    @classmethod
    def of(cls, image: Image.Image, data: bytes) -> "Rows | None":
        if isinstance(image, JpegImageFile) and (scan := _usual_scan(image, data)):
            return cls(image, data, scan)
        return None

    def near(self, offset: int, cells: int) -> NDArray[np.float64] | None:
        """Its brightness in so many cells, around a mean of zero. None if there is no row."""
        _, tables, interval = self._scan
        units = _TO_FALL_IN_STEP + self._columns
        starts = range(offset, offset + _TRIES * _STRIDE, _STRIDE)
        if interval:
            start = self._data.find(_LAST_RESTART, offset, self.end) + len(_LAST_RESTART)
            starts = range(start, start + 1) if start > offset else range(0)
        enough = 4 * units * (self.end - self.start) // (self._columns * self.count)
        for start in starts:
            piece = self._data[start : start + enough]
            if means := block_means(
                piece, 0, tables, self._blocks, units, interval or units, False
            ):
                levels = np.frombuffer(means, np.int16).reshape(units, -1)[_TO_FALL_IN_STEP:, :-2]
                sums = np.cumsum(levels, dtype=np.float64) * self._step
                edges = np.arange(cells + 1) * (levels.size / cells)
                row = np.diff(np.interp(edges, np.arange(levels.size + 1), np.append(0, sums)))
                return np.asarray((row - sums[-1] / cells) * (cells / levels.size))
        return None


def _usual_scan(image: JpegImageFile, data: bytes) -> _Scan | None:
    return _find_scan(data) if IS_COMPILED and _is_usual(image) else None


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
