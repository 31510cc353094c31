"""The close comparison of a version with its keeper."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageDraw

from axdup.media import residue
from axdup.media.closely import compare
from axdup.model.rule import Finding
from tests.support.cameras import with_exif
from tests.support.derived import EDITS, saved, sent, shrunk, with_eyes
from tests.support.pictures import picture

PHOTO = picture(1)
ORIGINAL = saved(PHOTO, quality=94)
SEEN = Image.open(io.BytesIO(ORIGINAL)).convert("RGB")


def found(version, keeper=ORIGINAL):
    return compare(version, "version", keeper, "keeper")


@pytest.mark.parametrize("resample", list(Image.Resampling))
def test_a_smaller_jpeg_is_derived_whatever_the_filter(resample):
    assert found(saved(shrunk(SEEN, 0.6, resample), quality=70)) is Finding.DERIVED


@pytest.mark.parametrize(
    ("kind", "options", "finding"),
    [
        ("JPEG", {"quality": 25}, Finding.DERIVED),
        ("WEBP", {"quality": 70}, Finding.DERIVED),
        ("PNG", {}, Finding.SAME_PIXELS),
    ],
)
def test_a_conversion_is_derived(kind, options, finding):
    assert found(saved(SEEN, kind, **options)) is finding


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_not_derived(name):
    rng = np.random.default_rng(0)
    edited = EDITS[name](SEEN, rng).convert("RGB")
    for version in saved(edited, quality=88), saved(shrunk(edited, 0.7), quality=80):
        assert found(version) not in (Finding.DERIVED, Finding.SAME_PIXELS)


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("grey", Finding.COLOUR),
        ("mirror", Finding.TURNED),
        ("rotate-90", Finding.TURNED),
        ("5% brighter", Finding.TONE),
        ("signature", Finding.SPOT),
    ],
)
def test_the_finding_names_the_edit(name, finding):
    assert found(saved(EDITS[name](SEEN, np.random.default_rng(0)), quality=88)) is finding


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(0, 460), st.integers(0, 312))
def test_a_blink_is_seen_anywhere_and_its_absence_too(seed, x, y):
    photo = picture(seed)
    awake, blinking = (with_eyes(photo, (x, y), shut=shut) for shut in (False, True))
    keeper = saved(awake, quality=94)
    assert found(sent(awake, np.random.default_rng(seed)), keeper) is Finding.DERIVED
    assert found(sent(blinking, np.random.default_rng(seed)), keeper) is Finding.SPOT


def test_a_small_change_is_seen_in_every_band_of_a_large_picture(monkeypatch):
    monkeypatch.setattr(residue, "_BAND_PIXELS", 480 * 40)
    assert found(saved(SEEN, quality=80)) is Finding.DERIVED
    for y in 0, 38, 78, 200, 316:
        marked = SEEN.copy()
        shade = "white" if SEEN.convert("L").getpixel((202, y + 2)) < 128 else "black"
        ImageDraw.Draw(marked).rectangle((200, y, 204, y + 3), shade)
        assert found(saved(marked, quality=80)) is Finding.SPOT, y


@pytest.mark.parametrize(("orientation", "degrees"), [(3, 180), (6, -90), (8, 90)])
def test_a_rotation_may_be_baked_in_or_lost_with_the_tags(orientation, degrees):
    keeper = with_exif(ORIGINAL, PHOTO.size, orientation=orientation)
    upright = shrunk(SEEN.rotate(degrees, expand=True), 0.7)
    assert found(saved(upright, quality=75), keeper) is Finding.DERIVED
    assert found(saved(shrunk(SEEN, 0.7), quality=75), keeper) is Finding.DERIVED
    # Here somebody has set the tag, or the keeper is the one that lost it.
    assert found(with_exif(ORIGINAL, PHOTO.size, orientation=1), keeper) is Finding.TURNED
    assert found(keeper, ORIGINAL) is Finding.TURNED


def test_a_better_version_is_not_derived():
    assert found(ORIGINAL, saved(shrunk(SEEN, 0.9), quality=95)) is Finding.LARGER
    for keeper in saved(SEEN, quality=85), saved(SEEN, quality=25), saved(SEEN, "WEBP"):
        assert found(ORIGINAL, keeper) not in (Finding.DERIVED, Finding.SAME_PIXELS)


def test_an_original_stays_beside_a_keeper_that_was_made_from_it():
    resaved = saved(SEEN, quality=98)
    assert found(ORIGINAL, resaved) is Finding.SOURCE
    assert found(ORIGINAL, saved(shrunk(SEEN, 1.5), quality=92)) is Finding.SOURCE
    assert found(resaved, ORIGINAL) is Finding.DERIVED


def test_colours_are_compared_through_their_profiles():
    plain = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = plain.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    keeper = saved(PHOTO, quality=94, icc_profile=swapped)
    converted = ImageCms.profileToProfile(SEEN, io.BytesIO(swapped), io.BytesIO(plain))
    converted.info.clear()
    assert found(saved(converted, quality=80), keeper) is Finding.DERIVED
    assert found(ORIGINAL, keeper) is Finding.SAME_PIXELS  # it has only lost the profile
    assert found(keeper, ORIGINAL) is Finding.TONE
    assert found(saved(PHOTO, quality=94, icc_profile=plain)) is Finding.SAME_PIXELS


def test_later_frames_count():
    def pages(second):
        return saved(PHOTO, "TIFF", save_all=True, append_images=[picture(second)])

    assert found(pages(2), pages(3)) is Finding.FRAMES
