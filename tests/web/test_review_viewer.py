"""The large view, in a real browser."""

import io
import json
from contextlib import contextmanager

import numpy as np
import pytest
from blake3 import blake3
from PIL import Image, ImageOps
from playwright.sync_api import expect

from axdup.media import previews
from axdup.media.videos import video_calls
from tests.match.test_similar import dng
from tests.support import videos
from tests.support.helpers import Axdup, wait_for, write
from tests.support.keepers import photo, saved, xmp
from tests.support.long_report import write_report
from tests.support.pictures import picture
from tests.support.raw import dng_with_preview
from tests.support.reviewing import jpeg, reviewing
from tests.web.browsing import page_of

PHOTO, SENSED = picture(1), photo(2)
CROP = PHOTO.crop((48, 32, 432, 288)).reduce(2)
TURNED = ImageOps.mirror(PHOTO).rotate(90, expand=True)


def group(root, kind, files, **more):
    """As a scan would report it. `more` has further fields, by the stem of a name."""
    write(root, files)
    members = [
        {"path": str(root / name), "size": len(data), "keep": not place, "kind": kind}
        | {"digest": blake3(data).hexdigest(), **more.get(name.partition(".")[0], {})}
        for place, (name, data) in enumerate(files.items())
    ]
    return {"kind": kind, "digest": members[0]["digest"], "reclaimable_bytes": 1, "files": members}


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    root, footage = folder / "photos", videos.scene(1, 4)
    versions = {
        "whole.jpg": saved(PHOTO, quality=95, xmp=xmp(label="Red")),
        "crop.jpg": saved(CROP, quality=95, xmp=xmp(rating=5)),
        "turned.png": saved(TURNED, "PNG"),
    }
    raws = {
        "tiny.dng": dng_with_preview(SENSED, SENSED.resize((96, 64))),
        "none.dng": dng(SENSED),
        "camera.dng": dng_with_preview(SENSED, SENSED.resize((96, 64)).resize((480, 320))),
    }
    clips = {
        "film.mp4": videos.encoded(footage),
        "clip.mkv": videos.encoded(footage[len(footage) // 2 :], "mkv"),
    }
    groups = [
        group(root, "same-photo", versions),
        group(root, "same-photo", raws),
        group(root, "part-of", clips, film={"seconds": 4}, clip={"seconds": 2, "start": 2}),
        group(root, "same-photo", {f"many{n}.jpg": jpeg(3, 300 - 3 * n) for n in range(15)}),
    ]
    axdup = Axdup(folder / "state")
    write_report(file := folder / "report.json", root, 0)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"groups": groups}))
    with reviewing(axdup, "--no-browser", "--report", file) as running:
        yield running


@pytest.fixture(scope="module")
def page(review):
    """All the tests share it, since a page is slow to open."""
    with page_of(review, has_touch=True) as page:
        yield page


@contextmanager
def looking_at(page, name, width=900, height=640):
    page.set_viewport_size({"width": width, "height": height})
    page.get_by_label(f"Large view of {name}").click()
    try:
        yield
    finally:
        page.evaluate("document.getElementById('viewer').close()")
        wait_for(lambda: not page.evaluate("history.state?.covered"), seconds=20)


def shown(page, pane=0):
    """The middle of what is on the screen, in grey."""
    expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")
    image = Image.open(io.BytesIO(page.locator("#stage .pane").nth(pane).screenshot()))
    x, y = image.width // 2, image.height // 2
    return np.asarray(image.convert("L").crop((x - 100, y - 80, x + 100, y + 80)), float)


