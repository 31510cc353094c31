"""Decide whether two pictures are one photo: align them, then compare their details."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from axdup.match.pictures.drawn import is_drawn
from axdup.media.pictures.descriptors import (
    ANCHORS,
    MIDDLE,
    Floats,
    Span,
    describe,
    grey_of,
    orientations,
    windows_of,
)
from axdup.media.turns import turned
from axdup.model.pictures import COLOUR_SIDE, SIDE, Fingerprint, Match

cv2.setNumThreads(1)

_GRID = 8  # blocks a side
_NOISE = 1.0  # grey levels of detail that compression alone can add or remove
_LEAST_COSINE = 0.6
_LEAST_OF_A_PHOTO = 8  # half-size blocks
_LEAST_IN_A_SKETCH = 0.5  # correlation
_LEAST_AFTER_THREE_STEPS = 0.4  # correlation; the hardest version that was tried had 0.56
_INVERSE = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
# Its type stubs do not allow for having no mask.
find_warp: Callable[..., tuple[float, object]] = cv2.findTransformECC


class Evidence(NamedTuple):
    correlation: float  # of the details, in the median block that has any
    agreeing: float  # the share of such blocks that correlate well
    blocks: int  # how many have detail
    worst: float  # the largest local difference, against the detail there
    tone: float  # the mean difference in grey levels
    hue: float  # the same in colour, if both have any
    resampled: bool  # cropped, tilted or tiny, which leaves differences of its own
    other_photo: bool  # they agree in text and controls, around photos that differ


class Fit(NamedTuple):
    evidence: Evidence
    outer: int  # 0 if the second picture lies within the first, and 1 for the reverse
    orientation: int  # the turn that makes the inner one stand as the outer one does
    warp: Floats  # from the pixels of the inner thumbnail, once turned, to those of the outer


def compare(one: Fingerprint, other: Fingerprint) -> Match | None:
    evidence = examine(one, other)
    if not evidence or not (kind := judge(evidence)):
        return None
    # A thumbnail shows neither the later frames, nor the word in which two pages differ.
    unseen = any(p.traits.frames > 1 or p.traits.graphic for p in (one, other))
    return Match("similar" if unseen else kind, round(evidence.correlation, 3))


def may_match(one: Fingerprint, other: Fingerprint) -> bool:
    """For sketches, which are coarser than what `compare` will see. So it asks for much less."""
    evidence = examine(one, other)
    return evidence is not None and evidence.correlation > _LEAST_IN_A_SKETCH


def is_framed_alike(one: Fingerprint, other: Fingerprint) -> bool:
    """Whether they are the same photo as they lie, with no crop or turn to undo."""
    evidence = _examine(one, other, np.eye(2, 3, dtype=np.float32), 0)
    return evidence is not None and judge(evidence) == "same-photo"


def judge(e: Evidence) -> str | None:
    if e.blocks >= 4 and e.correlation > 0.9 and e.worst < (0.6 if e.resampled else 0.3):
        return "same-photo" if e.tone < 5 and e.hue < 4 else "similar"
    if e.blocks >= 12 and e.correlation > 0.8 and e.agreeing > 0.5 and not e.other_photo:
        return "similar"
    return None


def examine(one: Fingerprint, other: Fingerprint) -> Evidence | None:
    found = fit(one, other)
    return found.evidence if found else None


def fit(one: Fingerprint, other: Fingerprint) -> Fit | None:
    """Either may be a crop of the other, in any orientation."""
    guesses = []
    pictures, vectors = (one, other), (describe(one), describe(other))
    for outer, anchor in product(range(2), range(ANCHORS)):
        cosines = vectors[outer] @ orientations(vectors[1 - outer][anchor]).T
        number, orientation = divmod(int(cosines.argmax()), 8)
        across, down = windows_of(pictures[outer])[number]
        window = (_around(across), _around(down)) if anchor else (across, down)
        (_, width), (_, height) = window
        if cosines.max() >= _LEAST_COSINE and width * height < 1.1:
            guesses.append((-float(cosines.max()), outer, window, orientation))
    best: Fit | None = None
    for _, outer, window, orientation in sorted(guesses)[:2]:
        large, small = pictures[outer], pictures[1 - outer]
        if (
            warp := _align(grey_of(large), turned(grey_of(small), orientation), window)
        ) is not None:
            evidence = _examine(large, small, warp, orientation)
            if evidence and (not best or evidence > best.evidence):
                best = Fit(evidence, outer, orientation, warp)
        if not best or best.evidence.correlation < 0.3 or judge(best.evidence) == "same-photo":
            break
    return best


def _around(span: Span) -> Span:
    """The span of which this is the middle."""
    (start, length), (margin, share) = span, MIDDLE
    whole = length / share
    return start - margin * whole, whole


def _examine(
    outer: Fingerprint, inner: Fingerprint, warp: Floats, orientation: int
) -> Evidence | None:
    large, small = grey_of(outer), turned(grey_of(inner), orientation)
    # Compare at the sharpness that both have. Each blur is in pixels of the inner thumbnail.
    zoom = 1 / np.sqrt(abs(np.linalg.det(warp[:, :2])))
    blurs = [
        0.6 * scale * max(1, SIDE / min(p.traits.inner_width, p.traits.inner_height))
        for p, scale in ((outer, zoom), (inner, 1))
    ]
    common = max(1.2, 1.5 * max(blurs))
    warped = cv2.warpAffine(
        large,
        warp,
        (SIDE, SIDE),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    a, b = (
        _blur(np.asarray(image, np.float32), np.sqrt(common**2 - blur**2))
        for image, blur in zip((warped, small), blurs, strict=True)
    )
    cover = cv2.warpAffine(np.ones_like(large), warp, (SIDE, SIDE), flags=_INVERSE)
    if cover.mean() < 0.7:
        return None
    # Edges hold what is left of borders, and the corners that straightening adds.
    seen = cv2.erode(cover, np.ones((9, 9)), borderValue=0, borderType=cv2.BORDER_CONSTANT) > 0.99
    tone = float(np.abs(a - b)[seen].mean()) if seen.any() else 255
    a, b = _details((a, b), seen.astype(np.float32), common)
    resampled = common > 1.2 or np.abs(warp[:, :2] - np.eye(2)).max() > 0.005
    is_photo = ~is_drawn(np.asarray(warped, np.float32), 2 * _GRID) & ~is_drawn(small, 2 * _GRID)
    other_photo = _is_other_photo(a, b, is_photo, outer.traits.graphic and inner.traits.graphic)
    return _weigh(a, b, tone, _hue(outer, inner, warp, orientation), bool(resampled), other_photo)


def _blur(image: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), float(sigma)), np.float32)


def _details(images: Iterable[Floats], seen: Floats, sigma: float) -> Iterator[Floats]:
    weight = _blur(seen, 3 * sigma) + 1e-6
    for image in images:
        background = _blur(image * seen, 3 * sigma) / weight
        yield np.asarray((image - background) * seen, np.float32)


def _align(large: Floats, small: Floats, window: tuple[Span, Span]) -> Floats | None:
    """The affine map from the small one's pixels to the large one's, found at half size."""
    (left, width), (top, height) = window
    half = SIDE // 2
    warp = np.array([[width, 0, left * half], [0, height, top * half]], np.float32)
    warp[:, 2] += (warp[:, :2].sum(axis=1) - 1) / 2  # a pixel's centre is half a pixel in
    images = []
    for image in small, large:
        image = np.asarray(cv2.resize(image, (half, half), interpolation=cv2.INTER_AREA))
        detail = image - _blur(image, 4)
        # Evening out the contrast stops a caption or a black corner from pulling on the fit.
        images.append(detail / np.sqrt(_blur(detail * detail, 3) + 4))
    try:
        # Different pictures would take every step, and get no nearer.
        if _stepped(images, warp, 3)[0] < _LEAST_AFTER_THREE_STEPS:
            return None
        _, warp = _stepped(images, warp, 20)
    except cv2.error:
        return None
    if not 0.1 < np.linalg.det(warp[:, :2]) < 1.5:
        return None
    warp[:, 2] = 2 * warp[:, 2] + 0.5 - warp[:, :2].sum(axis=1) / 2
    return warp


def _stepped(images: list[Floats], warp: Floats, steps: int) -> tuple[float, Floats]:
    """How well they correlate after at most so many steps towards a better warp, and that warp."""
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, steps, 1e-4)
    correlation, fitted = find_warp(*images, warp.copy(), cv2.MOTION_AFFINE, stop, None, 3)
    return correlation, np.asarray(fitted, np.float32)


def _by_block(values: Floats, blocks: int = _GRID) -> Floats:
    return np.asarray(cv2.resize(values, (blocks, blocks), interpolation=cv2.INTER_AREA))


def _is_other_photo(a: Floats, b: Floats, is_photo: NDArray[np.bool_], are_screens: bool) -> bool:
    """Small text passes for a photo too, so on a screen it must not outvote one."""
    aa, bb, ab = (_by_block(product, len(is_photo)) for product in (a * a, b * b, a * b))
    correlations = (ab / np.sqrt(aa * bb + 1e-6))[is_photo & (np.maximum(aa, bb) > _NOISE**2)]
    differing, agreeing = int((correlations < 0.5).sum()), int((correlations > 0.8).sum())
    return differing >= _LEAST_OF_A_PHOTO and (are_screens or differing > agreeing)


def _weigh(
    a: Floats, b: Floats, tone: float, hue: float, resampled: bool, other_photo: bool
) -> Evidence | None:
    aa, bb, ab = _by_block(a * a), _by_block(b * b), _by_block(a * b)
    detailed = np.maximum(aa, bb) > _NOISE**2
    if not detailed.any():
        return None
    correlations = (ab / np.sqrt(aa * bb + 1e-6))[detailed]
    gain = median(np.sqrt((aa + 1e-6) / (bb + 1e-6))[detailed].tolist())
    b = np.asarray(b * gain, np.float32)
    difference = _by_block((a - b) ** 2, 2 * _GRID)
    energy = _by_block(a * a + b * b, 2 * _GRID) / 2
    worst = np.sqrt(difference / (energy + (3 * _NOISE) ** 2 + energy.mean() / 4)).max()
    return Evidence(
        correlation=median(correlations.tolist()),
        agreeing=float((correlations > 0.8).mean()),
        blocks=int(detailed.sum()),
        worst=float(worst),
        tone=tone,
        hue=hue,
        resampled=resampled,
        other_photo=other_photo,
    )


def _hue(outer: Fingerprint, inner: Fingerprint, warp: Floats, orientation: int) -> float:
    if not (outer.traits.coloured and inner.traits.coloured):
        return 0
    large, small = (
        np.frombuffer(p.colour, np.uint8).reshape(COLOUR_SIDE, COLOUR_SIDE, 2).astype(np.float32)
        for p in (outer, inner)
    )
    warp = warp.copy()
    skew = (warp[:, :2].sum(axis=1) - 1) / 2
    warp[:, 2] = (warp[:, 2] - skew) * COLOUR_SIDE / SIDE + skew
    warped = cv2.warpAffine(
        large, warp, large.shape[:2], flags=_INVERSE, borderMode=cv2.BORDER_REPLICATE
    )
    return float(np.abs(warped - turned(small, orientation, (0, 1))).mean())
