"""Ask whether a version was made from its keeper, by making it again.

The keeper is scaled with the usual filter that fits best. The version must differ from that
reference only as its own compression explains, everywhere in the picture.
"""

import io
import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image, JpegImagePlugin

from axdup.media import reencoding
from axdup.media.blocks import (
    COARSE,
    EVERY,
    Channel,
    channels_of,
    jpeg_channels,
    jpeg_steps,
    plane_of,
)
from axdup.media.decode import open_image
from axdup.media.describe import Floats
from axdup.media.generations import earlier_generations
from axdup.media.metadata.condition import from_header
from axdup.media.quantisation import ROUNDING, Comparison, misfits
from axdup.media.scaling import FILTERS, Filter, nearest
from axdup.model.rule import Finding

# One way in which a picture in the keeper's colours may have come into the version's.
Recolour = Callable[[Image.Image], Image.Image]

_LEAST_EVIDENCE = 5  # waves
_COARSEST_KEEPER = 4.5  # the mean step up to which its noise is allowed for; about quality 85
_MOST_NOISE = 2.0  # of a twin, or else a changed letter could hide in it
_COLOUR_LOSS = 1.3  # a keeper has lost colour detail, which its twin cannot lose again
_LIKELY_FILTERS = 4
_SHIFT = 3, 5  # pixels, so that a twin's blocks are not the keeper's


class Source(NamedTuple):
    """A picture and its file. A JPEG version lies as it is stored, and its keeper likewise."""

    image: Image.Image
    data: bytes


class _Remake:
    """The version, made again from a picture. `header` is that of the picture's file, if any."""

    def __init__(
        self,
        channels: list[Channel],
        picture: Image.Image,
        header: Image.Image | None = None,
        recolour: Recolour = lambda image: image,
    ) -> None:
        self._channels, self._picture, self._header = channels, picture, header
        self._recolour = recolour
        self._tables = [steps for steps, _ in jpeg_steps(header)] if header else []
        self._size = channels[0].plane.shape[1], channels[0].plane.shape[0]
        self._is_scaled = picture.size != self._size
        self._filters = self._likeliest_filters() if self._is_scaled else [nearest]
        self.reference = recolour(self._filters[0](picture, self._size))
        self._rough = recolour(nearest(picture, self._size))

    def _likeliest_filters(self) -> list[Filter]:
        grey = self._picture.convert("L")
        references = (np.asarray(scale(grey, self._size)) for scale in FILTERS)
        found = misfits(self._channels[0], references)
        return [FILTERS[number] for number in np.argsort(found, kind="stable")[:_LIKELY_FILTERS]]

    def finding(self) -> Finding:
        luma = self._comparison(0, is_thrifty=None)
        for number, channel in enumerate(self._channels):
            comparison = self._comparison(number, luma.is_thrifty) if number else luma
            if (comparison.is_noisy(COARSE) or comparison.is_noisy(EVERY)) and self._twin:
                twin = plane_of(self._twin, number, channel.subsampling)
                comparison.allow_for(twin, _COLOUR_LOSS if number else 1, self._most_noise(number))
            if comparison.is_noisy(COARSE):
                return _in_words(comparison)
            if comparison.has_spot():
                return Finding.SPOT
        return Finding.DERIVED if luma.evidence() >= _LEAST_EVIDENCE else Finding.TINY

    def fits_if_sent_twice(self) -> bool:
        luma = self._channels[0]
        return any(
            _Remake(self._channels, self._recolour(between)).finding() is Finding.DERIVED
            for between in earlier_generations(luma, self.reference, self._picture, self._filters)
        )

    def _comparison(self, number: int, is_thrifty: bool | None) -> Comparison:
        channel = self._channels[number]
        across, down = channel.subsampling
        # Rounding as libjpeg does helps only where the reference is the very picture that it got.
        planes = [
            plane_of(self.reference, number, channel.subsampling, in_whole_levels=is_rounded)
            for is_rounded in (True, False)
        ]
        return Comparison(
            channel,
            planes[int(np.argmin(misfits(channel, planes)))],
            plane_of(self._rough, number)[::down, ::across],
            is_colour=number > 0,
            is_scaled=self._is_scaled,
            is_thrifty=is_thrifty,
        )

    def _most_noise(self, number: int) -> Floats | float:
        """Where the two files have the same blocks, the keeper's steps tell it exactly."""
        if number or self._is_scaled:
            return _MOST_NOISE
        return np.asarray(np.hypot(self._tables[0] / math.sqrt(12), ROUNDING), np.float32)

    @cached_property
    def _twin(self) -> Image.Image | None:
        """Another reference, from a JPEG keeper that was saved once more with its own steps.

        Where a program saved both files from one picture, so much lies between them. A version
        that is as large and as fine as the keeper cannot be the lesser file of such a pair.
        """
        tables = self._tables
        if not self._header or len(tables) not in (1, 3):
            return None
        ours, theirs = self._channels[0].steps[COARSE].mean(), tables[0][COARSE].mean()
        if not self._is_scaled and ours <= theirs:
            return None
        share = min(1, _COARSEST_KEEPER / theirs)
        steps = [np.rint(share * table).clip(1, 255).astype(int).tolist() for table in tables]
        (left, top), (width, height) = _SHIFT, self._picture.size
        moved = np.pad(np.asarray(self._picture), [(top, 0), (left, 0), (0, 0)], "edge")
        sampling = JpegImagePlugin.get_sampling(self._header)
        Image.fromarray(moved).save(
            file := io.BytesIO(), "JPEG", qtables=steps, subsampling=sampling
        )
        again = open_image(file.getvalue()).crop((left, top, left + width, top + height))
        return self._recolour(self._filters[0](again, self._size))


def descent(version: Source, keeper: Source, recolourings: Iterable[Recolour]) -> Finding:
    channels = jpeg_channels(version.data) or channels_of(version.image)
    first = None
    for recolour in recolourings:
        remake = _Remake(channels, keeper.image, open_image(keeper.data), recolour)
        found = remake.finding()
        if found is not Finding.DERIVED and _hides_its_steps(version.data):
            again = reencoding.finding(version.image, version.data, remake.reference)
            found = found if again is Finding.DETAILS else again
        if found is Finding.DERIVED:
            return found
        first = first or (found, remake)
    if not first:
        return Finding.TONE
    found, remake = first
    return Finding.DERIVED if found is Finding.DETAILS and remake.fits_if_sent_twice() else found


def _hides_its_steps(data: bytes) -> bool:
    header = open_image(data)
    return header.format in reencoding.CODECS and not from_header(header, data).lossless


def _in_words(comparison: Comparison) -> Finding:
    """It stays in any case. This only chooses the truest reason."""
    if comparison.differs_in_few_places():
        return Finding.SPOT
    if comparison.softening < -0.5:
        return Finding.SHARPNESS
    return Finding.TONE if comparison.tone_change() > 0.6 else Finding.DETAILS
