"""A choice means one thing, and a dialog says what it does. The tests share one review."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support import keepers
from tests.support.helpers import Axdup, write
from tests.support.reviewing import jpeg, reviewing
from tests.support.unscanned import Routes, all_copies, report_file, versions
from tests.web.browsing import page_of

BIG = keepers.saved(keepers.photo(1), quality=95)
SMALL = keepers.saved(keepers.scaled(keepers.opened(BIG), 0.5))
THREES = "lost", "retouched"


def alike(folders, names):
    return {f"{folder}/{name}": name.encode() for folder in folders for name in names}


def scanned(root):
    groups = [
        versions(root, "piled/a/big.jpg", "piled/b/small.jpg"),
        *(versions(root, f"{top}/a/big.jpg", f"{top}/a/small.jpg") for top in ("only", "both")),
        *(versions(root, *(f"{top}/{n}.jpg" for n in range(3))) for top in THREES),
    ]
    return report_file(root, *groups, *all_copies(root))


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """Each test has a folder of its own. One choice is from before the top one was renamed."""
    root = tmp_path_factory.mktemp("meaning") / "old"
    files = {"piled/a/big.jpg": BIG, "piled/b/small.jpg": SMALL, "piled/c/small.jpg": SMALL}
    for seed, top in enumerate(("only", "both")):
        files |= {f"{top}/{side}/big.jpg": jpeg(seed, 90) for side in "ab"}
        files[f"{top}/a/small.jpg"] = jpeg(seed, 60)
    for seed, top in enumerate(THREES, 2):
        files |= {f"{top}/{n}.jpg": jpeg(seed, 90 - n) for n in range(3)}
    for top in "moved", "same", "cleaned", "long":
        files |= alike([f"{top}/a", f"{top}/b"], [f"{top}1.txt", f"{top}2.txt"])
    files |= alike(["Photos", "Backup"], [f"big {n}{'.' * 200}txt" for n in range(4)])
    files |= alike(["Another"], [f"big {n}{'.' * 200}txt" for n in range(2)])
    write(root, files, settled=False)
    axdup = Axdup(root.parent / "state")
    Routes(axdup, scanned(root)).choose("keeper", "b/moved1.txt")
    root = root.rename(root.with_name("new"))
    report = scanned(root)
    with reviewing(axdup, "--no-browser", "--report", report) as review, page_of(review) as page:

        def show(typed):
            page.goto(f"{review.address}?path={typed}")
            return page

        def going(top):
            paths = (step["path"].removeprefix(f"{root}/") for step in review.get("plan")["steps"])
            return sorted(path for path in paths if path.startswith(top))

        yield SimpleNamespace(
            axdup=axdup, root=root, report=report, review=review, show=show, going=going
        )


def press(within, name):
    within.get_by_role("button", name=name).first.click()


def card(page, name, folder):
    """In the group of its exact copies."""
    heading = page.get_by_role("heading", name="Exact duplicates")
    group = page.locator(".group", has=heading).filter(has_text=name)
    return group.locator(".card", has_text=folder)


def confirm(page, step):
    page.locator("#dialog button.primary").click()
    expect(page.locator("#toast")).to_contain_text(step)


@pytest.mark.parametrize(
    ("top", "choice"), [("only", "Keep only this"), ("both", "Not duplicates")]
)
def test_a_version_chosen_by_hand_outlasts_a_preferred_folder(session, top, choice):
    page = session.show(f"new/{top}/")
    press(page.locator(".group", has_text="small.jpg"), choice)
    expect(card(page, "big.jpg", f"{top}/a")).to_contain_text("your choice")
    press(card(page, "big.jpg", f"{top}/b"), "Prefer folder")
    expect(page.locator("#dialog")).to_contain_text("you chose by hand among the photo's versions")
    expect(page.locator("#dialog button.primary")).to_be_disabled()
    assert f"{top}/a/big.jpg" not in session.going(top)


def test_the_side_of_a_pair_that_is_kept_loses_no_file_to_a_third_folder(session):
    page = session.show("")
    pair = page.locator(".pair", has_text="Photos").filter(has_text="Backup")
    pair.get_by_role("button", name=f"Keep these, in {session.root}/Photos").click()
    expect(page.locator("#dialog")).to_contain_text("4 groups will change")
    confirm(page, "Photos")
    assert [len(session.going(top)) for top in ("Photos", "Backup", "Another")] == [0, 4, 2]


def test_a_choice_after_an_accepted_pile_says_what_it_reverses(session):
    page = session.show("new/piled/")
    dialog = page.locator("#dialog")
    press(page, "Accept lesser versions")
    expect(dialog).to_contain_text("would then remove 2 files")
    confirm(page, "Accept")
    assert session.going("piled") == ["piled/b/small.jpg", "piled/c/small.jpg"]
    press(card(page, "small.jpg", "piled/c"), "Prefer folder")
    expect(dialog.locator(".warning")).to_contain_text("reverses an earlier choice in 1 group")
    expect(dialog.locator(".warning")).to_contain_text("1 file that you let go will stay")
    expect(dialog).to_contain_text("would then remove 1 file")
    expect(dialog).to_contain_text("Until now: 2 files")
    confirm(page, "Prefer")
    assert session.going("piled") == ["piled/b/small.jpg"]


def test_to_prefer_the_folder_that_has_every_keeper_changes_no_group(session):
    page = session.show("new/same/")
    press(card(page, "same1", "same/a"), "Prefer folder")
    expect(page.locator("#dialog")).to_contain_text("No group will change")
    expect(page.locator("#dialog")).to_contain_text("2 groups will be marked as reviewed")


@pytest.mark.parametrize("top", THREES)
def test_a_version_goes_although_a_third_is_gone_or_edited(session, top):
    third = session.root / top / "1.jpg"
    if top == "lost":
        third.unlink()
    else:
        third.write_bytes(third.read_bytes()[::-1])
    last = session.show(f"new/{top}/").locator(".card", has_text="2.jpg")
    press(last, "Remove")
    expect(last.locator(".verdict.remove")).to_be_visible()
    assert session.going(top) == [f"{top}/2.jpg"]


def test_a_choice_follows_when_the_scanned_folder_is_renamed(session):
    page = session.show("moved1")
    expect(card(page, "moved1", "moved/a").locator(".verdict.remove")).to_be_visible()
    assert session.going("moved") == ["moved/a/moved1.txt", "moved/b/moved2.txt"]


def test_a_step_in_bulk_is_taken_back_after_fifty_more_choices(session):
    page = session.show("new/long/")
    press(card(page, "long1", "long/b"), "Prefer folder")
    confirm(page, "long/b")
    [key] = session.review.get("ids?path=long1")["keys"]
    for number in range(52):
        session.review.post(f"keeper/{key}/{number % 2}", seen=[0, 1])
    press(page, "Recent choices")
    press(page.locator("#dialog"), f"Take back: Prefer {session.root}/long/b")
    expect(page.locator("#toast")).to_contain_text("Your later choices stay")
    assert session.going("long") == ["long/a/long1.txt", "long/b/long2.txt"]


def test_taking_a_choice_back_after_a_clean_says_that_no_file_is_back(session):
    page = session.show("cleaned1")
    press(card(page, "cleaned1", "cleaned/b"), "Keep only this")
    expect(card(page, "cleaned1", "cleaned/a").locator(".verdict.remove")).to_be_visible()
    only = session.root / "cleaned/a"
    session.axdup("clean", "--report", session.report, "--only", only, "--apply")
    expect(session.show("cleaned1").locator(".card").first).to_contain_text("Cleaned away")
    page.keyboard.press("Control+z")
    expect(page.locator("#toast")).to_contain_text("No file is back: a clean has already removed 1")
    assert session.going("cleaned/b/cleaned1") == []
