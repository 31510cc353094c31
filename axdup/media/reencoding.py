"""Hold a WebP, AVIF or HEIC against a reference, which is saved in that format at a like size.

These files do not tell their steps. But the version may be no further from the reference than
that re-encoding is, in blocks with as much detail.
"""

import io
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from axdup.media.blocks import COARSE, Blocks, Numbers, channels_of, sizes, waves
from axdup.media.decode import open_image
from axdup.media.describe import Floats
from axdup.media.quantisation import ROUNDING
from axdup.model.rule import Finding

# With the options that keep their encoders quick.
CODECS: dict[str, dict[str, object]] = {
    "WEBP": {},
    "AVIF": {"speed": 7, "max_threads": 1},
    "HEIF": {"enc_params": {"preset": "veryfast"}},
}
_PIXELS = 400_000  # of a larger picture, only tiles from all over it are encoded
_TILE = 64
_CLASSES = 6  # of blocks, by their detail
_NOISE = 1.02  # the power of the version's errors, over that of the re-encoding's
_SPOT = 1.25  # its largest error, over the re-encoding's
_BATCH = 4096


class _Errors(NamedTuple):
    """By block."""

    detail: Floats  # of the reference
    parts: Floats  # the size of the error in the mean, in the coarse waves, and in all


def finding(version: Image.Image, data: bytes, reference: Image.Image) -> Finding:
    header = open_image(data)
    tags = sum(len(header.info.get(name) or b"") for name in ("exif", "xmp", "icc_profile"))
    qualities = range(101)
    # Tiles are enough to find the quality, and to refuse most strangers.
    for ours, theirs in (_tiles(version), _tiles(reference)), (version, reference):
        length = (len(data) - tags) * math.prod(theirs.size) / math.prod(reference.size)
        quality, encoded = _encoded(theirs, header.format or "", length, qualities)
        is_whole = theirs is reference
        found = _weigh(ours, encoded, theirs, _NOISE if is_whole else 1.3 * _NOISE)
        if is_whole or found is Finding.DETAILS:
            break
        qualities = range(max(0, quality - 3), min(100, quality + 3) + 1)
    return found


def _weigh(
    version: Image.Image, encoded: Image.Image, reference: Image.Image, most_noise: float
) -> Finding:
    has_spot = False
    for ours, usual in zip(_errors(version, reference), _errors(encoded, reference), strict=True):
        edges = np.quantile(usual.detail, np.arange(1, _CLASSES) / _CLASSES)
        our_classes, classes = (np.digitize(one.detail, edges, right=True) for one in (ours, usual))
        largest, ratios, worst = np.zeros(3), [], 0.0
        for number in np.intersect1d(classes, our_classes):
            found, expected = ours.parts[our_classes == number], usual.parts[classes == number]
            power, allowed = (float(np.mean(one[:, 1] ** 2)) for one in (found, expected))
            ratios.append(power / (allowed + len(COARSE) * ROUNDING**2))
            largest = np.maximum(largest, expected.max(axis=0))
            worst = max(worst, (found / (largest + 4)).max())
        has_spot |= worst > _SPOT
        if np.mean(ratios) > most_noise:
            return Finding.DETAILS
    return Finding.SPOT if has_spot else Finding.DERIVED


def _tiles(image: Image.Image) -> Image.Image:
    across, down = image.width // _TILE, image.height // _TILE
    side = int(_PIXELS**0.5) // _TILE
    if across * down <= side**2:
        return image
    mosaic = Image.new("RGB", (side * _TILE, side * _TILE))
    for place, number in enumerate(np.linspace(0, across * down - 1, side**2).astype(int)):
        top, left = (_TILE * int(n) for n in divmod(number, across))
        tile = image.crop((left, top, left + _TILE, top + _TILE))
        mosaic.paste(tile, (place % side * _TILE, place // side * _TILE))
    return mosaic


def _encoded(
    image: Image.Image, kind: str, length: float, qualities: range
) -> tuple[int, Image.Image]:
    """At the quality whose file comes nearest to that length."""
    files, image = {}, Image.fromarray(np.asarray(image))  # without its tags
    while qualities:
        middle, file = len(qualities) // 2, io.BytesIO()
        image.save(file, kind, quality=qualities[middle], **CODECS[kind])
        files[qualities[middle]] = file.getvalue()
        if abs(file.tell() / length - 1) < 0.005:
            break
        qualities = qualities[middle + 1 :] if file.tell() < length else qualities[:middle]
    quality = min(files, key=lambda one: abs(len(files[one]) - length))
    return quality, open_image(files[quality]).convert("RGB")


def _errors(image: Image.Image, reference: Image.Image) -> Iterator[_Errors]:
    """For Y, Cb and Cr."""
    for channels in zip(*(channels_of(one, (2, 2)) for one in (image, reference)), strict=True):
        ours, theirs = (Blocks(channel.plane) for channel in channels)
        rows = np.concatenate([_measured(ours, theirs, part) for part in ours.batches(_BATCH)])
        yield _Errors(rows[:, 0], rows[:, 1:])


def _measured(ours: Blocks, theirs: Blocks, numbers: Numbers) -> Floats:
    reference = waves(theirs[numbers])
    error = waves(ours[numbers]) - reference
    parts = reference[:, 1:], error[:, :1], error[:, COARSE], error
    return np.hstack([sizes(part) for part in parts])
