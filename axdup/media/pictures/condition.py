"""How a picture was compressed, and whether it is whole."""

from typing import NamedTuple

from PIL import Image, ImageSequence
from PIL.JpegImagePlugin import JpegImageFile

from axdup.media.metadata import jpeg
from axdup.media.pictures.decode import check_size, is_see_through
from axdup.model.assets import Condition

_LOSSY_TIFF = ("jpeg", "tiff_jpeg", "webp")
# Their decoders take zeros for data, and their encoders do not end on so many.
_COMPRESSED, _ZEROS = ("WEBP", "HEIF", "AVIF", "JXL"), bytes(4096)


class Examined(NamedTuple):
    damage: str
    transparency: bool  # whether any pixel is not opaque


def from_header(image: Image.Image, data: bytes) -> Condition:
    if isinstance(image, JpegImageFile):
        return Condition(quality=jpeg.quality(image))
    if image.format == "TIFF":
        return Condition(lossless=image.info.get("compression") not in _LOSSY_TIFF)
    if image.format == "WEBP":
        return Condition(lossless=_is_lossless_webp(data))
    return Condition(lossless=image.format in ("PNG", "BMP", "PSD"))


def examine(image: Image.Image, data: bytes) -> Examined:
    """This decodes all of it."""
    if isinstance(image, JpegImageFile):
        return Examined(jpeg.damage(data), transparency=False)
    transparency = False
    try:
        for frame in [image] if image.format == "PSD" else ImageSequence.Iterator(image):
            check_size(*frame.size)
            frame.load()
            transparency = transparency or is_see_through(frame)
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError):
        return Examined("part of it cannot be decoded", image.has_transparency_data)
    if image.format in _COMPRESSED and data.endswith(_ZEROS):
        return Examined("its end is overwritten with zeros", transparency)
    return Examined("", transparency)


def _is_lossless_webp(data: bytes) -> bool:
    start = 12
    while (kind := data[start : start + 4]) not in (b"VP8L", b"VP8 ", b""):
        size = int.from_bytes(data[start + 4 : start + 8], "little")
        start += 8 + size + size % 2
    return kind == b"VP8L"
