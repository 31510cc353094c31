"""The quarantine as pictures, the state of the backups, and what protects a file."""

from playwright.sync_api import expect

import axdup as api
from tests.support.helpers import snapshot, write
from tests.support.reviewing import jpeg, reviewing
from tests.support.unscanned import Routes, all_copies, report_file, versions
from tests.web.browsing import opened, page_of


def press(page, name):
    page.locator("#dialog").get_by_role("button", name=name, exact=True).click()


def says(page, *texts):
    for text in texts:
        expect(page.locator("#dialog")).to_contain_text(text)


def in_quarantine(top):
    return {name.rpartition("/")[2] for name in snapshot(top) if ".axdup-quarantine" in name}


def test_one_photo_comes_back_and_stays_and_the_rest_is_purged(axdup, root):
    names = {"1.jpg": jpeg(1), "1.xmp": b"<x/>", "2.jpg": jpeg(2)}
    write(root, {f"{side}/{name}": data for side in "ab" for name, data in names.items()})
    write(root, {"a/3.jpg": jpeg(3), "b/small.jpg": jpeg(3, 240)})
    report = report_file(root, *all_copies(root), versions(root, "a/3.jpg", "b/small.jpg"))
    with reviewing(axdup, "--no-browser", "--report", report) as review:
        review.choose("keeper", "a/3.jpg", "same-photo")
        review.work("apply", key=review.get("plan")["key"])
        old_key = review.get("quarantine")["key"]
        with page_of(review) as page:
            page.locator("#show-quarantine").click()
            says(page, "4 files", "With 1.xmp")
            version = page.locator(".set-aside > li", has_text="A similar file was kept")
            expect(version.locator(".kept")).to_contain_text("3.jpg")
            expect(version.locator(".gone img")).to_have_js_property("naturalWidth", 240)
            expect(version.locator(".kept img")).to_have_js_property("naturalWidth", 480)
            page.get_by_label("Find a name or a folder").last.fill("1.XMP")
            expect(page.locator(".set-aside > li")).to_have_count(1)
            press(page, "Bring back 1.jpg")
            says(page, "Restored 2 files")
            press(page, "Close")
            says(page, "2 files", "No photo in the quarantine matches")
            assert review.get("plan")["files"] == 0
            refusal = review.post("work/purge", 409, key=old_key, lastCopies=True)
            assert "has changed" in refusal["error"]
            press(page, "Empty the quarantine…")
            says(page, "Delete 1 file", "1 file is a last copy")
            press(page, "Delete")
            says(page, "Deleted 1 file")
    assert in_quarantine(root) == {"small.jpg"}
    assert sorted(path.name for path in (root / "b").iterdir()) == ["1.jpg", "1.xmp"]


def test_a_version_that_was_brought_back_is_kept(axdup, root):
    write(root, {"a/3.jpg": jpeg(3), "b/4.jpg": jpeg(3, 240), "b/5.jpg": jpeg(3, 120)})
    report = report_file(root, versions(root, "a/3.jpg", "b/4.jpg", "b/5.jpg"))
    with reviewing(axdup, "--no-browser", "--report", report) as review:
        review.choose("keeper", "a/3.jpg", "same-photo")
        review.work("apply", key=review.get("plan")["key"])
        [photo] = review.get("quarantine?start=0&count=1")["photos"]
        assert review.work("bring-back", id=photo["id"])["result"]["complete"]
        assert (review.fates("same-photo")["b/4.jpg"], review.get("plan")["files"]) == ("keep", 0)
    assert in_quarantine(root) == {"5.jpg"}


def test_what_is_brought_back_is_kept_although_the_last_scan_did_not_see_it(axdup, root):
    write(root, {"a/1.mov": 1, "b/1.mov": 1, "a/3.mov": 3, "b/4.mov": 4})
    groups = *all_copies(root), versions(root, "a/3.mov", "b/4.mov")
    Routes(axdup, report := report_file(root, *groups)).choose("keeper", "a/3.mov", "same-photo")
    axdup("clean", "--report", report, "--apply")
    with reviewing(axdup, "--no-browser", "--report", report_file(root)) as review:
        for photo in review.get("quarantine")["photos"]:
            assert review.work("bring-back", id=photo["id"])["result"]["complete"]
    assert len(snapshot(root)) == 4
    assert Routes(axdup, report_file(root, *groups)).get("plan")["files"] == 0


