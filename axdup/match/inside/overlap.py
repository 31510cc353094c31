"""Decide by their pixels whether much of one picture lies inside another.

The picture with the smaller frame is the part. Both are drawn on one square, which is that frame,
and their details are correlated block by block. They must agree from one edge of the part to the
opposite one, in blocks that look like a photo. A logo does not reach so far; text is no photo.
"""

from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from axdup.match.inside.geometry import UNIT, Matrix, homographies, mapped
from axdup.match.inside.seams import has_seams
from axdup.match.pictures.drawn import is_drawn
from axdup.match.pictures.verify import find_warp
from axdup.media.pictures.descriptors import Floats
from axdup.model.local_features import Features, Overlap

cv2.setNumThreads(1)

_GRID, _BLOCK = 10, 16  # blocks a side, and pixels a block
_SIDE = _GRID * _BLOCK
_MARGIN = 2 * _BLOCK  # around the square, in which to look for seams
_LEAST_SHARE = 0.02  # of the whole, for the part's frame
_MOST_SHARE = 0.8  # if they have one shape
_ONE_SHAPE = 0.05  # by which the ratios of their sides may differ
_NOISE = 1.0  # grey levels of detail
_AGREES = 0.7  # correlation
_LEAST_ROWS = 3  # of blocks
_LEAST_BLOCKS = 24  # that agree and look like a photo
_LEAST_AGREEING = 0.7  # of the blocks with detail; a band of text may cover the others
_LEAST_SCORE = 0.9
_WORTH_REFINING = 8  # blocks that agree and look like a photo


class _Blocks(NamedTuple):
    correlation: Floats
    agrees: NDArray[np.bool_]
    differs: NDArray[np.bool_]  # a block that is plain in both does neither
    is_evidence: NDArray[np.bool_]  # it agrees, and looks like a photo


def find_overlap(pair: dict[str, Features]) -> Overlap | None:
    """The two pictures go by their digests."""
    (one, ours), (other, theirs) = pair.items()
    for homography in homographies(ours, theirs):
        a, b = _grey(ours), _grey(theirs)
        # From here on, places are fractions of a picture's sides.
        forth = np.linalg.inv(_to_pixels(b.shape)) @ homography @ _to_pixels(a.shape)
        if abs(np.linalg.det(forth)) < 1e-9:
            continue
        back = np.asarray(np.linalg.inv(forth), float)
        for digest, part, whole, into in (one, a, b, forth), (other, b, a, back):
            is_possible = _is_smaller_frame(into, part.shape, whole.shape)
            if is_possible and (found := _confirmed(digest, part, whole, into)):
                return found
    return None


def _grey(features: Features) -> Floats:
    jpeg = np.frombuffer(features.grey, np.uint8)
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.float32)


def _to_pixels(shape: tuple[int, ...], margin: int = 0) -> Matrix:
    height, width = shape
    return np.array([[width, 0, margin - 0.5], [0, height, margin - 0.5], [0, 0, 1]])


def _is_smaller_frame(into: Matrix, part: tuple[int, ...], whole: tuple[int, ...]) -> bool:
    """Frames of one shape and size are versions, neighbouring shots or screens of one phone."""
    corners = mapped(into, UNIT).astype(np.float32)
    if not np.isfinite(corners).all() or not cv2.isContourConvex(corners):
        return False
    share = cv2.contourArea(corners, oriented=True)
    shapes = (max(part) / min(part)) / (max(whole) / min(whole))
    return _LEAST_SHARE < share < (_MOST_SHARE if abs(shapes - 1) < _ONE_SHAPE else 1)


def _confirmed(digest: str, part: Floats, whole: Floats, into: Matrix) -> Overlap | None:
    square = np.asarray(cv2.resize(part, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), np.float32)
    frame = mapped(_to_pixels(whole.shape) @ into, UNIT)
    coarsest = min(*part.shape, *np.linalg.norm(frame[[1, 3]] - frame[0], axis=1).tolist())
    blur = max(1.0, 0.9 * _SIDE / coarsest)
    inner = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    around, seen = _drawn(whole, into)
    blocks = _compared(square, around[inner], seen[inner], blur)
    if not (shared := _shared(blocks)):
        if blocks.is_evidence.sum() < _WORTH_REFINING:
            return None
        into = _refined(into, square, around[inner], blur)
        if not _is_smaller_frame(into, part.shape, whole.shape):
            return None
        around, seen = _drawn(whole, into)
        if not (shared := _shared(_compared(square, around[inner], seen[inner], blur))):
            return None
    box, score = shared
    # The part's own edges are known to a pixel or two, and any other to a block.
    edges = [(_MARGIN + at * _BLOCK, _BLOCK if 0 < at < _GRID else 3) for at in box]
    is_pasted = has_seams(around, seen, edges)
    return Overlap(digest, tuple(into.ravel().tolist()), is_pasted, score)


