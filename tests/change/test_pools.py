"""A path of a mergerfs pool may stand for a file on each of its disks."""

import os
import shutil

import pytest

from axdup.change.executor import execute
from axdup.model.plan import ACTIONS, DetailedPlan, PlannedOperation
from tests.support.helpers import snapshot, write
from tests.support.mounts import mergerfs

HIDING = {"1/x/1.jpg": 1, "2/x/1.jpg": 2, "1/y/1.jpg": 1}


def pool_of(root, *options):
    return mergerfs([root / "1", root / "2"], root.with_name("pool"), *options)


def test_a_hidden_photo_is_never_touched(axdup, root, tmp_path):
    write(root, HIDING)
    write(tmp_path, {"archive/1.jpg": 1})
    os.utime(root / "1/x/1.jpg", (1000, 1000))
    before, archive = snapshot(root), tmp_path / "archive"
    with pool_of(root) as pool:
        assert axdup.json("scan", pool)["stats"]["reclaimable_bytes"] == 0
        assert f"{root}/2/x/1.jpg" in axdup("clean", "--apply") + axdup("clean")
        assert "several files" in axdup("retire", pool / "x", "--in", archive, "--apply", expect=1)
        assert "different file" in axdup("missing", pool / "x", "--in", archive, expect=1)
        axdup("import", pool / "x", "--into", archive, "--move", "--apply", expect=1)
    assert snapshot(root) == before


@pytest.mark.parametrize("options", [(), ("xattr=nosys",)])
def test_the_executor_looks_for_itself(root, tmp_path, options):
    write(root, HIDING)
    before = snapshot(root)
    with pool_of(root, *options) as pool:
        for action in ACTIONS:
            paths = f"{pool}/x/1.jpg", f"{pool}/y/1.jpg"
            plan = DetailedPlan(action, [[PlannedOperation(action, *paths, 10_000, str(pool))]])
            (skipped,) = execute(plan, tmp_path / "cleans").skipped
            assert "several files" in skipped.reason
    assert snapshot(root) == before


def test_an_undo_leaves_a_photo_that_came_to_lie_behind_an_imported_one(axdup, root, tmp_path):
    write(tmp_path, {"card/1.jpg": 1, "photos/1/x/0.jpg": 0, "photos/2/y/0.jpg": 3})
    with pool_of(root) as pool:
        axdup("import", tmp_path / "card", "--into", pool / "x", "--layout", "{folder}", "--apply")
        write(root, {"2/x/1.jpg": 2})
        before = snapshot(root)
        axdup("undo", expect=3)
    assert snapshot(root) == before


def test_a_pool_is_no_backup_of_its_own_disks(axdup, root):
    write(root, {"1/photos/1.jpg": 1, "1/photos/2.jpg": 2, "1/a/3.jpg": 3, "2/b/3.jpg": 3})
    (root / "2/photos").mkdir()
    shutil.copy2(root / "1/photos/1.jpg", root / "2/photos")
    write(root, {"2/photos/2.jpg": 2})
    os.utime(root / "2/photos/2.jpg", (1000, 1000))
    with pool_of(root) as pool:
        for source, archive in (pool, root / "2"), (root / "2", pool):
            found = axdup.json("missing", source / "photos", "--in", archive / "photos", expect=1)
            assert len(found["missing"]) == 2
        axdup("scan", pool)
        assert len(axdup.json("clean", "--apply")["operations"]) == 1  # a plain duplicate


def test_named_drives_keep_their_files_in_a_pool(axdup, root):
    write(root, {"1/x/a.jpg": 1, "1/x/b.jpg": 1, "2/x/c.jpg": 1})
    axdup("drives", "add", "one", root / "1")
    axdup("drives", "add", "two", root / "2")
    with pool_of(root) as pool:
        assert axdup.json("scan", pool)["stats"]["reclaimable_bytes"] == 10_000
        plan = axdup.json("clean")
        assert [item["path"] for item in plan["operations"]] == [f"{pool}/x/b.jpg"]
        advised = plan["left"][0]["reason"].rpartition(": axdup ")[2].split()
        assert [item["path"] for item in axdup.json(*advised)["operations"]] == [f"{pool}/x/c.jpg"]