def likeness(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


def test_a_cropped_or_turned_version_shows_the_same_spot_when_zoomed(page):
    with looking_at(page, "whole.jpg"):
        fitted = shown(page)
        for key in "+", "Shift+ArrowLeft", "ArrowUp":
            page.keyboard.press(key)
        spot = shown(page)
        assert likeness(spot, fitted) < 0.8
        for _ in "crop", "turned":
            page.keyboard.press("ArrowRight")
            assert likeness(spot, shown(page)) > 0.98
        expect(page.locator("#stage img")).to_have_js_property("naturalWidth", TURNED.width)
        page.keyboard.press("d")
        assert shown(page).mean() < 12 < spot.mean()
        page.get_by_role("button", name="Side by side").click()
        page.keyboard.press("+")
        assert likeness(shown(page, 0), shown(page, 1)) > 0.98
        expect(page.locator(".caption.current")).to_have_text("turned.png")
        page.keyboard.press("Escape")
        expect(page.get_by_label("Large view of turned.png")).to_be_focused()


def test_it_says_how_a_version_differs_and_offers_to_carry_its_tags(review, page):
    with looking_at(page, "crop.jpg"):
        words = "cropped, half the size, no label, has a rating"
        expect(page.locator(".words b")).to_have_text(words)
        expect(page.locator(".differences td")).to_have_text(["5 of 5", "none", "none", "Red"])
        page.get_by_label("Carry dates").check()
        wait_for(lambda: review.get("steps")["carry"])
        page.get_by_role("button", name="Side by side").press("u")
        expect(page.get_by_label("Carry dates")).not_to_be_checked()


def test_a_raw_file_shows_its_own_detail_and_a_preview_is_labelled(review, page):
    def grain(name, size):
        _, file = review.files("same-photo")[f"photos/{name}"]
        data = review.request("GET", f"image/{file['image']}/{size}")[2]
        grey = np.asarray(Image.open(io.BytesIO(data)).convert("L"), float)
        return likeness(np.diff(grey), np.diff(np.asarray(SENSED.convert("L"), float)))

    assert min(grain("tiny.dng", "small"), grain("none.dng", "full")) > 0.7
    assert grain("camera.dng", "large") < 0.4 < 0.7 < grain("camera.dng", "full")
    with looking_at(page, "camera.dng"):
        expect(page.locator(".caption")).to_contain_text("The camera's preview")
        expect(page.locator(".card:has(.embedded) .name")).to_have_text(["camera.dng"])
        page.keyboard.press("+")
        expect(page.locator("#stage img[src$=full]")).to_be_visible()
        expect(page.locator(".caption")).not_to_contain_text("preview")


def test_all_of_a_group_of_15_can_be_reached_and_it_can_be_reset(review, page):
    with looking_at(page, "many0.jpg"):
        expect(page.locator("#viewer-tabs button")).to_have_count(15)
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#viewer .name")).to_have_text("many14.jpg")
        page.keyboard.press("k")
        expect(page.locator("#viewer .verdict b")).to_have_text("Keeper")
        files = review.files("same-photo")
        assert [files[f"photos/many{n}.jpg"][1]["fate"] == "remove" for n in (11, 13)] == [
            True,
            False,
        ]
        page.locator("#viewer").get_by_role("button", name="Reset").click()
        expect(page.locator("#viewer .verdict b")).to_have_text("Stays until you choose")


def test_a_pinch_zooms_and_does_not_flip(page):
    with looking_at(page, "whole.jpg", 380, 760):
        before = page.locator("#stage img").bounding_box()
        touch = page.context.new_cdp_session(page)
        for kind, reach in ("touchStart", 30), ("touchMove", 60), ("touchMove", 90):
            points = [{"x": 190 + side * reach, "y": 300} for side in (-1, 1)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        image = page.locator("#stage img[src$='/0/full']")
        assert image.bounding_box()["width"] == pytest.approx(3 * before["width"], rel=0.01)


def test_a_trimmed_video_lies_along_its_original_and_shows_the_same_moment(page):
    with looking_at(page, "film.mp4"):
        expect(page.locator(".strip img").last).to_have_js_property("naturalWidth", 5 * 160)
        film, clip = (strip.bounding_box() for strip in page.locator(".strip").all())
        assert clip["width"] == pytest.approx(film["width"] / 2, abs=1)
        assert clip["x"] == pytest.approx(film["x"] + film["width"] / 2, abs=1)
        moment = shown(page)
        page.keyboard.press("ArrowRight")
        assert likeness(moment, shown(page)) > 0.98
        expect(page.locator(".words b")).to_have_text(
            "trimmed to 0:02.0 of 0:04.0, starts 0:02.0 later"
        )
        page.get_by_label("Frames of film.mp4").click(position={"x": 100, "y": 10})
        assert likeness(moment, shown(page)) < 0.9
        page.keyboard.press("ArrowRight")
        expect(page.locator(".caption")).to_have_text("This moment is not in this video")


def test_without_its_extra_a_video_says_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setattr(video_calls, "is_installed", lambda extra: False)
    failure = previews.Previews(str(tmp_path)).make("0" * 64, "small", ["a.mp4"])
    assert "axdup[video]" in failure.reason and not failure.lasting
