"""How a picture was compressed, and whether it is whole."""

import re

import simplejpeg
from PIL import Image, ImageSequence
from PIL.JpegImagePlugin import JpegImageFile

from axdup.media.containers.chunks import riff_chunks
from axdup.media.containers.jpeg_segments import END, end_of
from axdup.media.containers.spans import Span
from axdup.media.pictures.decode import check_size, is_see_through
from axdup.model.assets import Condition

_LOSSY_TIFF = ("jpeg", "tiff_jpeg", "webp")
# Their decoders take zeros for data, and their encoders do not end on so many.
_COMPRESSED, _ZEROS = ("WEBP", "HEIF", "AVIF", "JXL"), bytes(4096)
_STANDARD_TABLE_SUM = 3688  # of the luminance table in the standard, which is quality 50

# libjpeg decodes on through damage, and only warns. Its other warnings are of harmless quirks.
_CORRUPT = re.compile("premature end of data|bad Huffman|bad arithmetic|instead of RST")
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes")
_HARMLESS_LEFT_OVER = 8  # bytes; some cameras leave a few


def from_header(image: Image.Image, data: bytes) -> Condition:
    if isinstance(image, JpegImageFile):
        return Condition(quality=_jpeg_quality(image))
    if image.format == "TIFF":
        return Condition(lossless=image.info.get("compression") not in _LOSSY_TIFF)
    if image.format == "WEBP":
        return Condition(lossless=_is_lossless_webp(data))
    return Condition(lossless=image.format in ("PNG", "BMP", "PSD"))


def examine(image: Image.Image, data: bytes) -> tuple[str, bool]:
    """Its damage, and whether any pixel is not opaque. This decodes all of it."""
    if isinstance(image, JpegImageFile):
        return jpeg_damage(data), False
    transparency = False
    try:
        for frame in [image] if image.format == "PSD" else ImageSequence.Iterator(image):
            check_size(*frame.size)
            frame.load()
            transparency = transparency or is_see_through(frame)
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError):
        return "part of it cannot be decoded", image.has_transparency_data
    if image.format in _COMPRESSED and data.endswith(_ZEROS):
        return "its end is overwritten with zeros", transparency
    return "", transparency


def _is_lossless_webp(data: bytes) -> bool:
    kinds = (chunk.kind for chunk in riff_chunks(Span.whole(data), {}))
    return next((kind for kind in kinds if kind in (b"VP8L", b"VP8 ")), b"") == b"VP8L"


def jpeg_damage(data: bytes) -> str:
    if (end := end_of(data)) is None:
        return "truncated"
    # Zeros decode as well as any data. As padding, they are not missed when they are gone.
    body = data[: end - len(END)]
    if len(body) - len(stripped := body.rstrip(b"\0")) > _HARMLESS_LEFT_OVER:
        if _is_corrupt(body + END) and _is_corrupt(stripped + bytes(4) + END):
            return "its end is overwritten with zeros"
        return ""
    return "its picture data is corrupt" if _is_corrupt(body + END) else ""


def _jpeg_quality(image: JpegImageFile) -> int | None:
    """The setting at which libjpeg would round as coarsely, on average."""
    if not (table := image.quantization.get(0)):
        return None
    if max(table) == 1:
        return 100
    scale = 100 * sum(table) / _STANDARD_TABLE_SUM
    return max(1, round(100 - scale / 2 if scale <= 100 else 5000 / scale))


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
