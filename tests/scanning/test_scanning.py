"""What a scan finds, in both modes, through `ax run`."""

import os
import subprocess
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.helpers import (
    ODD_NAMES,
    UNPRIVILEGED,
    ax_run,
    content,
    edit_in_place,
    mounted,
    need,
    settle,
    write,
)
from tests.support.project import Project


def test_report_has_groups_in_order_of_space_with_b3sum_digests(project, root, flags):
    big, small = content(1, 600_000), content(2, 100)
    write(root, {"a.jpg": small, "b/a.jpg": small, "c.jpg": big, "b/c.jpg": big, "d.jpg": 3})
    report = ax_run(project, root, flags).report
    assert (report["format"], report["version"]) == ("axdup-report", 1)
    assert (report["roots"], report["skipped"]) == ([str(root)], [])
    assert report["stats"] == {"files": 5, "bytes": 1_210_200, "reclaimable_bytes": 600_100}
    assert [group["reclaimable_bytes"] for group in report["groups"]] == [600_000, 100]
    for group in report["groups"]:
        assert [file["keep"] for file in group["files"]] == [True, False]
        b3sum = subprocess.check_output([need("b3sum"), group["files"][0]["path"]], text=True)
        assert group["digest"] == b3sum.split()[0]


def test_symlinks_and_fifos_are_ignored_but_a_root_may_be_a_symlink(project, root, flags):
    write(root, {"d/a.jpg": 1, "d/b.jpg": 1})
    (root / "link.jpg").symlink_to("d/a.jpg")
    (root / "folder").symlink_to("d")
    (root / "d/loop").symlink_to("..")
    os.mkfifo(root / "x.jpg")
    (root.parent / "entry").symlink_to(root)
    run = ax_run(project, root, flags, AXDUP_INPUT=root.parent / "entry")
    assert (run.groups, run.report["stats"]["files"]) == ([["d/a.jpg", "d/b.jpg"]], 2)


def test_overlapping_roots_give_each_file_once(project, root, flags):
    write(root, {"d/a.jpg": 1, "b.jpg": 2})
    run = ax_run(project, root, flags, AXDUP_INPUT=f"{root}/d:{root}:{root}/:{root}/d/..")
    assert (run.groups, run.report["stats"]["files"]) == ([], 2)


def test_bind_mounts_and_mount_loops_give_each_file_once(project, root, flags):
    write(root, {"d/a.jpg": 1, "z.jpg": 2})
    (root / "again").mkdir()
    (root / "d/loop").mkdir()
    with (
        mounted(root / "again", "--bind", root / "d"),
        mounted(root / "d/loop", "--bind", root),
        mounted(root / "z.jpg", "--bind", root / "d/a.jpg"),
    ):
        run = ax_run(project, root, flags)
    assert (run.groups, run.report["stats"]["files"]) == ([], 1)


def test_hard_links_and_empty_files_waste_no_space(project, root, flags):
    write(root, {"a.jpg": 1, "e1.jpg": b"", "e2.jpg": b"", "d/x.jpg": 2})
    os.link(root / "a.jpg", root / "d/link.jpg")
    assert ax_run(project, root, flags).groups == []
    write(root, {"copy.jpg": 1})
    run = ax_run(project, root, flags)
    assert run.groups == [["a.jpg", "copy.jpg", "d/link.jpg"]]
    assert run.report["stats"]["reclaimable_bytes"] == 10_000


def test_odd_names_are_exact_in_json_and_inert_in_text(project, root, flags):
    names = [f"{name} /{name}" for name in ODD_NAMES]
    write(root, dict.fromkeys(names, 1))
    run = ax_run(project, root, flags)
    assert run.groups == [sorted(names)]
    assert sum("path_base64" in file for file in run.report["groups"][0]["files"]) == 1
    assert run.text.replace("\n", "").isprintable()
    assert run.text.count("\n  ") == len(names)


def test_a_root_may_have_an_odd_name(project, root, flags):
    root = root / os.fsdecode(b"a, b\xff\n")
    write(root, {"a.jpg": 1, "b.jpg": 1})
    assert ax_run(project, root, flags).groups == [["a.jpg", "b.jpg"]]


