"""The thumbnail that a camera embedded, where there is reason to think that it shows the picture.

A wrong one would hide the picture's versions, and a refused one only costs a decode. So any
doubt refuses it.
"""

import math
import re

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from axdup.media.containers.jpeg_segments import BASELINE_FRAME, END, START_OF_SCAN, segments
from axdup.media.pictures import jxl
from axdup.media.pictures.decode import Decoded, frame_count, names_a_camera_or_time, open_image
from axdup.media.pictures.jpeg_eighth import Rows, eighth

Box = tuple[float, float, float, float]

_LEAST_PIXELS = 1_000_000  # a smaller picture is as quickly decoded
_LEAST_SIDE = 80  # of the thumbnail, without its bars
_EDITORS = re.compile(
    "acdsee|adobe|affinity|capture one|darktable|digikam|dxo|editor|faststone|gimp|irfanview"
    "|lightroom|luminar|magick|paint|photo|picasa|pixelmator|rawtherapee|shotwell|snapseed|xnview",
    re.IGNORECASE,
)
_EXIF_PREFIX = len(b"Exif\0\0")

# The top of the picture is compared with the top of the thumbnail, in cells.
_TOP = 1 / 14  # of the height
_CELLS = (32, 2)
_MEAN_DIFFERENCE = (5, 3, 3)  # in Y, Cb and Cr
_WORST_DIFFERENCE = 32

# Below that, single rows of the picture are looked for in the thumbnail.
_GRID = (48, 80)  # the cells of a row, and the most rows
_WIDEST_GAP = 1 / 5  # of the height, between two rows that were found
_MOST_ROWS = 20
_NOISE = 3  # shades by which a plain row may differ
_LOOSENESS = 0.4  # and any other, as a share of its contrast


def thumbnail(data: bytes, opened: Image.Image | None = None) -> Decoded | None:
    """With the size and the format of the picture itself."""
    if jxl.is_jxl(data):  # which is decoded when it is opened
        return None
    image = opened or open_image(data)
    width, height = image.size
    if image.format not in ("JPEG", "MPO", "HEIF") or width * height < _LEAST_PIXELS:
        return None
    if _was_edited(tags := image.getexif()) or frame_count(image) > 1:
        return None
    kind, exif = "HEIF" if image.format == "HEIF" else "JPEG", names_a_camera_or_time(tags)
    small = _of_heif(image) if kind == "HEIF" else _of_jpeg(image, data)
    if small is None:
        return None
    if tags.get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
        width, height = height, width
    return Decoded(small, width, height, format=kind, frames=1, exif=exif)


def _was_edited(tags: Image.Exif) -> bool:
    taken = tags.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    saved_later = tags.get(ExifTags.Base.DateTime, taken) != taken
    return saved_later or names_an_editor(str(tags.get(ExifTags.Base.Software, "")))


def names_an_editor(software: str) -> bool:
    return bool(_EDITORS.search(software))


def _of_heif(image: Image.Image) -> Image.Image | None:
    """`draft` takes only a thumbnail with the picture's shape, crop, rotation and colours.

    It is no part of the metadata, which is what an editor copies without a look.
    """
    if image.mode != "RGB" or not image.draft("RGB", (2 * _LEAST_SIDE, 2 * _LEAST_SIDE)):
        return None
    return image.convert("RGB")


def _of_jpeg(image: Image.Image, data: bytes) -> Image.Image | None:
    tags = image.getexif()
    camera, embedded = tags.get_ifd(ExifTags.IFD.Exif), tags.get_ifd(ExifTags.IFD.IFD1)
    stated = camera.get(ExifTags.Base.ExifImageWidth), camera.get(ExifTags.Base.ExifImageHeight)
    if stated != image.size or ExifTags.Base.JpegIFOffset not in embedded:
        return None
    start = _EXIF_PREFIX + embedded[ExifTags.Base.JpegIFOffset]
    stored = image.info["exif"][start : start + embedded[ExifTags.Base.JpegIFByteCount]]
    small = open_image(stored).convert("RGB")
    left, top, right, bottom = box = _between_bars(small.size, image.size)
    if min(right - left, bottom - top) < _LEAST_SIDE or not _starts_alike(small, box, image, data):
        return None
    small = small.crop((math.ceil(left), math.ceil(top), math.floor(right), math.floor(bottom)))
    if not (rows := Rows.of(image, data)) or not _goes_on_alike(small, rows):
        return None
    small.getexif()[ExifTags.Base.Orientation] = tags.get(ExifTags.Base.Orientation, 1)
    return ImageOps.exif_transpose(small)


