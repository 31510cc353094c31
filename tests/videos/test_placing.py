"""A part that is cut from a drawn clip is found where it was cut."""

import numpy as np
import pytest
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.catalogue.videos import VideoStore
from axdup.match.videos.matching import VideoVerifier
from axdup.media.videos import worker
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
    store.add_outline(digest, worker.outline(str(path), digest))
    return Content(digest, len(data), Copy(str(path), 0), frozenset())


@st.composite
def cuts(draw):
    length = draw(st.integers(round(1.5 * RATE), 4 * RATE))
    first = draw(st.integers(0, WHOLE - length))
    return slice(first, first + length)


@settings(max_examples=8)
@given(
    seed=st.integers(0, 1000),
    cut=cuts(),
    change=st.sampled_from(list(CHANGES)),
    rate=st.sampled_from([RATE, 15, 30]),
)
def test_a_part_is_placed_in_its_clip_and_not_in_another_take(
    tmp_path_factory, seed, cut, change, rate
):
    folder, footage = tmp_path_factory.mktemp("placing"), scene(seed, WHOLE / RATE)
    files = (
        encoded(footage),
        encoded(scene(seed + 1, WHOLE / RATE, background=seed)),
        encoded(CHANGES[change](footage[cut]), crf=26, rate=rate, key_seconds=10),
    )
    with VideoStore(str(folder)) as store:
        whole, other_take, part = (outlined(store, folder, data) for data in files)
        verifier = VideoVerifier(store)
        match = verifier.verify(whole, part)
        assert match and match.kind == "part-of"
        assert match.start == pytest.approx(cut.start / RATE, abs=0.2)
        assert verifier.verify(other_take, part) is None
