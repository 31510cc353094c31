"""Compare the finest detail of a version with its keeper's, at the version's full size.

Compression errs by about as much wherever there is detail. So each small place is measured against
the busy places of the same frame, and one that errs by several times as much was edited.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

BLOCK = 8  # pixels; a place is a square of four blocks
_ROUNDING = 0.7  # levels, by which even a faithful copy errs
_SOFTEST = 0.8  # the share of a strong edge that a soft scaler keeps
_STRONGEST = 50  # places
_FRAMES = 3  # in which a faint flaw must show, since an encoder neglects a single one at times
_LIVELY = 0.5  # levels of change from frame to frame
_FEW_BLOCKS = 0.1  # of the picture
_ECHO, _FAINT_ECHO = 0.1, 0.05  # as correlations: in a usual lively block, and over all
_TINT = 3.2  # times the usual shift of colour

_Planes = NDArray[np.float32]


class Flaws(NamedTuple):
    """In the worst place, as multiples of what is usual in the frame."""

    changed: float  # detail that is not the keeper's
    faded: float  # more or less detail than the keeper has


# Ordinary re-encodes stay within these.
_BRIEF = Flaws(changed=1.9, faded=3.4)
_LASTING = Flaws(changed=1.7, faded=3.0)
_IN_ONE_FRAME = 1.5  # times _BRIEF
_IN_COLOUR = 1.2  # times either


class FineFrame(NamedTuple):
    grey: NDArray[np.uint8]
    blue: NDArray[np.uint8]  # Cb, at half the size
    red: NDArray[np.uint8]  # Cr


class FineDetail:
    """Of one pair of videos, frame after frame."""

    def __init__(self) -> None:
        self._flaws: list[Flaws] = []  # of each frame in this run
        self._tints: list[float] = []  # and its worst
        self._sums: list[_Planes] = []  # of the products in this run, for each plane
        self._changes: _Planes | float = 0
        self._last: tuple[_Planes, _Planes] | None = None
        self._steps = 0

    def add(self, version: FineFrame, keeper: FineFrame) -> None:
        edges = [(edges_of(a), edges_of(b)) for a, b in zip(version, keeper, strict=True)]
        products = [_products(*pair) for pair in edges]
        self._flaws.append(_worst_flaws(*products))
        self._tints.append(max(_tint(version.blue, keeper.blue), _tint(version.red, keeper.red)))
        if self._sums:
            products = [a + b for a, b in zip(products, self._sums, strict=True)]
        self._sums = products
        ours, theirs = (grey[::2, ::2] for grey in edges[0])
        if self._last:
            self._changes = self._changes + _products(ours - self._last[0], theirs - self._last[1])
            self._steps += 1
        self._last = ours, theirs

    def end_run(self) -> bool:
        """Whether a place was edited in the frames since the last call."""
        lasting = _worst_flaws(*(total / np.float32(len(self._flaws)) for total in self._sums))
        worst = np.sort(self._flaws, axis=0)[-_FRAMES:]
        brief = np.maximum(worst[0], worst[-1] / _IN_ONE_FRAME)
        is_tinted = min(sorted(self._tints)[-_FRAMES:]) > _TINT
        self._flaws, self._tints, self._sums = [], [], []
        return is_tinted or bool((brief > _BRIEF).any() or np.greater(lasting, _LASTING).any())

    def follows_keeper(self) -> bool:
        """Whether their motion or their noise agrees. Two takes of a still scene share neither."""
        if not self._steps:
            return False
        ours, theirs, shared = np.asarray(self._changes).mean(axis=(1, 2))
        return bool(shared > _FAINT_ECHO * np.sqrt(ours * theirs))

    def has_own_noise(self) -> bool:
        """What flickers in a copy follows its source. In another take it does not."""
        if not self._steps:
            return False
        ours, theirs, shared = np.asarray(self._changes) / self._steps
        is_lively = np.minimum(ours, theirs) > _LIVELY**2
        if is_lively.mean() < _FEW_BLOCKS:
            return False
        return bool(np.median(shared[is_lively] / np.sqrt((ours * theirs)[is_lively])) < _ECHO)


def edges_of(plane: NDArray[np.uint8]) -> _Planes:
    """How far each pixel is from the mean of those two steps away."""
    wide = plane.astype(np.int16)
    around = wide[:-4, 2:-2] + wide[4:, 2:-2] + wide[2:-2, :-4] + wide[2:-2, 4:]
    return np.asarray((4 * wide[2:-2, 2:-2] - around).astype(np.float32) / 4, np.float32)


def _tint(ours: NDArray[np.uint8], theirs: NDArray[np.uint8]) -> float:
    """The largest shift of a square of six pixels, beside what one square in a hundred has."""
    pairs = np.asarray(Image.fromarray(ours.astype(np.float32) - theirs).reduce(2))
    rows = pairs[:-2] + pairs[1:-1] + pairs[2:]
    shifts = np.abs(rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9
    return float(shifts.max() / (np.quantile(shifts, 0.99) + 2 * _ROUNDING))


def _products(ours: _Planes, theirs: _Planes) -> _Planes:
    """For each block, the mean of each one's squares, and of their product."""
    planes = ours * ours, theirs * theirs, ours * theirs
    return np.array([np.asarray(Image.fromarray(plane).reduce(BLOCK)) for plane in planes])


def _worst_flaws(grey: _Planes, *colours: _Planes) -> Flaws:
    in_colour = np.max([_flaws(colour) for colour in colours], axis=0) / _IN_COLOUR
    return Flaws(*np.maximum(_flaws(grey), in_colour))


def _flaws(blocks: _Planes) -> Flaws:
    rows = blocks[:, 1:] + blocks[:, :-1]
    our_power, their_power, shared = (rows[:, :, 1:] + rows[:, :, :-1]) / 4
    ours, theirs = np.sqrt(our_power), np.sqrt(their_power)
    busiest, busy = (theirs >= least for least in np.quantile(theirs, [0.9, 0.7]))
    # Noise is lost sooner than an edge, so a place may keep all its detail or the usual share.
    usual = max(float(np.median((ours[busiest] + 0.3) / (theirs[busiest] + 0.3))), _SOFTEST)
    most = max(usual, 1)
    kept = np.clip(shared / (their_power + 1e-6), usual, most)
    changed = np.sqrt((our_power - 2 * kept * shared + kept**2 * their_power).clip(min=0))
    faded = np.abs(ours - np.clip(ours, usual * theirs, most * theirs))
    strength = np.maximum(ours, theirs)
    # An encoder may give up on a dense pattern, and then does so in many places.
    strongest = np.argsort(theirs, axis=None)[-_STRONGEST:]
    lost = np.quantile(changed.flat[strongest] / (theirs.flat[strongest] + 1), 0.75)
    allowed = np.maximum(0.2 * strength, lost * theirs)

    def ordinary(errors: _Planes, times_the_median: float) -> float:
        """The median counts where an edit covers many of the busiest places."""
        high, middle = np.quantile(errors[busiest], 0.75), np.median(errors[busy])
        return float(min(high, times_the_median * middle)) + _ROUNDING

    return Flaws(
        changed=float((changed - allowed).max()) / ordinary(changed, 2.5),
        faded=float((faded - 0.12 * strength).max()) / ordinary(np.abs(ours - usual * theirs), 4),
    )