def test_photos_raw_and_video_are_scanned_in_any_case_and_other_types_on_request(project, root):
    names = [f"x.{e}" for e in "JPG jpeg tif heic webp avif dng Cr3 arw mov MP4".split(" ")]  # noqa: SIM905
    write(root, dict.fromkeys([*names, "x.txt", "jpg"], 1))
    assert ax_run(project, root).groups == [sorted(names)]
    assert ax_run(project, root, "all-files").groups == [sorted([*names, "x.txt", "jpg"])]


def test_hidden_and_git_ignored_files_are_scanned(project, root):
    write(root, {".gitignore": b"*.jpg\n", "a.jpg": 1, ".hidden/.b.jpg": 1})
    assert ax_run(project, root).groups == [[".hidden/.b.jpg", "a.jpg"]]


def test_system_folders_and_our_own_are_left_out(project, root):
    folders = ["@eaDir", ".Trash-1000", ".Trashes", "$RECYCLE.BIN", "#recycle", "state"]
    folders += [".local/share/Trash/files", ".axdup-quarantine"]
    write(root, {f"{folder}/a.jpg": 1 for folder in folders})
    write(root, {"a.jpg": 1, "._a.jpg": 1, "Trash/a.jpg": 1, "state/axdup-state.json": b"{}"})
    assert ax_run(project, root).groups == [["Trash/a.jpg", "a.jpg"]]


@pytest.mark.parametrize(
    ("glob", "left"),
    [("raw", 2), ("raw/", 2), ("*.png", 3), ("x/raw", 3), ("r*g", 4), ("{root}/raw/*", 3)],
)
def test_exclude_matches_names_and_paths(project, root, glob, left):
    write(root, {"a.jpg": 1, "b.png": 2, "raw/c.jpg": 3, "x/raw/d.jpg": 4})
    run = ax_run(project, root, AXDUP_EXCLUDE=glob.format(root=root))
    assert run.report["stats"]["files"] == left


def test_unreadable_files_are_listed_and_tried_again(tmp_path, root, flags):
    write(root, {"a.jpg": 1, "b.jpg": 1, "locked/c.jpg": 1, "alone.jpg": b"1", "dark/d.jpg": 2})
    modes = {"alone.jpg": 0, "b.jpg": 0, "dark": 0o400, "locked": 0}
    for name, mode in modes.items():
        (root / name).chmod(mode)
    project = Project(tmp_path / "project")
    project.prefix = UNPRIVILEGED
    with project:
        run = ax_run(project, root, flags, expect=3)
        assert run.report["skipped"] == [
            {"path": f"{root}/{name}", "reason": "Permission denied"}
            for name in ("alone.jpg", "b.jpg", "dark/d.jpg", "locked")
        ]
        assert f"{root}/locked: Permission denied" in run.text
        for name in modes:
            (root / name).chmod(0o700)
        assert ax_run(project, root, flags).groups == [["a.jpg", "b.jpg", "locked/c.jpg"]]


def test_an_empty_tree_gives_an_empty_report(project, root, flags):
    run = ax_run(project, root, flags)
    assert (run.groups, run.report["stats"]["files"]) == ([], 0)
    assert "no duplicates" in run.text


@pytest.mark.parametrize(
    ("flag", "variables", "message"),
    [
        ("", {"AXDUP_INPUT": "/no/such"}, "Cannot scan /no/such: No such file or directory"),
        ("", {"AXDUP_INPUT": __file__}, "it is not a folder"),
        ("quik", {}, "Unknown flag 'quik'"),
        ("", {"AXDUP_READERS": "many"}, "must be a number"),
    ],
)
def test_bad_settings_get_a_clear_error(project, flag, variables, message):
    code, output = project.ax("run", "--quick", "-f", flag, **variables)
    assert code == 2
    assert message in output
    assert "Traceback" not in output


@pytest.mark.parametrize("offset", [300_000, 500_000])
def test_one_different_byte_is_no_group(project, root, flags, offset):
    write(root, dict.fromkeys(["a.jpg", "b.jpg"], content(1, 1_000_000)))
    assert ax_run(project, root, flags).groups == [["a.jpg", "b.jpg"]]
    edit_in_place(root / "b.jpg", offset)
    assert ax_run(project, root, flags).groups == []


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
def test_both_modes_agree_with_comparing_contents(project, tmp_path_factory, changes):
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
        quick, full = ax_run(project, root, "quick"), ax_run(project, root)
        assert quick.groups == expected
        assert (quick.report, quick.text) == (full.report, full.text)
