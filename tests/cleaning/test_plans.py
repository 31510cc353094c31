"""What the plan says before anything happens, and the keepers that it refuses."""

import json
import os

from tests.support.chromium import browser_page
from tests.support.helpers import content, mounted, small_disk, snapshot, write
from tests.support.mounts import bindfs, sshfs
from tests.support.reviewing import jpeg, reviewing


def edited(report, path, keeps):
    """Write the report with other `keep` values, for the names that end like those given."""
    report = json.loads(json.dumps(report))
    for file in (file for group in report["groups"] for file in group["files"]):
        file["keep"] = next((v for k, v in keeps.items() if file["path"].endswith(k)), file["keep"])
    path.write_text(json.dumps(report))
    return path


def test_the_plan_and_the_page_count_each_root_and_warn_of_a_backup(axdup, root, tmp_path):
    with small_disk(tmp_path / "usb", "1m") as usb:
        write(root, {"1.jpg": 1, "2.jpg": 2, "x/2.jpg": 2})
        write(usb, {"1.jpg": 1, "2.jpg": 2})
        axdup("scan", root, usb, "--keep", root, "--keep", "/photos/orignals")
        assert "--keep /photos/orignals matched nothing" in axdup.err
        assert axdup.err.count("matched nothing") == 1
        plan = axdup("clean")
        with reviewing(axdup) as review, browser_page() as page:
            page.goto(review.address)
            page.get_by_role("button", name="Clean…", exact=True).click()
            page.get_by_role("button", name="Move to quarantine").wait_for()
            shown = page.locator("#dialog").inner_text()
        for text in plan, shown:
            assert f"{root}: 1 file, 9.8 KiB" in text
            assert f"{usb}: 2 files, 19.5 KiB" in text
            assert f"For 2 files in {usb}, the keeper is on another disk, in {root}" in text
            assert "may be a backup" in text
            assert "--keep /photos/orignals matched nothing" in text
        assert "may be a backup" not in axdup("clean", "--only", root)
        axdup("clean", "--apply")
        assert f"Warning: For 2 files in {usb}, the keeper is on another disk" in axdup.err


def test_a_second_mount_of_the_same_disk_is_no_backup(axdup, root, tmp_path):
    write(tmp_path, {"photos/1.jpg": 1, "more/2.jpg": 1})
    with bindfs(tmp_path / "more", tmp_path / "view") as view:
        axdup("scan", root, view)
        plan = axdup("clean")
    assert "Would move 1 file" in plan
    assert "may be a backup" not in plan


def test_only_limits_a_clean_to_copies_under_a_path(axdup, root, tmp_path):
    write(root, {f"{folder}/1.jpg": 1 for folder in ("a", "b", "bb", "c/d", "e")})
    write(root, {"a/2.CR2": 2, "a/2.xmp": 3, "e/2.CR2": 2, "e/2.xmp": 3})
    (tmp_path / "link").symlink_to(root / "c")
    (tmp_path / "elsewhere").mkdir()
    axdup("scan", root, "--keep", root / "a")
    assert "No such file" in axdup.refuses("clean", "--only", root / "typo")
    assert "No such file" in axdup.refuses("clean", "--only", "")
    assert "outside what was scanned" in axdup.refuses("clean", "--only", tmp_path / "elsewhere")
    assert "Would move 6 files" in axdup("clean", "--only", tmp_path)
    assert "Nothing to clean" in axdup("clean", "--only", root / "a")
    assert "2.xmp is outside --only" in axdup("clean", "--only", root / "e/2.CR2")
    before = snapshot(root).keys()
    only = ["--only", "photos/b/", "--only", "link"]
    axdup("clean", *only, "--action", "delete", "--apply", cwd=tmp_path)
    assert before - snapshot(root).keys() == {"b/1.jpg", "c/d/1.jpg"}