def _between_bars(small: tuple[int, int], large: tuple[int, int]) -> Box:
    """Many cameras centre a picture of any shape on 160 x 120 pixels of black."""
    scale = min(small[0] / large[0], small[1] / large[1])
    spare = small[0] - scale * large[0], small[1] - scale * large[1]
    across, down = (pixels / 2 if pixels > 1 else 0 for pixels in spare)
    return across, down, small[0] - across, small[1] - down


def _starts_alike(small: Image.Image, box: Box, image: Image.Image, data: bytes) -> bool:
    rows = round(image.height * _TOP)
    if not (start := _first_rows(data, rows)):
        return False
    left, top, right, bottom = box
    height = (bottom - top) * _TOP
    margin = 1.5 if top else 0  # a bar bleeds into the picture
    theirs = _cells(small, (left, top + margin, right, top + height))
    if not (real := eighth(image, start, rows)):
        return False
    below_margin = 0, real.height * margin / height, real.width, real.height
    ours = _cells(real, below_margin)
    differences = np.abs(ours - theirs)
    is_close = (differences.mean(axis=(0, 1)) < _MEAN_DIFFERENCE).all()
    return bool(is_close and differences.max() < _WORST_DIFFERENCE)


def _goes_on_alike(small: Image.Image, rows: Rows) -> bool:
    """Whether rows from all over the picture are in the thumbnail, in their order.

    A row from halfway between two places in the file must lie between theirs in the thumbnail.
    """
    width, height = _GRID[0], min(_GRID[1], rows.count)
    shades = np.asarray(small.convert("F").resize((width, height), Image.Resampling.BILINEAR))
    # A row may start in any cell, and so the thumbnail is taken as one long line.
    line, ones = shades.ravel().astype(np.float64), np.ones(width)
    energies = np.correlate(line**2, ones) - np.correlate(line, ones) ** 2 / width
    gaps = [(rows.start, rows.end, 0, len(energies))]  # in the file, and on that line
    for _ in range(_MOST_ROWS):
        start, end, first, last = gaps.pop()
        middle = (start + end) // 2
        if (row := rows.near(middle, width)) is None:
            return False
        squares = energies[first:last] - 2 * np.correlate(line[first : last + width - 1], row)
        differences = np.sqrt((squares + row @ row).clip(0) / width)
        if differences.min() > _NOISE + _LOOSENESS * math.sqrt(row @ row / width):
            return False
        # A row of plain sky fits in many places, and is then taken to be in the middle one.
        fitting = np.flatnonzero(differences < differences.min() + _NOISE / 4)
        found = first + int(fitting[len(fitting) // 2])
        halves = (start, middle, first, found), (middle, end, found, last)
        gaps += [gap for gap in halves if gap[3] - gap[2] > _WIDEST_GAP * len(energies)]
        if not gaps:
            return True
    return False


def _cells(image: Image.Image, box: Box) -> NDArray[np.int16]:
    """By way of a finer grid, since the box cuts through pixels."""
    across, down = _CELLS
    fine = image.resize((8 * across, 8 * down), Image.Resampling.BILINEAR, box)
    return np.asarray(fine.reduce(8).convert("YCbCr"), np.int16)


def _first_rows(data: bytes, rows: int) -> bytes | None:
    """A JPEG that ends after these rows. None if this one is progressive, or is cut short."""
    starts = {segment.marker: segment.start for segment in segments(data)}
    frame, place = starts.get(BASELINE_FRAME), starts.get(START_OF_SCAN)
    if frame is None or place is None or data.rfind(END, place) < 0:
        return None
    enough = place + round((len(data) - place) * 3 * _TOP)
    return data[: frame + 5] + rows.to_bytes(2) + data[frame + 7 : enough] + END
