"""`undo` and `purge` give back what there was, and say truly what they cannot."""

import json
import os
import shutil
import subprocess

import pytest

from axdup.catalogue.state_folder import State
from axdup.undoing import purge
from tests.support import standins
from tests.support.helpers import content, small_disk, snapshot, write
from tests.support.mounts import loop_disk

PAIR = {"a/1.jpg": 1, "backup/1.jpg": 1}


def test_undo_restores_the_bytes_and_says_what_it_could_not_set(axdup, root):
    write(root, PAIR)
    axdup("scan", root)
    standins.stand_in(axdup, standins.GVFS)
    axdup("clean", "--action", "delete", "--apply")
    (root / "backup").rmdir()
    assert "Could not set its mode" in axdup("undo")
    assert (root / "backup/1.jpg").read_bytes() == content(1)


def test_undo_writes_nothing_where_a_drive_was(axdup, root, tmp_path):
    image, quarantine = tmp_path / "image", tmp_path / "Q"
    with loop_disk("ext4", root, image):
        write(root, PAIR)
        before = snapshot(root)
        axdup("scan", root)
        axdup("clean", "--quarantine", quarantine, "--apply")
    assert "not mounted" in axdup.refuses("undo")
    assert os.listdir(root) == []
    with loop_disk("ext4", root, tmp_path / "another"):
        write(root, {"backup/2.jpg": 2})
        assert "not mounted" in axdup.refuses("undo")
    with loop_disk("ext4", root, image):
        axdup("undo")
        assert snapshot(root) == before


def test_undo_waits_for_the_quarantines_drive_unless_told_otherwise(axdup, root, tmp_path):
    write(root, PAIR)
    before = snapshot(root)
    axdup("scan", root)
    with small_disk(tmp_path / "Q", "1m") as disk:
        axdup("clean", "--quarantine", disk, "--apply")
    assert "--from-keepers" in axdup.refuses("undo")
    axdup("undo", "--from-keepers")
    assert (snapshot(root), os.listdir(disk)) == (before, [])


@pytest.mark.parametrize("second_scan", ["abcd", "bd", "ad"])
def test_two_hardlink_cleans_are_undone_to_four_files(axdup, root, second_scan):
    write(root, {f"{folder}/1.jpg": 1 for folder in "abcd"})
    for seconds, folder in enumerate("abcd", 1):
        os.utime(root / folder / "1.jpg", (seconds, seconds))
    before = snapshot(root)
    axdup("scan", *(root / folder for folder in "abc"))
    axdup("clean", "--action", "hardlink", "--apply")
    axdup("scan", *(root / folder for folder in second_scan), "--keep", root / "d")
    axdup("clean", "--action", "hardlink", "--apply")
    axdup("undo")
    axdup("undo")
    assert snapshot(root) == before
    assert [(root / name).stat().st_nlink for name in before] == [1] * 4


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_hard_link_is_linked_again_to_the_one_that_stayed(axdup, root, tmp_path, elsewhere):
    write(root, {"a/1.jpg": 1, "a/1.xmp": 2, "b/1.jpg": 1, "c/1.xmp": 3})
    os.link(root / "b/1.jpg", root / "c/1.jpg")
    report = axdup.json("scan", root, "--keep", root / "a")
    with small_disk(tmp_path / "Q", "1m") as disk:
        # As the scan has it, a file stays with all its names.
        for file in report["groups"][0]["files"][1:]:
            file["keep"] = False
        (tmp_path / "report").write_text(json.dumps(report))
        options = ("--quarantine", disk) if elsewhere else ("--action", "delete")
        axdup("clean", "--report", tmp_path / "report", *options, "--apply")
        assert sorted(snapshot(root)) == ["a/1.jpg", "a/1.xmp", "c/1.jpg", "c/1.xmp"]
        axdup("undo")
        assert os.listdir(disk) == []
    assert (root / "b/1.jpg").samefile(root / "c/1.jpg")


def test_a_lost_file_is_told_as_lost_and_blocks_no_earlier_undo(axdup, root):
    for files in PAIR, {"a/2.jpg": 2, "backup/2.jpg": 2}:
        write(root, files)
        axdup("scan", root)
        axdup("clean", "--action", "delete", "--apply")
    (root / "a/2.jpg").unlink()
    assert f"Lost (1):\n  {root}/backup/2.jpg" in axdup("undo", expect=3)
    assert "Restored 1 file of clean-1" in axdup("undo")
    assert [clean["status"] for clean in axdup.json("history")["cleans"]] == [
        "undone",
        "partly undone",
    ]
    write(root, {"a/2.jpg": 2})
    assert "Restored 1 file" in axdup("undo", "clean-2")
    assert "undone already" in axdup.refuses("undo", "clean-2")


