"""A version goes only if its sound differs from its keeper's as compressing that would."""

import io

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.media.videos.compare_sound import sound_finding
from axdup.media.videos.outline import outline
from axdup.media.videos.video_assets import assets
from axdup.model.assets import holds
from axdup.model.video_rule import VideoFinding, has_same_streams
from tests.support.videos import encoded, opened, scene

RATE, SECONDS = 48_000, 1.6
FOOTAGE = scene(1, SECONDS, (64, 48))
PICTURE = encoded(FOOTAGE)
TRAITS = outline(io.BytesIO(PICTURE)).traits
TIMES = np.arange(round(SECONDS * RATE)) / RATE


def noise(seed):
    """Mostly low, as a street's is."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=(2, len(TIMES))))
    wave = np.fft.irfft(spectrum / (300 + np.arange(spectrum.shape[1])) ** 0.7)
    return 0.05 * wave / wave.std()


STREET = noise(1)
NOTE = np.tile(0.1 * np.sin(2 * np.pi * 440 * TIMES), (2, 1))


def film(wave, codec="aac", container="mov", *, bits=96_000, late=0, picture=PICTURE):
    file, layout = io.BytesIO(), "stereo" if len(wave) == 2 else "mono"
    with av.open(file, "w", container) as output, opened(picture) as source:
        video = output.add_stream_from_template(source.streams.video[0])
        options = {"aac_coder": "fast"} if codec == "aac" else {}
        audio = output.add_stream(codec, RATE, options, layout=layout, bit_rate=bits)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(wave, np.float32), "fltp", layout)
        frame.sample_rate, frame.pts = RATE, round(late * RATE)
        for packet in source.demux():
            if packet.size:
                packet.stream = video
                output.mux(packet)
        output.mux([*audio.encode(frame), *audio.encode()])
    return file.getvalue()


def heard(data):
    with opened(data) as source:
        frames = [frame.to_ndarray() for frame in source.decode(audio=0)]
    return np.hstack(frames)[:, : len(TIMES)]


def finding(version, keeper):
    return sound_finding(io.BytesIO(version), io.BytesIO(keeper), TRAITS, TRAITS)


def during(start, end, gain):
    return np.where((start <= TIMES) & (end > TIMES), gain, 1)


KEEPER = film(STREET)
KEPT = heard(KEEPER)
BLEEP = 0.05 * np.sin(2 * np.pi * 3000 * TIMES) * (1 - during(0.6, 0.8, 0))


@pytest.mark.parametrize(
    ("wave", "codec", "container", "bits"),
    [
        (KEPT, "aac", "mp4", 48_000),
        (KEPT, "aac", "mp4", 256_000),
        (KEPT, "libopus", "matroska", 64_000),
        (KEPT, "libmp3lame", "matroska", 128_000),
        (KEPT.mean(axis=0, keepdims=True), "aac", "mp4", 48_000),
        (KEPT.sum(axis=0, keepdims=True) * 0.5**0.5, "aac", "mp4", 48_000),
        (KEPT * 0, "aac", "mp4", 48_000),
    ],
)
def test_compressed_sound_is_the_keepers(wave, codec, container, bits):
    assert finding(film(wave, codec, container, bits=bits), KEEPER) is None


EDITS = {
    "louder": (KEPT * 1.2, VideoFinding.LEVEL),
    "ducked": (KEPT * during(0.6, 1, 0.5), VideoFinding.LEVEL),
    "one side muted": (KEPT * [[1], [0]], VideoFinding.SILENCE),
    "cut short": (KEPT[:, : -RATE // 4], VideoFinding.SILENCE),
    "sides swapped": (KEPT[::-1], VideoFinding.SOUND),
    "bleep": (KEPT + BLEEP, VideoFinding.SOUND),
    "patched": (np.where(during(0.6, 0.8, 0), KEPT, noise(2)), VideoFinding.SOUND),
    "late": (np.roll(KEPT, RATE // 10, axis=1), VideoFinding.SOUND_MOVED),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edited_sound_is_not(edit):
    wave, expected = EDITS[edit]
    assert finding(film(wave), KEEPER) == expected


@pytest.mark.parametrize("wave", [STREET, NOTE], ids=["street", "note"])
@pytest.mark.parametrize("late", [0.2, -0.2])
def test_the_same_packets_at_another_time_are_not(wave, late):
    moved, keeper = film(wave, late=late), film(wave)
    assert not has_same_streams(outline(io.BytesIO(moved)), outline(io.BytesIO(keeper)))
    assert finding(moved, keeper) is not None


def test_the_sound_must_follow_a_picture_that_comes_later():
    late = encoded(np.concatenate([FOOTAGE[:1].repeat(4, axis=0), FOOTAGE[:-4]]))
    assert finding(film(KEPT, picture=late), KEEPER) == VideoFinding.SOUND_MOVED
    assert finding(film(KEPT[:, : -RATE // 5], picture=late, late=0.2), KEEPER) is None


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.floats(0, SECONDS - 0.2), st.booleans())
def test_a_fifth_of_a_second_muted_shows_anywhere_and_in_either(start, is_in_keeper):
    pair = film(KEPT * during(start, start + 0.2, 0)), KEEPER
    assert finding(*(pair[::-1] if is_in_keeper else pair)) == VideoFinding.SILENCE


@pytest.mark.parametrize(("codec", "bits"), [("pcm_s24le", 0), ("aac", 320_000)])
def test_better_sound_from_the_same_source_stays(codec, bits):
    version, keeper = film(STREET, codec, bits=bits), film(STREET, bits=128_000)
    assert finding(version, keeper) == VideoFinding.BETTER_SOUND
    assert finding(keeper, version) is None


def test_deeper_sound_is_an_asset():
    deep, shallow, lossy = (
        assets(io.BytesIO(film(NOTE, codec))) for codec in ("pcm_s24le", "pcm_s16le", "aac")
    )
    assert holds(deep, shallow) == holds(shallow, lossy) == ("better sound",)
    assert holds(shallow, deep) == holds(lossy, shallow) == ()


def test_the_same_packets_with_a_gain_in_their_header_are_louder():
    keeper = film(NOTE, "libopus", "matroska")
    gain = keeper.index(b"OpusHead") + 17
    louder = keeper[:gain] + b"\6" + keeper[gain + 1 :]
    assert not has_same_streams(outline(io.BytesIO(louder)), outline(io.BytesIO(keeper)))
    assert finding(louder, keeper) == VideoFinding.LEVEL


@pytest.mark.parametrize(
    "wave", [STREET / 80, [0.1 * np.sin(2 * np.pi * 5000 * TIMES)]], ids=["quiet room", "whistle"]
)
def test_a_muted_moment_shows_in_any_sound(wave):
    assert finding(film(wave * during(0.6, 0.8, 0)), film(np.array(wave))) == VideoFinding.SILENCE
