"""A burst and a photo inside a picture, in a real browser."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.helpers import write
from tests.support.keepers import saved
from tests.support.pictures import picture
from tests.support.unscanned import related, report_file, with_file
from tests.web.browsing import opened

PHOTO = picture(1).resize((480, 320))


def test_frames_flip_at_one_zoom_and_one_key_keeps_each(axdup, root):
    frames = {f"{n}.jpg": saved(PHOTO.crop((4 * n, 0, 460 + 4 * n, 320))) for n in range(3)}
    write(root, frames, settled=False)
    with opened(axdup, "--report", report_file(root, related("burst", root, *frames))) as page:
        page.get_by_label("Large view of 0.jpg").click()
        strip, shown = page.locator("#viewer-tabs .frame"), page.locator("#stage img")
        expect(strip.locator("img")).to_have_count(3)
        page.keyboard.press("+")
        expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")
        width = shown.bounding_box()["width"]
        for key in "ArrowRight", "k":
            page.keyboard.press(key)
        expect(strip).to_have_text(["1 ✕", "2 ✓", "3 ✕"])
        expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")
        assert "/1/" in shown.get_attribute("src")
        assert shown.bounding_box()["width"] == pytest.approx(width, rel=0.02)
        for key in "ArrowRight", "k":
            page.keyboard.press(key)
        expect(strip).to_have_text(["1 ✕", "2 ✓", "3 ✓"])


def test_the_photo_is_outlined_where_it_lies(axdup, root):
    screen = Image.new("RGB", (600, 800), "white")
    screen.paste(PHOTO, (60, 160))
    write(root, {"photo.jpg": saved(PHOTO), "screen.jpg": saved(screen)}, settled=False)
    group = related("inside", root, "photo.jpg", "screen.jpg")
    group = with_file(group, 1, outline=((0.1, 0.2), (0.9, 0.2), (0.9, 0.6), (0.1, 0.6)))

    def assert_outlined(within):
        """The picture is fitted into the box of its image."""
        expect(within.locator("polygon")).to_be_visible()
        box = "(element) => element.getBoundingClientRect().toJSON()"
        image, drawn = (within.locator(tag).evaluate(box) for tag in ("img", "polygon"))
        height = image["height"]
        assert drawn["x"] + drawn["width"] / 2 == pytest.approx(
            image["x"] + image["width"] / 2, abs=3
        )
        assert drawn["y"] == pytest.approx(image["y"] + 0.2 * height, abs=3)
        assert (drawn["width"], drawn["height"]) == pytest.approx(
            (0.6 * height, 0.4 * height), abs=5
        )

    with opened(axdup, "--report", report_file(root, group)) as page:
        thumb = page.get_by_label("Large view of screen.jpg")
        assert_outlined(thumb)
        thumb.click()
        page.keyboard.press("+")
        expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")
        assert_outlined(page.locator("#stage"))
