"""A JPEG's end, its damage and its quality."""

import re
import struct

import simplejpeg
from PIL.JpegImagePlugin import JpegImageFile

from axdup.media.containers.jpeg_segments import END_OF_PICTURE, all_segments

_END = b"\xff\xd9"
_STANDARD_TABLE_SUM = 3688  # of the luminance table in the standard, which is quality 50

# libjpeg decodes on through damage, and only warns. Its other warnings are of harmless quirks.
_CORRUPT = re.compile("premature end of data|bad Huffman|bad arithmetic|instead of RST")
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes")
_HARMLESS_LEFT_OVER = 8  # bytes; some cameras leave a few


def after_picture(data: bytes) -> bytes:
    return data[_end_of(data) or len(data) :]


def damage(data: bytes) -> str:
    if (end := _end_of(data)) is None:
        return "truncated"
    # Zeros decode as well as any data. As padding, they are not missed when they are gone.
    body = data[: end - len(_END)]
    if len(body) - len(stripped := body.rstrip(b"\0")) > _HARMLESS_LEFT_OVER:
        if _is_corrupt(body + _END) and _is_corrupt(stripped + bytes(4) + _END):
            return "its end is overwritten with zeros"
        return ""
    return "its picture data is corrupt" if _is_corrupt(body + _END) else ""


def quality(image: JpegImageFile) -> int | None:
    """The setting at which libjpeg would round as coarsely, on average."""
    if not (table := image.quantization.get(0)):
        return None
    if max(table) == 1:
        return 100
    scale = 100 * sum(table) / _STANDARD_TABLE_SUM
    return max(1, round(100 - scale / 2 if scale <= 100 else 5000 / scale))


def with_end_marker(data: bytes) -> bytes:
    """Samsung's panoramas have none before their trailer. Damage is still seen, in the pixels."""
    if not (data.endswith(b"SEFT") and data.startswith(b"\xff\xd8")):
        return data
    # It ends with a directory, whose entries say how far before it their data starts.
    directory = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    if directory < 0 or not data.startswith(b"SEFH", directory):
        return data
    count = int.from_bytes(data[directory + 8 : directory + 12], "little")
    table = data[directory + 12 : -8]
    entries = struct.iter_unpack("<4xI4x", table[: 12 * min(count, len(table) // 12)])
    start = directory - max((distance for (distance,) in entries), default=0)
    if start <= 0 or _end_of(data[:start]):
        return data
    return data[:start] + _END + data[start:]


def _end_of(data: bytes) -> int | None:
    return next((end for marker, _, end in all_segments(data) if marker == END_OF_PICTURE), None)


def _is_corrupt(data: bytes) -> bool:
    try:
        is_cmyk = simplejpeg.decode_jpeg_header(data)[2] in ("CMYK", "YCCK")
    except ValueError:  # a quirk in its header, at which the check stops
        return False
    try:
        simplejpeg.decode_jpeg(data, "CMYK" if is_cmyk else "GRAY", min_height=1, min_width=1)
    except ValueError as error:
        if left_over := _LEFT_OVER.search(str(error)):
            return int(left_over[1]) > _HARMLESS_LEFT_OVER
        return bool(_CORRUPT.search(str(error)) or "Premature end" in str(error))
    return False
