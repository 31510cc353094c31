"""What users stored with each release opens whole. That release itself writes it here."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from tests.releases.evidence import assert_keeps, files_read, names_in
from tests.releases.release import FIRST_RELEASE, LAST_RELEASE, TODAYS
from tests.releases.stored import FULL, QUICK, REPEATED, SIMILAR
from tests.support.helpers import ODD_NAMES, groups_in, mounted, need, snapshot, write
from tests.support.reviewing import jpeg, reviewing

WITNESS = """
import os, sys

def note(event, arguments):
    name = getattr(arguments[0], "co_filename", "") if event == "exec" else ""
    if "/axdup/" in name:
        with open(os.environ["WITNESS"], "a") as log:
            log.write(name + "\\n")

if "WITNESS" in os.environ:
    sys.addaudithook(note)
"""


def test_an_old_release_runs_none_of_todays_code(first, tmp_path, root):
    write(root, {"a.jpg": jpeg(1), "b.jpg": jpeg(1, 300)})
    packages = next(first.bin.parent.glob("lib/*/site-packages"))
    # Every process notes each module of axdup that it runs, the server and the decoder included.
    (packages / "witness.py").write_text(WITNESS)
    (packages / "witness.pth").write_text("import witness\n")
    log = tmp_path / "modules"
    log.touch()
    replace(first, warm=False).on(tmp_path / "state")("scan", root, "--similar", WITNESS=log)
    modules = set(log.read_text().splitlines())
    wanted = "cli/scan.py", "engine/host.py", "pipeline/a_scan.py", "similar/decode.py"
    assert modules >= {f"{packages}/axdup/{name}" for name in wanted}
    assert all(module.startswith(f"{packages}/") for module in modules)


def test_old_scans_are_listed_and_compared(old, upgraded):
    scans = old.history["scans"]
    assert [scan["mode"] for scan in scans] == ["quick"] * 2 + ["full"] * 3 + ["quick"]
    assert_keeps(upgraded.json("history"), old.history)
    for scan, name in (QUICK, QUICK), (REPEATED, REPEATED), (FULL, scans[int(FULL) - 1]["time"]):
        changes = old.changes[scan]
        assert_keeps(upgraded.json("diff", name, SIMILAR), changes)
    assert all(changes[key] for key in ("appeared", "gone", "added", "removed", "changed", "moved"))


def test_a_rescan_reads_only_the_tags_of_versions_also_after_a_prune(old, upgraded):
    with files_read(old.photos) as read:
        report = upgraded.json("scan", old.photos, "--full", "--similar")
    assert (read, report["run"]["bytes_read"]) == ({"2.jpg"}, 0)  # by today's rules for tags
    assert_keeps(report, old.report, but=["run"])
    assert_keeps(upgraded.json("diff", FULL, "7"), {**old.changes[FULL], "new": 7})

    assert "Dropped 6 scans" in upgraded("prune", "--keep-scans", "1")
    assert [scan["id"] for scan in upgraded.json("history")["scans"]] == [7]
    with files_read(old.photos) as read:
        report = upgraded.json("scan", old.photos, "--full", "--similar")
        (old.photos / "a/2.jpg").read_bytes()  # shows that a read would be seen
    assert (read, report["run"]["bytes_read"]) == ({"2.jpg"}, 0)


def test_old_samples_find_a_new_copy_and_old_scans_tell_an_unplugged_drive(old, upgraded):
    write(old.sampled, {"c.mov": 21})
    old.sampled.rename(old.home / "away")
    old.sampled.mkdir()
    report = upgraded.json("scan", old.sampled, old.empty, expect=3)
    assert [item["path"] for item in report["skipped"]] == [str(old.sampled)]

    (old.home / "away").rename(old.sampled)
    report = upgraded.json("scan", old.sampled)
    assert groups_in(report, old.sampled) == [["a.mov", "c.mov"]]
    assert report["run"]["bytes_read"] == 4096 + 2 * (old.sampled / "a.mov").stat().st_size


def test_old_drives_stay_and_a_new_one_is_added_from_the_old_digests(old, upgraded):
    assert_keeps(upgraded.json("drives")["drives"], [] if old.is_first else [old.drive])
    added = upgraded.json("drives", "add", "d", old.photos)["stats"]
    assert (added["added"], added["bytes_read"]) == (old.report["stats"]["files"], 0)


def version_of_choices(state):
    with closing(sqlite3.connect(state / "decisions.sqlite")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_a_clean_works_from_an_old_scan_an_old_report_and_old_choices(old, upgraded, tmp_path):
    root, before = old.reviewed, old.before_review
    assert version_of_choices(upgraded.state) == (1 if old.is_first else 2)
    assert "Dropped 5 scans" in upgraded("prune", "--keep-scans", "1")
    with reviewing(upgraded) as review:
        assert review.fates("exact") | review.fates("same-photo") == old.fates
        # They count as made by hand, and taking back a new step brings them back.
        assert len(review.get("ids?status=by-hand")["keys"]) == 3
        reset = {"action": "reset", "filters": {}, "folder": ""}
        assert review.post("bulk/preview", **reset, override=False)["groups"] == 0
        key = review.post("bulk/preview", **reset, override=True)["key"]
        assert review.post("bulk", **reset, override=True, key=key)["step"]["groups"] == 3
        review.post("take-back")
        if old.is_first:  # which kept no steps
            review.post("take-back", expect=409)
    assert version_of_choices(upgraded.state) == 3
    upgraded("clean", "--apply")
    kept = ["a/12.mov", "a/13.mov", "a/large.jpg", f"a/{ODD_NAMES[3]}", "b/11.mov", "b/12.mov"]
    assert names_in(root) == kept
    upgraded("undo")
    assert snapshot(root) == before

    # Another state folder knows no choices, so the report's own keepers count.
    upgraded.state = tmp_path / "other"
    upgraded("clean", "--report", old.saved_report, "--action", "delete", "--apply")
    assert names_in(root) == sorted(n for n in before if n.startswith("a/") or "small" in n)
    upgraded("undo")
    assert snapshot(root) == before


def test_old_cleans_are_purged_and_undone(old, upgraded):
    statuses = [clean["status"] for clean in old.history["cleans"]]
    assert statuses == ["purged", "undone", *["finished"] * 7, "interrupted"]
    assert "Restored 1 file of clean-10." in upgraded("undo")
    assert "Restored 3 files of clean-3." in upgraded("undo", "clean-3")
    assert "Deleted 6 files" in upgraded("purge", "--apply")
    for folder in old.cleaned, old.home / "elsewhere":
        assert not list(folder.rglob(".axdup-quarantine"))
    for number in 9, 8, 7, 6, 5, 4, 1:
        assert f"Restored 3 files of clean-{number}." in upgraded("undo")
    assert snapshot(old.cleaned) == old.before_cleans
    assert {path.stat().st_nlink for path in old.cleaned.rglob("*.jpg")} == {1}


def test_an_old_reflink_clean_is_undone(first, axdup, tmp_path, root):
    with open(tmp_path / "disk", "wb") as disk:
        disk.truncate(320 * 2**20)
    subprocess.run([need("mkfs.xfs"), "-q", disk.name], check=True)
    with mounted(root, "-o", "loop", disk.name):
        write(root, {"a.jpg": 1, "b.jpg": 1})
        before = snapshot(root)
        earlier = first.on(axdup.state)
        earlier("scan", root)
        earlier("clean", "--action", "reflink", "--apply")
        axdup("undo")
        (clean,) = axdup.json("history")["cleans"]
        assert (clean["action"], clean["files"], clean["status"]) == ("reflink", 1, "undone")
        assert snapshot(root) == before


@pytest.mark.parametrize("commit", [FIRST_RELEASE, LAST_RELEASE])
def test_an_old_project_keeps_its_digests_and_sessions(installed, commit, tmp_path, root):
    write(root, {"a/1.mov": 1, "a/1.xmp": b"", "b/1.mov": 1, "b/2.mov": 2})
    project = tmp_path / "project"
    results = project / "results/duplicates.json"
    installed(commit).check_out(project)
    with installed(commit).serving(project) as ax:
        assert "Hashed 3 files" in ax("run", "alternative", AXDUP_INPUT=root)
        (stamp,) = re.findall(r"\d{4}-\S+", ax("urd", "someone/scan/"))
    report = json.loads(results.read_bytes())
    assert len(report["groups"]) == 1

    TODAYS.check_out(project)
    with TODAYS.serving(project) as ax:
        assert stamp in ax("urd", "someone/scan/")
        results.unlink()
        ax("run", "alternative", "-f", "noscan")
        assert_keeps(json.loads(results.read_bytes()), report)
        results.unlink()
        with files_read(root) as read:
            assert "read 0 B" in ax("run", AXDUP_INPUT=root)
        assert read == set()
        assert_keeps(json.loads(results.read_bytes()), report)
