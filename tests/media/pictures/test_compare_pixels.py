"""The close comparison of a version with its keeper."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageDraw, ImageEnhance

from axdup.media.pictures import jpeg_blocks, quantisation
from axdup.media.pictures.compare_pixels import compare
from axdup.model.rule import Finding
from tests.support.cameras import with_exif
from tests.support.derived import (
    EDITS,
    by_ffmpeg,
    exposure,
    paper,
    saved,
    sent,
    shrunk,
    with_eyes,
)
from tests.support.keepers import opened
from tests.support.pictures import picture

PHOTO = picture(1)
ORIGINAL = saved(PHOTO, quality=94)
SEEN = opened(ORIGINAL)
SCENE = picture(2).crop((0, 0, 320, 240))
GOING = Finding.DERIVED, Finding.SAME_PIXELS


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
        ("AVIF", {"quality": 60}, Finding.DERIVED),
        ("HEIF", {"quality": 50}, Finding.DERIVED),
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
        assert found(version) not in GOING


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
    assert found(sent(opened(keeper), np.random.default_rng(seed)), keeper) is Finding.DERIVED
    assert found(sent(blinking, np.random.default_rng(seed)), keeper) is Finding.SPOT


def test_a_small_change_is_seen_in_every_part_of_a_large_picture(monkeypatch):
    monkeypatch.setattr(quantisation, "_SAMPLE", 300)
    monkeypatch.setattr(quantisation, "_BATCH", 500)
    assert found(saved(SEEN, quality=80)) is Finding.DERIVED
    for y in 0, 38, 78, 200, 316:
        marked = SEEN.copy()
        shade = "white" if SEEN.convert("L").getpixel((202, y + 2)) < 128 else "black"
        ImageDraw.Draw(marked).rectangle((200, y, 204, y + 3), shade)
        assert found(saved(marked, quality=80)) is Finding.SPOT, y


@pytest.mark.parametrize("noise", [1, 3, 10])
@pytest.mark.parametrize(
    ("kind", "better", "worse"),
    [
        ("JPEG", {"quality": 95}, {"quality": 95}),
        ("JPEG", {"quality": 92}, {"quality": 60}),
        ("JPEG", {"quality": 70}, {"quality": 70}),
        ("PNG", {"compress_level": 0}, {"compress_level": 0}),
    ],
)
def test_another_exposure_stays_whichever_is_the_keeper(noise, kind, better, worse):
    rng = np.random.default_rng(noise)
    one, other = (
        saved(exposure(SCENE, noise, rng), kind, **options) for options in (better, worse)
    )
    assert found(other, one) not in GOING
    assert found(one, other) not in GOING


@pytest.mark.parametrize("share", [0.5, 0.8])
@pytest.mark.parametrize(
    ("kind", "options"), [("JPEG", {"quality": 70}), ("PNG", {}), ("WEBP", {"quality": 85})]
)
def test_a_small_copy_goes_only_beside_its_own_exposure(share, kind, options):
    rng = np.random.default_rng(0)
    own, other = (saved(exposure(SCENE, 4, rng), quality=94) for _ in range(2))
    version = saved(shrunk(opened(own), share), kind, **options)
    assert found(version, own) is Finding.DERIVED
    assert found(version, other) not in GOING


@pytest.mark.parametrize("share", [1, 0.6])
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_papers_that_differ_in_a_tiny_digit_stay(kind, share):
    eight, six = (saved(paper(digit), kind, quality=92) for digit in "86")
    assert found(saved(shrunk(opened(eight), share), quality=70), eight) is Finding.DERIVED
    assert found(saved(shrunk(opened(six), share), quality=70), eight) is Finding.SPOT
    assert found(six, eight) is Finding.SPOT


@pytest.mark.parametrize("share", [1, 0.8])
def test_a_copy_that_was_sent_twice_goes_unless_it_was_retouched_between(share):
    first = opened(saved(shrunk(SEEN, 0.7), quality=65))
    retouched = EDITS["faint retouch"](first, np.random.default_rng(0))
    assert found(saved(shrunk(first, share), quality=80)) is Finding.DERIVED
    assert found(saved(shrunk(retouched, share), quality=80)) not in GOING


@pytest.mark.parametrize("quality", [85, 95])
@pytest.mark.parametrize("kind", ["JPEG", "WEBP"])
def test_a_small_copy_of_an_exposure_with_the_faintest_noise_stays(kind, quality):
    rng = np.random.default_rng(quality)
    own, other = (saved(exposure(SCENE, 1, rng), quality=quality) for _ in range(2))
    version = saved(shrunk(opened(own), 0.5), kind, quality=75)
    assert found(version, own) is Finding.DERIVED
    assert found(version, other) not in GOING


@pytest.mark.parametrize("share", [0.4, 0.41, 0.42, 0.43])
def test_a_digit_that_was_shrunk_to_two_pixels_counts(share):
    eight, six = (saved(paper(digit), quality=92) for digit in "86")
    small = shrunk(opened(six), share, Image.Resampling.BILINEAR)
    assert found(saved(small, quality=65), eight) is Finding.SPOT


def test_a_faint_retouch_that_is_less_than_a_webps_errors_stays():
    retouched = EDITS["faint retouch"](SEEN, np.random.default_rng(0))
    assert found(saved(shrunk(retouched, 0.5), "WEBP", quality=60)) not in GOING


def test_the_quality_and_filter_of_a_large_webp_are_found():
    keeper = saved(exposure(picture(3, 900, 700), 6, np.random.default_rng(0)), quality=94)
    small = shrunk(opened(keeper), 0.8, Image.Resampling.LANCZOS)
    assert found(saved(small, "WEBP", quality=80), keeper) is Finding.DERIVED


@pytest.mark.parametrize("orientation", [1, 6])
def test_ffmpegs_copy_goes_only_beside_its_own_exposure(orientation):
    rng = np.random.default_rng(0)
    own, other = (saved(exposure(PHOTO, 1, rng), quality=92) for _ in range(2))
    version = by_ffmpeg(own, 300, 4)
    if orientation != 1:
        tagged = (with_exif(one, PHOTO.size, orientation=6) for one in (version, own, other))
        version, own, other = tagged
    assert found(version, own) is Finding.DERIVED
    assert found(version, other) not in GOING


def test_an_encoders_quick_arithmetic_may_err_in_a_few_waves():
    """As ImageMagick's does, by about these amounts."""
    small, errors = np.asarray(shrunk(SEEN, 0.6)), np.zeros(64, np.float32)
    errors[1:4] = -1.7, -0.9, 1.8
    pattern = np.tile(jpeg_blocks.pixels_of(errors)[0], (24, 36))[..., None]
    dither = np.random.default_rng(0).random(small.shape)
    erring = Image.fromarray((small + pattern + dither).clip(0, 255).astype(np.uint8))
    assert found(saved(erring, quality=80)) is Finding.DERIVED


