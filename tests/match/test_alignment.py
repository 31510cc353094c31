"""Where a version lies on another, and the words for it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from axdup.media.turns import TURNS, turned
from axdup.model.assets import Assets, Place, Tags
from axdup.review.alignment import align
from axdup.review.differences import asset_words, picture_words, tag_rows
from tests.support.cameras import jpeg
from tests.support.pictures import picture

PHOTO = picture(1)


def captioned(image):
    image = image.copy()
    ImageDraw.Draw(image).text((60, 270), "Midsummer by the lake", "white", font_size=26)
    return image


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.sampled_from(TURNS), st.integers(0, 24), st.sampled_from([0, 30]), st.booleans())
def test_a_spot_of_a_version_is_laid_on_the_same_spot(turn, cut, border, swap):
    def changed(pixels):
        cropped = pixels[2 * cut : 320 - 2 * cut, 3 * cut : 480 - 3 * cut]
        return turned(np.pad(cropped, [(border, border), (0, 0), (0, 0)]), turn, (0, 1))

    version = Image.fromarray(changed(np.asarray(PHOTO)))
    origins = changed(np.dstack(np.meshgrid(np.arange(480), np.arange(320))))
    found = align(jpeg(version), jpeg(PHOTO)) if swap else align(jpeg(PHOTO), jpeg(version))
    matrix = np.vstack([np.reshape(found.matrix, (3, 2)).T, [0, 0, 1]])
    matrix = np.linalg.inv(matrix) if swap else matrix
    for x, y in (50, 60), (version.width - 50, 45), (70, version.height - 50):
        laid = matrix @ [(x + 0.5) / version.width, (y + 0.5) / version.height, 1]
        assert laid[:2] * PHOTO.size - 0.5 == pytest.approx(origins[y, x], abs=0.3)


@pytest.mark.parametrize(
    ("version", "words"),
    [
        (PHOTO, ""),
        (PHOTO.crop((48, 32, 432, 288)).reduce(2), "cropped, half the size"),
        (PHOTO.rotate(90, expand=True), "rotated left"),
        (PHOTO.rotate(-90, expand=True).resize((256, 384)), "rotated right, 80% of the size"),
        (ImageOps.mirror(PHOTO), "mirrored"),
        (ImageOps.expand(PHOTO, 30), "more around the edges"),
        (PHOTO.point(lambda value: value * 0.8), "darker"),
        (PHOTO.point(lambda value: 128 + (value - 128) * 1.6), "other tones or details"),
        (captioned(PHOTO), "has a caption on it"),
        (picture(2), "cannot be aligned"),
    ],
)
def test_the_words_for_a_picture(version, words):
    found = align(jpeg(PHOTO), jpeg(version))
    assert ", ".join(picture_words(found, version.size, PHOTO.size)) == words


def test_the_words_and_rows_for_tags():
    ours = Assets(Tags(rating=5, title="Sea", keywords=("a",), label="Red"))
    theirs = Assets(Tags(place=Place(1, 2), title="Lake", keywords=("a", "b"), label="red"))
    words = ["no place", "fewer keywords", "other title", "has a rating"]
    assert list(asset_words(ours, theirs)) == words
    assert tag_rows(ours, theirs) == [
        ("place", "", "1.00000, 2.00000", False),
        ("rating", "5 of 5", "", True),
        ("keywords", "a", "a, b", False),
        ("title", "Sea", "Lake", True),
    ]
