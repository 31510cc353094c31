"""Lay one version over another, by the fit that matching makes.

The maps here are 3 x 3 matrices on (across, down, 1), in fractions of a picture's sides.
"""

import io
from collections.abc import Iterator
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from axdup.match.pictures.verify import find_warp, fit, judge
from axdup.media.pictures.fingerprint import fingerprint, inner_box
from axdup.media.turns import swaps_sides
from axdup.model.pictures import SIDE
from axdup.review.differences import Alignment
from axdup.review.visible_edits import edit_words

_Map: TypeAlias = NDArray[np.float64]

_NAME = "preview.jpg"
_FINE = 640  # pixels a side; a thumbnail's fit is off by several pixels of a large photo
_COARSE = 320
_MOST_CORRECTION = 0.02
_ROUNDING = 0.0008
_INVERSE = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def align(base: bytes, version: bytes) -> Alignment | None:
    """For two previews, which are safe to decode here. None if they do not match."""
    found = fit(fingerprint(base, _NAME), fingerprint(version, _NAME))
    if not found or not (kind := judge(found.evidence)):
        return None
    pixels = _to_pixels(SIDE, SIDE)
    outwards = np.linalg.inv(pixels) @ _square(found.warp) @ pixels @ _turn(found.orientation)
    inside = np.linalg.inv(outwards) if found.outer else outwards
    rough = _to_whole(base) @ inside @ np.linalg.inv(_to_whole(version))
    fine = _refined(rough, base, version)
    if np.abs(fine - fine.round()).max() < _ROUNDING:  # the same frame, perhaps turned
        fine = fine.round()
    (a, c, e), (b, d, f), _ = fine.tolist()
    edits = tuple(_edits(fine, base, version))
    return Alignment((a, b, c, d, e, f), looks_same=kind == "same-photo", edits=edits)


def _edits(laid: _Map, base: bytes, version: bytes) -> Iterator[str]:
    ours = _grey(version, _COARSE)
    theirs = _grey(base, max(ours.shape))
    size = ours.shape[::-1]
    warp = (_to_pixels(*theirs.shape[::-1]) @ laid @ np.linalg.inv(_to_pixels(*size)))[:2]
    under, cover = (
        np.asarray(cv2.warpAffine(image, warp, size, flags=_INVERSE), np.float32)
        for image in (theirs, np.ones_like(theirs))
    )
    return edit_words(ours, under, cv2.erode(cover, np.ones((9, 9))) > 0.99)


def _square(warp: NDArray[np.float32]) -> _Map:
    return np.vstack([warp, [0, 0, 1]], dtype=np.float64)


def _to_pixels(width: int, height: int) -> _Map:
    return np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])


def _to_whole(jpeg: bytes) -> _Map:
    """From within its borders."""
    left, top, right, bottom = inner_box(jpeg, _NAME)
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def _turn(turn: int) -> _Map:
    across = [-1, 0, 1] if turn & 2 else [1, 0, 0]
    down = [0, -1, 1] if turn & 1 else [0, 1, 0]
    rows = [down, across] if swaps_sides(turn) else [across, down]
    return np.array([*rows, [0, 0, 1]], np.float64)


def _refined(rough: _Map, base: bytes, version: bytes) -> _Map:
    large, small = _details(base), _details(version)
    from_base, from_version = (_to_pixels(*image.shape[::-1]) for image in (large, small))
    start = (from_base @ rough @ np.linalg.inv(from_version))[:2].astype(np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-5)
    try:
        _, warp = find_warp(small, large, start, cv2.MOTION_AFFINE, stop, None, 5)
    except cv2.error:
        return rough
    fine: _Map = np.linalg.inv(from_base) @ _square(np.asarray(warp)) @ from_version
    return fine if np.abs(fine - rough).max() < _MOST_CORRECTION else rough


def _grey(jpeg: bytes, side: int) -> NDArray[np.float32]:
    image = Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("L")
    image.thumbnail((side, side), reducing_gap=None)
    return np.asarray(image, np.float32)


def _details(jpeg: bytes) -> NDArray[np.float32]:
    """Of even contrast, so that a border or a caption does not pull on the fit."""
    grey = _grey(jpeg, _FINE)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 6)
    return np.asarray(detail / np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 6) + 4), np.float32)
