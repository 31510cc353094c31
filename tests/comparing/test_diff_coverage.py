"""What a scan did not look at has not been removed: unplugged drives and filters."""

import os
import shutil

from axdup import scan
from tests.support.helpers import mounted, small_disk, write
from tests.support.project import CHECKOUT

KINDS = ("appeared", "gone", "added", "removed", "moved", "changed")


def told(diff, root):
    return {
        kind: [os.path.relpath(item["path"], root) for item in diff[kind]]
        for kind in KINDS
        if diff.get(kind)
    }


def test_a_bare_mount_point_is_told_as_unplugged_until_the_user_says_otherwise(axdup, tmp_path):
    axdup.environment["AXDUP_KEEP_SCANS"] = "2"
    with small_disk(tmp_path / "drive", "1m") as drive:
        write(drive, {"a.jpg": 1, "b.jpg": 1})
        axdup("scan", drive, "--full")
    report = axdup.json("scan", drive, "--full", expect=3)
    assert "probably unplugged" in axdup.err
    assert [item["path"] for item in report["skipped"]] == [str(drive)]
    assert "probably unplugged" in axdup("diff", expect=3)
    diff = axdup.json("diff", expect=3)
    assert (told(diff, drive), diff["unplugged"]) == ({}, [{"path": str(drive)}])
    assert told(axdup.json("diff", "--allow-empty"), drive)["removed"] == ["a.jpg", "b.jpg"]

    axdup("prune", "--keep-scans", 1)
    assert "probably unplugged" in scan(drive, state=axdup.state).skipped[0].reason
    axdup("scan", drive, "--allow-empty")
    axdup("scan", drive)
    assert axdup.err.startswith("Next: nothing matched") and axdup.err.count("\n") == 1


def test_a_drive_below_a_root_goes_and_comes_back_without_a_change(axdup, root, tmp_path):
    write(tmp_path, {"photos/a.jpg": 1, "photos/old.jpg": 2, "disk/a.jpg": 1})
    (root / "my drive").mkdir()
    with mounted(root / "my drive", "--bind", tmp_path / "disk"):
        axdup("scan", root, "--full")
    (root / "old.jpg").unlink()
    axdup("scan", root, "--full")
    assert "my drive: It had files" in axdup.err
    assert told(axdup.json("diff", expect=3), root) == {"removed": ["old.jpg"]}
    with mounted(root / "my drive", "--bind", tmp_path / "disk"):
        axdup("scan", root, "--full")
    assert told(axdup.json("diff"), root) == {}


def test_a_folder_that_was_emptied_in_place_needs_no_flag(axdup, root):
    write(root, {"a.jpg": 1})
    axdup("scan", root, "--full")
    (root / "a.jpg").unlink()
    axdup("scan", root, "--full")
    assert told(axdup.json("diff"), root) == {"removed": ["a.jpg"]}


def test_what_a_filter_left_out_neither_went_nor_came(axdup, root, tmp_path):
    pairs = {"1.jpg": 1, "1.png": 1, "private/1.jpg": 1, "../other/1.jpg": 1}
    write(root, pairs | {"s.jpg": b"small", "t.jpg": b"small", "2.jpg": 2, "3.jpg": 2})
    for name in "IMG_0101.jpg", "IMG_0102.jpg":
        shutil.copy(CHECKOUT / "examples/2023/alps" / name, root)
    with open(root / "version.jpg", "wb") as version:
        version.write((root / "IMG_0101.jpg").read_bytes() + b"\0")
    wide = axdup.json("scan", root, tmp_path / "other", "--full", "--similar", expect=3)
    assert any(group["kind"] != "exact" for group in wide["groups"])
    (root / "3.jpg").unlink()
    axdup("scan", root, "--full", "--ext", "jpg", "--exclude", "private", "--min-size", 100)
    diff = axdup.json("diff", 1, 2)
    assert told(diff, root) == {"gone": ["2.jpg", "3.jpg"], "removed": ["3.jpg"]}
    assert diff["not_compared"] == 5
    assert "Not compared: 5 files" in axdup("diff", 1, 2)
    assert told(axdup.json("diff", 2, 1), root)["appeared"] == ["2.jpg", "3.jpg"]


def test_a_folder_that_only_an_older_release_entered_was_not_removed(axdup, root):
    write(root, {"1.jpg": 1, ".snapshots/1.jpg": 1})
    axdup("scan", root, root / ".snapshots", "--full")
    axdup("scan", root, "--full")
    assert told(axdup.json("diff", 1, 2), root) == {}
