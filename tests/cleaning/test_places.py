"""A copy that is there on purpose is no duplicate: synced folders, programs, drives and cards."""

import json
import os
import shutil
from contextlib import ExitStack

import pytest

from axdup import backup
from axdup.catalogue.state_folder import State
from axdup.review.bulk import Bulk
from axdup.review.choices import Choices
from axdup.review.review import open_review
from tests.support.helpers import mounted, small_disk, write
from tests.support.mounts import bindfs, loop_disk
from tests.support.reviewing import jpeg

OWNED = [
    *(".immich", ".ocdata", "digikam4.db", "My Catalog.lrcat", "library.db", "photo.db"),
    *("XnView.db", "Trip.cosessiondb", ".dropbox", ".dropbox.cache/x", ".stfolder/x"),
    *(".sync_a1b2c3.db", "._sync_a1b2c3.db", ".tmp.drivedownload/x", ".debris/x"),
]


def going(plan, root):
    return sorted(os.path.relpath(item["path"], root) for item in plan["operations"])


def staying(plan, root):
    return {os.path.relpath(item["path"], root): item["reason"] for item in plan["left"]}


def keepers(report, root):
    return sorted(os.path.relpath(group["files"][0]["path"], root) for group in report["groups"])


def make_old(*paths):
    for path in paths:
        os.utime(path, (1000, 1000))


def test_a_programs_file_stays_whatever_the_action(axdup, root):
    for number, marker in enumerate(OWNED):
        files = {f"Downloads/{number}.jpg": number, f"{number}/2020/1.jpg": number}
        write(root, {**files, f"{number}/{marker}": b""})
    make_old(*(root / "Downloads").iterdir())
    report = axdup.json("scan", root)
    managed = range(2, 8)  # a photo manager's file is the keeper, so the other one goes
    assert {f"{number}/2020/1.jpg" for number in managed} < set(keepers(report, root))
    assert report["stats"]["reclaimable_bytes"] == len(managed) * 10_000
    for options in ["--carry"], ["--action", "delete"], ["--action", "hardlink"]:
        plan = axdup.json("clean", *options)
        assert going(plan, root) == [f"Downloads/{number}.jpg" for number in managed]
    why = staying(plan, root)
    assert f"Immich keeps {root}/0" in why["0/2020/1.jpg"]
    assert "Dropbox syncs" in why["8/2020/1.jpg"]
    assert f"axdup clean --only {root}/8" in why["8/2020/1.jpg"]
    named = axdup.json("clean", *(f"--only={root}/{number}" for number in (0, 2, 8)))
    assert going(named, root) == ["8/2020/1.jpg"]
    assert axdup.json("folders", root / "0", root / "8", root / "Downloads")["folders"] == []
    assert "Lightroom keeps" in axdup("retire", root / "3", "--in", root / "Downloads", expect=1)
    sources = root / "0/2020", root / "3/2020", root / "8/2020"
    moved = axdup.json("import", *sources, "--into", root / "Downloads", "--move")
    assert going(moved, root) == ["8/2020/1.jpg"]


def test_two_mirrors_stay_whole_and_each_is_cleaned_within_itself(axdup, root):
    write(root, {"a/1.jpg": 1, "a/2.jpg": 2, "a/copy/2.jpg": 2, "a/x/3.jpg": 3, "a/y/3.jpg": 3})
    write(root, {"a/.stfolder/x": b""})
    shutil.copytree(root / "a", root / "b")
    make_old(root / "a/x/3.jpg", root / "b/y/3.jpg")  # so the two would keep different paths
    assert axdup.json("scan", root)["stats"]["reclaimable_bytes"] == 20_000
    assert going(axdup.json("clean", "--only", root), root) == ["a/copy/2.jpg", "b/copy/2.jpg"]
    assert going(axdup.json("clean", "--apply"), root) == ["a/copy/2.jpg", "b/copy/2.jpg"]
    assert len(axdup.json("purge", "--apply")["operations"]) == 2
    assert "may go with a sync" in axdup("missing", root / "b", "--in", root / "a", expect=1)

    assert "b/1.jpg" in going(axdup.json("clean", "--only", root / "b", "--apply"), root)
    assert "may go with a sync" in axdup("purge", "--apply", expect=3) + axdup.err
    assert list((root / ".axdup-quarantine").rglob("1.jpg"))


