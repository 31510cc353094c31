"""`--thorough`, on drawn pictures."""

import os
from functools import partial
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

import axdup as library
from axdup.match.inside.feature_index import FeatureIndex
from axdup.match.inside.overlap import find_overlap
from axdup.media.pictures import picture_calls
from axdup.media.pictures.find_features import find_features
from axdup.model.local_features import Features
from tests.match.test_similar import dng
from tests.support.formats import saved
from tests.support.helpers import groups_in, snapshot, write
from tests.support.pictures import picture

_SLANT = [(130, 90), (500, 120), (470, 380), (90, 330)]


def jpeg(image):
    return saved(image, "JPEG", quality=85)


def lettered(size, lines):
    image = Image.new("RGB", size, "white")
    for line in lines:
        words = f"{line * 7919} Likes, and {line**3} more said so"
        ImageDraw.Draw(image).text((12, 30 * line), words, "black", font_size=20)
    return image


def screenshot(photo):
    screen = lettered((360, 720), [*range(6), *range(15, 24)])
    screen.paste(photo.resize((360, 240)), (0, 200))
    return screen


def photographed(photo):
    corners = np.float32([(0, 0), (480, 0), (480, 320), (0, 320)])
    warp = cv2.getPerspectiveTransform(corners, np.float32(_SLANT))
    drawn = cv2.warpPerspective(np.asarray(photo), warp, (600, 450), borderValue=(40, 30, 20))
    return Image.fromarray(drawn)


def story(photo):
    tall = photo.crop((200, 0, 380, 320)).resize((360, 640)).point(lambda x: 255 * (x / 255) ** 0.7)
    tall.paste(lettered((360, 70), range(2)), (0, 400))
    return tall


