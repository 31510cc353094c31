"""Cleaning, undoing and the history, from the page."""

import fcntl
import os
import re
import shutil
import signal
from contextlib import contextmanager

from playwright.sync_api import expect

from axdup.catalogue.state_folder import State
from axdup.model.filters import QUARANTINE
from axdup.undoing.past_changes import past_changes
from tests.support.helpers import (
    UNPRIVILEGED,
    content,
    small_disk,
    snapshot,
    wait_for,
    write,
)
from tests.support.keepers import photo, saved, scaled, xmp
from tests.support.reviewing import Review, jpeg, reviewing
from tests.support.unscanned import all_copies, report_file
from tests.web.browsing import page_of


def press(page, name):
    page.locator("#dialog").get_by_role("button", name=name, exact=True).click()


def says(page, *texts):
    for text in texts:
        expect(page.locator("#dialog")).to_contain_text(text)


def clean(page, *outcome):
    page.locator("#clean").click()
    press(page, "Move to quarantine")
    says(page, *outcome)
    press(page, "Close")


def ask_to_undo(page, name):
    page.locator("#history").click()
    press(page, f"Undo {name}")
    expect(page.locator("#dialog h2")).to_have_text(f"Undo {name}")


def undo(page, name, *outcome):
    ask_to_undo(page, name)
    press(page, "Bring back")
    says(page, *outcome)
    press(page, "Close")


def pairs(folder, *seeds, size=10_000):
    write(folder, {f"{side}/{n}.jpg": content(n, size) for n in seeds for side in ("a", "backup")})


@contextmanager
def held_up(path):
    """Whoever opens the file waits, as for a slow disk. Yields whether someone does."""
    before = signal.signal(signal.SIGIO, signal.SIG_IGN)
    try:
        with open(path, "rb") as file:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            yield lambda: fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK
    finally:
        signal.signal(signal.SIGIO, before)


def test_a_clean_outlasts_escape_and_a_reload(axdup, root):
    pairs(root, 1, 2)
    report, before = report_file(root, *all_copies(root)), snapshot(root)
    with reviewing(axdup, "--no-browser", "--report", report) as review, page_of(review) as page:
        page.locator("#clean").click()
        says(page, "Would move 2 files")
        with held_up(axdup.state / "axdup-state.json") as is_waited_for:
            press(page, "Move to quarantine")
            wait_for(is_waited_for)
            says(page, "Cleaning…")
            page.keyboard.press("Escape")
            expect(page.locator("#dialog")).to_be_hidden()
            page.reload()
            expect(page.locator("#work")).to_contain_text("Cleaning…")
            page.get_by_role("button", name="Not duplicates").first.click()
            expect(page.locator("#toast")).to_contain_text("Cleaning is under way")
            assert "under way" in review.post("work/undo", 409, name="clean-1")["error"]
            review.post("refresh")
        expect(page.locator("#work")).to_contain_text("Moved 2 files")
        expect(page.get_by_text("Cleaned away")).to_have_count(2)
        page.reload()
        page.locator("#work").get_by_text("Details").click()
        says(page, "Moved 2 files", "their space is freed when you empty it")
        press(page, "Close")
        expect(page.locator("#work")).to_be_hidden()
        undone = review.work("undo", name="clean-1")
        assert undone["result"]["outcome"] == "Restored 2 files."
        assert (undone["done"], undone["total"]) == (2, 2)
    assert snapshot(root) == before


def test_ctrl_c_ends_a_clean_where_it_is(axdup, root):
    pairs(root, *range(500), size=100)
    report, before = report_file(root, *all_copies(root)), snapshot(root)
    with axdup.start("review", "--no-browser", "--report", report) as process:
        try:
            review = Review(process.stdout.readline().decode().strip())
            assert review.post("work/apply", key=review.get("plan")["key"])["running"]
            wait_for(lambda: len(os.listdir(root / "backup")) < 495)
        finally:
            process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=30)[1]
    assert (process.returncode, errors.splitlines()[-1]) == (130, b"Interrupted.")
    assert b"Traceback" not in errors
    [change] = past_changes(State(axdup.state))
    assert change.status == "interrupted"
    assert os.listdir(root / "backup")
    axdup("undo")
    assert snapshot(root) == before