def test_the_plan_asks_the_disk_and_a_rescan_sees_a_new_marker(axdup, root, tmp_path):
    write(root, {"Downloads/1.jpg": 1, "Dropbox/Photos/1.jpg": 1, ".dropbox/info.json": b"{}"})
    write(tmp_path, {"other/2.jpg": 2, "photos/Downloads/2.jpg": 2})
    make_old(root / "Downloads/1.jpg", root / "Downloads/2.jpg")
    roots = root / "Downloads", root / "Dropbox/Photos", tmp_path / "other"
    axdup("scan", *roots)
    assert len(axdup.json("clean")["operations"]) == 2  # a home's settings mark nothing
    write(root, {"Dropbox/.dropbox": b""})
    assert going(axdup.json("clean"), tmp_path) == ["other/2.jpg"]
    report = axdup.json("scan", *roots)
    assert report["stats"]["reclaimable_bytes"] == 10_000
    for group in report["groups"]:
        group["files"][1]["keep"] = False
    (tmp_path / "edited.json").write_text(json.dumps(report))
    edited = axdup.json("clean", "--report", tmp_path / "edited.json")
    assert going(edited, tmp_path) == ["other/2.jpg"]


def test_only_a_choice_by_hand_crosses_a_border_in_a_review(axdup, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1, "b/.dropbox": b""})
    axdup("scan", root)
    review = open_review(State(axdup.state), None)
    bulk = Bulk(review, "prefer", str(root / "a"))
    bulk.apply(bulk.propose([0]))
    fate = review.fate(0, 1, *review.savings.planned([0]))
    assert fate.name == "stays"
    assert staying(axdup.json("clean"), root) == {"b/1.jpg": fate.reason}
    Choices(review).keep_only(0, 0, [0, 1])
    assert review.fate(0, 1, *review.savings.planned([0], afresh=True)).name == "remove"
    assert going(axdup.json("clean"), root) == ["b/1.jpg"]


def test_a_version_stays_across_a_border(axdup, root):
    write(root, {"a/1.jpg": jpeg(1), "b/1.jpg": jpeg(1, 240), "b/.stfolder": b""})
    axdup("scan", root, "--similar")
    plan = axdup.json("clean", "--similar")
    assert going(plan, root) == []
    assert "Syncthing syncs" in staying(plan, root)["b/1.jpg"]


def test_a_cache_is_no_keeper_and_no_backup(axdup, root, tmp_path):
    card, caches = tmp_path / "card", {1: ".cache", 2: "thumbs"}
    write(root, {"thumbs/CACHEDIR.TAG": b"Signature"})
    for n, cache in caches.items():
        write(root, {f"{cache}/x/{n}.jpg": n, f"z/{n}.jpg": n, f"{cache}/x/only.jpg": n + 2})
        write(card, {f"{n}.jpg": n + 2})
        make_old(root / cache / f"x/{n}.jpg")
    assert keepers(axdup.json("scan", root), root) == ["z/1.jpg", "z/2.jpg"]
    missing = axdup.json("missing", card, "--in", root, expect=1)["missing"]
    assert ["cache" in item["reason"] for item in missing] == [True, True]
    inside = [f"--in={root}/{cache}/x" for cache in caches.values()]
    assert axdup("retire", card, *inside, expect=1).count("in a cache") == 2
    axdup("drives", "add", "photos", root)
    assert [item["copies"] for item in axdup.json("copies", card)["contents"]] == [0, 0]
    for n, cache in caches.items():
        os.renames(card / f"{n}.jpg", card / cache / f"{n}.jpg")
    axdup("import", card, "--into", root, "--layout", "{folder}", "--apply")
    assert axdup.json("missing", card, "--in", root)["safe"]


