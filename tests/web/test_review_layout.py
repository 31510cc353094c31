"""What is in view on a small laptop and on a phone: photos first, whole dialogs, and names."""

import pytest
from playwright.sync_api import expect

from tests.support.helpers import Axdup, write
from tests.support.reviewing import jpeg, reviewing
from tests.support.unscanned import all_copies, report_file, versions
from tests.web.browsing import opened, page_of

NAMES = ["pink \U0001fa77.jpg", "\u200f\u200fכלב קרח\u200e 2.jpg", f"{'long' * 60}.jpg"]
SCREENS = {"laptop": (1366, 650), "phone": (390, 844)}


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    """Its plan is long, and has a warning."""
    root = tmp_path_factory.mktemp("layout") / "photos"
    files = {name: jpeg(seed, 240) for seed, name in enumerate(NAMES)}
    files |= {f"{n}.mov": b"%d" % n for n in range(40)}
    write(root, {f"{folder}/{name}": data for folder in "ab" for name, data in files.items()})
    write(root, {"a/big.jpg": jpeg(9), "a/small.jpg": jpeg(9, 240)})
    report = report_file(root, *all_copies(root), versions(root, "a/big.jpg", "a/small.jpg"))
    with reviewing(Axdup(root.parent / "state"), "--no-browser", "--report", report) as running:
        running.choose("keeper", "a/small.jpg", "same-photo")
        yield running


@pytest.fixture(scope="module")
def shared_page(review):
    with page_of(review) as page:
        yield page


@pytest.fixture(params=SCREENS)
def page(request, review, shared_page):
    width, height = SCREENS[request.param]
    shared_page.set_viewport_size({"width": width, "height": height})
    return shared_page


def show(page, path):
    page.evaluate(
        'async (path) => (await import("./static/address.js")).setFilters({ path })', path
    )


def press_tool(page, button):
    if not button.is_visible():
        page.locator("#show-tools").click()
    button.click()


def in_view(*elements):
    for element in elements:
        expect(element).to_be_in_viewport(ratio=0.99)


def test_the_first_screen_has_photos_what_can_be_freed_and_one_next_step(page):
    show(page, "pink")
    expect(page.locator(".group")).to_have_count(1)
    expect(page.locator(".headline h2")).to_contain_text("KiB can be freed")
    expect(page.locator(".primary:visible")).to_have_text(["Clean…"])
    group = page.locator(".group").first
    in_view(page.locator(".headline"), page.locator("#clean"), group.locator("img").last, group)


def test_with_nothing_to_clean_the_next_step_is_to_look_at_what_waits(axdup, root):
    write(root, {"a/1.mov": 1, "b/1.mov": 1, "big.cr2": 2, "small.cr2": 3})
    report = report_file(root, *all_copies(root), versions(root, "big.cr2", "small.cr2"))
    with opened(axdup, "--report", report) as page:
        page.locator(".group", has_text="1.mov").get_by_text("Keep too").click()
        expect(page.locator(".headline h2")).to_have_text("9.8 KiB to review")
        page.locator(".primary:visible").click()
        expect(page.locator(".card .name")).to_have_text(["big.cr2", "small.cr2"])
        page.get_by_text("Keep only this").first.click()
        expect(page.locator(".primary:visible")).to_have_text(["Clean…"])


def test_a_long_plan_and_a_bulk_choice_have_their_total_warning_and_buttons_in_view(page):
    show(page, "")
    dialog = page.locator("#dialog")
    page.locator("#clean").click()
    dialog.get_by_text("44 files to move").click()
    in_view(dialog.get_by_text("Would move 44 files"), dialog.locator(".warning"))
    in_view(*dialog.locator("footer button").all())
    expect(dialog.locator("details li").last).not_to_be_in_viewport()
    page.keyboard.press("Escape")
    press_tool(page, page.get_by_text("Keep all files…"))
    in_view(dialog.get_by_text("groups will change"), *dialog.locator("footer button").all())
    page.keyboard.press("Escape")


def test_names_are_shown_as_names_and_wrap_in_a_note(page):
    for typed, name in zip(("pink", "כלב", "longlong"), NAMES, strict=True):
        show(page, typed)
        expect(page.locator(".card .name")).to_have_text([name, name])
    page.get_by_role("button", name="Not duplicates").click()
    toast = page.locator("#toast")
    expect(toast).to_contain_text(NAMES[2])
    in_view(toast, toast.get_by_text("Take back"))
    for element in toast, page.locator("html"):
        assert element.evaluate("element => element.scrollWidth <= element.clientWidth")
    toast.get_by_text("Take back").click()
    expect(toast).to_contain_text("Taken back")


def test_a_double_click_on_a_dialogs_button_presses_nothing_beneath(page):
    show(page, "*.jpg")
    press_tool(page, page.get_by_text("Keep all files…"))
    page.locator("#dialog .primary:enabled").hover()
    page.evaluate("""() => {
      window.pressed = [];
      for (const type of ["mousedown", "click"]) {
        document.body.addEventListener(type, ({ target }) => pressed.push(target.textContent));
      }
    }""")
    for count in 1, 2:
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("#dialog")).to_be_hidden()
    assert set(page.evaluate("pressed")) == {"Mark them"}
    page.locator("#toast").get_by_text("Take back").click()
    expect(page.locator("#toast")).to_contain_text("Taken back")
