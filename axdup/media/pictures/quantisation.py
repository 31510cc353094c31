"""Hold a version against a reference of its size, which was made from the keeper.

JPEG rounds each wave of each block to a step. So if the version was saved from the reference, each
of its waves lies within half a step of the reference's, however coarse the steps are. What lies
beyond is the excess. Noise of its own leaves a little excess all over, and an edit much in a place.
A lossless version is the same, with steps of next to nothing.

Amounts are in levels of 255. The limits were tuned on the photos that bench/rule.py skips.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from axdup.media.pictures.descriptors import Floats
from axdup.media.pictures.jpeg_blocks import (
    COARSE,
    Blocks,
    Channel,
    Numbers,
    Plane,
    biased_as_ffmpeg,
    is_ffmpegs,
    pixels_of,
    rounded,
    sizes,
    waves,
)

ROUNDING = 0.5  # the noise that comes of working in whole levels

_SAMPLE = 6000  # blocks in which noise is looked for
_FITTED = 800  # blocks to which a filter is fitted
_BATCH = 4096  # blocks that are held at once
_FLAT_ROUNDING = 5  # in the first wave of a flat block, whose pixels are all rounded the same way
_SMOOTH, _SMOOTH_COLOUR = 0.3, 1.0  # the detail under which rounding leaves bands, and not noise
_FILTER_DOUBT = 0.05  # the share of a block's doubt that may reach each of its coarse waves
_ERRING = 4  # coarse waves that quick arithmetic may spoil
_MOST_FILTER_DOUBT = 0.15  # and each of the others, where the filter is none of the usual ones
_MOST_DOUBT = 3.0  # in any wave, or else a changed letter could hide in it
_LARGE = 8  # an encoder may drop a smaller wave, which looks like a softer filter
_EXACT = 0.01  # the share of waves with any excess, up to which a reference needs no fitting
_CAUTION = 400  # holds the fit near the usual filter, where few waves speak against that
_SPOT = 10.0  # a block's excess, in units of the allowed noise
_EXACT_SPOT = 3.0  # and where the reference is the very picture that the encoder got
_BUSY = 8.0  # the detail over which the decoder's rounding does not hide a wave
# How far a filter may be from the nearest usual one: a blur as a variance, a shift and a stretch
# in pixels, each across and down, and last the bias of its rounding.
_LEAST = np.array([-0.3, -0.3, -0.5, -0.5, -0.5, -0.5, -1.0], np.float32)
_MOST = np.array([0.4, 0.4, 0.5, 0.5, 0.5, 0.5, 0.6], np.float32)


class _Batch(NamedTuple):
    """Some blocks, with a row for each."""

    seen: Floats  # the version's waves, as decoded
    version: Floats  # and as stored, except where the decoder's rounding has misled
    reference: Floats
    doubt: Floats  # how much filters disagree there
    slack: Floats  # how far the encoder can have moved each wave
    tells_noise: NDArray[np.bool_]  # it is not flat, and no part of it is guessed

    @property
    def is_busy(self) -> NDArray[np.bool_]:
        return _detail(self.version) > _BUSY

    @property
    def excess(self) -> Floats:
        beyond = np.abs(self.version - self.reference) - self.slack
        return np.asarray(np.maximum(beyond, 0), np.float32)

    @property
    def sure_excess(self) -> Floats:
        """For judging a single block, in which all the rounding may have gone one way."""
        excess = np.minimum(self.excess, self._replace(version=self.seen).excess)
        excess[:, 0] = np.maximum(excess[:, 0] - _FLAT_ROUNDING / 2, 0)
        return np.asarray(excess, np.float32)

    def allowed(self, filter_doubt: float) -> Floats:
        doubt = np.minimum(filter_doubt * self.doubt, _MOST_DOUBT)
        return np.asarray(np.hypot(ROUNDING, doubt), np.float32)


class _Waves:
    """Of a version. Its decoder cut off what passed black, white or the picture's edge."""

    def __init__(self, channel: Channel) -> None:
        self.blocks, self._steps = Blocks(channel.plane), channel.steps
        self.is_ffmpegs = is_ffmpegs(channel.steps)
        self._dimmed = channel.dimmed and (Blocks(channel.dimmed.plane), channel.dimmed.steps)

    def seen(self, numbers: Numbers) -> tuple[Floats, NDArray[np.bool_]]:
        """With the blocks in which something is missing."""
        pixels = self.blocks[numbers] - 128
        seen = waves(pixels)
        is_cut = (np.abs(pixels + 0.5) >= 127.5).any(axis=(1, 2)) & (self._steps.min() >= 1)
        if self._dimmed:
            blocks, steps = self._dimmed
            seen[is_cut] = waves(blocks[numbers[is_cut]] - 128) * (self._steps / steps)
            is_cut[:] = False
        return seen, is_cut | self.blocks.is_padding(numbers).any(axis=(1, 2))

    def unrounded(self, pixels: Floats) -> Floats:
        """What its encoder would round to the nearest step, given these blocks."""
        found = waves(pixels - 128)
        return biased_as_ffmpeg(found, self._steps) if self.is_ffmpegs else found

    def guessed(self, numbers: Numbers, reference: Floats) -> Floats:
        """With what is missing filled in, so as to come nearest the reference."""
        pixels, is_padding = self.blocks[numbers] - 128, self.blocks.is_padding(numbers)
        least = np.where(is_padding | (pixels <= -128), -np.inf, pixels)
        most = np.where(is_padding | (pixels >= 127), np.inf, pixels)
        guess = waves(pixels_of(rounded(reference, self._steps)).clip(least, most))
        for _ in range(10):
            allowed = guess.clip(reference - self._steps / 2, reference + self._steps / 2)
            guess = waves(pixels_of(1.5 * allowed - 0.5 * guess).clip(least, most))
        return guess