def test_a_named_drive_keeps_its_files(axdup, root):
    write(root, {"one/1.jpg": 1, "one/x/1.jpg": 1, "two/1.jpg": 1, "laptop/1.jpg": 1})
    make_old(root / "laptop/1.jpg")
    assert keepers(axdup.json("scan", root), root) == ["laptop/1.jpg"]
    axdup("drives", "add", "one", root / "one")
    axdup("drives", "add", "two", root / "two")
    assert not {"one/1.jpg", "two/1.jpg"} & {*going(axdup.json("clean"), root)}
    assert keepers(axdup.json("scan", root), root) == ["one/1.jpg"]
    plan = axdup.json("clean")
    assert going(plan, root) == ["laptop/1.jpg", "one/x/1.jpg"]
    assert "on the drive two" in staying(plan, root)["two/1.jpg"]
    assert going(axdup.json("clean", "--only", root), root) == going(plan, root)
    assert going(axdup.json("clean", "--only", root / "two"), root) == ["two/1.jpg"]
    assert going(axdup.json("clean", "--only", root / "one"), root) == ["one/1.jpg", "one/x/1.jpg"]
    axdup("scan", root, "--reference", root / "laptop")
    assert len(axdup.json("clean")["operations"]) == 3


def test_a_disk_that_is_mounted_inside_a_drive_is_no_part_of_it(axdup, root):
    with small_disk(root / "usb", "1m"):
        write(root, {"1.jpg": 1, "usb/1.jpg": 1})
        make_old(root / "usb/1.jpg")
        axdup("drives", "add", "photos", root)
        assert keepers(axdup.json("scan", root), root) == ["1.jpg"]


def test_a_card_is_the_last_choice_for_keeper(axdup, root, tmp_path):
    with loop_disk("exfat", tmp_path / "card") as card:
        write(tmp_path, {"card/DCIM/100CANON/1.jpg": 1, "photos/backup/DCIM/1 (1).jpg": 1})
        os.utime(card / "DCIM/100CANON/1.jpg", (10**9, 10**9))
        report = axdup.json("scan", card / "DCIM", root, "--keep", "oldest")
    assert keepers(report, root) == ["backup/DCIM/1 (1).jpg"]


def test_a_programs_hidden_copy_is_not_the_keeper(axdup, root):
    folders = ".local/share/app", ".thumbnails", "Library/Caches", "Android/data/org.app/cache"
    for number, folder in enumerate(folders):
        write(root, {f"{folder}/{number}.jpg": number, f"Pictures/{number}.jpg": number})
        make_old(root / folder / f"{number}.jpg")
    assert keepers(axdup.json("scan", root), root) == [f"Pictures/{n}.jpg" for n in range(4)]


@pytest.mark.parametrize("mount", [lambda folder, at: mounted(at, "--bind", folder), bindfs])
def test_a_second_mount_of_a_subfolder_is_in_the_same_place(axdup, root, tmp_path, mount):
    places = "drive", "Dropbox", "immich", ".snapshots"
    write(tmp_path, {"Dropbox/.dropbox": b"", "immich/.immich": b""})
    with ExitStack() as mounts:
        for number, place in enumerate(places):
            write(tmp_path, {f"{place}/2020/1.jpg": number, f"photos/{number}.jpg": number})
            make_old(tmp_path / place / "2020/1.jpg" if number == 3 else root / f"{number}.jpg")
            (root / f"m{number}").mkdir()
            mounts.enter_context(mount(tmp_path / place / "2020", root / f"m{number}"))
        axdup("drives", "add", "backup", tmp_path / "drive")
        axdup("scan", root)
        assert going(axdup.json("clean"), root) == ["0.jpg", "m3/1.jpg"]


@pytest.mark.parametrize("remembered", [True, False])
def test_a_clean_takes_nothing_from_a_backup_or_for_it(axdup, root, tmp_path, remembered):
    write(root / "archive", {"1.jpg": 1, "2.jpg": 2, "twin.jpg": 2})
    state = axdup.state if remembered else tmp_path / "lost"
    backup(root / "archive", root / "a mirror", apply=True, state=state)
    if remembered:
        shutil.rmtree(root / "a mirror/.axdup")
    axdup("scan", root, "--keep", root / "a mirror")
    plan = axdup.json("clean")
    assert going(plan, root) == ["archive/twin.jpg"]
    assert "axdup backup" in staying(plan, root)["a mirror/twin.jpg"]
    assert going(axdup.json("clean", "--only", root / "archive"), root) == ["archive/twin.jpg"]
    assert going(axdup.json("clean", "--only", root / "a mirror"), root) == []
