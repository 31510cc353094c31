"""A part that is cut from a drawn clip is found where it was cut."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.catalogue.video_store import VideoStore
from axdup.match.versions import Notes
from axdup.match.videos.video_matcher import VideoVerifier
from axdup.media.videos import video_calls
from axdup.model.keeper import Content, Copy
from tests.support.videos import RATE, encoded, scaled, scene

WHOLE = 6 * RATE  # frames

CHANGES = {
    "none": lambda footage: footage,
    "smaller": lambda footage: scaled(footage, (96, 72)),
    "mirrored": lambda footage: footage[:, :, ::-1],
    "rotated": lambda footage: np.rot90(footage, axes=(1, 2)),
}


def outlined(store, folder, data):
    digest = blake3(data).hexdigest()
    (path := folder / f"{digest}.mp4").write_bytes(data)
    store.add_outline(digest, video_calls.outline(str(path), digest))
    return Content(digest, len(data), Copy(str(path), 0), frozenset())


@st.composite
def cuts(draw):
    length = draw(st.integers(round(1.5 * RATE), 4 * RATE))
    first = draw(st.integers(0, WHOLE - length))
    return slice(first, first + length)


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    """Two scenes, each as its footage, its clip, and another take. What is decoded stays stored."""
    folder = tmp_path_factory.mktemp("placing")
    with VideoStore(str(folder)) as store:
        outline, scenes = partial(outlined, store, folder), []
        for seed in 0, 500:
            footage = scene(seed, WHOLE / RATE)
            other = scene(seed + 1, WHOLE / RATE, background=seed)
            scenes.append((footage, outline(encoded(footage)), outline(encoded(other))))
        yield SimpleNamespace(
            scenes=scenes, outline=outline, verifier=VideoVerifier(store, Notes())
        )


@settings(max_examples=8)
@given(
    number=st.integers(0, 1),
    cut=cuts(),
    change=st.sampled_from(list(CHANGES)),
    rate=st.sampled_from([RATE, 15, 30]),
)
def test_a_part_is_placed_in_its_clip_and_not_in_another_take(takes, number, cut, change, rate):
    footage, whole, other_take = takes.scenes[number]
    part = takes.outline(encoded(CHANGES[change](footage[cut]), crf=26, rate=rate, key_seconds=10))
    match = takes.verifier.verify(whole, part)
    assert match and match.kind == "part-of"
    assert match.start == pytest.approx(cut.start / RATE, abs=0.2)
    assert takes.verifier.verify(other_take, part) is None
