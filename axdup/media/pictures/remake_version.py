"""Ask whether a version was made from its keeper, by making it again.

The keeper is scaled with the usual filter that fits best. The version must differ from that
reference only as its own compression explains, everywhere in the picture.
"""

import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from PIL import Image

from axdup.media.pictures.condition import from_header
from axdup.media.pictures.decode import open_image
from axdup.media.pictures.jpeg_blocks import (
    Channel,
    Plane,
    channels_of,
    is_ffmpegs,
    jpeg_channels,
    plane_of,
    scaled_as_ffmpeg,
)
from axdup.media.pictures.quantisation import Comparison, misfits
from axdup.media.pictures.saved_twice import earlier_generations
from axdup.media.pictures.scaling import COMMON_FILTERS, FILTERS, Filter, nearest
from axdup.model.rule import Finding

# One way in which a picture in the keeper's colours may have come into the version's.
Recolour = Callable[[Image.Image], Image.Image]

_LEAST_EVIDENCE = 5  # waves
_LIKELY_FILTERS = 6

_CODECS = "WEBP", "AVIF", "HEIF"

_QUALITIES = range(101)
_NEAR = 7  # qualities by which the tiles can mislead
_TILE, _TILES = 64, 8  # pixels a side, and tiles across and down
_MOST_ERROR = 1.5  # in the version's tiles, over that of their re-encoding


class _Remake:
    """The version, made again from a picture. `stored` are the channels of its file, if needed."""

    def __init__(
        self,
        channels: list[Channel],
        picture: Image.Image,
        recolour: Recolour = lambda image: image,
        stored: Sequence[Plane] = (),
    ) -> None:
        self._channels, self._picture, self._recolour = channels, picture, recolour
        self._stored = stored
        self._size = channels[0].plane.shape[1], channels[0].plane.shape[0]
        self._is_scaled = picture.size != self._size
        self._filters = self._likeliest_filters() if self._is_scaled else [nearest]
        self._reference = recolour(self._filters[0](picture, self._size))
        self._rough = recolour(nearest(picture, self._size))

    def _likeliest_filters(self) -> list[Filter]:
        grey = self._picture.convert("L")
        references = (np.asarray(scale(grey, self._size)) for scale in FILTERS)
        found = misfits(self._channels[0], references)
        return [FILTERS[number] for number in np.argsort(found, kind="stable")[:_LIKELY_FILTERS]]

    def finding(self) -> Finding:
        luma = self._comparison(0, is_thrifty=None)
        for number in range(len(self._channels)):
            comparison = self._comparison(number, luma.is_thrifty) if number else luma
            if comparison.is_noisy():
                return _in_words(comparison)
            if comparison.has_spot():
                return Finding.SPOT
        return Finding.DERIVED if luma.evidence() >= _LEAST_EVIDENCE else Finding.TINY

    def encodes_to(self, version: Image.Image, data: bytes) -> bool:
        """These formats soften a picture, so the fit cannot tell which filter came before."""
        filters = COMMON_FILTERS if self._is_scaled else [nearest]
        references = (self._recolour(scale(self._picture, self._size)) for scale in filters)
        return _hides_its_steps(data) and any(_is_reencoding(version, data, r) for r in references)

    def fits_if_sent_twice(self) -> bool:
        luma = self._channels[0]
        return any(
            _Remake(self._channels, self._recolour(between)).finding() is Finding.DERIVED
            for between in earlier_generations(luma, self._reference, self._picture, self._filters)
        )

    def _comparison(self, number: int, is_thrifty: bool | None) -> Comparison:
        channel = self._channels[number]
        across, down = channel.subsampling
        # Rounding as libjpeg does helps only where the reference is the very picture that it got.
        planes = [
            plane_of(self._reference, number, channel.subsampling, in_whole_levels=is_rounded)
            for is_rounded in (True, False)
        ]
        if self._stored:
            planes.insert(0, scaled_as_ffmpeg(self._stored[number], channel.plane.shape))
        return Comparison(
            channel,
            planes[int(np.argmin(misfits(channel, planes)))],
            plane_of(self._rough, number)[::down, ::across],
            is_colour=number > 0,
            is_scaled=self._is_scaled,
            is_thrifty=is_thrifty,
        )


def descent(
    version: Image.Image,
    data: bytes,
    keeper: Image.Image,
    keeper_planes: Iterable[Plane],
    recolourings: Iterable[Recolour],
) -> Finding:
    """`data` is the version's file. The pictures are turned as a JPEG version is stored."""
    channels = jpeg_channels(data) or channels_of(version)
    stored = list(keeper_planes) if is_ffmpegs(channels[0].steps) else []
    first = None
    for recolour in recolourings:
        remake = _Remake(channels, keeper, recolour, stored)
        found = remake.finding()
        if found is Finding.DERIVED or remake.encodes_to(version, data):
            return Finding.DERIVED
        first = first or (found, remake)
    if not first:
        return Finding.TONE
    found, remake = first
    return Finding.DERIVED if found is Finding.DETAILS and remake.fits_if_sent_twice() else found


def _hides_its_steps(data: bytes) -> bool:
    header = open_image(data)
    return header.format in _CODECS and not from_header(header, data).lossless


def _in_words(comparison: Comparison) -> Finding:
    """It stays in any case. This only chooses the truest reason."""
    if comparison.differs_in_few_places():
        return Finding.SPOT
    if comparison.softening < -0.5:
        return Finding.SHARPNESS
    return Finding.TONE if comparison.tone_change() > 0.6 else Finding.DETAILS


def _is_reencoding(version: Image.Image, data: bytes, reference: Image.Image) -> bool:
    """Whether saving the reference in the format of `data` gives the very pixels of that version.

    WebP, AVIF and HEIC do not tell their steps, and their errors are larger than a faint retouch
    or the noise of another exposure. So nothing less is evidence of descent.
    """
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
