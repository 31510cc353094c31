"""Whether a version's sound differs from its keeper's only as compressing the keeper's would.

Compression adds noise under what is loud, and drops the treble. It never moves the sound, changes
its level, silences a moment, or brings in what was not there.
"""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import BinaryIO, TypeAlias

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from axdup.media.videos.frames import still_levels
from axdup.media.videos.sound_track import (
    RATE,
    SILENT,
    Coding,
    Samples,
    coding_of,
    compressed,
    played,
)
from axdup.model.assets import has_more_bits
from axdup.model.video_rule import SLACK, VideoFinding
from axdup.model.videos import VideoTraits

_IN_STEP = 0.045  # seconds, by which converters move the sound as they round to whole frames
_DELAY = 1152  # samples, by which an encoder delivers late
_AROUND = RATE // 2  # samples before and after a second, in which its like is sought
_WINDOW, _HOP = 1920, 960  # samples; a moment is a window, and there are 50 a second
_MARGIN = 4  # moments, over which an encoder may smear a sound
_HZ = RATE // _WINDOW  # of a line in a spectrum
_TAPER = (np.hanning(_WINDOW) / (_WINDOW * np.sqrt(3 / 16))).astype(np.float32)
# Below these, encoders filter rumble away. Above them, they may put noise in place of noise.
_FAITHFUL = slice(100 // _HZ, 2000 // _HZ)
_NEVER_LOST = _FAITHFUL, slice(100 // _HZ, 7000 // _HZ)
_BANDS = np.array([100, 200, 400, 800, 1400, 2000, *range(3000, 21_000, 1000)]) // _HZ
_NARROW_BANDS = np.array([*range(100, 2000, 50), *range(2000, 12_001, 250)]) // _HZ
_LOW_BANDS = 5  # of those, which are faithful
_FLOOR = SILENT**2
_QUIET = 2e-3**2  # under which encoders keep little of a waveform

# Ordinary re-encodes stay within these. All but the levels are shares of the power.
_MOST_ERROR, _MOST_BRIEF_ERROR = 0.3, 0.6
_MOST_NEW, _MOST_BRIEF_NEW = 0.01, 0.15
_LEVEL, _TREBLE_LEVEL = 1.12, 2  # times
_PART_LEVEL = 1.25  # of a band or a moment. Coarse coding adds its share of noise to this
_STARVED, _STARVED_SLACK = 32_000, 0.1  # with fewer bits for a channel, levels stray further
_MUTED = 1 / 16
_NOISIER = 4  # times the noise that our own encoder adds
_TRIED = 8  # seconds that we compress to learn that

_Spectra: TypeAlias = NDArray[np.complex64]  # by channel, moment and line
_Powers: TypeAlias = NDArray[np.float64]


def sound_finding(
    version: BinaryIO, keeper: BinaryIO, our_traits: VideoTraits, their_traits: VideoTraits
) -> VideoFinding | None:
    """None also for one that is silent throughout. Raises FFmpeg's error if either is broken."""
    if not (ours := coding_of(version)):
        return None
    if not (ours.codec and (theirs := coding_of(keeper)) and theirs.codec):
        return VideoFinding.SOUND
    delay = max(
        (_DELAY / c.sound.sample_rate for c in (ours, theirs) if not c.states_delay), default=0
    )
    reach = round((_IN_STEP + delay) * RATE)
    edge = reach + _DELAY * RATE // min(ours.sound.sample_rate, theirs.sound.sample_rate)
    gains = _mixing_gains(ours.sound.channels, theirs.sound.channels)
    picture_lag = _picture_lag(version, keeper, our_traits, their_traits)
    if (ours.start - max(0, theirs.start + picture_lag)) * RATE > reach:
        return VideoFinding.SOUND_MOVED
    zero = min(0, ours.start)
    our_seconds = _seconds(played(version, ours.layout, zero))
    their_seconds = _seconds(played(keeper, ours.layout, zero - picture_lag))
    silence = np.zeros((ours.sound.channels, RATE + 2 * _AROUND), np.float32)
    slack = _STARVED_SLACK if ours.bit_rate < _STARVED * ours.sound.channels else 0
    whole, tried, noise, lag = _Sums(), list[Samples](), 0.0, 0
    end = round((our_traits.seconds - zero) * RATE)
    for start in count(0, RATE):
        our, length = next(our_seconds, (silence, 0))
        their, _ = next(their_seconds, (silence, 0))
        # Encoders pad and fade at both ends.
        first, last = max(0, edge - start), min(RATE, max(length, end - start) - edge)
        if last - first < _WINDOW:
            break
        lag = _lag(our, their, reach, lag)
        a, b = _spectra(our, first, last), _spectra(their, first + lag, last + lag)
        b, gains = _mixed_as(a, b, gains)
        if finding := _brief_finding(a, b, slack):
            is_moved = abs(_lag(our, their, _AROUND - _MARGIN * _HOP, 0, likeness=0.8)) > reach
            return VideoFinding.SOUND_MOVED if is_moved else finding
        whole.add(a, b)
        if len(tried) < _TRIED and last > RATE // 4 and _power(b).sum(axis=2).mean() > _FLOOR:
            noise += _noise_in(our, their, lag, last)
            tried.append(their[:, _AROUND:-_AROUND])
    if finding := whole.finding(slack):
        return finding
    # More bits either went into copying the keeper closely, or hold what the keeper has lost.
    if tried and has_more_bits(ours.sound, theirs.sound):
        is_close = noise <= _NOISIER * _noise_of(np.hstack(tried), ours) + 1e-4 * len(tried)
        return None if is_close else VideoFinding.BETTER_SOUND
    return None


def _picture_lag(
    version: BinaryIO, keeper: BinaryIO, ours: VideoTraits, theirs: VideoTraits
) -> float:
    """How many seconds later the version surely shows things, which its sound must follow."""
    step, steps = 0.01, round(SLACK / 0.01)
    half = min(1, ours.seconds / 2 - SLACK)
    times = (ours.seconds / 2 + np.arange(-half - SLACK, half + SLACK, step)).tolist()
    if len(times) <= 3 * steps:
        return 0
    our = still_levels(version, ours, times, (24, 24)).reshape(len(times), -1)
    their = still_levels(keeper, theirs, times, (24, 24)).reshape(len(times), -1)
    lags = sorted(range(-steps, steps + 1), key=abs)
    errors = np.array(
        [(np.roll(our, -lag, 0) - their)[steps:-steps].var(axis=0).mean() for lag in lags]
    )
    lag = step * lags[int(np.argmax(errors <= 1.2 * errors.min() + 0.1))]
    # A converter shows frames a little early or late, and more so at another frame rate.
    brief, long = sorted(traits.seconds / max(1, traits.frames) for traits in (ours, theirs))
    rounding = long * (1.5 if long > 1.1 * brief else 0.5)
    return lag - max(-rounding, min(lag, rounding))


def _mixing_gains(ours: int, theirs: int) -> list[float]:
    """A converter that changes the number of channels keeps either their power or their peaks."""
    peak = {1: 0.5**0.5, 2: 1, 6: 1 + 2**0.5, 8: 1 + 3 * 0.5**0.5}
    return [1] if ours == theirs else [1, peak.get(ours, 1) / peak.get(theirs, 1)]


def _mixed_as(ours: _Spectra, theirs: _Spectra, gains: list[float]) -> tuple[_Spectra, list[float]]:
    """The keeper's at the gain that fits, and the gains that are then left for later seconds."""
    our, their = (
        _power(lines[..., _FAITHFUL.start : 8000 // _HZ]).sum() for lines in (ours, theirs)
    )
    gain = min(gains, key=lambda gain: abs(our**0.5 - gain * their**0.5))
    is_clear = their > _QUIET * ours.shape[1]
    return theirs * np.float32(gain), [gain] if is_clear else gains


def _seconds(pieces: Iterable[Samples]) -> Iterator[tuple[Samples, int]]:
    """Each with what is around it, and how many samples there are from its start."""
    held: list[Samples] = []
    size, wanted = _AROUND, RATE + 2 * _AROUND
    for piece in pieces:
        held = held or [np.zeros((len(piece), _AROUND), np.float32)]
        held.append(piece)
        size += piece.shape[1]
        while size >= wanted:
            joined = np.hstack(held)
            yield joined[:, :wanted], wanted - _AROUND
            held, size = [joined[:, RATE:]], size - RATE
    for start in range(0, size - _AROUND, RATE):
        rest = np.hstack(held)[:, start:]
        yield np.pad(rest, ((0, 0), (0, wanted - rest.shape[1]))), rest.shape[1] - _AROUND


def _lag(ours: Samples, theirs: Samples, reach: int, usual: int, likeness: float = 0.3) -> int:
    """By how many samples the keeper's second comes later. `usual` if nothing is like it."""
    size = 2**17
    our, their = ours[:, _AROUND:-_AROUND], theirs[:, _AROUND - reach : reach - _AROUND]
    cross = (np.fft.rfft(their, size) * np.fft.rfft(our, size).conj()).sum(axis=0)
    products = np.fft.irfft(cross)[: 2 * reach + 1]
    so_far = np.append(0, np.square(their, dtype=float).sum(axis=0).cumsum())
    powers = (so_far[RATE:] - so_far[:-RATE]).clip(min=0) * np.square(our, dtype=float).sum()
    fits = products / np.sqrt(powers + (_FLOOR * RATE / 10) ** 2)
    # A steady note fits at many lags.
    if fits.max() < max(likeness, fits[usual + reach] + 0.002):
        return usual
    return int(fits.argmax()) - reach


def _spectra(second: Samples, first: int, last: int) -> _Spectra:
    """Of the moments between these samples, and `_MARGIN` more at each end."""
    margin = _MARGIN * _HOP + _HOP // 2
    part = second[:, _AROUND + first - margin : _AROUND + last + margin]
    windows = sliding_window_view(part, _WINDOW, axis=1)[:, ::_HOP]
    return np.fft.rfft(windows * _TAPER).astype(np.complex64)


def _power(spectra: _Spectra) -> _Powers:
    return np.square(np.abs(spectra), dtype=float)


def _greatest_near(powers: _Powers, moments: int) -> _Powers:
    """For each moment but those of the margins."""
    near = sliding_window_view(powers, 2 * moments + 1, axis=1)
    return np.asarray(near[:, _MARGIN - moments : near.shape[1] - _MARGIN + moments].max(axis=-1))


def _running(values: NDArray[np.generic], moments: int) -> _Powers:
    """The mean over each run of so many moments."""
    near = sliding_window_view(values, min(moments, values.shape[1]), axis=1)
    return np.asarray(near.mean(axis=-1))


def _brief_finding(ours: _Spectra, theirs: _Spectra, slack: float) -> VideoFinding | None:
    """What shows within a second, in any channel."""
    inner = slice(_MARGIN, -_MARGIN)
    our_lines, their_lines = _power(ours), _power(theirs)
    our, their = our_lines[..., _FAITHFUL].sum(axis=2), their_lines[..., _FAITHFUL].sum(axis=2)
    if any(_has_silence(our_lines[..., lines], their_lines[..., lines]) for lines in _NEVER_LOST):
        return VideoFinding.SILENCE
    cross = (ours * theirs.conj())[:, inner, _FAITHFUL].sum(axis=2)
    sums = _Sums()
    sums.add(ours, theirs)
    spill = 0.02 * _greatest_near(their, _MARGIN)
    for moments, most_error in (8, _MOST_BRIEF_ERROR), (50, _MOST_ERROR):
        a, b, floor = (_running(v, moments) for v in (our[:, inner], their[:, inner], spill))
        shared = np.abs(_running(cross, moments))
        if np.any(a - shared**2 / (b + 1e-20) > most_error * a + floor + _QUIET):
            return VideoFinding.SOUND
        if np.any(
            (np.maximum(a, b) > floor + _FLOOR)
            & _is_off(a, b, shared, _PART_LEVEL + sums.noise() + 3 * slack)
        ):
            return VideoFinding.LEVEL
    return VideoFinding.SOUND if _has_new_sound(our_lines, their_lines) else None


def _has_silence(our_lines: _Powers, their_lines: _Powers) -> bool:
    """In either of them, where the other has as little as the sound of a quiet room."""
    our, their = our_lines.sum(axis=2), their_lines.sum(axis=2)
    for one, other in (our, their), (their, our):
        sure = other[:, _MARGIN:-_MARGIN] - 0.05 * _greatest_near(other, _MARGIN) - _FLOOR / 8
        if np.any(one[:, _MARGIN:-_MARGIN] < _MUTED * sure):
            return True
    return False


def _has_new_sound(our_lines: _Powers, their_lines: _Powers) -> bool:
    """At a pitch where the keeper has far less, in that moment and near it, and in any channel."""
    our_lines, their_lines = (
        np.add.reduceat(lines, _NARROW_BANDS, axis=2)[..., :-1]
        for lines in (our_lines, their_lines)
    )
    masked = 4 * _greatest_near(their_lines, 1)
    masked += 0.1 * _greatest_near(their_lines, _MARGIN).max(axis=0)
    new = (our_lines[:, _MARGIN:-_MARGIN] - masked).clip(min=0).sum(axis=2)
    loud = _greatest_near(our_lines.sum(axis=2), 2)
    return any(
        np.any(_running(new - most_new * loud, moments) > 4 * _FLOOR)
        for moments, most_new in ((3, _MOST_BRIEF_NEW), (50, _MOST_NEW))
    )


def _is_off(ours: _Powers, theirs: _Powers, shared: _Powers, times: float) -> NDArray[np.bool_]:
    """Whether the level differs by more. The noisier a copy, the less exactly that is known."""
    return (shared > times * theirs) | (times * ours < shared)


class _Sums:
    """Powers by channel and band, for what is too slight to show within a second."""

    def __init__(self) -> None:
        self._sums: _Powers = np.zeros((3, 1, len(_BANDS)))
        self._moments = 0

    def add(self, ours: _Spectra, theirs: _Spectra) -> None:
        ours, theirs = ours[:, _MARGIN:-_MARGIN], theirs[:, _MARGIN:-_MARGIN]
        products = _power(ours), _power(theirs), ours * theirs.conj()
        bands = [np.abs(np.add.reduceat(lines.sum(axis=1), _BANDS, axis=1)) for lines in products]
        self._sums = self._sums + bands
        self._moments += ours.shape[1]

    def finding(self, slack: float) -> VideoFinding | None:
        ours, theirs, shared = self._sums / max(1, self._moments)
        total = theirs.sum(axis=1, keepdims=True)
        # Coarse coding raises some bands and drops others, so the middle one tells the level.
        for our, their in zip(ours, theirs, strict=True):
            if their.sum() > _FLOOR:
                ratios = our / (their + 1e-20)
                weights = np.minimum(our, their) + 1e-20
                middle = np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf")
                if not 1 / (_LEVEL + slack) < middle**0.5 < _LEVEL + slack:
                    return VideoFinding.LEVEL
        is_off = _is_off(ours, theirs, shared, _PART_LEVEL + self.noise())
        is_raised = (shared > _TREBLE_LEVEL * theirs) & (theirs > 0.003 * total)
        is_off[:, _LOW_BANDS:] = is_raised[:, _LOW_BANDS:]
        if np.any(is_off & (np.maximum(ours, theirs) > 0.003 * total + _FLOOR)):
            return VideoFinding.LEVEL
        # An encoder fills a band of its own with noise, and those are wide in the treble.
        near = [theirs[:, 3 * band // 4 : band + 1].max(axis=1) for band in range(len(_BANDS))]
        new = (ours - 4 * np.transpose(near)).clip(min=0).sum(axis=1)
        is_richer = np.any(new > 3e-4 * total[:, 0] + _FLOOR)
        return VideoFinding.BETTER_SOUND if is_richer else None

    def noise(self, bands: int | None = None) -> float:
        """The share of the version's power that is not the keeper's, in so many bands or in all."""
        ours, theirs, shared = self._sums[..., :bands]
        return float((ours - shared**2 / (theirs + 1e-20)).sum() / (ours.sum() + 1e-20))


def _noise_in(our: Samples, their: Samples, lag: int, last: int = RATE) -> float:
    """In the middle of a second, since those that we compress are joined from single ones."""
    first, last, sums = RATE // 8, min(last, RATE * 7 // 8), _Sums()
    sums.add(_spectra(our, first, last), _spectra(their, first + lag, last + lag))
    return sums.noise(_LOW_BANDS)


def _noise_of(samples: Samples, coding: Coding) -> float:
    """What compressing them so adds, summed over the seconds. Nothing, without such an encoder."""
    try:
        copy = compressed(samples, coding)
    except (av.FFmpegError, ValueError):
        return 0
    noise, lag = 0.0, 0
    for (our, _), (their, _) in zip(_seconds([copy]), _seconds([samples]), strict=False):
        lag = _lag(our, their, _AROUND // 2, lag)
        noise += _noise_in(our, their, lag)
    return noise
