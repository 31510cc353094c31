"""The compiled reader of block means gives libjpeg's picture, or nothing."""

import io
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from axdup.media.pictures.jpeg_eighth import IS_COMPILED, eighth


@pytest.fixture(autouse=True)
def compiled():
    if not IS_COMPILED:
        assert not os.environ.get("CI"), "CI must have a C compiler"
        pytest.skip("needs a C compiler at install")


def drawn(size, noise, **options):
    rng = np.random.default_rng(size)
    smooth = Image.fromarray(rng.integers(90, 160, (2, 2, 3), np.uint8)).resize(size)
    grain = rng.integers(-noise, noise + 1, (size[1], size[0], 1))
    file = io.BytesIO()
    Image.fromarray((np.asarray(smooth) + grain).astype(np.uint8)).save(file, "JPEG", **options)
    return file.getvalue()


jpegs = st.builds(
    drawn,
    st.tuples(st.integers(64, 200), st.integers(64, 200)),
    st.sampled_from([0, 5, 70]),
    quality=st.sampled_from([20, 75, 95, 100]),
    subsampling=st.integers(0, 2),
    optimize=st.booleans(),
    restart_marker_blocks=st.sampled_from([0, 0, 1, 7]),
)


def opened(data):
    return Image.open(io.BytesIO(data))


def by_libjpeg(data):
    image = opened(data)
    image.draft("RGB", (1, 1))
    return image


def channels(image):
    return np.asarray(image.convert("YCbCr"), np.int16)


@given(jpegs, st.integers(1, 64))
def test_it_gives_libjpegs_picture_and_its_first_rows(data, rows):
    ours = eighth(opened(data), data)
    differences = np.abs(channels(ours) - channels(by_libjpeg(data)))
    assert differences[..., 0].max() <= 2  # both went through RGB
    assert differences.mean() < 2
    top = eighth(opened(data), data, rows)
    assert top.tobytes() == ours.crop((0, 0, ours.width, -(-rows // 8))).tobytes()


@settings(max_examples=300)
@given(jpegs, st.floats(0, 0.999), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_gives_libjpegs_picture_or_nothing(sound, place, junk):
    start = int(place * len(sound))
    data = sound[:start] + junk + sound[start + len(junk) :]
    try:
        image = opened(data)
    except (OSError, Image.DecompressionBombError):
        return
    assert eighth(opened(sound), sound[:start]) is None
    if ours := eighth(image, data):
        try:
            theirs = by_libjpeg(data).convert("L")
        except OSError:  # at a header that the means do not depend on
            assert start < sound.index(b"\xff\xda") + 14
        else:
            assert np.median(np.abs(np.asarray(ours.convert("L"), np.int16) - theirs)) <= 4


@pytest.mark.parametrize("options", [{"progressive": True}, {"keep_rgb": True}])
def test_other_kinds_are_left_to_libjpeg(options):
    data = drawn((64, 64), 5, **options)
    assert eighth(opened(data), data) is None
