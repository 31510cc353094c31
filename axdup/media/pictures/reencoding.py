"""Ask whether saving a reference as WebP, AVIF or HEIC gives the very pixels of a version.

These files do not tell their steps, and their errors are larger than a faint retouch or the noise
of another exposure. So nothing less is evidence of descent.
"""

import io
import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from axdup.media.pictures.decode import open_image

CODECS = "WEBP", "AVIF", "HEIF"

_QUALITIES = range(101)
_NEAR = 7  # qualities by which the tiles can mislead
_TILE, _TILES = 64, 8  # pixels a side, and tiles across and down
_MOST_ERROR = 1.5  # in the version's tiles, over that of their re-encoding


def is_reencoding(version: Image.Image, data: bytes, reference: Image.Image) -> bool:
    """`data` is the version's file."""
    header = open_image(data)
    kind, qualities = header.format or "", _QUALITIES
    length = len(data) - sum(len(header.info.get(n) or b"") for n in ("exif", "xmp", "icc_profile"))
    if (reference.width // _TILE) * (reference.height // _TILE) > _TILES**2:
        # Encoding is slow. Tiles are enough to guess the quality, and to refuse most strangers.
        tiles = _tiles(reference)
        share = math.prod(tiles.size) / math.prod(reference.size)
        *_, (quality, encoded) = _attempts(tiles, kind, share * length, qualities)
        if _error(_tiles(version), tiles) > _MOST_ERROR * _error(encoded, tiles):
            return False
        qualities = qualities[max(0, quality - _NEAR) : quality + _NEAR + 1]
    pixels = version.tobytes()
    return any(one.tobytes() == pixels for _, one in _attempts(reference, kind, length, qualities))


def _attempts(
    image: Image.Image, kind: str, length: float, qualities: range
) -> Iterator[tuple[int, Image.Image]]:
    """They close in on the quality whose file has that length."""
    image = Image.fromarray(np.asarray(image))  # without its tags
    while qualities:
        middle, file = len(qualities) // 2, io.BytesIO()
        image.save(file, kind, quality=qualities[middle])
        yield qualities[middle], open_image(file.getvalue()).convert("RGB")
        qualities = qualities[middle + 1 :] if file.tell() < length else qualities[:middle]


def _tiles(image: Image.Image) -> Image.Image:
    """From all over it."""
    across, down = image.width // _TILE, image.height // _TILE
    mosaic = Image.new("RGB", (_TILES * _TILE, _TILES * _TILE))
    for place, number in enumerate(np.linspace(0, across * down - 1, _TILES**2).astype(int)):
        top, left = (_TILE * int(n) for n in divmod(number, across))
        tile = image.crop((left, top, left + _TILE, top + _TILE))
        mosaic.paste(tile, (place % _TILES * _TILE, place // _TILES * _TILE))
    return mosaic


def _error(image: Image.Image, reference: Image.Image) -> float:
    ours, theirs = (np.asarray(one.convert("L"), np.float32) for one in (image, reference))
    return float(np.mean((ours - theirs) ** 2))
