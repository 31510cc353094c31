"""A picture as JPEG sees it: three channels, in blocks of 8 x 8 pixels, each a sum of 64 waves."""

from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from axdup.media.containers.jpeg_segments import segments
from axdup.media.pictures.compare_quality import DCT
from axdup.media.pictures.decode import open_image
from axdup.media.pictures.descriptors import Floats

Plane = NDArray[Any]  # of bytes or of floats
Factors = tuple[int, int]  # across and down
Numbers = NDArray[np.intp]  # of blocks, row by row

_PLACES = np.arange(8)
_WAVES = np.kron(DCT, DCT).astype(np.float32)
COARSE = np.flatnonzero(np.add.outer(_PLACES, _PLACES) <= 3)  # all filters treat these much alike
_NO_STEPS = np.full(64, 0.125, np.float32)
_FROM_RGB = np.array(
    [(0.299, 0.587, 0.114, 0), (-0.16874, -0.33126, 0.5, 128), (0.5, -0.41869, -0.08131, 128)]
)
_BAND = 240  # rows that are converted at once
_QUANTISATION_TABLES = 0xDB

_MPEG_STEPS = np.array([16, 19, 22, 26, 27, 29, 34])  # FFmpeg multiplies them by its quality


class Channel(NamedTuple):
    """Y, Cb or Cr, as a file stores it."""

    plane: Plane
    steps: Floats  # to which its waves were rounded; next to nothing unless it is a JPEG's
    subsampling: Factors = (1, 1)
    dimmed: "Channel | None" = None  # with smaller steps, so that nothing passes black or white


def channels_of(image: Image.Image, subsampling: Factors = (1, 1)) -> list[Channel]:
    return [
        Channel(plane_of(image, number, factors), _NO_STEPS, factors)
        for number, factors in enumerate([(1, 1), subsampling, subsampling])
    ]


def plane_of(
    image: Image.Image, number: int, subsampling: Factors = (1, 1), *, in_whole_levels: bool = False
) -> Plane:
    """Y, Cb or Cr of an RGB picture, which is widened first as libjpeg does it."""
    (across, down), bands = subsampling, []
    for top in range(0, image.height, _BAND):
        pixels = np.asarray(image.crop((0, top, image.width, min(top + _BAND, image.height))))
        band = cv2.transform(pixels.astype(np.float32), _FROM_RGB[number : number + 1])
        if in_whole_levels:
            band = np.rint(band)
        if subsampling != (1, 1):
            band = np.pad(band, [(0, -len(band) % down), (0, -image.width % (8 * across))], "edge")
            band = cv2.resize(band, None, fx=1 / across, fy=1 / down, interpolation=cv2.INTER_AREA)
        bands.append(band.astype(np.float16))
    return np.concatenate(bands)


def jpeg_channels(data: bytes) -> list[Channel] | None:
    """None unless it is a JPEG of the usual kind. They are not turned upright."""
    image = open_image(data)
    is_rgb = image.mode == "RGB" and image.info.get("adobe_transform") == 0
    if image.format not in ("JPEG", "MPO") or image.mode not in ("L", "RGB") or is_rgb:
        return None
    channels = _decoded(image)
    is_cut = any(channel.plane.min() <= 0 or channel.plane.max() >= 255 for channel in channels)
    if is_cut and channels[0].steps.min() >= 3:  # half of a finer step is lost in whole levels
        dimmed = _decoded(open_image(_with_half_steps(data)))
        channels = [one._replace(dimmed=dim) for one, dim in zip(channels, dimmed, strict=True)]
    neutral = Channel(np.full(channels[0].plane.shape, 128, np.uint8), _NO_STEPS)
    return [*channels, neutral, neutral][:3]