def test_an_encoder_may_round_down_to_save_bits():
    small = np.asarray(shrunk(SEEN, 0.6).convert("L"))
    steps = jpeg_blocks.jpeg_channels(saved(SEEN, quality=70))[0].steps
    plane = jpeg_blocks.Blocks(small)
    waves = jpeg_blocks.waves(plane[np.arange(plane.count)])
    waves[:, 1:] = (np.trunc(waves / steps) * steps)[:, 1:]
    pixels = jpeg_blocks.pixels_of(waves).reshape(24, 36, 8, 8).swapaxes(1, 2).reshape(small.shape)
    thrifty = Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
    assert found(saved(thrifty, quality=70), saved(SEEN.convert("L"), "PNG")) is Finding.DERIVED


def test_a_version_that_is_too_plain_to_show_its_descent_stays():
    blank = Image.new("RGB", (480, 320), (90, 120, 200))
    assert found(saved(shrunk(blank, 0.5), quality=70), saved(blank, quality=94)) is Finding.TINY


@settings(max_examples=12)
@given(st.integers(33, 70), st.integers(33, 70), st.integers(0, 2), st.booleans())
def test_a_jpegs_channels_are_read_as_they_are_stored(width, height, subsampling, progressive):
    """Each wave must be near a multiple of its step, even where the decoder clips it."""
    harsh = ImageEnhance.Contrast(picture(width, width, height)).enhance(4)
    data = saved(harsh, quality=40, subsampling=subsampling, progressive=progressive)
    for channel in jpeg_blocks.jpeg_channels(data):
        plane, steps, *_ = channel.dimmed or channel
        whole = jpeg_blocks.Blocks(plane[: len(plane) // 8 * 8, : plane.shape[1] // 8 * 8])
        waves = jpeg_blocks.waves(whole[np.arange(whole.count)] - 128)
        assert np.abs(waves - jpeg_blocks.rounded(waves, steps)).max() <= 4  # half a level, 8 times


@pytest.mark.parametrize(("orientation", "degrees"), [(3, 180), (6, -90), (8, 90)])
def test_a_rotation_may_be_baked_in_or_lost_with_the_tags(orientation, degrees):
    keeper = with_exif(ORIGINAL, PHOTO.size, orientation=orientation)
    upright = shrunk(SEEN.rotate(degrees, expand=True), 0.7)
    assert found(saved(upright, quality=75), keeper) is Finding.DERIVED
    assert found(saved(shrunk(SEEN, 0.7), quality=75), keeper) is Finding.DERIVED
    tagged = with_exif(saved(shrunk(SEEN, 0.7), quality=75), PHOTO.size, orientation=orientation)
    assert found(tagged, keeper) is Finding.DERIVED
    # Here somebody has set the tag, or the keeper is the one that lost it.
    assert found(with_exif(ORIGINAL, PHOTO.size, orientation=1), keeper) is Finding.TURNED
    assert found(keeper, ORIGINAL) is Finding.TURNED


def test_a_better_version_is_not_derived():
    assert found(ORIGINAL, saved(shrunk(SEEN, 0.9), quality=95)) is Finding.LARGER
    for keeper in saved(SEEN, quality=85), saved(SEEN, quality=25), saved(SEEN, "WEBP"):
        assert found(ORIGINAL, keeper) not in GOING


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
