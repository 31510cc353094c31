"""Whether a version's sound is its keeper's, second by second."""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from axdup.media.videos.container import opened, origin, picture_stream
from axdup.model.video_rule import SLACK

_RATE = 16_000
_REACH = int(SLACK * _RATE)
SILENT = 3e-4  # as a root mean square; -70 dB
_QUIET = 4e-3  # under which encoders keep little of a waveform
_EDGE = 2048  # samples at the start and the end, where encoders pad and fade
_LOWEST = 60  # Hz. Below this, encoders filter rumble away
_FAITHFUL = 2000  # Hz. Above this, encoders may put noise in place of noise
_MOST_ERROR = 0.12  # of the power below that
_MOST_NEW = 0.01  # of the power, in bands where the keeper has far less
_BAND = 50  # Hz
_LOUDNESS = 2.2  # times; mixing down to one channel changes it by less

_Sound = NDArray[np.float32]  # left and right


def has_its_sound(version: BinaryIO, keeper: BinaryIO) -> bool:
    """Also true of one that is silent throughout. Raises FFmpeg's error if either is broken."""
    silence = np.zeros((2, _RATE), np.float32)
    theirs = chain(_seconds(keeper), repeat(silence))
    before, now = silence, next(theirs)
    is_heard = is_muted = False
    for number, second in enumerate(_seconds(version, _EDGE)):
        after = next(theirs)
        now, after = (np.pad(s, ((0, 0), (0, _RATE - s.shape[1]))) for s in (now, after))
        around = np.hstack([before[:, -_REACH:], now, after[:, :_REACH]])
        start, end = 0 if number else _EDGE, second.shape[1]
        if end - start > _EDGE:
            if _level(second[:, start:]) < SILENT:
                is_muted |= _level(now[:, start:end]) > 5 * _QUIET
            elif _is_in(second[:, start:], around[:, start : end + 2 * _REACH]):
                is_heard = True
            else:
                return False
        before, now = now, after
    return not (is_heard and is_muted)


def plays_whole(file: BinaryIO) -> bool:
    try:
        for _ in _seconds(file):
            pass
    except av.FFmpegError:
        return False
    return True


def _level(sound: _Sound) -> float:
    return float(np.sqrt(np.square(sound).mean()))


def _is_in(second: _Sound, around: _Sound) -> bool:
    """Each channel must be the keeper's on that side, or both of the keeper's mixed."""
    second, around = _without_rumble(second), _without_rumble(around)
    mixed = around.mean(axis=0)
    return all(
        _is_alike(ours, theirs) or _is_alike(ours, mixed)
        for ours, theirs in zip(second, around, strict=True)
    )


def _without_rumble(sound: _Sound) -> _Sound:
    size = 2 * _RATE
    spectrum = np.fft.rfft(sound, size)
    spectrum[:, : 2 * _LOWEST] *= np.linspace(0, 1, 2 * _LOWEST) ** 4
    return np.asarray(np.fft.irfft(spectrum)[:, : sound.shape[1]], np.float32)


def _is_alike(ours: _Sound, around: _Sound) -> bool:
    length = len(ours)
    theirs = around[(start := _best_start(ours, around)) : start + length]
    if _level(ours) < _QUIET:
        return _level(ours) < SILENT or 1 / 4 < _level(theirs) / _level(ours) < 4
    if not 1 / _LOUDNESS < _level(theirs) / _level(ours) < _LOUDNESS:
        return False
    window = np.hanning(length) ** 0.25  # nearly flat, so that a short sound counts anywhere
    our, their = np.fft.rfft(ours * window), np.fft.rfft(theirs * window)
    our_power, their_power = np.square(np.abs(our)), np.square(np.abs(their))
    bands = np.arange(0, len(our), max(1, _BAND * length // _RATE))
    our_bands, their_bands = np.add.reduceat(our_power, bands), np.add.reduceat(their_power, bands)
    new = (our_bands - 2 * _LOUDNESS**2 * their_bands).clip(min=0).sum()
    low = slice(_FAITHFUL * length // _RATE)
    shared = np.abs(np.vdot(our[low], their[low])) ** 2 / (their_power[low].sum() + 1e-12)
    total = our_power.sum()
    return bool(new < _MOST_NEW * total and our_power[low].sum() - shared < _MOST_ERROR * total)


def _best_start(ours: _Sound, around: _Sound) -> int:
    size = 2 * _RATE
    products = np.fft.irfft(np.fft.rfft(around, size) * np.fft.rfft(ours, size).conj())
    so_far = np.append(0, np.square(around, dtype=float).cumsum())
    powers = so_far[len(ours) :] - so_far[: -len(ours)]
    return int(np.argmax(products[: len(powers)] / np.sqrt(powers.clip(min=0) + 1e-6)))


def _seconds(file: BinaryIO, edge: int = 0) -> Iterator[_Sound]:
    """Of its first sound track, from when its picture starts. `edge` is left off its end."""
    pending = np.zeros((2, 0), np.float32)
    for piece in _pieces(file):
        pending = np.hstack([pending, piece])
        while pending.shape[1] >= _RATE + edge:
            yield pending[:, :_RATE]
            pending = pending[:, _RATE:]
    yield pending[:, : max(0, pending.shape[1] - edge)]


def _pieces(file: BinaryIO) -> Iterator[_Sound]:
    with opened(file) as container:
        if not container.streams.audio:
            return
        stream = container.streams.audio[0]
        start = float((stream.start_time or 0) * (stream.time_base or 0))
        delay = round((start - origin(picture_stream(container))) * _RATE)
        for _ in range(delay // _RATE):
            yield np.zeros((2, _RATE), np.float32)
        yield np.zeros((2, max(delay, 0) % _RATE), np.float32)
        resampler = av.AudioResampler("fltp", "stereo", _RATE)
        packets = (packet for packet in container.demux(stream) if packet.size)
        frames = (frame for packet in chain(packets, [None]) for frame in stream.decode(packet))
        for frame in chain(frames, [None]):
            for piece in resampler.resample(frame):
                yield np.asarray(piece.to_ndarray(), np.float32)
