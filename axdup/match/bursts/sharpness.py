"""Which frames have the sharpest subject.

Frames are compared part by part, each laid on the first. A part counts by how far its detail
stands above the noise, and by how likely it is to be the subject. Its fine detail is set against
its coarse detail, which takes out exposure and most of what moved.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from axdup.match.bursts.align_frames import laid_on_first
from axdup.match.bursts.frames import Frame, FrameExaminer
from axdup.media.pictures.descriptors import Floats
from axdup.model.bursts import DETAIL_CELLS, DetailMap

_PARTS = 8  # a side
_FLOOR = 0.02  # the energy that rounding alone leaves
_PLAINEST = 0.2  # of the picture
_PLAINLY = 0.2  # softer, in a thumbnail. These are logarithms of ratios
_OUT_OF_FOCUS = 0.6  # softer than the sharpest frame
_LEAST_SHARE = 0.08  # of the picture, in which a frame of a focus stack is the sharp one
_STILL = 0.3  # of `_motion`
_PLACES = np.linspace(-1, 1, _PARTS)
_MIDDLE = np.exp(-np.add.outer(_PLACES**2, _PLACES**2) / 0.5).ravel()


class Sharpness(NamedTuple):
    scores: dict[int, float]  # by number, of the frames that may be the sharpest
    is_shared_out: bool = False  # each frame is plainly blurred in a part where another is sharp


class _Compared(NamedTuple):
    parts: Floats  # for each frame, how sharp each part is
    detailed: Floats  # each part's share of those that have detail; 0 if something moves there
    scores: Floats


def sharpness_of(frames: Sequence[Frame], examiner: FrameExaminer) -> Sharpness:
    """Decodes only those frames that their embedded thumbnails do not show to be blurred."""
    sketched = [frame for frame in frames if examiner.has_sketch(frame)]
    blurred = _plainly_blurred(sketched, examiner) if len(sketched) > 1 else set()
    contenders = [frame for frame in frames if frame.number not in blurred]
    if len(contenders) == 1:
        return Sharpness({contenders[0].number: 0})
    found = {frame.number: examiner.detail(frame) for frame in contenders}
    maps = {number: one for number, one in found.items() if isinstance(one, DetailMap)}
    if not (read := [frame for frame in contenders if frame.number in maps]):
        return Sharpness({})
    compared = _compare(read, maps, examiner)
    scores = {frame.number: float(x) for frame, x in zip(read, compared.scores, strict=True)}
    return Sharpness(scores, _is_shared_out(compared))


def _plainly_blurred(frames: list[Frame], examiner: FrameExaminer) -> set[int]:
    """Softer than another on the whole, and sharper hardly anywhere. A thumbnail has no noise."""
    bands = []
    for frame in frames:
        grey = examiner.grey(frame.digest)
        a, b, c = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.8, 1.2, 2.4))
        bands.append([laid_on_first(np.square(band), frame.warp) for band in (grey - a, b - c)])
    laid = np.array(bands)
    is_shown = ~np.isnan(laid).any(axis=(0, 1))
    inner = cv2.erode(is_shown.astype(np.uint8), np.ones((9, 9)), borderValue=(0,)) > 0
    fine, coarse = (_means(np.where(inner, laid[:, band], 0)) + _FLOOR for band in (0, 1))
    scores, parts = np.log((fine @ _MIDDLE) / (coarse @ _MIDDLE)), np.log(fine / coarse)
    weights = _MIDDLE * coarse.max(axis=0) / (coarse.max(axis=0) + 2)
    sharper = (parts > parts[scores.argmax()] + _PLAINLY) @ weights / weights.sum()
    is_blurred = (scores < scores.max() - _PLAINLY) & (sharper < _LEAST_SHARE)
    return {frame.number for frame, is_so in zip(frames, is_blurred, strict=True) if is_so}


def _compare(
    frames: Sequence[Frame], maps: Mapping[int, DetailMap], examiner: FrameExaminer
) -> _Compared:
    fine = _on_first(frames, [maps[frame.number].fine for frame in frames])
    coarse = _on_first(frames, [maps[frame.number].coarse for frame in frames])
    # Each way of telling the noise takes some detail for it, but not the same detail.
    noise = (_in_plainest(fine, coarse) + [[maps[frame.number].grain] for frame in frames]) / 2
    fine, coarse = (_means(fine) - noise).clip(0), _means(coarse)
    doubt = noise.max() + _FLOOR
    # A part with little detail is taken to be about as sharp in each frame.
    usual = (fine.mean(axis=0) + _FLOOR / 10) / (coarse.mean(axis=0) + doubt)
    parts = np.log((fine + doubt * usual) / (coarse + doubt))
    amount = np.median(fine, axis=0) + fine.max(axis=0)
    detailed = (amount / (amount + 8 * doubt)) ** 2 + 1e-9
    motion = _motion(frames, examiner)
    weights = detailed * _MIDDLE * (1 + 2 * motion)
    return _Compared(
        parts, (motion < _STILL) * detailed / detailed.sum(), parts @ weights / weights.sum()
    )


def _on_first(frames: Sequence[Frame], maps: Sequence[bytes]) -> Floats:
    """What any of the frames does not show is 0 in all."""
    cells = (np.frombuffer(x, np.float32).reshape(DETAIL_CELLS, DETAIL_CELLS) for x in maps)
    laid = np.stack([laid_on_first(x, f.warp) for x, f in zip(cells, frames, strict=True)])
    return np.asarray(np.where(np.isnan(laid).any(axis=0), 0, laid))


def _in_plainest(fine: Floats, coarse: Floats) -> Floats:
    """For each frame, the fine detail that it shows where the scene is plainest."""
    plainness = coarse.sum(axis=0)
    is_seen = fine.max(axis=0) > _FLOOR / 10  # pure black and white have no noise
    if not is_seen.any():
        return np.zeros((len(fine), 1), np.float32)
    is_plain = is_seen & (plainness <= np.quantile(plainness[is_seen], _PLAINEST))
    return np.asarray(fine[:, is_plain].mean(axis=1, keepdims=True))


def _means(squares: Floats) -> Floats:
    count, side, _ = squares.shape
    parts = squares.reshape(count, _PARTS, side // _PARTS, _PARTS, side // _PARTS)
    return np.asarray(parts.mean(axis=(2, 4)).reshape(count, -1))


def _motion(frames: Sequence[Frame], examiner: FrameExaminer) -> Floats:
    """From 0 to 1 for each part. What moves in a burst is most often its subject."""
    laid = np.stack([laid_on_first(examiner.pattern(x.digest), x.warp) for x in frames])
    spread = _means(np.nan_to_num(laid.var(axis=0))[None])[0]
    return np.asarray((spread / 0.3).clip(0, 1))


def _is_shared_out(compared: _Compared) -> bool:
    parts, detailed, _ = compared
    is_soft = parts < parts.max(axis=0) - _OUT_OF_FOCUS
    return bool((is_soft @ detailed).min() > 2 * _LEAST_SHARE)
