"""Tell from their finest detail which of two versions was made from the other, or from a worse one.

Neither the number of pixels nor the quality of the last save can be trusted: a small picture can
be enlarged, and a poor JPEG saved again at quality 100 or as PNG. But both leave traces.
Versions that are framed or turned differently cannot be compared, and get no verdict.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from axdup.model.pictures import Flaw, QualityClues, Strip

_LEAST_SIDE = 32
_ALIGNED = 0.9  # the least coherence of their coarse detail
_ALIGNED_IF_BLURRED = 0.5
_MOST_STRAYS = 0.018  # the share of them in a JPEG that was saved from an enlargement
_LANCZOS = Image.Resampling.LANCZOS
_COARSEST = [0, 1, 7, 8, 15]  # of a block's waves; resampling leaves these as they are
_PLACES = np.arange(8)
DCT = np.cos(np.outer(_PLACES, 2 * _PLACES + 1) * np.pi / 16) / 2
DCT[0] /= np.sqrt(2)
_WAVES = np.kron(DCT, DCT)[1:].T  # from the pixels of a block to its waves, without its mean

_Values = NDArray[np.float64]
_Spectrum = NDArray[np.complex128]


def compare_quality(one: Strip, other: Strip) -> QualityClues:
    if one.width < other.width:
        return compare_quality(other, one).swapped()
    scale = one.width / other.width
    if min(other.width, other.height) < _LEAST_SIDE:
        return QualityClues()
    if abs(one.height / scale - other.height) > 2:
        return QualityClues()
    waves = _Waves(one, other)
    if waves.coherence(0.02, 0.15) < _ALIGNED_IF_BLURRED:
        return QualityClues()
    # Against the coarse detail, since more contrast is not more detail.
    sharper = math.log10(waves.gain(0.3, 0.7) / waves.gain(0.01, 0.05))
    return _flaws(one, other, waves)._replace(sharper=round(sharper, 2))


def _flaws(one: Strip, other: Strip, waves: "_Waves") -> QualityClues:
    """The first is at least as large."""
    if waves.coherence(0.02, 0.15) < _ALIGNED:
        return QualityClues()
    if (one.width, one.height) == (other.width, other.height):
        return _of_one_size(one, other, waves)
    if waves.is_mirrored_beyond() or waves.is_washed_out(other) or waves.repeats_rounding(other):
        return QualityClues(one=Flaw.ENLARGED)
    if _is_rounded_from_enlargement(one, other):
        return QualityClues(one=Flaw.ENLARGED)
    return QualityClues(one=Flaw.HOLLOW) if waves.is_empty_beyond() else QualityClues()


def _grey(strip: Strip) -> NDArray[np.uint8]:
    return np.frombuffer(strip.grey, np.uint8).reshape(-1, strip.width)


class _Waves:
    """The spectra along the rows that two strips share, in cycles across the picture.

    A band is given in fractions of the highest frequency that the smaller picture can hold.
    """

    def __init__(self, large: Strip, small: Strip) -> None:
        ours, theirs, scale = _grey(large), _grey(small), large.height / small.height
        first = max(small.top, 8 * math.ceil(large.top / scale / 8))
        last = min(small.top + len(theirs), int((large.top + len(ours)) / scale + 1e-6))
        last = max(last, first + 1)
        top, bottom = np.clip(np.array([first, last]) * scale - large.top, 0, len(ours))
        box = (0, top, large.width, bottom)
        rows = Image.fromarray(ours.astype(np.float32))
        self._large_rows = rows.resize((large.width, last - first), _LANCZOS, box)
        self._small_rows = theirs[first - small.top : last - small.top].astype(np.float64)
        self._large = _spectrum(np.asarray(self._large_rows, np.float64))
        self._small = _spectrum(self._small_rows)
        self._width = small.width

    def _band(self, low: float, high: float) -> NDArray[np.intp]:
        first = max(2, round(low * self._width / 2))
        return np.arange(first, max(first + 1, round(high * self._width / 2)))

    def coherence(self, low: float, high: float) -> float:
        band = self._band(low, high)
        return _coherence(self._large[:, band], self._small[:, band])

    def gain(self, low: float, high: float) -> float:
        """The larger one's power over the smaller one's."""
        band = self._band(low, high)
        return _power(self._large[:, band]) / _power(self._small[:, band])

    def is_mirrored_beyond(self) -> bool:
        """Enlarging puts a faint mirror image of the finest detail just beyond it, and no more."""
        band = self._beyond(1.02, 1.2)
        if len(band) < 2:
            return False
        mirror = _coherence(self._large[:, band], -np.conj(self._small[:, self._width - band]))
        # The finest detail is weaker in whichever of the two was resampled from the other.
        boost = self.coherence(0.8, 0.98) / math.sqrt(self.gain(0.8, 0.98))
        return mirror > 0.45 and boost > 1.14

    def is_washed_out(self, small: Strip) -> bool:
        """Whether the larger lacks middling detail of the smaller, too strong to be its noise."""
        noise = max(1.0, small.steps[5] / 4) if small.steps else 1.0
        gain = self.gain(0.5, 0.9)
        is_unrelated = gain < 0.65 and self.coherence(0.5, 0.9) < 0.65
        is_strong = self._levels(self._small[:, self._band(0.5, 0.9)]) > noise
        return is_strong and (gain < 0.2 or is_unrelated)

    def repeats_rounding(self, small: Strip) -> bool:
        """Whether the larger has the errors that were made when the smaller was saved as JPEG."""
        if not small.steps:
            return False
        shrunk = self._large_rows.resize((self._width, len(self._small_rows)), _LANCZOS)
        ours, theirs = _Blocks(self._small_rows, small.steps), _Blocks(np.asarray(shrunk), ())
        waves, steps = ours.waves[:, _COARSEST], ours.steps[_COARSEST]
        errors = (np.abs(waves - theirs.waves[:, _COARSEST]) / steps)[np.abs(waves) > steps / 2]
        # Had the smaller been rounded from the larger, the median would be a quarter of a step.
        return len(errors) > 300 and bool(np.median(errors) < 0.2)

    def is_empty_beyond(self) -> bool:
        band = self._beyond(1.1, 1.5)
        if len(band) < 2:
            return False
        beyond = self._levels(self._large[:, band])
        return beyond < max(1.0, 0.36 * self._levels(self._large[:, self._band(0.5, 0.9)]))

    def _beyond(self, low: float, high: float) -> NDArray[np.intp]:
        band = self._band(low, high)
        return np.extract(band < self._large.shape[1] - 1, band)

    def _levels(self, waves: _Spectrum) -> float:
        """The grey levels of a noise that is as strong. The window leaves 3/8 of the power."""
        return math.sqrt(_power(waves) * self._width * 8 / 3)


def _spectrum(rows: _Values) -> _Spectrum:
    """With phases that count from the picture's edge, and so are the same at any size."""
    width = rows.shape[1]
    window = np.sin(np.pi * (np.arange(width) + 0.5) / width) ** 2
    spectrum = np.fft.rfft((rows - rows.mean(axis=1, keepdims=True)) * window) / width
    return np.asarray(spectrum * np.exp(-1j * np.pi * np.arange(spectrum.shape[1]) / width))