def _drawn(whole: Floats, into: Matrix) -> tuple[Floats, Floats]:
    """The whole on the square and its margin, and where it reaches."""
    size, canvas = (_SIDE + 2 * _MARGIN,) * 2, _to_pixels((_SIDE, _SIDE), _MARGIN)
    warp = _to_pixels(whole.shape) @ into @ np.linalg.inv(canvas)
    area = cv2.contourArea(mapped(_to_pixels(whole.shape) @ into, UNIT).astype(np.float32))
    smooth = _blur(whole, 0.4 * np.sqrt(max(0.1, area / _SIDE**2 - 1)))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    drawn = cv2.warpPerspective(smooth, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    seen = cv2.warpPerspective(np.ones_like(whole), warp, size, flags=flags)
    return np.asarray(drawn, np.float32), np.asarray(seen, np.float32)


def _blur(image: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), float(sigma)), np.float32)


def _detail(image: Floats, blur: float) -> Floats:
    return _blur(image, blur) - _blur(image, 2.5 * blur)


def _by_block(values: Floats) -> Floats:
    return np.asarray(cv2.resize(values, (_GRID, _GRID), interpolation=cv2.INTER_AREA), np.float32)


def _compared(part: Floats, whole: Floats, seen: Floats, blur: float) -> _Blocks:
    a, b = _detail(part, blur), _detail(whole, blur)
    aa, bb, ab = _by_block(a * a), _by_block(b * b), _by_block(a * b)
    correlation = np.asarray(ab / np.sqrt(aa * bb + 1e-6), np.float32)
    is_seen = _by_block(seen) > 0.7
    agrees = is_seen & (correlation > _AGREES) & (np.minimum(aa, bb) > (_NOISE / 3) ** 2)
    differs = ~is_seen | (~agrees & (np.maximum(aa, bb) > _NOISE**2))
    is_photo = ~is_drawn(part, _GRID) & ~is_drawn(whole, _GRID)
    return _Blocks(correlation, agrees, differs, agrees & is_photo)


def _shared(blocks: _Blocks) -> tuple[tuple[int, int, int, int], float] | None:
    """The best run of whole rows or columns, as left, top, right and bottom, and its score."""
    gains = np.where(blocks.agrees, 1, np.where(blocks.differs, -0.7, 0.1))
    runs = [run for run in combinations(range(_GRID + 1), 2) if run[1] - run[0] >= _LEAST_ROWS]
    boxes = [box for a, b in runs for box in ((0, a, _GRID, b), (a, 0, b, _GRID))]
    left, top, right, bottom = box = max(boxes, key=lambda x: gains[x[1] : x[3], x[0] : x[2]].sum())
    inner = np.s_[top:bottom, left:right]
    agrees, differs, is_evidence = (x[inner] for x in blocks[1:])
    if is_evidence.sum() < max(_LEAST_BLOCKS, agrees.sum() / 3):
        return None
    score = round(float(np.median(blocks.correlation[inner][agrees])), 3)
    is_enough = agrees.sum() >= _LEAST_AGREEING * (agrees.sum() + differs.sum())
    return (box, score) if is_enough and score >= _LEAST_SCORE else None


def _refined(into: Matrix, part: Floats, whole: Floats, blur: float) -> Matrix:
    """Spots that lie close together place the far corners badly. The pixels place them better."""
    details = (_detail(image, 1.5 * blur) for image in (part, whole))
    # Evening out the contrast stops a caption from pulling on the fit.
    images = [x / np.sqrt(_blur(x * x, 6) + 1) for x in details]
    warp, stop = np.eye(3, dtype=np.float32), (cv2.TERM_CRITERIA_COUNT, 10, 0)
    with suppress(cv2.error):  # they drifted apart
        _, fitted = find_warp(*images, warp.copy(), cv2.MOTION_HOMOGRAPHY, stop, None, 1)
        warp = np.asarray(fitted, np.float32)
    canvas = _to_pixels(part.shape)
    return np.asarray(into @ np.linalg.inv(canvas) @ warp @ canvas, float)
