"""A library of years and events beside six other folders, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import keepers
from tests.support.helpers import Axdup, write
from tests.support.reviewing import jpeg
from tests.support.unscanned import copies, report_file
from tests.web.browsing import opened

EVENTS = [f"{year}/{event}" for year in (2019, 2020, 2021) for event in ("Café", "Trip", "Zoo")]
OTHERS = "Backup", "Backup 2", "Backup 2019", "Desktop", "Phone", "Sent"


@pytest.fixture(scope="module")
def shared_page(tmp_path_factory):
    """Each group frees 10 bytes for each copy. Three have their suggested keeper on the desktop."""
    root, groups = tmp_path_factory.mktemp("folders") / "Photos", []
    layouts = [[f"Library/{e}", f"{f}/{n % 4}"] for f in OTHERS for n, e in enumerate(EVENTS)]
    layouts += [["Desktop", "Library/2019/Zoo", "Backup/0"]] * 3
    for number, folders in enumerate(layouts):
        names = [f"{folder}/{number}.txt" for folder in folders]
        write(root, dict.fromkeys(names, b"%010d" % number))
        groups.append(copies(root, *names))
    with opened(Axdup(root.parent / "state"), "--report", report_file(root, *groups)) as page:
        yield page


@pytest.fixture
def page(shared_page):
    shared_page.goto(shared_page.url.partition("?")[0])
    expect(shared_page.locator("#count")).to_have_text("57 groups")
    return shared_page


def test_a_search_finds_a_path_or_a_name_and_nothing_else(page):
    for typed, groups in ("/Photos/Backup 2", 9), ("cafe", 18), ("photos/backup", 12):
        page.fill("#path", typed)
        expect(page.locator("#count")).to_have_text(f"{groups} groups")


def test_the_bars_add_up_at_each_depth_and_filter_the_list(page):
    chart = page.locator("#by-folder")

    def total():
        return sum(int(t.split()[0]) for t in chart.locator(".bar .dim").all_text_contents())

    expect(chart.locator(".bar").first).to_have_text(re.compile(r"^Backup\s*120 B"))
    assert total() == 600
    chart.get_by_role("button", name="Open Backup 2", exact=True).click()
    expect(chart.locator(".label")).to_have_text(["0", "1", "2", "3"])
    assert total() == 90
    chart.get_by_role("button", name="‹ Back").click()  # noqa: RUF001
    chart.get_by_title("Backup 2", exact=True).click()
    expect(page.locator("#count")).to_have_text("9 groups")


def test_a_folder_at_any_depth_can_be_preferred(page):
    page.get_by_role("button", name="Prefer a folder").click()
    dialog = page.locator("#dialog")
    expect(dialog.locator(".folder-tree bdi").first).to_have_text("Library")
    expect(dialog.get_by_role("radio")).to_have_count(7)
    dialog.get_by_role("button", name="Open Library").click()
    dialog.get_by_role("button", name="Open 2019").click()
    dialog.get_by_role("radio", name="Zoo").check()
    expect(dialog).to_contain_text("3 groups will change")


def test_seven_folders_make_few_pairs_which_open_and_keep_all_that_they_share(page):
    pairs = page.locator(".pair")
    page.get_by_text("More pairs").click()
    expect(pairs).to_have_count(7)
    pair = page.get_by_role("group", name="Backup and Library", exact=True)
    expect(pair).to_contain_text("12 groups")
    pair.get_by_role("button", name="Open Backup").click()
    expect(pairs.first.locator("bdi")).to_have_text(["Backup/0", "Library/2019"])
    page.locator("#pairs").get_by_role("button", name="‹ Back").click()  # noqa: RUF001

    pair.get_by_text("Keep these").last.click()
    page.locator("dialog[open] button.primary").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    page.fill("#path", '"/Backup/0/" 5?.txt')
    expect(page.locator(".card.keeper .folder")).to_have_text([re.compile("Library/2019/Zoo")] * 3)


def test_crops_and_black_and_white_edits_wait_for_a_look_and_a_filter_lists_what_stays(axdup, root):
    edits = {
        "half": lambda photo: photo.resize((240, 160)),
        "crop": lambda photo: photo.crop((24, 16, 456, 304)),  # of the same shape
        "grey": lambda photo: photo.convert("L"),
    }
    for seed, (name, edit) in enumerate(edits.items(), 1):
        edited = keepers.saved(edit(keepers.opened(jpeg(seed))))
        write(root, {f"a/{name}.jpg": jpeg(seed), f"b/{name}.jpg": edited})
    write(root, {f"{folder}/{n}.mov": n for folder in "ab" for n in (1, 2)})
    axdup("scan", root, "--similar")
    with opened(axdup) as page:
        lesser, names = page.locator(".pile", has_text="Lesser"), page.locator(".card .name")
        expect(lesser).to_contain_text("1 group ")
        expect(page.locator(".pile", has_text="Edits")).to_contain_text("2 groups")
        page.locator("#bulk").get_by_text("Accept…").click()
        page.locator("dialog[open] button.primary").click()
        expect(lesser).to_contain_text("all reviewed")
        expect(page.locator(".pile", has_text="Edits")).to_contain_text("2 open")

        write(root, {"b/2.mov": b"edited since the scan"})
        page.reload()
        expect(page.locator(".headline")).to_contain_text("can be freed")
        page.select_option("#status", "left")
        expect(names).to_have_text(["2.mov", "2.mov"])