def collage(photos, cell=(240, 160)):
    sheet = Image.new("RGB", (2 * cell[0], len(photos) // 2 * cell[1]))
    for place, photo in enumerate(photos):
        sheet.paste(ImageOps.fit(photo, cell), (place % 2 * cell[0], place // 2 * cell[1]))
    return sheet


def inside_in(report):
    groups = [group["files"] for group in report["groups"] if group["kind"] == "inside"]
    return sorted([os.path.basename(file["path"]) for file in files] for files in groups)


def test_each_kind_is_found_with_its_photo_first_and_outlined(axdup, root):
    photo = picture(1)
    images = {
        "crop.jpg": photo.crop((48, 160, 240, 288)),
        "print.jpg": photographed(photo),
        "screen.jpg": screenshot(photo),
        "story.jpg": story(photo),
        "z.jpg": photo,
        "stranger.jpg": picture(2),
    }
    write(root, {name: jpeg(image) for name, image in images.items()})
    before = snapshot(root)
    report = axdup.json("scan", root, "--thorough")
    assert inside_in(report) == [["z.jpg", "crop.jpg", "print.jpg", "screen.jpg", "story.jpg"]]
    (group,) = report["groups"]
    assert group["reclaimable_bytes"] == 0 and snapshot(root) == before
    _, crop, printed, screen, _ = (file.get("outline") for file in group["files"])
    assert np.allclose(printed, np.divide(_SLANT, (600, 450)), atol=0.01)
    assert np.allclose(screen[::2], [(0, 200 / 720), (1, 440 / 720)], atol=0.01)
    assert np.allclose(crop[::2], [(-0.25, -1.25), (2.25, 1.25)], atol=0.03)


@pytest.mark.parametrize("cell", [(240, 160), (200, 200)])
def test_a_collage_does_not_join_its_photos(axdup, root, cell):
    photos = [picture(seed) for seed in range(4)]
    write(root, {f"{number}.jpg": jpeg(photo) for number, photo in enumerate(photos)})
    write(root, {"all.jpg": jpeg(collage(photos, cell))})
    found = inside_in(axdup.json("scan", root, "--thorough"))
    assert found == [[f"{number}.jpg", "all.jpg"] for number in range(4)]


def stamped(seed, side, place):
    image = picture(seed)
    image.paste(picture(99).resize((side, side)), place)
    return image


@pytest.mark.parametrize(
    "pair",
    [
        lambda: (stamped(1, 150, (20, 20)), stamped(2, 100, (300, 200))),
        lambda: (screenshot(picture(1)), screenshot(picture(2)).crop((0, 0, 360, 500))),
        lambda: (
            lettered((400, 600), range(20)),
            lettered((400, 600), range(9)).crop((0, 0, 300, 260)),
        ),
        lambda: (picture(1).crop((0, 0, 320, 240)), picture(1).crop((100, 20, 420, 260))),
    ],
    ids=["logo", "phone", "text", "panorama"],
)
def test_what_different_pictures_share_matches_nothing(pair):
    one, other = (find_features(jpeg(image), "a.jpg") for image in pair())
    assert FeatureIndex([one, other]).pairs() == {(0, 1)}
    assert find_overlap({"one": one, "other": other}) is None


def test_screenshots_of_different_photos_stay_apart_and_each_finds_its_photo(axdup, root):
    for seed in 1, 2:
        screen = lettered((360, 720), [*range(9), *range(15, 24)])
        screen.paste(picture(seed).resize((240, 160)), (20, 280))
        write(root, {f"{seed}.jpg": jpeg(picture(seed)), f"{seed}s.jpg": jpeg(screen)})
    write(root, {"1.dng": dng(picture(1))})  # for which its JPEG stands
    report = axdup.json("scan", root, "--thorough")
    assert sorted(groups_in(report, root)) == [["1.jpg", "1s.jpg"], ["2.jpg", "2s.jpg"]]


def test_features_are_kept_until_their_derivation_changes(tmp_path, root, monkeypatch):
    write(root, {"a.jpg": jpeg(picture(1)), "b.jpg": jpeg(screenshot(picture(1)))})
    decoded, features = [], picture_calls.features
    monkeypatch.setattr(picture_calls, "features", lambda *f: decoded.append(f) or features(*f))
    scan = partial(library.scan, root, thorough=True, state=tmp_path / "state")
    first = scan().groups
    write(root, {"c.jpg": jpeg(Image.new("RGB", (64, 64)))})
    assert scan().groups == first != () and len(decoded) == 2
    monkeypatch.setattr("axdup.catalogue.feature_store.FEATURES_DERIVATION", "later")
    os.remove(root / "c.jpg")
    os.utime(root / "a.jpg", (1, 1))
    assert scan().groups == first and len(decoded) == 4


@pytest.mark.parametrize("size", [(1, 1), (3000, 2)])
def test_a_picture_with_no_room_for_features_has_none(size):
    features = find_features(jpeg(Image.new("RGB", size)), "a.jpg")
    assert (
        not features.codes and FeatureIndex([features]).pairs() == FeatureIndex([]).pairs() == set()
    )


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.sets(st.integers(0, 9), max_size=2), max_size=8), st.integers(0, 999))
def test_the_index_pairs_the_pictures_that_share_a_patch(patches, seed):
    rng = np.random.default_rng(seed)
    codes = rng.random((10, 30, 128)) < 0.5
    # Beyond this, a feature keeps only some of its likes.
    patches = [[p for p in own if sum(p in x for x in patches) <= 4] for own in patches]

    def features(own):
        bits = np.concatenate([*codes[own], rng.random((50, 128)) < 0.5])
        noisy = np.packbits(bits ^ (rng.random(bits.shape) < 0.04), axis=1)
        return Features(noisy.tobytes(), np.ones((len(bits), 4), "<f2").tobytes(), b"")

    pairs = combinations(enumerate(patches), 2)
    expected = {(one, other) for (one, ours), (other, theirs) in pairs if set(ours) & set(theirs)}
    assert FeatureIndex(map(features, patches)).pairs() == expected
