"""What users stored with the first release opens whole. That release itself writes it here."""

import json
import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.releases.evidence import (
    assert_keeps,
    assert_keeps_lines,
    choose,
    files_read,
    names_in,
    review_groups,
)
from tests.support.helpers import ODD_NAMES, groups_in, mounted, need, settle, snapshot, write
from tests.support.reviewing import jpeg

# Runs a clean of the first release, and dies without any clean-up at its second move.
KILLED_CLEAN = """
import os
from axdup.cleanup import files
from axdup.cli import main

move = files.move

def move_once(*arguments):
    move(*arguments)
    files.move = lambda *_: os._exit(9)

files.move = move_once
main()
"""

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


def test_the_old_release_runs_none_of_todays_code(old, tmp_path, root):
    write(root, {"a.jpg": jpeg(1), "b.jpg": jpeg(1, 300)})
    packages = next(old.bin.parent.glob("lib/*/site-packages"))
    # Every process notes each module of axdup that it runs, the server and the decoder included.
    (packages / "witness.py").write_text(WITNESS)
    (packages / "witness.pth").write_text("import witness\n")
    log = tmp_path / "modules"
    log.touch()
    old.on(tmp_path / "state")("scan", root, "--similar", WITNESS=log)
    modules = set(log.read_text().splitlines())
    wanted = "cli/scan.py", "engine/host.py", "pipeline/a_scan.py", "similar/decode.py"
    assert modules >= {f"{packages}/axdup/{name}" for name in wanted}
    assert all(module.startswith(f"{packages}/") for module in modules)


@pytest.fixture(scope="module")
def scanned(old, tmp_path_factory):
    """Three scans: a quick one, a full one, and after some changes a full one of pictures."""
    folder = tmp_path_factory.mktemp("scanned")
    root, axdup = folder / "photos", old.on(folder / "state")
    files = {"a/1.jpg": jpeg(1), "b/1.jpg": jpeg(1), "a/2.jpg": jpeg(2), "b/2.jpg": jpeg(2, 300)}
    files |= {"a/gone.mov": 3, "b/gone.mov": 3, "a/moved.mov": 4, "a/edited.mov": 5}
    write(root, files | {f"odd/{name}": jpeg(6) for name in ODD_NAMES})
    os.link(root / "a/1.jpg", root / "a/link.jpg")
    settle()
    axdup("scan", root)
    axdup("scan", root, "--full")
    (root / "b/gone.mov").unlink()
    (root / "a/moved.mov").rename(root / "b/moved.mov")
    write(root, {"a/edited.mov": 7, "b/added.mov": 7})
    report = axdup.json("scan", root, "--full", "--similar")
    assert {group["kind"] for group in report["groups"]} == {"exact", "same-photo"}
    return SimpleNamespace(root=root, axdup=axdup, report=report)


@pytest.fixture
def upgraded(new, scanned, tmp_path):
    """Today's command, on a copy of that state folder."""
    shutil.copytree(scanned.axdup.state, tmp_path / "state", symlinks=True)
    return new.on(tmp_path / "state")


def old_changes(scanned, *scans):
    """The first release told versions as new when the earlier scan had not looked for any."""
    changes = scanned.axdup.json("diff", *scans)
    appeared = [item for item in changes["appeared"] if not item["path"].endswith("/2.jpg")]
    return {**changes, "appeared": appeared}


def test_a_new_copy_of_a_file_that_the_old_release_only_sampled_is_found(old, new, root, tmp_path):
    write(root, {"a.mov": 1, "b.mov": 2})
    settle()
    assert old.on(tmp_path / "state").json("scan", root)["run"]["files_hashed"] == 0
    write(root, {"c.mov": 1})
    report = new.on(tmp_path / "state").json("scan", root)
    assert groups_in(report, root) == [["a.mov", "c.mov"]]
    assert report["run"]["bytes_read"] == 4096 + 2 * (root / "a.mov").stat().st_size


def test_old_scans_are_listed_and_compared(scanned, upgraded):
    history = scanned.axdup.json("history")
    assert [scan["mode"] for scan in history["scans"]] == ["quick", "full", "full"]
    assert_keeps(upgraded.json("history"), history)
    for scans in ("1", "3"), (history["scans"][1]["time"], "3"):
        changes = old_changes(scanned, *scans)
        assert_keeps(upgraded.json("diff", *scans), changes)
    assert all(changes[key] for key in ("appeared", "gone", "added", "removed", "changed", "moved"))


