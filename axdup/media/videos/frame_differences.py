"""How the frames of a version differ from its keeper's, beyond what scaling and encoding do."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from axdup.media.videos.fine_detail import BLOCK, edges_of

_TONES = 8  # ranges of brightness
_TEXTURED = 3  # levels of `_detail`, from which a block has detail to lose

_Plane = NDArray[np.floating[Any]]


class Differences(NamedTuple):
    """The worst of a run of frames. Most are in levels, of 255."""

    overall: float  # in a whole frame
    spot: float  # in one block of one frame
    lasting: float  # in one block, through all the frames
    tone: float
    tint: float
    colours: tuple[float, float]  # how much the version has, and the keeper
    detail: float  # the version's, as a share of the keeper's
    blurred: float  # the same in the worst place, as a share of `detail`


class Run:
    """About a second of frames. Noise averages out over it, and an edit does not."""

    def __init__(self) -> None:
        self.frames = 0
        self._overall = self._spot = 0.0
        self._sums: dict[str, _Plane] = {}

    def add(self, version: Image.Image, keeper: Image.Image) -> None:
        """Both are in YCbCr, at one size."""
        ours, theirs = (np.asarray(image.getchannel(0)) for image in (version, keeper))
        our_blocks, their_blocks = _block_colours(version), _block_colours(keeper)
        # A pixel may take any value that the keeper has beside it, since edges shift a little.
        lowest, highest = _spread(theirs, np.minimum), _spread(theirs, np.maximum)
        outside = ours.astype(np.int16) - np.clip(ours, lowest, highest)
        stray = _blocks(np.abs(outside))
        edges = _blocks(highest - lowest)[..., None]
        shift = our_blocks - their_blocks
        shifted = (np.abs(shift) - 0.2 * edges).max(axis=2)
        self._overall = max(self._overall, float(stray.mean()))
        self._spot = max(self._spot, _standing_out(np.maximum(stray, shifted / 2)))
        found = {
            "outside": outside,
            "ours": our_blocks,
            "theirs": their_blocks,
            "edges": edges,
            "our detail": _detail(ours),
            "their detail": _detail(theirs),
        }
        for name, plane in found.items():
            self._sums[name] = self._sums.get(name, np.float32(0)) + plane
        self.frames += 1

    def differences(self) -> Differences:
        mean = {name: total / self.frames for name, total in self._sums.items()}
        ours, theirs = mean["ours"], mean["theirs"]
        shift = ours - theirs
        shifted = (np.abs(shift) - 0.2 * mean["edges"]).max(axis=2)
        detail, blurred = _kept_detail(mean["our detail"], mean["their detail"])
        return Differences(
            overall=self._overall,
            spot=self._spot,
            lasting=_standing_out(np.maximum(_blocks(np.abs(mean["outside"])), shifted / 2)),
            tone=_by_range(shift[..., 0], theirs[..., 0]),
            tint=max(_by_range(shift[..., c], theirs[..., by]) for c in (1, 2) for by in (0, c)),
            colours=(_colourfulness(ours), _colourfulness(theirs)),
            detail=detail,
            blurred=blurred,
        )


def _block_colours(image: Image.Image) -> _Plane:
    return np.asarray(image.reduce(BLOCK), np.float32)


def _blocks(plane: NDArray[np.generic]) -> _Plane:
    return np.asarray(Image.fromarray(plane.astype(np.float32)).reduce(BLOCK))


def _spread(plane: NDArray[np.uint8], extreme: np.ufunc) -> NDArray[np.uint8]:
    """The extreme of each pixel and its eight neighbours."""
    wide = np.pad(plane, 1, "edge")
    rows = extreme(extreme(wide[:-2], wide[1:-1]), wide[2:])
    return np.asarray(extreme(extreme(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:]))


def _detail(plane: NDArray[np.uint8]) -> _Plane:
    """For each block, how far its pixels are from the mean of those two steps away."""
    return _blocks(np.abs(edges_of(np.pad(plane, 2, "edge"))))


def _standing_out(blocks: _Plane) -> float:
    """Compression errs in many places, and an edit in few."""
    return float(blocks.max()) - 2 * max(0, float(np.quantile(blocks, 0.9)))


def _by_range(shift: _Plane, by: _Plane) -> float:
    """The largest shift that is common to the blocks with a like value."""
    ranges = np.array_split(shift.ravel()[by.ravel().argsort()], min(_TONES, shift.size))
    return max(abs(float(np.median(part))) for part in ranges)


def _colourfulness(blocks: _Plane) -> float:
    return float(np.quantile(np.abs(blocks[..., 1:] - 128).max(axis=2), 0.99))


def _kept_detail(ours: _Plane, theirs: _Plane) -> tuple[float, float]:
    # In squares of four blocks, which a shift of a pixel changes little.
    ours, theirs = ((p[1:, 1:] + p[1:, :-1] + p[:-1, 1:] + p[:-1, :-1]) / 4 for p in (ours, theirs))
    is_textured = theirs > _TEXTURED
    if not is_textured.any():
        return 1, 1
    kept = ours[is_textured] / theirs[is_textured]
    usual = float(np.median(kept))
    return usual, float(kept.min()) / max(usual, 0.01)