def test_each_edit_that_is_not_followed_gets_a_message(axdup, root, tmp_path):
    write(root, {"ref/1.jpg": 1, "a/1.jpg": 1, "x.app/2.jpg": 2, "a/2.jpg": 2})
    write(root, {"a/3.jpg": 3, "b/3.jpg": 3, "a/4.jpg": 4, "b/4.jpg": 4, "a/6.jpg": 6})
    write(root, {"a/5.CR2": 5, "a/5.xmp": 50, "b/5.CR2": 5, "b/6.jpg": 6})
    write(root, {"a/big.jpg": jpeg(1, 900), "a/small.jpg": jpeg(1, 600)})
    os.link(root / "a/4.jpg", root / "a/twin.jpg")
    options = ["--reference", root / "ref", "--keep", root / "a", "--similar"]
    report = axdup.json("scan", root, *options, expect=3)
    with reviewing(axdup) as review:
        review.choose("keeper", "a/3.jpg")
    assert "although" not in axdup("clean")
    stay = {
        "ref/1.jpg": "it is in a reference folder",
        "x.app/2.jpg": "it is in a managed bundle",
        "a/3.jpg": "a choice saved in `axdup review`",
        "a/twin.jpg": "it is a hard link",
        "a/5.CR2": "its sidecar 5.xmp has no equal",
        "a/big.jpg": "a version is removed only by a choice",
    }
    keeps = dict.fromkeys([*stay, "a/6.jpg"], False)
    keeps |= dict.fromkeys(["a/1.jpg", "b/3.jpg", "b/5.CR2", "b/6.jpg", "a/small.jpg"], True)
    plan = axdup("clean", "--report", edited(report, tmp_path / "edited", keeps))
    for name, why in stay.items():
        assert f"{root}/{name}: It stays although `keep` is false: {why}" in plan
    assert f"{root}/b/3.jpg: It goes although `keep` is true: a choice saved" in plan
    assert plan.count("although") == len(stay) + 1


def test_every_symlink_in_the_tree_still_resolves_after_a_clean(axdup, root, tmp_path):
    write(root, {f"{side}/{n}.jpg": n for side in "ab" for n in range(1, 9)})
    write(root, {"a/5.xmp": 50, "b/5.xmp": 50, "album/notes.txt": 0, "private/notes.txt": 0})
    (root / "door").symlink_to("b")
    (tmp_path / "hop").symlink_to(root / "b/3.jpg")
    links = {
        "album/relative.jpg": "../b/1.jpg",
        "album/absolute.jpg": root / "b/2.jpg",
        "album/chained.jpg": tmp_path / "hop",
        "album/through.jpg": "../door/4.jpg",
        "album/sidecar": "../b/5.xmp",
        "album/loop": "loop",
        "private/left-out.jpg": "../b/6.jpg",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    axdup("scan", root, "--keep", root / "a", "--exclude", "private")
    (root / "album/later.jpg").symlink_to("../b/7.jpg")
    before = snapshot(root).keys()
    plan = axdup("clean", "--action", "delete", "--apply")
    assert f"the target of a symlink, {root}/album/relative.jpg" in plan
    assert before - snapshot(root).keys() == {"b/8.jpg"}


def test_a_symlink_through_a_second_mount_still_resolves(axdup, root, tmp_path):
    write(root, {f"{side}/{n}.jpg": n for side in "ab" for n in range(4)})
    (tmp_path / "bound").mkdir()
    with (
        mounted(tmp_path / "bound", "--bind", root / "b") as bound,
        bindfs(root / "b", tmp_path / "view") as view,
        sshfs(root / "b", tmp_path / "share") as share,
    ):
        for number, folder in enumerate([bound, view, share]):
            (root / f"link{number}").symlink_to(folder / f"{number}.jpg")
        report = axdup.json("scan", root, "--keep", root / "a")
        assert report["stats"]["reclaimable_bytes"] == 10_000
        axdup("clean", "--action", "delete", "--apply")
    assert sorted(os.listdir(root / "b")) == ["0.jpg", "1.jpg", "2.jpg"]


def test_a_copy_in_a_snapshot_is_never_the_keeper_of_a_live_photo(axdup, root, tmp_path):
    shots = [root / ".snapshots/1/snapshot", root / ".zfs/snapshot/daily", root / ".Trash-0"]
    for folder in *shots, root / "z", root / "zz":
        write(folder, {"1.jpg": 1})
    report = axdup.json("scan", root, *shots[1:], "--reference", shots[0], "--keep", shots[1])
    assert report["groups"][0]["files"][0]["path"] == f"{root}/z/1.jpg"
    delete = ["clean", "--action", "delete", "--apply", "--only", root / "z", "--only", root / "zz"]
    plan = axdup(*delete, "--report", edited(report, tmp_path / "old", {"z/1.jpg": False}))
    assert plan.count("is in a snapshot or trash folder") >= 2
    assert (root / "zz/1.jpg").exists()
    assert f"keep        {root}/z/1.jpg" in axdup(*delete)
    assert (root / "z/1.jpg").read_bytes() == content(1)
    assert not (root / "zz/1.jpg").exists()