def test_a_rescan_reads_only_the_tags_of_versions_also_after_a_prune(scanned, upgraded):
    with files_read(scanned.root) as read:
        report = upgraded.json("scan", scanned.root, "--full", "--similar")
    assert (read, report["run"]["bytes_read"]) == ({"2.jpg"}, 0)  # that release read no tags
    assert_keeps(report, scanned.report, but=["run"])

    expected = old_changes(scanned, "2", "3")
    assert_keeps(upgraded.json("diff", "2", "4"), {**expected, "new": 4})

    assert "Dropped 3 scans" in upgraded("prune", "--keep", "1")
    assert [scan["id"] for scan in upgraded.json("history")["scans"]] == [4]
    with files_read(scanned.root) as read:
        report = upgraded.json("scan", scanned.root, "--full", "--similar")
        (scanned.root / "a/2.jpg").read_bytes()  # shows that a read would be seen
    assert (read, report["run"]["bytes_read"]) == ({"2.jpg"}, 0)


KILLED_MIGRATION = """
import os, pickle
from axdup.cli import main

calls = iter(range(int(os.environ["LOADS"])))
loads, unlink = pickle.loads, os.unlink
pickle.loads = lambda data: os._exit(9) if next(calls, None) is None else loads(data)
os.unlink = lambda path, **more: os._exit(9) if "digests" in str(path) else unlink(path, **more)
main()
"""


@pytest.mark.parametrize("loads", [3, 10**6], ids=["in the middle", "at the end"])
def test_a_kill_during_the_migration_loses_no_digest(scanned, upgraded, loads):
    command = [sys.executable, "-c", KILLED_MIGRATION, "prune", "--keep", "9"]
    variables = {**os.environ, "LOADS": str(loads), "AXDUP_STATE": str(upgraded.state)}
    assert subprocess.run(command, env=variables, check=False).returncode == 9
    assert (upgraded.state / "workdir/digests.sqlite").exists()
    assert upgraded.json("scan", scanned.root, "--full")["run"]["bytes_read"] == 0
    assert not (upgraded.state / "workdir/digests.sqlite").exists()


def test_a_drive_is_added_from_the_old_digests(scanned, upgraded):
    added = upgraded.json("drives", "add", "d", scanned.root)["stats"]
    assert (added["added"], added["bytes_read"]) == (scanned.report["stats"]["files"], 0)


def test_a_prune_as_the_first_command_keeps_the_latest_old_scan(scanned, upgraded):
    assert "Dropped 2 scans" in upgraded("prune", "--keep", "1")
    assert_keeps_lines(upgraded("clean"), scanned.axdup("clean"))


def test_a_clean_works_from_an_old_scan_an_old_report_and_old_choices(old, new, tmp_path, root):
    files = {f"{folder}/{n}.mov": n for folder in "ab" for n in (1, 2, 3)}
    files |= {"a/large.jpg": jpeg(4), "b/small.jpg": jpeg(4, 300)}
    write(root, files | {f"{folder}/{ODD_NAMES[3]}": jpeg(5) for folder in "ab"})
    before = snapshot(root)
    first = old.on(tmp_path / "state")
    report = tmp_path / "report.json"
    first("scan", root, "--similar", "--keep", root / "a", "--format", "json", "-o", report)
    with first.reviewing() as review:
        choose(review, "keeper", "b/1.mov")
        choose(review, "distinct", "b/2.mov")
        choose(review, "keeper", "a/large.jpg")
        groups = review_groups(review)

    axdup = new.on(first.state)
    with axdup.reviewing() as review:
        assert_keeps(review_groups(review), groups)
        # They count as made by hand, and taking back a new step brings them back.
        assert len(review.get("ids?status=by-hand")["ids"]) == 3
        reset = {"action": "reset", "filters": {}, "folder": ""}
        assert review.post("bulk/preview", **reset, override=False)["groups"] == 0
        key = review.post("bulk/preview", **reset, override=True)["key"]
        assert review.post("bulk", **reset, override=True, key=key)["step"]["groups"] == 3
        review.post("take-back")
        review.post("take-back", expect=409)
    axdup("clean", "--apply")
    kept = ["a/2.mov", "a/3.mov", "a/large.jpg", f"a/{ODD_NAMES[3]}", "b/1.mov", "b/2.mov"]
    assert names_in(root) == kept
    axdup("undo")
    assert snapshot(root) == before

    # Another state folder knows no choices, so the report's own keepers count.
    axdup = new.on(tmp_path / "other")
    axdup("clean", "--report", report, "--action", "delete", "--apply")
    assert names_in(root) == sorted(n for n in before if n.startswith("a/") or "small" in n)
    axdup("undo")
    assert snapshot(root) == before


