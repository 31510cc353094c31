"""The review page, in a real browser."""

import json
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.match.test_similar import dng, encoded
from tests.support.helpers import ODD_NAMES, Axdup, snapshot, write
from tests.support.keepers import damaged, photo, saved, scaled, xmp
from tests.support.long_report import write_report
from tests.support.pictures import picture
from tests.support.reviewing import jpeg, reviewing
from tests.support.unscanned import report_file
from tests.web.browsing import opened, page_of


def verdicts(page, group):
    return page.locator(".group").nth(group).locator(".verdict b")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """A page, and the folder that it shows. Each test takes its choices back."""
    root = tmp_path_factory.mktemp("page") / "photos"
    files = {f"{folder}/one.jpg": jpeg(1, 900) for folder in ("a", "backup")}
    write(root, {**files, "a/two.jpg": jpeg(2), "phone/two.jpg": jpeg(2, 300), "a/two.xmp": b"x"})
    axdup = Axdup(root.parent / "state")
    axdup("scan", root, "--similar")
    with opened(axdup) as page:
        yield page, root


def undo_choices(page, count):
    for _ in range(count):
        page.keyboard.press("u")
    expect(page.get_by_text("Undo choice")).to_be_disabled()


def test_a_version_shows_what_it_holds_and_lacks_and_its_damage(axdup, root):
    whole = saved(photo(1), quality=90)
    write(root, {"big.jpg": whole, "broken.jpg": damaged(whole)})
    write(root, {"small.jpg": saved(scaled(photo(1), 0.5), xmp=xmp(rating=5))})
    axdup("scan", root, "--similar")
    with opened(axdup) as page:
        small = page.locator(".card", has_text="small.jpg")
        expect(small.locator(".holds")).to_have_text("Has what the suggested keeper lacks: rating")
        expect(small.locator(".looks")).to_have_text("smaller")
        expect(page.locator(".card", has_text="broken.jpg").locator(".damaged")).to_be_visible()
        expect(page.locator(".card .warning")).to_have_count(2)


def test_by_keyboard_from_choosing_to_cleaning_and_undoing(photos):
    page, root = photos
    before = snapshot(root)
    expect(verdicts(page, 0)).to_have_text(["Keeper", "Remove"])
    for key, group, result in (
        ("ArrowDown x", 0, ["Keeper", "Remove"]),
        ("ArrowRight x", 0, ["Keeper", "Keep"]),
        ("k", 0, ["Remove", "Keeper"]),
        ("ArrowDown n", 1, ["Keep", "Keep"]),
        ("u", 1, ["Suggested keeper", "Stays until you choose"]),
        ("k", 1, ["Keeper", "Remove"]),
    ):
        for one in key.split():
            page.keyboard.press(one)
        expect(verdicts(page, group)).to_have_text(result)
    expect(page.locator(".headline")).to_contain_text("2 of 2 groups reviewed")

    for button, confirmation, outcome in (
        ("#clean", "Would move 2 files", "Moved 2 files"),
        ("#undo", "Bring back 2 files", "Restored 2 files"),
    ):
        waiting = snapshot(root)
        page.locator(button).press("Enter")
        expect(page.locator("#dialog")).to_contain_text(confirmation)
        assert snapshot(root) == waiting
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#dialog")).to_contain_text(outcome)
        page.keyboard.press("Escape")
        gone = button == "#clean"
        expect(page.get_by_text("Cleaned away")).to_have_count(2 * gone)
        assert [(root / n).exists() for n in ("a/one.jpg", "phone/two.jpg")] == [not gone] * 2
    assert snapshot(root) == before
    undo_choices(page, 3)


def test_by_mouse_with_filters_details_and_a_preferred_folder(photos):
    page, _ = photos
    exact, versions = page.locator(".group").first, page.locator(".group").last
    expect(exact).to_contain_text("900 × 600")  # noqa: RUF001
    expect(exact).to_contain_text("not named as a copy")
    expect(exact.locator(".folder mark")).to_have_text(["/a", "/backup"])
    expect(versions.locator("mark").get_by_text("two.xmp")).to_be_visible()
    expect(versions.locator("mark").get_by_text("300 × 200")).to_be_visible()  # noqa: RUF001

    exact.get_by_text("Prefer folder").last.click()
    page.get_by_text("Prefer it").click()
    expect(verdicts(page, 0)).to_have_text(["Remove", "Keeper"])
    exact.get_by_role("button", name="Remove").click()
    expect(page.locator("#toast")).to_contain_text("One file must stay")

    page.get_by_role("button", name="Same photo").click()
    expect(page.locator(".name")).to_have_text(["two.jpg"] * 2)
    page.locator("#path").fill("BACKUP")
    page.get_by_text("Clear the filters").click()
    expect(page.locator(".group")).to_have_count(2)
    page.locator("#path").fill("BACKUP")
    expect(page.locator(".name")).to_have_text(["one.jpg"] * 2)
    page.locator("#path").fill("")
    page.locator("#path").blur()
    expect(page.locator(".group")).to_have_count(2)
    undo_choices(page, 1)


def test_names_stay_text_and_every_format_shows_at_phone_width(axdup, root):
    hostile = "<img src=x onerror=document.title='owned'>"
    kinds = {"dng": dng(picture(1)), "heic": encoded(picture(2), "HEIF"), "mov": 3, "png": 4}
    write(root, {f"{f}/{'x' * 200}.{e}": kinds[e] for e in kinds for f in ("a", hostile)})
    write(root, {f"{hostile}/{name}": jpeg(5) for name in (*ODD_NAMES, f"{hostile}.jpg")})
    report = axdup.json("scan", root)
    report["skipped"] = [{"path": f"/{hostile}", "reason": hostile}]
    (file := root / "report.json").write_text(json.dumps(report))
    phone = {"viewport": {"width": 360, "height": 9000}, "color_scheme": "dark"}
    with opened(axdup, "--report", file, **phone) as page:
        expect(page.locator(".thumb img")).to_have_count(4 + len(ODD_NAMES) + 1)
        expect(page.locator(".icon")).to_have_count(4)
        page.wait_for_load_state("networkidle")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.locator(".name", has_text=hostile)).to_be_visible()
        expect(page.locator(".name", has_text=r"latin\xe9.jpg")).to_be_visible()
        expect(page.locator("#overview li")).to_have_text(f"/{hostile}: {hostile}")
        page.locator("#clean").click()
        expect(page.locator("#dialog")).to_contain_text(hostile)
        assert (page.locator("img[src=x]").count(), page.title()) == (0, "axdup review")


def test_a_long_list_is_reachable_to_its_end_with_little_of_it_in_the_page(axdup, root):
    write_report(root / "report.json", root, 20_000)
    with opened(axdup, "--report", root / "report.json") as page:
        expect(page.locator("#count")).to_have_text("20,000 groups")
        expect(page.locator(".name").first).to_have_text("0.jpg")
        page.evaluate("scrollTo(0, 1e9)")
        expect(page.locator(".name").last).to_have_text("19999.jpg")
        assert page.locator(".group").count() < 50


def test_nothing_to_review_and_a_stopped_server_are_explained(axdup, root):
    with ExitStack() as stack:
        with reviewing(axdup, "--no-browser", "--report", report_file(root)) as review:
            page = stack.enter_context(page_of(review, may_fail=True))
            expect(page.get_by_text("No duplicates")).to_be_visible()
            expect(page.locator("#clean")).to_be_hidden()
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.locator("#toast")).to_contain_text("The review has stopped")
