"""Choices in bulk, taking them back, and what a rescan makes of choices, in a real browser."""

from playwright.sync_api import expect

from tests.support import keepers
from tests.support.helpers import snapshot, write
from tests.support.reviewing import jpeg
from tests.support.unscanned import Routes, all_copies, report_file
from tests.web.browsing import opened


def group(page, name):
    return page.locator(".group", has_text=name)


def card(page, name, place):
    return group(page, name).locator(".card").nth(place)


def press(within, name):
    within.get_by_role("button", name=name).first.click()


def test_a_filtered_choice_in_bulk_and_taking_choices_back_across_a_restart(axdup, root):
    names = "trip1", "trip2", "trip3", "home"
    write(root, {f"{f}/{name}.jpg": jpeg(n) for f in "ab" for n, name in enumerate(names)})
    report = report_file(root, *all_copies(root))
    with opened(axdup, "--report", report) as page:
        dialog, toast = page.locator("#dialog"), page.locator("#toast")
        press(card(page, "trip1", 0), "Keep only this")
        page.locator("#path").fill("trip")
        expect(page.locator(".group")).to_have_count(3)
        press(card(page, "trip2", 1), "Prefer folder")
        expect(dialog).to_contain_text("2 groups will change")
        expect(dialog).to_contain_text("1 group: you chose by hand")
        expect(dialog.locator("figure.keep", has_text="b/trip3").locator("img")).to_be_visible()
        dialog.get_by_role("checkbox").check()
        expect(dialog).to_contain_text("3 groups will change")
        expect(dialog.locator(".warning")).to_contain_text("reverses an earlier choice in 1 group")
        dialog.get_by_role("checkbox").uncheck()
        expect(dialog).to_contain_text("2 groups will change")
        press(dialog, "Prefer it")
        expect(toast).to_contain_text("(2 groups)")
        # The toast takes back its own step, and not the later one.
        press(card(page, "trip1", 1), "Keep too")
        press(toast, "Take back")
        expect(toast).to_contain_text("Taken back: Prefer")
        expect(page.locator(".card.keeper", has_text="trip2")).to_contain_text("/a")
        expect(group(page, "trip1").locator(".card.remove")).to_have_count(0)

    with opened(axdup, "--report", report) as page:
        dialog, toast = page.locator("#dialog"), page.locator("#toast")
        press(page, "Redo choice")
        expect(card(page, "trip2", 1).locator(".verdict b")).to_have_text("Keeper")
        expect(card(page, "home", 0).locator(".verdict b")).to_have_text("Keeper")
        press(page, "Recent choices")
        press(dialog, "Take back: Keep only")
        expect(toast).to_contain_text("First take back a later choice about the same files")
        press(page, "Recent choices")
        press(dialog, "Show groups: Prefer")
        expect(page.locator(".group")).to_have_count(2)
        expect(group(page, "trip1")).to_have_count(0)
        for description in "Keep b/trip1.jpg too", "Prefer", "Keep only a/trip1.jpg":
            press(page, "Undo choice")
            expect(toast).to_contain_text(f"Taken back: {description}")
        expect(page.get_by_role("button", name="Undo choice")).to_be_disabled()

        page.go_back()
        expect(page.locator(".group")).to_have_count(4)
        press(page, "Prefer a folder")
        dialog.get_by_role("radio").last.check()
        expect(dialog.locator("figure.keep", has_text="b/home")).to_be_visible()
        press(dialog, "Cancel")
        # The second click comes once the page has been redrawn, and lands on Reset.
        first = page.locator(".group").first
        first.get_by_role("button", name="Not duplicates").click()
        reset = first.get_by_role("button", name="Reset")
        reset.hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        press(page, "Undo choice")
        expect(toast).to_contain_text("Taken back: Not duplicates")


def test_accepted_versions_are_judged_and_choices_outlast_a_rename_and_a_newcomer(axdup, root):
    files = {f"a/{name}.jpg": jpeg(n) for n, name in enumerate(("lake", "twins", "hill"), 1)}
    files |= {
        name.replace("a/", "b/"): keepers.saved(keepers.scaled(keepers.opened(data), 0.625))
        for name, data in files.items()
    }
    write(root, files | {f"{f}/{n}.mov": n for f in ("a", "old") for n in (1, 2)})
    axdup("scan", root, "--similar")
    review = Routes(axdup)
    accept = {"action": "accept", "filters": {}, "folder": "", "override": False}
    stale = review.post("bulk/preview", **accept)["key"]
    review.choose("distinct", "a/twins.jpg", "same-photo")
    review.choose("keeper", "a/hill.jpg", "same-photo")
    review.choose("keeper", "old/1.mov")
    review.choose("distinct", "old/2.mov")
    assert "have changed" in review.post("bulk", 409, **accept, key=stale)["error"]
    shown = review.post("bulk/preview", **accept)
    assert (shown["groups"], shown["after"]["bytes"]) == (1, len(files["b/lake.jpg"]))
    review.post("bulk", **accept, key=shown["key"])
    review.post("bulk/preview", 404, **accept | {"action": "prefer", "folder": "/elsewhere"})

    (root / "old").rename(root / "new")
    write(root, {"c/twins.jpg": jpeg(2, 240), "c/hill.jpg": jpeg(3, 240)})
    text = axdup.on_terminal("scan", root, "--similar")
    lines = {line.split()[1].removeprefix(f"{root}/"): line for line in text.split("\n  ")[1:]}
    assert lines["new/1.mov"].startswith("keep") and lines["a/1.mov"].startswith("copy")
    assert [
        name for name, line in lines.items() if "(your choice)" in line or ", your choice" in line
    ] == ["a/hill.jpg"]
    assert "not duplicates" in lines["new/2.mov"] and "not duplicates" in lines["b/twins.jpg"]
    assert "left it to the rule" in lines["b/lake.jpg"]

    with opened(axdup) as page:
        expect(card(page, "lake", 1)).to_contain_text("a lesser version")
        for name in "twins", "2.mov":
            expect(group(page, name).locator(".tag.done")).to_have_text("Not duplicates")
        expect(group(page, "hill").locator(".card", has_text="your choice")).to_have_count(1)
        expect(group(page, "twins").locator(".card.undecided")).to_contain_text("240")
        expect(group(page, "1.mov")).not_to_contain_text("your choice")

    before = set(snapshot(root))
    axdup("clean", "--apply")
    assert before - set(snapshot(root)) == {"a/1.mov", "b/hill.jpg", "b/lake.jpg"}
