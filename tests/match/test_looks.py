"""What a scan says of how a version looks, and which of two that stand differently it keeps."""

import os

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from axdup.match.pictures.looks import turn_between
from axdup.media.pictures.fingerprint import fingerprint
from axdup.media.turns import TURNS, turned, undoing
from tests.match.test_keepers import by_folder
from tests.support.cameras import with_exif
from tests.support.helpers import write
from tests.support.keepers import opened, photo, saved, scaled

LOOKS = {
    "blurred": lambda i: saved(i.filter(ImageFilter.GaussianBlur(2)), quality=95),
    "poor quality": lambda i: saved(i, quality=15),
    "enlarged": lambda i: saved(scaled(i, 2), quality=90),
    "only smaller": lambda i: saved(scaled(i, 0.5), quality=70),
}


def test_the_report_says_how_each_version_looks(axdup, root):
    for seed, (words, make) in enumerate(LOOKS.items()):
        original = saved(photo(seed), quality=92)
        write(root, {f"{words}/a.jpg": make(opened(original)), f"{words}/z.jpg": original})
    groups = by_folder(axdup.json("scan", root, "--similar"))
    said = {words: group["a.jpg"].get("looks") for words, group in groups.items()}
    assert said == {words: [words] for words in LOOKS} | {"only smaller": None}


def test_the_upright_one_wins_and_so_does_the_source_of_a_turned_copy(axdup, root):
    stored = [saved(photo(seed, 483, 325), quality=90) for seed in range(6)]
    files = {f"{n}/z.jpg": data for n, data in enumerate(stored)}
    for n, orientation in enumerate((6, 3)):
        files[f"{n}/a.jpg"] = with_exif(stored[n], (483, 325))
        files[f"{n}/z.jpg"] = with_exif(stored[n], (483, 325), orientation=orientation)
    for n, degrees in (2, 90), (3, 180), (4, 270):
        files[f"{n}/a.jpg"] = saved(opened(stored[n]).rotate(degrees, expand=True), quality=98)
    files["5/a.jpg"] = with_exif(saved(scaled(opened(stored[5]), 0.5)), (242, 162), orientation=8)
    write(root, files)
    for n in range(6):
        os.utime(root / f"{n}/a.jpg", (1, 1))
    groups = by_folder(axdup.json("scan", root, "--similar"))
    assert {n: next(iter(group)) for n, group in groups.items()} == dict.fromkeys("012345", "z.jpg")
    assert groups["0"]["z.jpg"]["reason"] == "upright"
    assert groups["0"]["a.jpg"]["lacks"] == ["orientation"]
    assert "orientation" in groups["5"]["a.jpg"]["holds"]


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(0, 3), st.sampled_from(TURNS), st.floats(0.3, 1))
def test_the_turn_between_two_versions_undoes_the_one_that_was_made(seed, turn, share):
    version = Image.fromarray(turned(np.asarray(scaled(photo(seed), share)), turn, (0, 1)))
    ours, theirs = (fingerprint(saved(image), "a.jpg") for image in (version, photo(seed)))
    assert turn_between(ours, theirs) == undoing(turn)
