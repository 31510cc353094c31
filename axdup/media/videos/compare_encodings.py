"""Look at a few frames of two versions of a video, for signs of which was made from which."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from axdup.media.turns import TURNS, swaps_sides, turned
from axdup.media.videos.fields import with_fields
from axdup.media.videos.frames import pixels, playing, still_levels
from axdup.media.videos.open_video import opened
from axdup.model.videos import EncodingClues, VideoTraits

_MOMENTS = (0.01, 0.21, 0.61)  # seconds; at a fifth of a second, most frame rates agree
_CLOSE = 2.2  # grey levels, as a root mean square
_FINEST_BAND = (0.5, 0.75)  # of the highest frequency that the smaller one can show
_MIDDLE_BAND = (0.15, 0.35)
_FAITHFUL, _RELATED = 0.96, 0.6  # as a correlation in that band
_COUNTED = 3  # seconds
_STRETCHES = (0.5, 0, 1)  # where in the video they are, until one has enough new frames
_ENOUGH = 6
_REPEAT = 0.3  # of the change that the frames around it bring

_Frames = NDArray[np.float32]


def compare_encodings(
    one: BinaryIO, other: BinaryIO, ours: VideoTraits, theirs: VideoTraits
) -> EncodingClues:
    """For two videos of one length. Their order does not matter."""
    found = _compare_stills(one, other, ours, theirs)
    if ours.display.interlaced == theirs.display.interlaced:
        return found
    if ours.display.interlaced:
        one, other, ours, theirs = other, one, theirs, ours
    return with_fields(found, one, other, ours, theirs)


def _compare_stills(
    one: BinaryIO, other: BinaryIO, ours: VideoTraits, theirs: VideoTraits
) -> EncodingClues:
    padded = False
    if ours.is_slower_than(theirs):
        padded = _shows_no_more(other, theirs, one, ours)
    elif theirs.is_slower_than(ours):
        padded = _shows_no_more(one, ours, other, theirs)
    if theirs.is_smaller_than(ours):
        one, other, ours, theirs = other, one, theirs, ours
    small = _stills(one, ours, ours.inner_size)
    if ours.is_smaller_than(theirs):
        large = _stills(other, theirs, theirs.inner_size)
        return EncodingClues(enlarged=_is_enlarged(large, small), padded=padded)
    width, height = ours.inner_size
    sizes = {False: (width, height), True: (height, width)}
    is_turned = (width > height) != (theirs.inner_size[0] > theirs.inner_size[1])
    candidates = _turns(_stills(other, theirs, sizes[is_turned]), small)
    upright = min(candidates, key=lambda candidate: np.square(candidate - small).sum())
    error = float(np.median(np.sqrt(np.square(upright - small).mean(axis=(1, 2)))))
    [(likeness, power)] = _beside([upright], small, _MIDDLE_BAND)
    # Where their bits tell nothing, a fainter sign is better than none.
    is_as_rich = not (ours.is_more_compressed_than(theirs) or theirs.is_more_compressed_than(ours))
    if likeness < (_RELATED if is_as_rich else _FAITHFUL):
        return EncodingClues(padded=padded)
    # An encoder drops more of this band than it adds, however many bits it may spend.
    resaved = power < 1 if theirs.bits > ours.bits else power > 1
    close = error < _CLOSE and likeness >= _FAITHFUL
    is_plausible = close or max(ours.bits, theirs.bits) < 3 * min(ours.bits, theirs.bits)
    return EncodingClues(padded=padded, close=close, resaved=resaved and is_plausible)


def _stills(file: BinaryIO, traits: VideoTraits, size: tuple[int, int]) -> _Frames:
    second = int(traits.seconds / 2) if traits.seconds > 2 else 0
    return still_levels(file, traits, [second + moment for moment in _MOMENTS], size)


def _turns(frames: _Frames, like: _Frames) -> list[_Frames]:
    """Those that give them the other frames' shape."""
    (_, height, width), (_, its_height, its_width) = frames.shape, like.shape
    is_turned = (width > height) != (its_width > its_height)
    return [turned(frames, t) for t in TURNS if width == height or swaps_sides(t) == is_turned]


def _is_enlarged(large: _Frames, small: _Frames) -> bool:
    """Scaling either way weakens the finest detail that both can show, so the source has more."""
    likeness, power = max(_beside(_turns(large, small), small, _FINEST_BAND))
    return likeness > _RELATED and power < 0.95


def _beside(
    larger: Iterable[_Frames], small: _Frames, band: tuple[float, float]
) -> Iterator[tuple[float, float]]:
    """For each: how well its details in this band agree, and how many times the power it has."""
    _, height, width = small.shape
    down, across = np.fft.fftfreq(height, 1 / height).round(), np.arange(width // 2 + 1)
    frequency = np.maximum(np.abs(down)[:, None] / height, across / width) * 2
    rows, columns = np.nonzero((frequency >= band[0]) & (frequency <= band[1]))
    ours = _spectrum(small, rows, columns)
    for large in larger:
        if large.shape[1] < height or large.shape[2] < width:
            yield 0, 1
            continue
        theirs = _spectrum(large, down.astype(int)[rows], columns)
        shared = (ours * theirs.conj()).real.sum(axis=1)
        our_power, their_power = (np.square(np.abs(s)).sum(axis=1) + 1e-12 for s in (ours, theirs))
        likeness = np.median(shared / np.sqrt(our_power * their_power))
        yield float(likeness), float(np.median(their_power / our_power))


def _spectrum(
    frames: _Frames, rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[np.complex64]:
    """At these cycles across the frame, and measured from its corner, so the same at any size."""
    _, height, width = frames.shape
    down, across = (np.arange(height) + 0.5) / height, (np.arange(width) + 0.5) / width
    window = np.outer(np.sin(np.pi * down), np.sin(np.pi * across)) ** 2
    shift = np.fft.fftfreq(height)[rows] + np.fft.rfftfreq(width)[columns]
    spectrum = np.fft.rfft2(frames * window.astype(np.float32), norm="forward")[:, rows, columns]
    return np.asarray(spectrum * np.exp(-1j * np.pi * shift), np.complex64)


def _shows_no_more(
    faster: BinaryIO, ours: VideoTraits, slower: BinaryIO, theirs: VideoTraits
) -> bool:
    """Whether the one with more frames has no more different ones, where something moves."""
    for share in _STRETCHES:
        start = share * max(ours.seconds - _COUNTED, 0)
        new, moving = _new_frames(faster, ours, start)
        if new >= _ENOUGH:
            # A camera in poor light repeats frames too, and then a slower copy has lost some.
            their_new, _ = _new_frames(slower, theirs, start)
            is_as_slow = (new - 1) / moving * ours.frame_rate < 1.08 * theirs.frame_rate
            return is_as_slow and new <= 1.05 * their_new + 1
    return False


def _new_frames(file: BinaryIO, traits: VideoTraits, start: float) -> tuple[int, int]:
    """How many frames differ from the last, of how many around which something moves."""
    with opened(file) as container:
        shown = takewhile(lambda item: item.start < start + _COUNTED, playing(container, start))
        frames = np.array([pixels(item.frame, traits, (48, 48)) for item in shown], np.float32)
    if len(frames) < 2:
        return 0, 0
    changes = np.abs(np.diff(frames, axis=0)).max(axis=(1, 2))
    around = np.lib.stride_tricks.sliding_window_view(np.pad(changes, 2), 5).max(axis=1)
    is_moving = around > 8
    return int((changes > _REPEAT * around)[is_moving].sum()), int(is_moving.sum())