def test_the_history_names_each_change_and_undoes_any(axdup, root, tmp_path):
    other, card, archive, old = (tmp_path / name for name in ("other", "card", "archive", "old"))
    pairs(root, 1)
    pairs(other, 2, 3)
    write(card, {"4.jpg": content(4)})
    write(old, {"1.jpg": content(1)})
    archive.mkdir()
    before = snapshot(root), snapshot(other), snapshot(old)
    report = report_file(root, *all_copies(root)).rename(tmp_path / "first.json")
    axdup("clean", "--report", report, "--apply")
    axdup("purge", "--apply")
    axdup("retire", old, "--in", root, "--apply")
    axdup("import", card, "--into", archive, "--apply")
    axdup("clean", "--report", report_file(other, *all_copies(other)), "--apply")
    write(other, {"backup/2.jpg": b"a newcomer"})
    with reviewing(axdup, "--no-browser", "--report", report) as review, page_of(review) as page:
        page.locator("#undo").click()
        says(page, f"In {other}/backup", f"{other}/backup/3.jpg", "Bring back 2 files of clean-4")
        press(page, "Bring back")
        says(page, "Not all of it", "Restored 1 file", "2.jpg: Another file has this name now")
        press(page, "Close")

        page.locator("#history").click()
        expect(page.locator(".history > li")).to_have_text(
            [
                re.compile(f"clean-4.*partly undone.*2 files.*In {other}/backup.*Stuck.*1 file"),
                re.compile(f"import-3.*Imported: 1 file.*In {archive}.*, from {card}$"),
                re.compile(f"clean-2.*Retired: 1 file.*In {old}$"),
                re.compile(f"clean-1.*In {root}/backup.*Its quarantine was purged"),
            ]
        )
        press(page, "Undo import-3")
        says(page, "Take 1 file of import-3")
        press(page, "Undo it")
        says(page, "Took back 1 file")
        press(page, "Close")
        undo(page, "clean-1", "Restored 1 file")
        undo(page, "clean-2", "Restored 1 file")

        (other / "backup/2.jpg").unlink()
        ask_to_undo(page, "clean-4")
        says(page, "Bring back 1 file of clean-4", "Back already: 1 file")
        press(page, "Bring back")
        says(page, "Restored 1 file")
        assert not any(change["undoable"] for change in review.get("history")["changes"])
        assert review.request("GET", "history/clean-9")[0] == 409
    assert (snapshot(root), snapshot(other), snapshot(old)) == before
    assert not list(archive.rglob("*.jpg"))


def test_a_dropped_version_is_carried_as_shown_and_no_plain_purge_is_promised(axdup, root):
    small = saved(scaled(photo(1), 0.5), xmp=xmp(rating=5))
    write(root, {"a/big.jpg": saved(photo(1), quality=90), "a/small.jpg": small})
    write(root, dict.fromkeys(["a/7.jpg", "backup/7.jpg"], jpeg(7)))
    axdup("scan", root, "--similar")
    with reviewing(axdup) as review, page_of(review) as page:
        review.choose("keeper", "a/big.jpg", "same-photo")
        key = review.get("plan")["key"]
        page.locator("#clean").click()
        says(page, "small.jpg goes and", "big.jpg stays. That loses: rating.")
        page.locator("#dialog").get_by_label("Carry dates").click()
        says(page, "1 file to write beside the keepers", "Removed versions are last copies")
        assert "has changed" in review.work("apply", key=key)["error"]
        press(page, "Move to quarantine")
        says(page, "1 sidecar", "2 files to quarantine", "deleted only if you say so")
        press(page, "Close")
        assert b"Rating" in next(root.glob("a/big*.xmp")).read_bytes()
        axdup("purge", "--apply")
        ask_to_undo(page, "clean-1")
        says(page, "Purged, or gone from the quarantine: 1 file")
        press(page, "Cancel")
        axdup("purge", "--last-copies", "--apply")
        ask_to_undo(page, "clean-1")
        says(page, "was purged", "No exact copy can replace 1 removed file")


def test_a_full_disk_a_locked_folder_and_a_quarantine_elsewhere(axdup, root, tmp_path):
    pairs(root, 1)
    write(root, {"a/2.jpg": content(2), "old backup/2.jpg": content(2)})
    axdup("scan", root)
    before = snapshot(root)
    with small_disk(tmp_path / "disk", "1m") as disk:
        axdup("clean", "--quarantine", disk, "--apply")
        axdup.prefix = UNPRIVILEGED
        with reviewing(axdup) as review, page_of(review) as page:
            ask_to_undo(page, "clean-1")
            (root / "backup").chmod(0o555)
            press(page, "Bring back")
            says(page, "Restored 1 file", "1.jpg: Permission denied", "undo again")
            press(page, "Close")
            assert [path.read_bytes() for path in disk.rglob("*.jpg")] == [content(1)]
            (root / "backup").chmod(0o755)
            undo(page, "clean-1", "Restored 1 file")
            assert snapshot(root) == before

            page.locator("#clean").click()
            says(page, "Would move 2 files")
            (root / "backup").chmod(0o555)
            press(page, "Move to quarantine")
            says(page, "Not all of it", "Moved 1 file", "1.jpg: Permission denied")
            press(page, "Close")
            (root / "backup").chmod(0o755)
            undo(page, "clean-2", "Restored 1 file")
            assert snapshot(root) == before

            with small_disk(root / QUARANTINE, "4k"):
                clean(page, "Nothing was changed", "1.jpg: No space left on device")
            (root / QUARANTINE).rmdir()
            assert snapshot(root) == before

            shutil.move(axdup.state / "cleans", tmp_path / "earlier")
            with small_disk(axdup.state / "cleans", "4k") as journals:
                (journals / "filler").write_bytes(bytes(4096))
                clean(page, "That did not work", "No space left on device")
                assert snapshot(root) == before

            with small_disk(tmp_path / "lost", "1m") as lost:
                axdup("clean", "--quarantine", lost, "--apply")
            ask_to_undo(page, "clean-1")
            says(page, "On a drive that is not mounted where it was: 2 files")
            page.get_by_label("gone for good").check()
            press(page, "Bring back")
            says(page, "Restored 2 files")
    assert snapshot(root) == before
