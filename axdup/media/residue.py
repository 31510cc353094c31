"""What is left of the difference between two pictures of one size, once resampling is allowed for.

Compression leaves a little everywhere, and most where there is detail. An edit leaves much in one
place, or the same in all. The pictures are read in bands, and only cells of 4 x 4 pixels are kept.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from axdup.media.describe import Floats

cv2.setNumThreads(1)

_CELL = 4
_BAND_PIXELS = 1_000_000
_MARGIN = 16  # rows around a band, for the blurs
_FITTED_BANDS = 3
_LUMA_BLUR, _CHROMA_BLUR = 1.0, 2.5
_SHIFT = 0.8  # pixels by which resamplers disagree on where a pixel is
_CELLS_FOR_NOISE = 150
_ACTIVITIES = np.array([1, 2, 3, 4.5, 6.5, 9, 13, 18, 25], np.float32)  # the edges of their classes


class Plane(NamedTuple):
    """One channel, by cell, in levels of 255."""

    level: Floats  # the keeper's mean
    shift: Floats  # the version's mean, less the keeper's
    peak: Floats  # the largest difference, after a slight blur
    activity: Floats  # the fine detail of whichever has less there
    softening: float  # the variance of the blur that the version has had; negative if sharpened


def planes(version: Image.Image, keeper: Image.Image) -> list[Plane]:
    """Y, Cb and Cr, of two RGB pictures."""
    return [_plane(version, keeper, channel) for channel in range(3)]


def tone_change(plane: Plane) -> float:
    """The size of the part of the shift that follows from the level, as with any curve."""
    level, shift = _sampled(plane.level), _sampled(plane.shift)
    powers = np.vander((level - level.mean()) / 128, 4)
    fit, *_ = np.linalg.lstsq(powers, shift, rcond=None)
    return float(np.sqrt(np.mean((powers @ fit) ** 2)))


def usual_shift(plane: Plane) -> float:
    return float(np.median(np.abs(_sampled(plane.shift))))


def noise(plane: Plane) -> float:
    return float(np.mean(plane.peak))


def spot(plane: Plane, floor: float, ceiling: float) -> float:
    """The largest difference, over what cells with as much detail allow. Over 1 is an edit."""
    classes = np.digitize(plane.activity, _ACTIVITIES).astype(np.uint8)
    worst, usual = 0.0, 0.0
    for number in range(len(_ACTIVITIES) + 1):
        peaks = plane.peak[classes == number]
        if len(peaks) >= _CELLS_FOR_NOISE:  # or else an edit might be all that the class has
            usual = max(usual, float(np.percentile(peaks, 80)))
        else:
            usual *= 1.15
        if len(peaks):
            worst = max(worst, float(peaks.max()) / min(floor + 2.5 * usual, ceiling))
    return worst


def patch(plane: Plane) -> float:
    """The largest shift over some 25 pixels each way, over what is usual. Over 1 is an edit."""
    shift = np.abs(_blur(plane.shift - np.median(_sampled(plane.shift)), 2.5))
    return float(shift.max()) / (
        1.5 + 1.5 * float(np.percentile(_sampled(np.abs(plane.shift)), 70))
    )


def _sampled(cells: Floats) -> Floats:
    return cells.ravel()[:: 1 + cells.size // 200_000]


class _Band(NamedTuple):
    version: Floats
    keeper: Floats
    top: int  # of the arrays, in the picture
    rows: slice  # of the arrays, without the margins


def _bands(
    version: Image.Image, keeper: Image.Image, channel: int, most: int = 0
) -> Iterator[_Band]:
    width, height = version.size
    step = max(_MARGIN, _BAND_PIXELS // width // _CELL * _CELL)
    starts = range(0, height, step)
    for start in starts[:: -(-len(starts) // most) if most else 1]:
        top, bottom = max(0, start - _MARGIN), min(height, start + step + _MARGIN)
        ours, theirs = (
            _channel(i.crop((0, top, width, bottom)), channel) for i in (version, keeper)
        )
        yield _Band(ours, theirs, top, slice(start - top, start - top + step))


def _channel(image: Image.Image, channel: int) -> Floats:
    weights = [(0.299, 0.587, 0.114), (-0.169, -0.331, 0.5), (0.5, -0.419, -0.081)][channel]
    return np.asarray(cv2.transform(np.asarray(image, np.float32), np.array([weights])), np.float32)


def _blur(values: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma), np.float32)


def _effects(band: _Band, sigma: float, height: int) -> Floats:
    """What another filter can add: a blur, a shift and a slight stretch, across and down."""
    smooth = _blur(band.keeper, sigma)
    rows, columns = smooth.shape
    x = np.linspace(-1, 1, columns, dtype=np.float32)
    y = (np.arange(band.top, band.top + rows, dtype=np.float32) * (2 / height) - 1)[:, None]
    dx, dy, dxx, dyy = (
        np.asarray(cv2.Sobel(smooth, -1, *order, ksize=1, scale=0.5), np.float32)
        for order in ((1, 0), (0, 1), (2, 0), (0, 2))
    )
    return np.stack([dxx, dyy, dx, dy, dx * x, dy * y])[:, band.rows]


def _fit(version: Image.Image, keeper: Image.Image, channel: int, sigma: float) -> Floats:
    """How much there is of each effect."""
    products, sums = np.eye(6), np.zeros(6)
    for band in _bands(version, keeper, channel, _FITTED_BANDS):
        effects = _effects(band, sigma, version.height).reshape(6, -1)
        products += effects @ effects.T
        sums += effects @ _blur(band.version - band.keeper, sigma)[band.rows].ravel()
    amounts = np.linalg.solve(products, sums).astype(np.float32)
    amounts[2:] = amounts[2:].clip(-_SHIFT, _SHIFT)
    return amounts


def _plane(version: Image.Image, keeper: Image.Image, channel: int) -> Plane:
    sigma = _CHROMA_BLUR if channel else _LUMA_BLUR
    amounts = _fit(version, keeper, channel, sigma)
    parts = []
    for band in _bands(version, keeper, channel):
        difference = _blur(band.version - band.keeper, sigma)[band.rows]
        difference -= np.tensordot(amounts, _effects(band, sigma, version.height), 1)
        activity = np.minimum(*(_activity(one, sigma)[band.rows] for one in band[:2]))
        peak = np.asarray(cv2.dilate(np.abs(difference), np.ones((_CELL + 1,) * 2)), np.float32)
        means = map(_cell_means, (band.keeper[band.rows], difference))
        parts.append([*means, _cell_middles(peak), _cell_middles(activity)])
    level, shift, peak, activity = (np.concatenate(cells) for cells in zip(*parts, strict=True))
    return Plane(level, shift, peak, activity, softening=float(amounts[:2].mean()))


def _activity(values: Floats, sigma: float) -> Floats:
    detail = values - _blur(values, 1.5 * sigma)
    return np.sqrt(_blur(detail * detail, 2.5))


def _cell_means(values: Floats) -> Floats:
    return _cell_middles(np.asarray(cv2.blur(values, (_CELL, _CELL)), np.float32))


def _cell_middles(values: Floats) -> Floats:
    down, across = (np.minimum(np.arange(0, n, _CELL) + _CELL // 2, n - 1) for n in values.shape)
    return np.asarray(values[np.ix_(down, across)], np.float32)