def test_old_cleans_are_listed_purged_and_undone(old, new, tmp_path, root):
    (tmp_path / "elsewhere").mkdir()
    cleans = {
        "purged": [],
        "undone": [],
        "quarantine": [],
        "emptied": [],
        "elsewhere": ["--to", tmp_path / "elsewhere"],
        **{action: ["--action", action] for action in ("trash", "delete", "hardlink", "symlink")},
        "killed": [],
    }
    for name in cleans:
        for file in "1.jpg", ODD_NAMES[0], ODD_NAMES[3]:
            write(root / name, {f"{folder}/{file}": ascii((name, file)) for folder in "ab"})
    before = snapshot(root)
    first = old.on(tmp_path / "state")
    report = first.json("scan", root, "--keep", "*/a/*")
    for name, options in cleans.items():
        groups = [
            g for g in report["groups"] if g["files"][0]["path"].startswith(f"{root}/{name}/")
        ]
        (tmp_path / "part.json").write_text(json.dumps({**report, "groups": groups}))
        clean = ["clean", "--report", tmp_path / "part.json", "--apply", *options]
        if name == "killed":
            old.run("python", "-c", KILLED_CLEAN, *clean, expect=9, **first.variables)
        else:
            first(*clean)
        if name == "purged":
            first("purge", "--apply")
        if name == "undone":
            first("undo")
    history = first.json("history")
    statuses = [clean["status"] for clean in history["cleans"]]
    assert statuses == ["purged", "undone", *["finished"] * 7, "interrupted"]

    axdup = new.on(first.state)
    assert_keeps(axdup.json("history"), history)
    assert "Restored 1 file of clean-10." in axdup("undo")
    assert "Restored 3 files of clean-3." in axdup("undo", "clean-3")
    assert "Deleted 6 files" in axdup("purge", "--apply")
    assert not list(tmp_path.rglob(".axdup-quarantine"))
    for number in 9, 8, 7, 6, 5, 4, 1:
        assert f"Restored 3 files of clean-{number}." in axdup("undo")
    assert snapshot(root) == before
    assert {path.stat().st_nlink for path in root.rglob("*.jpg")} == {1}


def test_an_old_reflink_clean_is_undone(old, new, tmp_path, root):
    with open(tmp_path / "disk", "wb") as disk:
        disk.truncate(320 * 2**20)
    subprocess.run([need("mkfs.xfs"), "-q", disk.name], check=True)
    with mounted(root, "-o", "loop", disk.name):
        write(root, {"a.jpg": 1, "b.jpg": 1})
        before = snapshot(root)
        first = old.on(tmp_path / "state")
        first("scan", root)
        first("clean", "--action", "reflink", "--apply")
        axdup = new.on(first.state)
        axdup("undo")
        (clean,) = axdup.json("history")["cleans"]
        assert (clean["action"], clean["files"], clean["status"]) == ("reflink", 1, "undone")
        assert snapshot(root) == before


def test_an_old_project_keeps_its_digests_and_sessions(old, new, tmp_path, root):
    write(root, {"a/1.mov": 1, "b/1.mov": 1, "b/2.mov": 2})
    project = tmp_path / "project"
    results = project / "results/duplicates.json"
    old.check_out(project)
    with old.serving(project) as ax:
        assert "Hashed 3 files" in ax("run", "alternative", AXDUP_INPUT=root)
        (stamp,) = re.findall(r"\d{4}-\S+", ax("urd", "someone/scan/"))
    report = json.loads(results.read_bytes())
    assert len(report["groups"]) == 1

    new.check_out(project)
    with new.serving(project) as ax:
        assert stamp in ax("urd", "someone/scan/")
        results.unlink()
        ax("run", "alternative", "-f", "noscan")
        assert_keeps(json.loads(results.read_bytes()), report)
        results.unlink()
        with files_read(root) as read:
            assert "read 0 B" in ax("run", AXDUP_INPUT=root)
        assert read == set()
        assert_keeps(json.loads(results.read_bytes()), report)
