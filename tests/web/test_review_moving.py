"""Reload, Back and the keyboard do what a person expects."""

import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.helpers import Axdup, wait_for, write
from tests.support.reviewing import reviewing
from tests.support.unscanned import all_copies, report_file
from tests.web.browsing import page_of

GROUPS = 60


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moving")
    names = [(f"{side}/{n:02}.mov", n) for side in ("a", "backup") for n in range(GROUPS)]
    write(folder / "files", {name: b"x" * (1000 - n) for name, n in names})
    report = report_file(folder / "files", *all_copies(folder / "files"))
    with reviewing(Axdup(folder / "state"), "--no-browser", "--report", report) as running:
        yield running


@pytest.fixture(scope="module")
def shared_page(review):
    with page_of(review) as page:
        yield page


@pytest.fixture
def page(shared_page):
    """At its top and without filters, as if it had just been opened."""
    page = shared_page
    expect(page.locator("#count")).not_to_be_empty()
    page.evaluate("""async () => {
      document.activeElement.blur();
      scrollTo(0, 0);
      await (await import("./static/address.js")).setFilters({}, { only: true });
    }""")
    expect(page.locator("#count")).to_have_text(f"{GROUPS} groups")
    expect(group(page, 0)).to_be_visible()
    return page


def group(page, number):
    return page.locator("#groups .group", has_text=f"{number:02}.mov")


def thumb(page, number):
    return group(page, number).locator(".thumb").first


def query(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).query))


def scroll_to(page, number):
    expect(page.locator("#groups")).to_have_attribute("aria-busy", "false")
    page.locator("#groups > .chunk").nth(number // 10).evaluate("chunk => chunk.scrollIntoView()")
    key = group(page, number).evaluate("element => (element.scrollIntoView(), element.group.key)")
    expect(page).to_have_url(re.compile(f"at={key}"))


def test_reload_and_back_keep_the_filters_the_order_and_the_place(page):
    page.get_by_label("Order").select_option("path")
    page.get_by_label("Status").select_option("open")
    expect(page).to_have_url(re.compile("status=open"))
    scroll_to(page, 34)
    page.reload()
    expect(thumb(page, 34)).to_be_focused()
    expect(thumb(page, 34)).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("Order")).to_have_value("path")
    expect(page.get_by_label("Status")).to_have_value("open")

    steps = page.evaluate("history.length")
    for typed in ("5", "57", "57."):
        page.locator("#path").fill(typed)
        expect(page).to_have_url(re.compile(rf"path={re.escape(typed)}(&|$)"))
    expect(page.locator("#count")).to_have_text("1 group")
    assert page.evaluate("history.length") == steps + 1
    page.go_back()
    expect(page.locator("#path")).to_have_value("")
    expect(thumb(page, 34)).to_be_in_viewport(ratio=1)


def test_the_old_list_is_dimmed_and_gives_no_place_while_a_filter_is_worked_out(page):
    held = []
    with page.route("**/ids?*order=path*", lambda request: held.append(request), times=1):
        page.get_by_label("Order").select_option("path")
        group(page, 5).evaluate("element => element.scrollIntoView()")
        expect(group(page, 5)).to_have_css("opacity", "0.4")
        page.wait_for_timeout(300)  # longer than the page waits before it notes a place
        assert query(page) == {"order": "path"}
        held[0].continue_()
        expect(page.locator("#groups")).to_have_attribute("aria-busy", "false")
    expect(group(page, 0)).to_have_css("opacity", "1")
    scroll_to(page, 5)


def test_back_closes_the_large_view_and_closing_it_leaves_no_step_behind(page):
    page.get_by_label("Order").select_option("count")
    for close in (page.go_back, lambda: page.keyboard.press("Escape")):
        thumb(page, 0).click()
        expect(page.locator("#viewer")).to_be_visible()
        close()
        expect(page.locator("#viewer")).to_be_hidden()
        wait_for(lambda: not page.evaluate("history.state.covered"), seconds=20)
        assert query(page)["order"] == "count"
    page.go_back()
    expect(page.get_by_label("Order")).to_have_value("")


def test_a_chip_shows_a_filter_as_text_and_removes_it(page, review):
    page.goto(f"{review.address}?folder=/<b>none</b>&order=path&at=gone")
    expect(page.get_by_text("No group matches")).to_be_visible()
    page.get_by_label("Remove the filter: Directly in /<b>none</b>").click()
    expect(page.locator("#count")).to_have_text(f"{GROUPS} groups")
    assert (page.locator(".chip").count(), query(page)) == (0, {"order": "path"})


def test_a_russian_keyboard_chooses_and_a_latin_one_keeps_its_own_letters(page):
    keyboard = page.context.new_cdp_session(page)

    def press(key, code, modifiers=0):
        for kind in ("keyDown", "keyUp"):
            event = {"type": kind, "key": key, "code": code, "modifiers": modifiers}
            keyboard.send("Input.dispatchKeyEvent", event)

    control, shift = 2, 8
    tag = group(page, 1).locator(".tag", has_text="Not duplicates")
    thumb(page, 1).focus()
    for key, shown in (
        (("т", "KeyN"), 1),
        (("я", "KeyZ", control), 0),
        (("Я", "KeyZ", control | shift), 1),
        (("u", "KeyF"), 0),  # as on a Dvorak keyboard
    ):
        press(*key)
        expect(tag).to_have_count(shown)
    press(".", "Slash")
    expect(page.locator("#path")).to_be_focused()


def test_a_key_chooses_nothing_in_a_group_that_is_off_screen(page, review):
    thumb(page, 0).focus()
    scroll_to(page, 25)
    page.keyboard.press("n")
    expect(thumb(page, 25)).to_be_focused()
    page.keyboard.press("n")
    expect(group(page, 25).locator(".tag", has_text="Not duplicates")).to_be_visible()
    assert review.get("ids?status=decided")["keys"] == review.get("ids?start=25&count=1")["keys"]
    page.keyboard.press("u")
    expect(group(page, 25).locator(".tag", has_text="Not duplicates")).to_have_count(0)


def test_enter_confirms_a_dialog(page):
    group(page, 0).locator(".thumb").last.press("f")
    expect(page.locator("#dialog footer .primary")).to_be_enabled()
    page.keyboard.press("Enter")
    expect(group(page, 0).locator(".card").last).to_have_class(re.compile("keeper"))
    page.keyboard.press("u")
    expect(group(page, 0).locator(".card").first).to_have_class(re.compile("keeper"))