def _mean_product(one: _Spectrum, other: _Spectrum) -> float:
    return float(np.einsum("ij,ij->", one, np.conj(other)).real / one.size)


def _power(waves: _Spectrum) -> float:
    return _mean_product(waves, waves) + 1e-12


def _coherence(one: _Spectrum, other: _Spectrum) -> float:
    return _mean_product(one, other) / math.sqrt(_power(one) * _power(other))


class _Blocks:
    """A strip as JPEG sees it: the 63 waves of each block of 8 x 8 pixels."""

    def __init__(self, grey: _Values, steps: tuple[int, ...]) -> None:
        down, across = grey.shape[0] // 8, grey.shape[1] // 8
        blocks = grey[: 8 * down, : 8 * across].reshape(down, 8, across, 8).swapaxes(1, 2)
        self.waves = blocks.reshape(-1, 64) @ _WAVES
        self.steps = np.array(steps[1:], np.float64)

    @cached_property
    def is_set(self) -> NDArray[np.bool_]:
        return np.abs(self.waves) > self.steps / 2

    def _errors(self, other: "_Blocks") -> _Values:
        """Of the waves that are set, in this one's steps."""
        return np.asarray((np.abs(self.waves - other.waves) / self.steps)[self.is_set])

    def distance(self, other: "_Blocks") -> float:
        """In this one's steps. It is 0.29 if this one was rounded from the other."""
        if not len(self.steps):
            return np.inf
        errors = np.minimum(self._errors(other), 1)
        return float(np.sqrt(np.mean(errors**2))) if len(errors) else np.inf

    def is_echoed_by(self, other: "_Blocks") -> bool:
        """Whether most of the other's waves lie far nearer to its own than chance would put them.

        Unlike `distance`, this is not thrown by the few blocks whose colours were clipped.
        """
        if not len(self.steps) or (len(other.steps) and other.steps.sum() > self.steps.sum() / 2):
            return False
        errors = self._errors(other)
        return len(errors) > 0 and bool(np.median(errors) < 0.13)

    def count_strays(self, other: "_Blocks") -> int:
        """The waves that are further from the other's than rounding can take them."""
        is_stray = np.abs(self.waves - other.waves) > self.steps / 2 + 1
        return int(np.count_nonzero(is_stray & self.is_set))

    def strays(self, other: "_Blocks") -> float:
        """As a share of the waves that are set."""
        return self.count_strays(other) / max(1, int(np.count_nonzero(self.is_set)))

    def may_be_saved_from(self, source: "_Blocks") -> bool:
        """For a JPEG, and a source that is none. Unless its steps are tiny, it has wiped waves."""
        return self.strays(source) < 0.04 and (self.steps.max() < 10 or self.wiped(source) > 0.03)

    def loss(self, other: "_Blocks") -> float:
        """The power that it lacks, over that of their difference. A lossy codec gives about 1."""
        lacking = np.sum(other.waves**2) - np.sum(self.waves**2)
        return float(lacking / (np.sum((self.waves - other.waves) ** 2) + 1))

    def misfit(self, source: "_Blocks") -> float:
        """The share of its waves that saving the source, another JPEG, would not have given."""
        ours = np.round(self.waves / self.steps)
        expected = np.round(source.waves / source.steps) * source.steps / self.steps
        is_set = (ours != 0) | (expected != 0)
        return float(
            (np.abs(ours - expected) > 0.5 + 0.5 / self.steps).sum() / max(1, is_set.sum())
        )

    def wiped(self, other: "_Blocks") -> float:
        """The share of their difference that lies in waves which only the other has."""
        errors = (self.waves - other.waves) ** 2
        is_wiped = (np.abs(self.waves) < 1) & (np.abs(other.waves) > 2)
        return float(errors[is_wiped].sum() / (errors.sum() + 1))


