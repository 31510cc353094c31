"""How versions differ, as the cards and the large view say and draw it."""

import json
import re

import pytest
from PIL import ImageOps
from playwright.sync_api import expect

from tests.match.test_looks import LOOKS
from tests.support import videos
from tests.support.cameras import with_exif
from tests.support.helpers import Axdup, write
from tests.support.keepers import opened, photo, saved, scaled
from tests.support.reviewing import reviewing
from tests.web.browsing import page_of
from tests.web.test_review_viewer import group, likeness, looking_at, shown

ORIGINAL, STORED = saved(photo(1), quality=92), saved(photo(2), quality=90)
VERSIONS = {words: LOOKS[words] for words in ("blurred", "poor quality", "enlarged")} | {
    "black and white": lambda image: saved(ImageOps.grayscale(image), quality=92)
}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("differences")
    root, axdup, footage = folder / "photos", Axdup(folder / "state"), videos.scene(1, 4)
    small = saved(scaled(opened(STORED), 0.5), quality=90)
    write(root, {f"{words}.jpg": make(opened(ORIGINAL)) for words, make in VERSIONS.items()})
    write(root, {"original.jpg": ORIGINAL, "sideways.jpg": STORED})
    write(root, {"tagged.jpg": with_exif(small, (240, 160), orientation=6)})
    report, second = axdup.json("scan", root, "--similar"), len(footage) // 4
    clips = {
        "film.mp4": videos.encoded(footage),
        "early.mp4": videos.encoded(footage[:second]),
        "late.mp4": videos.encoded(footage[2 * second :]),
    }
    trims = {"early": {"seconds": 1, "start": 0}, "late": {"seconds": 2, "start": 2}}
    report["groups"].append(group(root, "part-of", clips, film={"seconds": 4}, **trims))
    (file := folder / "report.json").write_text(json.dumps(report))
    with reviewing(axdup, "--no-browser", "--report", file) as review, page_of(review) as page:
        yield page


@pytest.mark.parametrize("words", VERSIONS)
def test_a_version_is_described_as_a_person_would(page, words):
    card = page.locator(".card").filter(has=page.get_by_label(f"Large view of {words}.jpg"))
    expect(card.locator(".looks")).to_contain_text(words)
    with looking_at(page, f"{words}.jpg"):
        size = ", twice the size" if words == "enlarged" else ""
        expect(page.locator(".words b")).to_have_text(words + size)


def test_a_keeper_that_lost_its_orientation_tag_is_drawn_upright(page):
    with looking_at(page, "sideways.jpg"):
        expect(page.locator("#viewer .verdict b")).to_have_text("Suggested keeper")
        keeper, box = shown(page), page.locator("#stage img").bounding_box()
        assert box["height"] == pytest.approx(1.5 * box["width"], rel=0.02)
        page.keyboard.press("ArrowRight")
        assert likeness(keeper, shown(page)) > 0.9


def test_each_trim_opens_on_its_own_first_frame_and_keys_work_after_the_slider(page):
    picture, name = page.locator("#stage img"), page.locator("#viewer .name")
    with looking_at(page, "late.mp4"):
        expect(picture).to_have_attribute("src", re.compile("/2/large/0$"))
        names = ["0:04film.mp4", "0:01early.mp4", "0:02late.mp4"]
        expect(page.locator(".strip-name")).to_have_text(names)
        page.keyboard.press("ArrowLeft")
        expect(picture).to_have_attribute("src", re.compile("/1/large/0$"))
        page.get_by_role("slider").click(position={"x": 100, "y": 5})
        page.keyboard.press("ArrowLeft")
        expect(name).to_have_text("film.mp4")
        page.get_by_role("slider").press("s")
        expect(page.locator("#stage .pane")).to_have_count(2)