def test_a_kill_during_a_quarantine_on_another_disk_leaves_no_spare(axdup, root, tmp_path):
    write(root, PAIR)
    before = snapshot(root)
    axdup("scan", root)
    with small_disk(tmp_path / "Q", "1m") as disk:
        standins.stand_in(axdup, standins.KILLED_BEFORE_UNLINK)
        axdup("clean", "--quarantine", disk, "--apply", expect=9)
        assert len(snapshot(disk)) == 1
        axdup.environment = {}
        axdup("undo")
        assert (snapshot(root), os.listdir(disk)) == (before, [])


def test_the_next_clean_finishes_what_a_kill_left_aside(axdup, root):
    write(root, PAIR)
    axdup("scan", root)
    standins.stand_in(axdup, standins.KILLED_BEFORE_UNLINK)
    axdup("clean", "--action", "delete", "--apply", expect=9)
    axdup.environment = {}
    assert "Deleted 1 file" in axdup("clean", "--action", "delete", "--apply")
    assert list(snapshot(root)) == ["a/1.jpg"]


def test_purge_tries_each_name_once_when_the_keeper_was_renamed(axdup, root, monkeypatch):
    write(root, {"a.jpg": b"x", **{f"copies/{n}.jpg": b"x" for n in range(500)}})
    axdup("scan", root)
    axdup("clean", "--apply")
    (root / "a.jpg").rename(root / "renamed.jpg")
    opened, real_open = [], os.open
    monkeypatch.setattr(os, "open", lambda *a, **k: opened.append(a) or real_open(*a, **k))
    assert len(purge.purge(state=State(axdup.state), apply=False).skipped) == 500
    assert len(opened) < 5 * 500


def test_purge_counts_hard_links_once(axdup, root):
    write(root, PAIR)
    os.link(root / "backup/1.jpg", root / "backup/twin.jpg")
    axdup("scan", root)
    axdup("clean", "--apply")
    assert "2 files, freeing 9.8 KiB" in axdup("purge")
    assert "2 files, freeing 9.8 KiB" in axdup("purge", "--apply")


def test_past_the_limit_of_links_there_is_a_second_keeper(axdup, tmp_path):
    with loop_disk("ext4", tmp_path / "disk") as disk:
        write(disk / "photos", {"a.jpg": 1, **{f"copies/{n}.jpg": 1 for n in range(6)}})
        (disk / "links").mkdir()
        for number in range(65_000 - 3):
            os.link(disk / "photos/a.jpg", disk / f"links/{number}")
        before = snapshot(disk / "photos")
        axdup("scan", disk / "photos", "--keep", "shortest")
        assert "a keeper too" in axdup("clean", "--action", "hardlink", "--apply")
        links = sorted(path.stat().st_nlink for path in disk.glob("photos/copies/*"))
        assert links == [4, 4, 4, 4, 65_000, 65_000]
        axdup("undo")
        assert snapshot(disk / "photos") == before


def test_a_clean_completes_with_few_descriptors(axdup, root):
    write(root, {f"{side}/{n}.jpg": content(n, 50) for side in "ab" for n in range(150)})
    axdup("scan", root)
    axdup.prefix = ["prlimit", "--nofile=128"]
    assert "Moved 150 files" in axdup("clean", "--apply")
    assert "Deleted 150 files" in axdup("purge", "--apply")
    assert "Restored 150 files" in axdup("undo")


def test_a_path_nested_1100_deep_is_cleaned_and_restored(axdup, root):
    deep = root.joinpath(*"d" * 1100)
    subprocess.run(["mkdir", "-p", deep], check=True)
    try:
        write(root, {"1.jpg": 1})
        shutil.copy(root / "1.jpg", deep)
        axdup("scan", root, "--keep", "shortest")
        assert "Moved 1 file" in axdup("clean", "--apply")
        subprocess.run(["rm", "-r", root / "d"], check=True)
        axdup("undo")
        assert (deep / "1.jpg").read_bytes() == content(1)
        assert sorted(os.listdir(root)) == ["1.jpg", "d"]
    finally:
        subprocess.run(["rm", "-rf", root], check=True)  # pytest's own clean-up recurses


def test_output_that_cannot_be_written_does_not_deny_the_changes(axdup, root):
    write(root, PAIR)
    axdup("scan", root)
    with open("/dev/full", "wb") as full:
        for arguments in ("clean", "--apply"), ("purge", "--apply"), ("undo",):
            axdup(*arguments, stdout=full, expect=3)
            assert "The changes were made" in axdup.err
    assert sorted(snapshot(root)) == sorted(PAIR)


def test_a_purge_of_one_folder_leaves_the_other_quarantines_of_its_clean(axdup, root):
    write(root, {"a/1.jpg": 1, "a/copy/1.jpg": 1, "b/2.jpg": 2, "b/copy/2.jpg": 2})
    axdup("scan", root / "a", root / "b")
    axdup("clean", "--apply")
    axdup("purge", root / "a", "--apply")
    assert [x.name for x in root.glob("*/.axdup-quarantine/**/*.jpg")] == ["2.jpg"]
    axdup("undo")
    assert len(list(root.rglob("*.jpg"))) == 4
