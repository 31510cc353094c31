"""What a scan finds, in both modes."""

import os
import subprocess
from collections import defaultdict
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.helpers import (
    Axdup,
    content,
    edit_in_place,
    groups_in,
    mounted,
    need,
    settle,
    write,
)


def scan(axdup, root, flags="", *options, roots=None):
    mode = [] if flags else ["--full"]
    report = axdup.json("scan", *(roots or [root]), *mode, *options)
    del report["run"]
    return SimpleNamespace(report=report, groups=groups_in(report, root))


def test_report_has_groups_in_order_of_space_with_b3sum_digests(axdup, root, flags):
    big, small = content(1, 600_000), content(2, 100)
    write(root, {"a.jpg": small, "b/a.jpg": small, "c.jpg": big, "b/c.jpg": big, "d.jpg": 3})
    report = scan(axdup, root, flags).report
    assert (report["format"], report["version"]) == ("axdup-report", 1)
    assert (report["roots"], report["skipped"]) == ([str(root)], [])
    assert report["stats"] == {"files": 5, "bytes": 1_210_200, "reclaimable_bytes": 600_100}
    assert [group["reclaimable_bytes"] for group in report["groups"]] == [600_000, 100]
    for group in report["groups"]:
        assert [file["keep"] for file in group["files"]] == [True, False]
        b3sum = subprocess.check_output([need("b3sum"), group["files"][0]["path"]], text=True)
        assert group["digest"] == b3sum.split()[0]


def test_symlinks_and_fifos_are_ignored_but_a_root_may_be_a_symlink(axdup, root, flags):
    write(root, {"d/a.jpg": 1, "d/b.jpg": 1})
    (root / "link.jpg").symlink_to("d/a.jpg")
    (root / "folder").symlink_to("d")
    (root / "d/loop").symlink_to("..")
    os.mkfifo(root / "x.jpg")
    (root.parent / "entry").symlink_to(root)
    run = scan(axdup, root, flags, roots=[root.parent / "entry"])
    assert (run.groups, run.report["stats"]["files"]) == ([["d/a.jpg", "d/b.jpg"]], 2)


def test_overlapping_roots_give_each_file_once(axdup, root, flags):
    write(root, {"d/a.jpg": 1, "b.jpg": 2})
    run = scan(axdup, root, flags, roots=[root / "d", root, f"{root}/", f"{root}/d/.."])
    assert (run.groups, run.report["stats"]["files"]) == ([], 2)


def test_bind_mounts_and_mount_loops_give_each_file_once(axdup, root, flags):
    write(root, {"d/a.jpg": 1, "z.jpg": 2})
    (root / "again").mkdir()
    (root / "d/loop").mkdir()
    with (
        mounted(root / "again", "--bind", root / "d"),
        mounted(root / "d/loop", "--bind", root),
        mounted(root / "z.jpg", "--bind", root / "d/a.jpg"),
    ):
        run = scan(axdup, root, flags)
    assert (run.groups, run.report["stats"]["files"]) == ([], 1)


def test_hard_links_and_empty_files_waste_no_space(axdup, root, flags):
    write(root, {"a.jpg": 1, "e1.jpg": b"", "e2.jpg": b"", "d/x.jpg": 2})
    os.link(root / "a.jpg", root / "d/link.jpg")
    assert scan(axdup, root, flags).groups == []
    write(root, {"copy.jpg": 1})
    run = scan(axdup, root, flags)
    assert run.groups == [["a.jpg", "copy.jpg", "d/link.jpg"]]
    assert run.report["stats"]["reclaimable_bytes"] == 10_000


def test_photos_raw_and_video_are_scanned_in_any_case_and_other_types_on_request(axdup, root):
    names = [f"x.{e}" for e in "JPG jpeg tif heic webp avif dng Cr3 arw mov MP4".split(" ")]  # noqa: SIM905
    write(root, dict.fromkeys([*names, "x.txt", "jpg"], 1))
    assert scan(axdup, root).groups == [sorted(names)]
    assert scan(axdup, root, "", "--all-files").groups == [sorted([*names, "x.txt", "jpg"])]


def test_hidden_and_git_ignored_files_are_scanned(axdup, root):
    write(root, {".gitignore": b"*.jpg\n", "a.jpg": 1, ".hidden/.b.jpg": 1})
    assert scan(axdup, root).groups == [[".hidden/.b.jpg", "a.jpg"]]


def test_system_folders_and_our_own_are_left_out(axdup, root):
    folders = ["@eaDir", ".Trash-1000", ".Trashes", "$RECYCLE.BIN", "#recycle", "state"]
    folders += [".local/share/Trash/files", ".axdup-quarantine"]
    write(root, {f"{folder}/a.jpg": 1 for folder in folders})
    write(root, {"a.jpg": 1, "._a.jpg": 1, "Trash/a.jpg": 1, "state/axdup-state.json": b"{}"})
    assert scan(axdup, root).groups == [["Trash/a.jpg", "a.jpg"]]


@pytest.mark.parametrize(
    ("glob", "left"),
    [("raw", 2), ("raw/", 2), ("*.png", 3), ("x/raw", 3), ("r*g", 4), ("{root}/raw/*", 3)],
)
def test_exclude_matches_names_and_paths(axdup, root, glob, left):
    write(root, {"a.jpg": 1, "b.png": 2, "raw/c.jpg": 3, "x/raw/d.jpg": 4})
    run = scan(axdup, root, "", "--exclude", glob.format(root=root))
    assert run.report["stats"]["files"] == left


@pytest.mark.parametrize("offset", [300_000, 500_000])
def test_one_different_byte_is_no_group(axdup, root, flags, offset):
    write(root, dict.fromkeys(["a.jpg", "b.jpg"], content(1, 1_000_000)))
    assert scan(axdup, root, flags).groups == [["a.jpg", "b.jpg"]]
    edit_in_place(root / "b.jpg", offset)
    assert scan(axdup, root, flags).groups == []


# Few sizes and few differences, around the sample's edges, so that near misses are common.
contents = st.builds(
    lambda size, spot: bytes(spot)[:size] + (b"x" + bytes(size))[: max(0, size - spot)],
    st.sampled_from([0, 1, 4096, 4097, 20_000]),
    st.sampled_from([0, 8192, 19_999, 20_000]),
)
names = st.builds(
    "{}{}.jpg".format, st.sampled_from(["", "a/", "a/b/", "c/"]), st.integers(0, 4).map(str)
)


@settings(max_examples=3)
@given(st.lists(st.dictionaries(names, contents, min_size=6), min_size=2, max_size=2))
def test_both_modes_agree_with_comparing_contents(tmp_path_factory, changes):
    axdup = Axdup(tmp_path_factory.mktemp("state"))
    root = tmp_path_factory.mktemp("tree")
    files = {}
    for change in changes:
        write(root, change)
        files.update(change)
        by_content = defaultdict(list)
        for name, data in sorted(files.items()):
            by_content[data].append(name)
        expected = sorted(group for data, group in by_content.items() if data and len(group) > 1)
        settle()
        quick, full = scan(axdup, root, "quick"), scan(axdup, root)
        assert quick.groups == expected
        assert quick.report == full.report
        assert axdup("scan", root) == axdup("scan", root, "--full")