def jpeg_steps(image: Image.Image) -> list[tuple[Floats, Factors]]:
    """The steps and the subsampling of each channel. There are none unless it is a JPEG."""
    layers, tables = getattr(image, "layer", []), getattr(image, "quantization", {})
    across, down = (max((layer[side] for layer in layers), default=1) for side in (1, 2))
    return [
        (np.maximum(np.array(tables[table], np.float32), 1), (across // wide, down // high))
        for _, wide, high, table in layers
    ]


def _decoded(image: Image.Image) -> list[Channel]:
    image.draft("YCbCr", None)  # RGB would clip strong colours
    return [
        Channel(_as_stored(np.asarray(band), factors), steps, factors)
        for band, (steps, factors) in zip(image.split(), jpeg_steps(image), strict=True)
    ]


def _with_half_steps(data: bytes) -> bytes:
    changed = np.frombuffer(data, np.uint8).copy()
    for segment in segments(data):
        place = segment.start + 4
        while segment.marker == _QUANTISATION_TABLES and place < segment.end:
            width = 1 + (data[place] >> 4)
            steps = changed[place + 1 : place + 1 + 64 * width].view(f">u{width}")
            steps -= steps // 2
            place += 1 + 64 * width
    return changed.tobytes()


def _as_stored(plane: Plane, factors: Factors) -> Plane:
    """The decoder interpolates a channel that was halved, and repeats any other."""
    if max(factors) != 2:
        return plane[:: factors[1], :: factors[0]]
    for factor in factors:
        plane = _uninterpolated(plane.T) if factor == 2 else plane.T
    return plane


def _uninterpolated(rows: Plane) -> Floats:
    """Each of two rows was made of 3/4 of a stored row and 1/4 of the nearer neighbour."""
    wide = np.pad(rows.astype(np.float32), [(1, 1 + len(rows) % 2), (0, 0)], "edge")
    if len(rows) % 2:
        wide[-2:] = (3 * wide[-3] - wide[-4]) / 2
    return np.asarray((3 * (wide[1:-1:2] + wide[2::2]) - wide[:-2:2] - wide[3::2]) / 4, np.float32)


class Blocks:
    """Those of a plane. Its last row and column are repeated to fill them, as encoders do."""

    def __init__(self, plane: Plane, margin: int = 0) -> None:
        self.height, self.width = plane.shape
        padding = [(margin, margin + -side % 8) for side in plane.shape]
        side = 8 + 2 * margin
        if margin or self.height % 8 or self.width % 8:
            plane = np.pad(plane, padding, "edge")
        self._all = sliding_window_view(plane, (side, side))[::8, ::8]
        self.down, self.across = self._all.shape[:2]
        self.count = self.down * self.across

    def __getitem__(self, numbers: Numbers) -> Floats:
        return np.asarray(self._all[np.divmod(numbers, self.across)], np.float32)

    def sample(self, most: int) -> Numbers:
        """From all over the picture, and the same each time."""
        return _sample(self.count, most)

    def batches(self, size: int) -> list[Numbers]:
        return np.array_split(np.arange(self.count), -(-self.count // size))

    def is_padding(self, numbers: Numbers) -> NDArray[np.bool_]:
        rows, columns = (8 * n[:, None] + _PLACES for n in np.divmod(numbers, self.across))
        return np.asarray((rows >= self.height)[:, :, None] | (columns >= self.width)[:, None, :])


@lru_cache(64)
def _sample(count: int, most: int) -> Numbers:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def waves(pixels: Floats) -> Floats:
    """Noise is as strong in each wave as in each pixel. The first wave is 8 times the mean."""
    return np.asarray(pixels.reshape(-1, 64) @ _WAVES.T, np.float32)


def pixels_of(amounts: Floats) -> Floats:
    return np.asarray(amounts @ _WAVES, np.float32).reshape(-1, 8, 8)


def rounded(amounts: Floats, steps: Floats) -> Floats:
    return np.asarray(np.rint(amounts / steps) * steps, np.float32)


def sizes(rows: Floats) -> Floats:
    """The root of the sum of squares of each row, as a column."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None], np.float32)


def is_ffmpegs(steps: Floats) -> bool:
    """FFmpeg scales each channel as it is stored, not by way of RGB, and rounds in its own way."""
    expected = np.minimum(_MPEG_STEPS * steps[1] // _MPEG_STEPS[0], 255)
    return bool(steps[0] == 8 and np.array_equal(steps[1:8], expected))


def biased_as_ffmpeg(waves: Floats, steps: Floats) -> Floats:
    """It takes an eighth of a step off each wave but the first, and then rounds to the nearest."""
    bias = np.append(0, steps[1:] / 8)
    return np.asarray(waves - waves.clip(-bias, bias), np.float32)


def scaled_as_ffmpeg(plane: Plane, shape: tuple[int, ...]) -> Plane:
    """With its bicubic filter, which is a little sharper than Pillow's."""
    for side in shape:
        ratio = max(1, len(plane) / side)
        centres = (np.arange(side) + 0.5) * len(plane) / side - 0.5
        reach = int(2 * ratio) + 1
        taps = np.floor(centres).astype(int) + np.arange(1 - reach, 1 + reach)[:, None]
        far = np.minimum(np.abs(taps - centres) / ratio, 2).astype(np.float32)
        weights = np.where(
            far < 1, (1.4 * far - 2.4) * far**2 + 1, 0.6 * (1 - far) * (far - 2) ** 2
        )
        weights /= weights.sum(axis=0)
        total = np.zeros((side, plane.shape[1]), np.float32)
        for rows, shares in zip(taps.clip(0, len(plane) - 1), weights, strict=True):
            total += plane[rows] * shares[:, None]
        plane = np.ascontiguousarray(total.T)
    return plane.clip(0, 255)