def test_a_duplicate_whose_keeper_went_as_a_version_is_a_last_copy(axdup, root):
    write(root, {"a/big.mov": 1, "b/small.mov": 2, "c/small.mov": 2})
    axdup("clean", "--report", report_file(root, *all_copies(root)), "--apply")
    report = report_file(root, versions(root, "a/big.mov", "b/small.mov"))
    with reviewing(axdup, "--no-browser", "--report", report) as review:
        review.choose("keeper", "a/big.mov", "same-photo")
        review.work("apply", key=review.get("plan")["key"])
        shown = review.get("quarantine")
        assert (shown["copies"]["files"], shown["last"]["files"]) == (0, 2)
        review.work("purge", key=shown["key"], lastCopies=True)
    assert in_quarantine(root) == set()


def test_a_backups_last_copies_go_only_with_a_tick_and_the_status_is_shown(axdup, root, tmp_path):
    backup = tmp_path / "drawer"
    write(root, {f"{n}.jpg": jpeg(n) for n in range(5)})
    api.backup(root, backup, apply=True, state=axdup.state)
    for name in "0.jpg", "1.jpg":
        (root / name).unlink()
    api.backup(root, backup, apply=True, allow_many=True, state=axdup.state)
    with opened(axdup, "--report", report_file(root)) as page:
        page.locator("#show-status").click()
        [problem] = axdup.json("status", expect=1)["problems"]
        says(page, "Not safe yet", "drawer is a current backup", *problem.values())
        press(page, "Close")
        page.locator("#show-quarantine").click()
        says(page, "Last copy. Deleted from the archive")
        press(page, "Bring back 0.jpg")
        says(page, "Copy it to the archive")
        press(page, "Close")
        press(page, "Empty the quarantine…")
        expect(page.locator("#dialog .primary")).to_be_disabled()
        page.get_by_label("Delete the last copies for good").check()
        says(page, "Delete 1 file")
        press(page, "Delete")
        says(page, "Deleted 1 file")
    assert ((backup / "0.jpg").read_bytes(), in_quarantine(backup)) == (jpeg(0), set())


def test_without_the_tick_nothing_goes_that_was_called_a_last_copy(axdup, root, tmp_path):
    write(root, {f"{n}.mov": n for n in range(4)} | {"twin.mov": 0})
    api.backup(root, tmp_path / "drawer", apply=True, state=axdup.state)
    (root / "twin.mov").unlink()
    api.backup(root, tmp_path / "drawer", apply=True, allow_many=True, state=axdup.state)
    with reviewing(axdup, "--no-browser", "--report", report_file(root)) as review:
        shown = review.get("quarantine")
        assert shown["last"]["files"] == 1
        for is_ticked, left in (False, {"twin.mov"}), (True, set()):
            review.work("purge", key=shown["key"], lastCopies=is_ticked)
            assert in_quarantine(tmp_path / "drawer") == left


def test_a_card_names_the_place_that_protects_its_file(axdup, root):
    write(root, {"sync/1.jpg": 1, "sync/.stfolder/x": 2, "plain/1.jpg": 1})
    axdup("scan", root)
    with opened(axdup) as page:
        protected = page.locator(".card", has_text="Protected by")
        expect(protected).to_have_count(1)
        expect(protected).to_contain_text("the folder that Syncthing syncs")


def test_bad_requests_about_the_quarantine_are_refused(axdup, root):
    routes = Routes(axdup, report_file(root))
    assert routes.request("GET", "quarantine?count=x")[0] == 400
    assert routes.request("GET", "quarantine/1/gone/small")[0] == 404
    routes.post("work/bring-back", 400, id=1)
    routes.post("work/purge", 400, key=routes.get("quarantine")["key"], lastCopies="no")