def misfits(version: Channel, references: Iterable[Plane]) -> list[float]:
    """The reference with the least is the likeliest source."""
    ours = _Waves(version)
    numbers, slack = ours.blocks.sample(_FITTED), version.steps / 2
    stored = rounded(ours.seen(numbers)[0], version.steps)
    is_large = np.abs(stored) > _LARGE
    differences = (is_large * (stored - ours.unrounded(Blocks(one)[numbers])) for one in references)
    return [float(sizes(np.maximum(np.abs(one) - slack, 0)).mean()) for one in differences]


class Comparison:
    """Of one channel. `rough` is the keeper scaled with no filter at all.

    A thrifty encoder, such as mozjpeg, rounds a wave down where that saves bits.
    With `is_thrifty` as None, the channel itself tells whether it had such an encoder.
    """

    def __init__(
        self,
        version: Channel,
        reference: Plane,
        rough: Plane,
        *,
        is_colour: bool,
        is_scaled: bool,
        is_thrifty: bool | None,
    ) -> None:
        self._version, self._steps = _Waves(version), version.steps
        self._reference, self._rough = Blocks(reference, margin=1), Blocks(rough)
        self._smooth = _SMOOTH_COLOUR if is_colour else _SMOOTH
        self.is_thrifty, self._amounts = False, np.zeros(len(_MOST), np.float32)
        fitted = self._fit()
        self.softening = float(fitted[:2].mean())  # a variance; negative if it was sharpened
        self._amounts = fitted.clip(_LEAST, _MOST)
        if not is_scaled and version.subsampling == (1, 1):
            self._amounts[:-1] = 0
        self.is_thrifty = self._was_rounded_down() if is_thrifty is None else is_thrifty
        self._is_exact = not (fitted.any() or self.is_thrifty or is_colour)
        self._sample = self._batch(self._reference.sample(_SAMPLE))

    def _batch(self, numbers: Numbers) -> _Batch:
        around = self._reference[numbers]
        pixels = plain = around[:, 1:-1, 1:-1]
        if self._amounts.any():
            pixels = plain + np.tensordot(self._amounts, self._effects(around, numbers), 1)
        reference, (seen, is_cut) = self._version.unrounded(pixels), self._version.seen(numbers)
        version = rounded(seen, self._steps)
        seen[is_cut] = version[is_cut] = self._version.guessed(numbers[is_cut], reference[is_cut])
        detail = _detail(reference)
        slack = np.tile(self._steps / 2, (len(numbers), 1)).astype(np.float32)
        # The decoder rounds a flat block too, which hides a step of a level or less.
        flatness = np.minimum(detail, _detail(version)) if self._steps[0] <= 8 else detail
        slack[:, :1] += _FLAT_ROUNDING / (1 + (0.6 * flatness / self._smooth) ** 2)
        if self.is_thrifty:
            slack[:, 0] += self._steps[0] / 2
            slack[:, 1:] += (self._steps * (np.abs(version) < np.abs(reference)))[:, 1:]
        doubt = sizes((self._rough[numbers] - plain).reshape(-1, 64) / np.float32(8))
        tells_noise = ~is_cut & (detail[:, 0] > 0.1)
        return _Batch(seen, version, reference, doubt, slack, tells_noise)

    def _effects(self, around: Floats, numbers: Numbers) -> Floats:
        """What another filter can add, in the order of _MOST."""
        middle, blocks = around[:, 1:-1, 1:-1], self._reference
        row, column = np.divmod(numbers[:, None, None], blocks.across)
        sides = (
            (around[:, 1:-1, :-2], around[:, 1:-1, 2:], (column + 0.5) / blocks.across),
            (around[:, :-2, 1:-1], around[:, 2:, 1:-1], (row + 0.5) / blocks.down),
        )
        effects = np.ones((len(_MOST), *middle.shape), np.float32)
        for side, (before, after, place) in enumerate(sides):
            effects[side] = (before + after) / 2 - middle
            effects[2 + side] = (after - before) / 2
            effects[4 + side] = effects[2 + side] * (2 * place - 1).astype(np.float32)
        return effects

    def _fit(self) -> Floats:
        """The amounts of the effects that leave the least excess, by Newton's method."""
        numbers = self._reference.sample(_FITTED)
        batch, amounts = self._batch(numbers), np.zeros(len(_MOST))
        # Small waves would mislead, since a thrifty encoder drops them.
        counts = (np.abs(batch.reference) > 1.5 * self._steps) & batch.tells_noise[:, None]
        weights = counts / (1 + 0.1 * batch.doubt)
        effect_waves = waves(self._effects(self._reference[numbers], numbers))
        effects = (effect_waves.reshape(len(_MOST), -1, 64) * weights)[:, counts]
        difference = ((batch.version - batch.reference) * weights)[counts]
        slack = (np.maximum(batch.slack - ROUNDING, 0) * weights)[counts]
        if np.sum(batch.excess[counts] > ROUNDING / 5) <= _EXACT * counts.sum():
            return self._amounts
        for _ in range(5):
            left = difference - amounts @ effects
            beyond = np.flatnonzero(np.abs(left) > slack)
            active, excess = effects[:, beyond], left[beyond]
            excess -= np.copysign(slack[beyond], excess)
            products = active @ active.T + _CAUTION * np.eye(len(_MOST))
            amounts += np.linalg.solve(products, active @ excess - _CAUTION * amounts)
        return amounts.astype(np.float32)

    def _strays(self, times: float = 1) -> tuple[NDArray[np.bool_], Floats]:
        """Which coarse waves have more excess than the noise, and the chance that they would.

        Both have a row for each block, from the calmest on. There the filter matters least.
        """
        batch = self._sample
        order = np.argsort(batch.doubt[:, 0], kind="stable")
        rows = order[batch.tells_noise[order]]
        cells = np.ix_(rows, COARSE)
        bands = ROUNDING * (1 + 2 / (1 + (_detail(batch.reference) / self._smooth) ** 4))
        # The filter is in doubt only as far as the fit found it to be none of the usual ones.
        filter_doubt = min(_FILTER_DOUBT, float(np.abs(self._amounts[:-1]).max()))
        allowed = times * np.maximum(batch.allowed(filter_doubt), bands)[rows]
        reference, steps = batch.reference[cells], self._steps[COARSE]
        upward = np.where(reference < 0, -1, 1)
        leeway = np.where(COARSE == 0, batch.slack[cells] - steps / 2, 0) + allowed
        chances = np.zeros_like(reference)
        for side in upward, -upward:
            nearest_edge = leeway + (steps / 2 - side * reference - leeway) % steps
            chances += _tail(np.asarray(nearest_edge / allowed, np.float32))
            if self.is_thrifty:
                break
        return batch.excess[cells] > allowed, chances

    def evidence(self) -> float:
        """How many waves the faintest noise of its own would have pushed into another step."""
        return float(self._strays(times=2)[1].sum())

    def is_noisy(self) -> bool:
        """Whether it had more noise than that before it was rounded.

        Noise is in every wave. The quick arithmetic of ImageMagick's encoder errs in only a few,
        so the worst are left out. The first always counts, since it holds the tone.
        """
        strays, chances = self._strays()
        ratios = strays.sum(axis=0) / (chances.sum(axis=0) + 1)
        counted = np.append(0, 1 + np.argsort(ratios[1:], kind="stable")[:-_ERRING])
        quarters = zip(*(np.array_split(one, 4) for one in (strays, chances)), strict=True)
        for part in (strays, chances), *quarters:
            found, expected = (one[:, counted].sum() for one in part)
            if found > expected + 2 * np.sqrt(expected) + 3:
                return True
        return False

    def _was_rounded_down(self) -> bool:
        """Whether its excess lies nearly all on one side, which that of noise does not."""
        if self._version.is_ffmpegs or self._steps.min() < 1:
            return False
        batch = self._batch(self._reference.sample(_FITTED))
        version, reference = np.abs(batch.version[:, 1:]), np.abs(batch.reference[:, 1:])
        is_stray = (batch.excess[:, 1:] > ROUNDING) & batch.is_busy
        # By block, so that one changed place does not decide.
        leaning = (is_stray * np.sign(reference - version)).sum(axis=1)
        return bool(np.sum(leaning > 0) > 3 * np.sum(leaning < 0) + 10)

    def has_spot(self) -> bool:
        """Whether any block has too much excess. Doubt counts as far as the whole picture needs."""
        sample = self._sample
        is_doubtful = sample.doubt > 1.5
        unexplained = sizes(np.maximum(sample.excess - ROUNDING, 0))
        shares = unexplained[is_doubtful] / sample.doubt[is_doubtful]
        usual = float(np.percentile(shares, 80)) if len(shares) >= 20 else 0
        filter_doubt = _MOST_FILTER_DOUBT if self.is_thrifty else min(usual, _MOST_FILTER_DOUBT)
        for batch in self._batches():
            most = np.where(batch.is_busy & self._is_exact, _EXACT_SPOT, _SPOT)
            if np.any(sizes(batch.sure_excess / batch.allowed(filter_doubt)) > most):
                return True
        return False

    def _batches(self) -> Iterator[_Batch]:
        if self._reference.count <= _SAMPLE:
            return iter([self._sample])
        return map(self._batch, self._reference.batches(_BATCH))

    def differs_in_few_places(self) -> bool:
        powers = np.sort(sizes(self._sample.sure_excess)[:, 0] ** 2)
        return bool(powers[-1 - len(powers) // 100 :].sum() > powers.sum() / 2)

    def tone_change(self) -> float:
        """The size of the part of the difference that follows from the level, as with any curve."""
        level, ours = self._sample.reference[:, 0] / 8, self._sample.version[:, 0] / 8
        powers = np.vander((level - level.mean()) / 128, 4)
        fit, *_ = np.linalg.lstsq(powers, ours - level, rcond=None)
        return float(np.sqrt(np.mean((powers @ fit) ** 2)))


def _detail(blocks: Floats) -> Floats:
    """How far the pixels of each block lie from their mean, as a column."""
    return np.asarray(sizes(blocks[:, 1:]) / 8, np.float32)


def _tail(deviations: Floats) -> Floats:
    """About the share of a normal distribution that lies beyond these, which are 1 or more."""
    return np.asarray(np.exp(-(np.minimum(deviations, 9) ** 2) / 2) / (2.2 * deviations + 1.62))