def _is_rounded_from_enlargement(large: Strip, small: Strip) -> bool:
    """Whether enlarging the small one, and saving that as the large one is saved, would give it."""
    ours, theirs, scale = _grey(large), _grey(small), large.height / small.height
    top = large.top / scale - small.top
    bottom = min(top + len(ours) / scale, len(theirs))
    if not large.steps or top < 0:
        return False
    blocks = _Blocks(ours.astype(np.float64), large.steps)

    def enlarged(how: Image.Resampling, first: int, last: int) -> _Blocks:
        upper, lower = np.interp([first, last], [0, len(ours)], [top, bottom])
        size, box = (large.width, last - first), (0, upper, small.width, lower)
        return _Blocks(np.asarray(Image.fromarray(theirs).resize(size, how, box), np.float64), ())

    # An eighth of the rows mostly has more strays than all of them may have.
    first, last = len(ours) // 64 * 32, len(ours) // 64 * 40
    band = _Blocks(ours[first:last].astype(np.float64), large.steps)
    allowed = _MOST_STRAYS * np.count_nonzero(blocks.is_set)
    for how in _LANCZOS, Image.Resampling.BICUBIC:
        if first < last and band.count_strays(enlarged(how, first, last)) > allowed:
            continue
        source = enlarged(how, 0, len(ours))
        # Any nearer, and the small one has the large one's errors, so was made from it.
        if 0.3 < blocks.distance(source) < 0.6 and blocks.strays(source) < _MOST_STRAYS:
            return True
    return False


def _of_one_size(one: Strip, other: Strip, waves: _Waves) -> QualityClues:
    if one.grey == other.grey:
        return QualityClues(equal=True)
    a, b = (_Blocks(_grey(strip).astype(np.float64), strip.steps) for strip in (one, other))
    if a.is_echoed_by(b):
        return QualityClues(other=Flaw.RESAVED)
    if b.is_echoed_by(a):
        return QualityClues(one=Flaw.RESAVED)
    if flaw := _flaw(a, b):
        return QualityClues(one=flaw)
    if flaw := _flaw(b, a):
        return QualityClues(other=flaw)
    # Against the coarse detail, since more contrast is not more detail.
    gain = waves.gain(0.5, 1) / waves.gain(0.02, 0.15)
    if not 0.3 < gain < 1 / 0.3:
        return QualityClues(one=Flaw.BLURRED) if gain < 1 else QualityClues(other=Flaw.BLURRED)
    if 0.1 < abs(loss := a.loss(b)) < 2:  # more than that is a change of contrast or of sharpness
        softer, sharper = (a, b) if loss > 0 else (b, a)
        # JPEG adds about as much noise as it takes detail away.
        if len(softer.steps) or not len(sharper.steps) or not sharper.may_be_saved_from(softer):
            return QualityClues(one=Flaw.SOFTER) if loss > 0 else QualityClues(other=Flaw.SOFTER)
    if one.steps and not other.steps and not a.may_be_saved_from(b):
        return QualityClues(other=Flaw.RECODED)
    if other.steps and not one.steps and not b.may_be_saved_from(a):
        return QualityClues(one=Flaw.RECODED)
    return QualityClues()


def _flaw(suspect: _Blocks, source: _Blocks) -> Flaw | None:
    if suspect.wiped(source) > max(0.3, 45 * source.wiped(suspect)):
        return Flaw.CRUSHED
    ours, theirs = suspect.distance(source), source.distance(suspect)
    if theirs < min(0.22, ours):  # it lies nearer the source's steps than chance would put it
        return Flaw.RESAVED
    if not 0.22 <= ours < 0.42:
        return None
    if not len(source.steps):
        return Flaw.COMPRESSED if suspect.may_be_saved_from(source) else None
    if theirs >= 0.52:
        return Flaw.COMPRESSED
    # Their steps are alike. Finer ones can be rounded back to the source, and coarser ones not.
    is_finer = suspect.steps.sum() < source.steps.sum()
    coarse, fine = (source, suspect) if is_finer else (suspect, source)
    margin = 0.1 * (coarse.steps.sum() / fine.steps.sum() - 1)
    is_coarse_the_source = fine.misfit(coarse) < coarse.misfit(fine) + margin
    if is_finer:
        return Flaw.RESAVED if is_coarse_the_source else None
    return None if is_coarse_the_source else Flaw.COMPRESSED
