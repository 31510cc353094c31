"""Reduce a picture to the little that matching needs."""

from dataclasses import replace
from statistics import median

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from axdup.media.pictures import embedded_thumbnail
from axdup.media.pictures.decode import Decoded, decode
from axdup.model.pictures import COLOUR_SIDE, SIDE, Fingerprint, Sketch, Traits

_BORDER_NOISE = 10  # grey levels; compression ripples in a plain border
_LEAST_DETAIL = 6  # grey levels
# An orthonormal basis of the polynomials up to degree 4.
_SMOOTH = np.linalg.qr(np.vander(np.linspace(-1, 1, SIDE // 2), 5))[0]


def fingerprint(data: bytes, name: str, opened: Image.Image | None = None) -> Fingerprint:
    picture = decode(data, name, 2 * SIDE, opened)
    found = _reduced(picture)
    if picture.on_black:
        on_black = _reduced(picture._replace(image=picture.on_black))
        return found._replace(traits=replace(found.traits, transparent=True), on_black=on_black)
    return found


def inner_box(data: bytes, name: str) -> tuple[float, float, float, float]:
    """What its fingerprint shows: left, top, right and bottom, as fractions of its sides."""
    grey = decode(data, name, 2 * SIDE).image.convert("L")
    left, top, right, bottom = _inside_borders(np.asarray(grey))
    return left / grey.width, top / grey.height, right / grey.width, bottom / grey.height


def sketch(data: bytes, opened: Image.Image | None = None) -> Sketch | None:
    """None unless the picture has a thumbnail that can stand in for it."""
    try:
        thumbnail = embedded_thumbnail.thumbnail(data, opened)
    except Exception:  # noqa: BLE001 - the metadata may be damaged in any way, and the picture whole
        return None
    if thumbnail is None:
        return None
    found = _reduced(thumbnail)
    traits = found.traits
    # These decide what is kept or left out, so they must be seen in the picture itself.
    has_border = (traits.inner_width, traits.inner_height) != (traits.width, traits.height)
    if has_border or traits.featureless or traits.graphic or not traits.coloured:
        return None
    return Sketch(found)


def _reduced(picture: Decoded) -> Fingerprint:
    whole = picture.image.convert("L")
    left, top, right, bottom = box = _inside_borders(np.asarray(whole))
    grey = whole.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box)
    small = picture.image.resize((COLOUR_SIDE, COLOUR_SIDE), Image.Resampling.BOX, box)
    colour = np.asarray(small.convert("YCbCr"))[:, :, 1:]
    shades = sorted(whole.crop(box).histogram())
    traits = Traits(
        width=picture.width,
        height=picture.height,
        format=picture.format,
        frames=picture.frames,
        exif=picture.exif,
        inner_width=round(picture.width * (right - left) / whole.width),
        inner_height=round(picture.height * (bottom - top) / whole.height),
        coloured=bool(np.abs(colour - 128.0).max() > 3),
        graphic=sum(shades[-3:]) > sum(shades) / 2,
        featureless=min(right - left, bottom - top) < 16 or _is_featureless(np.asarray(grey)),
    )
    return Fingerprint(traits, grey.tobytes(), colour.tobytes())


def _inside_borders(grey: NDArray[np.uint8]) -> tuple[int, int, int, int]:
    top, bottom = _inside(grey)
    left, right = _inside(grey[top:bottom].T)
    return left, top, right, bottom


def _inside(grey: NDArray[np.uint8]) -> tuple[int, int]:
    """The rows between two plain borders of one shade. A plain sky has no twin below it."""
    shade = float(median(grey[0].tolist()))
    if np.abs(grey[[0, -1]] - shade).mean(axis=1).max() > _BORDER_NOISE / 4:
        return 0, len(grey)
    rows = np.flatnonzero((np.abs(grey - np.float32(shade)) > _BORDER_NOISE).mean(axis=1) > 0.1)
    if not len(rows) or rows[-1] - rows[0] < len(grey) // 3:
        return 0, len(grey)
    return int(rows[0]), int(rows[-1]) + 1


def _is_featureless(grey: NDArray[np.uint8]) -> bool:
    """Plain but for shading and vignetting, or only straight edges that all run one way."""
    pairs = np.add(grey[::2], grey[1::2], dtype=np.float64)
    coarse = (pairs[:, ::2] + pairs[:, 1::2]) / 4
    shading = _SMOOTH @ (_SMOOTH.T @ coarse @ _SMOOTH) @ _SMOOTH.T
    slopes = np.reshape(np.gradient(coarse), (2, -1))
    slopes -= slopes.mean(axis=1, keepdims=True)
    weak, strong = np.linalg.eigvalsh(np.einsum("ik,jk->ij", slopes, slopes))
    return bool(np.abs(coarse - shading).max() < _LEAST_DETAIL or weak < 0.01 * strong)
