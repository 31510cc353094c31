"""Read a video's first sound track: its figures, and its samples as they play with the picture."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO, NamedTuple, TypeAlias

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from axdup.media.videos.open_video import opened, origin, picture_stream
from axdup.media.videos.payloads import payload_of
from axdup.model.assets import Sound

RATE = 48_000  # at which all sound is compared
SILENT = 3e-4  # as a root mean square; -70 dB

_MEASURED = 1000  # packets, which play for about 20 seconds
# What a bit is worth, beside one of AAC. These are rules of thumb.
_WORTH = {"opus": 1.4, "mp3": 0.75, "ac3": 0.6, "mp2": 0.5}
_ENCODERS = {"opus": "libopus", "vorbis": "libopus"}  # FFmpeg's own for these are experimental
_JITTER = RATE // 30  # samples, by which the time of a packet may be off without a gap being meant
_LONGEST_GAP = 600 * RATE  # a longer jump is a clock that was set anew

Samples: TypeAlias = NDArray[np.float32]  # a row for each channel


class Coding(NamedTuple):
    codec: str
    layout: str
    bit_rate: int
    sound: Sound
    start: float  # in seconds after the picture's
    states_delay: bool  # whether its container can say how late an encoder delivers the sound


def coding_of(file: BinaryIO) -> Coding | None:
    """None if it has no track, or one that is silent throughout."""
    with opened(file) as container:
        if not container.streams.audio:
            return None
        if container.streams.audio[0].codec_context is None:
            return Coding("", "mono", 0, Sound(1, 0, 0), 0, True)
        if _is_silent(container):
            return None
    with opened(file) as container:
        stream = container.streams.audio[0]
        payload, seconds = payload_of(stream), 0.0
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in islice(container.demux(stream), _MEASURED):
                payload.add(bytes(packet))
                seconds += float((packet.duration or 0) * (stream.time_base or 0))
        bit_rate = round(8 * payload.size / seconds) if seconds else stream.bit_rate or 0
        codec = stream.codec_context.codec.canonical_name
        as_aac = round(_WORTH.get(codec, 1) * bit_rate)
        sound = Sound(stream.channels, stream.sample_rate, as_aac, _depth(stream))
        layout = {1: "mono", 2: "stereo"}.get(stream.channels, stream.layout.name)
        start = float((stream.start_time or 0) * (stream.time_base or 0))
        start -= origin(picture_stream(container))
        return Coding(codec, layout, bit_rate, sound, start, container.format.name != "avi")


def _depth(stream: AudioStream) -> int:
    if stream.codec_context.codec.lossy or not stream.format:
        return 0
    return 24 if "24" in stream.codec_context.name else min(stream.format.bits, 32)


def _is_silent(container: InputContainer) -> bool:
    """It is decoded only up to the first sound. What cannot be decoded may hold any."""
    as_floats = av.AudioResampler("fltp")
    try:
        for frame in container.decode(audio=0):
            for piece in as_floats.resample(frame):
                if np.square(piece.to_ndarray()).mean(axis=1).max() > SILENT**2:
                    return False
    except (av.FFmpegError, ValueError):
        return False
    return True


def plays_whole(file: BinaryIO) -> bool:
    try:
        for _ in played(file, "mono", 0):
            pass
    except av.FFmpegError:
        return False
    return True


def played(file: BinaryIO, layout: str, start: float) -> Iterator[Samples]:
    """In pieces, from so many seconds after its picture starts, with silence in any gaps."""
    with opened(file) as container:
        if not container.streams.audio:
            return
        stream = container.streams.audio[0]
        zero, count = origin(picture_stream(container)) + start, 0
        packets = (packet for packet in container.demux(stream) if packet.size)
        frames = (frame for packet in chain(packets, [None]) for frame in stream.decode(packet))
        for piece in _resampled(frames, layout):
            samples = np.asarray(piece.to_ndarray(), np.float32)
            gap = 0 if piece.time is None else round((piece.time - zero) * RATE) - count
            if (count and abs(gap) < _JITTER) or abs(gap) > _LONGEST_GAP:
                gap = 0
            for done in range(0, gap, RATE):
                yield np.zeros((len(samples), min(RATE, gap - done)), np.float32)
            yield samples[:, max(0, -gap) :]
            count += max(0, gap + samples.shape[1])


def compressed(samples: Samples, coding: Coding) -> Samples:
    """As they sound after that coding. Raises ValueError or FFmpeg's error if we cannot do it."""
    encoder = av.CodecContext.create(_ENCODERS.get(coding.codec, coding.codec), "w")
    assert isinstance(encoder, av.AudioCodecContext)
    rates, formats = encoder.codec.audio_rates, encoder.codec.audio_formats
    rate = coding.sound.sample_rate
    encoder.sample_rate = rate if rate in (rates or [rate]) else RATE
    encoder.format = formats[0].name if formats else "fltp"
    encoder.layout, encoder.bit_rate = coding.layout, coding.bit_rate
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", coding.layout)
    frame.sample_rate, frame.pts = RATE, 0
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    decoder = av.CodecContext.create(encoder.codec.canonical_name, "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.extradata, decoder.layout = encoder.extradata, coding.layout
    decoder.sample_rate = encoder.sample_rate
    frames = chain.from_iterable(map(decoder.decode, packets))
    pieces = [piece.to_ndarray() for piece in _resampled(frames, coding.layout)]
    return np.hstack(pieces, dtype=np.float32)


def _resampled(frames: Iterable[av.AudioFrame], layout: str) -> Iterator[av.AudioFrame]:
    resampler = av.AudioResampler("fltp", layout, RATE)
    for frame in chain(frames, [None]):
        yield from resampler.resample(frame)
